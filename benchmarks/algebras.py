"""Measure all fourteen algebras: python benchmarks/algebras.py [section ...]"""

from functools import partial
from itertools import count

import nengo
import nengo_spa as spa
import numpy as np
import peer
import stock_models
from common import header, main, row
from protocol import atoms, present

import spikevsa as sv
from spikevsa import capacity, measures

PAIRS, SYMBOLS, QUERIES = 8, 100, 300


def operations():
    header("d = 64 (TPR: 8)", "Bind: error", "neurons", "spikes in 100 ms", "latency (ms)",
           "Unbind: error", "Bundle of 3: error")  # fmt: skip
    for name in sv.ALGEBRAS:
        algebra = sv.algebra(name, 8 if name == "tpr" else 64)
        a, b = atoms(algebra)
        space = algebra
        if algebra.clean_keys:
            keys = algebra.random(PAIRS, seed=1)
            space = sv.Vocabulary(algebra, {f"K{i}": key for i, key in enumerate(keys)})
            b = np.resize(algebra.to_signal(keys), b.shape)
        with nengo.Network():
            bound = sv.Bind(space).exact(a, b)
            undone = None if name == "bsdc-cdt" else sv.Unbind(space).exact(bound, b)
            parts = [a, *atoms(algebra, seed=2)]
            total = sv.Bundle(algebra, 3).exact(*parts)
        run, back = present(partial(sv.Bind, space), a, b), "none"
        if undone is not None:
            back = present(partial(sv.Unbind, space), bound, b).error(undone)
        row(name, run.error(bound), run.neurons, round(run.rate * run.neurons / 10),
            run.settling(bound), back,
            present(partial(sv.Bundle, algebra, 3), *parts).error(total))  # fmt: skip


def lengths():
    """The worst error over the corners of the range, as multiples of an atom's length."""
    corners = [(0.2, 1), (10, 1), (0.3, 0.3), (5, 5), (5, 0.3)]
    corners += [(right, left) for left, right in corners if left != right]
    header("Worst of eight pairs of lengths, d = 64 (TPR: 8)", "Bind", "Unbind")
    for name, kind in sv.ALGEBRAS.items():
        if kind.clean_keys or name == "bsdc-cdt":
            continue
        algebra, cells = sv.algebra(name, 8 if name == "tpr" else 64), []
        a, b = atoms(algebra)
        bound = algebra.to_signal(
            algebra.bind(algebra.random(len(a), seed=1), algebra.from_signal(b))
        )
        for module, left in [(sv.Bind, a), (sv.Unbind, bound if name == "tpr" else a)]:
            with nengo.Network():
                exact = module(algebra).exact
            pairs = [(x * left, y * b) for x, y in corners]
            cells.append(
                max(present(partial(module, algebra), *pair).error(exact(*pair)) for pair in pairs)
            )
        row(name, *cells)


def _reader(name, d, share):
    """Exact and spiking recall from exact bundles, and the neurons that unbind and clean up."""
    algebra, rng = sv.algebra(name, d), np.random.default_rng(0)
    vocab, keys = sv.Vocabulary(algebra, map(str, range(SYMBOLS))), algebra.random(PAIRS, rng)
    chosen, asked = rng.integers(SYMBOLS, size=(PAIRS, QUERIES)), np.arange(QUERIES) % PAIRS
    bundles = algebra.bundle(algebra.bind(vocab.vectors[chosen], keys[:, None]))
    trials = {"record": bundles, "key": keys[asked]}
    cue = sv.Input("record", algebra, bundles, order=2 if name == "tpr" else 1)
    if name == "bsdc-cdt":  # Find the pair that is stored under the first key.
        pairs = algebra.bind(vocab.vectors, keys[0])
        vocab, asked = sv.Vocabulary(algebra, dict(zip(vocab, pairs, strict=True))), 0 * asked
        del trials["key"]
    else:
        cue = cue / sv.Input("key", algebra, keys)
    answer = vocab.nearest(cue)
    circuit = sv.Circuit(answer, n_neurons=int(share * sv.Circuit(answer).n_neurons))
    right = chosen[asked, np.arange(QUERIES)].astype(str)
    with circuit.simulate() as spiking:
        scores = [np.mean(vocab.cleanup(ask(trials)) == right) for ask in (circuit.exact, spiking)]
    return *map(float, scores), spiking.n_neurons


def recall():
    """The dimension is that for an exact recall of 99.9%. The neurons are halved until it fails."""
    header(f"{PAIRS} pairs, {SYMBOLS} symbols", "d", "Exact", "Spiking", "Default neurons",
           "Fewest for 99%")  # fmt: skip
    for name in sv.ALGEBRAS:
        d = capacity.least_dimensions(name, PAIRS, SYMBOLS, 0.999)
        first, fewest = _reader(name, d, 1), "-"
        for halvings in count():
            try:
                _, spiking, neurons = _reader(name, d, 0.5**halvings) if halvings else first
            except ValueError:  # Fewer than the modules can work with.
                break
            if spiking < 0.99:
                break
            fewest = neurons
        row(name, d, *first, fewest)


def against_nengo_spa():
    header("Bind, d = 64: error at mean rate", "Neurons", "Ours", "nengo-spa as shipped", "tuned")
    for name, kind in [("vtb", spa.algebras.VtbAlgebra), ("tvtb", spa.algebras.TvtbAlgebra)]:
        algebra = sv.algebra(name, 64)
        a, b = atoms(algebra)
        make = partial(spa.Bind, spa.Vocabulary(64, algebra=kind()))
        shipped = present(make, a, b)
        tuned = present(lambda make=make: peer.tuned_for_elements(make(), 64), a, b)
        ours = present(partial(sv.Bind, algebra, shipped.neurons), a, b)
        exact = algebra.bind(a, b)
        cells = (f"{run.error(exact):.3f} at {run.rate:.0f} Hz" for run in (ours, shipped, tuned))
        row(name, shipped.neurons, *cells)


def one_line():
    """The same two models, with nengo-spa's vocabulary and with ours, holding the same vectors."""
    header("Tutorial model, d = 64: error (neurons)", "As shipped", "bindings tuned", "Ours",
           "ours, with as many neurons")  # fmt: skip
    for name, kind in [("hrr", spa.algebras.HrrAlgebra), ("vtb", spa.algebras.VtbAlgebra)]:
        ours, theirs = sv.spa_vocabulary(name, 64), spa.Vocabulary(64, algebra=kind())
        for symbol in stock_models.NAMES:
            theirs.add(symbol, ours[symbol].v)
        tune = peer.tuned if name == "hrr" else partial(peer.tuned_for_elements, d=64)
        share = (
            stock_models.convolution(theirs).n_neurons / stock_models.convolution(ours).n_neurons
        )
        for make, texts in stock_models.MEANT.items():
            exact = np.array([theirs.parse(text).v for text in texts])[:, None]
            models, cells = [make(theirs), make(theirs), make(ours)], []
            for network in models[1].networks:
                if isinstance(network, spa.Bind):
                    tune(network)
            with nengo.Config(spa.Bind) as config:
                config[spa.Bind].neurons_per_dimension = int(200 * share)
                models.append(make(ours))
            for model in models:
                with sv.Simulator(model) as sim:
                    sim.run(1)
                error = measures.error(sim.data[model.probe].reshape(4, 250, -1)[:, 150:], exact)
                cells.append(f"{error:.3f} ({model.n_neurons:,})")
            row(f"{make.__name__}, {name}", *cells)


SCHLEGEL = {
    "map-b": (793, 780), "bsc": (752, 749), "map-c": (637, 622), "hrr": (514, 515),
    "tvtb": (503, 549), "mbat": (478, 568), "map-i": (473, 493), "fhrr": (333, 340),
    "bsdc-seg": (327, 408), "bsdc-s": (324, 565),
}  # fmt: skip


def _accuracy(algebra, items, k, paired, singly, rng):
    scores = []
    for _ in range(10):
        chosen = rng.choice(len(items), k, replace=False)
        if paired:
            keys = [algebra.random(seed=rng) for _ in chosen] if singly else algebra.random(k, rng)
            cues = algebra.unbind(algebra.bundle(algebra.bind(items[chosen], keys)), keys)
            scores.append(np.mean(algebra.search(cues, items).argmax(axis=1) == chosen))
        else:
            nearest = np.argsort(-algebra.search(algebra.bundle(items[chosen]), items))[:k]
            scores.append(np.isin(nearest, chosen).mean())
    return np.mean(scores)


def schlegel():
    """Their method, on every fourth of their bundle sizes."""
    header("Dimensions for 15 items", "Bundle", "published", "Pairs", "published")
    for name, singly in [*((name, False) for name in SCHLEGEL), ("bsdc-s", True)]:
        rng, cells = np.random.default_rng(0), []
        for paired in (False, True):
            least, root = {}, 2
            for k in range(3, 52, 4):
                for root in range(max(2, root - 4), 41, 2):  # noqa: B020
                    algebra = sv.algebra(name, root**2)
                    if (
                        k < root**2
                        and _accuracy(algebra, algebra.random(1000, rng), k, paired, singly, rng)
                        >= 0.99
                    ):
                        least[k] = root**2
                        break
                else:
                    break
            cells += [
                round(np.polyval(np.polyfit(list(least), list(least.values()), 1), 15)),
                SCHLEGEL[name][paired],
            ]
        row(name + ", keys drawn one at a time" * singly, *cells)


def prediction():
    header("Recall, 1,000 symbols", "Largest gap between prediction and simulation (points)")
    for name in sv.ALGEBRAS:
        gaps = []
        for pairs, wanted in [(3, 0.6), (3, 0.95), (8, 0.8), (8, 0.99), (20, 0.9)]:
            algebra = sv.algebra(name, capacity.least_dimensions(name, pairs, 1000, wanted))
            simulated = capacity.simulate_recall(algebra, pairs, 1000, 6000, seed=1)
            gaps.append(100 * abs(capacity.predict_recall(algebra, pairs, 1000) - simulated))
        row(name, float(max(gaps)))


if __name__ == "__main__":
    main(operations, lengths, recall, against_nengo_spa, one_line, schlegel, prediction)
