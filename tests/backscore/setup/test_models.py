"""Two names for the same weights are one model, online and offline."""

import pytest

from tests.site import tickets

DEFAULT = "decider:2b-q4_k_m"


def scored_under(site, name):
    site.configure(ardana={"model": name})
    site.load(tickets(5))
    site.score()
    site.ardana.reset_stats()
    return site.sql("select contract_id, listing, temperatures from backscore.contracts")


def server_reason(site):
    return site.value("select reason from backscore.health where component = 'server'")


@pytest.mark.parametrize("name", [DEFAULT, "decider", "decider:latest"])
def test_an_alias_works_offline_and_finds_its_listing(site, name):
    site.ardana.configure(offline=True)
    [contract] = scored_under(site, name)
    assert site.progress().scored == 5
    assert contract.listing.endswith("decider-2b-v11-Q4_K_M.gguf")
    assert contract.temperatures
    assert "t4" in site.cli("try").out


def test_offline_a_model_that_is_not_pulled_is_named_with_those_that_are(site):
    site.ardana.configure(offline=True)
    scored_under(site, "decider:2b-q8_0")
    assert "It has stand-in, decider:2b. Name one of those, or run `ardana pull decider:2b-q8_0`" in server_reason(site)
    assert site.progress().scored == 0


@pytest.mark.parametrize(
    ("name", "now"),
    [
        ("decider:2b", {"offline": True}),
        ("decider:latest", {}),
        ("Decider:2B", {"jitter": 0.02}),
        (DEFAULT, {"offline": True}),
    ],
)
def test_another_name_and_the_newer_listing_keep_the_contract_and_ask_nothing_again(site, name, now):
    site.ardana.configure(lists_quants=True)
    before = scored_under(site, DEFAULT)
    site.sql("update backscore.model set observed = observed - 'measured'")  # as 0.1 pinned it
    site.ardana.configure(lists_quants=False, **now)
    site.configure(ardana={"model": name})
    assert "new contract" not in site.cli("apply").out
    site.submit("new", "new")
    site.score()
    assert site.sql("select contract_id, listing, temperatures from backscore.contracts") == before
    assert (site.asked(), site.progress().scored, server_reason(site)) == ({"new": 1}, 6, None)
    assert site.value("select model from backscore.contracts") == name


def test_a_known_alias_needs_no_server_and_any_other_name_says_that_it_could_not_be_checked(site):
    before = scored_under(site, DEFAULT)
    site.ardana.stop()
    site.configure(ardana={"model": "decider:2b"})
    site.load(tickets(1, first=5))
    assert site.sql("select contract_id, listing, temperatures from backscore.contracts") == before
    site.configure(ardana={"model": "ours"})
    assert "No server answered, so ours counts as another model" in site.cli("apply", "--dry-run").out


def test_other_weights_get_a_new_contract_and_planning_it_neither_pulls_nor_loads_them(site):
    scored_under(site, DEFAULT)
    site.configure(ardana={"model": "decider:2b-q8_0"})
    planned = site.cli("apply", "--dry-run").out
    assert "a new contract, because of a change in the model's name" in planned
    assert "No server answered" not in planned
    assert site.ardana.stats().requests == 0
