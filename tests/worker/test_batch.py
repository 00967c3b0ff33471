"""A long text is decoded once, and one that cannot be answered stops only itself."""

from concurrent.futures import ThreadPoolExecutor

from tests.site import wait_for
from worker.scoring import score_on_a_slot

LONG = "word " * 2000


def checked(site, **behaviour):
    site.ardana.configure(**behaviour)
    site.apply(ardana={"timeout": "0.3s"})
    site.score()


def test_a_long_text_gets_the_time_that_it_needs_and_so_does_one_in_line_behind_it(site):
    checked(site, tokens_per_second=1500)
    site.submit("long", LONG)
    with ThreadPoolExecutor() as other_worker:
        long = other_worker.submit(score_on_a_slot, site.database, lambda: False)
        wait_for(site.asked)
        site.submit("short", "short")
        score_on_a_slot(site.database, lambda: False)
        long.result()
    assert site.progress().scored == 2
    assert site.asked() == {LONG.strip(): 1, "short": 1}


def test_a_text_that_takes_far_longer_than_foreseen_is_scored_at_its_second_decoding(site):
    checked(site)
    site.ardana.configure(tokens_per_second=1500)
    site.submit("long", LONG)
    score_on_a_slot(site.database, lambda: False)
    assert (site.progress().scored, site.asked()) == (1, {LONG.strip(): 2})


def test_a_text_that_was_erased_while_it_timed_out_is_not_sent_again(site):
    checked(site)
    site.ardana.configure(load_seconds=3)
    site.submit("1", "private")
    with ThreadPoolExecutor() as worker:
        scoring = worker.submit(score_on_a_slot, site.database, lambda: False)
        wait_for(site.asked)
        site.sql("select backscore.forget('1')")
        scoring.result()
    assert site.asked() == {"private": 1}


def test_a_huge_reply_is_not_read_and_costs_only_its_own_case_an_attempt(site, caplog):
    site.ardana.configure(poison={"huge": "huge"})
    site.load([{"id": text, "body": text} for text in ("fine", "huge")])
    site.score()
    assert "The reply is over 4 MB" in caplog.text
    assert (site.progress().scored, site.sql("select attempts from backscore.claim")) == (1, [(1,)])
