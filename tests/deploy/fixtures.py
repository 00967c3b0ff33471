"""Real roles, and an installation in which every public view has rows."""

import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from psycopg.rows import namedtuple_row

from tests.site import tickets

TEAM = {
    "type": "choice",
    "instructions": "Who should handle this?",
    "options": ["billing", "other"],
    "fields": ["body"],
}


@pytest.fixture
def log_in(admin):
    """Connects to a site as a new role with the rights of a `reader` or an `app`."""
    with ExitStack() as connections:

        def connect(site, kind):
            role = f"{kind}_{uuid.uuid4().hex}"  # roles belong to the whole cluster
            admin.execute(f"create role {role} login password 'secret'")
            site.cli("db", "grant", kind, role)
            return connections.enter_context(
                psycopg.connect(
                    site.database_url, user=role, password="secret", autocommit=True, row_factory=namedtuple_row
                )
            )

        yield connect


@pytest.fixture
def calibrated(site):
    """`refund` has a released map and later labels, and `team` a map. Every ticket's text holds "[p="."""
    site.apply(cases={"attributes": ["brand"]}, questions={"team": TEAM})
    rows, now = tickets(600), datetime.now(UTC)
    for number, row in enumerate(rows):
        row |= {"created_at": now - timedelta(hours=len(rows) - number), "brand": ("acme", "zenith")[number % 2]}
        row["team"] = ("billing", "other")[number % 3 == 0] if number < 450 else ""
    earlier, later = rows[:450], rows[450:]
    site.load(earlier)
    site.settle()
    site.load([row | {"refund": ""} for row in later])
    site.submit("blank", "")
    # Still of today if midnight passes during the test.
    site.submit("today", "[p=0.99]", now + timedelta(minutes=10))
    site.score()
    site.load(later)
    site.cli("release", "refund")
    return site
