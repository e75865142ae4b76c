"""Working memory: an integrator behind gates."""

from typing import Any

import nengo
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from spikevsa import checks
from spikevsa.algebras.vectors import as_vectors
from spikevsa.networks import parts
from spikevsa.networks.adapter import Space
from spikevsa.networks.module import SYNAPSE, Module, connect
from spikevsa.populations import settings, targets
from spikevsa.populations.bank import Group

# Seconds. An input moves the content only if, times this over `Memory.TIME`, it outweighs the
# integrator's distortion, which is about 0.01.
_FEEDBACK = 0.2
_INPUT_LENGTHS = 0.003, 4.0  # Against the usual one.


class Memory(Module):
    """Holds a signal in ``output``. Three controls, each 0 or 1, say what happens to it.

    ``load`` moves it towards ``input``, and ``clear`` towards zero, with the time constant `TIME`.
    ``accumulate`` adds ``input`` to it, once for every `TIME` that passes. With all three at 0 it
    is held, whatever is on ``input``.

    ``length`` is the usual length of what is held; up to twice that is accurate, and inputs down to
    0.003 of it accumulate. ``order`` is its tensor order, for TPR.
    """

    TIME = 0.03

    def __init__(
        self,
        space: Space,
        n_neurons: int | None = None,
        seed: int | None = None,
        *,
        length: float = 1.0,
        order: int = 1,
        **network: Any,
    ) -> None:
        super().__init__(space, seed, **network)
        size, fixed = self.algebra.signal_size(order), 2 * parts.CLOSERS
        budget = self._budget(n_neurons, fixed + max(160 * size, 400), fixed + 12 * size)
        each = (budget - fixed) // size
        gating = 4 * (each // 8)  # Half of them: two gates, each with two signs.
        with self:
            self.input, self.output = self._port("input", order), self._port("output", order)
            self.load, self.clear, self.accumulate = (
                self._port(label, numbers=1) for label in ("load", "clear", "accumulate")
            )
            # One gate lets the input in and an identical one lets the content leak, so that in
            # loading their errors cancel.
            opening = nengo.Node(size_in=2, label="opening")
            for control, opens in [
                (self.load, [1, 1]),
                (self.accumulate, [1, 0]),
                (self.clear, [0, 1]),
            ]:
                nengo.Connection(control, opening, transform=np.array([opens]).T, synapse=None)
            entrance, exit_ = parts.gate(self, opening, size, fixed + gating * size, _INPUT_LENGTHS)
            state = self._bank("integrator", Group(targets.IDENTITY, size, each - gating))
            spreading = parts.spreading(size, checks.positive(length, "length"))
            connect(self.input, entrance[:size], spreading, synapse=SYNAPSE)
            nengo.Connection(state.output, entrance[size:], synapse=0.002)

            feedback = _FEEDBACK * settings.slowness()
            drive = nengo.Node(size_in=size, label="drive")
            connect(
                exit_,
                drive,
                sparse.hstack([sparse.eye(size), -sparse.eye(size)]) * feedback / self.TIME,
            )
            nengo.Connection(state.output, drive, synapse=None)
            nengo.Connection(drive, state.input, synapse=feedback)
            connect(state.output, self.output, parts.gathering(size, length))

    def exact(
        self,
        signals: ArrayLike,
        load: ArrayLike = 0,
        clear: ArrayLike = 0,
        accumulate: ArrayLike = 0,
        dt: float = 0.001,
    ) -> np.ndarray:
        """The twin: the output at each step, for an input and controls with steps as first axis."""
        signals = as_vectors(signals, self.input.size_in, "signal")
        controls = (np.broadcast_to(np.ravel(x), len(signals)) for x in (load, clear, accumulate))
        held, content = np.empty(signals.shape), np.zeros(signals.shape[1:])
        for step, inputs in enumerate(zip(signals, *controls, strict=True)):
            held[step] = content = self.after(dt, content, *inputs)
        return held

    def after(
        self, seconds: float, content: Any, signal: Any, load: Any, clear: Any, accumulate: Any = 0
    ) -> np.ndarray:
        """The twin's content after some time in which the input and the controls do not change."""
        entering, spans = signal * (max(load, accumulate) > 0.5), seconds / self.TIME
        if max(load, clear) > 0.5:
            return entering + (content - entering) * np.exp(-spans)
        return content + entering * spans
