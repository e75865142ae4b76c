from functools import partial

import nengo
import nengo_spa as spa
import numpy as np
import pytest

import spikevsa as sv
from spikevsa.measures import cosine, settling_time

A, B, C = np.eye(64)[:3]
BASIS = sv.Vocabulary(sv.algebra("hrr", 64), {"A": A, "B": B, "C": C})
MODES = pytest.mark.parametrize("forced", [False, True])


def symbols(n, d=256, name="hrr"):
    return sv.Vocabulary(sv.algebra(name, d), map(str, range(n)))


@MODES
@pytest.mark.parametrize("length", [0.5, 1, 3])
def test_the_stronger_symbol_wins_whichever_won_before(present, forced, length):
    cues = length * np.array([0.6 * A + 0.5 * B, 0.5 * A + 0.6 * B, 0.6 * A + 0.5 * B])
    _, out = present(partial(sv.Cleanup, BASIS, forced=forced), input=cues)
    np.testing.assert_allclose(out[:, 100:].mean(axis=1), [A, B, A], atol=0.1)


@MODES
@pytest.mark.parametrize("seed", range(5))
def test_a_tie_has_one_winner(present, forced, seed):
    make = partial(sv.Cleanup, BASIS, forced=forced, seed=seed)
    _, out = present(make, steps=200, input=0.7 * (A + B))
    np.testing.assert_allclose(sorted(out[0, -10:, :2].mean(axis=0)), [0, 1], atol=0.1)


@MODES
def test_it_follows_without_a_reset_and_lets_go(present, forced):
    _, out = present(partial(sv.Cleanup, BASIS, forced=forced), input=[A, B, 3 * C, 0.5 * A, 0 * A])
    assert settling_time(cosine(out[:4], np.array([A, B, C, A])[:, None]) > 0.95).max() <= 0.05
    assert np.abs(out[4, 100:]).max() < 0.01


@pytest.mark.parametrize("multiple", [False, True])
def test_unrelated_cues_are_found_at_the_stated_rate(present, multiple):
    vocab = symbols(50, d=64)
    cues = vocab.algebra.random(200, seed=1) * np.resize([0.5, 1, 3], 200)[:, None]
    make = partial(sv.Cleanup, vocab, false_alarm=0.1, multiple=multiple)
    module, found = present(make, probe="found", steps=100, input=cues)
    assert module.select(vocab.algebra.random(20_000, seed=2)).any(axis=1).mean() == pytest.approx(
        0.1, abs=0.01
    )
    is_found, best = found[:, -20:].mean(axis=(1, 2)) > 0.5, vocab.similarities(cues).max(axis=1)
    assert not is_found[best < module.threshold - 0.02].any()
    assert is_found[best > module.threshold + 0.05].all()
    assert is_found.mean() <= module.select(cues).any(axis=1).mean() + 0.02


def test_multiple_passes_every_symbol_present(present):
    vocab = symbols(100)
    cues = np.array([length * vocab.vectors[:5].sum(axis=0) for length in (0.25, 1)])
    module, out = present(partial(sv.Cleanup, vocab, multiple=True), input=cues)
    np.testing.assert_allclose(module.exact(cues), [cues[1]] * 2)
    assert sv.measures.error(out[:, 100:], cues[1]) < 0.06


@pytest.mark.parametrize("name", ["hrr", "map-i"])
@pytest.mark.parametrize("d", [17, 28, 50])
def test_small_dimensions(present, name, d):
    vocab = symbols(10, d, name)
    _, out = present(partial(sv.Cleanup, vocab), input=vocab.spa.vectors)
    assert sv.measures.error(out[:, 100:], vocab.spa.vectors[:, None]) < 0.08


def test_forced_choice_agrees_with_argmax(present):
    vocab = symbols(300)
    cues = (vocab.vectors[:150] + 3 * vocab.algebra.random(150, seed=0)) / np.sqrt(10)
    cues *= np.resize([0.5, 3, 1], 150)[:, None]
    module, out = present(partial(sv.Cleanup, vocab, forced=True), input=cues)
    assert (cosine(out[:, 100:].mean(axis=1), module.exact(cues)) > 0.95).mean() >= 0.98


@pytest.mark.parametrize("names", [["0"], ["0", "1", "2"]])
def test_forced_choice_picks_even_when_every_symbol_is_far(present, names):
    vocab = symbols(3)
    cue = -vocab.vectors.T @ [0.2, 0.6, 0.6]
    _, out = present(partial(sv.Cleanup, vocab, names, forced=True), input=cue)
    assert sv.measures.error(out[0, 100:], vocab["0"]) < 0.08


@pytest.mark.parametrize("name", ["hrr", "map-i"])
def test_unbinding_a_plain_sum_of_8_pairs_recalls_like_the_twin(present, name):
    vocab = symbols(100, name=name)
    alg, keys = vocab.algebra, vocab.algebra.random(8, seed=0)
    total = alg.bundle(alg.bind(vocab.vectors[:8], keys), normalize=False)

    def make():
        with nengo.Network() as net:
            unbind, cleanup = sv.Unbind(alg), sv.Cleanup(vocab, forced=True)
            nengo.Connection(unbind.output, cleanup.input)
        net.key, net.total, net.output = unbind.input_right, unbind.input_left, cleanup.output
        return net

    _, out = present(make, key=alg.to_signal(keys), total=alg.to_signal(total))
    assert vocab.cleanup(out[:, -1]) == vocab.cleanup(alg.unbind(total, keys))


def test_mappings(present):
    other = symbols(2, 16, "map-i")
    for options, expected in [
        ({"mapping": {"A": "C", "B": A}}, [C, A]),
        ({"mapping": {"A": "1", "B": other["0"]}, "output_vocab": other}, other.vectors[::-1] / 4),
        ({"mapping": {"A": [1, 0], "B": [0.5, -1]}}, [[1, 0], [0.5, -1]]),
        ({"mapping": ["B"]}, [0 * A, B]),
    ]:
        module, out = present(partial(sv.Cleanup, BASIS, **options), input=[A, B])
        np.testing.assert_allclose(module.exact([A, B]), expected)
        np.testing.assert_allclose(out[:, 100:].mean(axis=1), expected, atol=0.06)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mapping": {"AA": "B"}}, "did you mean 'A'"),
        ({"mapping": {"A": [1], "B": [1, 2]}}, "different lengths"),
        ({"mapping": {"A": [np.nan]}}, "NaN"),
        ({"mapping": []}, "at least one symbol"),
        ({"false_alarm": 0}, "between 0 and 1"),
        ({"forced": True, "multiple": True}, "both"),
        ({"n_neurons": 10}, "at least"),
    ],
)
def test_bad_arguments(options, cause):
    with spa.Network(), pytest.raises((ValueError, KeyError), match=cause):
        sv.Cleanup(BASIS, **options)
