"""Superposition in neurons."""

from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike

from spikevsa import checks
from spikevsa.algebras import Algebra
from spikevsa.algebras.fhrr import pairing
from spikevsa.algebras.forms import Product, Saturation
from spikevsa.algebras.maps import Chain, scaling
from spikevsa.networks import parts
from spikevsa.networks.adapter import Space
from spikevsa.networks.module import SYNAPSE, Module, connect
from spikevsa.populations import targets
from spikevsa.populations.bank import Group, Range

_TIE = 0.45  # Too little to overturn a majority of one.
_DIRECTIONS = 32
_SHORTEST_SUM, _LONGEST_SUM = 0.25, 3.5  # That can be normalised, against the usual length.


class Bundle(Module):
    """Bundles ``inputs[0]`` to ``inputs[n_inputs - 1]`` into ``output``. ``input`` is the first.

    With ``normalize=False`` the neurons carry the plain sum; otherwise they also apply the
    algebra's own normalisation. ``n_neurons`` is the most that the whole module may use. ``order``
    is the inputs' tensor order, for TPR. ``length`` is the sum's usual length, if that is not the
    square root of ``n_inputs``; sums from a third of it to three times it are accurate.
    """

    def __init__(
        self,
        space: Space,
        n_inputs: int,
        n_neurons: int | None = None,
        seed: int | None = None,
        *,
        normalize: bool = True,
        order: int = 1,
        length: float | None = None,
        **network: Any,
    ) -> None:
        n_inputs = checks.count(n_inputs, "n_inputs")
        super().__init__(space, seed, **network)
        self._saturation = self.algebra.saturation if normalize else Saturation.NONE
        self._length = np.sqrt(n_inputs) if length is None else checks.positive(length, "length")
        self._reach = max(2, n_inputs) * max(1, round(self._length / np.sqrt(n_inputs)))
        size = self.algebra.signal_size(order)
        checks.memory(n_inputs * (64 * size + 8000), f"{n_inputs:,} inputs")
        with self:
            self.inputs = [self._port(f"input_{index}", order) for index in range(n_inputs)]
            self.input, self.output = self.inputs[0], self._port("output", order)
            total = nengo.Node(size_in=size, label="sum")
            for port in self.inputs:
                nengo.Connection(port, total, synapse=None)
            match self._saturation:
                case Saturation.NONE:
                    self._carry(total, n_neurons)
                case Saturation.LENGTH:
                    self._rescale(total, n_neurons)
                case Saturation.PHASE:
                    self._keep_phase(total, n_neurons)
                case _:
                    self._saturate(total, n_neurons)

    def _carry(self, total: nengo.Node, n_neurons: int | None) -> None:
        size = total.size_out
        budget = self._budget(n_neurons, 100 * size, 2 * size)
        bank = self._bank("sum", Group(targets.IDENTITY, size, budget // size))
        connect(total, bank.input, parts.spreading(size, self._length))
        connect(bank.output, self.output, parts.gathering(size, self._length))

    def _saturate(self, total: nengo.Node, n_neurons: int | None) -> None:
        """One saturating population for each element."""
        size, reach, scale = total.size_out, self._reach, self.algebra.scale
        budget = self._budget(n_neurons, 100 * size, 2 * size)
        target = {
            Saturation.SIGN: targets.switch(0.01, 0.1, reach, -1),
            Saturation.CLIP: targets.ramp(0, 1, reach, -1),
            Saturation.OR: targets.switch(0.25, 0.7, reach),
        }[self._saturation]
        bank = self._bank("saturation", Group(target, size, budget // size))
        nengo.Connection(total, bank.input, transform=1 / scale, synapse=None)
        nengo.Connection(bank.output, self.output, transform=scale, synapse=None)
        if self._saturation is Saturation.SIGN:
            connect(self.inputs[0], bank.input, _tie_breaker(self.algebra) / scale)

    def _keep_phase(self, total: nengo.Node, n_neurons: int | None) -> None:
        """z / |z| is pi / 2 times the mean, over directions e, of e times the sign of z . e."""
        d, scale = self.algebra.dimensions, self.algebra.scale
        budget = self._budget(n_neurons, 12 * _DIRECTIONS * d, 8 * d)
        count = min(_DIRECTIONS, budget // (2 * d))
        angles = np.pi * np.arange(count) / count
        project = Chain(
            pairing(d), Chain(np.column_stack([np.cos(angles), np.sin(angles)])).repeated(d)
        )
        target = targets.switch(0, 0.01, self._reach, -1, width=40)
        bank = self._bank("signs", Group(target, count * d, budget // (count * d)))
        connect(total, bank.input, scaling(2 * d, 1 / scale), project)
        connect(bank.output, self.output, project.T, scaling(2 * d, scale * np.pi / (2 * count)))

    def _rescale(self, total: nengo.Node, n_neurons: int | None) -> None:
        """Measure the sum's length, and multiply by its reciprocal."""
        size = total.size_out
        default = parts.PER_PRODUCT * max(size, 8) + parts.length_neurons(size) + 800
        budget = self._budget(n_neurons, default, 8 * size + 16)
        measuring = max(budget * parts.length_neurons(size) // default, 2 * size + 8)
        inverting = max(budget * 800 // default, 8)
        channels, gain = (
            nengo.Node(size_in=size, label="channels"),
            nengo.Node(size_in=1, label="gain"),
        )
        connect(total, channels, parts.spreading(size, self._length))
        reciprocal = self._bank("reciprocal", Group(targets.RECIPROCAL, 1, inverting))
        limits = targets.LONGEST - _LONGEST_SUM, targets.LONGEST - _SHORTEST_SUM
        self._ranges.append(Range(reciprocal.input, *limits))
        longest = nengo.Node(targets.LONGEST, label="longest")
        nengo.Connection(longest, reciprocal.input, synapse=None)
        measured = parts.measure_length(self, channels, measuring)
        nengo.Connection(measured, reciprocal.input, transform=-1, synapse=SYNAPSE)
        nengo.Connection(reciprocal.output, gain, synapse=SYNAPSE)
        nengo.Connection(longest, gain, transform=targets.LONGEST**-2, synapse=None)
        form = Product(Chain(scaling(size)), Chain(np.ones((size, 1))), parts.gathering(size))
        parts.multiply(self, form, (channels, gain, self.output), budget - measuring - inverting)

    def exact(self, *signals: ArrayLike) -> np.ndarray:
        """The twin: the output signal for these input signals. Ties go as in the neurons."""
        return bundled(self.algebra, *signals, normalize=self._saturation is not Saturation.NONE)


def bundled(algebra: Algebra, *signals: ArrayLike, normalize: bool = True) -> np.ndarray:
    """The algebra's bundle on signals, with a majority's ties settled as in the neurons."""
    stack = np.stack(np.broadcast_arrays(*signals))
    result = algebra.to_signal(algebra.bundle(algebra.from_signal(stack), normalize))
    if normalize and algebra.saturation is Saturation.SIGN:
        settled = np.sign(Chain(_tie_breaker(algebra))(stack[0])) * algebra.scale
        return np.where(np.abs(stack.sum(axis=0)) < 1e-9, settled, result)
    return result


def _tie_breaker(algebra: Algebra) -> Any:
    """Other elements of the first input settle ties, so unrelated bundles stay unrelated."""
    return algebra.braiding(which=2**29) * _TIE
