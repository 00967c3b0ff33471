"""The job that every rival does for a ticket: read it from Postgres, ask the server, and commit the score.

They get Backscore's own savings: a bare httpx transport on a kept connection, orjson and prepared statements.
"""

import asyncio
import functools
import json
import os
import threading

import asyncpg
import httpx
import orjson
import psycopg

from benchmarks.harness.tickets import INSTRUCTIONS, QUESTION, prepared_text

DATABASE_URL = os.environ["RIVAL_DATABASE_URL"]
OPTIONS = json.loads(os.environ["RIVAL_OPTIONS"])
IN_FLIGHT = int(os.environ["RIVAL_IN_FLIGHT"])  # this process's share of the limit
SCORING_URL = httpx.URL(f"{os.environ['RIVAL_ARDANA_URL']}/v1/systemone")

READ = "select subject, body from ticket where id = $1"
STORE = "insert into result (id, score) values ($1, $2) on conflict do nothing"

_transport = httpx.HTTPTransport(verify=False)
_turn = threading.Semaphore(IN_FLIGHT)


def ticket_ids():
    with psycopg.connect(DATABASE_URL) as connection:
        return [ticket_id for (ticket_id,) in connection.execute("select id from ticket")]


def ask(subject, body):
    with _turn:
        response = _transport.handle_request(_request(subject, body))
        return _score(response.read())


def score_ticket(ticket_id):
    cursor = _cursor(threading.get_ident())
    score = ask(*cursor.execute(READ, [ticket_id], prepare=True).fetchone())
    cursor.execute(STORE, [ticket_id, score], prepare=True)


class AsyncJob:
    """With the option `blocking` it calls the synchronous client on the event loop, which is impolite but cheaper."""

    async def open(self):
        size = OPTIONS["connections"]
        self._pool = await asyncpg.create_pool(DATABASE_URL, min_size=size, max_size=size, reset=_skip_reset)
        self._transport = httpx.AsyncHTTPTransport(verify=False)
        self._turn = asyncio.Semaphore(IN_FLIGHT)

    async def score_ticket(self, ticket_id):
        ticket = await self._pool.fetchrow(READ, ticket_id)
        score = ask(*ticket) if OPTIONS["blocking"] else await self._ask(*ticket)
        await self._pool.execute(STORE, ticket_id, score)

    async def _ask(self, subject, body):
        async with self._turn:
            response = await self._transport.handle_async_request(_request(subject, body))
            return _score(await response.aread())


async def _skip_reset(_connection):
    """asyncpg would spend a round trip on each release."""


@functools.cache
def _cursor(_thread):
    return psycopg.connect(DATABASE_URL, autocommit=True, cursor_factory=psycopg.RawCursor).cursor()


def _request(subject, body):
    questions = {QUESTION: {"type": "noul", "instructions": INSTRUCTIONS}}
    content = orjson.dumps({"model": "stand-in", "state": prepared_text(subject, body), "questions": questions})
    return httpx.Request("POST", SCORING_URL, headers=[(b"Content-Type", b"application/json")], content=content)


def _score(content):
    return orjson.loads(content)["answers"][QUESTION]["noul"]
