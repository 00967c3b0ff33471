"""When a refit happens, and what it may see."""

import os
import random
import signal
from datetime import timedelta

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from backscore.maps.refit import refit_now
from backscore.maps.training import build_training
from tests.site import START, tickets, wait_for, words


def attempts(site):
    return site.sql("select * from backscore.refits order by refit_id")


def newest_map(site):
    return site.sql("select * from backscore.maps order by version desc limit 1")[0]


def test_a_refit_waits_for_enough_new_or_corrected_labels_before_the_cutoff(site):
    site.configure(refund={"refit": {"min_new_labels": 50, "cutoff": START + timedelta(hours=200)}})
    rows = tickets(300)
    site.load(rows[:38] + rows[200:])
    site.settle()
    assert not attempts(site)
    assert "12 more labels" in site.cli("status").out
    site.load(rows[38:100], name="more.csv")
    site.settle(), site.settle()
    assert [(each.outcome, each.labelled) for each in attempts(site)] == [("promoted", 100)]

    for row in rows[:20]:
        site.label(row["id"], str(row["refund"]))  # says nothing new
    for row in rows[20:40]:
        site.label(row["id"], str(1 - row["refund"]))
    for row in rows[40:50]:
        site.label(row["id"], None)
    site.load(rows[100:119], name="late.csv")
    site.settle()
    assert site.progress().refit_waits_for == "1 more label before the cutoff"
    site.load(rows[119:120], name="last.csv")
    site.settle(), site.settle()
    assert [each.labelled for each in attempts(site)] == [100, 110]


def test_isotonic_is_scikit_learns_on_the_cases_before_the_cutoff_and_the_view_agrees_on_every_score(site):
    site.configure(refund={"refit": {"method": "isotonic"}})
    rows = tickets(500)
    site.load(
        rows + [{"id": n, "created_at": START, "body": f"[p={n / 10000:.4f}]", "refund": ""} for n in range(10001)]
    )
    site.score()
    rows_before = site.sql("select ctid::text, xmin::text from backscore.score order by 1")
    site.settle()
    assert site.sql("select ctid::text, xmin::text from backscore.score order by 1") == rows_before

    scores, fitted = site.scores(), newest_map(site)
    expected = IsotonicRegression(y_min=0, y_max=1, out_of_bounds="clip").fit(
        [scores[row["id"]].p_raw for row in rows[:400]], [row["refund"] for row in rows[:400]]
    )
    raw, mapped = np.array([(row.p_raw, row.p_recalibrated) for row in scores.values()]).T
    assert len(set(raw)) == 10001
    assert np.abs(mapped - np.interp(raw, fitted.x, fitted.y)).max() <= 1e-12
    assert np.abs(mapped - expected.predict(raw)).max() <= 1e-12
    assert (fitted.cutoff, fitted.fit_count, fitted.active) == (rows[400]["created_at"], 400, True)


def test_a_label_stated_after_a_fixed_cutoff_stays_out_and_an_age_moves_with_the_clock(site):
    cutoff = START + timedelta(hours=150)
    site.configure(refund={"refit": {"cutoff": cutoff}})
    rows = [row | {"labeled_at": cutoff if row["id"] in ("t3", "t4") else row["created_at"]} for row in tickets(200)]
    site.load(rows)
    site.settle()
    assert newest_map(site).fit_count == 148 == site.value("select count(*) from backscore.opened")

    age = site.value("select now()") - (START + timedelta(hours=170, minutes=30))
    site.apply(refund={"refit": {"cutoff": f"{age.total_seconds():.0f}s"}})
    site.settle()
    assert newest_map(site).fit_count == 171


def test_near_duplicates_count_once_by_their_earliest_case(site):
    rows = tickets(250)
    for number, row in enumerate(rows[10:30]):
        row |= {"body": f"Please refund order #{44192 + number} to my card today [p=0.9]", "refund": int(number > 0)}
    site.load(rows)
    site.settle()
    [attempt] = attempts(site)
    assert (attempt.labelled, attempt.duplicates_dropped, attempt.disagreeing_groups) == (200, 19, 1)
    assert newest_map(site).fit_positives == sum(row["refund"] for row in rows[:10] + rows[30:200])


@pytest.mark.parametrize("times", ["hours", "dates", "one time"])
def test_the_same_data_gives_the_same_map_in_any_order_and_locked_labels_change_nothing(make_site, times):
    rows = tickets(400)
    for row in rows:
        row["created_at"] = {"hours": row["created_at"], "dates": row["created_at"].date(), "one time": START}[times]

    def everything_shown(rows):
        site = make_site()
        site.load(rows[:200], name="first.csv")
        site.load(rows[200:], name="second.csv")
        site.settle()
        site.cli("audit")
        opened = site.sql(
            "select case_id from backscore.opened join backscore.ticket on id_hash = backscore.id_hash(case_id)"
        )
        shown = [
            site.sql(f"select to_jsonb(v) - %s::text[] from backscore.{view} v order by 1", MOMENTS)
            for view in ("scores", "maps", "refits", "reliability", "thresholds", "weekly_calibration", "progress")
        ]
        return {row.case_id for row in opened}, shown, site.cli("thresholds").out, site.cli("audit").out

    first = everything_shown(rows)
    opened = first[0]
    assert len(opened) == 320
    flipped = [row if row["id"] in opened else row | {"refund": 1 - row["refund"]} for row in rows]
    random.Random(1).shuffle(flipped)
    assert everything_shown(flipped) == first


MOMENTS = ["scored_at", "created_at", "started_at", "finished_at"]


def test_an_edit_after_the_first_revision_changes_no_fit(site):
    rows = tickets(200)
    site.load(rows[:100])
    site.score()
    site.load(rows[100:], name="unscored.csv")
    site.load([row | {"body": f"resolved [p={row['refund']}.0]"} for row in rows], name="edited.csv")
    site.settle()
    assert {row.p_raw for row in site.scores().values()} == {0.0, 1.0}
    first_scores = [float(row["body"].split("=")[1][:-1]) for row in rows[:160]]
    assert site.cli("maps", "export", "refund-v1").json()["fitted_range"] == [min(first_scores), max(first_scores)]
    assert newest_map(site).fit_count == 160


@pytest.mark.parametrize(
    ("first", "flags"),
    [
        (lambda body: "", []),
        (lambda body: body.encode("cp1255").decode("cp1251"), []),
        (lambda body: f"wrong column {words(body)}", ["--corrections"]),
    ],
    ids=["blank", "misread", "declared"],
)
def test_a_first_text_that_was_a_mistake_gives_way_to_its_correction(make_site, first, flags):
    rows = [row | {"body": f"אני רוצה החזר {row['body']}"} for row in tickets(200)]
    corrected, clean = make_site(), make_site()
    corrected.load([row | {"body": first(row["body"])} for row in rows])
    corrected.settle()
    if flags:
        assert "200 of the labelled cases has been edited" in corrected.load(rows).out
    corrected.load(rows, *flags)
    clean.load(rows)
    corrected.settle(), clean.settle()
    assert newest_map(corrected).y == newest_map(clean).y


def test_status_says_when_labels_are_of_no_use_because_their_cases_failed(site):
    site.load([row | {"body": ""} for row in tickets(10)])
    site.settle()
    assert "(8 more have a first text that failed)" in site.progress().refit_waits_for


def test_a_field_for_another_question_brings_no_new_fit(site):
    rows = [row | {"subject": words(row["id"])} for row in tickets(200)]
    site.load(rows)
    site.settle()
    site.apply(questions={"other": {"instructions": "Other?", "fields": ["subject"]}})
    site.load(rows)
    site.settle(), site.settle()
    assert (len(attempts(site)), site.progress().scored) == (1, 200)


def test_a_field_that_is_named_later_joins_the_first_revision(site):
    rows = [row | {"subject": row["body"], "body": words(row["id"])} for row in tickets(200)]
    site.load(rows)
    site.apply(refund={"fields": ["subject"]})
    site.settle()
    assert site.progress().failed == 200
    site.load(rows)
    site.settle()
    assert (site.progress().scored, newest_map(site).fit_count) == (200, 160)


def test_one_class_gives_no_map_and_a_recorded_reason(site):
    site.load([row | {"refund": 0} for row in tickets(200)])
    site.settle(), site.settle()
    [attempt] = attempts(site)
    assert (attempt.outcome, attempt.map_id) == ("no map", None)
    assert "0 positive" in attempt.reason
    assert attempt.reason in site.cli("status").out


def test_two_schedulers_and_a_refit_killed_halfway_yield_exactly_one_version(site):
    site.load(tickets(300))
    site.score()
    with site.connect() as blocker:
        blocker.execute("lock table backscore.seen_label in share mode")  # the step after the map is written
        doomed = site.start("scheduler")
        wait_for(
            lambda: site.sql("select from pg_locks where not granted and relation = 'backscore.seen_label'::regclass")
        )
        site.start("scheduler"), site.start("scheduler")
        wait_for(
            lambda: (
                len(
                    site.sql(
                        "select from pg_stat_activity where wait_event = 'advisory' and datname = current_database()"
                    )
                )
                >= 2
            )
        )
        os.killpg(doomed.pid, signal.SIGKILL)
    wait_for(lambda: site.progress().map_id)
    wait_for(
        lambda: (
            not site.sql("select from pg_stat_activity where wait_event = 'advisory' and datname = current_database()")
        )
    )
    assert [(each.outcome, each.map_id) for each in attempts(site)] == [
        ("interrupted", None),
        ("promoted", "refund-v1"),
    ]

    site.apply(refund={"refit": {"every": "1s", "min_new_labels": 1}})
    wait_for(lambda: not site.sql("select from backscore.due_refit"))
    site.label("t0", None)
    wait_for(lambda: site.progress().map_id == "refund-v2")


def test_a_field_that_arrives_after_its_contracts_first_map_brings_a_new_fit(site):
    rows = [row | {"subject": row["body"], "body": words(row["id"])} for row in tickets(200)]
    site.load(rows)
    site.settle()
    assert "Import their file again" in site.apply(refund={"fields": ["subject", "body"]}).out
    site.settle()
    without_subject = newest_map(site)
    site.load(rows)
    site.settle(), site.settle()
    assert newest_map(site).version == without_subject.version + 1
    assert newest_map(site).fit_data_sha256 != without_subject.fit_data_sha256


def test_a_map_stops_serving_once_all_its_labels_are_retracted(site):
    site.load(tickets(200))
    site.settle()
    assert site.progress().map_id == "refund-v1"
    site.cli("labels", "retract", "tickets.csv")
    site.settle()
    site.cli("maps", "use", "--auto")
    assert site.progress().map_id is None
    assert "the total" not in site.cli("refit").out


def test_a_refit_that_an_erasure_cuts_short_starts_again(site, monkeypatch):
    def erasing(database, sql, readiness):
        training = build_training(database, sql, readiness)
        site.cli("forget", "t3")
        return training

    site.load(tickets(200))
    with monkeypatch.context() as patch:
        patch.setattr("backscore.maps.attempt.build_training", erasing)
        site.settle()
    assert site.value("select refit_wanted from backscore.question")
    site.settle()
    assert [(each.outcome, each.labelled) for each in attempts(site)] == [("interrupted", 160), ("promoted", 160)]


def test_a_refit_that_keeps_being_killed_waits_ever_longer_and_lets_other_questions_go(site, monkeypatch):
    def killed(database, sql, readiness):
        raise KeyboardInterrupt  # which nothing catches, so the attempt stays as a kill leaves it

    site.configure(questions={"other": {"instructions": "Other?", "fields": ["body"]}})
    site.load([row | {"other": row["refund"]} for row in tickets(150)])
    with monkeypatch.context() as patch:
        patch.setattr("backscore.maps.attempt.build_training", killed)
        site.score()
        for _ in range(3):
            with pytest.raises(KeyboardInterrupt):
                refit_now(site.database, "refund")
    site.settle()
    assert (site.progress("refund").map_id, site.progress("other").map_id) == (None, "other-v1")
    assert site.sql("select name, state from backscore.health where component = 'refit' and not ok") == [
        ("refund", "killed")
    ]
    site.sql("update backscore.refit set started_at = started_at - interval '3 minutes'")
    site.settle()
    assert site.progress("refund").map_id == "refund-v1"
