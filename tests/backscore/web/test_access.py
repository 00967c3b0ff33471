"""Tokens, roles, signing in, and what a fresh `serve` does by default."""

import re
import signal

import psutil

from tests.serving import Web, start_serve

LEAST_ROLES = {
    "GET /": "reader",
    "GET /docs": "reader",
    "GET /openapi.json": "reader",
    "GET /metrics": "reader",
    "GET /v1/events": "reader",
    "GET /v1/cases/7": "reader",
    "GET /v1/volumes": "reader",
    "GET /label": "labeller",
    "GET /label/progress": "labeller",
    "PUT /v1/cases/7": "app",
    "PUT /v1/cases/7/labels/refund": "app",
}


def test_each_route_takes_its_role_and_no_other(site, web):
    site.submit("7", "Words that only a labeller may read")
    clients = {role: web.client(role) for role in (None, "reader", "app", "labeller")}
    for request, least in LEAST_ROLES.items():
        method, path = request.split()
        body = None if method == "GET" else {"value": "no"} if "labels" in path else {}
        for role, client in clients.items():
            answer = client.request(method, path, json=body)
            assert answer.status_code == (401 if not role else 200 if least in ("reader", role) else 403), request
            assert "default-src 'none'" in answer.headers["content-security-policy"]
            assert "only a labeller may read" not in answer.text or least == role == "labeller"
    assert clients[None].get("/anything-else").status_code == 401


def test_health_is_open_and_says_nothing_but_its_status(site, web):
    anyone = web.client()
    assert (anyone.get("/health").status_code, anyone.get("/health").text) == (503, "")
    for name, role in [("a", "tick"), ("b", "scoring"), ("c", "scoring")]:
        site.sql("select backscore.heartbeat(%s, %s)", name, role)
    assert (anyone.get("/health").status_code, anyone.get("/health").text) == (200, "")


def test_a_token_is_stored_only_as_a_hash_and_ends_when_revoked(site, web):
    token = web.token("app", "helpdesk")
    assert re.fullmatch(r"\w{60,}", token)
    assert token[-32:] not in str(site.sql("select c::text, t::text from backscore.credential c, backscore.token t"))
    assert "already" in site.refused("tokens", "create", "reader", "helpdesk")
    assert "printable" in site.refused("tokens", "create", "reader", "\x1b[2J")
    assert [(each["name"], each["role"]) for each in site.cli("tokens", "list", "--json").json()] == [
        ("helpdesk", "app")
    ]

    def status(shown):
        return web.client(authorization=f"Bearer {shown}").get("/v1/events").status_code

    assert (status(token), status(token[:-1] + "01"[token[-1] == "0"])) == (200, 401)
    site.cli("tokens", "revoke", "helpdesk")
    assert status(token) == 401
    assert "no token named" in site.refused("tokens", "revoke", "helpdesk")


def test_a_link_signs_one_browser_in_until_its_token_is_revoked(site, web):
    web.token("reader", "analyst")
    link, browser = web.link("analyst"), web.client()
    assert web.client(authorization=f"Bearer {link.partition('=')[2]}").get("/docs").status_code == 401
    cookie = browser.get(link).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert browser.get("/docs").status_code == 200
    assert browser.get("/v1/events").status_code == 401
    assert (browser.get(link).status_code, web.client().get(link).status_code) == (303, 401)
    site.cli("tokens", "revoke", "analyst")
    assert browser.get("/docs").status_code == 401


def test_an_old_link_is_refused_and_signing_out_ends_the_session_for_its_copies_too(site, web):
    token = web.token("reader", "analyst")
    link, browser = web.link("analyst"), web.client()
    site.sql("update backscore.credential set expires_at = expires_at - interval '25 hours'")
    assert browser.get(link).status_code == 401

    browser.post("/sign-in", data={"token": token})
    copy = web.client(cookie="=".join(*browser.cookies.items()))
    assert copy.get("/docs").status_code == 200
    browser.post("/sign-out")
    assert copy.get("/docs").status_code == 401


def test_another_site_can_neither_act_for_a_browser_nor_sign_it_in(web):
    browser = web.client()
    browser.post("/sign-in", data={"token": web.token("labeller")})
    for elsewhere in (
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ):
        for path in ("/sign-out", "/sign-in", "/label"):
            assert browser.post(path, headers=elsewhere).status_code == 403
        assert "set-cookie" not in web.client().get(web.link("labeller"), headers=elsewhere).headers
    assert browser.post("/sign-out", headers={"origin": web.address}).status_code == 303


def test_a_first_start_listens_on_loopback_and_prints_one_link_and_logs_no_secret(site):
    site.apply()
    process, address = start_serve(site)
    web = Web(site, address)
    assert {each.laddr.ip for each in process.net_connections() if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert "Cannot listen" in site.shell("serve", "--port", address.rpartition(":")[2], code=1).err
    [link] = re.findall(r"http\S+code=\w+", site.log)
    assert web.client().get(link).headers["location"] == "/label"
    app = web.client("app")
    app.put("/v1/cases/7", json={"fields": {"body": "private words"}})
    app.put("/v1/cases/7", json={"fields": {"body": ["private words"]}})
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0

    start_serve(site)
    assert site.log.count("bs_") == 1
    assert "private words" not in site.log
    web.close()
