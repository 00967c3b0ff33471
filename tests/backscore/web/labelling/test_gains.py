"""The panel beside the ticket."""

from backscore.core.contracts import present_contract
from backscore.web.labelling import gains
from backscore.web.labelling.seat import Seat
from tests.site import tickets


def test_a_large_backlogs_total_holds_up_no_page_and_is_kept_until_the_map_changes(site, monkeypatch):
    def shown(can_wait=True):
        with site.database.connect() as sql:
            seat = Seat(present_contract(sql, "refund"), "analyst", False)
            return gains.read_gains(sql, seat, kept, can_wait=can_wait)

    kept = {}
    monkeypatch.setattr(gains, "MOST_COUNTED_AT_ONCE", 0)
    site.load(tickets(300))
    site.settle()
    assert shown(can_wait=False).is_counting
    first = shown().outlook
    site.load(tickets(300, first=300))
    site.score()
    assert shown().outlook is shown(can_wait=False).outlook is first
    site.cli("refit")
    assert shown().outlook.estimate > 1.5 * first.estimate
