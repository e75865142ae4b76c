"""A plan's state, and how compiled stages and Python operators take turns on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import psutil

from spikevsa.backend.kernels import CLAIMS, DONE, NOT_FINITE, RECORDED, STOP, WAITING
from spikevsa.backend.lanes import WIDTH
from spikevsa.backend.linear import join
from spikevsa.backend.plan import Feed, Plan

_RECORD_VALUES = 1 << 21  # Probe values buffered between returns to the simulator.


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    size = int(np.prod(shape))
    padded = np.zeros(size + WIDTH, dtype)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + size].reshape(shape)


class Engine:
    """Runs a plan for a number of trials. Subclasses supply `resume` and `feed`."""

    def __init__(self, plan: Plan, trials: int, steps_per_call: int, counters: int = 0) -> None:
        needed = trials * (plan.initial.nbytes + 2 * plan.n_states * plan.dtype.itemsize + 4096)
        if trials > 1 and needed > (free := psutil.virtual_memory().available):
            raise MemoryError(
                f"{trials:,} trials need {needed / 1e9:,.1f} GB; {free / 1e9:,.1f} GB is free"
            )
        self.plan = plan
        self.control = np.zeros(CLAIMS + counters, np.int64)
        self.arena = np.tile(plan.initial, (trials, 1))
        self.state = aligned((trials, 2, plan.n_states), plan.dtype)
        self.probed = join(plan.probes.values()).astype(np.uintp)
        room = _RECORD_VALUES // (trials * len(self.probed) + 1)
        self.record = np.empty((max(1, min(room, steps_per_call)), trials, len(self.probed)))
        self.python: list[list[Callable[[], None]]] = []  # Step functions for each stage.
        self._next_function = 0
        if plan.python:  # Nengo's step functions expect these settings.
            checked = np.errstate(invalid="raise", divide="ignore")
            self.advance = checked(self.advance)  # type: ignore[method-assign]
        self._counters = memoryview(self.control)  # type: ignore[arg-type]  # Faster to index.

    def restart(self) -> None:
        """Go back to step 0."""
        self.control[: NOT_FINITE + 1] = self._next_function = 0

    def advance(self, steps: int) -> None:
        """Run up to ``len(record)`` steps. After an exception, the next call finishes the step."""
        counters = self._counters
        counters[RECORDED], counters[STOP] = 0, counters[DONE] + steps
        while waiting := self.resume():
            functions = self.python[waiting - 1]
            while self._next_function < len(functions):
                functions[self._next_function]()
                self._next_function += 1
            counters[WAITING] = self._next_function = 0
        if counters[NOT_FINITE]:
            raise FloatingPointError(
                f"A signal became infinite or NaN at t = {(counters[DONE] + 1) * self.plan.dt:g} s."
                " Look for a feedback loop whose gain is above 1."
            )

    @contextmanager
    def feeding(self, feeds: list[Feed]) -> Iterator[None]:
        """Replace some constant signals for a while."""
        if not feeds:
            yield
            return
        self.feed(self.plan.feeds + feeds)
        try:
            yield
        finally:
            self.feed(self.plan.feeds)
            for feed in feeds:
                addresses = slice(feed.address, feed.address + feed.values.shape[-1])
                self.arena[:, addresses] = self.plan.initial[addresses]

    def resume(self) -> int:
        """Run compiled stages until STOP or until Python is due, and return WAITING."""
        raise NotImplementedError

    def feed(self, feeds: list[Feed]) -> None:
        """Set the known inputs."""
        raise NotImplementedError


def feed_tables(feeds: list[Feed]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ``feeds``, ``feed_times`` and ``feed_values`` of a program."""
    table, offset = np.zeros((len(feeds), 5), np.int64), 0
    for row, feed in zip(table, feeds, strict=True):
        items, trials, size = feed.values.shape
        row[:] = feed.address, size, offset, items, trials
        offset += feed.values.size
    times = np.array([(feed.start, feed.duration) for feed in feeds], float).reshape(-1, 2)
    return table, times, np.concatenate([np.zeros(0), *(feed.values.ravel() for feed in feeds)])
