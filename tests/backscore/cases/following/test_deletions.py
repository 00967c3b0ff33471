"""Erasing the cases whose rows match `deleted_when`."""

import pytest

from backscore.cases.following import source
from tests.traces import tables_with


def mark_deleted(desk, where):
    desk.connection.execute(f"update desk.ticket set status = case when {where} then 'deleted' end")


def test_no_file_or_app_brings_a_case_back_while_its_row_is_deleted(site, desk):
    desk.add(1, 3)
    desk.edit(1, body="confidential"), desk.edit(2, status="deleted")
    desk.follow()
    desk.edit(1, status="deleted")
    desk.follow()
    site.load([{"id": number, "body": "confidential", "brand": "north"} for number in (1, 2)])
    assert site.submit("1", "confidential") == "forgotten"
    assert (set(site.scores()), tables_with(site, "confidential")) == ({"3"}, [])
    site.cli("forget", "2")
    mark_deleted(desk, "false")
    desk.follow()
    assert set(site.scores()) == {"1", "3"}


@pytest.mark.parametrize("in_table", ["card XXXX", "card confidential"])
def test_erased_text_stays_erased_when_its_case_is_deleted_and_restored(site, desk, in_table):
    desk.add(1, 3)
    desk.edit(1, body="card confidential")
    desk.follow()
    site.submit("1", "card XXXX")
    site.cli("forget", "--earlier-revisions", "1")
    desk.edit(1, body=in_table, status="deleted")
    desk.follow()
    mark_deleted(desk, "false")
    desk.follow()
    site.load([{"id": 1, "body": "card confidential", "brand": "north"}])
    assert (set(site.scores()), tables_with(site, "confidential")) == ({"1", "2", "3"}, [])
    site.cli("forget", "1")
    assert site.sql("select from backscore.erased_text") == []


def test_a_bad_sync_that_marks_every_row_deleted_erases_nothing(site, desk):
    desk.add(1, 200)
    desk.connection.execute("update desk.ticket set reason = 'Refund'")
    desk.follow()
    mark_deleted(desk, "true")
    health = desk.follow()
    assert (health.ok, site.progress().cases) == (False, 200)
    assert "200" in health.reason
    assert "backscore forget --deleted-at-source" in health.reason
    mark_deleted(desk, """ "Ticket ID" = 7""")
    assert desk.follow().ok
    assert (site.progress().cases, site.value("select count(*) from backscore.label_event")) == (199, 199)


def test_a_person_lets_a_large_erasure_go_ahead_once(site, desk):
    desk.add(1, 100)
    desk.follow()
    mark_deleted(desk, """ "Ticket ID" <= 50""")
    desk.follow()
    assert "50 cases" in site.cli("forget", "--deleted-at-source", code=1).out
    desk.edit(1, status="restored since")
    assert "49 cases" in site.cli("forget", "--deleted-at-source", "--yes").out
    assert (desk.follow().ok, site.progress().cases) == (True, 51)
    mark_deleted(desk, "true")
    assert (desk.follow().ok, site.progress().cases) == (False, 51)


def test_small_erasures_add_up_over_a_day(site, desk):
    desk.add(1, 100)
    desk.follow()
    for last in (6, 12):
        mark_deleted(desk, f""" "Ticket ID" <= {last}""")
        desk.follow()
    assert site.progress().cases == 94
    site.apply(source={"erase_limit": 20})
    assert (desk.follow().ok, site.progress().cases) == (True, 88)


def test_a_few_cases_that_hold_most_labels_are_a_large_erasure(site, desk):
    desk.add(1, 300)
    desk.connection.execute("""update desk.ticket set reason = 'Refund' where "Ticket ID" <= 20""")
    desk.follow()
    mark_deleted(desk, "reason is not null")
    assert (desk.follow().ok, site.progress().cases) == (False, 300)


def test_what_apply_was_allowed_to_erase_needs_no_second_consent(site, desk):
    desk.add(1, 50)
    desk.follow()
    site.apply(source={"deleted_when": "brand = 'north'"})
    assert (desk.follow().ok, site.progress().cases) == (True, 0)


def test_apply_counts_what_it_would_erase_whatever_the_ids_collation(site, desk):
    desk.add(1, 3)
    desk.follow()
    desk.connection.execute("""alter table desk.ticket alter "Ticket ID" type text collate "POSIX" """)
    site.configure(source={"deleted_when": "true"})
    assert "matches 3 of the stored cases" in site.cli("apply", code=1).out


@pytest.mark.parametrize("obstacle", ["lock table desk.ticket", "drop table desk.ticket; commit"])
def test_apply_does_not_take_a_failed_count_for_nothing_to_erase(site, desk, monkeypatch, obstacle):
    desk.add(1, 3)
    desk.follow()
    site.configure(source={"deleted_when": "true"})
    monkeypatch.setattr(source, "COUNT_PATIENCE", "100ms")
    with desk.connect() as owner:
        owner.execute(obstacle)
        assert "could not be counted" in site.refused("apply", "--yes")
    desk.follow()
    assert site.progress().cases == 3
