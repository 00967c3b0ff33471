"""Tickets whose truth is known, for the stand-in to score."""

import math
import random
from datetime import UTC, datetime, timedelta

from tests.site import words
from tests.standin.scores import hashed_choice

MONDAY = datetime(2026, 1, 5, 12, tzinfo=UTC)
WHO = "Who should handle this?"


def week_of(number, cases, positives, **columns):
    """Spread over the week's days, for the question `refund`. The scores rank well and claim too much."""
    draw = random.Random(f"{number} {columns}")
    truths = draw.sample([1, 0], counts=[positives, cases - positives], k=cases)
    return [
        {
            "id": f"{number}-{'-'.join(columns.values())}-{place}",
            "created_at": MONDAY + timedelta(weeks=number, days=place % 7, seconds=place),
            "body": f"{words(draw.random())} [p={1 / (1 + math.exp(draw.gauss(1 - 2.5 * truth, 1))):.4f}]",
            "truth": truth,
            **columns,
        }
        for place, truth in enumerate(truths)
    ]


def routed(count, options, favour, power=1.0, keys=None):
    """For a question that asks WHO. An option's true chance is its raw one to the `power`, times its `favour`."""
    rows = []
    for number in range(count):
        body = words(f"routed {number}")
        raw = hashed_choice(body, WHO, keys or options).values()
        chances = [(p + 1e-6) ** power * favour.get(option, 1) for option, p in zip(options, raw, strict=True)]
        [truth] = random.Random(number).choices(options, chances)
        rows.append({"id": f"r{number}", "created_at": MONDAY + timedelta(hours=number), "body": body, "truth": truth})
    return rows


def ask_team(site, **settings):
    site.settings["questions"].clear()
    site.configure(questions={"team": {"instructions": WHO, "fields": ["body"], **settings}})


def labelled(rows, question="refund", when=lambda place, row: True):
    """The rows with their truth as the question's label, where `when` says so."""
    return [row | {question: row["truth"] if when(place, row) else ""} for place, row in enumerate(rows)]
