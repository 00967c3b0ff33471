"""Moving a question to a new contract, and back."""

from tests.site import INSTRUCTIONS, tickets
from worker.scoring import score_on_a_slot


def calibrated(site):
    site.load(tickets(300) + tickets(50, first=300, labelled=False))
    site.settle()
    assert site.progress().map_id == "refund-v1"
    site.ardana.reset_stats()
    return site.scores()


def served(scores):
    return {case_id: (row.p, row.map_id, row.contract_id, row.stale) for case_id, row in scores.items()}


def test_the_old_contract_serves_until_the_new_ones_first_refit_and_then_turns_stale(site):
    before = calibrated(site)
    old = before["t0"].contract_id
    site.apply(refund={"instructions": "Money back?"}, cases={"since": "2030-01-01"})
    site.submit("new", "[p=0.5]")
    site.score()
    during = site.scores()
    assert during.pop("new")[8:10] == ("refund-v1", old)
    assert served(during) == served(before)

    site.settle()
    after = site.scores()
    assert {(row.map_id, row.stale, row.status) for key, row in after.items() if row.contract_id != old} == {
        ("refund-v2", False, "scored")
    }
    waiting = {key: row for key, row in after.items() if row.contract_id == old}
    assert len(waiting) == 50
    assert all((row.p, row.map_id, row.stale) == (before[key].p, "refund-v1", True) for key, row in waiting.items())
    assert "earlier contract" in site.refused("maps", "use", "refund-v1")


def test_going_back_reuses_answers_and_map(site):
    before = calibrated(site)
    site.apply(refund={"instructions": "Money back?"})
    site.settle()
    site.ardana.reset_stats()
    site.configure(refund={"instructions": INSTRUCTIONS})
    site.cli("apply")
    assert served(site.scores()) == served(before)
    site.settle()
    assert (site.asked(), site.value("select count(*) from backscore.maps")) == ({}, 2)


def test_rewording_the_label_rule_repeats_no_call_and_keeps_labels_only_when_told(site):
    calibrated(site)
    site.configure(refund={"label_rule": "yes is a refund"})
    refusal = site.cli("apply", code=1)
    assert "300 labels will be set aside" in refusal.out
    assert site.value("select count(*) from backscore.contracts") == 1
    site.cli("apply", "--keep-labels")
    site.settle()
    assert (site.asked(), site.progress().map_id, site.progress().scored) == ({}, "refund-v2", 350)

    site.apply(refund={"label_rule": "yes is a refund over ten euros"})
    site.settle()
    assert (site.asked(), site.progress().map_id) == ({}, None)
    assert "100 more labels" in site.cli("status").out
    assert "refund (set aside)" in site.cli("labels", "sources").out
    site.apply(refund={"label_rule": "1 is a refund"})
    assert site.progress().map_id == "refund-v1"


def test_keeping_labels_on_the_way_back_joins_those_given_under_both_rules(site):
    calibrated(site)
    site.apply(refund={"label_rule": "yes is a refund"})
    assert "put the earlier wording back" in site.cli("apply", "--keep-labels").out
    site.label("t300", "yes")
    for rule in ("1 is a refund", "yes is a refund"):
        site.apply("--keep-labels", refund={"label_rule": rule})
        assert site.sql(
            """
            select count(*) from backscore.current_label
            join backscore.contract c using (label_set) join backscore.question q on q.contract_key = c.key
            """
        ) == [(301,)]


def test_the_raw_score_can_be_pinned_while_the_old_contract_still_serves(site):
    calibrated(site)
    site.apply(refund={"instructions": "Money back?"})
    site.cli("maps", "use", "--raw")
    assert site.scores()["t0"].map_id is None
    assert "serves refund-v1" in site.cli("maps", "use", "--auto").out
    assert site.scores()["t0"].map_id == "refund-v1"


def test_an_attribute_that_is_taken_out_leaves_the_view_with_consent(site):
    site.configure(cases={"attributes": ["brand", "reason"]})
    site.load([{"id": 1, "body": "text", "brand": "north", "reason": "Refund"}])
    site.configure(cases={"attributes": ["brand"]})
    assert "'reason' will be removed" in site.refused("run", "--until-idle")
    assert "'reason' will be removed" in site.cli("apply", code=1).out
    site.apply()
    assert site.scores()["1"].attributes == {"brand": "north"}


def test_only_apply_changes_a_contract(site):
    calibrated(site)
    site.configure(refund={"instructions": "Money back?"})
    assert "`backscore apply`" in site.refused("run", "--until-idle")
    assert "dry run" in site.cli("apply", "--dry-run").out
    site.load(tickets(1, first=400))
    assert site.sql("select instructions from backscore.contracts") == [(INSTRUCTIONS,)]


def test_a_removed_question_leaves_the_view_and_comes_back_with_its_scores(site):
    site.configure(questions={"other": {"instructions": "Other?", "fields": ["body"]}})
    before = calibrated(site)
    refund = site.settings["questions"]["refund"]
    site.apply(refund=None)
    assert not site.scores()
    site.submit("meanwhile", "text")
    assert "refund: asked again" in site.apply(questions={"refund": refund}).out
    assert site.progress()[1:3] == (1, 350)
    assert served(site.scores()).items() >= served(before).items()


def test_labels_of_an_option_that_is_gone_cannot_be_kept(site):
    site.configure(refund={"type": "choice", "options": ["billing", "other"]})
    site.load([{"id": 1, "body": "text", "refund": "billing"}])
    site.configure(refund={"options": ["payments", "other"]})
    assert "'billing'" in site.refused("apply", "--keep-labels")


def test_naming_another_model_keeps_the_old_ones_last_answers_in_the_view(site):
    site.apply()
    site.score()
    site.load(tickets(20, labelled=False))
    score_on_a_slot(site.database, lambda: False)  # no check follows these answers
    site.apply(ardana={"model": "decider"})
    assert {(row.stale, row.p is not None) for row in site.scores().values()} == {(True, True)}
