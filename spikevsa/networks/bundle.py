"""Superposition in neurons."""

from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike

from spikevsa import checks
from spikevsa.algebras.forms import Product, Saturation
from spikevsa.algebras.maps import Chain, scaling, scrambling
from spikevsa.networks import parts
from spikevsa.networks.adapter import Space
from spikevsa.networks.module import SYNAPSE, Module, connect
from spikevsa.populations import targets
from spikevsa.populations.bank import Group


class Bundle(Module):
    """Bundles ``inputs[0]`` to ``inputs[n_inputs - 1]`` into ``output``.

    With ``normalize=False`` the neurons carry the plain sum; otherwise they also apply the
    algebra's own normalisation. ``n_neurons`` is the most that the whole module may use.
    """

    def __init__(
        self,
        space: Space,
        n_inputs: int,
        n_neurons: int | None = None,
        seed: int | None = None,
        *,
        normalize: bool = True,
        **network: Any,
    ) -> None:
        n_inputs = checks.count(n_inputs, "n_inputs")
        super().__init__(space, seed, **network)
        self.normalize = normalize
        size = self.algebra.size
        checks.memory(n_inputs * (64 * size + 8000), f"{n_inputs:,} inputs")
        with self:
            self.inputs = [self._port(f"input_{index}") for index in range(n_inputs)]
            self.output = self._port("output")
            total = nengo.Node(size_in=size, label="sum")
            for port in self.inputs:
                nengo.Connection(port, total, synapse=None)
            saturation = self.algebra.saturation if normalize else Saturation.NONE
            build = {Saturation.NONE: self._carry, Saturation.LENGTH: self._rescale}[saturation]
            build(total, np.sqrt(n_inputs), n_neurons)

    def _carry(self, total: nengo.Node, length: float, n_neurons: int | None) -> None:
        size = self.algebra.size
        budget = self._budget(n_neurons, 100 * size, 2 * size)
        bank = self._bank("sum", Group(targets.IDENTITY, size, budget // size))
        connect(total, bank.input, parts.spreading(size, length))
        connect(bank.output, self.output, scrambling(size).T, scaling(size, length / np.sqrt(size)))

    def _rescale(self, total: nengo.Node, length: float, n_neurons: int | None) -> None:
        """Measure the sum's length, and multiply by its reciprocal."""
        size = self.algebra.size
        default = parts.PER_PRODUCT * max(size, 8) + parts.length_neurons(size) + 800
        budget = self._budget(n_neurons, default, 8 * size + 16)
        measuring = max(budget * parts.length_neurons(size) // default, 2 * size + 8)
        inverting = max(budget * 800 // default, 8)
        channels, gain = nengo.Node(size_in=size, label="channels"), nengo.Node(size_in=1, label="gain")
        connect(total, channels, parts.spreading(size, length))
        reciprocal = self._bank("reciprocal", Group(targets.RECIPROCAL, 1, inverting))
        longest = nengo.Node(targets.LONGEST, label="longest")
        nengo.Connection(longest, reciprocal.input, synapse=None)
        measured = parts.measure_length(self, channels, measuring)
        nengo.Connection(measured, reciprocal.input, transform=-1, synapse=SYNAPSE)
        nengo.Connection(reciprocal.output, gain, synapse=SYNAPSE)
        nengo.Connection(longest, gain, transform=targets.LONGEST**-2, synapse=None)
        back = Chain(scrambling(size).T, scaling(size, size**-0.5))
        form = Product(Chain(scaling(size)), Chain(np.ones((size, 1))), back)
        parts.multiply(self, form, (channels, gain, self.output), budget - measuring - inverting)

    def exact(self, *signals: ArrayLike) -> np.ndarray:
        """The twin: the output signal for these input signals."""
        vectors = self.algebra.from_signal(np.stack(np.broadcast_arrays(*signals)))
        return self.algebra.to_signal(self.algebra.bundle(vectors, self.normalize))
