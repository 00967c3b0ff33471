"""The background task that applies a learner."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from backscore.maps import learned_values
from backscore.maps.learned_values import apply_a_batch, apply_learners
from backscore.maps.refit import refit_now
from tests.site import wait_for
from tests.topics import english_word, telling_tickets
from tests.traces import tables_with_orphans

SURE_YES = " ".join(map(english_word, range(5, 10))) + " [p=0.3]"


def learners(site):
    return {row.learner_id for row in site.scores().values()}


@pytest.fixture
def learned(site):
    site.configure(refund={"learn": True})
    site.load(telling_tickets(200))
    site.settle()
    return site


@pytest.fixture
def unapplied(site):
    """A first learner, and three batches of cases that wait for it."""
    site.configure(refund={"learn": True})
    site.load(telling_tickets(200) + telling_tickets(1000, first=200, labelled=False))
    site.score()
    refit_now(site.database, None)
    return site


def test_a_learner_takes_over_only_when_every_case_has_its_value(unapplied):
    site = unapplied
    for _ in range(3):
        assert apply_a_batch(site.database)
        assert learners(site) == {None}
    assert site.value("select state from backscore.health where component = 'learning'") == "applying"
    assert apply_a_batch(site.database)
    assert learners(site) == {"refund-text-v1"}
    assert site.sql("select from backscore.due_learning") == []


def test_a_batch_that_crashes_is_done_again(unapplied, monkeypatch):
    apply_a_batch(unapplied.database)
    with monkeypatch.context() as patch:
        patch.setattr(learned_values, "read_cases", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            apply_a_batch(unapplied.database)
    apply_learners(unapplied.database, lambda: False)
    assert learners(unapplied) == {"refund-text-v1"}


def test_several_share_the_work_and_none_is_done_twice(unapplied, monkeypatch):
    read, read_cases = [], learned_values.read_cases
    monkeypatch.setattr(learned_values, "read_cases", lambda *given: read.extend(given[3]) or read_cases(*given))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(apply_learners, [unapplied.database] * 3, [lambda: False] * 3))
    assert learners(unapplied) == {"refund-text-v1"}
    assert len(read) == len(set(read)) == 1200


def test_a_case_erased_while_it_is_read_gets_no_value(unapplied, monkeypatch):
    def read_then_forget(*given, read_cases=learned_values.read_cases):
        readings = read_cases(*given)
        unapplied.sql("select backscore.forget('t1150')")
        return readings

    monkeypatch.setattr(learned_values, "read_cases", read_then_forget)
    apply_learners(unapplied.database, lambda: False)
    assert not tables_with_orphans(unapplied)


def scored_alone(site, case_id):
    """Scores a new ticket with the learning task at rest."""
    site.submit(case_id, SURE_YES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "learn", lambda: None)
        site.score()
    return site.scores()[case_id]


def test_a_new_ticket_is_provisional_until_it_has_its_value_and_goes_before_a_pass_over_all(learned):
    waiting = scored_alone(learned, "new")
    assert (waiting.provisional, waiting.learner_id, waiting.p) == (True, None, waiting.p_recalibrated)
    learned.sql("insert into backscore.learning_work (contract_key, fresh) select key, false from backscore.contract")
    apply_a_batch(learned.database)
    done = learned.scores()["new"]
    assert (done.provisional, done.learner_id, done.p > 0.9) == (False, "refund-text-v1", True)


def test_health_says_when_values_do_not_come(learned):
    scored_alone(learned, "new")
    health = "select ok from backscore.health where component = 'learning'"
    assert learned.value(health)
    learned.sql("update backscore.learning_work set queued_at = now() - interval '10 minutes'")
    assert not learned.value(health)


def test_running_processes_learn_and_give_a_new_ticket_its_value(site):
    site.configure(refund={"learn": True})
    site.load(telling_tickets(200))
    site.shell("run", "--until-idle")
    assert learners(site) == {"refund-text-v1"}
    site.start("run")
    site.submit("new", SURE_YES)
    assert wait_for(lambda: site.scores()["new"].learner_id) == "refund-text-v1"


def test_a_case_keeps_its_learned_value_when_a_field_that_no_question_reads_is_erased(learned):
    learned.sql("select backscore.submit('new', jsonb_build_object('body', %s::text, 'phone', '555'))", SURE_YES)
    learned.score()
    before = learned.scores()["new"]
    learned.cli("forget", "new", "--earlier-revisions")
    learned.learn()
    assert before.learner_id
    assert learned.scores()["new"] == before
