"""A built circuit as a function, for many queries."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import nengo
import numpy as np
from tqdm import tqdm

from spikevsa.backend import Simulator
from spikevsa.circuits.footprint import check_batch
from spikevsa.circuits.module import CircuitModule, Layout
from spikevsa.populations.settings import configure, slowness

SCORED = 0.05  # Seconds at the end of each trial.


class Bench(nengo.Network):
    """A circuit's module, with a constant Node on each input for a simulator to replace."""

    def __init__(
        self,
        layout: Layout,
        seed: int,
        prepare: Callable[[nengo.Network], Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(seed=seed % 2**31, add_to_container=False)
        with configure(self, **options):
            self.scored = slowness() * SCORED
            self.duration = slowness() * (layout.settling + SCORED)  # Of a trial, by default.
            self.module = CircuitModule(layout, seed=seed)
            if prepare is not None:
                prepare(self.module)
            self.sources = {}
            for name, port in self.module.named_inputs.items():
                self.sources[name] = nengo.Node(np.zeros(port.size_in))
                nengo.Connection(self.sources[name], port, synapse=None)


def make_bench(layout: Layout, seed: int, **options: Any) -> tuple[Bench, dict[str, Any]]:
    """A bench from the options that concern it, and the rest, which are the simulator's."""
    own = options.keys() & {"neuron_type", "peak_rate", "small_ensembles", "activity", "prepare"}
    return Bench(layout, seed, **{name: options.pop(name) for name in own}), options


class Runner:
    """Answers as `Circuit.exact` does, but from spikes. See `Circuit.simulate`."""

    def __init__(
        self,
        circuit: Any,
        bench: Bench,
        batch: int,
        duration: float,
        progress: bool,
        **options: Any,
    ) -> None:
        self._circuit, self._bench, self._batch, self._progress = circuit, bench, batch, progress
        self.n_neurons, self._seconds, self._trials = bench.n_neurons, 0.0, 0
        with bench:
            self._probes = {
                name: nengo.Probe(port) for name, port in bench.module.named_outputs.items()
            }
        self._steps = max(4, round(duration / options.get("dt", 0.001)))
        check_batch(bench, batch, self._steps)
        self.simulator = Simulator(bench, progress_bar=False, trials=batch, **options)

    def __call__(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> Any:
        """The mean output over the last quarter of each trial."""
        signals = self._circuit.signals({**(values or {}), **more})
        count, sim = max([1, *(len(np.atleast_2d(x)) for x in signals.values())]), self.simulator
        outputs = {name: np.empty((count, probe.size_in)) for name, probe in self._probes.items()}
        for start in tqdm(range(0, count, self._batch), leave=False, disable=not self._progress):
            rows = np.arange(start, start + self._batch).clip(max=count - 1)
            inputs = {
                self._bench.sources[name]: np.broadcast_to(x, (count, x.shape[-1]))[rows]
                for name, x in signals.items()
            }
            sim.clear_probes()
            began = time.perf_counter()
            sim.run_steps(self._steps, inputs=inputs)
            self._seconds += time.perf_counter() - began
            self._trials += self._batch
            for name, probe in self._probes.items():
                settled = sim.data[probe][-(self._steps // 4) :].mean(axis=0)
                outputs[name][start : start + self._batch] = settled[: count - start]
        return self._circuit.results(outputs, signals)

    @property
    def seconds_a_trial(self) -> float:
        """The wall time that a trial in a full batch has taken so far."""
        return self._seconds / max(self._trials, 1)

    def close(self) -> None:
        """Release the simulator."""
        self.simulator.close()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *exception: Any) -> None:
        self.close()
