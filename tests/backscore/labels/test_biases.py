"""The labels that teams really have, through the commands and the views."""

from datetime import timedelta

import pytest

from backscore.maps.refit import check_due_questions
from tests.site import START, tickets, words


def is_mistake(row):
    return (row["score"] > 0.5) != row["truth"]


def counted(desk):
    return desk.site.sql("select * from backscore.volumes('refund', 'all')")[0]


def test_tags_that_are_set_only_on_yes_change_no_total_and_spend_no_holdout(desk):
    site = desk.site
    desk.draw_and_label(300, "--until", "2026-03-15")
    desk.draw_and_label(30, "--until", "2026-03-15")
    site.cli("refit")
    by_draws, in_use = desk.sum_of_p(), site.progress().map_id
    assert by_draws == pytest.approx(desk.total, rel=0.25)

    desk.tag([row["id"] for row in desk.rows[1000:] if row["truth"]])
    site.settle()
    assert "stays in use" in site.cli("refit").out
    assert (desk.sum_of_p(), site.progress().map_id) == (pytest.approx(by_draws), in_use)
    found = desk.health("labels")
    assert (found.state, found.ok) == ("biased", True)
    assert "from backscore.label() give only some of the possible answers (100% are yes)" in found.reason

    opened = desk.opened()
    assert "cannot test a map, so nothing was opened" in site.refused("release")
    assert desk.opened() == opened
    assert not site.sql("select from backscore.releases")


def test_a_balanced_file_takes_its_level_from_the_scores_until_labels_are_drawn(desk):
    site = desk.site
    desk.import_labels(
        desk.some(200, lambda row: row["truth"]) + desk.some(200, lambda row: not row["truth"]), "half.csv"
    )
    site.settle()
    assert desk.sum_of_p() == pytest.approx(desk.total, rel=0.3)
    unsure, found = counted(desk), desk.health("labels")
    assert unsure.low < desk.total < unsure.high
    assert not found.ok
    assert "half.csv seem to be picked by their answer" in found.reason
    assert "200 drawn labels would settle it" in " ".join(site.cli("status").out.split())
    assert "nothing was opened" in site.refused("release")

    desk.draw_and_label(200)
    assert desk.health("labels").ok
    assert "its level comes from the" in desk.health("labels").reason
    assert counted(desk).high - counted(desk).low < unsure.high - unsure.low
    assert desk.sum_of_p() == pytest.approx(desk.total, rel=0.3)


def test_a_review_of_high_scores_gives_thresholds_over_all_tickets(desk):
    site = desk.site
    desk.tag([row["id"] for row in desk.rows if row["score"] > 0.5])
    site.settle()
    assert "cover some scores far more than others" in desk.health("labels").reason
    scores = site.scores()
    passing = [id for id, row in scores.items() if row.p >= 0.5]
    hits = sum(desk.truths[id] for id in passing)
    [said] = site.sql("select * from backscore.thresholds where threshold = 0.5")
    assert said.share == pytest.approx(len(passing) / len(scores), abs=0.005)
    assert said.precision_low < hits / len(passing) < said.precision_high
    assert said.recall_low < hits / desk.total < said.recall_high
    assert site.cli("thresholds", "--json").json()["thresholds"][9]["recall_low"] == pytest.approx(
        said.recall_low, abs=1e-3
    )
    assert "whose scores no label is near" in site.cli("release").out


@pytest.mark.parametrize("sound", ["drawn", "found", "the same source"])
def test_labels_on_mistakes_alone_leave_the_last_sound_map(desk, sound):
    site = desk.site
    if sound == "drawn":
        desk.draw_and_label(300)
    else:
        desk.import_labels(desk.some(300), "random.csv") if sound == "found" else desk.tag(desk.some(300))
        site.settle()
    assert desk.health("labels").state == "sound"
    desk.tag([row["id"] for row in desk.rows if is_mistake(row)])
    site.settle()
    assert [each.outcome for each in site.sql("select outcome from backscore.refits order by refit_id")] == [
        "promoted",
        "unchanged",
    ]
    assert site.progress().map_id == "refund-v1"
    assert "go against the model" in desk.health("labels").reason


def test_mistakes_alone_give_no_map_and_then_complete_a_draw_that_could_not_reach_them(desk):
    desk.tag([row["id"] for row in desk.rows if is_mistake(row)])
    desk.site.settle()
    assert (desk.site.progress().map_id, desk.health("labels").ok) == (None, False)
    # Every ticket left is one that the model gets right, so the drawn labels alone would call it perfect.
    desk.draw_and_label(300)
    assert desk.sum_of_p() == pytest.approx(desk.total, rel=0.15)


def test_complete_labels_add_up_with_their_repeats_and_a_huge_template_wrecks_nothing(desk):
    site = desk.site
    desk.import_labels(list(desk.truths), "all.csv")
    site.settle()
    before_cutoff = sum(row["truth"] for row in desk.rows[:2400])
    assert desk.sum_of_p("created_at < (select cutoff from backscore.maps)") == pytest.approx(before_cutoff, rel=0.03)
    assert desk.health("labels").state == "sound"

    before = site.scores()
    letter = words("one more template", 30)
    flood = [
        {
            "id": f"f{n}",
            "created_at": START + timedelta(hours=2 * n),
            "body": f"{letter} [p=0.97]",
            "refund": 0,
            "brand": "a",
        }
        for n in range(1500)
    ]
    site.load(flood, name="flood.csv")
    site.settle()
    after = site.scores()
    assert site.progress().map_id == "refund-v2"
    assert max(abs(after[id].p - row.p) for id, row in before.items()) < 0.12


def test_four_positives_in_three_hundred_are_evidence_too(site):
    rows = tickets(375)
    highest = sorted(rows[:300], key=lambda row: float(row["body"].split("=")[1][:-1]))[-40::10]
    site.load([row | {"refund": int(row in highest)} for row in rows])
    site.settle()
    assert site.sql("select fit_count, fit_positives, active from backscore.maps") == [(300, 4, True)]
    assert site.value("select avg(p) from backscore.scores") < 0.025


def test_biased_labels_hold_back_an_isotonic_map(desk):
    desk.site.apply(refund={"refit": {"method": "isotonic"}})
    desk.import_labels(
        desk.some(150, lambda row: row["truth"]) + desk.some(150, lambda row: not row["truth"]), "half.csv"
    )
    desk.site.settle()
    assert desk.site.progress().map_id is None
    assert "cannot undo that" in desk.health("refit").reason
    report = desk.site.cli("report", "-o", "-").out
    assert "cannot undo that" in report
    assert "a field seems" not in report


def test_found_labels_wait_for_a_random_sample_and_not_for_the_whole_backlog(site):
    rows = tickets(2600)
    site.load([row | {"refund": row["refund"] if number % 10 == 0 else ""} for number, row in enumerate(rows)])
    lanes = dict(site.sql("select lane::text, count(*) from backscore.queue group by 1"))
    assert (lanes["labelled"], lanes["sample"] + lanes["backlog"]) == (260, 2340)
    assert 1750 < lanes["sample"] < 1850
    site.sql("create table held as with q as (delete from backscore.queue where lane > 'labelled' returning *) table q")
    site.score()
    site.sql("insert into backscore.queue select * from held where lane = 'sample'")
    site.sql("select backscore.want_refits_now()")
    check_due_questions(site.database)
    assert "random sample" in site.progress().refit_waits_for
    assert not site.sql("select from backscore.refits")
    site.settle()
    assert site.progress().map_id == "refund-v1"
    assert site.progress().pending == lanes["backlog"]


@pytest.mark.parametrize(("type", "setting"), [("choice", "options"), ("score", "levels")])
def test_a_file_with_as_many_of_each_option_is_weighted_back(site, type, setting):
    site.configure(refund={"type": type, setting: ["refund", "other"]})
    rows = [row | {"refund": "refund" if row["refund"] else "other"} for row in tickets(1200)]
    kinds = {kind: [row for row in rows if row["refund"] == kind] for kind in ("refund", "other")}
    chosen = {row["id"] for kind in kinds.values() for row in kind[:: len(kind) // 140]}
    site.load([row if row["id"] in chosen else row | {"refund": ""} for row in rows])
    site.settle()
    assert "picked by their answer" in site.value("select reason from backscore.health where component = 'labels'")
    total = site.value("select sum(p) from backscore.option_scores where option = 'refund'")
    assert total == pytest.approx(len(kinds["refund"]), rel=0.25)
    assert "total of wrong picks" in site.cli("labels", "sample", "-n", 20).out


def test_tags_that_came_before_the_draw_are_not_counted_twice(desk):
    desk.tag([row["id"] for row in desk.rows if row["truth"]])
    desk.draw_and_label(250)
    desk.site.cli("refit")
    [total] = desk.site.sql("select * from backscore.volumes('refund', 'all')")
    assert total.low <= desk.total <= total.high
    assert total.estimate == pytest.approx(desk.total, rel=0.15)


def test_a_sheet_of_a_hundred_drawn_labels_brings_a_map_by_itself(desk):
    desk.draw_and_label(100)
    desk.site.settle()
    assert desk.site.sql("select from backscore.maps")
