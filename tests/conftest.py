import nengo
import numpy as np
import pytest

import spikevsa as sv

nengo.rc["decoder_cache"]["enabled"] = "False"
nengo.rc["progress"]["progress_bar"] = "False"


def _present(make, *, steps=150, simulator=None, neuron_type=None, probe="output", **inputs):
    """Show each row of the inputs in turn to the named ports of ``make()``.

    Returns the module and its filtered output, of the shape (rows, steps, size).
    """
    with nengo.Network(seed=0) as model:
        if neuron_type is not None:
            model.config[nengo.Ensemble].neuron_type = neuron_type
        module = make()
        feeds = []
        for name, values in inputs.items():
            port = getattr(module, name)
            feeds += zip(port, values, strict=True) if isinstance(port, list) else [(port, values)]
        for port, values in feeds:
            source = nengo.Node(nengo.processes.PresentInput(np.atleast_2d(values), steps / 1000))
            nengo.Connection(source, port, synapse=None)
        output = nengo.Probe(getattr(module, probe), synapse=0.01)
    rows = len(np.atleast_2d(feeds[0][1]))
    with (simulator or sv.Simulator)(model) as sim:
        sim.run_steps(steps * rows)
    return module, sim.data[output].reshape(rows, steps, -1)


@pytest.fixture
def present():
    return _present
