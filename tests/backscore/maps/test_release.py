"""The one look at the locked cases."""

import io
import json
from datetime import timedelta

import pytest

from tests import complaints
from tests.site import START, tickets, words

FIT = list(zip([0.1] * 4 + [0.4] * 4 + [0.7] * 4 + [0.9] * 4, "0001001100010111", strict=True))
TEST = list(zip([0.05, 0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95], "00101101", strict=True))


def opened(site):
    return {
        row.case_id
        for row in site.sql(
            "select case_id from backscore.opened join backscore.ticket on id_hash = backscore.id_hash(case_id)"
        )
    }


def released(site):
    """The cases that a release opens, and its result."""
    before = opened(site)
    result = site.cli("release", "refund", "--json").json()
    return opened(site) - before, result


def ids(numbers):
    return {f"t{number}" for number in numbers}


def test_the_worked_example_comes_out_and_its_map_is_worse(site):
    refit = {"method": "isotonic", "min_new_labels": 16, "cutoff": START + timedelta(hours=16)}
    site.configure(refund={"refit": refit})
    site.load(
        [
            {
                "id": number,
                "created_at": START + timedelta(hours=number),
                "body": f"{words(number)} [p={p}]",
                "refund": y,
            }
            for number, (p, y) in enumerate(FIT + TEST)
        ]
    )
    site.shell("run", "--until-idle")
    exported = site.cli("maps", "export", "refund-v1").json()
    assert (exported["x"], exported["y"]) == ([0.1, 0.4, 0.7, 0.9], [0.25, 0.375, 0.375, 0.75])
    assert exported["fit_data_sha256"] == "10940bc97b386a78e23221fccb7a8926b5f3f1f25199094c528e4c70ae53c2b9"
    if (reference := complaints.FOLDER / "reference-map.json").exists():
        for key, value in json.loads(reference.read_text()).items():
            assert set(value) <= set(exported[key]) if isinstance(value, dict) else key in exported

    site.cli("maps", "use", "refund-v1")
    result = site.cli("release", "refund", "--json").json()
    assert (result["test_count"], result["test_positives"], result["outside_fitted_range"]) == (8, 4, 2)
    losses = [result[name] for name in ("raw_brier", "mapped_brier", "raw_log_loss", "mapped_log_loss")]
    assert losses == pytest.approx([0.2059375, 0.23573133680555555, 0.6153665195535283, 0.6641906590609915], abs=1e-12)
    again = site.cli("release", "refund").out
    assert "stored result" in again
    assert "the map did worse than the raw score" in again
    assert site.sql("select map_id, verdict from backscore.releases") == [("refund-v1", "too few cases to tell")]


def test_a_release_refuses_while_the_holdout_is_unscored_and_spends_nothing(site):
    assert "not set up" in site.refused("release")
    site.load(tickets(300))
    assert "no map in use" in site.refused("release")
    site.settle()
    site.load(tickets(5, first=300), name="more.csv")
    before = opened(site)
    assert "5 of the holdout's cases are not scored" in site.refused("release")
    assert opened(site) == before
    assert not site.sql("select from backscore.releases")


def test_no_opened_case_or_near_duplicate_of_one_ever_enters_a_release(site):
    rows = [row | {"subject": words(f"subject {row['id']}")} for row in tickets(500)]
    rows[290]["body"] = rows[5]["body"]  # repeats a fitted case
    rows[292]["body"] = rows[291]["body"]  # a pair within the holdout
    rows[340]["body"] = rows[280]["body"]  # repeats a released case, whose label is then withdrawn
    rows[490]["body"] = rows[350]["body"]  # a repeat only under the first contract's fields
    site.configure(questions={"other": {"instructions": "Other?", "fields": ["subject"]}})
    site.load(rows[:300])
    site.settle()
    first, result = released(site)
    assert first == ids(range(240, 300)) - {"t290"}
    assert (result["test_count"], result["with_repeats"]["test_count"], result["time_split"]) == (58, 59, True)

    assert "the same map as before, refund-v1" in site.cli("refit", "refund").out
    assert site.sql("select map_id, active, released from backscore.maps where question = 'refund'") == [
        ("refund-v1", True, True)
    ]
    site.label("t0", str(1 - rows[0]["refund"]))
    assert "`backscore maps use refund-v1` goes back" in site.cli("refit", "refund").out
    assert "no holdout" in site.refused("release", "refund")

    # The cutoff rolls forward past some released cases, and then a backfill pulls it back.
    site.label("t280", None)
    site.load(rows[300:360], name="newer.csv")
    site.settle()
    site.cli("refit", "refund")
    site.load([row | {"subject": "old"} for row in tickets(200, first=-200)], name="backfill.csv")
    site.settle()
    second, result = released(site)
    assert second == ids(range(300, 360)) - {"t340"}

    site.apply(refund={"fields": ["subject", "body"]})
    site.load(rows[480:], name="newest.csv")
    site.settle()
    third, result = released(site)
    assert third == ids(range(480, 500)) - {"t490"}
    assert result["test_count"] == 19


def test_a_holdout_lies_after_the_maps_own_cutoff_too(site):
    site.configure(refund={"refit": {"cutoff": START + timedelta(hours=250)}})
    rows = tickets(300)
    site.load(rows[:200] + rows[250:])
    site.settle()
    site.cli("maps", "use", "refund-v1")
    site.load(rows[200:250], name="late.csv")
    site.apply(refund={"refit": {"cutoff": START + timedelta(hours=200)}})
    site.score()
    assert released(site)[0] == ids(range(250, 300))


def test_without_times_the_release_says_that_it_is_no_time_split(site):
    site.load([{key: row[key] for key in ("id", "body", "refund")} for row in tickets(300)])
    site.settle()
    assert "not a time split" in site.cli("release").out
    assert site.sql("select test_count, time_split from backscore.releases") == [(60, False)]


def test_a_choice_question_is_calibrated_on_whether_its_pick_is_right(site):
    options = {"zulu": "Last by name, first in order", "alpha": "", "mike": "Third"}
    site.configure(refund={"type": "choice", "options": options, "labels": {"mike": ["M"]}})
    rows = [row | {"refund": "ZULU" if row["refund"] else "m"} for row in tickets(400)]
    site.load(rows)
    site.settle()
    row = site.scores()["t1"]
    spread = site.sql(
        "select option, p_raw, picked from backscore.option_scores where case_id = 't1' order by position"
    )
    assert [each.option for each in spread] == list(options)
    assert [(each.option, each.p_raw) for each in spread if each.picked] == [(row.choice, row.p_raw)]
    assert list(site.cli("maps", "export", "refund-v1").json()["contract"]["question"]["criteria"]) == list(options)

    truth = {row["id"]: {"ZULU": "zulu", "m": "mike"}[row["refund"]] for row in rows}
    right = {case_id for case_id, row in site.scores().items() if row.choice == truth[case_id]}
    assert site.value("select fit_positives from backscore.maps") == len(right & ids(range(320)))
    result = site.cli("release", "--json").json()
    assert result["choices"]["accuracy"] == pytest.approx(len(right & ids(range(320, 400))) / 80)
    assert sum(map(sum, result["choices"]["confusion"])) == 80
    assert "macro F1" in site.cli("release").out
    site.configure(refund={"options": dict(reversed(options.items()))})
    plan = site.cli("apply", "--dry-run").out
    assert "up to 400 cases" in plan
    assert "set aside" not in plan


def test_an_opened_case_that_was_dropped_and_came_back_still_bars_its_twin(site):
    rows = tickets(300)
    site.load(rows)
    site.settle()
    site.sql("select backscore.erase_cases(array['t5'], is_by_source => true)")  # as `deleted_when` does
    site.sql("delete from backscore.tombstone")  # as happens when its row is restored
    site.load([rows[5] | {"refund": ""}, tickets(1, first=300)[0] | {"body": rows[5]["body"]}], name="back.csv")
    site.score()
    assert released(site)[0] == ids(range(241, 300))


def test_a_dry_run_sizes_the_holdout_and_a_terminal_is_asked_before_a_small_one_is_spent(site, monkeypatch):
    site.load(tickets(150))
    site.settle()
    before = opened(site)
    preview = site.cli("release", "--dry-run", "--json").json()
    assert (preview["test_count"], preview["large_enough"]) == (30, False)
    terminal = io.StringIO("n\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    assert "too small" in site.refused("release")
    assert opened(site) == before

    site.load(tickets(3 * preview["needed_count"], first=150), name="more.csv")
    site.score()
    site.apply(refund={"refit": {"cutoff": START + timedelta(hours=120)}})
    assert "is large enough" in site.cli("release", "--dry-run").out
    assert "Verdict: better" in site.cli("release").out
