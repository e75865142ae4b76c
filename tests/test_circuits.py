import nengo
import nengo_spa as spa
import numpy as np
import pytest

import spikevsa as sv
from spikevsa.circuits.parser import ParseError

NAMES = ["red", "blue", "circle", "square", "New York"]
VOCAB = sv.Vocabulary(sv.algebra("hrr", 64), NAMES)
ALG, RED, BLUE = VOCAB.algebra, VOCAB["red"], VOCAB["blue"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a * b", [31, 31, 28]),
        ("bind(a, b) - 2 * a", [29, 27, 22]),
        ("~a", [1, 3, 2]),
        ("b * ~a", [32, 29, 29]),
        ("unbind(b, a) / 2", [16, 14.5, 14.5]),
        ("a ** 2", [13, 13, 10]),
        ("a @ b + 1", 33),
        ("similarity(a, 3 * a)", 1),
        ("bundle(a, a)", np.array([1, 2, 3]) / np.sqrt(14)),
        ("braid(braid(a, 2, 1), -2, 1)", [1, 2, 3]),
        ("'one step' ** 0.5", [2 / 3, 2 / 3, -1 / 3]),
    ],
)
def test_hand_worked_expressions(text, expected):
    vocab = sv.Vocabulary(sv.algebra("hrr", 3), {"b": [4, 5, 6], "one step": [0, 1, 0]})
    circuit = sv.Circuit(text, vocab, ["a"])
    np.testing.assert_allclose(circuit.exact(dict.fromkeys(circuit.inputs, (1, 2, 3))), expected)


@pytest.mark.parametrize(
    ("text", "position", "cause"),
    [
        ('__import__("os")', 1, "unknown function"),
        ("red *", 6, "invalid syntax"),
        ("  'New York' + Été", 16, "unknown symbol 'Été'"),
        ("red +\n bleu", 8, "did you mean 'blue'"),
        ("red.T", 1, "expected a name"),
        ("red + 1", 1, "plain number"),
        ("bind(red)", 1, "1 arguments"),
        ("x ** 0.5", 1, "whole number"),
        ("~" * 60 + "red", 52, "nested"),
        ("(" * 500 + "red" + ")" * 500, 201, "nested"),
        ("red + " * 10**5, 20_001, "at most"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_text_gets_its_position(text, position, cause):
    with pytest.raises(ParseError, match=cause) as caught:
        sv.parse(text, VOCAB, ["x"])
    assert caught.value.position == position


def test_a_long_sum_is_not_nesting():
    np.testing.assert_allclose(sv.Circuit(" + ".join(["red"] * 300), VOCAB).exact(), 300 * RED)


def test_constant_keys_and_braids_need_no_neurons():
    circuit = sv.Circuit("red * braid(x * blue) * ~circle + 2 * ~x", VOCAB, ["x"])
    assert circuit.n_neurons == 0
    assert circuit.compare(3).output.error < 0.01


@pytest.mark.parametrize("name", ["hrr", "map-i", "vtb", "fhrr"])
@pytest.mark.parametrize("scale", [0.01, 30])
def test_scale_is_automatic(name, scale):
    algebra = sv.algebra(name, 64)
    a, b, c = (sv.Input(name, algebra) for name in "abc")
    stage = sv.Circuit((scale * a + scale * b) * (5 * c)).compare(6).output
    assert stage.error < 0.05 and abs(stage.length_ratio - 1) < 0.03 and stage.saturation < 0.002


def test_structured_vectors_do_not_saturate():
    wave = np.cos(2 * np.pi * 5 * np.arange(64) / 64)
    vectors = np.array([np.ones(64), np.eye(64)[0] * 8, wave, np.abs(RED) * 8])
    circuit = sv.Circuit(sv.Input("a", ALG, vectors) * sv.Input("b", ALG, vectors))
    stage = circuit.compare({"a": vectors, "b": vectors}).output
    np.testing.assert_allclose(*np.linalg.norm([stage.decoded, stage.exact], axis=-1), rtol=0.1)


def test_saturation_shows_when_examples_mislead():
    circuit = sv.Circuit(sv.Input("a", VOCAB, NAMES) * sv.Input("b", VOCAB, NAMES))
    stage = circuit.compare({"a": 30 * RED, "b": BLUE}).output
    assert stage.saturation > 0.2 and stage.distortion > 5 * stage.noise


def test_the_error_is_split_between_algebra_and_neurons():
    algebra = sv.algebra("map-i", 256)
    a, b, c, d, e, f = (sv.Input(name, algebra) for name in "abcdef")
    comparison = sv.Circuit(((a * b + c * d + e * f) / b).named("read")).compare(10)
    read = comparison["read"]
    assert read.crosstalk == pytest.approx(np.sqrt(2), rel=0.1)  # Two other pairs of length 1.
    assert comparison["bind(a, b)"].crosstalk == 0
    assert read.error == pytest.approx(np.hypot(read.distortion, read.noise)) and read.error < 0.05
    frame = comparison.to_frame()
    assert (
        frame.neurons.sum() == comparison.neurons and (frame.synaptic_events > frame.spikes).all()
    )
    assert "read" in repr(comparison) and comparison.plot().axes


def test_labels_are_never_markup():
    comparison = sv.Circuit((sv.Input("x", VOCAB) * "red").named("<b>$\\a$\x1b")).compare(1)
    assert "<b>" not in comparison._repr_html_() and "\x1b" not in repr(comparison)
    assert comparison.plot(VOCAB)._repr_png_().startswith(b"\x89PNG")


def test_memory_loads_holds_and_clears():
    circuit = sv.Circuit(
        "nearest(memory(x * y, load, clear) / blue)", VOCAB, ["x", "y", "load", "clear"]
    )
    trials = {"x": NAMES[:4], "y": "blue", "load": [1, 0, 0, 1], "clear": [0, 0, 1, 0]}
    assert circuit.compare(trials).output.names(VOCAB)[::3] == ["red", "square"]
    held = sv.Circuit("memory(x, load, clear)", VOCAB, ["x", "load", "clear"])
    del trials["y"]
    np.testing.assert_allclose(held.exact(trials), [RED, RED, 0 * RED, VOCAB["square"]])
    assert held.compare(trials).output.error < 0.08


def test_similarity_and_dot_product():
    a, b = sv.Input("a", ALG), sv.Input("b", ALG)
    comparison = sv.Circuit({"cosine": ALG.similarity(a, b), "dot": a @ b}).compare(
        {"a": [3 * RED, 3 * RED], "b": [RED + BLUE, BLUE]}
    )
    np.testing.assert_allclose(
        comparison["cosine"].exact[:, 0], ALG.similarity(RED, [RED + BLUE, BLUE])
    )
    assert comparison["cosine"].error < 0.05 and comparison["dot"].error < 0.15


def test_budgets():
    expression = sv.parse("nearest((a * b + c) / b)", VOCAB, list("abc"))
    small = sv.Circuit(expression, n_neurons=9000)
    with nengo.Network():
        assert 8000 < small.module().n_neurons <= small.n_neurons <= 9000
    with pytest.raises(ValueError, match="at least"):
        sv.Circuit(expression, n_neurons=100).compare()
    for wanted in (0.02, 0.1):
        stages = sv.Circuit(expression, error=wanted).compare(12).stages[:-1]
        assert 0.6 * wanted < max(stage.error for stage in stages) <= wanted


def test_a_module_fits_into_a_nengo_spa_model_on_stock_nengo():
    vocab = sv.Vocabulary(ALG, ["A", "B", "C"])
    with spa.Network(seed=0) as model:
        module = sv.Circuit("cleanup(value * key / B)", vocab, ["value", "key"]).module()
        spa.sym.C >> module.value
        spa.sym.B >> module.key
        state = spa.State(vocab.spa)
        module >> state
        probe = nengo.Probe(state.output, synapse=0.03)
    with nengo.Simulator(model) as sim:
        sim.run(0.2)
    assert sv.measures.cosine(sim.data[probe][-1], vocab["C"]) > 0.95


def test_monitoring_a_model_wired_by_hand():
    with nengo.Network(seed=0) as model:
        bind, unbind, memory = (
            sv.Bind(VOCAB, 3000, label="small"),
            sv.Unbind(VOCAB),
            sv.Memory(VOCAB),
        )
        values = nengo.Node(nengo.processes.PresentInput(VOCAB.vectors, 0.2))
        nengo.Connection(values, bind.input_left)
        nengo.Connection(values, memory.input)
        nengo.Connection(nengo.Node(1), memory.load)
        nengo.Connection(bind.output, unbind.input_left)
        for port in (bind.input_right, unbind.input_right):
            nengo.Connection(nengo.Node(RED), port)
        monitor = sv.Monitor(model)
    with sv.Simulator(model) as sim:
        sim.run(1)
    comparison = monitor.compare(sim, period=0.2)
    assert comparison["small"].error > 0.07 > comparison["memory"].error
    assert comparison["unbind"].crosstalk > 0.5 and comparison["unbind"].distortion < 0.05


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda x: x * sv.Input("y", sv.algebra("map-i", 64)), "cannot mix"),
        (lambda x: sv.Circuit(x + sv.Input("x", VOCAB)), "two inputs"),
        (lambda x: sv.Circuit(x).exact(y=RED), "inputs are"),
        (lambda x: sv.Circuit(x).exact(x=RED[:5]), "64 elements"),
        (lambda x: sv.Circuit(x).exact(x=RED * np.nan), "NaN"),
        (lambda x: sv.Circuit(x * sv.Input("y", ALG)).exact(x=NAMES, y=[RED, RED]), "trials"),
        (lambda x: sv.Circuit(~sv.Input("y", sv.algebra("hlb", 16))).compare(), "not linear"),
        (lambda x: sv.Circuit(x * sv.Input("y", ALG), error=1e-5).compare(), "out of reach"),
    ],
)
def test_mistakes_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make(sv.Input("x", VOCAB))
