"""Compilation settings shared by the kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def cached(jit: Any = numba.njit, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like ``numba.njit(cache=True)``, but still usable where no cache folder can be written."""

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = jit(**options)(function)
        with suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return decorate
