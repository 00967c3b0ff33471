"""How long scoring is held up while `apply` rewords, restores and replaces a question over 400,000 scored cases."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness.checks import require
from benchmarks.harness.figures import judge, show
from benchmarks.harness.fixtures import scored
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import INSTRUCTIONS, QUESTION
from benchmarks.harness.timing import seconds_for


def run(lab):
    cases = lab.size(400_000)
    with copy_of(lab, scored(lab, cases)) as site:
        for name, questions, queued in (
            ("Rewording", {QUESTION: site.question | {"instructions": "Money back?"}}, cases),
            ("Going back", {QUESTION: site.question | {"instructions": INSTRUCTIONS}}, 0),
            ("Replacing the question", {"other": site.question}, cases),
        ):
            site.settings["questions"] = questions
            seconds, longest_wait = apply_beside_scoring(site)
            require(site.value("select count(*) from backscore.queue") == queued, "The queue is not what it should be.")
            show(f"{name}: apply", seconds, "s")
            judge(f"{name}: the longest wait for the scoring lock", 1000 * longest_wait, "ms", at_most=500)


def apply_beside_scoring(site):
    """Asks for the scoring lock over and over, as a busy worker does."""
    longest_wait = 0
    with ThreadPoolExecutor(1) as pool:
        applying = pool.submit(seconds_for, site.apply)
        while not applying.done():
            longest_wait = max(longest_wait, seconds_for(lambda: site.sql("select backscore.lock_scoring()")))
            site.sql("select pg_sleep(0.02)")
    return applying.result(), longest_wait
