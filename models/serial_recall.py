"""Serial recall in spikes beside human data, after Choo and Eliasmith's ordinal serial encoding.

Each item is bound to its position and added to two memories. One leaks, which favours the last
items. The other takes an item in for as long as it is rehearsed, which favours the first ones. To
recall, a position is unbound from their sum, and an item that is no nearer than chance is omitted.

The values in TRACES were fitted to both data sets at once, and one criterion for omitting to each.
All five were fitted on the exact twin, and none to the spikes; --fit 1 does that again.
"""

import nengo
import numpy as np
from scipy import optimize

import spikevsa as sv

HUMAN = {
    "position": [0.68, 0.45, 0.21, 0.23, 0.15, 0.28, 0.31, 0.34, 0.56, 0.59],  # Jahnke 1968
    "length": [0.99, 0.98, 0.93, 0.74, 0.60, 0.46],  # 2 to 7 words; Unsworth and Engle
}
TRACES = {"decay": 0.932, "rehearsal": 0.613, "primacy": 0.544}
CRITERIA = {"position": -3.16, "length": -4.42}  # The logarithm of clean-up's false-alarm rate.
LENGTHS = {"position": [10], "length": [2, 3, 4, 5, 6, 7]}
HRR = sv.algebra("hrr", 128)
WORDS = sv.Vocabulary(HRR, [f"W{i}" for i in range(20)])
STUDY, ASK = 120, 90  # Steps for each item.


def make(criterion, decay, rehearsal, primacy, seed=0):
    """The model. Its constant Nodes stand for the inputs."""
    spans = STUDY * 0.001 / sv.Memory.TIME
    with nengo.Network(seed=seed) as model:
        model.bind, unbind = sv.Bind(WORDS, 20_000), sv.Unbind(WORDS, 20_000)
        recent, rehearsed = (sv.Memory(WORDS, length=1.3, label=x) for x in ("recent", "rehearsed"))
        model.answer = sv.Cleanup(WORDS, false_alarm=10**criterion)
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


def draw(lengths, count, seed):
    """For each length, lists of words with fresh positions for each list."""
    rng, words = np.random.default_rng(seed), np.tile(np.arange(len(WORDS)), (count, 1))
    orders = [rng.permuted(words, axis=1)[:, :n] for n in lengths]
    return [(x, HRR.random(x.size, rng, unitary=True).reshape(*x.shape, -1)) for x in orders]


def in_twin(lists, criterion, decay, rehearsal, primacy):
    threshold = sv.capacity.chance_level(HRR, len(WORDS), 10**criterion)
    for order, positions in lists:
        places = np.arange(order.shape[1])[:, None]
        pairs = HRR.bind(WORDS.vectors[order], positions)
        trace = ((decay ** places[::-1] + primacy * rehearsal**places) * pairs).sum(axis=1)
        scores = WORDS.similarities(HRR.unbind(trace[:, None], positions))
        yield (scores.argmax(axis=-1) == order) & (scores.max(axis=-1) > threshold)


def in_spikes(lists, model, rehearsal):
    def recall(items, keys):
        inputs = schedule(WORDS.vectors[items], keys, rehearsal)
        sim.clear_probes()
        sim.run_steps(len(inputs[0]), inputs=dict(zip(model.sources, inputs, strict=True)))
        chosen = sim.data[model.probe][-ASK * len(items) :].reshape(len(items), ASK, -1)
        return chosen[np.arange(len(items)), -20:, items].mean(axis=1) > 0.5

    with sv.Simulator(model, progress_bar=False) as sim:
        return [list(map(recall, *group)) for group in lists]


def curve(name, right):
    """The share right by position or by length, and its distance from the human one."""
    shares = np.mean(*right, axis=0) if name == "position" else [np.mean(x) for x in right]
    return shares, np.sqrt(np.mean(np.subtract(shares, HUMAN[name]) ** 2))


def refit(seed):
    lists = {
        name: draw(lengths, 600 // len(lengths), seed + 1) for name, lengths in LENGTHS.items()
    }

    def cost(x):
        twins = {name: in_twin(lists[name], x[i], *x[2:]) for i, name in enumerate(HUMAN)}
        return np.hypot(*(curve(*twin)[1] for twin in twins.items()))

    bounds = [(-6, -1), (-6, -1), (0.7, 0.99), (0.2, 0.9), (0.2, 1.5)]
    best = optimize.differential_evolution(
        cost, bounds, maxiter=25, popsize=6, seed=seed, polish=False
    ).x
    return dict(zip(CRITERIA, best[:2], strict=True)), dict(zip(TRACES, best[2:], strict=True))


def main(lists=100, fit=0, seed=0):
    criteria, traces = refit(seed) if fit else (CRITERIA, TRACES)
    figure, results = sv.Figure(9, 3.6), {"criteria": criteria, "traces": traces}
    for axes, (name, lengths) in zip(figure.subplots(1, 2), LENGTHS.items(), strict=True):
        drawn, model = draw(lengths, lists, seed), make(criteria[name], **traces, seed=seed)
        results["neurons"], results[name] = model.n_neurons, {"human": HUMAN[name], "rmse": {}}
        x = lengths if name == "length" else range(1, 11)
        axes.plot(x, HUMAN[name], "C1s-", label="human")
        for side, style, right in [
            ("exact", "k--", in_twin(drawn, criteria[name], **traces)),
            ("spiking", "C0o-", in_spikes(drawn, model, traces["rehearsal"])),
        ]:
            results[name][side], results[name]["rmse"][side] = curve(name, right)
            axes.plot(x, results[name][side], style, label=side)
        axes.set(xlabel=f"list {name}", ylabel="share right", ylim=(0, 1.03))
    axes.legend()
    return results, figure


if __name__ == "__main__":
    sv.run_script(main)
else:  # Nengo GUI
    model, [(order, positions)] = make(CRITERIA["length"], **TRACES), draw([4], 1, seed=0)
    inputs = schedule(WORDS.vectors[order[0]], positions[0], TRACES["rehearsal"])
    for source, values in zip(model.sources, inputs, strict=True):
        source.output = nengo.processes.PresentInput(values, 0.001)
    with model:
        model.panel = sv.Panel(model.answer)
