"""The scoring lock keeps two claims apart, and nobody holds it for work that grows with the backlog."""

import uuid

import pytest

from backscore.setup.apply import carry_out, plan_for
from backscore.setup.config import read_settings
from tests.overlap import meanwhile
from tests.traces import tables_with_orphans

ROWS_TOUCHED = """
    select sum(seq_tup_read + coalesce(idx_tup_fetch, 0) + n_tup_ins + n_tup_upd + n_tup_del)::bigint
    from pg_stat_xact_user_tables
"""
NOTE_WHEN_LOCKED = f"""
    create or replace function backscore.lock_scoring() returns void language plpgsql as $$
    begin
        perform set_config('test.touched', ({ROWS_TOUCHED})::text, true)
        where coalesce(current_setting('test.touched', true), '') = '';
    end $$;
    create or replace function backscore.cases_per_step() returns integer language sql immutable return 10
"""
QUESTION = "(select key from backscore.question where name = 'refund')"


@pytest.mark.parametrize(("locks", "calls"), [(True, 1), (False, 2)])
def test_two_claims_that_meet_one_text_at_once_make_one_call_only_thanks_to_the_lock(site, locks, calls):
    site.apply()
    site.score()
    if not locks:
        site.sql("create or replace function backscore.lock_scoring() returns void language sql as 'select'")
    site.submit("1", "same"), site.submit("2", "same")
    first, second = leases = uuid.uuid4(), uuid.uuid4()
    assert all(site.value("select backscore.take_slot(%s, 600)", lease) for lease in leases)
    with site.connect() as worker:
        worker.execute("select backscore.claim_work(%s, 1)", [first])
        with meanwhile(site, "select backscore.claim_work(%s, 1)", second):
            worker.commit()
    assert site.sql("select count(*), count(distinct lease) as leases from backscore.claim") == [(2, calls)]


def test_an_erasure_waits_for_a_claim_that_is_being_made_and_takes_it_too(site):
    site.apply()
    site.score()
    site.submit("1", "text")
    lease = uuid.uuid4()
    assert site.value("select backscore.take_slot(%s, 600)", lease)
    with site.connect() as worker:
        worker.execute("select backscore.claim_work(%s, 1)", [lease])
        assert worker.execute("select from backscore.claim").fetchall()
        with meanwhile(site, "select backscore.forget('1')"):
            worker.commit()
    assert tables_with_orphans(site) == []


def add_backlog(site, first, last):
    """Labelled and scored, failed, and queued cases in equal parts."""
    each = f"from generate_series({first}, {last}) n"
    submit = f"select backscore.submit(%s || n, jsonb_build_object('body', %s::text), '2026-01-01') {each}"
    site.sql(submit, "scored ", "text")
    site.sql(submit, "failed ", "")
    site.score()
    site.sql(submit, "queued ", "other text")
    site.sql(f"select backscore.label('scored ' || n, 'refund', 'yes') {each}")
    while site.value("select count(*) from backscore.recent_write"):
        site.sql("select backscore.catch_up()")
    site.sql("select backscore.tick()")
    site.sql("vacuum analyze")


def touched_under_the_lock(site, work):
    with site.database.transaction() as sql:
        if isinstance(work, str):
            sql.driver.execute(work)
        else:
            carry_out(sql, work)
        [(before, after)] = sql.driver.execute(f"select current_setting('test.touched', true), ({ROWS_TOUCHED})")
        sql.connection.rollback()
    return after - int(before) if before else 0


def plan(site, name="refund", **changes):
    settings = read_settings(site.folder / "backscore.toml")
    questions = {name: settings.questions["refund"].model_copy(update=changes)}
    return plan_for(site.database, settings.model_copy(update={"questions": questions}), look=False)


def test_no_holder_of_the_lock_does_work_that_grows_with_the_backlog(site):
    site.apply()
    site.sql(NOTE_WHEN_LOCKED)

    def measure():
        holders = {
            "rewording": plan(site, instructions="Money back?"),
            "a new label rule": plan(site, label_rule="another"),
            "replacing a question": plan(site, "other"),
            "handover": f"select backscore.serve_present_contract({QUESTION})",
            "a step": f"select backscore.rebuild_queue({QUESTION}); select backscore.catch_up()",
            "clearing a queue": "update backscore.question set active = false; select backscore.catch_up()",
            "retry": f"select backscore.retry_failures({QUESTION})",
            "forget": "select backscore.forget('scored 1'), backscore.forget('queued 1')",
            "redaction": "select backscore.forget_earlier_revisions('scored 1')",
            "tick": "select backscore.tick()",
        }
        return {name: touched_under_the_lock(site, work) for name, work in holders.items()}

    add_backlog(site, 1, 500)
    small = measure()
    add_backlog(site, 501, 1000)
    large = measure()
    assert small["rewording"] > 0
    assert {name: (small[name], rows) for name, rows in large.items() if rows > small[name] + 100} == {}
