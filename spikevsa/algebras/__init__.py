"""The algebras, computed exactly in numpy."""

from typing import Any

from spikevsa.algebras.base import Algebra
from spikevsa.algebras.elementwise import MAPI
from spikevsa.algebras.hrr import HRR

ALGEBRAS: dict[str, type[Algebra]] = {kind.name: kind for kind in (HRR, MAPI)}


def algebra(name: str, dimensions: int, **options: Any) -> Algebra:
    """The algebra of this name, in any letter case.

    >>> algebra("HRR", 256)
    algebra('hrr', 256)
    """
    kind = ALGEBRAS.get(str(name).lower().replace("_", "-"))
    if kind is None:
        raise ValueError(f"unknown algebra {name!r}; choose one of {', '.join(ALGEBRAS)}")
    return kind(dimensions, **options)
