"""Making sure that the work behind a figure was done."""

import time

from benchmarks.harness.tickets import right_score


class WrongWork(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise WrongWork(problem)


def wait_for(condition, what, seconds=120, pause=0.05):
    """Returns the condition's first true value."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        require(time.monotonic() < give_up, f"Waited {seconds:g} s in vain for {what}.")
        time.sleep(pause)
    return value


def check_scores(rows, at_least):
    """`rows` holds the id, subject, body and stored score of each case."""
    require(len(rows) >= at_least, f"Only {len(rows):,} of {at_least:,} cases have a score.")
    require(len({row[0] for row in rows}) == len(rows), "Some case has two scores.")
    wrong = [case_id for case_id, subject, body, score in rows if score != right_score(subject, body)]
    require(not wrong, f"{len(wrong):,} cases have a wrong score, such as {wrong[:3]}.")
