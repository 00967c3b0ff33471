"""From `submit` to the view: order, sharing of answers, edits, and who is blamed for a fault."""

import json
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from tests.site import INSTRUCTIONS, START, tickets, wait_for, words
from tests.standin.scores import hashed_score
from worker.batch import PROBE_TEXT


def test_a_submitted_case_is_pending_then_scored_exactly_as_rounded(site):
    site.apply()
    for score in ("0.0", "0.0001", "0.2999", "0.9261", "1.0"):
        assert site.submit(score, f"[p={score}]") == "added"
    assert {(row.status, row.p) for row in site.scores().values()} == {("pending", None)}
    site.score()
    for case_id, row in site.scores().items():
        assert (row.status, row.p_raw, row.p, row.p_recalibrated) == ("scored", float(case_id), float(case_id), None)


def test_only_the_named_fields_are_sent_trimmed_joined_and_cut_on_request(site):
    short = {"instructions": "Is it short?", "fields": ["body"], "max_chars": 4}
    site.apply(refund={"fields": ["subject", "blank", "body"]}, questions={"short": short})
    fields = {"body": "\u00a0zwölf Bücher\n", "subject": " Hi ", "blank": " \t", "note": "secret"}
    site.sql("select backscore.submit('1', %s)", json.dumps(fields))
    site.score()
    assert site.asked() == {"Hi\n\nzwölf Bücher": 1, "zwöl": 1}
    assert site.scores()["1"].p_raw == hashed_score("Hi\n\nzwölf Bücher", INSTRUCTIONS)
    assert site.scores("short")["1"].p_raw == hashed_score("zwöl", "Is it short?")


def test_new_cases_go_first_then_labelled_ones_then_the_backlog_newest_first(site):
    site.apply()
    site.load([{"id": "untimed", "body": "untimed"}])
    for day in (1, 3, 2, 4):
        site.submit(f"day {day}", f"day {day}", START + timedelta(days=day))
    site.label("day 1", "yes")
    site.submit("new", "new", datetime.now(UTC) - timedelta(minutes=30))
    site.score()
    assert list(site.asked()) == ["new", "day 1", "untimed", "day 4", "day 3", "day 2"]


def test_equal_texts_share_one_call_now_and_later(site):
    site.load([{"id": number, "body": " " * (number % 2) + words(number % 7)} for number in range(300)])
    site.score()
    site.submit("later", words(3))
    site.score()
    assert site.asked() == {words(number): 1 for number in range(7)}
    assert site.progress().scored == 301


def test_an_edit_is_scored_again_and_its_old_score_is_stale_until_then(site):
    site.apply()
    site.submit("1", "[p=0.1]")
    site.score()
    assert site.submit("1", "[p=0.1]") == "unchanged"
    assert site.submit("1", "[p=0.8]") == "updated"
    row = site.scores()["1"]
    assert (row.status, row.stale, row.p_raw, site.progress().pending) == ("pending", True, 0.1, 1)
    site.score()
    row = site.scores()["1"]
    assert (row.status, row.stale, row.p_raw, site.progress().pending) == ("scored", False, 0.8, 0)


def test_submit_keeps_what_is_null_or_left_out_and_follows_the_callers_transaction(site):
    site.apply(refund={"fields": ["subject", "body"]})
    site.sql("""select backscore.submit('1', '{"subject": "a", "body": "b"}', %s, '{"brand": "x"}')""", START)
    site.sql("""select backscore.submit('1', '{"body": "c"}') as a, backscore.submit('1', null, null, '{"tier": 2}')""")
    with site.connect() as connection:
        connection.execute("""select backscore.submit('2', '{"body": "never"}')""")
        connection.rollback()
    site.score()
    [row] = site.scores().values()
    assert (row.created_at, row.attributes) == (START, {"brand": "x", "tier": 2})
    assert site.asked() == {"a\n\nc": 1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("submit('', '{}')", "case_id is empty"),
        ("submit('2', null)", "a new case needs fields"),
        ("submit('2', '[1]')", "flat JSON object"),
        ("""submit('2', '"text"')""", "flat JSON object"),
        ("""submit('2', '{"body": {"a": 1}}')""", "flat JSON object"),
        ("submit('2', '{}', 'infinity')", "not a plausible time"),
        ("submit('2', '{}', null, '3')", "attributes must be"),
        ("submit('2', jsonb_build_object('body', repeat('x', 9000000)))", "over 8 MB"),
        ("label('2', 'refund', 'yes')", "no case '2'"),
        ("label('1', 'other', 'yes')", "no question 'other'"),
        ("label('1', 'refund', 'maybe')", "Use one of yes, no"),
    ],
)
def test_bad_calls_are_refused_with_the_cause(site, call, message):
    site.apply()
    site.submit("1", "text")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        site.sql(f"select backscore.{call}")


def test_a_case_without_text_or_with_too_much_fails_at_once_and_retry_queues_it_again(site):
    site.ardana.configure(poison={"huge": "413"})
    site.load([{"id": "empty", "body": " "}, {"id": "huge", "body": "huge"}, {"id": "fine", "body": "fine"}])
    site.score()
    reasons = dict(site.sql("select case_id, reason from backscore.failures"))
    assert "No text" in reasons["empty"]
    assert "max_chars" in reasons["huge"]
    assert site.asked() == {"huge": 1, "fine": 1}
    assert site.progress()[1:4] == (0, 1, 2)
    assert "2 failed" in site.cli("status").out

    site.ardana.configure(poison={})
    assert "queued 2 failed cases" in site.cli("retry").out
    site.score()
    assert {case_id: row.status for case_id, row in site.scores().items()} == {
        "empty": "failed",
        "huge": "scored",
        "fine": "scored",
    }


def test_a_ticket_that_never_gets_a_valid_answer_fails_after_three_attempts(site):
    faults = ["400", "422", "500", "html", "cut", "drop", "nan", "boolean", "range", "wrong_type", "hang"]
    site.ardana.configure(poison={f"<{fault}>": fault for fault in faults})
    site.apply(ardana={"timeout": "2s"})
    site.load([{"id": name, "body": f"private <{name}>"} for name in (*faults, "fine")])
    wait_for(lambda: site.score() or not site.progress().pending)
    assert site.asked() == {"private <fine>": 1} | {f"private <{fault}>": 3 for fault in faults}
    failures = site.sql("select case_id, attempts, reason from backscore.failures")
    assert {row.case_id: row.attempts for row in failures} == dict.fromkeys(faults, 3)
    assert not any("private" in row.reason for row in failures)
    assert site.value("select count(*) from backscore.answer") == 1


def test_a_rejected_question_pauses_alone_and_says_why(site):
    site.ardana.configure(poison={"Rejected?": "422"})
    site.apply(questions={"bad": {"instructions": "Rejected?", "fields": ["body"]}})
    site.load([row | {"bad": 1} for row in tickets(20, labelled=False)])
    assert "rejects the question" in site.shell("run", "--until-idle", code=1).err
    assert (site.progress().scored, site.progress("bad").pending, site.progress("bad").failed) == (20, 20, 0)
    assert "rejects the question" in site.value(
        "select reason from backscore.health where component = 'question' and not ok"
    )
    site.apply(bad={"instructions": "Mended?"})
    site.score()
    assert (site.progress("bad").scored, site.progress("bad").paused_reason) == (20, None)


def test_since_holds_back_only_old_unlabelled_cases(site):
    site.apply(cases={"since": START + timedelta(hours=5)})
    site.load(tickets(10, labelled=False))
    site.label("t0", "no")
    site.settle()
    assert {case_id for case_id, row in site.scores().items() if row.status == "pending"} == {"t1", "t2", "t3", "t4"}
    site.submit("t0", "edited"), site.submit("t1", "edited too")
    site.score()
    assert (site.scores()["t0"].status, site.progress().before_since) == ("scored", 4)
    site.apply(cases={"since": None})
    site.score()
    assert site.progress().scored == 10


def test_pause_lends_the_server_and_pause_backlog_still_scores_new_cases(site):
    site.load(tickets(10))
    site.submit("new", "new")
    site.cli("pause")
    site.score()
    assert not site.ardana.asked()
    site.cli("pause", "--backlog")
    site.score()
    assert site.asked() == {"new": 1}
    site.cli("resume")
    site.score()
    assert site.progress().scored == 11


def test_a_case_that_commits_while_its_question_is_added_is_not_missed(site):
    site.apply()
    with site.connect() as slow_app:
        slow_app.execute("""select backscore.submit('1', '{"body": "late"}')""")
        site.apply(questions={"other": {"instructions": "Other?", "fields": ["body"]}})
    site.settle()
    site.score()
    assert site.scores("other")["1"].status == "scored"


def test_a_ticket_that_is_there_whenever_the_server_goes_down_fails_in_the_end(site):
    site.apply()
    site.score()
    site.submit("1", "crashes it")
    site.ardana.configure(poison={"crashes": "drop", PROBE_TEXT: "drop"})
    for _ in range(8):
        assert not site.progress().failed
        site.sql("update backscore.claim set retry_at = now(); update backscore.server set retry_at = now()")
        site.score()
    assert "went down each time" in site.value("select reason from backscore.failures")
