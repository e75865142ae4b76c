"""The trials of a batch share no state and no noise."""

import nengo
import numpy as np
import pytest
from nengo.exceptions import SimulationError

import spikevsa as sv


class Counter(nengo.Process):
    def make_step(self, shape_in, shape_out, dt, rng, state):
        total = np.zeros(1)
        return lambda t: np.add(total, 0.001, out=total)


def run_batch(output, values=0.0, **node):
    with nengo.Network() as model:
        source, counting = nengo.Node(0.0), nengo.Node(output, size_out=1, **node)
        if counting.size_in:
            nengo.Connection(source, counting, synapse=None)
        probe = nengo.Probe(counting)
    with sv.Simulator(model, trials=3) as sim:
        sim.run(0.3, inputs={source: values})
    return sim.data[probe][-1, :, 0]


def test_a_function_with_state_is_refused_by_name():
    total = np.zeros(1)

    def accumulate(t, x=0.001):
        return np.add(total, x, out=total)

    with pytest.raises(SimulationError, match=r"'accumulate' gave two results.*nengo\.Process"):
        run_batch(accumulate)
    with pytest.raises(SimulationError, match="two results"):
        run_batch(accumulate, [[0], [0], [1]], size_in=1)


def test_a_process_has_its_own_state_in_each_trial():
    np.testing.assert_allclose(run_batch(Counter()), 0.3)


def test_a_function_of_time_and_input_serves_every_trial():
    np.testing.assert_allclose(
        run_batch(lambda t, x: t + x, [[0], [1], [2]], size_in=1), [0.3, 1.3, 2.3]
    )


@pytest.mark.parametrize("lesion", [{"noise": 5}, {"dropped": 0.3}])
def test_no_two_seeds_or_trials_share_their_noise(lesion):
    runs = []
    for damage_seed in (0, 1):
        with nengo.Network(seed=0) as model:
            ensemble = nengo.Ensemble(30, 1, gain=np.ones(30), bias=np.full(30, 5.0))
            probe = nengo.Probe(ensemble.neurons)
        with sv.Simulator(sv.damage(model, seed=damage_seed, **lesion), trials=8) as sim:
            for seed in (0, 1, 2, 0):
                sim.reset(seed=seed)
                sim.run(0.05)
                runs.append([spikes.tobytes() for spikes in sim.data[probe].swapaxes(0, 1)])
        assert runs.pop() == runs[-3], "a seed gives the same noise again"
    assert len({spikes for run in runs for spikes in run}) == 2 * 3 * 8
