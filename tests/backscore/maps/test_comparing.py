"""`compare`."""

import json
import random

import pytest

from tests.faults.backlog import Backlog
from tests.site import tickets, words
from tests.standin.scores import hashed_score

GOOD = "Is this about money?"


def rows_that_suit(instructions, count=300, weights=""):
    """Tickets whose label follows the stand-in's score under this wording, and under no other."""
    draw = random.Random(0)
    rows = [row | {"body": words(row["id"])} for row in tickets(count)]
    return [
        row | {"refund": int(draw.random() < hashed_score(row["body"], instructions, weights) ** 2)} for row in rows
    ]


@pytest.fixture
def scored(site):
    site.load(rows_that_suit(GOOD))
    site.settle()
    site.ardana.reset_stats()
    return site


def test_a_better_wording_wins_on_cases_before_the_cutoff_and_nothing_served_changes(scored):
    views = ("scores", "contracts", "maps", "progress", "refits")
    before = [scored.sql(f"select * from backscore.{view} order by 1") for view in views]
    result = scored.cli("compare", "--instructions", GOOD, "--json").json()
    assert (result["verdict"], result["cases"], result["synthetic"]) == ("better", 240, True)
    assert (
        0 < result["gain"]["low"] < result["present"]["brier"] - result["candidate"]["brier"] < result["gain"]["high"]
    )
    assert result["candidate"]["auc"] > 0.75 > 0.6 > result["present"]["auc"]
    assert scored.asked() == {words(f"t{number}"): 1 for number in range(240)}
    assert [scored.sql(f"select * from backscore.{view} order by 1") for view in views] == before
    assert scored.value("select count(*) from backscore.opened") == 240


def test_a_worse_wording_loses_and_an_equally_poor_one_cannot_be_told_apart(scored):
    said = scored.cli("compare", "--instructions", "Is it Tuesday?", "-n", 100).out
    assert "Verdict: cannot tell. Raise --count to use 140 more labels." in said
    scored.apply(refund={"instructions": GOOD})
    scored.settle()
    assert "Verdict: worse" in scored.cli("compare", "--instructions", "Is it Tuesday?").out


def test_miscalibration_alone_does_not_count(site, tmp_path):
    site.load(rows_that_suit(site.settings["questions"]["refund"]["instructions"], 600))
    site.settle()
    site.ardana.configure(temperature=0.3)
    site.configure(ardana={"model": "decider:2b"})
    result = site.cli("compare", "--json").json()
    assert result["changes"]
    assert (result["verdict"], abs(result["gain"]["estimate"]) < 0.005) == ("cannot tell", True)


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (("--instructions", GOOD), {"refund": {"instructions": GOOD}}),
        (("--model", "decider:4b"), {"ardana": {"model": "decider:4b"}}),
    ],
)
def test_no_answer_is_asked_twice_on_a_second_look_or_after_adoption(scored, flags, settings):
    first = scored.cli("compare", *flags, "--json").json()
    assert scored.cli("compare", *flags, "--json").json()["gain"] == first["gain"]
    scored.apply(**settings)
    scored.settle()
    assert list(scored.asked().values()) == [1] * 300
    assert (scored.progress().scored, scored.progress().pending) == (300, 0)


def test_forget_erases_its_answers(scored):
    scored.cli("compare", "--instructions", GOOD)
    assert scored.value("select count(*) from backscore.answer") == 540
    scored.cli("forget", "t3")
    assert scored.value("select count(*) from backscore.answer") == 538


def test_beside_busy_workers_each_model_is_loaded_once_and_the_limit_holds(site):
    backlog = Backlog(site, 600)
    site.load([row | {"id": f"l{row['id']}"} for row in rows_that_suit(GOOD, 60)], name="labelled.csv")
    site.start("run")
    backlog.moves_on()
    assert "Verdict" in site.cli("compare", "--model", "decider:4b").out
    backlog.moves_on()
    stats = site.ardana.stats()
    assert (stats.swaps, stats.max_in_flight <= 2) == (2, True)


def test_options_in_another_order_are_matched_by_name(site):
    names = ["billing", "login", "other"]
    site.configure(refund={"type": "choice", "options": names})
    site.load(
        [row | {"refund": "billing" if row["refund"] else names[1 + n % 2]} for n, row in enumerate(tickets(200))]
    )
    site.settle()
    site.configure(refund={"options": names[::-1]})  # the stand-in now gives the marked score to "other"
    assert site.cli("compare", "--json").json()["verdict"] == "worse"
    site.configure(refund={"options": names[:2]})
    assert "other answers to choose from" in site.refused("compare")


def test_it_says_what_is_missing(site):
    site.load(tickets(20))
    assert "Name another with --model or --instructions" in site.refused("compare")
    assert "--model is blank" in site.refused("compare", "--model", " ")
    assert "it has 16. Get more" in site.refused("compare", "--instructions", GOOD)
    site.load(tickets(60))
    assert "does not know the model" in site.refused("compare", "--model", "no-such-model")
    assert json.loads(site.cli("compare", "--instructions", GOOD, "--json").out)["cases"] == 48  # before any scoring
