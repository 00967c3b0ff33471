"""`scores.decision`, from the goal in the settings."""

import re
from statistics import mean

from backscore.maps.decisions import decided
from tests.simulated import ask_team, labelled, routed, week_of


def decisions(site, question="refund"):
    return {row.case_id: row.decision for row in site.scores(question).values()}


def precision(site, rows, answer, truth, question="refund"):
    made = decisions(site, question)
    return mean(row["truth"] == truth for row in rows if made[row["id"]] == answer)


def test_each_goal_applies_at_once_and_changes_no_map(site):
    rows = week_of(0, 1200, 400)
    site.configure(refund={"refit": {"cutoff": "2026-12-01"}, "act": {"cost_fp": 1, "cost_fn": 3}})
    site.load(labelled(rows, when=lambda n, _: n % 2))
    site.score()
    assert set(decisions(site).values()) == {None}  # costs mean nothing on raw scores
    assert "backscore refit refund" in site.value("select reason from backscore.health where component = 'decisions'")

    def act(**goal):
        site.configure(refund={"act": None})
        site.apply(refund={"act": goal} if goal else {})
        site.settle()

    def parts_at(threshold):
        return all(row.decision == ("yes" if row.p >= threshold else "no") for row in site.scores().values())

    site.settle()
    assert parts_at(0.25)
    act(threshold=0.8)
    assert parts_at(0.8)

    act(precision=0.9)
    threshold = site.cli("thresholds", "--precision", 0.9, "--json").json()["thresholds"][0]["threshold"]
    assert all((row.decision == "yes") == (row.p >= threshold) for row in site.scores().values())
    assert precision(site, rows, "yes", 1) >= 0.9
    assert precision(site, rows, "no", 0) >= 0.9
    with site.database.connect() as sql:
        summary = decided(sql, "refund")
    assert summary.goal == "90% precision"
    assert 0.5 < summary.share == sum(map(bool, decisions(site).values())) / 1200 < 1

    site.cli("maps", "use", "--raw")
    assert set(decisions(site).values()) == {None}
    site.cli("maps", "use", "--auto")
    act(precision=0.7)
    assert max(row.p for row in site.scores().values() if row.decision == "no") <= 0.5
    act()
    assert set(decisions(site).values()) == {None}
    assert site.value("select count(*) from backscore.maps") == 1


def test_an_option_that_cannot_prove_the_precision_goes_to_a_person(site):
    teams = ["billing", "technical", "legal"]
    rows = routed(1500, teams, {}, power=4)
    # The model is as sure of legal as of the others, and wrong about every third.
    rows = [row | {"truth": "billing"} if row["truth"] == "legal" and n % 3 == 0 else row for n, row in enumerate(rows)]
    ask_team(site, type="choice", options=teams, act={"precision": 0.85})
    site.load(labelled(rows, "team", lambda n, _: n % 2))
    site.settle()
    assert set(decisions(site, "team").values()) == {"billing", "technical", None}
    assert "do not prove 85% precision for legal," in site.value("select reason from backscore.decision_health")
    assert re.search(
        r"billing +0\.\d+\ntechnical +0\.\d+\nlegal +not proven",
        site.cli("thresholds", "team", "--precision", 0.85).out,
    )
    for team in teams[:2]:
        assert precision(site, rows, team, team, "team") >= 0.85
    assert all(row.decision in (row.best, None) for row in site.scores("team").values())
