"""The timetable: a tick every second, which wakes the other tasks while there is work for them."""

from worker.app import database, task, wake
from worker.consumer import heartbeat, stopping

# A tick that could not be handled at once is dropped: the next one does the same.
TIMETABLE = {"tick": {"task": "clock", "schedule": 1.0, "options": {"queue": "clock", "expires": 3}}}


@task("clock")
def tick() -> None:
    heartbeat("clock")
    with database().connect() as sql:
        due = sql.row("processes.tick")
    wake("scoring", due.scoring)
    wake("refit", due.refit)
    wake("follow", due.follow)


# These import their work when it is first needed, so that a process loads only what its own role uses.
@task("refit")
def refit() -> None:
    from backscore.maps.refit import check_due_questions

    check_due_questions(database())


@task("follow")
def follow() -> None:
    from backscore.cases.following.passes import follow_source

    follow_source(database(), stopping)
