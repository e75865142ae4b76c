"""A write to fixed weights through ``sim.signals`` does what it does in Nengo."""

import nengo
import numpy as np
import pytest
from scipy import sparse


def network(watcher=None):
    rng = np.random.default_rng(0)
    with nengo.Network(seed=0) as model:
        source, sink = nengo.Node(rng.normal(0, 0.2, 20)), nengo.Node(size_in=20)
        model.ensemble = nengo.Ensemble(60, 2)
        spread = sparse.csr_matrix(rng.normal(size=(20, 2)))
        model.links = {
            "narrow": nengo.Connection(source, model.ensemble, transform=np.eye(2, 20)),
            "decoders": nengo.Connection(model.ensemble, sink[:2]),
            "dense": nengo.Connection(source, sink, transform=rng.normal(size=(20, 20))),
            "zeros": nengo.Connection(source, sink, transform=np.zeros((20, 20))),
            "scalar": nengo.Connection(source, sink, transform=2),
            "sparse": nengo.Connection(
                source[:2], sink, transform=nengo.Sparse((20, 2), init=spread)
            ),
        }
        model.probe = nengo.Probe(sink)
        if watcher:
            nengo.Node(watcher, size_out=0)
    return model


def numbers(sim, model, name):
    signals = sim.model.sig
    owned = {"encoders": signals[model.ensemble], "bias": signals[model.ensemble.neurons]}
    value = sim.signals[
        owned[name][name] if name in owned else signals[model.links[name]]["weights"]
    ]
    value = value.data if sparse.issparse(value) else value
    value.setflags(write=True)
    return value


def simulators(Simulator, model):
    yield nengo.Simulator(model, optimize=False)
    yield Simulator(model, dtype="float64")


@pytest.mark.parametrize("name", ["encoders", "bias", *network().links])
def test_writes_take_effect_and_the_state_carries_on(Simulator, name):
    model, results = network(lambda t: None), []
    for sim in simulators(Simulator, model):
        with sim:
            sim.run_steps(20)
            held = numbers(sim, model, name)
            original = held.copy()
            for values in (0, original + 1):
                held[...] = values
                sim.run_steps(20)
            results.append(sim.data[model.probe])
            sim.reset()
            sim.run_steps(10)
            results[-1] = np.vstack([results[-1], sim.data[model.probe]])
            held.setflags(write=True)
            held[...] = original  # Nengo shares some arrays with the network.
    np.testing.assert_allclose(*results, atol=1e-9)


def test_a_node_can_ablate_during_a_run(Simulator):
    def ablate(t):
        if sims and round(t * 1000) == 50:
            numbers(sims[0], model, "bias")[:] = -1000

    sims = []
    with network(ablate) as model:
        spikes = nengo.Probe(model.ensemble.neurons)
    with Simulator(model) as sim:
        sims.append(sim)
        sim.run_steps(100)
    assert len(sim.data[spikes]) == 100
    assert sim.data[spikes][45:50].any()
    assert not sim.data[spikes][50:].any()
