"""A ticket's way from PUT to a verified webhook, through real processes."""

import os
import signal
import threading

from tests.serving import SECRET, Receiver, Web, start_serve
from tests.site import wait_for


def test_every_ticket_reaches_the_receiver_through_its_outage_and_a_kill(site):
    receiver = Receiver()
    site.apply(notify={"url": receiver.url}, refund={"act": {"threshold": 0.8}})
    run = site.start("run", BACKSCORE_WEBHOOK_SECRET=SECRET)
    serve, address = start_serve(site)
    web = Web(site, address)
    app = web.client("app")

    def put(case_id, p, wait):
        answer = app.put(f"/v1/cases/{case_id}?wait={wait}", json={"fields": {"body": f"Private words [p={p}]"}})
        return answer.json()["scores"]["refund"]

    def webhook_is_ok():
        return site.value("select ok from backscore.health where component = 'webhook'")

    # Nothing listens at the receiver's port yet, and scoring does not mind.
    assert put("first", 0.9, wait=60)["decision"] == "yes"
    wait_for(lambda: not webhook_is_ok())
    assert app.get("/health").status_code == 503

    # The receiver returns, and everything is killed while it has yet to answer.
    reached, killed = threading.Event(), threading.Event()

    def answer_after_the_kill(message):
        if message["data"]["case_id"] != "first" or killed.is_set():
            return 200
        reached.set()
        killed.wait(60)
        return 500

    receiver.answer = answer_after_the_kill
    with receiver:
        assert reached.wait(60)
        put("second", 0.1, wait=0)
        for process in (run, serve):
            os.killpg(process.pid, signal.SIGKILL)
        killed.set()
        site.start("run", BACKSCORE_WEBHOOK_SECRET=SECRET)
        wait_for(lambda: "second" in receiver.cases and webhook_is_ok())

    scored = [each["data"] for each in receiver.accepted if each["type"] == "scored"]
    assert [(each["case_id"], each["p"], each["decision"]) for each in scored] == [
        ("first", 0.9, "yes"),
        ("second", 0.1, "no"),
    ]
    assert len({each["id"] for each in receiver.tried if each["data"]["case_id"] == "first"}) == 1
    for secret in ("Private words", "private-part", SECRET[6:], app.headers["authorization"].split()[1]):
        assert secret not in site.log
    web.close()
