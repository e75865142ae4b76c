import nengo
import numpy as np
import pytest

import spikevsa as sv
from spikevsa.populations import targets
from spikevsa.populations.design import design

TARGETS = {
    **{name: x for name, x in vars(targets).items() if isinstance(x, targets.Target)},
    "square": targets.square(),
    "bipolar square": targets.square(bipolar=True),
    "wide square": targets.square(span=targets.WIDE),
    "wide bipolar square": targets.square(bipolar=True, span=targets.WIDE),
    "rectified": targets.rectified(0.003, 3),
    "ramp": targets.ramp(0, 1, 8),
}


@pytest.mark.parametrize("name", TARGETS)
def test_no_size_gets_a_bad_design(name):
    target, neurons = TARGETS[name], nengo.LIF()
    _, x, wanted, loss, _ = target.sample(500)
    for size in np.random.default_rng(0).integers(60, 1500, 12).tolist():
        tuning = design(target, neurons, size, 0)
        rates = neurons.rates(np.outer(x, tuning.encoders), tuning.gain, tuning.bias)
        error = rates @ tuning.decoders - wanted
        error -= target.any_offset * np.average(error, weights=loss)
        assert np.sqrt(loss @ error**2 / (loss @ wanted**2)) < 0.03, size


@pytest.mark.parametrize("d", [50, 100, 144, 200])
def test_a_normalised_bundle_has_length_1_at_any_size(present, d):
    algebra = sv.algebra("hrr", d)
    sums = algebra.random(3, seed=0) * np.array([[1], [0.5], [2]])
    output = present(lambda: sv.Bundle(algebra, 1, n_neurons=310 * d), steps=200, input=sums)[1]
    np.testing.assert_allclose(np.linalg.norm(output[:, -50:].mean(axis=1), axis=1), 1, atol=0.05)
