"""Against a server that runs a real model: Ardana, or `decider-ai`'s. Opt in with BACKSCORE_TEST_SERVER=URL."""

import os
from datetime import UTC, datetime

import pytest

from backscore.demo.tickets import sample_tickets

SERVER = os.environ.get("BACKSCORE_TEST_SERVER")


@pytest.mark.skipif(not SERVER, reason="set BACKSCORE_TEST_SERVER to run this")
@pytest.mark.timeout(1800)
def test_two_hundred_cases_are_scored_and_fitted_on(site):
    model = os.environ.get("BACKSCORE_TEST_MODEL", "decider:2b-q4_k_m")
    site.configure(ardana={"servers": [SERVER], "model": model, "provenance": {"ardana_source_sha": "declared"}})
    sample = sample_tickets(200, seed=3, end=datetime(2026, 6, 1, tzinfo=UTC))
    site.load([{"id": t.id, "created_at": t.created_at, "body": t.body, "refund": t.refund} for t in sample])
    site.shell("run", "--until-idle")
    rows = site.sql("select * from backscore.provenance")
    assert len(rows) == 200
    assert len({row.p_raw for row in rows}) > 50
    assert {(row.synthetic, row.verified, row.ardana_source_sha) for row in rows} == {(False, True, "declared")}
    assert site.sql("select map_id, synthetic from backscore.maps") == [("refund-v1", False)]
