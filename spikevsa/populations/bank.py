"""Many small populations in one Nengo ensemble."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import nengo
import numpy as np
from scipy import sparse

from spikevsa import checks
from spikevsa.populations import settings
from spikevsa.populations.design import Tuning, design
from spikevsa.populations.direct import WiredThroughNeurons
from spikevsa.populations.targets import Target

BYTES_PER_NEURON = 300  # At the peak of a build, on either simulator.
_BYTES_PER_ENSEMBLE = 50_000


class Group(NamedTuple):
    """``channels`` equal populations, each of at most ``size`` neurons."""

    target: Target
    channels: int
    size: int


class Range(NamedTuple):
    """The values on a node that the neurons behind it can follow. Others saturate them."""

    node: nengo.Node
    low: float
    high: float | np.ndarray
    either_sign: bool | np.ndarray = False  # The limits are then on magnitudes.

    def is_exceeded(self, samples: np.ndarray) -> np.ndarray:
        """Whether any of the node's elements is outside, for each sample of them."""
        samples = np.where(self.either_sign, np.abs(samples), samples)
        return np.asarray(((samples < self.low) | (samples > self.high)).any(axis=-1))


class Bank(WiredThroughNeurons):
    """Puts out each channel's target function of that channel's input.

    All the neurons are one ensemble, wired by two sparse maps, so a bank of any size builds in one
    step. They are as `settings.configure` asks. ``variant`` varies them around their design.
    """

    def __init__(self, groups: Sequence[Group], variant: int = 0, label: str | None = None) -> None:
        total = sum(group.channels * group.size for group in groups)
        checks.memory(total * BYTES_PER_NEURON, f"{total:,} neurons")
        if settings.small_ensembles():
            checks.memory(sum(g.channels for g in groups) * _BYTES_PER_ENSEMBLE, "small ensembles")
        super().__init__(label=label)
        groups = [group for group in groups if group.channels]
        self._designs: list[tuple[Group, Tuning, Any]] = []  # Each with its neuron type.
        channels = sum(group.channels for group in groups)
        with self:
            self.input = nengo.Node(size_in=channels, label="input")
            if settings.is_direct():
                self.output = nengo.Node(_exact(groups), size_in=channels, label="output")
                nengo.Connection(self.input, self.output, synapse=None)
            else:
                self.output = nengo.Node(size_in=channels, label="output")
                self._add_neurons(groups, variant)

    def _add_neurons(self, groups: list[Group], variant: int) -> None:
        neurons, peak = settings.neuron_type(), settings.peak_rate()
        saturates = any(group.target.time_above_peak == np.inf for group in groups)
        if saturates and peak < settings.PEAK_RATE and type(neurons) in (nengo.LIF, nengo.LIFRate):
            # Only the refractory period holds back a neuron that is driven into saturation.
            neurons = type(neurons)(neurons.tau_rc, max(neurons.tau_ref, 1 / peak))
        self.config[nengo.Ensemble].neuron_type = neurons
        tunings = []
        for group in groups:
            target = replace(group.target, mean_rate=group.target.mean_rate * settings.activity())
            tunings.append(design(target, neurons, group.size, variant, peak))
            self._designs.append((group, tunings[-1], neurons))
        populations = [tuning.parts() for tuning in tunings]
        if settings.small_ensembles():
            self._add_small_ensembles(groups, populations)
        else:
            self._add_one_ensemble(groups, populations)

    def _add_small_ensembles(self, groups: list[Group], populations: list[list[Tuning]]) -> None:
        each = (x for g, x in zip(groups, populations, strict=True) for _ in range(g.channels))
        for channel, parts in enumerate(each):
            for encoders, gain, bias, decoders in parts:
                # Hardware carries values from -1 to 1, so each part takes just the range it needs.
                # nengo-loihi would drop a solver, and clip whatever enters through encoders.
                reach = 1.25 * np.max((1 - bias) / gain)
                ensemble = _ensemble(encoders, gain * reach, bias, f"channel {channel}")
                scaled = nengo.Node(size_in=1, label="scaled")
                link(self.input[channel], scaled, np.array([[abs(encoders[0]) / reach]]))
                link(scaled, ensemble.neurons, np.sign(encoders)[:, None])
                link(ensemble.neurons, self.output[channel], decoders[None])

    def _add_one_ensemble(self, groups: list[Group], populations: list[list[Tuning]]) -> None:
        blocks, first = [], 0  # One part of a group's population, and the channels that have it.
        for group, parts in zip(groups, populations, strict=True):
            blocks += [(part, first + np.arange(group.channels)) for part in parts]
            first += group.channels
        encoders, gain, bias, decoders = (
            np.concatenate([np.tile(part[field], len(own)) for part, own in blocks])
            for field in range(4)
        )
        channels = np.concatenate([own for _, own in blocks])
        sizes = np.concatenate([np.full(len(own), len(part.gain)) for part, own in blocks])
        n, rows, starts = len(gain), len(sizes), np.append(0, np.cumsum(sizes))
        self.ensemble = _ensemble(encoders, gain, bias, "neurons")
        # Nengo GUI cannot draw a sparse map that ends on neurons, hence the node between.
        drive = nengo.Node(size_in=n, label="drive")
        spread = encoders, np.repeat(channels, sizes), np.arange(n + 1)
        self.encoding = link(self.input, drive, sparse.csr_matrix(spread, (n, first)))
        nengo.Connection(drive, self.ensemble.neurons, synapse=None)
        decoded = self.output if rows == first else nengo.Node(size_in=rows, label="parts")
        link(self.ensemble.neurons, decoded, sparse.csr_matrix((decoders, np.arange(n), starts)))
        if rows > first:
            link(decoded, self.output, sparse.csr_matrix((np.ones(rows), (channels, range(rows)))))

    def ranges(self) -> tuple[Range, ...]:
        """The inputs up to which the neurons follow their targets, if any target is unbounded."""
        if not any(group.target.unbounded for group, *_ in self._designs):
            return ()
        ends, mirrored = [], []
        for group, tuning, neurons in self._designs:
            target, channels = group.target, group.channels
            ends += [tuning.reach(target, neurons) if target.unbounded else np.inf] * channels
            mirrored += [target.mirror != 0] * channels
        return (Range(self.input, -np.inf, np.array(ends), np.array(mirrored)),)


def _ensemble(encoders: np.ndarray, gain: np.ndarray, bias: np.ndarray, label: str) -> Any:
    """An ensemble that takes none of its tuning from Nengo's config."""
    return nengo.Ensemble(
        len(gain),
        dimensions=1,
        radius=1,
        gain=gain,
        bias=bias,
        encoders=np.sign(encoders)[:, None],
        normalize_encoders=False,
        max_rates=nengo.Ensemble.max_rates.default,
        intercepts=nengo.Ensemble.intercepts.default,
        eval_points=np.array([[-1.0], [1.0]]),
        n_eval_points=None,
        label=label,
    )


def link(pre: object, post: object, matrix: np.ndarray | sparse.spmatrix) -> nengo.Connection:
    """Connect through a dense or sparse matrix, without a synapse."""
    transform = matrix
    if sparse.issparse(matrix) and settings.small_ensembles():
        checks.memory(24 * np.prod(matrix.shape, dtype=float), f"a dense {matrix.shape} map")
        transform = sparse.csr_matrix(matrix).toarray()
    elif sparse.issparse(matrix):
        transform = nengo.Sparse(matrix.shape, init=matrix)
    return nengo.Connection(pre, post, transform=transform, synapse=None)


def _exact(groups: list[Group]) -> object:
    ends = np.cumsum([group.channels for group in groups])[:-1]

    def compute(t: float, x: np.ndarray) -> np.ndarray:
        parts = zip(groups, np.split(x, ends), strict=True)
        return np.concatenate([group.target.exact(part) for group, part in parts])

    return compute
