"""The recall task: store each record as bound pairs, and ask for the filler of a role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import nengo
import numpy as np
from tqdm.auto import tqdm

from spikevsa import algebras, capacity, checks, measures
from spikevsa.backend import Simulator
from spikevsa.networks import Bind, Bundle, Cleanup, Unbind
from spikevsa.populations.bank import BYTES_PER_NEURON
from spikevsa.vocabulary import Vocabulary

SENTENCE = {"subject": "Alex", "verb": "likes", "object": "chocolate"}
_STEPS, _SETTLED = 140, 100  # Each query's length in steps, and the step from which it is scored.
_TRACED, _TRACED_NEURONS = 3, 40  # Queries kept for the figure, and neurons for each stage.


class Answer(NamedTuple):
    """One query. ``spiking`` is None if the neurons settled on no single filler."""

    record: int
    role: str
    filler: str
    exact: str
    spiking: str | None
    error: float
    latency: float


class Trace(NamedTuple):
    """The time course of one query, as signals."""

    exact: np.ndarray
    unbound: np.ndarray
    cleaned: np.ndarray
    spikes: dict[str, np.ndarray]


@dataclass
class Recall:
    """The outcome of `recall`."""

    fillers: Vocabulary
    neurons: int
    spikes: int = 0
    answers: list[Answer] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        """Accuracies from 0 to 1, the unbound vector's error, and the median latency in seconds."""
        answers, algebra = self.answers, self.fillers.algebra
        return {
            "algebra": algebra.name,
            "dimensions": algebra.dimensions,
            "queries": len(answers),
            "exact_accuracy": float(np.mean([a.exact == a.filler for a in answers])),
            "spiking_accuracy": float(np.mean([a.spiking == a.filler for a in answers])),
            "error": float(np.sqrt(np.mean([a.error**2 for a in answers]))),
            "neurons": self.neurons,
            "spikes": self.spikes,
            "mean_rate": self.spikes / (self.neurons * len(answers) * _STEPS * 0.001),
            "latency": float(np.median([a.latency for a in answers])),
        }


class _Model(nengo.Network):
    """Bind each pair, bundle the pairs, unbind the question and clean up, all in spikes."""

    def __init__(self, fillers: Vocabulary, pairs: int, seed: int) -> None:
        super().__init__(seed=seed)
        algebra, silence = fillers.algebra, np.zeros(fillers.algebra.size)
        each = 100 * algebra.size  # Far less error than the cross-talk between pairs.
        checks.memory(pairs * each * BYTES_PER_NEURON, f"binding {pairs:,} pairs in spikes")
        with self:
            self.values = [nengo.Node(silence) for _ in range(pairs)]
            self.keys = [nengo.Node(silence) for _ in range(pairs)]
            self.question = nengo.Node(silence)
            binds = [Bind(algebra, each) for _ in range(pairs)]
            bundle = Bundle(algebra, pairs, normalize=False)
            unbind, cleanup = Unbind(algebra), Cleanup(fillers, forced=True)
            for value, key, bind, port in zip(self.values, self.keys, binds, bundle.inputs, strict=True):
                nengo.Connection(value, bind.input_left, synapse=None)
                nengo.Connection(key, bind.input_right, synapse=None)
                nengo.Connection(bind.output, port)
            nengo.Connection(bundle.output, unbind.input_left, transform=pairs**-0.5)
            nengo.Connection(self.question, unbind.input_right, synapse=None)
            nengo.Connection(unbind.output, cleanup.input)

            self.unbound = nengo.Probe(unbind.output, synapse=measures.READOUT)
            self.cleaned = nengo.Probe(cleanup.output, synapse=measures.READOUT)
            self.spikes = nengo.Probe(measures.spike_counter(self))
            rng, self.rasters = np.random.default_rng(seed), {}
            stages = {"bind": binds[0], "bundle": bundle, "unbind": unbind, "clean-up": cleanup}
            for name, module in stages.items():
                neurons = module.all_ensembles[0].neurons
                sample = np.sort(rng.choice(len(neurons), min(len(neurons), _TRACED_NEURONS), False))
                self.rasters[name] = nengo.Probe(neurons[sample.tolist()])


def recall(
    records: Sequence[Mapping[str, str]],
    algebra: str = "hrr",
    dimensions: int | None = None,
    queries: int = 200,
    seed: int = 0,
    progress: bool = False,
    device: str = "cpu",
) -> Recall:
    """Ask for a sample of the records' cells, exactly and in spikes, one after another.

    A record maps roles to fillers. Unless given, the dimension is chosen for 99.9% exact recall.
    """
    cells = [(index, role) for index, record in enumerate(records) for role in record]
    if not cells:
        raise ValueError("there are no role-filler pairs to recall")
    names = sorted({filler for record in records for filler in record.values()})
    pairs, queries = max(map(len, records)), checks.count(queries, "the number of queries")
    if dimensions is None:
        dimensions = -(-capacity.least_dimensions(pairs, len(names), 0.999) // 64) * 64 or 64
    space = algebras.algebra(algebra, dimensions)
    fillers = Vocabulary(space, names, seed)
    roles = Vocabulary(space, {role.casefold() for _, role in cells}, seed + 1)
    model = _Model(fillers, pairs, seed)
    result = Recall(fillers, model.n_neurons)
    chosen = np.sort(np.random.default_rng(seed).permutation(len(cells))[:queries])

    with Simulator(model, progress_bar=False, device=device) as sim:
        for index, role in tqdm([cells[i] for i in chosen], "queries", disable=not progress, leave=False):
            record, question = records[index], roles[role.casefold()]
            values = np.array([fillers[filler] for filler in record.values()])
            keys = np.array([roles[name.casefold()] for name in record])
            exact = space.unbind(space.bundle(space.bind(values, keys), normalize=False), question)

            inputs = {model.question: space.to_signal(question)}
            inputs.update(zip(model.values, space.to_signal(values), strict=False))
            inputs.update(zip(model.keys, space.to_signal(keys), strict=False))
            sim.clear_probes()
            sim.run_steps(_STEPS, inputs=inputs)
            spikes = {name: sim.data[probe] > 0 for name, probe in model.rasters.items()}
            unbound = sim.data[model.unbound] * np.sqrt(pairs)
            trace = Trace(space.to_signal(exact), unbound, sim.data[model.cleaned], spikes)

            result.answers.append(Answer(index, role, record[role], *_score(trace, fillers)))
            result.spikes += round(sim.data[model.spikes].sum())
            if len(result.traces) < _TRACED:
                result.traces.append(trace)
    return result


def _score(trace: Trace, fillers: Vocabulary) -> tuple[str, str | None, float, float]:
    """The exact and the spiking answer, the error before clean-up, and the latency."""
    space, settled = fillers.algebra, trace.cleaned[_SETTLED:].mean(axis=0)
    exact, spiking = fillers.cleanup(space.from_signal([trace.exact, settled]))
    answer = space.to_signal(fillers[spiking])
    return (
        exact,
        spiking if measures.cosine(settled, answer) > 0.95 else None,
        measures.error(trace.unbound[_SETTLED:], trace.exact),
        float(measures.settling_time(measures.cosine(trace.cleaned, answer) > 0.95)),
    )
