"""What a simulator asks of an engine, and how compiled stages and Python operators take turns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import psutil
from nengo.builder import Operator

from spikevsa.backend.control import DONE, N_COUNTERS, NOT_FINITE, START, STEP, STOP, WAITING, Feed
from spikevsa.backend.linear import join
from spikevsa.backend.plan import Plan

Step = Callable[[], None]
_RECORD_VALUES = 1 << 21  # Probe values buffered between returns to the simulator.
_BYTES_PER_TRIAL = 4096  # Of Python objects.


class Engine(ABC):
    """Runs a plan for a number of trials.

    ``arena`` is (trials, addresses), and ``record`` is (steps, trials, probed).
    """

    def __init__(self, plan: Plan, trials: int, steps_per_call: int) -> None:
        self.plan = plan
        self.control = np.zeros(N_COUNTERS, np.int64)
        self.arena = np.zeros((trials, len(plan.initial)))
        self.probed = join(plan.probes.values()).astype(np.uintp)
        room = _RECORD_VALUES // (trials * len(self.probed) + 1)
        self.record = np.empty((max(1, min(room, steps_per_call)), trials, len(self.probed)))
        self._steps: Sequence[Mapping[Operator, Step]] = []
        self._python: list[list[Step]] = []  # Step functions for each stage.
        self._next_function = 0
        if plan.python:  # Nengo's step functions expect these settings.
            checked = np.errstate(invalid="raise", divide="ignore")
            self.advance = checked(self.advance)  # type: ignore[method-assign]
        self._counters = memoryview(self.control)  # type: ignore[arg-type]  # Faster to index.

    def restart(self) -> None:
        """Go back to step 0, and to the initial values."""
        self.control[:] = self._next_function = 0
        self.restore(slice(0, len(self.plan.initial)))
        self.write_state(np.s_[:], self.plan.initial_state())

    def set_python(self, steps: Sequence[Mapping[Operator, Step]]) -> None:
        """Take each trial's step functions for the plan's Python operators."""
        self._steps = steps
        self._python = [
            [trial[op] for trial in steps for op in stage.python] for stage in self.plan.stages
        ]

    def load(self, plan: Plan) -> None:
        """Between two steps, go on with a plan whose signals and neurons lie where they did."""
        self.plan = plan
        self.set_python(self._steps)

    def stop_soon(self) -> None:
        """Let `advance` return when the present step is finished."""
        self.control[STOP] = min(self.control[STOP], self.control[STEP])

    def advance(self, steps: int) -> None:
        """Run up to ``len(record)`` steps. After an exception, the next call finishes the step."""
        counters = self._counters
        counters[START], counters[STOP] = counters[DONE], counters[DONE] + steps
        while waiting := self.resume():
            functions = self._python[waiting - 1]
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
                self.restore(slice(feed.address, feed.address + feed.values.shape[-1]))

    @abstractmethod
    def resume(self) -> int:
        """Run compiled stages until STOP or until Python is due, and return WAITING."""

    @abstractmethod
    def feed(self, feeds: list[Feed]) -> None:
        """Set the known inputs."""

    @abstractmethod
    def restore(self, addresses: slice) -> None:
        """Give part of the arena its initial values, in every trial."""

    @abstractmethod
    def read_state(self, index: tuple) -> np.ndarray:
        """Part of the neurons' state, which is (trials, voltage or hold, padded neurons)."""

    @abstractmethod
    def write_state(self, index: tuple | slice, values: np.ndarray) -> None:
        """Set part of the neurons' state."""

    @abstractmethod
    def close(self) -> None:
        """Release any threads."""


def check_main_memory(trials: int, bytes_per_trial: int) -> None:
    """Refuse a batch that would not fit."""
    needed = trials * (bytes_per_trial + _BYTES_PER_TRIAL)
    if trials > 1 and needed > (free := psutil.virtual_memory().available):
        raise MemoryError(
            f"{trials:,} trials need {needed / 1e9:,.1f} GB; {free / 1e9:,.1f} GB is free"
        )
