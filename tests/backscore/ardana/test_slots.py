"""Slots hold the limit, and a lost lease writes nothing."""

import json

from backscore.ardana.slots import Lease
from tests.site import words


def claim(site, lease, size):
    site.sql("select backscore.claim_work(%s, %s)", lease.token, size)
    return site.sql("select * from backscore.claimed_texts(%s)", lease.token)


def store(site, lease, texts):
    answers = {row.digest: {"score": 1234, "latency_ms": 1, "profile": "stand-in-v1"} for row in texts}
    return site.value("select backscore.store_outcomes(%s, %s, '[]', null)", lease.token, json.dumps(answers))


def waiting(site, texts):
    site.apply()
    site.score()  # pins the model
    site.load([{"id": number, "body": text} for number, text in enumerate(texts)])


def test_a_claim_takes_no_more_than_it_asked_for_and_a_server_has_only_its_slots(site):
    waiting(site, map(words, range(50)))
    first, second = Lease.take(site.database), Lease.take(site.database)
    assert Lease.take(site.database) is None
    assert Lease.borrow(site.database, first.server_key, patience=0) is None
    mine, yours = claim(site, first, 5), claim(site, second, 5)
    assert len({row.text for row in mine + yours}) == 10


def test_two_workers_that_meet_one_text_at_once_make_one_call(site):
    waiting(site, ["same"] * 4)
    first, second = Lease.take(site.database), Lease.take(site.database)
    mine = claim(site, first, 2)
    assert (len(mine), claim(site, second, 2)) == (1, [])
    assert store(site, first, mine)
    assert {row.p_raw for row in site.scores().values()} == {0.1234}


def test_a_write_under_a_lost_lease_changes_nothing_and_its_work_goes_back(site):
    waiting(site, map(words, range(5)))
    late = Lease.take(site.database)
    texts = claim(site, late, 5)
    site.sql("update backscore.slot set expires_at = now()")
    assert not store(site, late, texts)
    assert site.progress().scored == 0
    site.score()
    assert not store(site, late, texts)
    assert site.progress().scored == 5
    assert 0.1234 not in {row.p_raw for row in site.scores().values()}


def test_lowering_the_concurrency_counts_requests_that_are_still_in_flight(site):
    waiting(site, map(words, range(5)))
    first, _ = Lease.take(site.database), Lease.take(site.database)
    site.sql("update backscore.slot set expires_at = now() where lease = %s", first.token)
    site.sql("update backscore.slot set retired = number > 1")
    assert Lease.take(site.database) is None
