"""One Celery process, as `backscore run`, `worker` and `scheduler` start it."""

import gc
import sys
import threading
from typing import cast

from celery import signals
from celery.beat import Scheduler, Service

from backscore.core.logs import LogFormat
from scheduler.tasks import TIMETABLE
from worker.app import Role, app
from worker.consumer import consume, prepare


class _PunctualScheduler(Scheduler):  # type: ignore[misc]
    """Sleeps until a tick is due. Celery's own wakes 10 ms early and then spins."""

    def adjust(self, n: float, drift: float = 0) -> float:
        return n


def start_beat(**_: object) -> None:
    app.conf.beat_schedule = TIMETABLE
    app.tasks["clock"]()  # beat's first tick is a second away
    # The in-memory scheduler needs no writable file, and the timetable has nothing worth remembering.
    beat = Service(app, scheduler_cls=_PunctualScheduler, max_interval=1)
    threading.Thread(target=beat.start, daemon=True).start()


role, style, installation_id, supervisor_pid = sys.argv[1:]
prepare(cast(Role, role), cast(LogFormat, style), installation_id)
if role == "scoring":
    import worker.tasks  # noqa: F401
elif role == "clock":
    signals.worker_ready.connect(start_beat)
gc.freeze()  # what was imported stays, so no collection need walk through it
consume(cast(Role, role), int(supervisor_pid))
