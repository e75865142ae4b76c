"""Plate's Holographic Reduced Representations."""

from dataclasses import replace

import numpy as np
from scipy import fft, sparse

from spikevsa.algebras.base import Algebra
from spikevsa.algebras.forms import Form, Product, Saturation
from spikevsa.algebras.maps import Chain, complex_products, fourier, picking, scaling
from spikevsa.algebras.vectors import reciprocal, unit


class HRR(Algebra):
    """Gaussian unit vectors, bound by circular convolution: z[k] = sum of x[i] y[k - i].

    >>> HRR(3).bind([1, 2, 3], [4, 5, 6]).round().tolist()
    [31.0, 31.0, 28.0]
    """

    name = "hrr"
    isotropic = True
    saturation = Saturation.LENGTH

    def _sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return unit(rng.standard_normal(shape))

    def _bind(self, value: np.ndarray, key: np.ndarray) -> np.ndarray:
        return fft.irfft(fft.rfft(value) * fft.rfft(key), self.dimensions, overwrite_x=True)

    def _unbind(self, bound: np.ndarray, key: np.ndarray) -> np.ndarray:
        spectrum = fft.rfft(key)
        np.conjugate(spectrum, out=spectrum)
        return fft.irfft(fft.rfft(bound) * spectrum, self.dimensions, overwrite_x=True)

    def _inverse(self, key: np.ndarray) -> np.ndarray:
        return np.roll(key[..., ::-1], 1, axis=-1)

    def _exact_inverse(self, key: np.ndarray) -> np.ndarray:
        return fft.irfft(reciprocal(fft.rfft(key), "Fourier coefficients"), self.dimensions)

    @property
    def _real_terms(self) -> list[int]:
        return [0] if self.dimensions % 2 else [0, -1]

    def _make_unitary(self, x: np.ndarray) -> np.ndarray:
        spectrum = np.exp(1j * np.angle(fft.rfft(x)))
        spectrum[..., self._real_terms] = 1
        return fft.irfft(spectrum, self.dimensions)

    def _power(self, x: np.ndarray, exponent: np.ndarray) -> np.ndarray:
        spectrum = fft.rfft(x)
        if ((spectrum[..., self._real_terms].real < -1e-12) & (exponent % 1 != 0)).any():
            raise ValueError(
                "a fractional power needs a base whose constant and Nyquist terms are not "
                "negative; sample one with unitary=True"
            )
        powered = spectrum ** np.abs(exponent)
        return fft.irfft(np.where(exponent < 0, powered.conj(), powered), self.dimensions)

    def _form(self) -> Product:
        return convolution(self.dimensions)

    def unbinding_form(self, order: int = 2) -> Form:
        if self.twisted:
            return super().unbinding_form()
        form, d = self._form(), self.dimensions
        return replace(form, right=Chain(picking(-np.arange(d) % d, d), form.right))


def convolution(d: int) -> Product:
    """Circular convolution of vectors of length 1, as products of Fourier coefficients."""
    pairs, reals = (d - 1) // 2, 2 - d % 2
    project, combine = complex_products(pairs)
    channels = sparse.block_diag([project, scaling(reals)]) * np.sqrt(d)
    spectrum = sparse.block_diag([combine / np.sqrt(2), scaling(reals)]) / np.sqrt(d)
    analysis = Chain(fourier(d), channels)
    exposed = tuple(range(3 * pairs, 3 * pairs + reals))
    return Product(analysis, analysis, Chain(spectrum, fourier(d).T), exposed=exposed)
