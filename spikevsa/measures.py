"""The measures behind every figure that spikevsa reports."""

import nengo
import numpy as np

from spikevsa.algebras.vectors import cosine

__all__ = ["READOUT", "cosine", "error", "relative_error", "settling_time", "spike_counter"]

READOUT = 0.01  # Seconds: the lowpass through which outputs are read.


def relative_error(decoded: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """|decoded - exact| / |exact| along the last axis; the absolute error where exact is zero."""
    length = np.linalg.norm(exact, axis=-1)
    return np.linalg.norm(decoded - exact, axis=-1) / np.where(length > 1e-9, length, 1)


def error(decoded: np.ndarray, exact: np.ndarray) -> float:
    """The root mean square of `relative_error` over all leading axes."""
    return float(np.sqrt(np.mean(relative_error(decoded, exact) ** 2)))


def settling_time(is_right: np.ndarray, dt: float = 0.001) -> np.ndarray:
    """The time from which a condition stays true, along the last axis of steps."""
    steps = np.arange(1, is_right.shape[-1] + 1)
    return dt * (np.where(is_right, 0, steps).max(axis=-1) + 1)


def spike_counter(network: nengo.Network, dt: float = 0.001) -> nengo.Node:
    """Add a node, to the network being built, that puts out ``network``'s spikes in each step."""
    counter = nengo.Node(size_in=1, label="spikes")
    for ensemble in network.all_ensembles:
        if not isinstance(ensemble.neuron_type, nengo.Direct):
            each = dt / getattr(ensemble.neuron_type, "amplitude", 1)
            weights = np.full((1, ensemble.n_neurons), each)
            nengo.Connection(ensemble.neurons, counter, transform=weights, synapse=None)
    return counter
