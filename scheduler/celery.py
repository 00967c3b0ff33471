"""The scheduler: `celery -A scheduler beat` sends a tick every second, and `celery -A scheduler worker` runs the tasks.

Each task imports its work when it is first needed, so that a process loads only what its own role uses.
"""

from backscore.runtime.roles import SCHEDULER_ROLES
from scheduler.beat import schedule_ticks
from scheduler.fairness import in_one_process
from worker.process import database, heartbeat, manage_processes, stopping
from worker.program import Program

app = Program("scheduler", SCHEDULER_ROLES)


@app.role("tick")
@in_one_process
def tick() -> None:
    heartbeat("tick")  # it shows that messages really get through
    with database().connect() as sql:
        due = sql.rows("processes.tick")
    for role, wanted in due:
        app.wake(role, wanted)


@app.role("refit")
@in_one_process
def refit() -> None:
    from backscore.maps.refit import check_due_questions

    check_due_questions(database())


@app.role("follow")
@in_one_process
def follow() -> None:
    from backscore.cases.following.passes import follow_source

    follow_source(database(), stopping)


@app.role("learn")
@in_one_process
def learn() -> None:
    from backscore.maps.learned_values import apply_learners

    apply_learners(database(), stopping)


@app.role("notify")
@in_one_process
def notify() -> None:
    from backscore.runtime import webhooks

    webhooks.notify(database(), stopping)


manage_processes()
schedule_ticks(app)
