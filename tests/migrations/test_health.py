"""The rules of `health` that go by the clock."""

import pytest


@pytest.mark.parametrize(
    ("component", "state", "minutes", "backdate"),
    [
        ("new cases", "late", 5, "queue set queued_at"),
        ("scoring", "stalled", 5, "queue set queued_at"),
        ("refit", "overdue", 30, "question set refit_wanted_at"),
        ("source", "late", 5, "source_state set followed_at"),
    ],
)
def test_what_has_waited_too_long_is_not_ok(site, component, state, minutes, backdate):
    site.sql("create table public.ticket (id text, body text)")
    site.apply(source={"table": "public.ticket"})
    site.submit("1", "text")

    def after(waited):
        site.sql(f"update backscore.{backdate} = now() - make_interval(mins => %s)", waited)
        return site.sql("select ok, state from backscore.health where component = %s", component)[0]

    assert after(minutes - 1).ok
    assert after(minutes + 1) == (False, state)
