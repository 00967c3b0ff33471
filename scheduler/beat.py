"""The beat schedule: one tick a second."""

import logging
import threading
from typing import Any

from celery import signals
from celery.beat import Scheduler, Service

from backscore.core.logs import describe_failure
from worker.process import supervision
from worker.program import Program

log = logging.getLogger(__name__)


class TickScheduler(Scheduler):  # type: ignore[misc]
    """Keeps the schedule in memory, since it has nothing worth remembering, and so needs no writable file."""

    def adjust(self, n: float, drift: float = 0) -> float:
        return n  # Celery's own wakes 10 ms early and then spins

    def apply_entry(self, entry: Any, producer: object = None) -> None:
        try:
            self.app.wake(entry.task, 1)
        except Exception as error:
            log.warning("Cannot send a tick, and will try again. %s", describe_failure(error))

    @property
    def producer(self) -> None:
        """Celery's own would wait for Redis, backing off to half a minute."""


def schedule_ticks(app: Program) -> None:
    app.conf.update(
        beat_schedule={"tick": {"task": "tick", "schedule": 1.0}},
        beat_scheduler=f"{__name__}:TickScheduler",
        beat_max_loop_interval=1,
    )

    def beat_in_a_thread(**_: object) -> None:
        app.tasks["tick"].apply()  # beat's first tick is a second away
        threading.Thread(target=Service(app, scheduler_cls=TickScheduler).start, daemon=True).start()

    if supervision and supervision.role == "tick":  # which spares a process
        signals.worker_ready.connect(beat_in_a_thread, weak=False)
