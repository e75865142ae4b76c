import warnings

import nengo
import pytest
from nengo.utils.network import activate_direct_mode

import spikevsa as sv


def test_nengos_direct_mode_tells_the_way_that_works():
    with nengo.Network() as model:
        sv.Bind(sv.algebra("hrr", 8))
    with pytest.warns(UserWarning, match=r"sv\.configure\(model, neuron_type=nengo\.Direct"):
        activate_direct_mode(model)

    with sv.configure(nengo.Network(), neuron_type=nengo.Direct()) as direct:
        sv.Bind(sv.algebra("hrr", 8))
    with warnings.catch_warnings(action="error"):
        activate_direct_mode(direct)
        assert not model.all_probes and not direct.n_neurons
