"""A choice among nine options: refitting, counting and reading, by command, SQL and HTTP.

A tenth of the cases are labelled, three in four of them with the model's pick.
"""

from benchmarks.harness.checks import require
from benchmarks.harness.fixtures import fixture
from benchmarks.harness.growth import time_at_two_sizes
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import QUESTION, distinct_tickets
from benchmarks.harness.timing import seconds_for
from benchmarks.suite.serving import client_for, serving

OPTIONS = [f"team {number}" for number in range(9)]
_LABEL = """
    select backscore.label(case_id, question, case when random() < 0.75 then choice
                                                   else 'team ' || floor(9 * random()) end)
    from backscore.scores where question = 'team' and hashtext(case_id) % 10 = 0
"""


def run(lab):
    time_at_two_sizes(lab, time_choice)


def add_choice(site):
    site.settings["questions"]["team"] = site.question | {
        "type": "choice",
        "instructions": "Which team should answer?",
        "options": {name: f"For {name}" for name in OPTIONS},
        "act": {"precision": 0.7},
    }
    del site.settings["questions"][QUESTION]
    site.apply()


def time_choice(lab, cases):
    def fill(site):
        add_choice(site)
        site.load(distinct_tickets(cases))
        site.command("run", "--until-idle")
        site.sql(_LABEL)

    def read(statement, rows):
        return seconds_for(lambda: require(len(site.sql(statement)) >= rows, f"Too few rows from {statement}"))

    with copy_of(lab, fixture(lab, f"choice_{cases}", fill)) as site:
        add_choice(site)
        yield "refit", site.command("refit").seconds
        require(site.value("select count(*) from backscore.confusion"), "No map was fitted.")
        yield "count", site.command("count", "--by", "brand").seconds
        yield "report", site.command("report", "-o", "report.html").seconds
        yield "export", site.command("export", "-o", "scores.csv").seconds
        yield "volumes()", read("select * from backscore.volumes('team', 'week', 'brand')", len(OPTIONS))
        yield "all of daily", read("select * from backscore.daily", 1)
        yield "cases by decision", read("select decision, count(*) from backscore.scores group by 1", 1)
        with serving(site) as (_, address), client_for(site, address, "reader") as reader:
            for path in ("/v1/volumes?question=team&attribute=brand", "/"):
                yield f"GET {path.partition('?')[0]}", seconds_for(lambda p=path: reader.get(p).raise_for_status())
