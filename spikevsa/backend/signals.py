"""Nengo's view of a plan's state: the dictionary behind ``Simulator.signals``."""

import numpy as np
from nengo.builder import Model, Signal
from nengo.builder.signal import SignalDict
from nengo.exceptions import SignalError

from spikevsa.backend.control import DONE, STEP
from spikevsa.backend.engine import Engine


class Signals(SignalDict):
    """One trial's signals, created as they are asked for.

    Most are views of the arena. Neuron states are padded and transformed inside the engine, so they
    are handed out as copies, which `pack` and `unpack` keep in step. Fixed weights are copied into
    the plan, which `pack` makes again if they have been written to.
    """

    def __init__(self, model: Model, engine: Engine, trial: int) -> None:
        super().__init__()
        self._model, self._engine, self._trial = model, engine, trial
        self._states = {
            signal: (group, name)
            for group in engine.plan.groups
            for name, signal in group.op.state.items()
        }
        self._lent: list[Signal] = []
        if model.time in engine.plan.arena.starts:
            dict.__setitem__(self, model.step, engine.control[STEP : STEP + 1].reshape(()))

    def __getitem__(self, signal: Signal) -> np.ndarray:
        if isinstance(signal, Signal) and signal.base not in self:
            self._create(signal.base)
        return super().__getitem__(signal)

    def _create(self, base: Signal) -> None:
        plan = self._engine.plan
        start = plan.arena.starts.get(base)
        if base in self._states:
            self.init(base)
            self._lent.append(base)
            self._unpack(base)
        elif start is not None and not plan.removed[start : start + base.size].any():
            addresses = slice(start, start + base.size)
            view = self._engine.arena[self._trial, addresses].reshape(base.shape)
            view.setflags(write=not base.readonly)
            dict.__setitem__(self, base, view)
        elif start is None and base not in plan.fused:
            self.init(base)
        else:
            raise SignalError(f"{base} was fused away. Probe it, or pass optimize=False.")
        if base in plan.fixed.copied and self._trial == 0:
            plan.fixed.watch(self, base)
        if self.has_copies:  # A Node may be asking, in the middle of a long run.
            self._engine.stop_soon()

    @property
    def has_copies(self) -> bool:
        """Whether any signal that was handed out has to be exchanged between steps."""
        return bool(self._lent) or self._engine.plan.fixed.are_watched

    def everything(self) -> dict[Signal, np.ndarray]:
        """All the signals that carry over from one step to the next."""
        ops = self._model.operators
        for signal in [self._model.time, *self._states, *(s for op in ops for s in op.updates)]:
            self[signal]
        return {signal: value for signal, value in self.items() if not signal.readonly}

    def restart(self) -> None:
        """Give the signals that were handed out their initial values."""
        for signal in self:
            self.reset(signal)

    def pack(self) -> None:
        """Give the engine the neuron states and weights that were handed out."""
        plan, control = self._engine.plan, self._engine.control
        if control[STEP] == control[DONE] and (changed := plan.fixed.changed()):
            self._engine.load(plan.again(kept=list(self)))
            for base in changed:
                plan.fixed.watch(self, base)
        for signal in self._lent:
            group, name = self._states[signal]
            index = (self._trial, *group.place(name))
            self._engine.write_state(index, group.pack(name, self[signal]))

    def unpack(self) -> None:
        """Refresh the neuron states that were handed out."""
        for signal in self._lent:
            self._unpack(signal)

    def _unpack(self, signal: Signal) -> None:
        group, name = self._states[signal]
        index = (self._trial, *group.place(name))
        self[signal] = group.unpack(name, self._engine.read_state(index))
