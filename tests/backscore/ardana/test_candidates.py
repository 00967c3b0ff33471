"""Asking another model beside the one in use."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from backscore.ardana.canaries import CANARY_TERMS
from backscore.ardana.candidates import candidate
from backscore.ardana.slots import Lease
from backscore.core.errors import UserError
from backscore.core.settings import ArdanaSettings
from tests.site import tickets, wait_for
from worker.scoring import score_on_a_slot


def asking(site, name):
    return candidate(site.database, ArdanaSettings(**site.settings["ardana"]), name)


def test_busy_workers_step_aside_so_that_each_model_is_loaded_once_and_apply_takes_the_same_model(site):
    site.ardana.configure(row_ms=5)
    site.load(tickets(600, labelled=False))
    with ThreadPoolExecutor() as pool:
        score_on_a_slot(site.database, lambda: False)
        workers = [pool.submit(score_on_a_slot, site.database, lambda: False) for _ in range(2)]
        wait_for(site.asked)
        with asking(site, "decider:4b") as other:
            assert [worker.result() for worker in workers] == [False, False]
            for number in range(5):
                other.ask(CANARY_TERMS, f"text {number}")
                assert Lease.take(site.database) is None
            other.confirm()
    site.ardana.configure(row_ms=0)
    site.score()
    assert (site.progress().scored, site.ardana.stats().swaps) == (600, 2)
    assert site.ardana.stats().max_in_flight <= 2

    site.apply(ardana={"model": "decider:4b-q4_k_m"})
    assert site.value("select model_key from backscore.installation") == other.model.key


def test_the_present_model_takes_one_slot_and_is_pinned_if_it_was_not(site):
    site.configure(ardana={"model": "decider"})
    site.load(tickets(3))
    with asking(site, "decider:2b") as same:
        site.score()
    assert site.sql("select key from backscore.model") == [(same.model.key,)]
    assert site.progress().scored == 3


def test_a_model_that_changes_meanwhile_or_is_unknown_is_an_error_for_the_user(site):
    site.apply()
    with asking(site, "decider:4b") as other:
        site.ardana.configure(weights="new")
        with pytest.raises(UserError, match="decider:4b changed while it was asked"):
            other.confirm()
    with pytest.raises(UserError, match="does not know the model nonsense"), asking(site, "nonsense"):
        pass
    assert not site.sql("select from backscore.live_lease")
