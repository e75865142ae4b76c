"""Measure clean-up beside nengo-spa's: python benchmarks/cleanup.py [section ...]

Cues follow one another with no reset, and every output passes a 10 ms lowpass. nengo-spa's
threshold has no default: "usual" is 0.3, as in its examples, and "best" is the best of THRESHOLDS
on the very cues that are scored. It does not measure a cue's length. It connects every two symbols,
so it is left out of `scale` and `largest`. To add word vectors, set WORDS to an .npz file that has
the array `vectors`.
"""

import os
import time
from functools import partial

import nengo
import nengo_spa as spa
import numpy as np
from common import header, main, row
from protocol import in_nengo_spa

import spikevsa as sv
from spikevsa import measures

THRESHOLDS, USUAL = (0.02, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99), 0.3
MODES = {"default": {}, "forced": {"forced": True}, "multiple": {"multiple": True}}
ONE_WINNER = ("default", "forced")
PEER = ("nengo-spa, usual", "nengo-spa, best (threshold)")
STEPS, CUES = 150, 200


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def named(vectors):
    symbols = {f"S{i}": vector for i, vector in enumerate(vectors)}
    return sv.Vocabulary(sv.algebra("hrr", vectors.shape[1]), symbols)


def atoms(count, name="hrr"):
    return sv.Vocabulary(sv.algebra(name, 256), [f"S{i}" for i in range(count)])


def alike(groups, each, cosine):
    """Groups of symbols that have exactly this cosine with the others in their group."""
    rng = np.random.default_rng(0)
    bases = np.linalg.qr(rng.standard_normal((groups, 256, each + 1)))[0].swapaxes(1, 2)
    vectors = np.sqrt(cosine) * bases[:, :1] + np.sqrt(1 - cosine) * bases[:, 1:]
    return named(vectors.reshape(-1, 256))


def words():
    return unit(np.load(os.environ["WORDS"])["vectors"].astype(float))


def vocabularies():
    yield "100 random", atoms(100)
    yield "12 at 0.98", alike(1, 12, 0.98)
    yield "150 pairs at 0.98", alike(150, 2, 0.98)
    if "WORDS" in os.environ:
        yield f"{len(words())} words", named(words())


def peer(vocab, threshold, mode):
    """nengo-spa's associative memory, with an output of 1 for each symbol that it chooses."""
    stock, one_hot = in_nengo_spa(named(vocab.spa.vectors)), in_nengo_spa(named(np.eye(len(vocab))))
    kind = spa.ThresholdingAssocMem if mode == "multiple" else spa.WTAAssocMem
    module = kind(threshold, stock, one_hot, mapping=list(stock), function=lambda x: x > 0)
    module.chosen = module.output
    return module


def run(make, cues, steps=STEPS):
    """Yield, for each cue, how far each symbol is open at each step."""
    with spa.Network(seed=0) as model:
        module = make()
        source = nengo.Node(nengo.processes.PresentInput(cues, steps / 1000))
        nengo.Connection(source, module.input, synapse=None)
        probe = nengo.Probe(module.chosen, synapse=measures.READOUT)
    with sv.Simulator(model) as sim:
        for _ in cues:
            sim.clear_probes()
            sim.run_steps(steps)
            yield sim.data[probe]


def twin(vocab, cues, **options):
    with nengo.Network():
        return sv.Cleanup(vocab, **options).select(cues) > 0


def delays(make, cues, wanted):
    """Milliseconds from which the wanted symbols stay above 0.5 and all others below 0.3."""
    pairs = zip(run(make, cues), wanted, strict=True)
    is_right = [np.where(want, opening > 0.5, opening < 0.3).all(axis=1) for opening, want in pairs]
    return np.round(1000 * measures.settling_time(np.array(is_right)))


def peer_columns(vocab, mode, measure, best=max):
    """``measure(make)`` for nengo-spa at the usual threshold, and at the best."""
    results = {level: measure(partial(peer, vocab, level, mode)) for level in THRESHOLDS}
    level = best(results, key=results.get)
    return results[USUAL], f"{results[level]:.3g} ({level})"


TIMED = ("Mode", "Twin", "Right by 100 ms", "Median, 95th percentile and worst (ms)", *PEER)


def timed_rows(label, vocab, modes, cues, wanted):
    """One row for each mode. They share a peer."""

    def in_time(make):
        return float(np.mean(delays(make, cues, wanted) <= 100))

    theirs = peer_columns(vocab, modes[0], in_time)
    for mode in modes:
        exact = float((twin(vocab, cues, **MODES[mode]) == wanted).all(axis=1).mean())
        times = delays(partial(sv.Cleanup, vocab, **MODES[mode]), cues, wanted)
        quantiles = np.quantile(times, [0.5, 0.95, 1])
        spread = ", ".join(f"{x:.0f}" if x <= STEPS else f">{STEPS}" for x in quantiles)
        row(label, mode, exact, float(np.mean(times <= 100)), spread, *theirs)


def any_length(cues):
    return unit(cues) * 10 ** np.random.default_rng(1).uniform(-1, 1, (len(cues), 1))


def contests(vocab, ratio):
    """Cues on which the best rival has ``ratio`` of the winner's score, with winners and rivals.

    Every second cue swaps the roles of the one before, so the last winner is its rival.
    """
    rng, table, found = np.random.default_rng(0), unit(vocab.spa.vectors), []
    while len(found) < CUES:
        pair = rng.choice(len(table), 2, replace=False)
        background = unit(rng.standard_normal(table.shape[1]))
        shortfalls = np.array([[1, ratio], [ratio, 1]]) - table[pair] @ background
        cues = background + shortfalls @ np.linalg.pinv(table[pair]).T
        if (np.delete(cues @ table.T, pair, axis=1) <= ratio).all():
            found += list(cues)
    ranks = np.argsort(-np.array(found) @ table.T, axis=1)
    return np.array(found), ranks[:, 0], ranks[:, 1]


def lead():
    header("A lead of 2%", *TIMED)
    cases = [("HRR, length 1", atoms(100), unit)]
    for name in ("hrr", "map-b", "bsdc-seg"):
        cases.append((f"{name.upper()}, lengths 0.1 to 10", atoms(100, name), any_length))
    if "WORDS" in os.environ:
        cases.append(("200 words, lengths 0.1 to 10", named(words()[:200]), any_length))
    for label, vocab, scaled in cases:
        cues, winners, _ = contests(vocab, 0.98)
        timed_rows(label, vocab, ONE_WINNER, scaled(cues), np.eye(len(vocab), dtype=bool)[winners])


def stored(scaled=unit, title="Stored symbols, length 1"):
    header(title, *TIMED)
    rng = np.random.default_rng(0)
    for label, vocab in vocabularies():
        for modes, terms in [(ONE_WINNER, 1), (["multiple"], 1), (["multiple"], 3)]:
            wanted = rng.permuted(np.tile(np.arange(len(vocab)) < terms, (CUES // 4, 1)), axis=1)
            case = label if terms == 1 else f"{label}, sums of {terms}"
            timed_rows(case, vocab, modes, scaled(wanted @ vocab.vectors), wanted)


def lengths():
    stored(any_length, "Stored symbols, lengths 0.1 to 10")


def digits():
    from sklearn.datasets import load_digits

    header("Class means of digits, 200 images", *TIMED)
    images, labels = load_digits(return_X_y=True)
    vocab = named(unit(np.array([images[labels == digit].mean(axis=0) for digit in range(10)])))
    cues = unit(images[:200])
    timed_rows("the nearest mean", vocab, ONE_WINNER, cues, twin(vocab, cues, forced=True))


def rival():
    header("A rival at 80%", "Mode", "Its widest opening", *PEER)
    vocab = atoms(100)
    cues, winners, rivals = (x[::2] for x in contests(vocab, 0.8))

    def widest(make, cues):
        """Of rivals that are shut when the cue begins; 1 if over 5% of the winners never open."""
        runs = zip(run(make, cues), winners, rivals, strict=True)
        peaks = np.array([(x[0, j], x[:, j].max(), x[:, i].max()) for x, i, j in runs])
        opens = np.mean(peaks[:, 2] > 0.5) > 0.95
        return round(float(peaks[peaks[:, 0] < 0.1, 1].max()), 2) if opens else 1.0

    for label, scaled in [("length 1", unit(cues)), ("lengths 0.1 to 10", any_length(cues))]:
        measure = partial(widest, cues=scaled)
        theirs = peer_columns(vocab, "default", measure, best=min)
        for mode in ONE_WINNER:
            row(label, mode, measure(partial(sv.Cleanup, vocab, **MODES[mode])), *theirs)


def onsets():
    header("Share of unrelated cues that ever open a symbol beyond 0.5", "Mode", "Stated", "Twin",
           "Ours", "nengo-spa, usual", "nengo-spa, at our threshold")  # fmt: skip
    vocab = atoms(100)
    noise = unit(vocab.algebra.random(2000, seed=1))
    cases = [
        ("random, from rest", vocab, 0 * noise, noise, {}),
        ("random, after a symbol", vocab, np.resize(vocab.vectors, noise.shape), noise, {}),
        ("random, lengths 0.1 to 10", vocab, any_length(noise)[::-1], any_length(noise), {}),
    ]
    if "WORDS" in os.environ:
        known, foils, new = np.split(np.random.default_rng(0).permutation(words()), [100, 400])
        options = {"foils": foils, "false_alarm": 0.05}
        cases.append(("new words; 300 others are foils", named(known), 0 * new, new, options))
    for label, vocab, before, cues, options in cases:
        both = np.stack([before, cues], axis=1).reshape(-1, cues.shape[1])
        for mode in ("default", "multiple"):
            make = partial(sv.Cleanup, vocab, **MODES[mode], **options)
            with nengo.Network():
                module = make()
            exact = float(module.select(cues).any(axis=1).mean())
            makers = make, *(partial(peer, vocab, x, mode) for x in (USUAL, module.threshold))
            rates = (flashes(each, both) for each in makers)
            row(label, mode, options.get("false_alarm", 0.01), exact, *rates)


def flashes(make, cues):
    """The share of every second cue that opens a symbol which the cue before it left shut."""
    opened = [((x.max(axis=0) > 0.5) & (x[0] < 0.5)).any() for x in run(make, cues, 80)]
    return float(np.mean(opened[1::2]))


def unbound(vocab, pairs, count):
    """Cues of length 1, each unbound from a bundle of pairs, and the index of its symbol."""
    algebra, rng = vocab.algebra, np.random.default_rng(0)
    picked = np.array([rng.choice(len(vocab), pairs, replace=False) for _ in range(count)]).T
    keys = algebra.random(picked.size, seed=rng).reshape(pairs, count, -1)
    bundles = algebra.bundle(algebra.bind(vocab.vectors[picked], keys))
    return unit(algebra.unbind(bundles, keys[0])), picked[0]


def recalled(make, cues, right):
    """Whether each cue ends with the right symbol, at a cosine of 0.95, and from which ms on."""
    answers, times = [], []
    for opening, index in zip(run(make, cues), right, strict=True):
        settled = opening[-50:].mean(axis=0)
        answers.append(settled[index] > max(0.95 * np.linalg.norm(settled), 0.1))
        times.append(
            measures.settling_time(opening[:, index] > 0.95 * np.linalg.norm(opening, axis=1))
        )
    return np.array(answers), 1000 * np.array(times)


def forced():
    header("Forced clean-up, d = 256, 500 cues", "Pairs", "Cue length", "Exact argmax", "Ours",
           "Median and 95th percentile answer (ms)", *PEER)  # fmt: skip
    vocab = atoms(100)
    for pairs in (8, 16):
        cues, right = unbound(vocab, pairs, 500)
        exact = float(np.mean(vocab.similarities(cues).argmax(axis=1) == right))
        for length in (0.5, 1, 3):
            ask = partial(recalled, cues=length * cues, right=right)
            answers, times = ask(partial(sv.Cleanup, vocab, forced=True))
            latency = "{:.0f}, {:.0f}".format(*np.quantile(times[answers], [0.5, 0.95]))
            theirs = peer_columns(vocab, "forced", lambda make, ask=ask: float(ask(make)[0].mean()))
            row("100 symbols", pairs, length, exact, float(answers.mean()), latency, *theirs)


def scale(sizes=((100, 500), (1000, 500), (10_000, 500))):
    header("8 pairs, d = 256", "Mode", "Cues", "Twin", "Ours", "Neurons a symbol",
           "CPU nanoseconds a symbol and step")  # fmt: skip
    for symbols, count in sizes:
        vocab = atoms(symbols)
        cues, right = unbound(vocab, 8, count)
        for mode in ONE_WINNER:
            exact = twin(vocab, cues, **MODES[mode])[np.arange(count), right].mean()
            neurons = sv.Cleanup.neurons_for(symbols, 256, **MODES[mode]).default
            start = time.process_time()
            answers, _ = recalled(partial(sv.Cleanup, vocab, **MODES[mode]), cues, right)
            cost = 1e9 * (time.process_time() - start) / (symbols * count * STEPS)
            row(symbols, mode, count, float(exact), float(answers.mean()), neurons / symbols, cost)


def largest():
    scale([(100_000, 100)])


if __name__ == "__main__":
    main(lead, stored, lengths, digits, rival, onsets, forced, scale, largest)
