"""Which model answered, and keeping another one's answers out."""

import pytest

from backscore.ardana.client import Ardana
from backscore.ardana.identity import observe
from tests.site import INSTRUCTIONS, tickets, words
from tests.standin.behaviour import Behaviour
from tests.standin.launch import StandIn
from tests.standin.scores import hashed_score
from worker.scoring import score_on_a_slot

SOURCE = "hf.co/Mapika/decider-2b-GGUF:Q4_K_M"
LISTING = [
    {"name": "decider:2b", "description": SOURCE, "x_pulled": True, "x_default": True},
    {"name": "decider:2b-q8_0", "description": "hf.co/Mapika/decider-2b-GGUF:Q8_0", "x_pulled": True},
    {"name": "decider:4b", "description": "hf.co/Mapika/decider-4b-GGUF:Q4_K_M", "x_pulled": False},
]


def plain_tickets(first, count):
    return [{"id": number, "body": words(number), "refund": number % 2} for number in range(first, first + count)]


def server(site):
    return site.sql("select state, reason from backscore.health where component = 'server'")[0]


@pytest.mark.parametrize(
    ("url", "synthetic", "revision"),
    [
        ("http://127.0.0.1:1", False, "abc123"),
        ("http://ardana.example", False, None),
        ("http://127.0.0.1:1", True, None),
    ],
)
def test_models_toml_speaks_only_for_a_real_server_on_this_machine(ardana, tmp_path, url, synthetic, revision):
    class Listing(Ardana):
        """Asks the stand-in, but describes itself as Ardana does."""

        def look_up(self, path):
            self.url = url
            return {"models": LISTING, "x_synthetic": synthetic, "x_temperature_by_type": {"decider:2b": {"noul": 1.6}}}

    (tmp_path / "ardana-home").mkdir()
    (tmp_path / "ardana-home" / "models.toml").write_text(
        f'[[model]]\nname = "decider:2b"\nsource = "{SOURCE}"\n'
        'weights = "/cache/hub/models--Mapika--decider-2b-GGUF/snapshots/abc123/decider-2b-v11-Q4_K_M.gguf"\n'
    )
    with Listing(ardana.url, lambda: False) as client:
        seen = observe(client, "decider:2b-q4_k_m")
    assert (seen.gguf_revision, seen.listing, seen.temperatures) == (revision, SOURCE, {"noul": 1.6})
    if revision:
        assert (seen.gguf_repo, seen.gguf_file) == ("hf.co/Mapika/decider-2b-GGUF", "decider-2b-v11-Q4_K_M.gguf")
        assert seen.model_copy(update={"gguf_revision": "def456"}).differences(seen) == [
            "gguf_revision is 'def456', was 'abc123'"
        ]


def test_provenance_says_what_is_known_and_a_stand_in_never_carries_real_weights(site):
    site.apply(ardana={"provenance": {"gguf_revision": "abc123"}})
    site.submit("1", "[p=0.25]")
    assert site.sql("select contract_id, gguf_revision from backscore.contracts") == [(None, "abc123")]
    assert site.value("select sources ->> 'gguf_revision' from backscore.contracts") == "declared"
    site.score()
    [row] = site.sql("select * from backscore.provenance")
    assert (row.p_raw, row.model, row.profile, row.server) == (0.25, "stand-in", "stand-in-v1", site.ardana.url)
    assert (row.synthetic, row.verified, row.gguf_revision, row.ardana_source_sha) == (True, True, "unknown", "unknown")
    assert (row.label_rule, row.preprocessing) == ("1 is a refund", "plain-text-v1")
    assert row.question_as_sent == {"type": "noul", "instructions": INSTRUCTIONS}
    assert row.contract_id == site.scores()["1"].contract_id is not None
    assert site.cli("status", "--json").json()["synthetic"] is True


def test_small_numeric_differences_and_a_server_without_the_extras_pass(site):
    site.load(plain_tickets(0, 5))
    site.score()
    site.ardana.configure(jitter=0.005, plain=True)
    site.load(plain_tickets(5, 5))
    site.score()
    assert (server(site).state, site.progress().scored) == ("up", 10)


@pytest.mark.parametrize(
    ("change", "said"),
    [({"weights": "q8"}, "canary"), ({"profile": "v12"}, "profile"), ({"temperature": 1.63}, "temperatures")],
)
def test_a_changed_model_pauses_its_server_and_its_answers_are_scored_again(site, change, said):
    site.load(plain_tickets(0, 150))
    site.score()
    original = {name: getattr(Behaviour(), name) for name in change}
    site.ardana.configure(**change)
    site.load(plain_tickets(150, 50))
    site.settle()
    assert server(site).state == "paused"
    assert said in server(site).reason
    assert site.progress()[1:3] == (50, 150)
    assert all(row.p is None for case_id, row in site.scores().items() if int(case_id) >= 150)
    assert site.value("select labelled from backscore.refits") <= 150

    site.ardana.configure(**original)
    site.sql("select backscore.distrust_servers()")
    site.score()
    assert all(row.p_raw == hashed_score(words(int(case_id)), INSTRUCTIONS) for case_id, row in site.scores().items())


def test_a_long_backlog_is_checked_every_few_minutes(site):
    site.apply()
    site.score()
    site.load(plain_tickets(0, 20))
    site.ardana.configure(weights="q8")
    site.sql("update backscore.server set checked_at = now() - interval '181 seconds', check_wanted_at = '-infinity'")
    score_on_a_slot(site.database, lambda: False)
    assert (server(site).state, site.asked()) == ("paused", {})


def test_a_server_that_comes_back_is_checked_before_it_gets_a_ticket(site):
    site.apply()
    site.score()
    site.load(plain_tickets(0, 20))
    site.ardana.configure(fault="503")
    site.score()
    assert server(site).state == "down"
    site.ardana.configure(fault=None, weights="q8")
    site.ardana.reset_stats()
    site.sql("update backscore.server set retry_at = now(), checked_at = now(), check_wanted_at = '-infinity'")
    score_on_a_slot(site.database, lambda: False)
    assert (server(site).state, site.asked()) == ("paused", {})


def test_answers_that_no_check_has_followed_stay_out_of_fits(site):
    site.apply()
    site.score()
    site.load(tickets(200))
    score_on_a_slot(site.database, lambda: False)
    assert site.progress().scored == 200
    assert "No labelled case of refund is scored yet" in site.refused("refit")
    site.score()
    assert "refund-v1" in site.cli("refit").out


def test_apply_adopts_a_changed_model_only_with_consent_and_going_back_costs_nothing(site):
    site.load([{"id": number, "body": words(number)} for number in range(20)])
    site.score()
    before = site.scores()
    site.ardana.configure(weights="q8")
    assert "apply --yes" in site.refused("apply")
    assert "up to 20 cases will be sent" in site.cli("apply", "--yes").out
    assert {(row.status, row.stale) for row in site.scores().values()} == {("pending", True)}
    site.score()
    for case_id, row in site.scores().items():
        assert row.p_raw == hashed_score(words(int(case_id)), INSTRUCTIONS, "q8")
        assert row.contract_id != before[case_id].contract_id

    site.ardana.configure(weights="")
    site.ardana.reset_stats()
    assert "no new calls" in site.cli("apply").out
    site.score()
    assert not site.asked()
    for case_id, row in site.scores().items():
        assert row._replace(scored_at=None) == before[case_id]._replace(scored_at=None)


def test_one_odd_server_is_paused_and_not_adopted(site):
    site.load(plain_tickets(0, 5))
    site.score()
    with StandIn() as odd:
        odd.configure(weights="q8")
        assert "has another model" in site.apply(ardana={"servers": [odd.url, site.ardana.url]}).out
        site.load(plain_tickets(5, 5))
        site.score(), site.score()
        assert site.sql("select distinct server from backscore.provenance") == [(site.ardana.url,)]
    assert (site.value("select count(*) from backscore.contracts"), site.progress().scored) == (1, 10)


def test_what_a_lost_server_answered_last_is_asked_again_of_another(site):
    with StandIn() as lost:
        site.apply(ardana={"servers": [lost.url]})
        site.score()
        site.load(plain_tickets(0, 5))
        score_on_a_slot(site.database, lambda: False)
        lost.stop()
        site.apply(ardana={"servers": [lost.url, site.ardana.url]})
        site.score(), site.score()
        assert site.sql("select distinct server, verified from backscore.provenance") == [(lost.url, False)]
        site.sql("update backscore.server set answered_at = answered_at - interval '1 minute', retry_at = now()")
        site.score(), site.score()
    assert site.sql("select distinct server, verified from backscore.provenance") == [(site.ardana.url, True)]
