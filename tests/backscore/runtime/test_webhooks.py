"""[notify]: delivering events to a real HTTP receiver."""

import threading

import pytest

from backscore.runtime import webhooks
from tests.serving import SECRET, Receiver
from tests.site import tickets


@pytest.fixture
def receiver(site, monkeypatch):
    monkeypatch.setenv("BACKSCORE_WEBHOOK_SECRET", SECRET)
    receiver = Receiver()
    site.apply(notify={"url": receiver.url})
    return receiver


def score(site, *ids):
    for case_id in ids:
        site.submit(case_id, f"Private words {case_id} [p=0.75]")
        site.score()


def notify(site, *, after_the_wait=True):
    if after_the_wait:
        site.sql("update backscore.receiver set free_at = now()")
    webhooks.notify(site.database, lambda: False)


def health(site):
    return site.sql("select * from backscore.health where component = 'webhook'")[0]


def test_new_cases_are_sent_signed_and_the_backlog_only_on_request(site, receiver):
    site.load(tickets(20, labelled=False))
    score(site, "new")
    with receiver:
        notify(site)
        [message] = receiver.accepted
        assert (message["type"], message["data"]["case_id"], message["data"]["p"]) == ("scored", "new", 0.75)
        assert "Private" not in str(message)
        assert site.sql("select from backscore.due_notify") == []

        site.apply(notify={"backlog": True})
        site.load(tickets(5, first=20, labelled=False))
        site.score()
        notify(site)
    assert len(receiver.accepted) == 6


def test_a_dead_receiver_is_tried_ever_less_often_shows_in_health_and_loses_nothing(site, receiver):
    score(site, "1", "2", "erased")
    waits = []
    for _ in range(8):
        notify(site)
        waits.append(site.value("select ceil(extract(epoch from free_at - at)) from backscore.receiver, now() at"))
    assert waits[-1] > 4 * waits[1]
    assert max(waits) <= 60
    assert not health(site).ok
    assert "Cannot reach the receiver" in health(site).reason
    assert "private-part" not in str(health(site))

    site.sql("select backscore.forget('erased')")
    site.sql("update backscore.event set at = at - interval '30 days'")
    with receiver:
        notify(site, after_the_wait=False)
        assert receiver.tried == []
        notify(site)
    assert (receiver.cases, health(site).ok) == (["1", "2"], True)


def test_an_event_that_is_always_refused_lets_others_pass_and_keeps_its_id(site, receiver):
    score(site, "bad", "good")
    receiver.answer = lambda message: 500 if message["data"]["case_id"] == "bad" else 200
    with receiver:
        for _ in range(6):
            notify(site)
        assert receiver.cases == ["good"]
        assert "keeps refusing" in health(site).reason

        receiver.answer = lambda message: 200
        site.sql("update backscore.delivery set retry_at = now()")
        notify(site)
    assert (receiver.cases, health(site).ok) == (["good", "bad"], True)
    assert len({message["id"] for message in receiver.tried}) == 2


def test_a_slow_receiver_is_given_up_on_and_scoring_goes_on_meanwhile(site, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "ANSWER_SECONDS", 0.5)
    reached, released = threading.Event(), threading.Event()
    receiver.answer = lambda message: (reached.set(), released.wait(60), 200)[-1]
    score(site, "1")
    with receiver:
        sender = threading.Thread(target=webhooks.notify, args=[site.database, lambda: False])
        sender.start()
        assert reached.wait(60)
        score(site, "2")
        sender.join()
        assert "did not answer" in health(site).reason
        released.set()
    assert site.progress().scored == site.value("select count(*) from backscore.delivery") == 2


@pytest.mark.parametrize("secret", ["", "not base64!", "whsec_c2hvcnQ="])
def test_nothing_is_sent_without_a_sound_secret(site, receiver, monkeypatch, secret):
    monkeypatch.setenv("BACKSCORE_WEBHOOK_SECRET", secret)
    score(site, "1")
    with receiver:
        notify(site)
        assert "BACKSCORE_WEBHOOK_SECRET" in health(site).reason
        monkeypatch.setenv("BACKSCORE_WEBHOOK_SECRET", f"whsec_{'A' * 32} {SECRET}")
        notify(site)
    assert len(receiver.tried) == len(receiver.accepted) == 1


def test_a_corrected_url_gets_what_waited_and_no_url_drops_it(site, receiver):
    score(site, "1")
    notify(site)
    with Receiver() as corrected:
        site.apply(notify={"url": corrected.url})
        notify(site, after_the_wait=False)
    assert corrected.cases == ["1"]

    score(site, "2")
    site.apply(notify=None)
    assert site.value("select count(*) from backscore.delivery") == 0
    site.configure(notify={"url": "example.com/hook"})
    assert "write a URL" in site.refused("apply")
