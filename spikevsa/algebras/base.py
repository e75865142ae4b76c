"""What every algebra offers. Subclasses supply the mathematics; this class checks and batches."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from spikevsa import checks
from spikevsa.algebras.forms import Product, Saturation

Seed = int | np.random.Generator | None


class UnsupportedError(NotImplementedError, ValueError):
    """An algebra lacks the operation."""


class Algebra(ABC):
    """A Vector Symbolic Architecture of a fixed dimension.

    Vectors lie along the last axis, and leading axes broadcast as in numpy. ``seed`` fixes the
    algebra's own random choices, such as its braids.
    """

    name: ClassVar[str]
    commutative: ClassVar[bool] = True
    saturation: ClassVar[Saturation] = Saturation.NONE
    dtype: ClassVar[type] = np.float64

    def __init__(self, dimensions: int, seed: int = 0) -> None:
        self.dimensions = checks.count(dimensions, "the dimension")
        self.seed = checks.count(seed, "the seed", least=0)
        checks.memory(16 * self.dimensions, f"a vector of {self.dimensions:,} dimensions")

    def spec(self) -> dict[str, Any]:
        """The arguments with which `spikevsa.algebra` makes this algebra again."""
        return {"name": self.name, "dimensions": self.dimensions, "seed": self.seed}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.spec() == self.spec()

    def __hash__(self) -> int:
        return hash((self.name, self.dimensions))

    def __repr__(self) -> str:
        return f"algebra({self.name!r}, {self.dimensions})"

    def random(self, n: int | None = None, seed: Seed = None, unitary: bool = False) -> np.ndarray:
        """``n`` atoms as an (n, d) array, or one as (d,). Unitary atoms keep lengths in binding."""
        shape = (*([] if n is None else [checks.count(n, "n", least=0)]), self.dimensions)
        checks.memory(32 * (n or 1) * self.dimensions, f"{n or 1:,} vectors")
        atoms = self._sample(np.random.default_rng(seed), shape)
        return self._make_unitary(atoms) if unitary else atoms

    def bind(self, value: ArrayLike, key: ArrayLike) -> np.ndarray:
        """A vector unlike both, from which `unbind` with the key recovers the value."""
        return self._bind(self.check(value, "value"), self.check(key, "key"))

    def unbind(self, bound: ArrayLike, key: ArrayLike, exact: bool = False) -> np.ndarray:
        """Undo `bind`. The exact inverse is lossless for one pair, but amplifies any noise."""
        return self._bind(self.check(bound, "bound vector"), self.inverse(key, exact))

    def inverse(self, key: ArrayLike, exact: bool = False) -> np.ndarray:
        """The key that undoes binding with ``key``."""
        key = self.check(key, "key")
        return self._exact_inverse(key) if exact else self._inverse(key)

    def bundle(self, vectors: ArrayLike, normalize: bool = True) -> np.ndarray:
        """Superpose along the first axis, with the algebra's own normalisation or as a plain sum."""
        vectors = self.check(vectors, "bundle")
        if vectors.ndim < 2:
            raise ValueError("bundle takes a stack of vectors, not a single one")
        total = vectors.sum(axis=0)
        return self._normalize(total) if normalize else total

    def similarity(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """The cosine between vectors; 0 if one of them is zero."""
        return np.einsum("...i,...i", unit(self.to_signal(a)), unit(self.to_signal(b)))

    def braid(self, x: ArrayLike, times: int = 1, which: int = 0) -> np.ndarray:
        """Apply the ``which``-th random permutation some number of times; negative undoes it."""
        return self.check(x)[..., self.permutation(times, which)]

    def permutation(self, times: int = 1, which: int = 0) -> np.ndarray:
        """The indices that `braid` picks. One cycle of length d, so no element stays in place."""
        which = checks.count(which, "which", least=0)
        cycle = np.random.RandomState([self.seed % 2**32, which]).permutation(self.dimensions)
        return np.roll(cycle, -times)[np.argsort(cycle)]

    def power(self, x: ArrayLike, exponent: ArrayLike) -> np.ndarray:
        """``x`` bound with itself ``exponent`` times, which may be fractional where defined."""
        exponent = np.asarray(exponent, float)
        if not np.isfinite(exponent).all():
            raise ValueError("the exponent is NaN or infinite")
        return self._power(self.check(x), exponent[..., None])

    @property
    def size(self) -> int:
        """The length of a signal."""
        return self.dimensions

    @property
    def scale(self) -> float:
        """The factor from a vector to its signal."""
        return 1.0

    def to_signal(self, x: ArrayLike) -> np.ndarray:
        """The real vector that neurons carry. An atom's has a length of about 1."""
        return self.check(x) * self.scale

    def from_signal(self, signal: ArrayLike) -> np.ndarray:
        """Undo `to_signal`, without quantising."""
        return as_vectors(signal, self.size, "signal") / self.scale

    def check(self, x: ArrayLike, what: str = "vector") -> np.ndarray:
        """``x`` as an array of this algebra's vectors, or an error that says why it is not."""
        return as_vectors(x, self.dimensions, what)

    @abstractmethod
    def binding_form(self) -> Product:
        """`bind` on signals, in the form that neurons compute."""

    def unbinding_form(self) -> Product:
        """`unbind` on signals, in the form that neurons compute."""
        return self.binding_form()

    @abstractmethod
    def _sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray: ...

    @abstractmethod
    def _bind(self, value: np.ndarray, key: np.ndarray) -> np.ndarray: ...

    def _inverse(self, key: np.ndarray) -> np.ndarray:
        raise self._lacks("inverse")

    def _exact_inverse(self, key: np.ndarray) -> np.ndarray:
        raise self._lacks("exact inverse")

    def _make_unitary(self, x: np.ndarray) -> np.ndarray:
        raise self._lacks("unitary vectors")

    def _power(self, x: np.ndarray, exponent: np.ndarray) -> np.ndarray:
        raise self._lacks("powers")

    def _normalize(self, total: np.ndarray) -> np.ndarray:
        return unit(total) if self.saturation is Saturation.LENGTH else total

    def _lacks(self, what: str) -> UnsupportedError:
        return UnsupportedError(f"{self.name} has no {what}")


def as_vectors(x: ArrayLike, size: int, what: str) -> np.ndarray:
    """``x`` as finite real vectors of a given size."""
    array = np.asarray(x)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the {what} must hold real numbers, not {array.dtype.name}")
    if array.shape[-1:] != (size,):
        raise ValueError(f"the {what} has the shape {array.shape}, but needs {size} elements")
    if array.dtype.kind != "f":
        return array.astype(float)
    if not np.isfinite(array).all():
        raise ValueError(f"the {what} holds NaN or infinity")
    return array


def unit(x: np.ndarray) -> np.ndarray:
    """Vectors scaled to length 1. Zero stays zero."""
    length = np.linalg.norm(x, axis=-1, keepdims=True)
    return x / np.where(length > 0, length, 1)


def reciprocal(x: np.ndarray, part: str) -> np.ndarray:
    """1 / x, or an error if a ``part`` of the key is zero to within rounding."""
    size = np.abs(x)
    if (size <= 1e-12 * size.max(axis=-1, keepdims=True)).any():
        raise ValueError(f"the key has no exact inverse: one of its {part} is zero")
    return 1 / x
