"""Erased text is gone from every table, and no writer brings it back."""

import json

import psycopg
import pytest

from tests.overlap import meanwhile
from tests.site import tickets
from tests.traces import tables_about_cases, tables_with, tables_with_orphans

SUBMIT = """select backscore.submit('7', '{"body": "confidential"}')"""
FORGET = "select backscore.forget('7')"


def present_fields(site):
    return site.value("select fields from backscore.revision order by number desc limit 1")


def test_forget_waits_for_a_writer_that_is_adding_the_case(site):
    site.apply()
    with site.connect() as app:
        app.execute(SUBMIT)
        with meanwhile(site, FORGET):
            app.commit()
    site.score()
    assert (tables_with(site, "confidential"), tables_with_orphans(site), site.progress().cases) == ([], [], 0)


def test_a_writer_that_meets_an_open_forget_stores_nothing(site):
    site.apply()
    with site.connect() as owner:
        owner.execute(FORGET)
        with meanwhile(site, SUBMIT) as submitted:
            owner.commit()
    assert (submitted.result(), tables_with(site, "confidential"), site.progress().cases) == ("forgotten", [], 0)


@pytest.mark.parametrize("isolation", ["repeatable read", "serializable"])
def test_a_writer_whose_snapshot_is_older_than_a_forget_stores_nothing(site, isolation):
    site.apply()
    with site.connect() as app:
        app.execute(f"set transaction isolation level {isolation}")
        app.execute("""select backscore.submit('6', '{"body": "harmless"}')""")
        site.sql(FORGET)
        with pytest.raises(psycopg.errors.SerializationFailure):
            app.execute(SUBMIT)
        app.rollback()
        app.execute(f"set transaction isolation level {isolation}")
        assert app.execute(SUBMIT).fetchone()[0] == "forgotten"
        assert app.execute("""select backscore.submit('6', '{"body": "harmless"}')""").fetchone()[0] == "added"
    assert (tables_with(site, "confidential"), site.submit("6", "edited")) == ([], "updated")


def test_forget_does_not_wait_for_the_writers_of_other_cases(site):
    site.apply()
    site.sql(SUBMIT)
    with site.connect() as app:
        app.execute("""select backscore.submit('8', '{"body": "text"}'), backscore.label('8', 'refund', 'yes')""")
        with meanwhile(site, FORGET) as forgotten:
            assert forgotten.done()


@pytest.mark.parametrize("function", ["forget", "forget_earlier_revisions"])
def test_an_erasure_that_could_miss_newer_rows_is_refused(site, function):
    site.apply()
    site.sql(SUBMIT)
    with site.connect() as owner:
        owner.execute("set transaction isolation level repeatable read; select 1")
        site.label("7", "yes")
        with pytest.raises(psycopg.Error, match="READ COMMITTED"):
            owner.execute(f"select backscore.{function}('7')")


def test_erasure_finds_any_table_about_cases(site):
    site.load(tickets(3))
    site.submit("t0", "edited")
    site.sql("create table backscore.later (case_key bigint, revision integer)")
    site.sql("insert into backscore.later select case_key, number from backscore.revision")
    site.cli("forget", "--earlier-revisions", "t0")
    assert "No earlier text" in site.cli("forget", "--earlier-revisions", "t0").out
    site.cli("forget", "t1")
    assert site.sql("select revision from backscore.later order by 1") == [(1,), (2,)]


def test_no_feature_keeps_a_trace_of_a_forgotten_case(site, monkeypatch):
    monkeypatch.setenv("BACKSCORE_WEBHOOK_SECRET", "whsec_" + "a" * 32)
    site.configure(
        refund={"preprocessing": "email-v1", "learn": True, "act": {"threshold": 0.5}},
        notify={"url": site.ardana.url, "backlog": True},
        cases={"attributes": ["brand"]},
    )
    rows = [
        row | {"id": f"confidential-{row['id']}", "body": f"<p>confidential {row['body']}</p>", "brand": "confidential"}
        for row in tickets(300) + tickets(20, first=300, labelled=False)
    ]
    site.load([*rows, rows[0] | {"id": "confidential-empty", "body": ""}])
    site.settle()
    site.cli("labels", "sample", "-n", 5, "-o", "sheet.csv")
    site.cli("release")
    site.submit("confidential-waiting", "confidential")
    filled = {table for table in tables_about_cases(site) if site.sql(f"select from {table} limit 1")}
    assert filled >= {f"backscore.{table}" for table in ("prepared", "drawn_case", "event", "delivery", "failure")}

    site.cli("forget", *site.scores())
    assert (tables_with(site, "confidential"), tables_with_orphans(site)) == ([], [])
    assert (site.value("select count(*) from backscore.answer"), site.progress()[1:5]) == (0, (0, 0, 0, 0))


def test_erasure_has_an_index_on_every_table_that_can_be_large(site):
    unindexed = [
        table
        for table in tables_about_cases(site)
        if not site.sql(
            """
            select from pg_index join pg_attribute on (attrelid, attnum) = (indrelid, indkey[0])
            where indrelid = %s::regclass and attname = 'case_key'
            """,
            table,
        )
    ]
    # The queue is searched by the case's time, and claims are only what is in flight.
    assert sorted(unindexed) == ["backscore.claim", "backscore.queue"]


def test_earlier_revisions_go_from_fields_that_are_no_longer_or_never_were_named(site):
    site.configure(refund={"fields": ["body", "note"]})
    site.load([{"id": "1", "body": "card confidential", "note": "a confidential note"}])
    site.sql("select backscore.submit('1', %s)", json.dumps({"html": "<p>confidential</p>"}))
    site.score()
    site.apply(refund={"fields": ["body"]})
    site.submit("1", "card XXXX")
    site.score()
    site.ardana.reset_stats()
    site.cli("forget", "--earlier-revisions", "1")
    assert (tables_with(site, "confidential"), present_fields(site)) == ([], {"body": "card XXXX"})
    assert site.scores()["1"].status == "scored"
    site.score()
    assert (site.asked(), site.value("select count(*) from backscore.answer")) == ({}, 1)


def test_an_erased_text_does_not_return_but_a_new_edit_is_taken(site):
    site.configure(refund={"fields": ["subject", "body"]})
    last_month = [{"id": "1", "subject": "Refund", "body": "card confidential"}]
    site.load(last_month)
    site.submit("1", "card XXXX")
    site.cli("forget", "--earlier-revisions", "1")
    assert "0 updated" in site.load(last_month).out
    assert site.submit("1", " card\r\nconfidential\n") == "unchanged"
    assert site.submit("1", "card XXXX, thanks") == "updated"
    assert tables_with(site, "confidential") == []
    assert present_fields(site) == {"subject": "Refund", "body": "card XXXX, thanks"}
