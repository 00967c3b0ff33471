"""A backlog's events: read by SQL and by HTTP, and delivered to a receiver that answers at once."""

from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.fixtures import waiting
from benchmarks.harness.growth import time_at_two_sizes
from benchmarks.harness.site import copy_of
from benchmarks.harness.timing import seconds_for
from benchmarks.suite.serving import client_for, serving
from tests.serving import SECRET, Receiver


def run(lab):
    time_at_two_sizes(lab, time_events, usual=1000)


def time_events(lab, cases):
    def read_all(page_after):
        read, cursor = 0, None
        while cursors := page_after(cursor):
            read, cursor = read + len(cursors), cursors[-1]
        require(read == cases, f"{read:,} of {cases:,} events were read.")

    def by_sql(after):
        return [row.cursor for row in site.sql("select * from backscore.events(%s)", after)]

    def by_http(after):
        page = reader.get("/v1/events", params={"after": after} if after else None).json()
        return [event["cursor"] for event in page["events"]]

    with copy_of(lab, waiting(lab, cases)) as site, Receiver() as receiver:
        site.environment["BACKSCORE_WEBHOOK_SECRET"] = SECRET
        site.settings["notify"] = {"url": receiver.url, "backlog": True}
        site.apply()
        with site.running("worker"), site.running("scheduler"):
            wait_for(lambda: receiver.accepted, "the first delivery", pause=0.01)
            delivery = seconds_for(lambda: wait_for(lambda: len(receiver.accepted) >= cases, "the last", 600, 0.02))
        require(len(set(receiver.cases)) == cases, "Some case's event was not delivered.")
        yield "webhook, from the first delivery to the last", delivery
        yield "events()", seconds_for(read_all, by_sql)
        with serving(site) as (_, address), client_for(site, address, "reader") as reader:
            yield "GET /v1/events", seconds_for(read_all, by_http)
