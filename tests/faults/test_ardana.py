"""An Ardana that fails, stalls, or is one of several."""

from backscore.ardana.slots import LEASE_SECONDS
from tests.faults.backlog import Backlog, children
from tests.site import INSTRUCTIONS, wait_for
from tests.standin.launch import StandIn
from tests.standin.scores import hashed_score

SIGNS = {
    "503": "busy",
    "500": "HTTP 500",
    "401": "ARDANA_API_KEY",
    "404": "does not know the model",
    "html": "not valid JSON",
    "cut": "dropped",
    "nan": "not valid JSON",
    "boolean": "not a number from 0 to 1",
    "range": "not a number from 0 to 1",
    "wrong_type": "not of the type noul",
}


def server_problem(site):
    return site.value("select coalesce(max(reason), '') from backscore.health where component = 'server' and not ok")


def test_no_case_is_lost_or_failed_when_the_server_fails_in_any_way(site):
    backlog = Backlog(site)
    site.start("run")
    backlog.moves_on()
    site.ardana.stop()
    wait_for(lambda: "ardana serve" in server_problem(site))
    site.ardana.start()
    for fault, sign in SIGNS.items():
        wait_for(lambda: not server_problem(site) and site.sql("select from backscore.claim where lease is not null"))
        site.ardana.configure(fault=fault)
        wait_for(lambda sign=sign: sign in server_problem(site))
        site.ardana.configure(fault=None)
    backlog.finish(crashes=1)


def test_an_answer_that_takes_longer_than_a_lease_is_waited_for(site):
    site.ardana.configure(load_seconds=LEASE_SECONDS + 3)
    site.apply(ardana={"timeout": "2s"})  # the first answer is allowed far longer
    site.submit("1", "text")
    assert "No answer within" not in site.shell("run", "--until-idle", "--log-json").err
    assert site.scores()["1"].status == "scored"
    assert site.asked() == {"text": 1}
    assert site.ardana.stats().max_in_flight == 1


def test_all_the_rest_is_scored_while_one_ticket_hangs_and_an_edit_or_forget_in_flight_holds(site):
    backlog = Backlog(site, 600)
    site.ardana.configure(poison={"poison": "hang"})
    site.apply(ardana={"timeout": "1h", "concurrency": 3})
    site.submit("poison", "poison", "2030-01-01")
    site.start("run")
    backlog.moves_on()

    for strike in (lambda: site.submit("edited", "second text"), lambda: site.cli("forget", "forgotten")):
        case_id = "forgotten" if "edited" in site.scores() else "edited"
        site.cli("pause")
        wait_for(lambda: len(site.sql("select from backscore.live_lease")) == 1)
        site.ardana.configure(load_seconds=3)
        site.submit(case_id, f"first text of {case_id}")
        site.cli("resume")
        wait_for(lambda case_id=case_id: f"first text of {case_id}" in site.ardana.asked())
        strike()

    site.ardana.configure(row_ms=0)
    wait_for(lambda: site.progress().pending == 1)
    scores = site.scores()
    assert (scores["poison"].status, scores["edited"].p_raw) == ("pending", hashed_score("second text", INSTRUCTIONS))
    assert "forgotten" not in scores
    assert site.value("select count(*) from backscore.answer") == 600 + 2


def test_work_spreads_by_speed_and_servers_come_and_go_without_a_restart(site):
    with StandIn() as slow:
        backlog = Backlog(site, servers=[site.ardana, slow])
        slow.configure(row_ms=250)
        run = site.start("run")
        backlog.moves_on()
        site.apply(ardana={"servers": [site.ardana.url, slow.url]})
        wait_for(lambda: len(site.sql("select from backscore.live_lease")) == 4)
        assert len(children(run, "scoring")) == 4

        def answers():
            return dict(site.sql("select server, count(*) from backscore.provenance group by 1"))

        before = answers()
        wait_for(lambda: answers().get(slow.url, 0) > before.get(slow.url, 0) + 12)
        after = answers()
        assert after[site.ardana.url] - before[site.ardana.url] > after[slow.url] - before.get(slow.url, 0)

        slow.stop()
        wait_for(lambda: server_problem(site))
        backlog.moves_on()
        slow.start()
        wait_for(lambda: any(text.startswith("private") for text in slow.asked()))

        site.apply(ardana={"servers": [site.ardana.url]})
        wait_for(lambda: site.value("select bool_and(verified) from backscore.provenance where server = %s", slow.url))
        taken_off = answers()[slow.url]
        backlog.finish(crashes=1)
        assert answers()[slow.url] == taken_off
