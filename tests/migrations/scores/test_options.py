"""The whole distribution of a choice or score question, as the views give it."""

import json
from collections import Counter

import numpy as np
import pytest

from backscore.maps.document import read_document
from tests.simulated import ask_team, labelled, routed

TEAMS = ["billing", "technical", "sales", "legal"]


def table(site, column):
    rows = site.sql(
        f"select array_agg({column} order by position) from backscore.option_scores group by case_id order by case_id"
    )
    return np.array([row[0] for row in rows])


def by_case(site):
    return site.sql("select * from backscore.scores order by case_id")


def assert_consistent(site, options):
    p, scores = table(site, "p"), by_case(site)
    assert p.sum(axis=1) == pytest.approx(1)
    assert [row.p for row in scores] == pytest.approx(
        [each[options.index(row.choice)] for each, row in zip(p, scores, strict=True)]
    )
    assert [row.p_best for row in scores] == pytest.approx(p.max(axis=1), abs=2e-4)
    assert [row.p_best for row in scores] == pytest.approx(
        [each[options.index(row.best)] for each, row in zip(p, scores, strict=True)]
    )
    then = site.sql("select p from backscore.scores_as_of(clock_timestamp()) order by case_id")
    assert [row.p for row in then] == pytest.approx([row.p for row in scores])
    assert site.value("select sum(expected_positives) from backscore.daily") == pytest.approx(
        sum(row.p for row in scores)
    )


def test_a_map_calibrates_every_option_when_it_is_read(site):
    rows = routed(900, TEAMS, {"billing": 5, "legal": 0}, power=0.6)
    ask_team(site, type="choice", options=TEAMS)
    site.load(labelled(rows, "team", lambda n, _: n % 2))
    site.score()
    assert_consistent(site, TEAMS)
    assert all(row.best == row.choice and row.level is None for row in by_case(site))
    before, written = (
        site.value("select clock_timestamp()"),
        site.sql("select ctid, xmin from backscore.score order by 1"),
    )

    site.settle()
    assert site.sql("select ctid, xmin from backscore.score order by 1") == written
    assert site.value("select bool_and(p = p_raw) from backscore.scores_as_of(%s)", before)
    assert_consistent(site, TEAMS)
    exported = site.cli("maps", "export", "team-v1").out
    document = read_document(exported.encode(), "the map")
    assert document.format_version == 2
    assert table(site, "p") == pytest.approx(document.options.option_map()(table(site, "p_raw")))
    truths = {row["id"]: row["truth"] for row in rows}
    right = Counter(
        column for row in by_case(site) for column in ("best", "choice") if getattr(row, column) == truths[row.case_id]
    )
    assert right["best"] > 1.2 * right["choice"]

    counts = site.sql("select * from backscore.volumes('team', 'all')")
    assert [row.option for row in counts] == TEAMS
    assert sum(row.estimate for row in counts) == pytest.approx(900, abs=0.05)
    assert [row.estimate for row in counts] == pytest.approx([Counter(truths.values())[team] for team in TEAMS], abs=30)
    assert counts[3].low == 0 < counts[3].high < 15
    assert "billing" in site.cli("maps", "show", "team-v1").out.partition("factor")[2]

    confusion = site.sql("select * from backscore.confusion")
    assert sum(row.cases for row in confusion) == document.fit_count
    assert sum(row.share for row in confusion) == pytest.approx(1)
    assert sum(row.share for row in confusion if row.truth == row.best) == pytest.approx(right["best"] / 900, abs=0.06)
    assert "legal" not in {row.truth for row in confusion}

    release = site.cli("release", "--json").json()
    held_out = [row for row in by_case(site) if int(row.case_id[1:]) % 2 and row.created_at >= document.cutoff]
    losses = [(row.p - (row.choice == truths[row.case_id])) ** 2 for row in held_out]
    assert release["mapped_brier"] == pytest.approx(np.mean(losses))

    # A map that is only a curve of the picked option's score, as 0.1 wrote them.
    curve = {key: value for key, value in json.loads(exported).items() if key != "options"} | {"format_version": 1}
    (site.folder / "curve.json").write_text(json.dumps(curve))
    site.cli("maps", "import", "curve.json")
    site.cli("maps", "use", "team-v2")
    assert [row.p for row in by_case(site)] == pytest.approx(document.curve()([row.p_raw for row in by_case(site)]))
    assert_consistent(site, TEAMS)
    assert site.value("select count(low) from backscore.volumes('team', since => '2026-02-09')") == 0

    (site.folder / "short.json").write_text(
        json.dumps(json.loads(exported) | {"options": {"slope": 1, "offsets": [0, 0]}})
    )
    assert "one offset for each option" in site.refused("maps", "import", "short.json")


def test_255_options_most_of_which_have_no_label(site):
    options = [f"team {number}" for number in range(255)]
    rows = routed(200, options, dict.fromkeys(options[:5], 200))
    ask_team(site, type="choice", options=options, act={"precision": 0.9})
    site.load(labelled(rows, "team", lambda n, _: n % 3))
    site.settle()
    assert site.value("select method from backscore.maps where active") == "options"
    assert_consistent(site, options)
    assert table(site, "p").min() > 0
    counts = site.sql("select * from backscore.volumes('team', 'all')")
    truths = Counter(row["truth"] for row in rows)
    assert sum(row.estimate for row in counts) == pytest.approx(200, abs=1)
    assert np.mean([row.low <= truths[row.option] <= row.high for row in counts]) > 0.95


def test_a_score_question_has_calibrated_levels_and_counts(site):
    levels = ["can wait", "this week", "today"]
    rows = routed(400, levels, {"can wait": 6}, keys=["0", "1", "2"])
    ask_team(site, type="score", levels=levels)
    site.load(labelled(rows, "team", lambda n, _: n % 2))
    site.score()
    raw_level = site.value("select avg(level) from backscore.scores")
    site.settle()
    assert_consistent(site, levels)
    assert [row.level for row in by_case(site)] == pytest.approx(table(site, "p") @ [0, 1, 2])
    true_level = np.mean([levels.index(row["truth"]) for row in rows])
    assert abs(site.value("select avg(level) from backscore.scores") - true_level) < abs(raw_level - true_level) / 3
    assert [row["option"] for row in site.cli("count", "--period", "all", "--json").json()] == levels
