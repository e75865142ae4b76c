"""nengo-spa as an expert would tune it, with ordinary Nengo settings and the same neurons.

Every benchmark and test that names the tuned peer takes it from here. `fidelity.py spikes` tries
the settings around these.
"""

import nengo
import nengo_spa as spa
import numpy as np

HRR_RADIUS = 3.0  # As from input_magnitude=1.5: about 4 deviations of a Fourier coefficient's part.
WTA_THRESHOLD = {"shipped": 0.3, "tuned": 0.1}  # The first is that of nengo-spa's tutorials.


def tuned(network, radius=HRR_RADIUS, lowest=0.0, reg=0.03, equal_rates=True):
    """Tune a finished network of squaring ensembles, and return it.

    A square needs no neuron that is active at zero, so intercepts run from ``lowest`` up. That
    saves spikes and their noise, and leaves room for weaker regularisation and a larger radius.
    Fast neurons give less noise for each spike, so ``equal_rates`` gives all the top rate.
    """
    for ensemble in network.all_ensembles:
        ensemble.radius = radius
        ensemble.intercepts = nengo.dists.Uniform(lowest, 0.95)
        ensemble.eval_points = nengo.Ensemble.eval_points.default
        if equal_rates:
            ensemble.max_rates = nengo.dists.Choice([ensemble.max_rates.high])
    for connection in network.all_connections:
        if isinstance(connection.pre_obj, nengo.Ensemble):
            connection.solver = nengo.solvers.LstsqL2(reg=reg)
    return network


def tuned_bind(d, neurons_per_dimension=200, unbind_right=False, **settings):
    """An HRR binding."""
    return tuned(spa.Bind(d, neurons_per_dimension, unbind_right=unbind_right), **settings)


def tuned_for_elements(network, d):
    """Tune a network that multiplies the elements of unit vectors, as VTB and Compare do."""
    return tuned(network, radius=HRR_RADIUS * np.sqrt(2 / d))


def tuned_memory(d, neurons_per_dimension):
    """An integrator with one ensemble for each element, and weak regularisation."""
    state = spa.State(d, 1, neurons_per_dimension, feedback=1, represent_cc_identity=False)
    for connection in state.all_connections:
        if isinstance(connection.pre_obj, nengo.Ensemble):
            connection.solver = nengo.solvers.LstsqL2(reg=0.01)
    return state


def cleanup(vocab, names, side):
    """A winner-take-all memory with the threshold of one side: "shipped" or "tuned"."""
    return spa.WTAAssocMem(WTA_THRESHOLD[side], vocab, mapping=names, function=lambda x: x > 0)
