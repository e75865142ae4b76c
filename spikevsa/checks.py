"""Checks on what users pass in. Each failure is one line that names the cause."""

from numbers import Integral
from typing import Any

import psutil


def count(value: Any, name: str, least: int = 1) -> int:
    """``value`` as an int, if it is a whole number of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def positive(value: float, name: str) -> float:
    """``value``, if it is finite and above zero."""
    if not 0 < value < float("inf"):
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def probability(value: float, name: str) -> float:
    """``value``, if it lies strictly between 0 and 1."""
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}")
    return value


def share(value: float, name: str) -> float:
    """``value``, if it is 0, 1 or between them."""
    if not 0 <= value <= 1:
        raise ValueError(f"{name} must be a share from 0 to 1, not {value!r}")
    return value


def memory(n_bytes: float, what: str) -> None:
    """Refuse, before anything is allocated, a request that this machine cannot hold."""
    if n_bytes > 2**26 and n_bytes > (free := psutil.virtual_memory().available):
        raise MemoryError(
            f"{what} would need about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free"
        )
