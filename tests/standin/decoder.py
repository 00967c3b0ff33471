"""The passing of time in one decoder that works first in, first out."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple


class Job(NamedTuple):
    start: float
    end: float
    rows: int
    deliver: Callable[[], None]


class Decoder:
    """Jobs are put on a timetable as they arrive, so a late timer delays one answer but never the next row's start."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: deque[Job] = deque()
        self.queued_rows = 0
        self.reset_stats()

    def reset_stats(self) -> None:
        self.decoded_rows = 0
        self._first_start = self._last_end = self._busy_seconds = 0.0

    @property
    def busy_share(self) -> float:
        return min(1.0, self._busy_seconds / (self._last_end - self._first_start)) if self._busy_seconds else 0.0

    def submit(self, rows: int, seconds: float, deliver: Callable[[], None]) -> None:
        start = monotonic()
        if self._jobs:
            start = max(start, self._jobs[-1].end)
        else:
            self._loop.call_soon(self._deliver_due)
        self._jobs.append(Job(start, start + seconds, rows, deliver))
        self.queued_rows += rows

    def _deliver_due(self) -> None:
        due = []
        now = monotonic()
        while self._jobs and self._jobs[0].end <= now:
            due.append(self._jobs.popleft())
        if self._jobs:
            # The loop's timers count whole milliseconds, and a shorter one would spin.
            self._loop.call_later(max(self._jobs[0].end - now, 0.001), self._deliver_due)
        for job in due:
            if not self.decoded_rows:
                self._first_start = job.start
            self._last_end = job.end
            self._busy_seconds += job.end - job.start
            self.queued_rows -= job.rows
            self.decoded_rows += job.rows
            job.deliver()
