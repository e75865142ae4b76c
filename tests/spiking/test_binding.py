import runpy
from functools import cache, partial
from pathlib import Path

import nengo
import nengo_spa as spa
import numpy as np
import pytest

import spikevsa as sv
from spikevsa.measures import error

BASIC = ["hrr", "map-i"]
PEER = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "peer.py"))


def atoms(alg, n=8):
    return alg.to_signal(alg.random(2 * n, seed=1)).reshape(2, n, -1)


@pytest.fixture(scope="module")
def beside_nengo_spa():
    """Error and mean rate of the same 40 HRR bindings, by any binding module."""
    alg = sv.algebra("hrr", 64)
    a, b = atoms(alg, 40)
    exact = np.array([spa.algebras.HrrAlgebra().bind(*pair) for pair in zip(a, b, strict=True)])

    @cache
    def measure(make, activity=1):
        with sv.configure(spa.Network(seed=0), activity=activity) as model:
            bind = make(64)
            for values, port in [(a, bind.input_left), (b, bind.input_right)]:
                nengo.Connection(
                    nengo.Node(nengo.processes.PresentInput(values, 0.2)), port, synapse=None
                )
            output = nengo.Probe(bind.output, synapse=0.01)
            spikes = nengo.Probe(sv.measures.spike_counter(bind))
        assert 26_300 < bind.n_neurons <= 26_400
        with sv.Simulator(model) as sim:
            sim.run(8)
        decoded = sim.data[output].reshape(40, 200, -1)[:, 100:]
        return error(decoded, exact[:, None]), 1000 * sim.data[spikes].mean() / bind.n_neurons

    return measure


def ours(d):
    return sv.Bind(sv.algebra("hrr", d), 26_400)


def test_hrr_binding_leads_nengo_spa_with_equal_neurons(beside_nengo_spa):
    errors = [beside_nengo_spa(make)[0] for make in (ours, spa.Bind, PEER["tuned_bind"])]
    assert errors[0] < min(0.026, errors[1] / 4, errors[2] / 1.8)


@pytest.mark.parametrize(("equal_rates", "share"), [(False, 0.5), (True, 0.6)])
def test_hrr_binding_leads_tuned_nengo_spa_with_equal_spikes(beside_nengo_spa, equal_rates, share):
    their_error, their_rate = beside_nengo_spa(partial(PEER["tuned_bind"], equal_rates=equal_rates))
    our_error, our_rate = beside_nengo_spa(ours, their_rate / beside_nengo_spa(ours)[1])
    assert our_rate < 1.02 * their_rate and our_error < share * their_error


@pytest.mark.parametrize("kind", [sv.Bind, sv.Unbind])
@pytest.mark.parametrize("name", BASIC)
@pytest.mark.parametrize("d", [1, 2, 17, 28, 50, 300])
def test_any_dimension_is_accurate(present, kind, name, d):
    alg = sv.algebra(name, d)
    a, b = atoms(alg, 4)
    module, decoded = present(partial(kind, alg), input_left=a, input_right=b)
    assert error(decoded[:, 100:], module.exact(a, b)[:, None]) < 0.04


@pytest.mark.parametrize("name", BASIC)
def test_a_long_value_does_not_saturate(present, name):
    alg = sv.algebra(name, 64)
    a, b = atoms(alg, 200)  # The error has a heavy tail.
    module, decoded = present(partial(sv.Bind, alg), input_left=3 * a, input_right=b)
    assert error(decoded[:, 100:], module.exact(3 * a, b)[:, None]) < 0.05


@pytest.mark.parametrize("name", BASIC)
@pytest.mark.parametrize("d", [64, 512])
def test_structured_vectors_keep_their_length(present, name, d):
    alg = sv.algebra(name, d)
    positive = np.abs(np.random.default_rng(0).normal(size=d))
    signals = [positive / np.linalg.norm(positive), np.full(d, d**-0.5), np.eye(d)[3]]
    signals += [np.resize([d**-0.5, 0, -(d**-0.5), 0], d) * 2**0.5]
    vocab = sv.Vocabulary(alg, dict(zip("abcd", alg.from_signal(signals), strict=True)))
    a, b = np.array([(x, y) for x in signals for y in signals]).swapaxes(0, 1)
    module, decoded = present(partial(sv.Bind, vocab), input_left=a, input_right=b)
    lengths = np.linalg.norm([decoded[:, 100:].mean(axis=1), module.exact(a, b)], axis=-1)
    np.testing.assert_allclose(*lengths[:, lengths[1] > 0.5], rtol=0.1)


@pytest.mark.parametrize("kind", [sv.Bind, sv.Unbind])
@pytest.mark.parametrize("name", BASIC)
def test_a_constant_key_needs_no_neurons(present, kind, name):
    vocab = sv.Vocabulary(sv.algebra(name, 270), ["a", "key"])
    alg = vocab.algebra
    module, decoded = present(partial(kind, vocab, key="key"), input_left=alg.to_signal(vocab["a"]))
    exact = getattr(alg, kind.__name__.lower())(vocab["a"], vocab["key"])
    assert module.n_neurons == 0
    assert error(decoded[0, -1], alg.to_signal(exact)) < 1e-4


@pytest.mark.parametrize("name", BASIC)
@pytest.mark.parametrize("d", [1, 17, 64])
def test_similarity_is_the_dot_product(present, name, d):
    alg = sv.algebra(name, d)
    a, b = atoms(alg, 4)
    a, b = np.vstack([a, a, np.eye(d)[:1]]), np.vstack([b, -a, np.eye(d)[:1]])
    module, decoded = present(partial(sv.Similarity, alg), input_a=a, input_b=b)
    np.testing.assert_allclose(module.exact(a, b)[:, 0], np.diag(a @ b.T))
    np.testing.assert_allclose(decoded[:, 100:].mean(axis=1), module.exact(a, b), atol=0.025)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("name", BASIC)
@pytest.mark.parametrize(("d", "n"), [(1, 1), (17, 2), (28, 3), (50, 8)])
def test_bundles(present, name, normalize, d, n):
    alg = sv.algebra(name, d)
    x = alg.to_signal(alg.random(4 * n, seed=0)).reshape(n, 4, d)
    x[:, 0] = x[0, 0]  # All the inputs alike: the longest sum.
    module, decoded = present(partial(sv.Bundle, alg, n, normalize=normalize), inputs=x)
    exact = x.sum(axis=0)
    if normalize and name == "hrr":
        exact /= np.linalg.norm(exact, axis=-1, keepdims=True)
    np.testing.assert_allclose(module.exact(*x), exact)
    assert error(decoded[1:, 100:], exact[1:, None]) < 0.05
    assert error(decoded[0, 100:], exact[0]) < 0.15


def test_a_normalised_bundle_of_nothing_is_nothing(present):
    _, decoded = present(partial(sv.Bundle, sv.algebra("hrr", 64), 2), inputs=np.zeros((2, 64)))
    assert np.linalg.norm(decoded, axis=-1).max() < 0.05
