"""The counters and input tables through which Python steers the compiled loop."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Entries of an engine's ``control``. STEP counts steps begun, and DONE steps finished. A call runs
# from START finished steps to STOP. STAGE is the next stage of a step that has begun, and WAITING
# is one more than the stage whose Python operators are due.
STEP, DONE, START, STOP, STAGE, WAITING, NOT_FINITE = range(7)
N_COUNTERS = NOT_FINITE + 1

# Columns of the feed table. OFFSET is where a feed's (items, trials, size) values begin.
FEED_ADDRESS, FEED_SIZE, FEED_OFFSET, FEED_ITEMS, FEED_TRIALS = range(5)


@dataclass(frozen=True)
class Feed:
    """Known input: ``values`` (items, trials or 1, size) shown in turn, from time ``start``."""

    address: int
    values: np.ndarray
    duration: float
    start: float = 0.0


def feed_tables(feeds: list[Feed]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The feed table, each feed's (start, duration), and all the values."""
    table, offset = np.zeros((len(feeds), FEED_TRIALS + 1), np.int64), 0
    for row, feed in zip(table, feeds, strict=True):
        items, trials, size = feed.values.shape
        row[:] = feed.address, size, offset, items, trials
        offset += feed.values.size
    times = np.array([(feed.start, feed.duration) for feed in feeds], float).reshape(-1, 2)
    return table, times, np.concatenate([np.zeros(0), *(feed.values.ravel() for feed in feeds)])


def feed_offset(table: Any, times: Any, index: int, elapsed: float, trial: int) -> int:
    """Where a feed's present values start. The rounding is that of ``PresentInput``."""
    feed, start, duration = table[index], times[index, 0], times[index, 1]
    item = int((elapsed - start) / duration + 1e-7) % feed[FEED_ITEMS]
    row = item * feed[FEED_TRIALS] + trial % feed[FEED_TRIALS]
    return feed[FEED_OFFSET] + row * feed[FEED_SIZE]
