"""The routes under /v1."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.site import tickets, wait_for
from tests.topics import telling_tickets
from worker.scoring import score_on_a_slot

TICKET = {"fields": {"body": "I paid twice. [p=0.75]"}}
ODD_IDS = ["a/b", "/", "a/labels/refund", "50%", "%2F", "a b+c", "#7?x=1", "é/日本", "a\tb", "..", "<i>", "a\\b"]


def path(case_id):
    return "/v1/cases/" + quote(case_id, safe="").replace(".", "%2E")


def test_a_case_goes_in_and_its_row_of_the_view_comes_out(site, web):
    app = web.client("app")
    sent = TICKET | {"created_at": "2026-03-01T10:00:00+01:00", "attributes": {"brand": "acme"}}
    assert app.put("/v1/cases/7", json=sent).json()["scores"]["refund"]["status"] == "pending"
    site.score()

    answer = web.client("reader").get("/v1/cases/7")
    row = answer.json()["scores"]["refund"]
    assert list(row) == [*site.scores()["7"]._fields, "reason"]
    assert (row["p"], row["created_at"], row["attributes"]) == (0.75, "2026-03-01T09:00:00+00:00", {"brand": "acme"})
    assert "paid" not in answer.text


def test_a_failed_case_comes_with_its_cause(site, web):
    app = web.client("app")
    app.put("/v1/cases/7", json={"fields": {"bdy": "I paid twice."}})
    app.put("/v1/cases/8", json=TICKET)
    site.score()
    failed, scored = (app.get(f"/v1/cases/{case_id}").json()["scores"]["refund"] for case_id in "78")
    assert (failed["status"], scored["reason"]) == ("failed", None)
    assert "text" in failed["reason"]


def test_a_time_without_an_offset_is_in_the_zone_of_the_settings(site, web):
    site.apply(cases={"timezone": "Asia/Tokyo"})
    answer = web.client("app").put("/v1/cases/7", json=TICKET | {"created_at": "2026-03-01T10:00:00"})
    assert answer.json()["scores"]["refund"]["created_at"] == "2026-03-01T01:00:00+00:00"


def test_any_id_that_submit_takes_works_in_a_url(site, web):
    app = web.client("app")
    for case_id in ODD_IDS:
        assert app.put(path(case_id), json=TICKET).json()["case_id"] == case_id
        assert app.get(path(case_id)).json()["case_id"] == case_id
        assert app.put(path(case_id) + "/labels/refund", json={"value": True}).json()["case_id"] == case_id
    assert set(site.scores()) == set(ODD_IDS)
    assert site.value("select count(*) from backscore.current_label where value = 'yes'") == len(ODD_IDS)
    assert site.sql("select distinct labeled_by from backscore.label_event") == [("app",)]
    assert app.put(path(" 50% "), json=TICKET).json()["scores"]["refund"]["case_id"] == "50%"
    assert app.get("/v1/cases/a/b").json()["case_id"] == "a/b"


def test_two_hundred_callers_wait_on_a_few_connections_and_all_get_their_score(site, web):
    app = web.client("app")

    def put(number):
        return app.put(f"/v1/cases/{number}?wait=60", json={"fields": {"body": f"[p=0.{number:03}]"}}).json()

    with ThreadPoolExecutor(200) as pool:
        answers = pool.map(put, range(200))
        wait_for(lambda: site.progress().cases == 200)
        assert site.value("select count(*) from pg_stat_activity where datname = current_database()") <= 6
        site.score()
        assert [each["scores"]["refund"]["p"] for each in answers] == [number / 1000 for number in range(200)]


def test_a_wait_ends_without_a_score_and_is_not_ended_by_the_score_of_an_earlier_text(site, web):
    app = web.client("app")
    assert app.put("/v1/cases/7?wait=0.1", json=TICKET).json()["scores"]["refund"]["p"] is None
    site.score()
    with ThreadPoolExecutor(1) as pool:
        edited = pool.submit(app.put, "/v1/cases/7?wait=60", json={"fields": {"body": "Now [p=0.2]"}})
        wait_for(lambda: site.scores()["7"].stale)
        site.score()
        assert edited.result().json()["scores"]["refund"]["p"] == 0.2


def test_a_wait_and_the_feed_hold_on_for_the_learned_probability(site, web):
    site.apply(refund={"learn": True})
    site.load(telling_tickets(200))
    site.settle()
    app = web.client("app")
    *_, learner = events = app.get("/v1/events").json()["events"]
    assert [(each["kind"], each["detail"]) for each in events[200:]] == [
        ("map", "refund-v1"),
        ("learner", "refund-text-v1"),
    ]

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(app.put, "/v1/cases/new?wait=60", json=TICKET)
        wait_for(lambda: "new" in site.scores())
        while score_on_a_slot(site.database, lambda: False):
            pass
        site.sql("update backscore.event set at = now() + interval '1 minute'")  # however slow this machine is
        assert app.get("/v1/cases/new?wait=0.2").json()["scores"]["refund"]["provisional"]
        assert app.get("/v1/events", params={"after": learner["cursor"]}).json()["events"] == []
        site.learn()
        row = waiting.result().json()["scores"]["refund"]
    [event] = app.get("/v1/events", params={"after": learner["cursor"]}).json()["events"]
    assert row["learner_id"] == "refund-text-v1"
    assert row["p"] == event["p"] != row["p_recalibrated"]


def test_a_case_that_another_transaction_holds_delays_no_other(site, web):
    app = web.client("app")
    with site.connect() as other, ThreadPoolExecutor(1) as pool:
        other.execute("""select backscore.submit('held', '{"body": "first"}')""")
        held = pool.submit(app.put, "/v1/cases/held", json=TICKET)
        assert [app.put(f"/v1/cases/{number}", json=TICKET).status_code for number in range(5)] == [200] * 5
        assert not held.done()
        other.commit()
        assert held.result().status_code == 200


REFUSALS = [
    ("PUT /v1/cases/8", "{", 422, "not JSON"),
    ("PUT /v1/cases/8", "[]", 422, "JSON object"),
    ("PUT /v1/cases/8", "{}", 422, "needs fields"),
    ("PUT /v1/cases/8", '{"body": "x"}', 422, "unknown key, body"),
    ("PUT /v1/cases/8", '{"fields": {"body": {"a": 1}}}', 422, "flat JSON object"),
    ("PUT /v1/cases/8", r'{"fields": {"body": "a\u0000"}}', 422, "NUL"),
    ("PUT /v1/cases/8", r'{"fields": {"body": "\ud800"}}', 422, "surrogate"),
    ("PUT /v1/cases/8", '{"fields": {"body": NaN}}', 422, "NaN"),
    ("PUT /v1/cases/8", '{"fields": {"body": "x"}, "created_at": "soon"}', 422, "created_at"),
    ("PUT /v1/cases/8", '{"fields": {"body": "x"}, "created_at": "2026-01-01T00:00+23:00"}', 422, "time zone"),
    ("PUT /v1/cases/8", f'{{"fields": {{}}, "attributes": {{"a": {"[" * 400 + "]" * 400}}}}}', 422, "attributes.a"),
    ("PUT /v1/cases/8", "[" * 100_000, 400, "body"),
    ("PUT /v1/cases/8?wait=61", json.dumps(TICKET), 422, "wait.*60"),
    ("PUT /v1/cases/8?wait=nan", json.dumps(TICKET), 422, "wait"),
    (f"PUT /v1/cases/{'8' * 501}", json.dumps(TICKET), 422, "500 characters"),
    ("PUT /v1/cases/gone", json.dumps(TICKET), 410, "erased"),
    ("GET /v1/cases/8", None, 404, "no case"),
    ("GET /v1/cases/%00", None, 422, "NUL"),
    ("GET /v1/cases/%ff", None, 422, "UTF-8"),
    ("PUT /v1/cases/8/labels/refund", '{"value": "yes"}', 404, "no case"),
    ("PUT /v1/cases/7/labels/other", '{"value": "yes"}', 422, "The questions are: refund"),
    ("PUT /v1/cases/7/labels/refund", '{"value": "maybe"}', 422, "yes, no"),
    ("PUT /v1/cases/7/labels/refund", "{}", 422, "value"),
    ("GET /v1/events?after=yesterday", None, 422, "no cursor"),
    ("GET /v1/events?after=%00", None, 422, "NUL"),
    ("GET /v1/volumes?period=decade", None, 422, "period"),
    ("DELETE /v1/cases/7", None, 405, "method"),
    ("GET /v1/nothing", None, 404, "/docs"),
]


def test_each_error_is_json_that_names_its_cause(site, web):
    app = web.client("app")
    site.submit("7", "kept")
    site.sql("select backscore.forget('gone')")
    for request, body, status, cause in REFUSALS:
        answer = app.request(*request.split(), content=body)
        assert answer.status_code == status, (request, answer.text)
        assert re.search(cause, answer.json()["error"]), (request, answer.text)
    assert list(site.scores()) == ["7"]


@pytest.mark.parametrize("declared", [True, False])
def test_a_body_past_the_limit_is_refused(web, declared):
    chunks = [b'{"fields": {"body": "', b"x" * 9_000_000, b'"}}']
    answer = web.client("app").put("/v1/cases/7", content=b"".join(chunks) if declared else iter(chunks))
    assert (answer.status_code, "8,388,608 bytes" in answer.json()["error"]) == (413, True)


def test_events_are_paged_by_their_cursor_and_an_expired_one_is_gone(site, web):
    reader = web.client("reader")
    for number in range(3):
        site.submit(str(number), f"[p=0.{number}]")
    site.score()
    first = reader.get("/v1/events?after=&limit=2").json()["events"]
    rest = reader.get("/v1/events", params={"after": first[-1]["cursor"]}).json()["events"]
    assert sorted((each["case_id"], each["p"]) for each in first + rest) == [("0", 0), ("1", 0.1), ("2", 0.2)]

    site.sql("update backscore.event set at = at - interval '8 days'; select backscore.trim_events()")
    assert reader.get("/v1/events", params={"after": first[0]["cursor"]}).status_code == 410


def test_volumes_are_those_of_the_function(site, web):
    site.load(tickets(60, labelled=False))
    site.score()
    given = web.client("reader").get("/v1/volumes?period=day&since=2026-01-02").json()["volumes"]
    rows = site.sql("select to_json(v) from backscore.volumes('refund', 'day', since => '2026-01-02') v")
    assert [each["cases"] for each in given] == [24, 12]
    assert given == [row for (row,) in rows]


def test_the_reference_describes_every_route_and_loads_nothing(web):
    reader = web.client("reader")
    described, page = reader.get("/openapi.json").json(), reader.get("/docs").text
    assert set(described["paths"]) == {
        *("/v1/cases/{id}", "/v1/cases/{id}/labels/{question}", "/v1/events", "/v1/volumes", "/metrics", "/health")
    }
    assert all(each in page for each in described["paths"])
    assert not re.search(r"<(script|link|img)\b", page)


def test_without_postgres_the_answer_is_503_and_it_recovers(site, web, admin):
    reader, name = web.client("reader"), site.value("select current_database()")
    admin.execute(f"alter database {name} allow_connections false")
    admin.execute("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = %s", [name])
    assert (reader.get("/v1/events").status_code, web.client().get("/health").status_code) == (503, 503)
    admin.execute(f"alter database {name} allow_connections true")
    assert reader.get("/v1/events").json() == {"events": []}
