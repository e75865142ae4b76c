"""What the structures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from spikevsa.algebras import Algebra, UnsupportedError

Vector = Any  # An array in the algebra's domain, or a circuit expression.


def guards(algebra: Algebra, count: int, seed: int, purpose: int) -> np.ndarray:
    """Keys that keep lengths where the algebra has such, unrelated to any others of this seed."""
    rng = np.random.default_rng([seed, purpose, 0x5EED])
    try:
        return algebra.random(count, rng, unitary=True)
    except UnsupportedError:
        return algebra.random(count, rng)


def total(algebra: Algebra, parts: Iterable[Vector]) -> Vector:
    """The plain sum of any number of vectors."""
    parts = list(parts)
    if not parts:
        return algebra.from_signal(np.zeros(algebra.size))
    return algebra.bundle(parts, normalize=False)
