"""The algebras that bind real vectors element by element."""

import numpy as np

from spikevsa.algebras.base import Algebra, reciprocal
from spikevsa.algebras.forms import Product
from spikevsa.algebras.maps import Chain, scaling


class MAPI(Algebra):
    """Gayler's Multiply-Add-Permute on integers: +-1 atoms, z[i] = x[i] y[i], a plain sum.

    >>> MAPI(3).bind([1, -1, 1], [-1, -1, 1]).tolist()
    [-1.0, 1.0, 1.0]
    """

    name = "map-i"

    @property
    def scale(self) -> float:
        return self.dimensions**-0.5

    def _sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return 1.0 - 2.0 * rng.integers(2, size=shape, dtype=bool)

    def _bind(self, value: np.ndarray, key: np.ndarray) -> np.ndarray:
        return value * key

    def _inverse(self, key: np.ndarray) -> np.ndarray:
        return key.copy()

    def _exact_inverse(self, key: np.ndarray) -> np.ndarray:
        return reciprocal(key, "elements")

    def _make_unitary(self, x: np.ndarray) -> np.ndarray:
        return np.where(x < 0, -1.0, 1.0)

    def _power(self, x: np.ndarray, exponent: np.ndarray) -> np.ndarray:
        if (exponent % 1 != 0).any():
            raise self._lacks("fractional powers")
        return x ** np.abs(exponent)

    def binding_form(self) -> Product:
        elements = Chain(scaling(self.size, 1 / self.scale))
        return Product(elements, elements, Chain(scaling(self.size, self.scale)), bipolar=True)
