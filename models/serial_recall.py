"""Serial recall in spikes beside human data, after Choo and Eliasmith's ordinal serial encoding.

Each item is bound to its position and added to two memories. One leaks, which favours the last
items. The other takes an item in for as long as it is rehearsed, which favours the first ones. To
recall, a position is unbound from their sum, and an item that is no nearer than chance is omitted.

The four values in FITTED were fitted, on the exact twin, to both data sets at once: --fit 1 does
that again. Nothing was fitted to the spikes.
"""

import nengo
import numpy as np
from scipy import optimize

import spikevsa as sv

HUMAN = {
    "position": [0.68, 0.45, 0.21, 0.23, 0.15, 0.28, 0.31, 0.34, 0.56, 0.59],  # Jahnke 1968
    "length": [0.99, 0.98, 0.93, 0.74, 0.60, 0.46],  # 2 to 7 words; Unsworth and Engle
}
FITTED = {"decay": 0.8, "rehearsal": 0.5, "primacy": 1.0, "log_false_alarm": -3.0}
HRR, WORDS, LENGTHS = sv.algebra("hrr", 128), 20, [2, 3, 4, 5, 6, 7, 10]
STUDY, ASK = 120, 90  # Steps for each item.


def make(words, decay, rehearsal, primacy, log_false_alarm, seed=0):
    """The model. Its constant Nodes stand for the inputs."""
    spans = STUDY * 0.001 / sv.Memory.TIME
    with nengo.Network(seed=seed) as model:
        model.bind, unbind = sv.Bind(words, 20_000), sv.Unbind(words, 20_000)
        recent, rehearsed = (sv.Memory(words, length=1.3, label=x) for x in ("recent", "rehearsed"))
        model.answer = sv.Cleanup(words, false_alarm=10**log_false_alarm)
        model.sources = []
        for label, ports in {
            "item": [model.bind.input_left],
            "position": [model.bind.input_right, unbind.input_right],
            "study": [recent.accumulate],
            "rehearse": [rehearsed.accumulate],
            "forget": [recent.clear, rehearsed.clear],
        }.items():
            model.sources.append(nengo.Node(np.zeros(ports[0].size_in), label=label))
            for port in ports:
                nengo.Connection(model.sources[-1], port, synapse=None)
        gains = [(recent, -np.log(decay) / (1 - decay), 1), (rehearsed, 1, primacy)]
        for memory, entering, leaving in gains:
            nengo.Connection(
                model.bind.output, memory.input, transform=entering / spans, synapse=None
            )
            nengo.Connection(memory.output, unbind.input_left, transform=leaving)
        nengo.Connection(recent.output, recent.input, transform=np.log(decay) / spans, synapse=None)
        nengo.Connection(unbind.output, model.answer.input)
        model.probe = nengo.Probe(model.answer.chosen, synapse=0.01)
    return model


def schedule(items, positions, rehearsal):
    """The sources' values for one list, step by step: a pause, study, and recall."""
    n, step = len(items), np.arange(STUDY)
    durations = [2 * STUDY] + [STUDY] * n + [ASK] * n
    silence = np.zeros((n + 1, HRR.size))
    item = np.repeat([silence[0], *items, *silence[1:]], durations, axis=0)
    position = np.repeat([silence[0], *positions, *positions], durations, axis=0)
    study, forget = (np.repeat([1 - x] + [x] * n + [0] * n, durations)[:, None] for x in (1, 0))
    rehearse = np.zeros_like(study)
    rehearse[2 * STUDY : (n + 2) * STUDY, 0] = (
        step < STUDY * rehearsal ** np.arange(n)[:, None] - 0.5
    ).ravel()
    return item, position, study, rehearse, forget


def draw(lists, seed):
    """The words, and for each length some lists of them, with fresh positions for each list."""
    rng, words = (
        np.random.default_rng(seed),
        sv.Vocabulary(HRR, [f"W{i}" for i in range(WORDS)], seed),
    )
    orders = [rng.permuted(np.tile(np.arange(WORDS), (lists, 1)), axis=1)[:, :n] for n in LENGTHS]
    return words, [(x, HRR.random(x.size, rng, unitary=True).reshape(*x.shape, -1)) for x in orders]


def in_twin(words, order, positions, decay, rehearsal, primacy, log_false_alarm):
    places = np.arange(order.shape[1])
    weights = decay ** places[::-1] + primacy * rehearsal**places
    trace = (weights[:, None] * HRR.bind(words.vectors[order], positions)).sum(
        axis=1, keepdims=True
    )
    scores = words.similarities(HRR.unbind(trace, positions))
    threshold = sv.capacity.chance_level(HRR, WORDS, 10**log_false_alarm)
    return (scores.argmax(axis=-1) == order) & (scores.max(axis=-1) > threshold)


def in_spikes(sim, model, words, order, positions, rehearsal):
    for items, keys in zip(order, positions, strict=True):
        inputs = schedule(words.vectors[items], keys, rehearsal)
        sim.clear_probes()
        sim.run_steps(len(inputs[0]), inputs=dict(zip(model.sources, inputs, strict=True)))
        chosen = sim.data[model.probe][-ASK * len(items) :].reshape(len(items), ASK, -1)
        yield chosen[np.arange(len(items)), -20:, items].mean(axis=1) > 0.5


def curves(right):
    """The two curves, and how far each is from the human one."""
    found = {"position": np.mean(right[-1], axis=0), "length": [np.mean(x) for x in right[:-1]]}
    return found, {k: np.sqrt(np.mean(np.subtract(x, HUMAN[k]) ** 2)) for k, x in found.items()}


def refit(seed):
    words, lists = draw(300, seed + 1)

    def cost(values):
        return np.hypot(*curves([in_twin(words, *x, *values) for x in lists])[1].values())

    bounds = [(0.5, 0.99), (0.2, 0.9), (0.3, 2), (-6, -0.5)]
    best = optimize.differential_evolution(
        cost, bounds, maxiter=20, popsize=8, seed=seed, polish=False
    )
    return dict(zip(FITTED, best.x, strict=True))


def main(lists=150, fit=0, seed=0):
    parameters, (words, drawn) = refit(seed) if fit else FITTED, draw(lists, seed)
    model = make(words, **parameters, seed=seed)
    with sv.Simulator(model, progress_bar=False) as sim:
        spiking = [list(in_spikes(sim, model, words, *x, parameters["rehearsal"])) for x in drawn]
    sides = {"exact": [in_twin(words, *x, **parameters) for x in drawn], "spiking": spiking}

    figure, results = sv.Figure(9, 3.6), {"neurons": model.n_neurons, "parameters": parameters}
    results |= {name: {"human": data} for name, data in HUMAN.items()} | {"rmse": {}}
    for side, right in sides.items():
        found, results["rmse"][side] = curves(right)
        for name in HUMAN:
            results[name][side] = found[name]
    for axes, name, x in zip(
        figure.subplots(1, 2), HUMAN, [range(1, 11), LENGTHS[:-1]], strict=True
    ):
        for side, style in {"human": "C1s-", "exact": "k--", "spiking": "C0o-"}.items():
            axes.plot(x, results[name][side], style, label=side)
        axes.set(xlabel=f"list {name}", ylabel="share right", ylim=(0, 1.03))
    axes.legend()
    return results, figure


if __name__ == "__main__":
    sv.run_script(main)
else:  # Nengo GUI
    words, drawn = draw(1, seed=0)
    model, (order, positions) = make(words, **FITTED), drawn[3]
    inputs = schedule(words.vectors[order[0]], positions[0], FITTED["rehearsal"])
    for source, values in zip(model.sources, inputs, strict=True):
        source.output = nengo.processes.PresentInput(values, 0.001)
    with model:
        model.panel = sv.Panel(model.answer)
