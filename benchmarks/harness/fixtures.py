"""Databases that are built once and copied for each use.

Waiting cases always come through `backscore import`. The scores and labels that a fixture starts with, and the ten
million finished cases, are written by the SQL in `filling`, with every index, and then vacuumed and analysed.
"""

import contextlib
import functools
import time

from benchmarks.harness.checks import require
from benchmarks.harness.figures import note
from benchmarks.harness.filling import add_scored, label_scored, score_waiting
from benchmarks.harness.site import copy_of, site_in
from benchmarks.harness.tickets import distinct_tickets, write_csv

MILLION = 1_000_000


def fixture(lab, name, fill, base=None):
    """The name of the database that `fill(site)` makes of a copy of the fixture `base`, or of a blank one."""
    if not lab.has(lab.fixture_name(name)):
        template = (base or blank)(lab)
        began = time.monotonic()
        with copy_of(lab, template) as site:
            fill(site)
            keep_as(site, name)
        note(f"(built the fixture {name} in {time.monotonic() - began:.0f} s)")
    return lab.fixture_name(name)


def keep_as(site, name):
    site.sql("vacuum analyze")
    site.disconnect()
    site.lab.keep(site.database, site.lab.fixture_name(name))


def blank(lab):
    """Set up, with the model pinned, and without a case."""
    return fixture(lab, "blank", lambda site: site.command("run", "--until-idle"), base=lambda _: "template1")


def waiting(lab, count):
    return fixture(lab, f"waiting_{count}", lambda site: site.load(distinct_tickets(count)))


def scored(lab, count):
    def fill(site):
        site.load(distinct_tickets(count))
        score_waiting(site)

    return fixture(lab, f"scored_{count}", fill)


def calibrated(lab, count):
    """All scored, the newest tenth labelled, with two maps."""
    labels = min(count, max(count // 10, 500))
    return fixture(
        lab, f"calibrated_{count}", lambda site: _calibrate(site, count, labels), lambda _: scored(lab, count)
    )


@functools.cache
def million_file(lab):
    return write_csv(lab.scratch / "million.csv", distinct_tickets(lab.size(MILLION)))


def waiting_million(lab):
    return fixture(lab, "waiting_million", lambda site: site.command("import", million_file(lab)))


def mostly_scored_million(lab):
    """The oldest tenth still waits. It has two maps."""

    def fill(site):
        score_waiting(site, first=lab.size(MILLION) // 10)
        _calibrate(site, lab.size(MILLION), lab.size(5000, least=500))

    return fixture(lab, "mostly_scored_million", fill, waiting_million)


@contextlib.contextmanager
def ten_million(lab):
    """Ten million done and a million waiting, with two maps. Too large to copy: used in place and topped up."""
    backlog, done = lab.size(MILLION), lab.size(10 * MILLION)

    def fill(site):
        # The maps are fitted on imported tickets, because the short texts are all near-duplicates of each other.
        labels = lab.size(5000, least=500)
        score_waiting(site, first=backlog - labels)
        _calibrate(site, backlog, labels)
        add_scored(site, backlog, done)

    with site_in(lab, fixture(lab, "ten_million", fill, waiting_million)) as site:
        before = site.progress()
        if missing := backlog - before.pending:
            site.load(distinct_tickets(missing, first=backlog + done - before.cases - missing))
        after = site.progress()
        require(after.pending == backlog and after.scored >= done, f"The fixture is not what it should be: {after}")
        yield site


def _calibrate(site, end, labels):
    """Labels the tickets just before number `end` in two halves, with a refit after each."""
    for first in (end - labels, end - labels // 2):
        label_scored(site, first, labels // 2)
        site.command("refit")
    require(site.value("select count(*) from backscore.maps") == 2, "The fixture did not get its two maps.")
