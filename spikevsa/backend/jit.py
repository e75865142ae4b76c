"""Compilation settings shared by the kernels."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba


def _digest_of_sources() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


_DIGEST = _digest_of_sources()


def cached(jit: Any = numba.njit, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like ``jit(cache=True)``, but never stale, and usable where no folder can be written.

    Numba notices changes to a function's own file only, and not to the equations that it calls. It
    names cache files after the function, so the name is given a digest of the whole backend.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_DIGEST}"
        compiled = jit(**options)(function)
        with suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return decorate
