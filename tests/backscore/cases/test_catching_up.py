"""The queue follows new settings in steps, whoever takes them."""

import pytest

from backscore.setup import apply
from backscore.setup.apply import carry_out, plan_for
from backscore.setup.config import read_settings
from tests.site import INSTRUCTIONS, tickets


@pytest.fixture
def site(site):
    site.sql("create or replace function backscore.cases_per_step() returns integer language sql immutable return 7")
    return site


def lanes(site):
    """The sample is drawn from the backlog, and counted with it here."""
    return dict(site.sql("select replace(lane::text, 'sample', 'backlog'), count(*) from backscore.queue group by 1"))


def test_apply_returns_with_every_case_in_its_lane_once(site):
    site.load(tickets(10) + tickets(20, first=10, labelled=False))
    site.score()
    site.load(tickets(12, first=30, labelled=False))
    site.submit("new", "text")
    before = site.scores()
    site.apply(refund={"instructions": "Money back?"})
    assert lanes(site) == {"new": 1, "labelled": 10, "backlog": 32}
    site.apply(refund={"instructions": INSTRUCTIONS})
    assert (lanes(site), site.scores()) == ({"new": 1, "backlog": 12}, before)
    site.apply(refund=None, questions={"other": {"instructions": "Other?", "fields": ["body"]}})
    assert lanes(site) == {"new": 1, "backlog": 42}


def test_going_back_puts_every_earlier_score_into_the_view(site):
    site.load(tickets(30, labelled=False))
    site.score()
    first = site.progress().contract_id
    site.apply(refund={"instructions": "Money back?"})
    site.score()
    site.apply(refund={"instructions": INSTRUCTIONS})
    assert {(row.contract_id, row.status) for row in site.scores().values()} == {(first, "scored")}


def test_the_tick_finishes_what_a_killed_apply_began(site):
    site.load(tickets(30, labelled=False))
    site.score()
    site.configure(refund={"instructions": "Money back?"})
    plan = plan_for(site.database, read_settings(site.folder / "backscore.toml"), look=False)
    with site.database.transaction() as sql:
        carry_out(sql, plan)
    assert lanes(site) == {"backlog": 7}
    assert site.value("select ok from backscore.health where component = 'question'")
    for _ in range(4):
        site.sql("select backscore.tick()")
    assert (lanes(site), site.sql("select from backscore.due_catch_up")) == ({"backlog": 30}, [])


def test_a_case_that_commits_after_the_time_zone_changed_gets_its_day_in_that_zone(site):
    site.apply()
    with site.connect() as app:
        app.execute("""select backscore.submit('1', '{"body": "text"}', '2026-01-01 23:30Z')""")
        site.apply(cases={"timezone": "Europe/Berlin"})
    site.score()
    assert site.value("select day::text from backscore.daily") == "2026-01-02"


def test_a_tick_in_the_middle_of_apply_drops_no_note_that_apply_needs(site, monkeypatch):
    site.apply()
    store_source = apply._store_source

    def after_a_write_and_a_tick(*arguments):
        site.submit("1", "text", "2026-01-01 23:30Z")
        site.sql("select backscore.tick()")
        store_source(*arguments)

    monkeypatch.setattr(apply, "_store_source", after_a_write_and_a_tick)
    site.apply(cases={"timezone": "Europe/Berlin"})
    assert site.value("select day::text from backscore.daily") == "2026-01-02"
