"""Long, short and weak signals and long time steps are right, refused, or flagged."""

import re
from functools import partial

import nengo
import numpy as np
import pytest

import spikevsa as sv
from spikevsa.measures import error

HRR = sv.algebra("hrr", 32)
VOCAB = sv.Vocabulary(HRR, ["A", "B", "C"])
A, B, C = VOCAB.vectors
LENGTHS = [
    (0.2, 1),
    (1, 0.2),
    (6, 1),
    (10, 1),
    (1, 10),
    (0.3, 0.3),
    (4, 4),
    (5, 5),
    (5, 0.3),
    (0.3, 5),
]
PAIRS = 8  # For each pair of lengths.


def scaled(left, right):
    """Two stacks of signals, repeated at each of the pairs of lengths."""
    lengths = np.array(LENGTHS).T[:, :, None, None]
    return (np.concatenate(x * each) for x, each in zip((left, right), lengths, strict=True))


@pytest.mark.parametrize("kind", [sv.Bind, sv.Unbind])
@pytest.mark.parametrize(
    ("name", "d"),
    [
        ("hrr", 32),
        ("fhrr", 16),
        ("map-i", 32),
        ("map-c", 32),
        ("hlb", 64),
        ("vtb", 16),
        ("bsdc-seg", 36),
    ],
)
def test_products_cover_their_lengths(present, kind, name, d):
    algebra = sv.algebra(name, d)
    a, b = scaled(*algebra.to_signal(algebra.random(2 * PAIRS, seed=0)).reshape(2, PAIRS, -1))
    module, output = present(partial(kind, algebra), steps=120, input_left=a, input_right=b)
    outputs, exact = (np.split(x, len(LENGTHS)) for x in (output[:, 90:], module.exact(a, b)))
    for lengths, decoded, wanted in zip(LENGTHS, outputs, exact, strict=True):
        assert error(decoded, wanted[:, None]) <= 0.1, lengths


def test_similarity_covers_the_same_lengths(present):
    atoms = HRR.random(PAIRS, seed=0)
    a, b = scaled(atoms, atoms)
    _, output = present(partial(sv.Similarity, HRR), steps=120, input_a=a, input_b=b)
    for lengths, decoded in zip(LENGTHS, np.split(output[:, 90:], len(LENGTHS)), strict=True):
        assert error(decoded, np.prod(lengths, keepdims=True)) <= 0.1, lengths


@pytest.mark.parametrize("name", ["mbat", "bsdc-s"])
@pytest.mark.parametrize("length", [0.2, 10])
def test_a_selected_map_takes_short_and_long_values(present, name, length):
    algebra = sv.algebra(name, 32)
    vocab = sv.Vocabulary(algebra, dict(zip("ABC", algebra.random(3, seed=0), strict=True)))
    keys, values = vocab.spa.vectors, length * algebra.to_signal(algebra.random(3, seed=1))
    module, output = present(partial(sv.Bind, vocab), input_left=values, input_right=keys)
    assert error(output[:, 120:], module.exact(values, keys)[:, None]) <= 0.1


def test_the_far_neurons_cost_few_spikes():
    spikes = {}
    for wide in (False, True):
        report = monitored(partial(sv.Bind, HRR, wide=wide), A, B)
        spikes[wide] = report.spikes
        assert report.output.error < 0.03
    assert spikes[True] < 1.4 * spikes[False]


def monitored(make, *inputs, simulator=sv.Simulator, dt=0.001, seconds=0.3, **settings):
    with sv.configure(nengo.Network(seed=0), **settings) as model:
        module = make()
        for value, port in zip(inputs, module.input_ports, strict=False):
            nengo.Connection(nengo.Node(value), port, synapse=None)
        monitor = sv.Monitor(module, dt=dt)
    with simulator(model, dt=dt) as sim:
        sim.run(seconds)
    return monitor.compare(sim)


def test_activity_trades_spikes_for_error():
    usual, half = (monitored(partial(sv.Bind, HRR), A, B, activity=x) for x in (1, 0.5))
    assert half.spikes == pytest.approx(usual.spikes / 2, rel=0.1)
    assert usual.output.error < half.output.error < 2 * usual.output.error
    with pytest.raises(ValueError, match="activity"):
        sv.configure(nengo.Network(), activity=25)


def test_a_gate_does_not_overdrive_neurons_that_never_saturate():
    report = monitored(partial(sv.Memory, HRR), A, 1, neuron_type=nengo.SpikingRectifiedLinear())
    assert report.output.error < 0.06 and report.output.firing["mean_rate"] < 100


HLB = sv.algebra("hlb", 64)
X, Y, Z = HLB.to_signal(HLB.random(3, seed=0))
POWER = partial(sv.Power, HRR, HRR.random(seed=0, unitary=True), -3, 3)
SPIKE = np.eye(512)[0]
BEYOND = {  # A module, inputs within its range, and inputs beyond it.
    "long operand": (partial(sv.Bind, HRR), [10 * A, B], [50 * A, B]),
    "few neurons": (partial(sv.Bind, HRR, wide=False), [3 * A, B], [10 * A, B]),
    "structured": (
        partial(sv.Bind, sv.algebra("map-c", 512), wide=False),
        [SPIKE / 10] * 2,
        [SPIKE] * 2,
    ),
    "similarity": (partial(sv.Similarity, HRR), [10 * A, A], [50 * A, A]),
    "high power": (POWER, [3], [5]),
    "low power": (POWER, [-3], [-3.2]),
    "long sum": (partial(sv.Bundle, HRR, 1), [2.5 * A], [5 * A]),
    "short sum": (partial(sv.Bundle, HRR, 1), [0.4 * A], [0.1 * A]),
    "tiny sum": (partial(sv.Bundle, HRR, 1), [0 * A], [0.001 * A]),
    "plain sum": (partial(sv.Bundle, HRR, 1, normalize=False), [3 * A], [10 * A]),
    "memory": (partial(sv.Memory, HRR), [2 * A, 1], [10 * A, 1]),
    "small divisor": (partial(sv.Unbind, HLB), [X, 0.3 * Y], [X, Y + Z]),
    "large divisor": (partial(sv.Unbind, HLB), [X, 5 * Y], [X, 50 * Y]),
    "narrow divisor": (partial(sv.Unbind, HLB, wide=False), [X, Y], [X, 3 * Y]),
}


@pytest.mark.parametrize(("make", "within", "beyond"), BEYOND.values(), ids=BEYOND)
def test_saturation_is_flagged_when_it_matters_and_only_then(make, within, beyond):
    fine, wrong = monitored(make, *within), monitored(make, *beyond)
    assert fine.output.distortion < 0.1 and not fine.saturated and "saturated" not in repr(fine)
    assert wrong.output.distortion > 0.1 and wrong.output.saturation > 0.9
    assert wrong.saturated == wrong.stages and "saturated in 1 of 1" in repr(wrong)


def test_a_circuit_flags_an_exponent_beyond_its_range():
    base = sv.Symbol(HRR.random(seed=0, unitary=True), HRR)
    report = sv.Circuit(base ** sv.Number("x", -3, 3)).compare({"x": [1, 5]})
    np.testing.assert_array_equal(report.output.saturated, [0, 1])
    assert "saturated in 1 of 2" in report._repr_html_()
    assert "saturated" in report.plot().axes[-1].get_xticklabels()[0].get_text()


STEPPED = {
    "bind": (partial(sv.Bind, HRR), [A, B]),
    "bundle": (partial(sv.Bundle, HRR, 2), [A, B]),
    "memory": (partial(sv.Memory, HRR), [A, 1]),
    "cleanup": (partial(sv.Cleanup, VOCAB), [A + 0.5 * B]),
}
every_module = pytest.mark.parametrize(("make", "inputs"), STEPPED.values(), ids=STEPPED)


@every_module
@pytest.mark.parametrize("dt", [0.0005, 0.002])
def test_steps_up_to_2_ms_are_right(make, inputs, dt):
    assert monitored(make, *inputs, dt=dt).output.error < 0.06


@every_module
@pytest.mark.parametrize("simulator", [sv.Simulator, nengo.Simulator])
@pytest.mark.parametrize("dt", [0.003, 0.005])
def test_a_longer_step_is_refused_with_a_remedy_that_works(make, inputs, simulator, dt):
    with pytest.raises(ValueError, match=f"dt={dt} is too long .* refractory") as refusal:
        monitored(make, *inputs, simulator=simulator, dt=dt)
    remedy = re.search(r"tau_ref=([\d.]+)\), peak_rate=(\d+)", str(refusal.value))
    settings = {"neuron_type": nengo.LIF(tau_ref=float(remedy[1])), "peak_rate": int(remedy[2])}
    report = monitored(make, *inputs, simulator=simulator, dt=dt, seconds=0.9, **settings)
    assert report.output.distortion < 0.06


def test_without_spikes_only_synapses_limit_the_step():
    rates = partial(monitored, dt=0.005, neuron_type=nengo.LIFRate())
    assert rates(partial(sv.Bind, HRR), A, B).output.error < 0.03
    with pytest.raises(ValueError, match="synapses"):
        rates(partial(sv.Memory, HRR), A, 1)


def keyed(name, text):
    algebra = sv.algebra(name, 64)
    vocab = sv.Vocabulary(algebra, dict(zip("KLMN", algebra.random(4, seed=0), strict=True)))
    return sv.Circuit(text, vocab, [x for x in "abc" if re.search(rf"\b{x}\b", text)])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mbat", "a * (b * c)", "single input"),
        ("bsdc-s", "a * (b * c)", "single input"),
        ("mbat", "a / braid(b + c)", "single input"),
        ("hlb", "a / (b + c)", "divides by a sum"),
        ("hlb", "a / ((b + K) * c)", "divides by a sum"),
    ],
)
def test_keys_that_neurons_cannot_take_are_refused(name, text, cause):
    with pytest.raises(sv.UnsupportedError, match=cause):
        keyed(name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mbat", "(a * b) * c"),
        ("mbat", "a * (b * K)"),
        ("bsdc-s", "a * braid(b)"),
        ("hlb", "a / (b * c)"),
        ("hlb", "a / (5 * b)"),
        ("hlb", "a / nearest(b + 0.5 * c)"),
    ],
)
def test_other_computed_keys_are_right(name, text):
    assert keyed(name, text).compare(6, duration=0.25).output.error < 0.1


def test_a_cleaned_key_may_be_a_symbol_that_the_examples_never_gave():
    vocab = sv.Vocabulary(sv.algebra("mbat", 64), list("KLMN"))
    a, b = sv.Input("a", vocab), sv.Input("b", vocab, examples=["K", "L"])
    report = sv.Circuit(a * vocab.nearest(b)).compare({"a": "K", "b": ["M", "N"]}, duration=0.25)
    assert report.output.error < 0.1
