"""The panel beside the ticket."""

from backscore.core.contracts import present_contract
from backscore.web.labelling import gains
from backscore.web.labelling.seat import Seat
from tests.site import tickets


def test_a_total_that_is_slow_to_count_is_kept_until_the_map_changes(site, monkeypatch):
    def shown():
        with site.database.connect() as sql:
            return gains.read_gains(sql, Seat(present_contract(sql, "refund"), "analyst", False), kept).outlook

    kept = {}
    monkeypatch.setattr(gains, "SLOW_COUNT_SECONDS", 0)
    site.load(tickets(300))
    site.settle()
    first = shown()
    site.load(tickets(300, first=300))
    site.score()
    assert shown() is first
    site.cli("refit")
    assert shown().estimate > 1.5 * first.estimate
