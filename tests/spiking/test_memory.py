import nengo
import numpy as np
import pytest

import spikevsa as sv
from spikevsa.measures import cosine, error


def run(alg, script, **options):
    """``script`` is a list of (seconds, input, control)."""
    steps = [round(1000 * seconds) for seconds, _, _ in script]
    signals = np.repeat([signal for _, signal, _ in script], steps, axis=0)
    controls = {
        name: np.repeat([[float(control == name)] for _, _, control in script], steps, axis=0)
        for name in ("load", "clear", "accumulate")
    }
    with nengo.Network(seed=0) as model:
        memory = sv.Memory(alg, **options)
        for name, values in {"input": signals, **controls}.items():
            source = nengo.Node(nengo.processes.PresentInput(values, 0.001))
            nengo.Connection(source, getattr(memory, name), synapse=None)
        probe = nengo.Probe(memory.output, synapse=0.01)
    with sv.Simulator(model) as sim:
        sim.run_steps(sum(steps))
    ends = np.cumsum(steps) - 1
    return sim.data[probe][ends], memory.exact(signals, **controls)[ends]


@pytest.mark.parametrize("name", ["hrr", "map-i", "bsdc-seg"])
@pytest.mark.parametrize("seconds", [0.2, 2])
def test_it_holds_for_10_s_against_a_distractor(name, seconds):
    alg = sv.algebra(name, 64)
    a, b = alg.to_signal(alg.random(2, seed=0))
    held, _ = run(alg, [(seconds, a, "load"), (10, 2 * b, None)], n_neurons=6400)
    assert cosine(held, a).min() >= 0.99
    np.testing.assert_allclose(np.linalg.norm(held, axis=1), 1, atol=0.1)


def test_load_accumulate_and_clear_follow_the_twin():
    alg = sv.algebra("hrr", 64)
    a, b, c = alg.random(3, seed=0)
    script = [
        (0.2, a, "load"),
        (0.2, b, "load"),
        (0.05, c, None),
        (0.03, c, "accumulate"),
        (0.2, c, None),
    ]
    held, exact = run(alg, [*script, (0.25, a, "clear"), (0.2, a, None)])
    np.testing.assert_allclose(exact[[1, 4, 6]], [b, b + c, 0 * a], atol=0.01)
    assert error(held[1], b) < 0.1 and error(held[4], b + c) < 0.15
    assert np.linalg.norm(held[6]) < 0.05


@pytest.mark.parametrize("name", ["hrr", "map-i"])
@pytest.mark.parametrize(("strength", "seconds", "limit"), [(0.01, 3, 0.15), (0.003, 10, 0.3)])
def test_weak_input_accumulates(name, strength, seconds, limit):
    alg = sv.algebra(name, 32)
    a = alg.to_signal(alg.random(seed=0))
    held, _ = run(alg, [(seconds, strength * a, "accumulate")])
    assert error(held[0], a) < limit  # Each adds up to strength * seconds / TIME = 1 times a.


def test_it_holds_for_minutes_against_a_long_distractor():
    alg = sv.algebra("hrr", 8)
    a, b = alg.random(2, seed=0)
    held, _ = run(alg, [(0.2, a, "load"), (120, 10 * b, None)])
    assert error(held[1], a) < 0.1
