"""The measures behind every figure that spikevsa reports."""

from typing import Any, NamedTuple

import nengo
import numpy as np

from spikevsa.algebras.vectors import cosine

__all__ = [
    "READOUT",
    "cosine",
    "error",
    "firing",
    "relative_error",
    "settling_time",
    "spike_counter",
    "wiring",
]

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


def firing(spikes: np.ndarray, dt: float = 0.001) -> dict[str, float]:
    """Statistics of spike trains of the shape (steps, neurons), in Hz and seconds.

    ``peak_rate`` is the fastest neuron's in any 100 ms. ``interval_cv`` is the mean, over neurons,
    of the deviation of the intervals between spikes over their mean: 1 for a Poisson train.
    """
    fired = np.asarray(spikes) != 0
    if fired.ndim != 2 or not fired.size:
        raise ValueError(f"spikes must have the shape (steps, neurons), not {fired.shape}")
    intervals = [np.diff(np.flatnonzero(train)) * dt for train in fired.T]
    spreads = [each.std() / each.mean() for each in intervals if len(each) > 2]
    window = min(len(fired), max(1, round(0.1 / dt)))
    counts = np.add.reduceat(fired, np.arange(0, len(fired), window), dtype=int)
    return {
        "mean_rate": float(fired.mean() / dt),
        "peak_rate": float(counts.max() / (window * dt)),
        "active_share": float(fired.any(axis=0).mean()),
        "median_interval": float(np.median(np.concatenate(intervals))) if spreads else np.nan,
        "interval_cv": float(np.mean(spreads)) if spreads else np.nan,
    }


class Wiring(NamedTuple):
    """A network's weights that are not zero, in Nengo's factored form."""

    neurons: int
    from_neurons: int  # Decoders: used when their neuron spikes.
    graded: int  # Encoders and linear maps: used in every time step.

    @property
    def synapses(self) -> int:
        """All the weights."""
        return self.from_neurons + self.graded

    def events(self, spikes: float, steps: float) -> float:
        """Synaptic events: how often any weight is used, given each neuron the mean fan-out."""
        return spikes * self.from_neurons / max(self.neurons, 1) + steps * self.graded


def wiring(network: nengo.Network) -> Wiring:
    """Count the weights of the connections in a network."""
    from_neurons = graded = 0
    encoded = set()
    for connection in network.all_connections:
        weights = getattr(connection.transform, "init", ())
        if isinstance(weights, nengo.dists.Distribution):
            weights = np.ones(connection.transform.init_shape)
        count: Any = connection.size_out if np.ndim(weights) == 0 else 0
        count = weights.nnz if hasattr(weights, "nnz") else count or np.count_nonzero(weights)
        if isinstance(connection.pre_obj, nengo.Ensemble):
            from_neurons += connection.pre_obj.n_neurons * connection.size_out
        elif isinstance(connection.pre_obj, nengo.ensemble.Neurons):
            from_neurons += count or connection.size_out
        else:
            graded += count
        if isinstance(connection.post_obj, nengo.Ensemble):
            encoded.add(connection.post_obj)
    graded += sum(ensemble.n_neurons * ensemble.dimensions for ensemble in encoded)
    return Wiring(network.n_neurons, int(from_neurons), int(graded))
