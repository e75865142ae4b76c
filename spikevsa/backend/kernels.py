"""The compiled CPU loop that steps through a plan.

One interpreter serves every model, so it is compiled once and cached. The calling thread runs the
steps. It offers each large stage's tasks to helper threads, but never waits for a helper that has
not taken one.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import uintp

from spikevsa.backend import equations
from spikevsa.backend.control import (
    DONE,
    FEED_ADDRESS,
    FEED_SIZE,
    NOT_FINITE,
    STAGE,
    START,
    STEP,
    STOP,
    WAITING,
    feed_offset,
)
from spikevsa.backend.fusion import (
    CURRENT,
    INPUT,
    KIND,
    N_IN,
    N_OUT,
    OUTPUT,
    SIZE,
    SPIKES,
    STATE,
    TYPE,
    WEIGHTS,
)
from spikevsa.backend.jit import cached
from spikevsa.backend.lanes import (
    WIDTH,
    atomic_add,
    atomic_max,
    atomic_read,
    atomic_swap,
    load,
    store,
    total,
    zeros,
)

ROWS, POPULATIONS, TILES = range(3)  # Kinds of task.
TILE = 4 * WIDTH  # Rows of a dense matrix that are accumulated in registers together.
TILE_COLUMNS = 1024  # Columns of a tile that stay in cache while every trial uses them.
GROUP = 4  # Trials of a batch that share each load of a dense matrix's weights.
LINE = 16  # int64s between counters that different threads write.

# Entries of ``Program.sharing``, by which threads share the work.
TICKET, FINISHED, RUNNING = range(LINE, 4 * LINE, LINE)
ALONE, CLAIMS = RUNNING + 1, 4 * LINE
_PATIENCE = 1_000_000  # Idle polls, well under a millisecond, after which a helper leaves.


class Program(NamedTuple):
    """A plan and its state, as arrays."""

    control: np.ndarray
    sharing: np.ndarray
    stages: np.ndarray  # (first task, last task, shared with helpers, followed by Python)
    tasks: np.ndarray  # (kind, first, last)
    arena: np.ndarray  # (trials, addresses)
    row_starts: np.ndarray
    row_sources: np.ndarray
    row_weights: np.ndarray
    row_targets: np.ndarray
    populations: np.ndarray
    weights: np.ndarray
    constants: np.ndarray
    state: np.ndarray  # (trials, voltage or hold, padded neurons)
    tiles: np.ndarray  # (offset, rows, columns, source, target)
    tile_weights: np.ndarray
    scratch: np.ndarray  # (threads, largest population)
    columns: np.ndarray  # (threads, groups, a count and then offsets into a tile)
    packed: np.ndarray  # (threads, groups, columns, trials in a group)
    feeds: np.ndarray  # These three are from `feed_tables`.
    feed_times: np.ndarray
    feed_values: np.ndarray
    probed: np.ndarray
    record: np.ndarray  # (steps, trials, probed)
    time: int
    dt: float


# Without reference counting, threads can pass arrays around without contending for their counts.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
_kernel = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
_step_neurons = numba.njit(inline="always")(equations.step_neurons)
_feed_offset = _kernel(feed_offset)


@_kernel
def _rows(p: Program, first: int, last: int) -> None:
    starts, sources, weights, targets = p.row_starts, p.row_sources, p.row_weights, p.row_targets
    check = 0.0
    for trial in range(len(p.arena)):
        x = p.arena[trial]
        for row in range(uintp(first), uintp(last)):
            value = 0.0
            term, end = starts[row], starts[row + uintp(1)]
            while term < end:
                value += weights[term] * x[sources[term]]
                term += uintp(1)
            x[targets[row]] = value
            if value - value != 0.0:
                check = value
    if check != 0.0:
        p.control[NOT_FINITE] = 1


@numba.njit(inline="always")
def _sweep(kind: int, arrays: Any, offsets: Any, padded: int, lead: Any, constants: Any) -> Any:
    """Add a population's first input to its currents, step it, and decode its first output."""
    currents, weights, voltages, holds, activities = arrays
    current, encoder, decoder, state = offsets
    a, b, c = constants
    decoded, i = zeros(weights), 0
    while i < padded:
        driven = load(currents, current + i) + load(weights, encoder + i) * lead
        activity, voltage, hold = _step_neurons(
            kind, driven, load(voltages, state + i), load(holds, state + i), a, b, c
        )
        store(voltages, state + i, voltage)
        store(holds, state + i, hold)
        store(activities, i, activity)
        decoded = decoded + activity * load(weights, decoder + i)
        i += WIDTH
    return total(decoded)


@_kernel
def _encode(p: Program, index: int, trial: int, padded: int, buffer: np.ndarray) -> None:
    """Fill the buffer with a population's currents, apart from its first input."""
    row, x = p.populations[index], p.arena[trial]
    for i in range(0, padded, WIDTH):
        store(buffer, i, load(p.weights, row[WEIGHTS] + i))
    if row[CURRENT] >= 0:
        for i in range(uintp(row[SIZE])):
            buffer[i] = x[uintp(row[CURRENT]) + i]
    for k in range(1, row[N_IN]):
        value, encoder, i = x[uintp(row[INPUT] + k)], row[WEIGHTS] + (1 + k) * padded, 0
        while value != 0 and i < padded:
            store(buffer, i, load(buffer, i) + load(p.weights, encoder + i) * value)
            i += WIDTH


@_kernel
def _decode(p: Program, index: int, trial: int, padded: int, buffer: np.ndarray) -> None:
    """Turn the buffer's activities into a population's further outputs, and its spikes."""
    row, x = p.populations[index], p.arena[trial]
    scale = p.constants[row[TYPE], 0]
    for k in range(1, row[N_OUT]):
        decoded, decoder, i = zeros(buffer), row[WEIGHTS] + (1 + row[N_IN] + k) * padded, 0
        while i < padded:
            decoded = decoded + load(buffer, i) * load(p.weights, decoder + i)
            i += WIDTH
        x[uintp(row[OUTPUT] + k)] = total(decoded) * scale
    if row[SPIKES] >= 0:
        for i in range(uintp(row[SIZE])):
            x[uintp(row[SPIKES]) + i] = buffer[i] * scale


@_kernel
def _populations(p: Program, first: int, last: int, buffer: np.ndarray) -> None:
    weights, cast = p.weights, p.weights.dtype.type
    for trial in range(len(p.arena)):
        x, voltages, holds = p.arena[trial], p.state[trial, 0], p.state[trial, 1]
        for index in range(first, last):
            row = p.populations[uintp(index)]
            bias, n_in, n_out = row[WEIGHTS], row[N_IN], row[N_OUT]
            padded, own = (row[SIZE] + WIDTH - 1) & -WIDTH, p.constants[uintp(row[TYPE])]
            currents, current = weights, bias
            if n_in > 1 or row[CURRENT] >= 0:
                _encode(p, index, trial, padded, buffer)
                currents, current = buffer, 0
            # Without an input or an output, the bias stands in for its weights and is ignored.
            lead = cast(x[uintp(row[INPUT])]) if n_in else cast(0)
            encoder, decoder = (
                bias + min(n_in, 1) * padded,
                bias + min(n_out, 1) * (1 + n_in) * padded,
            )
            arrays = currents, weights, voltages, holds, buffer
            offsets = current, encoder, decoder, row[STATE]
            constants = cast(own[1]), cast(own[2]), cast(own[3])
            if (
                row[KIND] == equations.LIF
            ):  # A constant kind gives the usual case a loop of its own.
                decoded = _sweep(equations.LIF, arrays, offsets, padded, lead, constants)
            else:
                decoded = _sweep(row[KIND], arrays, offsets, padded, lead, constants)
            if n_out:
                x[uintp(row[OUTPUT])] = decoded * own[0]
            if n_out > 1 or row[SPIKES] >= 0:
                _decode(p, index, trial, padded, buffer)


@numba.njit(inline="always")
def _deliver(x: np.ndarray, tile: np.ndarray, sums: np.ndarray, add: bool) -> None:
    target = uintp(tile[4])
    for i in range(uintp(tile[1])):
        x[target + i] = sums[i] + (x[target + i] if add else 0.0)


@_kernel
def _tiles(p: Program, first: int, last: int, buffer: np.ndarray) -> None:
    weights = p.tile_weights
    for index in range(first, last):
        tile = p.tiles[index]
        offset, columns, source = tile[0], tile[2], tile[3]
        for start in range(0, columns, TILE_COLUMNS):
            for trial in range(len(p.arena)):
                x = p.arena[trial]
                a = b = c = d = zeros(weights)
                for column in range(start, min(start + TILE_COLUMNS, columns)):
                    value = x[uintp(source + column)]
                    if value != 0:  # Spikes are mostly zero, and their columns are never read.
                        at = offset + column * TILE
                        a = a + load(weights, at) * value
                        b = b + load(weights, at + WIDTH) * value
                        c = c + load(weights, at + 2 * WIDTH) * value
                        d = d + load(weights, at + 3 * WIDTH) * value
                store(buffer, 0, a)
                store(buffer, WIDTH, b)
                store(buffer, 2 * WIDTH, c)
                store(buffer, 3 * WIDTH, d)
                _deliver(x, tile, buffer, start > 0)


@_kernel
def _pack_columns(p: Program, source: int, count: int, thread: int) -> None:
    """For each group of trials, list the columns at which any is not zero, with their values."""
    last = len(p.arena) - 1
    for group in range(p.columns.shape[1]):
        columns, values, trial = p.columns[thread, group], p.packed[thread, group], GROUP * group
        a, b = p.arena[trial], p.arena[min(trial + 1, last)]
        c, d = p.arena[min(trial + 2, last)], p.arena[min(trial + 3, last)]
        n = 0
        for i in range(uintp(source), uintp(source + count)):
            if (a[i] != 0) | (b[i] != 0) | (c[i] != 0) | (d[i] != 0):
                row = values[uintp(n)]
                row[0], row[1], row[2], row[3] = a[i], b[i], c[i], d[i]
                n += 1
                columns[uintp(n)] = (i - uintp(source)) * uintp(TILE)
        columns[0] = n


@_kernel
def _multiply_packed(p: Program, index: int, start: int, thread: int) -> None:
    """Multiply part of a tile by the packed columns, with a group's sums held in registers."""
    weights, buffer, tile = p.tile_weights, p.scratch[thread], p.tiles[index]
    for group in range(p.columns.shape[1]):
        columns, values = p.columns[thread, group], p.packed[thread, group]
        if start and not columns[0]:
            continue
        for band in range(0, tile[1], WIDTH):
            a = b = c = d = zeros(weights)
            offset = tile[0] + start * TILE + band
            for i in range(uintp(columns[0])):
                lanes, row = load(weights, offset + columns[i + uintp(1)]), values[i]
                a, b = a + lanes * row[0], b + lanes * row[1]
                c, d = c + lanes * row[2], d + lanes * row[3]
            store(buffer, band, a)
            store(buffer, band + TILE, b)
            store(buffer, band + 2 * TILE, c)
            store(buffer, band + 3 * TILE, d)
        for trial in range(GROUP * group, min(GROUP * (group + 1), len(p.arena))):
            _deliver(p.arena[trial], tile, buffer[trial % GROUP * TILE :], start > 0)


@_kernel
def _batched_tiles(p: Program, first: int, last: int, thread: int) -> None:
    while first < last:
        columns, source, end = p.tiles[first, 2], p.tiles[first, 3], first
        while end < last and p.tiles[end, 3] == source:
            end += 1
        for start in range(0, columns, TILE_COLUMNS):
            _pack_columns(p, source + start, min(TILE_COLUMNS, columns - start), thread)
            for index in range(first, end):
                _multiply_packed(p, index, start, thread)
        first = end


@_kernel
def _run_task(p: Program, task: int, thread: int) -> None:
    kind, first, last = p.tasks[task, 0], p.tasks[task, 1], p.tasks[task, 2]
    if kind == ROWS:
        _rows(p, first, last)
    elif kind == POPULATIONS:
        _populations(p, first, last, p.scratch[thread])
    elif len(p.arena) > 2:
        _batched_tiles(p, first, last, thread)
    else:
        _tiles(p, first, last, p.scratch[thread])


@_kernel
def _share_stage(p: Program, ticket: int, thread: int) -> None:
    """Run a thread's own share of a stage, which stays in its cache; then others', from the end."""
    stage, threads = ticket % len(p.stages), len(p.scratch)
    first, count = p.stages[stage, 0], p.stages[stage, 1] - p.stages[stage, 0]
    finished = 0
    for turn in range(threads):
        owner = (thread + turn) % threads
        low, high = first + count * owner // threads, first + count * (owner + 1) // threads
        for i in range(high - low):
            task = high - 1 - i if turn else low + i
            if atomic_max(p.sharing, CLAIMS + task * LINE, ticket) >= ticket:
                break
            _run_task(p, task, thread)
            finished += 1
    if finished:
        atomic_add(p.sharing, FINISHED, finished)


@_kernel
def _begin_step(p: Program) -> None:
    p.control[STEP] += 1
    time = p.control[STEP] * p.dt
    for trial in range(len(p.arena)):
        x = p.arena[trial]
        x[p.time] = time
        for index in range(len(p.feeds)):
            address, size = p.feeds[index, FEED_ADDRESS], p.feeds[index, FEED_SIZE]
            at = _feed_offset(p.feeds, p.feed_times, index, time - p.dt, trial)
            for i in range(uintp(size)):
                x[uintp(address) + i] = p.feed_values[uintp(at) + i]


@cached(nogil=True, **_OPTIONS)
def run(p: Program, thread: int) -> int:
    """As thread 0, step until STOP or until Python is due, and return WAITING. Otherwise, help."""
    control, sharing = p.control, p.sharing
    if thread:
        seen = idle = 0
        while idle < _PATIENCE and not atomic_read(sharing, ALONE):
            ticket = atomic_read(sharing, TICKET)
            if ticket != seen:
                _share_stage(p, ticket, thread)
                seen, idle = ticket, 0
            elif not atomic_read(sharing, RUNNING):
                idle += 1
        return 0

    sharing[RUNNING] = 1
    while not control[WAITING]:
        if control[STEP] == control[DONE]:
            if control[DONE] >= control[STOP]:
                break
            _begin_step(p)
            control[STAGE] = 0
        stage = control[STAGE]
        if stage < len(p.stages):
            first, last = p.stages[stage, 0], p.stages[stage, 1]
            if p.stages[stage, 2]:
                ticket = (sharing[TICKET] // len(p.stages) + 1) * len(p.stages) + stage
                sharing[FINISHED] = 0
                atomic_swap(sharing, TICKET, ticket)
                _share_stage(p, ticket, thread)
                while atomic_read(sharing, FINISHED) < last - first:
                    pass
            else:
                for task in range(first, last):
                    _run_task(p, task, thread)
            control[STAGE] = stage + 1
            control[WAITING] = (stage + 1) * p.stages[stage, 3]
        elif control[NOT_FINITE]:
            break
        else:
            for trial in range(len(p.arena)):
                x, record = p.arena[trial], p.record[control[DONE] - control[START], trial]
                for i in range(uintp(len(p.probed))):
                    record[i] = x[p.probed[i]]
            control[DONE] += 1
    atomic_swap(sharing, RUNNING, 0)
    return control[WAITING]
