"""Nengo's view of a plan's state: the dictionary behind ``Simulator.signals``."""

import numpy as np
from nengo.builder import Model, Signal
from nengo.builder.signal import SignalDict
from nengo.exceptions import SignalError

from spikevsa.backend.engine import Engine
from spikevsa.backend.fusion import Group
from spikevsa.backend.kernels import STEP


class Signals(SignalDict):
    """One trial's signals, created as they are asked for.

    Most are views of the arena. Neuron states are padded and transformed inside the engine, so they
    are handed out as copies, which `pack` and `unpack` keep in step.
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
            view = self._engine.arena[self._trial, start : start + base.size].reshape(base.shape)
            view.setflags(write=not base.readonly)
            dict.__setitem__(self, base, view)
        elif start is None and base not in plan.fused:
            self.init(base)
        else:
            raise SignalError(f"{base} was fused away. Probe it, or pass optimize=False.")

    def everything(self) -> dict[Signal, np.ndarray]:
        """All the signals that carry over from one step to the next."""
        ops = self._model.operators
        for signal in [self._model.time, *self._states, *(s for op in ops for s in op.updates)]:
            self[signal]
        return {signal: value for signal, value in self.items() if not signal.readonly}

    def restart(self) -> None:
        """Return to the initial values."""
        self._engine.arena[self._trial] = self._engine.plan.initial
        self._engine.state[self._trial] = 0
        for signal in self:
            self.reset(signal)
        for signal, (group, name) in self._states.items():
            self._write(group, name, signal.initial_value)

    def pack(self) -> None:
        """Copy the neuron states that were handed out into the engine."""
        for signal in self._lent:
            self._write(*self._states[signal], self[signal])

    def unpack(self) -> None:
        """Refresh the neuron states that were handed out."""
        for signal in self._lent:
            self._unpack(signal)

    def _write(self, group: Group, name: str, values: np.ndarray) -> None:
        voltage, hold = self._engine.state[self._trial]
        if name == "voltage":
            voltage[group.positions()] = values
        elif values.any() or self._lent:  # A zeroed hold already means "not refractory".
            hold[group.positions()] = np.exp(np.maximum(values, 0) / group.op.neurons.tau_rc)

    def _unpack(self, signal: Signal) -> None:
        group, name = self._states[signal]
        voltage, hold = self._engine.state[self._trial][:, group.positions()].astype(float)
        is_voltage = name == "voltage"
        self[signal] = voltage if is_voltage else group.op.neurons.tau_rc * np.log(hold.clip(1))
