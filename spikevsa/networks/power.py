"""Fractional binding in neurons: from a number to the vector that stands for it."""

from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike

from spikevsa import checks
from spikevsa.algebras.vectors import as_vectors
from spikevsa.networks.adapter import Space
from spikevsa.networks.module import Module, connect
from spikevsa.populations import targets
from spikevsa.populations.bank import Group, Range

_SPACING = 0.15  # Straight lines between powers this close stay within 1% of a unitary base's.
_OVERSHOOT = 0.03  # An exponent this far out of range gives a unitary base an error of 0.05.


class Power(Module):
    """Puts out ``base``, a name or a vector, to the power ``input``, from ``low`` to ``high``.

    Each population covers one short stretch of the range, and adds the step that the power takes
    along it. Outside the range the output stays at the nearer end's, which a comparison reports
    as saturation.
    """

    def __init__(
        self,
        space: Space,
        base: Any,
        low: float = -1.0,
        high: float = 1.0,
        n_neurons: int | None = None,
        seed: int | None = None,
        **network: Any,
    ) -> None:
        super().__init__(space, seed, **network)
        self._base = self.algebra.from_signal(self._symbols.signal(base))
        half = checks.positive(high - low, "high - low") / 2
        side = int(np.ceil(half / _SPACING))
        checks.memory(100 * side * self.algebra.size, f"powers from {low:g} to {high:g}")
        budget = self._budget(n_neurons, 2 * side * 300, 2 * side * 4)
        signs, ranks = np.repeat([1.0, -1.0], side), np.tile(np.arange(side), 2)
        middle, step = low + half, half / side
        near, far = (self.exact(middle + step * (signs * (ranks + i))[:, None]) for i in range(2))
        with self:
            self.input, self.output = self._port("input", numbers=1), self._port("output")
            # At any one time, all but one of the stretches that are active are on their plateau.
            ramp = targets.switch(0, 1, 2 * side, width=4)
            bank = self._bank("stretches", Group(ramp, 2 * side, budget // (2 * side)))
            self._ranges.append(Range(self.input, low - _OVERSHOOT, high + _OVERSHOOT))
            offsets = nengo.Node(-signs * middle / step - ranks, label="offsets")
            nengo.Connection(offsets, bank.input, synapse=None)
            nengo.Connection(nengo.Node(near[0], label="middle"), self.output, synapse=None)
            connect(self.input, bank.input, signs[:, None] / step)
            connect(bank.output, self.output, (far - near).T)

    def exact(self, exponent: ArrayLike) -> np.ndarray:
        """The twin: the output signal for an input of the shape (..., 1)."""
        power = self.algebra.power(self._base, as_vectors(exponent, 1, "exponent")[..., 0])
        return self.algebra.to_signal(power)
