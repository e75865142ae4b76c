"""Plate's Fourier Holographic Reduced Representations."""

import numpy as np
from numpy.typing import ArrayLike

from spikevsa.algebras import vectors
from spikevsa.algebras.base import Algebra
from spikevsa.algebras.forms import Product, Saturation
from spikevsa.algebras.maps import Chain, Matrix, complex_products, picking, scaling


def pairing(n: int) -> Matrix:
    """From the signal of n complex numbers to their (real, imaginary) pairs."""
    return picking(np.arange(2 * n).reshape(2, n).T, 2 * n)


class FHRR(Algebra):
    """Unit phasors, multiplied element by element. A bundle keeps the phase of the sum.

    A signal is the real parts, then the imaginary parts.

    >>> FHRR(2).bind([1j, -1], [1j, 1j]).tolist()
    [(-1+0j), (-0-1j)]
    """

    name = "fhrr"
    saturation = Saturation.PHASE
    dtype = np.complex128

    @property
    def size(self) -> int:
        return 2 * self.dimensions

    def to_signal(self, x: ArrayLike) -> np.ndarray:
        scaled = super().to_signal(x)
        return np.concatenate([scaled.real, scaled.imag], axis=-1)

    def from_signal(self, signal: ArrayLike) -> np.ndarray:
        real, imaginary = np.split(super().from_signal(signal), 2, axis=-1)
        return real + 1j * imaginary

    def braiding(self, times: int = 1, which: int = 0, order: int = 1) -> Matrix:
        half = self.signal_size(order) // 2
        return picking(self._permutation(half, times, which) + np.array([[0], [half]]), 2 * half)

    def _take(self, x: ArrayLike, what: str = "vector") -> np.ndarray:
        array = vectors.numbers(x, self.dimensions, what, "biufc")
        return array if array.dtype.kind == "c" else array.astype(complex)

    def _direction(self, x: ArrayLike) -> np.ndarray:
        array = np.ascontiguousarray(self._take(x))
        return array.view(array.real.dtype)

    @property
    def scale(self) -> float:
        return self.dimensions**-0.5

    def _sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        # From the tangent of half the phase, which takes a fraction of the time that exp does.
        tangent, atoms = np.tan(rng.uniform(-np.pi / 2, np.pi / 2, shape)), np.empty(shape, complex)
        scale = 2 / (1 + tangent**2)
        atoms.real, atoms.imag = scale - 1, scale * tangent
        return atoms

    def _bind(self, value: np.ndarray, key: np.ndarray) -> np.ndarray:
        return value * key

    def _unbind(self, bound: np.ndarray, key: np.ndarray) -> np.ndarray:
        return bound * key.conj()

    def _inverse(self, key: np.ndarray) -> np.ndarray:
        return key.conj()

    def _exact_inverse(self, key: np.ndarray) -> np.ndarray:
        return vectors.reciprocal(key, "elements")

    def _make_unitary(self, x: np.ndarray) -> np.ndarray:
        return np.exp(1j * np.angle(x))

    def _power(self, x: np.ndarray, exponent: np.ndarray) -> np.ndarray:
        return np.abs(x) ** np.abs(exponent) * np.exp(1j * exponent * np.angle(x))

    def _form(self) -> Product:
        d = self.dimensions
        project, combine = complex_products(d)
        channels = Chain(pairing(d), project * np.sqrt(2 * d))
        return Product(
            channels, channels, Chain(combine, pairing(d).T, scaling(2 * d, self.scale / 2))
        )
