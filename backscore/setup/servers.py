"""Storing the servers that the settings list, each with a slot for every request that may be in flight."""

from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.core.settings import ArdanaSettings

# One scores, one renews the lease, and one sends the heartbeat when that falls at the same moment.
CONNECTIONS_PER_SLOT = 3
# For the scheduler, `serve`, commands and dashboards.
SPARE_CONNECTIONS = 20


def store_servers(sql: Sql, wanted: ArdanaSettings) -> None:
    _refuse_too_many_slots(sql, len(wanted.servers) * wanted.concurrency)
    sql.run("servers.unlist", urls=wanted.servers)
    sql.run("servers.list", urls=wanted.servers)
    sql.run("servers.add_slots", count=wanted.concurrency)
    # Retired rather than deleted: a request in flight on one still counts toward the limit.
    sql.run("servers.retire_slots", count=wanted.concurrency)


def _refuse_too_many_slots(sql: Sql, slots: int) -> None:
    found = sql.row("servers.connection_limit")
    # A pooler such as PgBouncer gives its clients a process id of its own, and shares few connections among them.
    is_pooled = found.process_id != sql.driver.info.backend_pid
    affordable = (found.connections - SPARE_CONNECTIONS) // CONNECTIONS_PER_SLOT
    most = max(affordable, found.slots, ArdanaSettings().concurrency)
    if slots > most and not is_pooled:
        raise UserError(
            f"`concurrency` times the number of servers is {slots}, and this Postgres has connections for {most}: it "
            f"allows {found.connections}, and each request in flight takes up to {CONNECTIONS_PER_SLOT}. "
            "Lower `concurrency`. Ardana answers one request at a time, so 2 keeps it fully busy."
        )
