"""Decides whether helper threads pay. On cores that a browser also needs, they only stall."""

import time

_KEPT, _TRIED = 0.5, 0.06  # Seconds in the way that was faster, and in the other.


class Pace:
    """Times both ways in turn, unless every thread has a core to itself."""

    def __init__(self, threads: int) -> None:
        self.helped, self._threads = True, threads
        self._rival = 0.0  # While the other way is being tried, the steps a second to beat.
        self._start()

    def _start(self) -> None:
        self._steps, self._seconds, self._cpu = 0, 0.0, time.process_time()

    def note(self, steps: int, seconds: float) -> None:
        """Take in how long some steps took."""
        self._steps += steps
        self._seconds += seconds
        if self._seconds < (_TRIED if self._rival else _KEPT):
            return
        rate, cores = self._steps / self._seconds, (time.process_time() - self._cpu) / self._seconds
        if self._rival:
            self.helped, self._rival = self.helped == (rate > self._rival), 0.0
        elif not self.helped or cores < 0.85 * self._threads:
            self.helped, self._rival = not self.helped, rate
        self._start()
