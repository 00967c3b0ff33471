"""Noise is no change of model, and taking answers back holds up nobody."""

import json

from backscore.ardana.canaries import CANARY_TERMS, CANARY_TEXTS
from tests.site import tickets
from tests.standin.launch import StandIn
from tests.standin.scores import hashed_score
from worker.scoring import score_on_a_slot


def check(site):
    site.sql("select backscore.distrust_servers()")
    score_on_a_slot(site.database, lambda: False)
    return site.value("select state from backscore.health where component = 'server'")


def rows_read(site, statement, *parameters):
    with site.connect() as connection:
        connection.execute(statement, parameters)
        counts = "select sum(seq_tup_read + idx_tup_fetch) from pg_stat_xact_user_tables where relname = 'answer'"
        return connection.execute(counts).fetchone()[0]


def test_scores_that_jitter_pass_every_check_and_other_weights_pass_none(site):
    site.ardana.configure(jitter=0.02)
    site.load(tickets(5))
    site.score()
    assert {check(site) for _ in range(40)} == {"up"}
    assert "new contract" not in site.cli("apply").out
    assert site.progress().scored == 5
    site.ardana.configure(weights="q8")
    assert {check(site) for _ in range(5)} == {"paused"}


def test_a_pin_of_one_noisy_round_is_kept_and_then_measured(site):
    site.ardana.configure(jitter=0.02)
    site.apply()
    site.score()
    unlucky = [hashed_score(text, json.loads(CANARY_TERMS.asked)["instructions"]) + 0.019 for text in CANARY_TEXTS]
    site.sql("update backscore.model set observed = observed - 'measured' || %s", json.dumps({"canaries": unlucky}))
    assert check(site) == "up"
    assert site.value("select canaries from backscore.contracts") == unlucky
    assert 0.007 < site.value("select observed -> 'measured' -> 'noise' from backscore.model") < 0.016


def test_a_check_of_a_steady_server_asks_each_canary_once(site):
    site.apply()
    site.score()
    site.ardana.reset_stats()
    assert (check(site), site.ardana.stats().requests) == ("up", 4)


def test_a_server_that_is_down_is_retried_without_reading_what_the_others_have_answered(site):
    with StandIn() as other:
        site.apply(ardana={"servers": [site.ardana.url, other.url]})
        site.score(), site.score()
    site.load(tickets(300, labelled=False))
    site.score(), site.score()
    assert site.progress().scored == 300
    down = site.value("select key from backscore.server where url = %s", other.url)
    assert rows_read(site, "select backscore.void_unverified(%s)", down) < 10


def test_answers_are_taken_back_in_steps_that_outlast_a_crash_and_a_return_of_the_old_model(site):
    site.apply()
    site.score()
    site.ardana.configure(weights="q8")
    site.load([{"id": number, "body": f"text {number % 3}"} for number in range(4500)])
    score_on_a_slot(site.database, lambda: False)
    assert site.progress().scored == 4500

    # A worker that found the change has died after the first step.
    site.sql("select backscore.void_unverified(key) from backscore.server")
    site.sql("update backscore.server set state = 'paused'")
    assert site.progress().scored == 2500

    site.ardana.configure(weights="")
    assert (check(site), site.progress().scored) == ("up", 0)
    site.score()
    assert site.progress().scored == 4500
    assert site.asked() == {f"text {number}": 2 for number in range(3)}


def test_a_servers_totals_count_answers_and_failures_and_erasure_does_not_lower_them(site):
    site.ardana.configure(poison={"too long": "413"})
    site.load([{"id": text, "body": text} for text in ("first", "second", "too long")])
    site.score()
    tokens, seconds = site.sql("select sum(tokens), sum(latency_ms) / 1000 from backscore.answer")[0]
    site.cli("forget", "first")
    site.ardana.configure(fault="503")
    assert check(site) == "down"
    [totals] = site.sql("select * from backscore.server_totals")
    assert (totals.answers, totals.failures, totals.tokens) == (2, 2, tokens)
    assert abs(totals.seconds - seconds) < 1e-6
