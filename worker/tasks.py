"""The scoring task."""

from worker.app import database, task, wake
from worker.consumer import stopping
from worker.scoring import score_on_a_slot


@task("scoring")
def score() -> None:
    if score_on_a_slot(database(), stopping):
        # Waiting for the next tick would leave the server idle for up to a second.
        wake("scoring", database().value("processes.useful_slots"))
