"""Drawing cases to label, and what is remembered of a draw."""

import json
import re
import stat

import numpy as np
import pytest

from backscore.cases.columns import SAMPLE_TEXT
from tests.desk import TEMPLATES, TICKETS
from tests.site import words


def origins(desk):
    rows = desk.site.cli("labels", "export", "--include-locked", "--format", "jsonl").out.splitlines()
    return [re.search(r'"origin":"(\w+)"', row)[1] for row in rows]


def test_rounds_favour_doubtful_cases_stand_for_all_tickets_and_say_what_they_buy(desk):
    site = desk.site
    first = desk.draw_and_label(150)
    assert sum(int(id[1:]) % 5 == 0 for id in first) <= TEMPLATES
    second = desk.draw_and_label(150)
    assert np.mean([desk.truths[id] for id in second]) > 1.5 * desk.total / TICKETS
    weights = site.value("select sum(weight) from backscore.question, backscore.draw_weights(key, true)")
    assert weights == pytest.approx(TICKETS, rel=0.1)

    said = site.cli("labels", "sample", "-n", 300).out
    pattern = r"is (\d+) ± (\d+) \(it was ± (\d+)\).*; 300 more labels would make that ± (\d+)"
    total, margin, before, after = map(int, re.search(pattern, said).groups())
    assert after < margin < before
    assert abs(total - desk.total) < margin
    assert stat.S_IMODE((site.folder / "labels-refund.xlsx").stat().st_mode) == 0o600


def test_cases_in_an_open_draw_are_not_drawn_again_until_it_is_given_up(desk):
    day = ("--since", "2026-01-02", "--until", "2026-01-02", "--where", "brand=b")
    drawn = desk.draw(50, *day)
    assert sorted(drawn) == [f"t{number}" for number in range(24, 48, 3)]
    assert desk.opened() == set(drawn)
    assert "8 cases drawn earlier still wait" in desk.site.refused("labels", "sample", *day)
    desk.site.sql("update backscore.draw set drawn_at = drawn_at - interval '15 days'")
    assert len(desk.draw(50, *day)) == 8
    desk.site.cli("forget", *drawn[1:])
    assert len(desk.site.sql("select from backscore.draw")) == 2
    desk.site.cli("forget", drawn[0])
    assert not desk.site.sql("select from backscore.draw")


def test_a_segment_is_found_whether_an_app_sent_its_value_as_text_or_as_a_number(site):
    site.apply(cases={"attributes": ["tier"]})
    for number, tier in enumerate(["2", 2, 3, "3", None]):
        fields, attributes = json.dumps({"body": words(number)}), json.dumps({"tier": tier})
        site.sql("select backscore.submit(%s, %s, null, %s)", str(number), fields, attributes)
    site.cli("labels", "sample", "--where", "tier=2", "-o", "sheet.csv")
    drawn = site.sql("select case_id from backscore.drawn_case join backscore.ticket on key = case_key order by 1")
    assert drawn == [("0",), ("1",)]


def test_a_refused_draw_stores_nothing(desk):
    site = desk.site
    (site.folder / "taken.csv").write_text("someone's work")
    assert "already there" in site.refused("labels", "sample", "-o", "taken.csv")
    assert "not among `attributes`" in site.refused("labels", "sample", "--where", "colour=red")
    assert "lies before" in site.refused("labels", "sample", "--since", "2026-02-01", "--until", "2026-01-01")
    assert "in that period" in site.refused("labels", "sample", "--since", "2030-01-01")
    assert not site.sql("select from backscore.draw")


def test_a_sheet_from_before_a_new_label_rule_is_refused_unless_the_labels_were_kept(desk):
    site, ids = desk.site, desk.draw(20)
    sheet = [{"id": id, "refund": desk.truths[id], SAMPLE_TEXT: "text"} for id in ids]
    site.apply("--keep-labels", refund={"label_rule": "yes is a refund"})
    site.load(sheet[:5], name="sheet.csv")

    site.apply(refund={"label_rule": "Only a full refund counts"})
    assert "was drawn before the label rule" in site.refused("import", "sheet.csv")
    assert site.value("select count(*) from backscore.label_event") == 5

    desk.import_labels(ids, "without the text.csv")
    site.load([row | {"said_before": "a: yes; b: no"} for row in sheet], name="conflicts.csv")
    site.load([{"id": id, "refund": "no", SAMPLE_TEXT: "text"} for id in desk.draw(20)], name="new.csv")
    assert site.value("select count(*) from backscore.current_label") == 5 + 20 + 20


def test_a_label_is_drawn_only_if_it_answers_the_draw(desk):
    ids = desk.draw(200)
    tagged = [id for id in ids[100:] if desk.truths[id]]
    desk.tag(tagged)
    assert set(origins(desk)) == {"found"}
    desk.import_labels(ids[:50], "a quarter.csv")
    assert origins(desk).count("drawn") == 50
    drawn_chance = "select sum(1 / chance) from backscore.drawn_case where position <= 50"
    assert desk.site.value("select sum(1 / chance) from backscore.drawn_label") == pytest.approx(
        4 * desk.site.value(drawn_chance)
    )
    desk.tag(ids[50:])
    assert origins(desk) == ["drawn"] * 200

    desk.site.cli("forget", ids[0])
    assert desk.site.value("select count(*) from backscore.drawn_case") == 199


def test_a_sheet_with_only_its_yeses_filled_in_is_no_draw(desk):
    desk.import_labels([id for id in desk.draw(300) if desk.truths[id]], "yeses.csv")
    assert set(origins(desk)) == {"found"}


def test_a_threshold_that_cannot_be_proven_says_what_can_and_what_it_would_take(desk):
    desk.draw_and_label(300)
    missed = desk.site.cli("thresholds", "--precision", 0.6, "--json").json()["shortfall"]
    assert 0.2 < missed["provable"] < 0.6
    assert desk.site.cli("thresholds", "--precision", missed["provable"], "--json").json()["thresholds"]
    assert f"About {missed['more_labels']:,} more labels" in desk.site.cli("thresholds", "--precision", 0.6).out
    desk.draw_and_label(2 * missed["more_labels"] + 100)
    assert "Act on p >=" in desk.site.cli("thresholds", "--precision", 0.6).out
