"""Fuses each neuron operator with the linear maps into and out of it.

The result is a table of populations. A population's neurons read the same few inputs and write the
same few outputs, so encoding, spiking and decoding take one pass and store nothing for each neuron
but its state. An ordinary ensemble is one population. An ensemble wired by sparse maps is cut
wherever the maps' pattern changes, and neighbours with equal weights share one copy of them.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from nengo.builder import Operator, Signal
from nengo.builder.neurons import SimNeurons
from nengo.builder.operator import Copy, DotInc, ElementwiseInc, Reset, SparseDotInc

from spikevsa.backend import equations
from spikevsa.backend.graph import Usage, are_vectors
from spikevsa.backend.lanes import WIDTH
from spikevsa.backend.linear import Terms

# Columns of the population table. WEIGHTS points at rows of padded length: the bias, one row for
# each input, one for each output. CURRENT and SPIKES are arena addresses, or -1 when unused.
KIND, TYPE, SIZE, STATE, WEIGHTS, N_IN, INPUT, N_OUT, OUTPUT, CURRENT, SPIKES = range(11)
LARGEST = 1024  # Neurons in a population, so that one stays in cache and many can be shared out.
_SHORTEST_RUN = 4  # Below this mean population size, sparse rows beat padding.


@dataclass
class _Wiring:
    """A map with the same number of connections at every neuron."""

    signal: Signal
    weights: np.ndarray  # (connections, neurons)
    elements: np.ndarray | None = (
        None  # Of the signal, in the same shape; None means all, in order.
    )
    cuts: Any = ()  # The neurons at which the elements change.


@dataclass
class Group:
    """The populations of one neuron operator."""

    op: Operator
    table: np.ndarray
    reads: list[np.ndarray] = field(default_factory=list)
    writes: list[np.ndarray] = field(default_factory=list)

    def place(self, name: str) -> tuple[int, slice]:
        """Where one of Nengo's state variables lies in a trial's (voltage or hold, neurons)."""
        first, last = self.table[0], self.table[-1]
        return int(name != "voltage"), slice(first[STATE], last[STATE] + last[SIZE])

    def pack(self, name: str, values: np.ndarray) -> np.ndarray:
        """A state variable as the kernels hold it: padded, and as `equations` describes."""
        positions = self._positions()
        packed = np.zeros(positions[-1] + 1)
        if name != "voltage":
            values = np.expm1(np.maximum(values, 0) / self.op.neurons.tau_rc)
        packed[positions] = values
        return packed

    def unpack(self, name: str, packed: np.ndarray) -> np.ndarray:
        """Undo `pack`."""
        values = packed[self._positions()].astype(float)
        return values if name == "voltage" else self.op.neurons.tau_rc * np.log1p(values)

    def _positions(self) -> np.ndarray:
        """Where each of the operator's neurons lies in its `place`."""
        sizes, starts = self.table[:, SIZE], self.table[:, STATE] - self.table[0, STATE]
        shifts = starts - (np.cumsum(sizes) - sizes)
        return np.arange(sizes.sum()) + np.repeat(shifts, sizes)


def is_neurons(op: Operator, usage: Usage, dt: float) -> bool:
    """Whether the kernels have this operator's equations, and nothing else needs its state."""
    if type(op) is not SimNeurons or any(signal.is_view for signal in op.all_signals):
        return False
    state = op.state
    voltage = state["voltage"].initial_value if "voltage" in state else None
    return (
        are_vectors(*op.all_signals)
        and equations.can_compile(op.neurons, dt, voltage)
        and not any(usage.readers[signal] for signal in state.values())
        and all(usage.writers(signal) == [op] and not usage.updaters[signal] for signal in op.sets)
    )


class Fusion:
    """Lowers neuron operators, and notes the linear operators that it absorbs."""

    def __init__(self, ops: list[Operator], usage: Usage, terms: Terms, dtype: Any, fuse: bool):
        self.absorbed: set[Operator] = set()
        self.constants: list[tuple[float, ...]] = []
        self.weights: list[np.ndarray] = []
        self.n_states = 0
        self._n_weights = 0
        self._usage, self._terms, self._dtype = usage, terms, dtype
        # All inputs first: a map between two ensembles can be absorbed by only one of them.
        inputs = [self._inputs(op.J) if fuse else (None, []) for op in ops]
        self.groups = [
            self._group(op, bias, encoders, self._outputs(op.output) if fuse else [])
            for op, (bias, encoders) in zip(ops, inputs, strict=True)
        ]

    def _inputs(self, current: Signal) -> tuple[np.ndarray | None, list[_Wiring]]:
        """The bias (None if the current is still computed elsewhere) and the encoders."""
        usage = self._usage
        if not usage.is_private(current) or usage.updaters[current]:
            return None, []
        encoders = []
        complete = True
        for op in usage.incrementers[current]:
            found = self._trace(op, current)
            complete &= found is not None
            if found is not None:
                encoders += found[0]
                self.absorbed.update(found[1])
        setters = usage.setters[current]
        if complete and len(setters) == 1 and type(setter := setters[0]) is Copy:
            whole = setter.dst is current and setter.src_slice is setter.dst_slice is None
            if whole and setter.src.readonly and setter.src.shape == current.shape:
                self.absorbed.add(setter)
                return self._terms.weights[setter.src], encoders
        return None, encoders

    def _trace(self, op: Operator, target: Signal) -> tuple[list[_Wiring], list[Operator]] | None:
        """Express an increment as encoders, with the operators they replace, if possible."""
        usage = self._usage
        if not usage.is_linear(op) or op.incs != [target]:
            return None
        if type(op) in (DotInc, SparseDotInc):
            feeders = usage.writers(op.X)
            if len(feeders) == 1 and _is_zeroing(feeders[0]) and usage.is_affine(op.X):
                return [], [op]
            wiring = _wiring(op.X, self._terms.weights[op.A])
            return None if wiring is None else ([wiring], [op])
        if type(op) is Copy and not (op.src_slice is op.dst_slice is None):
            return None
        source = op.reads[-1]
        if source.shape != target.shape or not (
            usage.is_private(source) and usage.is_affine(source)
        ):
            return None
        replaced = [op, *usage.setters[source]]
        traced = [self._trace(feeder, source) for feeder in usage.incrementers[source]]
        if not all(map(_is_zeroing, replaced[1:])) or None in traced:
            return None
        encoders = []
        for wirings, ops in filter(None, traced):
            encoders += wirings
            replaced += ops
        if type(op) is ElementwiseInc:
            for wiring in encoders:
                wiring.weights = wiring.weights * self._terms.weights[op.A]
        return encoders, replaced

    def _outputs(self, spikes: Signal) -> list[tuple[Operator, _Wiring]]:
        decoders = []
        for op in self._usage.readers[spikes]:
            is_map = type(op) in (DotInc, SparseDotInc) and op.X is spikes
            if is_map and op not in self.absorbed and self._usage.is_affine(op.Y):
                matrix = self._terms.weights[op.A].T
                if (wiring := _wiring(op.Y, matrix)) is not None:
                    decoders.append((op, wiring))
                    self.absorbed.add(op)
        return decoders

    def _group(
        self,
        op: Operator,
        bias: np.ndarray | None,
        encoders: list[_Wiring],
        outputs: list[tuple[Operator, _Wiring]],
    ) -> Group:
        terms, n = self._terms, op.J.size
        decoders = [wiring for _, wiring in outputs]
        rows = [np.zeros((1, n)) if bias is None else bias[None]]
        rows += [wiring.weights for wiring in encoders + decoders]
        weights = np.concatenate(rows, dtype=self._dtype)
        starts = _cut(n, encoders + decoders, LARGEST if len(weights) <= 64 else LARGEST // 8)
        sizes = np.diff(starts, append=n)
        padded = -(-sizes // WIDTH) * WIDTH
        sources, targets = self._addresses(encoders, starts), self._addresses(decoders, starts)
        inputs, decoded = terms.gather(sources), terms.arena.allocate(targets.size)
        terms.add(targets.ravel(), decoded)

        table = np.full((len(starts), SPIKES + 1), -1)
        table[:, KIND], table[:, TYPE] = equations.KINDS[type(op.neurons)], len(self.constants)
        table[:, SIZE], table[:, STATE] = sizes, self.n_states + np.cumsum(padded) - padded
        table[:, WEIGHTS] = self._pack(weights, starts, sizes)
        table[:, N_IN], table[:, N_OUT] = sources.shape[1], targets.shape[1]
        table[:, INPUT] = inputs[:: sources.shape[1]] if inputs.size else 0
        table[:, OUTPUT] = decoded[:: targets.shape[1]] if decoded.size else 0
        self.constants.append(equations.constants(op.neurons, terms.dt))
        self.n_states += int(padded.sum())

        group = Group(op, table, [inputs], [decoded])
        if bias is None:
            group.reads.append(terms.arena[op.J])
            table[:, CURRENT] = group.reads[-1][starts]
        if not outputs or len(outputs) < len(self._usage.readers[op.output]):
            group.writes.append(terms.arena[op.output])
            table[:, SPIKES] = group.writes[-1][starts]
        return group

    def _addresses(self, wirings: list[_Wiring], starts: np.ndarray) -> np.ndarray:
        """What each population is connected to: (populations, connections)."""
        columns = [np.zeros((len(starts), 0), int)]
        for wiring in wirings:
            addresses = self._terms.arena[wiring.signal]
            if wiring.elements is None:
                columns.append(addresses[None].repeat(len(starts), axis=0))
            else:
                columns.append(addresses[wiring.elements[:, starts].T])
        return np.concatenate(columns, axis=1)

    def _pack(self, weights: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Store each population's padded weights, and return their offsets."""
        offsets = np.empty_like(starts)
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(sizes)) + 1), len(sizes)]):
            count, size = last - first, sizes[first]
            run = weights[:, starts[first] : starts[first] + count * size]
            run = run.reshape(len(weights), count, size)
            fresh = np.ones(count, bool)
            fresh[1:] = (run[:, 1:] != run[:, :-1]).any(axis=(0, 2))
            packed = np.zeros((fresh.sum(), len(weights), -(-size // WIDTH) * WIDTH), self._dtype)
            packed[..., :size] = run[:, fresh].swapaxes(0, 1)
            offsets[first:last] = self._n_weights + (np.cumsum(fresh) - 1) * packed[0].size
            self.weights.append(packed.ravel())
            self._n_weights += packed.size
        return offsets


def _is_zeroing(op: Operator) -> bool:
    return type(op) is Reset and op.value == 0


def _wiring(signal: Signal, matrix: Any) -> _Wiring | None:
    """Describe a (neurons, elements) matrix, unless it is sparse with no runs of one pattern."""
    if isinstance(matrix, np.ndarray):
        return _Wiring(signal, matrix.T)
    matrix = matrix.tocsr()
    n, counts = matrix.shape[0], np.diff(matrix.indptr)
    if counts[0] == 0 or (counts != counts[0]).any():
        return None
    elements = matrix.indices.reshape(n, -1).T
    cuts = np.flatnonzero((elements[:, 1:] != elements[:, :-1]).any(axis=0)) + 1
    if (len(cuts) + 1) * _SHORTEST_RUN > n:
        return None
    return _Wiring(signal, matrix.data.reshape(n, -1).T, elements, cuts)


def _cut(n: int, wirings: list[_Wiring], largest: int) -> np.ndarray:
    """The first neuron of each population."""
    cuts = [wiring.cuts for wiring in wirings if len(wiring.cuts)]
    if not cuts:
        return np.arange(0, n, largest)
    starts = np.unique(np.concatenate([[0], *cuts]))
    pieces = -(-np.diff(starts, append=n) // largest)
    within = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    return np.repeat(starts, pieces) + within * largest
