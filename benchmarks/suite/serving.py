"""`backscore serve`: submissions a second, the delay of a waiting caller, /metrics, and the next ticket to label."""

import asyncio
import contextlib
import json
import re
import time
from datetime import UTC, datetime
from statistics import median

import httpx

from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.figures import ROUNDS, judge, show
from benchmarks.harness.fixtures import MILLION, blank, mostly_scored_million
from benchmarks.harness.processes import cpu_seconds
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import QUESTION, distinct_tickets
from benchmarks.harness.timing import percentile_95, seconds_for


def run(lab):
    with copy_of(lab, blank(lab)) as site, serving(site) as (server, address):
        time_submissions(site, server, address)
    with copy_of(lab, mostly_scored_million(lab)) as site, serving(site) as (server, address):
        time_metrics(site, address)
        time_labelling(site, address)
        time_waiting(site, address)


@contextlib.contextmanager
def serving(site):
    with site.running("serve", "--port", 0) as server:
        yield server, wait_for(lambda: re.search(r"Serving at (\S+):", (site.folder / "log").read_text()), "serve")[1]


def token_for(site, role):
    return site.command("tokens", "create", role, role).output.strip()


def client_for(site, address, role):
    headers = {"authorization": f"Bearer {token_for(site, role)}"}
    return httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=120)


def body_of(ticket):
    return {"fields": {"subject": ticket.subject, "body": ticket.body}}


def time_submissions(site, server, address):
    token, count, sent = token_for(site, "app"), site.lab.size(3000, least=300), 0
    for callers in (32, 1):
        rates, cpu_ms = [], []
        for _ in ROUNDS:
            requests = [as_request(ticket, token) for ticket in distinct_tickets(count, first=sent)]
            processes = [server, *site.lab.server_processes()]
            before = cpu_seconds(processes)
            rates.append(count / seconds_for(asyncio.run, send_all(httpx.URL(address), iter(requests), callers)))
            cpu_ms.append(1000 * (cpu_seconds(processes) - before) / count)
            sent += count
        if callers > 1:
            judge(f"Submissions from {callers} callers", rates, "/s", at_least=500)
        else:
            show("Submissions from one caller", rates, "/s")
        show("  CPU time of each, in the server and Postgres", cpu_ms, "ms")
    require(site.progress().cases == sent, "Cases are missing.")


def as_request(ticket, token):
    body = json.dumps(body_of(ticket))
    head = f"PUT /v1/cases/{ticket.id} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {token}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


async def send_all(address, requests, callers):
    """Over bare sockets, since an HTTP library would take more of the two cores than the server does."""

    async def call():
        reader, writer = await asyncio.open_connection(address.host, address.port)
        for request in requests:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            require(head.startswith(b"HTTP/1.1 200"), f"A submission was refused: {head}")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        writer.close()

    await asyncio.gather(*(call() for _ in range(callers)))


def time_metrics(site, address):
    with client_for(site, address, "reader") as reader:
        require("backscore_backlog_cases" in reader.get("/metrics").text, "The metrics are missing.")
        milliseconds = [1000 * seconds_for(reader.get, "/metrics") for _ in range(15)]
    judge(f"/metrics at {site.progress().cases:,} cases", milliseconds, "ms", at_most=200)


def time_labelling(site, address):
    """Answers come twice a second, which is quicker than anyone reads, so draws and refits run meanwhile."""
    milliseconds = []
    with client_for(site, address, "labeller") as labeller:
        began = time.perf_counter()
        page = labeller.get("/label").text
        show("The labelling page's first ticket", time.perf_counter() - began, "s")
        for _ in range(site.lab.size(80, least=30)):
            time.sleep(0.5)
            form = {"handout": re.search(r'name="handout" value="(\d+)"', page)[1], "answer": "no"}
            began = time.perf_counter()
            page = labeller.post("/label", data=form, headers={"x-fragment": "1"}).raise_for_status().text
            milliseconds.append(1000 * (time.perf_counter() - began))
            labeller.get("/label/progress").raise_for_status()
    show("The next ticket: median", median(milliseconds), "ms")
    judge("The next ticket: 95th percentile", percentile_95(milliseconds), "ms", at_most=100)


def time_waiting(site, address):
    site.lab.ardana.configure(row_ms=100)
    delays = []
    with client_for(site, address, "app") as app, site.running():
        for ticket in distinct_tickets(site.lab.size(20, least=5), first=site.lab.size(MILLION)):
            row = app.put(f"/v1/cases/{ticket.id}?wait=60", json=body_of(ticket)).json()["scores"][QUESTION]
            delays.append((datetime.now(UTC) - datetime.fromisoformat(row["scored_at"])).total_seconds())
    judge("From a stored score to its waiting caller: the longest", max(delays), "s", at_most=0.3)
