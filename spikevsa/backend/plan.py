"""Turns a built Nengo model into a plan: flat tables that the kernels step through.

Operators are recognised by exact type and by pattern. Whatever is not recognised keeps Nengo's own
step function, so every model has a plan.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import nengo
import numpy as np
from nengo.builder import Model, Operator, Signal
from nengo.builder.operator import TimeUpdate
from nengo.builder.probe import SimProbe
from nengo.builder.processes import SimProcess
from nengo.exceptions import SignalError
from nengo.utils.graphs import toposort
from nengo.utils.simulator import operator_dependency_graph
from scipy import sparse

from spikevsa.backend import fusion
from spikevsa.backend.control import Feed
from spikevsa.backend.graph import Arena, Usage, are_vectors
from spikevsa.backend.linear import DenseMap, Terms, inline, is_filter, join
from spikevsa.backend.schedule import PHASE, CycleError, Schedule
from spikevsa.backend.weights import Weights


@dataclass
class Stage:
    """Compiled work that can run in any order, then Python operators that run in this order."""

    rows: range = range(0)
    populations: range = range(0)
    dense: list[DenseMap] = field(default_factory=list)
    python: list[Operator] = field(default_factory=list)


class Plan:
    """One step of a model, as stages over one arena of signals.

    ``fuse`` lets signals that nothing observes disappear, apart from those ``kept``.
    ``compile_ops=False`` leaves every operator to Python, in Nengo's order.
    """

    def __init__(
        self,
        model: Model,
        dtype: Any,
        fuse: bool,
        compile_ops: bool,
        fixed: Weights | None = None,
        kept: Sequence[Signal] = (),
    ) -> None:
        self.dt, self.dtype, self.fixed = model.dt, np.dtype(dtype), fixed or Weights()
        self._arguments = model, dtype, fuse, compile_ops
        self.arena = arena = Arena()
        self.feeds: list[Feed] = []
        self.python: list[Operator] = []
        self.time = int(arena[model.time][0] if compile_ops else arena.allocate(1)[0])

        usage, terms = Usage(model.operators), Terms(arena, model.dt, self.fixed)
        candidates = model.operators if compile_ops else []
        neurons = [op for op in candidates if fusion.is_neurons(op, usage, model.dt)]
        fused = fusion.Fusion(neurons, usage, terms, dtype, fuse)
        self.groups = fused.groups
        self.fused = {s for op in [*fused.absorbed, *neurons] for s in op.sets + op.incs}
        if compile_ops:
            self._lower(model, usage, terms, fused.absorbed.union(neurons))
            self.fused -= {signal for op in self.python for signal in op.all_signals}
        else:
            self.python = [op for op in step_order(model) if type(op) is not SimProbe]

        # Probes of signals outside the arena, such as learned weights, are read from Python.
        probed = {probe: model.sig[probe]["in"] for probe in model.probes}
        self.probes = {
            probe: arena[signal]
            for probe, signal in probed.items()
            if compile_ops and are_vectors(signal)
        }
        for owner, signals in model.sig.items():  # ``inputs`` can replace any constant Node.
            if is_constant(owner) and are_vectors(signals["out"]):
                arena[signals["out"]]
        self.initial = arena.initial_values()
        self.n_states = fused.n_states
        self.state_bytes = 2 * self.n_states * self.dtype.itemsize  # In one trial.
        self.weights = np.concatenate([np.zeros(0, dtype), *fused.weights])
        self.constants = np.array(fused.constants).reshape(-1, 4)
        self._arrange(usage, terms, fuse, compile_ops, kept)

    def again(self, kept: Sequence[Signal]) -> "Plan":
        """The plan for the weights as they are now. Signals and neurons stay where they were."""
        plan = Plan(*self._arguments, self.fixed, kept)
        if plan.arena.starts != self.arena.starts or plan.arena.size != self.arena.size:
            raise SignalError("Only the values of a sparse map can change, not its pattern.")
        return plan

    def _lower(self, model: Model, usage: Usage, terms: Terms, done: set[Operator]) -> None:
        for op in model.operators:
            is_clock = type(op) is TimeUpdate and op.time is model.time
            if op in done or is_clock or type(op) is SimProbe:
                continue
            if usage.is_linear(op) and usage.is_affine((op.sets or op.incs)[0]):
                terms.add_operator(op)
            elif is_filter(op) and not usage.writers(op.output):
                terms.add_filter(op)
            elif _is_presenter(op) and usage.writers(op.output) == [op]:
                values = op.process.inputs.reshape(-1, 1, op.output.size)
                address = self.arena[op.output][0]
                self.feeds.append(Feed(address, values, op.process.presentation_time))
            else:
                self.python.append(op)
                if (op.sets or op.incs) and any(
                    other is not op and type(other) is not SimProbe
                    for signal in op.updates
                    for other in usage.readers[signal.base] + usage.writers(signal)
                ):
                    raise CycleError  # It cannot wait for the end of the step, nor run before it.

    def _arrange(
        self, usage: Usage, terms: Terms, fuse: bool, compile_ops: bool, kept: Sequence[Signal]
    ) -> None:
        """Simplify the rows, and sort all the work into stages."""
        arena, schedule = self.arena, Schedule(self.arena)
        group_nodes = [schedule.add_kernel(group.reads, group.writes) for group in self.groups]
        dense_nodes = [
            schedule.add_kernel(
                [dense.source + np.arange(dense.matrix.shape[1])],
                [dense.target + np.arange(dense.matrix.shape[0])],
            )
            for dense in terms.dense
        ]
        python_nodes = schedule.add_python(self.python) if compile_ops else []

        matrix, is_row = terms.matrix(), self._mask(terms.results)
        schedule.levels(matrix, is_row)  # Substitution would never end on a cycle.
        unread = [base for base in arena.starts if not usage.readers[base]]
        observed = self._mask([
            *terms.slots,
            *self.probes.values(),
            *self.resident(list(kept)),
            *(addresses for group in self.groups for addresses in group.reads),
            *self.resident(unread + [signal for op in self.python for signal in op.all_signals]),
        ])  # fmt: skip
        matrix, self.removed = inline(matrix, is_row & ~observed & fuse)
        is_row &= ~self.removed
        if fuse:
            observed[matrix.indices] = True
            self._drop_unread_spikes(observed)

        following, states = (join(latch[i] for latch in terms.latches) for i in range(2))
        updated = self.resident([signal for op in self.python for signal in op.updates])
        latches, in_place = _latches(matrix, following, states, self._mask([states, *updated]))
        is_row[in_place] = False
        levels = schedule.levels(matrix, is_row)

        # Updates come after every read: Python's first, since they may read synapses' outputs.
        end = (levels.max() // PHASE + 1) * PHASE
        python_levels = [
            end + levels[node] // PHASE if op.updates and not (op.sets or op.incs) else levels[node]
            for op, node in zip(self.python, python_nodes, strict=False)
        ] or list(range(len(self.python)))
        rows = np.flatnonzero(is_row)
        rows = rows[
            np.lexsort((matrix.getnnz(axis=1)[rows], levels[rows]))
        ]  # Even loops run faster.
        self.rows = sparse.vstack([matrix[rows], latches], format="csr")
        self.targets = join([rows, states])
        row_levels = join([levels[rows], np.full(len(states), end + PHASE)])

        order = np.argsort(levels[group_nodes], kind="stable")
        tables = [self.groups[i].table for i in order]
        self.populations = np.concatenate([np.zeros((0, fusion.SPIKES + 1), int), *tables])
        population_levels = np.repeat(levels[group_nodes][order], [len(table) for table in tables])

        stages: dict[int, Stage] = defaultdict(Stage)
        for level, span in _spans(row_levels):
            stages[level].rows = span
        for level, span in _spans(population_levels):
            stages[level].populations = span
        for level, dense in zip(levels[dense_nodes], terms.dense, strict=True):
            stages[level].dense.append(dense)
        for level, op in zip(python_levels, self.python, strict=True):
            stages[level].python.append(op)
        self.stages = _merge_python([stages[level] for level in sorted(stages)])

    def _drop_unread_spikes(self, is_read: np.ndarray) -> None:
        """Store spikes only for the populations that a raster, say, samples."""
        for table in (group.table for group in self.groups if group.table[0, fusion.SPIKES] >= 0):
            starts, sizes = table[:, fusion.SPIKES], table[:, fusion.SIZE]
            span = slice(starts[0], starts[0] + sizes.sum())
            unread = ~np.logical_or.reduceat(is_read[span], starts - starts[0])
            self.removed[span] = np.repeat(unread, sizes)
            starts[unread] = -1

    def initial_state(self) -> np.ndarray:
        """The neurons' state before the first step: (voltage or hold, padded neurons)."""
        state = np.zeros((2, self.n_states), self.dtype)
        for group in self.groups:
            for name, signal in group.op.state.items():
                if signal.initial_value.any():
                    state[group.place(name)] = group.pack(name, signal.initial_value)
        return state

    def resident(self, signals: list[Signal]) -> list[np.ndarray]:
        """The addresses of those signals' bases that live in the arena."""
        bases = dict.fromkeys(signal.base for signal in signals)
        return [self.arena[base] for base in bases if base in self.arena.starts]

    def _mask(self, addresses: list[np.ndarray]) -> np.ndarray:
        mask = np.zeros(self.arena.size, bool)
        mask[join(addresses)] = True
        return mask


def make_plan(model: Model, dtype: Any, fuse: bool) -> Plan:
    """Plan a model. One that the compiler cannot order gets Nengo's order, or Nengo's error."""
    try:
        return Plan(model, dtype, fuse, compile_ops=are_vectors(model.time))
    except CycleError:
        return Plan(model, dtype, fuse, compile_ops=False)


def step_order(model: Model) -> list[Operator]:
    """The order in which ``nengo.Simulator(optimize=False)`` runs the operators."""
    return toposort(operator_dependency_graph(model.operators))


def is_constant(node: Any) -> bool:
    """Whether this is a Node with a fixed output."""
    return isinstance(node, nengo.Node) and isinstance(node.output, np.ndarray)


def _is_presenter(op: Operator) -> bool:
    return (
        type(op) is SimProcess
        and type(op.process) is nengo.processes.PresentInput
        and op.mode == "set"
        and are_vectors(op.output)
        and not op.output.is_view
    )


def _latches(
    matrix: sparse.csr_matrix, following: np.ndarray, states: np.ndarray, changes_late: np.ndarray
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Rows that update synapse states, and the next-value slots that they make unnecessary.

    A state is updated in place unless it depends on another element that changes at the same time.
    """
    rows = matrix[following].tocoo()
    buffered = np.zeros(len(states), bool)
    buffered[rows.row[changes_late[rows.col] & (rows.col != states[rows.row])]] = True
    direct, copies = ~buffered[rows.row], np.flatnonzero(buffered)
    weights = np.append(rows.data[direct], np.ones(len(copies)))
    where = np.append(rows.row[direct], copies), np.append(rows.col[direct], following[copies])
    return sparse.csr_matrix((weights, where), shape=rows.shape), following[~buffered]


def _spans(levels: np.ndarray) -> list[tuple[int, range]]:
    """Each distinct level of a sorted array, with the indices that have it."""
    distinct, starts, counts = np.unique(levels, return_index=True, return_counts=True)
    return [(int(v), range(i, i + n)) for v, i, n in zip(distinct, starts, counts, strict=True)]


def _merge_python(stages: list[Stage]) -> list[Stage]:
    """Attach Python-only stages to the stage before, so that each costs no extra switch."""
    merged: list[Stage] = []
    for stage in stages:
        if merged and not (stage.rows or stage.populations or stage.dense):
            merged[-1].python += stage.python
        else:
            merged.append(stage)
    return merged
