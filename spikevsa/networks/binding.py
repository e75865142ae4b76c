"""The modules that multiply two signals."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spikevsa.algebras.base import as_vectors
from spikevsa.algebras.forms import Product
from spikevsa.algebras.maps import Chain
from spikevsa.networks.adapter import Space
from spikevsa.networks.module import Module, connect
from spikevsa.networks.parts import LEAST_PER_PRODUCT, PER_PRODUCT, multiply, spreading


class Bind(Module):
    """Binds ``input_left``, the value, with ``input_right``, the key, into ``output``.

    Parameters
    ----------
    space
        An algebra, a `Vocabulary` or a ``nengo_spa.Vocabulary``. With a vocabulary, the neurons'
        ranges cover its vectors, however structured they are.
    n_neurons
        The most neurons that the whole module may use.
    key
        A constant key: a name or a vector. The module is then a linear map, with no neurons and
        no ``input_right``.
    """

    def __init__(
        self,
        space: Space,
        n_neurons: int | None = None,
        seed: int | None = None,
        *,
        key: Any = None,
        **network: Any,
    ) -> None:
        super().__init__(space, seed, **network)
        form = self._form()
        self._key = None if key is None else self._symbols.signal(key)
        with self:
            self.input_left, self.output = self._port("input_left"), self._port("output")
            if self._key is not None:
                connect(self.input_left, self.output, form.with_key(self._key))
                return
            self.input_right = self._port("input_right")
            products = form.left.shape[0]
            budget = self._budget(n_neurons, PER_PRODUCT * products, LEAST_PER_PRODUCT * products)
            ports = self.input_left, self.input_right, self.output
            multiply(self, form, ports, budget, self._symbols.signals)

    def _form(self) -> Product:
        return self.algebra.binding_form()

    def _operation(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.algebra.bind(left, right)

    def exact(self, left: ArrayLike, right: ArrayLike | None = None) -> np.ndarray:
        """The twin: the output signal for these input signals."""
        key = self._key if right is None else right
        if key is None:
            raise TypeError("without a constant key, the twin needs both inputs")
        decode = self.algebra.from_signal
        return self.algebra.to_signal(self._operation(decode(left), decode(key)))


class Unbind(Bind):
    """Unbinds the key ``input_right`` from ``input_left``. The parameters are those of `Bind`."""

    def _form(self) -> Product:
        return self.algebra.unbinding_form()

    def _operation(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.algebra.unbind(left, right)


class Similarity(Module):
    """Puts out the dot product of ``input_a`` and ``input_b``."""

    def __init__(
        self, space: Space, n_neurons: int | None = None, seed: int | None = None, **network: Any
    ) -> None:
        super().__init__(space, seed, **network)
        size = self.algebra.size
        budget = self._budget(n_neurons, max(200 * size, 2000), LEAST_PER_PRODUCT * size)
        channels = spreading(size)
        form = Product(channels, channels, Chain(np.full((1, size), 1 / size)))
        with self:
            self.input_a, self.input_b = self._port("input_a"), self._port("input_b")
            self.output = self._port("output", 1)
            multiply(self, form, (self.input_a, self.input_b, self.output), budget)

    def exact(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """The twin: the output, of shape (..., 1), for these input signals."""
        size = self.algebra.size
        return (as_vectors(a, size, "signal") * as_vectors(b, size, "signal")).sum(-1, keepdims=True)
