"""Packs a plan for the CPU kernels, and shares its stages out between threads."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise

import numba
import numpy as np

from spikevsa.backend import fusion, kernels
from spikevsa.backend.control import Feed, feed_tables
from spikevsa.backend.engine import Engine, check_main_memory
from spikevsa.backend.lanes import WIDTH
from spikevsa.backend.linear import DenseMap
from spikevsa.backend.pace import Pace
from spikevsa.backend.plan import Plan

# Rough costs in nanoseconds. They decide only how work is split.
_TERM, _ROW, _POPULATION, _NEURON, _WEIGHT = 0.5, 0.7, 8.0, 0.2, 0.05
_WORTH_A_THREAD = 3000.0
_BETWEEN_RETURNS = 5e7  # Python sees Ctrl-C and draws progress this often.
_TASKS_PER_THREAD = 3


class CpuEngine(Engine):
    """Runs a plan in compiled code on up to ``threads`` threads."""

    def __init__(self, plan: Plan, trials: int, threads: int | None) -> None:
        check_main_memory(trials, plan.initial.nbytes + plan.state_bytes)
        self._most_threads = threads or numba.config.NUMBA_NUM_THREADS
        self._state = aligned((trials, 2, plan.n_states), plan.dtype)
        self._feeds = feed_tables([])
        nanoseconds = trials * sum(costs.sum() for stage in _work(plan) for _, _, costs in stage)
        super().__init__(plan, trials, int(_BETWEEN_RETURNS / (nanoseconds + 1e4)))
        self._pack(plan)

    def load(self, plan: Plan) -> None:
        super().load(plan)
        self.close()
        self._pack(plan)

    def _pack(self, plan: Plan) -> None:
        """Make the program, and the helper threads that run it."""
        trials, work = len(self.arena), _work(plan)
        dense = [dense for stage in plan.stages for dense in stage.dense]
        tiles, tile_weights = _tile(dense, plan.dtype)
        totals = [trials * sum(costs.sum() for _, _, costs in stage) for stage in work]
        useful = int(max(totals, default=0) // _WORTH_A_THREAD)
        threads = max(1, min(self._most_threads, useful))

        stages = []
        tasks: list[tuple[int, int, int]] = []
        for stage, parts, total in zip(plan.stages, work, totals, strict=True):
            shared = threads > 1 and total >= 2 * _WORTH_A_THREAD
            new = _split(parts, threads if shared else 1, total / trials)
            stages.append((len(tasks), len(tasks) + len(new), shared, bool(stage.python)))
            tasks += new

        weights = aligned(plan.weights.shape, plan.dtype)
        weights[:] = plan.weights
        groups = threads, -(-trials // kernels.GROUP) if dense else 0
        self._program = kernels.Program(
            self.control,
            np.zeros(kernels.CLAIMS + len(tasks) * kernels.LINE, np.int64),
            np.array(stages, np.int64).reshape(-1, 4),
            np.array(tasks, np.int64).reshape(-1, 3),
            self.arena,
            plan.rows.indptr.astype(np.uintp),
            plan.rows.indices.astype(np.uint32),
            plan.rows.data,
            plan.targets.astype(np.uint32),
            plan.populations,
            weights,
            plan.constants,
            self._state,
            tiles,
            tile_weights,
            aligned((threads, fusion.LARGEST), plan.dtype),
            np.zeros((*groups, 1 + kernels.TILE_COLUMNS), np.int32),
            aligned((*groups, kernels.TILE_COLUMNS, kernels.GROUP), plan.dtype),
            *self._feeds,
            self.probed,
            self.record,
            plan.time,
            plan.dt,
        )
        # Calling the compiled function directly spares each call the typing of its arguments.
        self._run = kernels.run.compile((numba.typeof(self._program), numba.intp))
        self._pool = ThreadPoolExecutor(threads, "spikevsa")
        self._helpers: dict[int, Future | None] = dict.fromkeys(range(1, threads))
        self._pace = Pace(threads)

    def advance(self, steps: int) -> None:
        start = time.perf_counter()
        super().advance(steps)
        if self._helpers:
            self._pace.note(steps, time.perf_counter() - start)
            self._program.sharing[kernels.ALONE] = not self._pace.helped

    def resume(self) -> int:
        for thread, helper in self._helpers.items() if self._pace.helped else ():
            if helper is None or helper.done():
                self._helpers[thread] = self._pool.submit(self._run, self._program, thread)
        return self._run(self._program, 0)

    def feed(self, feeds: list[Feed]) -> None:
        self._feeds = table, times, values = feed_tables(feeds)
        self._program = self._program._replace(feeds=table, feed_times=times, feed_values=values)

    def restore(self, addresses: slice) -> None:
        self.arena[:, addresses] = self.plan.initial[addresses]

    def read_state(self, index: tuple) -> np.ndarray:
        return self._state[index].copy()

    def write_state(self, index: tuple | slice, values: np.ndarray) -> None:
        self._state[index] = values

    def close(self) -> None:
        self._pool.shutdown(wait=False)


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    size = int(np.prod(shape))
    padded = np.zeros(size + WIDTH, dtype)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + size].reshape(shape)


Part = tuple[int, int, np.ndarray]  # A kind of task, its first item, and each item's cost.


def _work(plan: Plan) -> list[list[Part]]:
    """The parts of each stage."""
    rows = _ROW + _TERM * np.diff(plan.rows.indptr)
    table = plan.populations
    stored = (table[:, [fusion.CURRENT, fusion.SPIKES]] >= 0).sum(axis=1)
    passes = table[:, fusion.N_IN] + table[:, fusion.N_OUT] + 2 * stored
    populations = _POPULATION + table[:, fusion.SIZE] * (_NEURON + _WEIGHT * passes)
    shapes = [dense.matrix.shape for stage in plan.stages for dense in stage.dense]
    columns = [n_in for n_out, n_in in shapes for _ in range(0, n_out, kernels.TILE)]
    products = np.array(columns) * kernels.TILE * _WEIGHT
    work, tile = [], 0
    for stage in plan.stages:
        n_tiles = sum(-(-len(dense.matrix) // kernels.TILE) for dense in stage.dense)
        spans = (
            (kernels.ROWS, stage.rows, rows),
            (kernels.POPULATIONS, stage.populations, populations),
            (kernels.TILES, range(tile, tile + n_tiles), products),
        )
        work.append([(kind, s.start, costs[s.start : s.stop]) for kind, s, costs in spans if s])
        tile += n_tiles
    return work


def _split(parts: list[Part], threads: int, total: float) -> list[tuple[int, int, int]]:
    """Tasks in the order of their owners, who each get the same number and an equal cost."""
    shares: list[list[tuple[int, int, int]]] = [[] for _ in range(threads)]
    for kind, first, costs in parts:
        each = max(1, round(_TASKS_PER_THREAD * costs.sum() / total)) if threads > 1 else 1
        middles = (np.cumsum(costs) - costs / 2) / costs.sum()
        bounds = first + np.searchsorted(middles, np.linspace(0, 1, each * threads + 1))
        for index, (low, high) in enumerate(pairwise(bounds)):
            shares[index // each].append((kind, low, high))
    return [task for share in shares for task in share]


def _tile(maps: list[DenseMap], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Cut dense matrices into bands of rows, each stored column by column."""
    bands = [
        (dense, start) for dense in maps for start in range(0, len(dense.matrix), kernels.TILE)
    ]
    weights = aligned((sum(dense.matrix.shape[1] for dense, _ in bands), kernels.TILE), dtype)
    table, column = np.zeros((len(bands), 5), np.int64), 0
    for row, (dense, start) in zip(table, bands, strict=True):
        band = dense.matrix[start : start + kernels.TILE]
        weights[column : column + band.shape[1], : len(band)] = band.T
        row[:] = column * kernels.TILE, *band.shape, dense.source, dense.target + start
        column += band.shape[1]
    return table, weights.ravel()
