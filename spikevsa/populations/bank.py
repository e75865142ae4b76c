"""Many small populations in one Nengo ensemble."""

from collections.abc import Sequence
from typing import NamedTuple

import nengo
import numpy as np
from scipy import sparse

from spikevsa import checks
from spikevsa.populations.design import design
from spikevsa.populations.targets import Target

BYTES_PER_NEURON = 300  # At the peak of a build, on either simulator.


class Group(NamedTuple):
    """``channels`` equal populations, each of at most ``size`` neurons."""

    target: Target
    channels: int
    size: int


class Bank(nengo.Network):
    """Puts out each channel's target function of that channel's input.

    All the neurons are one ensemble, wired by two sparse maps, so a bank of any size builds in one
    step. They have the configured neuron type. ``variant`` varies them around their design.
    """

    def __init__(self, groups: Sequence[Group], variant: int = 0, label: str | None = None) -> None:
        total = sum(group.channels * group.size for group in groups)
        checks.memory(total * BYTES_PER_NEURON, f"{total:,} neurons")
        super().__init__(label=label)
        groups = [group for group in groups if group.channels]
        channels = sum(group.channels for group in groups)
        with self:
            self.input = nengo.Node(size_in=channels, label="input")
            if is_direct():
                self.output = nengo.Node(_exact(groups), size_in=channels, label="output")
                nengo.Connection(self.input, self.output, synapse=None)
            else:
                self.output = nengo.Node(size_in=channels, label="output")
                self._add_neurons(groups, variant)

    def _add_neurons(self, groups: list[Group], variant: int) -> None:
        neuron_type = nengo.Config.default(nengo.Ensemble, "neuron_type")
        tunings = [design(group.target, neuron_type, group.size, variant) for group in groups]
        encoders, gain, bias, decoders = (
            np.concatenate(
                [np.tile(values, g.channels) for values, g in zip(field, groups, strict=True)]
            )
            for field in zip(*tunings, strict=True)
        )
        sizes = np.repeat([len(tuning.gain) for tuning in tunings], [g.channels for g in groups])
        n, channels = len(gain), len(sizes)
        self._ranges = [
            (group, 1 / abs(tuning.encoders[0]))
            for group, tuning in zip(groups, tunings, strict=True)
        ]
        self.ensemble = nengo.Ensemble(
            n,
            dimensions=1,
            radius=1,
            gain=gain,
            bias=bias,
            encoders=np.sign(encoders)[:, None],
            normalize_encoders=False,
            max_rates=nengo.Ensemble.max_rates.default,
            intercepts=nengo.Ensemble.intercepts.default,
            eval_points=np.zeros((1, 1)),
            n_eval_points=None,
            label="neurons",
        )
        owners = np.repeat(np.arange(channels), sizes)
        spread = sparse.csr_matrix((encoders, owners, np.arange(n + 1)), shape=(n, channels))
        starts = np.append(0, np.cumsum(sizes))
        collect = sparse.csr_matrix((decoders, np.arange(n), starts), shape=(channels, n))
        # Nengo GUI cannot draw a sparse map that ends on neurons, hence the node between.
        drive = nengo.Node(size_in=n, label="drive")
        link(self.input, drive, spread)
        nengo.Connection(drive, self.ensemble.neurons, synapse=None)
        link(self.ensemble.neurons, self.output, collect)

    def can_saturate(self) -> bool:
        """Whether a large input would be a fault, rather than part of the function."""
        return any(group.target.unbounded for group, _ in self._ranges)

    def saturated(self, inputs: np.ndarray) -> np.ndarray:
        """Which samples of the channels' inputs lie beyond the neurons' range."""
        counts = [group.channels for group, _ in self._ranges]
        limits = [reach if group.target.unbounded else np.inf for group, reach in self._ranges]
        both_signs = np.repeat([group.target.mirror != 0 for group, _ in self._ranges], counts)
        return np.where(both_signs, np.abs(inputs), inputs) > np.repeat(limits, counts)


def link(pre: object, post: object, matrix: np.ndarray | sparse.spmatrix) -> None:
    """Connect through a dense or sparse matrix, without a synapse."""
    transform = nengo.Sparse(matrix.shape, init=matrix) if sparse.issparse(matrix) else matrix
    nengo.Connection(pre, post, transform=transform, synapse=None)


def is_direct() -> bool:
    """Whether the networks being built are configured to have no neurons."""
    return isinstance(nengo.Config.default(nengo.Ensemble, "neuron_type"), nengo.Direct)


def _exact(groups: list[Group]) -> object:
    ends = np.cumsum([group.channels for group in groups])[:-1]

    def compute(t: float, x: np.ndarray) -> np.ndarray:
        parts = zip(groups, np.split(x, ends), strict=True)
        return np.concatenate([group.target.exact(part) for group, part in parts])

    return compute
