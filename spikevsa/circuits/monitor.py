"""Probes that measure a stage against its twin, in a circuit or in a model wired by hand."""

from collections import defaultdict
from typing import Any

import nengo
import numpy as np

from spikevsa import checks, measures
from spikevsa.circuits.crosstalk import along, plausible
from spikevsa.circuits.module import CircuitModule
from spikevsa.circuits.report import Comparison, Stage
from spikevsa.networks import Memory, Unbind
from spikevsa.networks.module import Module
from spikevsa.populations.bank import Range

TRACED = 4  # Trials whose time course is kept for the plot.
_RASTER, _RANGE_EVERY = 60, 10  # Neurons in a raster; steps between looks at the banks' ranges.
_NOTHING = 0.1  # The length below which an output counts as none.


class Tap:
    """The probes on one stage, and what they have shown so far."""

    def __init__(
        self, dt: float, label: str, operation: str, output: Any, module: Module | None
    ) -> None:
        self._label, self._operation, self._dt = label, operation, dt
        self.output = nengo.Probe(output, synapse=measures.READOUT)
        self._wiring, self._spikes, self._raster = measures.Wiring(0, 0, 0), None, None
        self._ranges: list[tuple[Range, nengo.Probe]] = []
        self.clear()
        if module is not None and module.n_neurons:
            self._wiring = measures.wiring(module)
            self._spikes = nengo.Probe(measures.spike_counter(module, dt))
            for limits in module.ranges():
                probe = nengo.Probe(limits.node, sample_every=_RANGE_EVERY * dt)
                self._ranges.append((limits, probe))
            neurons = max(module.all_ensembles, key=lambda ensemble: ensemble.n_neurons).neurons
            sample = np.random.default_rng(0).choice(
                len(neurons), min(len(neurons), _RASTER), False
            )
            self._raster = nengo.Probe(neurons[np.sort(sample).tolist()])

    def clear(self) -> None:
        """Forget the trials so far."""
        self._trials: dict[str, list[Any]] = defaultdict(list)

    def add(
        self, data: Any, steps: slice, scored: int, exact: np.ndarray, ideal: np.ndarray
    ) -> None:
        """Take in one trial: some steps of the probes' data, of which the last are scored."""
        trials, decoded = self._trials, data[self.output][steps]
        mean = decoded[-scored:].mean(axis=0)
        is_close = np.linalg.norm(decoded - mean, axis=1) < 0.2 * (np.linalg.norm(exact) or 1.0)
        trials["decoded"].append(mean)
        trials["exact"].append(exact)
        trials["ideal"].append(ideal)
        trials["variance"].append(decoded[-scored:].var(axis=0).sum())
        trials["latencies"].append((np.append(is_close, True).argmax() + 1) * self._dt)
        spikes = 0.0 if self._spikes is None else data[self._spikes][steps].sum()
        trials["spike_counts"].append(spikes)
        trials["event_counts"].append(self._wiring.events(spikes, len(decoded)))
        late = slice((steps.stop - scored) // _RANGE_EVERY, steps.stop // _RANGE_EVERY)
        beyond = [limits.is_exceeded(data[probe][late]) for limits, probe in self._ranges]
        # A sum of nothing is too short to normalise, and nothing is then the right output.
        is_at_rest = not exact.any() and np.linalg.norm(mean) < _NOTHING
        trials["saturated"].append(0.0 if is_at_rest else np.any(beyond, axis=0).mean())
        if len(trials["traces"]) < TRACED:
            trials["traces"].append(decoded.copy())
            none = np.zeros((len(decoded), 0), bool)
            trials["rasters"].append(
                none if self._raster is None else data[self._raster][steps] > 0
            )

    def stage(self) -> Stage:
        """The measurements."""
        arrays = {name: np.array(values) for name, values in self._trials.items()}
        neurons, synapses = self._wiring.neurons, self._wiring.synapses
        return Stage(self._label, self._operation, neurons, synapses, self._dt, **arrays)


class Monitor:
    """Compares the modules of any model with their twins. Make it inside the model's ``with``.

    Each network given is a module, or is searched for modules. A twin gets its module's own inputs,
    so each error is that module's alone.
    """

    def __init__(self, *networks: nengo.Network, dt: float = 0.001) -> None:
        self._taps: dict[Module, tuple[Tap, list[nengo.Probe]]] = {}
        pending = list(reversed(networks))
        while pending:
            module = pending.pop()
            if not isinstance(module, Module) or isinstance(module, CircuitModule):
                pending += reversed(module.networks)
                continue
            kind = type(module).__name__.lower()
            tap = Tap(dt, module.label or kind, kind, module.output, module)
            self._taps[module] = tap, [nengo.Probe(port) for port in module.input_ports]
        if not self._taps:
            raise ValueError("there is no spikevsa module to monitor")

    def compare(self, sim: nengo.Simulator, period: float | None = None) -> Comparison:
        """The comparison after a run in which the inputs changed every ``period`` seconds.

        By default they never changed. The second half of each period is scored.
        """
        steps = sim.n_steps if period is None else round(checks.positive(period, "period") / sim.dt)
        if not 2 * _RANGE_EVERY <= steps <= sim.n_steps:
            raise ValueError(f"cannot score periods of {steps} steps in a run of {sim.n_steps}")
        count, scored = sim.n_steps // steps, steps // 2

        def settled(values: np.ndarray) -> np.ndarray:
            return values[: count * steps].reshape(count, steps, -1)[:, -scored:].mean(axis=1)

        for module, (tap, probes) in self._taps.items():
            inputs = [sim.data[probe] for probe in probes]
            if isinstance(module, Memory):
                exact = settled(module.exact(inputs[0], inputs[1], inputs[2], inputs[3], sim.dt))
            else:
                exact = module.exact(*map(settled, inputs))
            ideal = exact
            if isinstance(module, Unbind) and exact.shape[1] == module.algebra.size:
                ideal = along(exact, plausible(exact, module.algebra, module.vocab.vectors))
            tap.clear()
            for trial in range(count):
                span = slice(trial * steps, (trial + 1) * steps)
                tap.add(sim.data, span, scored, exact[trial], ideal[trial])
        stages = [tap.stage() for tap, _ in self._taps.values()]
        return Comparison(stages, {"output": stages[-1]}, steps * sim.dt)
