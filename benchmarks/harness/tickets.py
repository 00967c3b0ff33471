"""The tickets of every benchmark: the demo's, each made distinct by a reference.

A body ends in the marker that tells the stand-in its score, so that SQL can work out the right score too.
"""

import csv
import random
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from backscore.demo.tickets import sample_tickets
from tests.standin.scores import hashed_score

QUESTION = "refund"
INSTRUCTIONS = "Does the customer ask for a refund?"
# Ticket n is created n gaps after the start: a million in 90 days, and none recently enough to count as new.
START = datetime(2022, 1, 1, tzinfo=UTC)
GAP = timedelta(days=90) / 1_000_000
CHUNK = 1000


class Ticket(NamedTuple):
    id: str
    created_at: datetime
    subject: str
    body: str
    brand: str


def distinct_tickets(count, first=0):
    return islice(_tickets_from(first), count)


def repeated_tickets(count, texts):
    originals = list(distinct_tickets(texts))
    return (originals[n % texts]._replace(id=f"T{n}", created_at=START + n * GAP) for n in range(count))


def _tickets_from(number):
    chance = random.Random(f"scores from {number}")
    while True:
        for sample in sample_tickets(CHUNK, seed=chance.getrandbits(64), end=START):
            body = f"{sample.body} Reference {number}. [p={chance.random():.4f}]"
            yield Ticket(f"T{number}", START + number * GAP, sample.subject, body, sample.brand)
            number += 1


def prepared_text(subject, body):
    return f"{subject}\n\n{body}"


def right_score(subject, body):
    return hashed_score(prepared_text(subject, body), INSTRUCTIONS)


def write_csv(path, tickets):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(Ticket._fields)
        writer.writerows(tickets)
    return path


def create_plain_table(connection, tickets=()):
    """The tickets as a team without Backscore would keep them."""
    connection.execute(
        "create table public.ticket (id text primary key, created_at timestamptz, subject text, body text, brand text)"
    )
    with connection.cursor().copy("copy public.ticket from stdin") as copy:
        for ticket in tickets:
            copy.write_row(ticket)
