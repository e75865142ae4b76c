"""Measure each operation's error beside nengo-spa's: python benchmarks/fidelity.py [section ...]

Both sides run on sv.Simulator, which gives Nengo's spikes sooner.
"""

from functools import partial

import nengo
import nengo_spa as spa
import numpy as np
from common import header, main, row
from protocol import SCORED, atoms, present

import spikevsa as sv
from spikevsa import measures

HRR = sv.algebra("hrr", 64)


def equal(d, share=1):
    return 800 * (d // 2 + 1) // share


def binding():
    header("HRR", "Neurons", "Error", "Rate (Hz)", "nengo-spa: error", "rate")
    for d in (64, 128, 256, 512):
        algebra = sv.algebra("hrr", d)
        a, b = atoms(algebra)
        for kind, exact in [(sv.Bind, algebra.bind(a, b)), (sv.Unbind, algebra.unbind(a, b))]:
            ours = present(partial(kind, algebra, equal(d)), a, b)
            peer = present(partial(spa.Bind, d, unbind_right=kind is sv.Unbind), a, b)
            row(f"{kind.__name__.lower()}, d = {d}", peer.neurons, ours.error(exact), ours.rate,
                peer.error(exact), peer.rate)  # fmt: skip


def conditions():
    header("HRR bind, d = 64", "Ours", "nengo-spa")
    a, b = atoms(HRR)
    exact, sides = HRR.bind(a, b), (partial(sv.Bind, HRR, equal(64)), partial(spa.Bind, 64))
    tuned = partial(spa.networks.CircularConvolution, 200, 64, input_magnitude=1.25)
    row(
        "nengo-spa's radius tuned by hand",
        *(present(m, a, b).error(exact) for m in (sides[0], tuned)),
    )
    eighth = partial(sv.Bind, HRR, equal(64, 8)), partial(spa.Bind, 64, neurons_per_dimension=25)
    row("an eighth of the neurons", *(present(m, a, b).error(exact) for m in eighth))
    for length in (0.3, 2, 3, 4):
        runs = (present(m, length * a, b) for m in (partial(sv.Bind, HRR), sides[1]))
        row(f"a value of length {length}, defaults", *(run.error(length * exact) for run in runs))
    row("time to come within 20% (ms)", *(present(m, a, b).settling(exact) for m in sides))
    row("inputs from spiking States", *(present(m, a, b, spiking=True).error(exact) for m in sides))

    turn = 2 * np.pi * np.arange(8000)[:, None] / 1000  # Each input circles in a plane.
    a, b = (np.cos(f * turn) * x[0] + np.sin(f * turn) * x[1] for f, x in [(2, a), (3.1, b)])
    exact = nengo.Lowpass(measures.READOUT).filt(HRR.bind(a, b))[SCORED - 1 : -1]
    runs = (present(m, a, b, steps=1).decoded[SCORED:, 0] for m in sides)
    row("inputs moving at 2 and 3.1 Hz", *(measures.error(run, exact) for run in runs))


def peak_rates():
    header("Bind, d = 64", "Share of neuron-time above 400 Hz")
    for algebra in (HRR, sv.algebra("map-i", 64)):
        with nengo.Network(seed=0) as model:
            model.config[nengo.Ensemble].neuron_type = nengo.LIFRate()
            bind = sv.Bind(algebra, equal(64) if algebra is HRR else 12_800)
            for x, port in zip(
                atoms(algebra, 1000), (bind.input_left, bind.input_right), strict=True
            ):
                nengo.Connection(
                    nengo.Node(nengo.processes.PresentInput(x, 0.001)), port, synapse=None
                )
            probe = nengo.Probe(bind.all_ensembles[0].neurons)
        with sv.Simulator(model) as sim:
            sim.run(1)
        row(algebra.name, float((sim.data[probe] > 400).mean()))


def products():
    header("d = 64, 12,800 neurons", "Ours", "Peer")
    algebra = sv.algebra("map-i", 64)
    a, b = atoms(algebra)
    ours = present(partial(sv.Bind, algebra, 12_800), a, b)
    peer = present(partial(nengo.networks.Product, 200, 64), 8 * a, 8 * b)
    row("MAP-I bind against Product", ours.error(8 * a * b), peer.error(64 * a * b))
    a, b = atoms(HRR)
    for label, other in [("unrelated", b), ("equal", a)]:
        exact = (a * other).sum(axis=1)[:, None, None]
        runs = (
            present(m, a, other)
            for m in (partial(sv.Similarity, HRR, 12_800), partial(spa.Compare, 64))
        )
        errors = (float(np.sqrt(np.mean((run.decoded[:, -SCORED:] - exact) ** 2))) for run in runs)
        row(f"Similarity against Compare, {label} vectors (absolute error)", *errors)


def cleanup():
    header("Forced clean-up, d = 256, 500 cues", "Pairs", "Cue length", "Exact argmax", "Ours",
           "Median and 95th percentile answer (ms)", "nengo-spa WTA 0.1")  # fmt: skip
    algebra, rng = sv.algebra("hrr", 256), np.random.default_rng(0)
    for symbols, pairs in [(100, 8), (100, 16), (10_000, 8)]:
        vocab = sv.Vocabulary(algebra, [f"S{i}" for i in range(symbols)])
        values = vocab.vectors[[rng.choice(symbols, pairs, replace=False) for _ in range(500)]]
        keys = algebra.random(500 * pairs, seed=rng).reshape(values.shape)
        cues = algebra.unbind(algebra.bundle(algebra.bind(values, keys).swapaxes(0, 1)), keys[:, 0])
        right = values[:, 0]
        exact = np.mean(
            [(vocab[n] == v).all() for n, v in zip(vocab.cleanup(cues), right, strict=True)]
        )

        def score(run, right=right):
            return measures.cosine(run.decoded[:, -50:].mean(axis=1), right) > 0.95

        for length in (0.5, 1, 3):
            run = present(partial(sv.Cleanup, vocab, forced=True), length * cues)
            times = measures.settling_time(measures.cosine(run.decoded, right[:, None]) > 0.95)
            peer = "-"
            if symbols == 100:
                wta = partial(
                    spa.WTAAssocMem, 0.1, vocab.spa, mapping=list(vocab), function=lambda x: x > 0
                )
                peer = float(score(present(wta, length * cues)).mean())
            latency = "{:.0f}, {:.0f}".format(*1000 * np.quantile(times[score(run)], [0.5, 0.95]))
            row(
                f"{symbols:,} symbols",
                pairs,
                length,
                float(exact),
                float(score(run).mean()),
                latency,
                peer,
            )


if __name__ == "__main__":
    main(binding, conditions, peak_rates, products, cleanup)
