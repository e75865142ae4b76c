"""Nengo's own step functions, for the operators that are not compiled."""

import numpy as np
from nengo.builder import Operator
from nengo.builder.operator import SimPyFunc
from nengo.builder.processes import SimProcess
from nengo.exceptions import SimulationError
from nengo.utils.functions import function_name
from nengo.utils.numpy import maxint

from spikevsa.backend.engine import Step
from spikevsa.backend.signals import Signals


def trial_rng(seed: int, trial: int) -> np.random.RandomState:
    """The first trial has Nengo's random numbers. No other shares them, under any seed."""
    if trial == 0:
        return np.random.RandomState(seed)
    return np.random.RandomState(np.random.SeedSequence([seed, trial]).generate_state(4))


def may_draw_seeds(op: Operator) -> bool:
    """Nengo's own operators draw no seeds, processes apart."""
    return type(op) is SimProcess or not type(op).__module__.startswith("nengo.builder.")


def make_steps(
    wanted: list[Operator],
    order: list[Operator],
    signals: Signals,
    dt: float,
    rng: np.random.RandomState,
    batched: bool,
) -> dict[Operator, Step]:
    """Steps for the ``wanted`` operators, with the seeds that Nengo gives them in its ``order``."""
    steps, is_wanted = {}, set(wanted)
    for op in order:
        if op in is_wanted:
            for signal in op.all_signals:
                signals[signal]  # Asking for a signal creates it.
            op.init_signals(signals)
            steps[op] = op.make_step(signals, dt, rng)
            if batched and type(op) is SimPyFunc and op.output is not None:
                steps[op] = _refusing_state(op, steps[op], signals[op.output])
        elif type(op) is SimProcess and op.process.seed is None:
            rng.randint(maxint)
    return steps


def _refusing_state(op: SimPyFunc, step: Step, output: np.ndarray) -> Step:
    """All the trials share one function, so what it remembered would leak from each to the next."""

    def checked_step() -> None:
        step()
        first = output.copy()
        step()
        if not np.array_equal(first, output):
            raise SimulationError(
                f"The function '{function_name(op.fn)}' gave two results for one time and input,"
                " so the trials of a batch cannot share it. Make it a nengo.Process, of which each"
                " trial gets its own state and random numbers, or run the trials one at a time."
            )

    return checked_step
