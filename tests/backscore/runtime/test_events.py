"""The feed: backscore.events."""

import threading

import psycopg
import pytest

from tests.site import START, tickets, wait_for


def events(site, after=None):
    return site.sql("select * from backscore.events(%s)", after)


def told(site, after=None):
    return sorted((each.kind, each.case_id, each.backlog) for each in events(site, after))


def test_scores_and_failures_are_events_without_text_until_their_case_is_forgotten(site):
    site.apply()
    site.submit("new", "Private words [p=0.9]")
    site.submit("old", "[p=0.1]", START)
    site.submit("empty", "")
    site.score()
    assert told(site) == [("failed", "empty", False), ("scored", "new", False), ("scored", "old", True)]
    assert {each.case_id: each.p for each in events(site)} == {"new": 0.9, "old": 0.1, "empty": None}
    assert "Private" not in str(events(site))

    last = events(site)[-1]
    site.sql("select backscore.forget(%s)", last.case_id)
    assert site.value("select count(*) from backscore.event") == 2
    assert events(site, last.cursor) == []


def test_a_new_case_stays_new_through_a_long_outage_and_an_edit_but_not_through_a_rewording(site):
    site.apply()
    site.submit("7", "[p=0.9]")
    site.sql("update backscore.contract set created_at = created_at - interval '1 day'")
    site.sql("update backscore.ticket set (created_at, arrived_at) = (now() - interval '3h', now() - interval '3h')")
    site.score()
    site.submit("7", "Edited [p=0.8]")
    site.score()
    assert told(site) == [("scored", "7", False)] * 2

    cursor = events(site)[-1].cursor
    added = {"instructions": "Is it urgent?", "fields": ["body"]}
    site.apply(refund={"instructions": "Money back?"}, questions={"urgent": added})
    site.score()
    assert told(site, cursor) == [("scored", "7", True)] * 2


def test_a_withdrawn_score_is_an_event_and_so_is_the_one_that_replaces_it(site):
    site.apply()
    site.submit("7", "[p=0.9]")
    site.score()
    site.sql("update backscore.server set verified_answer = 0; select backscore.void_unverified(1)")
    site.score()
    assert [(each.kind, each.backlog) for each in events(site)] == [
        ("scored", False),
        ("withdrawn", False),
        ("scored", False),
    ]


def test_a_map_is_one_event_however_many_cases_it_changes(site):
    site.load(tickets(300))
    site.score()
    cursor = events(site)[-1].cursor
    site.settle()
    assert [(each.kind, each.case_id, each.detail) for each in events(site, cursor)] == [("map", None, "refund-v1")]


def test_a_threshold_is_one_event_and_earlier_events_then_give_its_decision(site):
    site.apply()
    site.submit("7", "[p=0.9]")
    site.score()
    for act in ({"threshold": 0.95}, {"threshold": 0.95}, None, {"threshold": 0.8}):
        site.apply(refund={"act": act})
    scored, *later = events(site)
    assert [each.kind for each in later] == ["threshold"] * 3
    assert [each.detail for each in later] == ["threshold 0.95", None, "threshold 0.8"]
    assert scored.decision == "yes"


def test_a_transaction_that_commits_late_is_not_passed_over(site):
    site.apply()
    record = "select backscore.record_question_event(1, 'map', %s)"
    waiting = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'advisory'"
    with site.connect() as late, site.connect(autocommit=True) as prompt:
        late.execute(record, ["late"])
        second = threading.Thread(target=prompt.execute, args=[record, ["prompt"]])
        second.start()
        wait_for(lambda: not second.is_alive() or site.value(waiting))
        seen = events(site)
        late.commit()
        second.join()
    seen += events(site, seen[-1].cursor if seen else None)
    assert [each.detail for each in seen] == ["late", "prompt"]


def test_an_apps_open_transaction_does_not_hold_up_the_feed(site):
    site.apply()
    with site.connect() as app:
        app.execute("""select backscore.submit('slow', '{"body": "x"}')""")
        site.submit("quick", "y")
        site.score()
        [first] = events(site)
    site.score()
    assert (first.case_id, told(site, first.cursor)) == ("quick", [("scored", "slow", False)])


def test_a_cursor_from_before_a_trim_is_an_error_and_not_a_gap(site):
    site.apply()
    for number in range(3):
        site.submit(str(number), f"text {number}")
        site.score()
    first, second, third = events(site)
    assert site.sql("select from backscore.due_notify") == []
    site.sql("update backscore.event set at = at - interval '8 days' where id <= 2")
    assert site.sql("select from backscore.due_notify")
    site.sql("select backscore.trim_events()")

    assert events(site) == events(site, second.cursor) == [third]
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="seven days"):
        events(site, first.cursor)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="no cursor of this feed"):
        events(site, "9" * 16)


def test_a_case_whose_time_is_only_todays_date_is_no_backlog(site):
    site.apply()
    site.sql("set timezone = 'UTC'")
    for case_id, days_ago in (("today", 0), ("earlier", 2)):
        site.sql("""select backscore.submit(%s, '{"body": "text"}', current_date - %s)""", case_id, days_ago)
    site.score()
    assert dict(site.sql("select case_id, backlog from backscore.events() where kind = 'scored'")) == {
        "today": False,
        "earlier": True,
    }
