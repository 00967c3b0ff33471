"""A help desk's table, which Backscore follows."""

import os

import psycopg
from psycopg.conninfo import conninfo_to_dict

from backscore.cases.following.passes import follow_source

TABLE = """
    create table desk.ticket (
        "Ticket ID" bigint, created_at timestamp, body text, brand text, reason text, status text, assignee text,
        synced timestamptz default now()
    );
    grant select on desk.ticket to owner
"""
SOURCE = {
    "table": "desk.ticket",
    "id": "ticket_id",
    "time": "created_at",
    "changed": "synced",
    "labels": {"refund": "reason"},
    "deleted_when": "status like 'deleted%'",
}


class Desk:
    """The source's owner. Backscore may only read."""

    def __init__(self, site):
        self.site = site
        self.connection = self.connect(autocommit=True)

    def connect(self, **options):
        name = conninfo_to_dict(self.site.database_url)["dbname"]
        return psycopg.connect(os.environ["TESTS_POSTGRES"], dbname=name, **options)

    def add(self, first, last=None, connection=None, synced="now"):
        (connection or self.connection).execute(
            """
            insert into desk.ticket ("Ticket ID", created_at, body, brand, synced)
            select n, '2026-01-01 12:00', 'ticket ' || n, 'north', %s from generate_series(%s::int, %s::int) n
            """,
            [synced, first, last or first],
        )

    def edit(self, number, **changes):
        for column, value in changes.items():
            self.connection.execute(f'update desk.ticket set {column} = %s where "Ticket ID" = %s', [value, number])

    def follow(self):
        self.site.sql("update backscore.source_state set sweep_wanted_at = now(), problem = null")
        follow_source(self.site.database)
        return self.site.sql("select ok, reason from backscore.health where component = 'source'")[0]
