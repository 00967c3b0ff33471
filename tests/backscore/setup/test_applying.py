"""`apply` and `run` beside open transactions, and what they refuse to do unasked."""

import pytest

from backscore.cases.following.passes import follow_source
from backscore.core.errors import UserError
from backscore.setup import apply
from backscore.setup.config import read_settings
from tests.site import tickets

OTHER = {"other": {"instructions": "Other?", "fields": ["body"]}}


def test_cases_that_commit_after_a_question_was_added_are_queued_for_it(site):
    site.apply()
    site.submit("edited", "[p=0.1]")
    with site.connect() as app, site.connect() as reader:
        reader.execute("set transaction isolation level repeatable read; select 1")
        app.execute("""select backscore.submit(n::text, '{"body": "text"}') from generate_series(1, 500) n""")
        app.execute("""select backscore.submit('edited', '{"body": "[p=0.9]"}')""")
        site.apply(questions=OTHER)
        site.score()
        reader.execute("""select backscore.submit('from an old snapshot', '{"body": "text"}')""")
    site.score()
    assert {row.status for row in site.scores("other").values()} == {"scored"}
    assert (site.progress("other").scored, site.scores("other")["edited"].p_raw) == (502, 0.9)


def test_a_label_that_commits_after_the_labels_were_joined_joins_them(site):
    site.load(tickets(2, labelled=False))
    site.apply(refund={"label_rule": "yes is a refund"})
    with site.connect() as app:
        app.execute("select backscore.label('t0', 'refund', 'yes')")
        site.apply("--keep-labels", refund={"label_rule": "1 is a refund"})
    site.score()
    assert site.sql(
        """
        select value from backscore.current_label
        join backscore.contract c using (label_set) join backscore.question q on q.contract_key = c.key
        """
    ) == [("yes",)]


def test_draws_go_along_when_labels_are_joined(site):
    site.load(tickets(20, labelled=False))
    site.apply(refund={"label_rule": "yes is a refund"})
    site.score()
    site.cli("labels", "sample", "-n", 5, "-o", "sheet.csv")
    site.apply("--keep-labels", refund={"label_rule": "1 is a refund"})
    assert site.sql(
        "select from backscore.draw join backscore.contract c using (label_set) where c.label_rule = '1 is a refund'"
    )


def test_removing_a_question_waits_for_no_open_transaction(site, monkeypatch):
    site.configure(questions=OTHER)
    site.load(tickets(3, labelled=False))
    monkeypatch.setenv("PGOPTIONS", "-c statement_timeout=20s")  # ends what would be a hang
    with site.connect() as app:
        app.execute("""select backscore.submit('t1', '{"body": "edited"}')""")
        site.apply(other=None)
    site.score()
    assert (site.progress().scored, site.value("select count(*) from backscore.queue")) == (3, 0)


def test_apply_gives_up_on_a_row_that_stays_locked_and_changes_nothing(site, monkeypatch):
    site.configure(cases={"attributes": ["brand"]})
    site.load([{"id": 1, "body": "text", "brand": "north"}])
    site.configure(cases={"attributes": []})
    monkeypatch.setenv("PGOPTIONS", "-c statement_timeout=20s")
    monkeypatch.setattr(apply, "PATIENCE_SECONDS", 0.2)
    with site.connect() as app:
        app.execute("""select backscore.submit('1', '{"body": "edited"}')""")
        assert "open transaction" in site.refused("apply", "--yes")
    assert site.scores()["1"].attributes == {"brand": "north"}


def test_a_plan_is_not_carried_out_over_settings_that_changed_since(site):
    site.apply()
    site.configure(cases={"timezone": "Europe/Berlin"})
    plan = apply.plan_for(site.database, read_settings(site.folder / "backscore.toml"), look=False)
    site.apply(questions=OTHER)
    with pytest.raises(UserError, match="changed meanwhile"):
        apply.apply_plan(site.database, plan)


def test_run_with_another_folders_settings_takes_nothing_away(site):
    site.sql("create table public.ticket (id text, body text)")
    site.apply(source={"table": "public.ticket"})
    site.submit("1", "text")
    site.configure(source=None)
    assert "public.ticket" in site.refused("run", "--until-idle")
    site.configure(source={"table": "public.ticket"}, refund=None, questions=OTHER)
    refusal = site.refused("run", "--until-idle")
    assert "refund" in refusal
    assert "`backscore apply`" in refusal
    assert set(site.scores()) == {"1"}
    site.cli("apply")
    assert not site.scores()


def test_run_neither_stops_deciding_or_learning_nor_sends_events_elsewhere(site, monkeypatch):
    monkeypatch.setenv("BACKSCORE_WEBHOOK_SECRET", "whsec_" + "A" * 32)
    site.apply(refund={"learn": True, "act": {"threshold": 0.5}}, notify={"url": site.ardana.url + "/hook"})
    site.configure(refund={"learn": None, "act": None}, notify={"url": site.ardana.url + "/other"})
    refusal = site.refused("run", "--until-idle")
    assert "stop deciding refund and learning from the text for refund and calling the webhook" in refusal


def test_following_another_help_desks_table_under_the_same_ids_needs_consent(site):
    for desk, day in (("eu", "2025-01-01"), ("us", "2025-06-01")):
        site.sql(
            f"create table {desk} as select generate_series(1, 9)::text as id, '{desk}' as body, date '{day}' as day"
        )
    site.sql("create view same as select * from eu")
    site.apply(source={"table": "eu", "time": "day"})
    follow_source(site.database)
    site.configure(source={"table": "us"})
    assert "would stop following eu" in site.refused("run", "--until-idle")
    assert "other tickets under at least 9 stored ids" in site.cli("apply", code=1).out
    site.configure(source={"table": "same"})
    assert "Applied" in site.cli("apply").out
