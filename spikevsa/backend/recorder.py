"""Moves probe data from the engine into the lists where Nengo keeps it."""

import math

import numpy as np
from nengo import Probe
from nengo.builder import Model

from spikevsa.backend.control import DONE
from spikevsa.backend.engine import Engine
from spikevsa.backend.signals import Signals


class Recorder:
    """Appends the samples of finished steps to ``model.params[probe]``."""

    def __init__(self, model: Model, engine: Engine, signals: list[Signals], batched: bool) -> None:
        self._lists, self._engine, self._batched = model.params, engine, batched
        self._probes, self._buffered, self._direct = list(model.probes), [], []
        start = 0
        for probe in model.probes:
            period = 1 if probe.sample_every is None else probe.sample_every / model.dt
            signal = model.sig[probe]["in"]
            if probe in engine.plan.probes:
                columns = engine.record[:, :, start : start + signal.size]
                columns = columns.reshape(*columns.shape[:2], *signal.shape)
                self._buffered.append((probe, period, columns if batched else columns[:, 0]))
                start += signal.size
            else:
                self._direct.append((probe, period, [trial[signal] for trial in signals]))

    def room(self, step: int) -> int:
        """How many steps can run after ``step`` before samples have to be collected."""
        waits = [math.ceil(period - step % period) - 1 for _, period, _ in self._direct]
        return max(1, min([len(self._engine.record), *waits]))

    def lengths(self) -> dict[Probe, int]:
        """How many samples each probe has."""
        return {probe: len(self._lists[probe]) for probe in self._probes}

    def collect(self, step: int, lengths: dict[Probe, int]) -> int:
        """Store the samples of the steps finished since ``step``, and return how many there are.

        They go after the `lengths` from that time, so collecting twice does no harm.
        """
        count = self._engine.control.item(DONE) - step
        self._engine.fetch_record(count)
        for probe, period, columns in self._buffered:
            if period == 1 and count == 1:
                samples = [columns[0].copy()]
            else:
                samples = list(columns[:count][np.arange(step + 1, step + count + 1) % period < 1])
            self._lists[probe][lengths[probe] :] = samples
        for probe, period, values in self._direct:
            if count and (step + count) % period < 1:
                sample = np.array(values) if self._batched else values[0].copy()
                self._lists[probe][lengths[probe] :] = [sample]
        return count
