"""The scoring program: `celery -A worker worker`."""

from celery import signals

from worker.process import database, heartbeat, manage_processes, stopping, supervision
from worker.program import Program
from worker.scoring import score_on_a_slot

app = Program("worker", ["scoring"])


@app.role("scoring")
def score() -> None:
    if score_on_a_slot(database(), stopping):
        _wake_for_free_slots()  # waiting for the next tick would leave the server idle for up to a second


def _wake_for_free_slots() -> None:
    app.wake("scoring", database().value("processes.useful_slots"))


def _pulse() -> None:
    """A process that shows as alive also looks for work itself, in case the scheduler's wake-ups do not reach it."""
    heartbeat("scoring")
    _wake_for_free_slots()


def _distrust_servers(**_: object) -> None:
    """A model may have been swapped, or a server mended, while no worker was there to see it."""
    database().value("servers.distrust")
    database().close()


manage_processes(_pulse)
if not supervision:  # a supervisor does it once for all its processes
    signals.worker_init.connect(_distrust_servers)
