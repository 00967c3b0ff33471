"""A help desk whose tickets are all scored and whose truth is known, for tests of how they get labelled."""

import csv
import io
import random
import uuid
from datetime import timedelta

import numpy as np
import pytest
from scipy.special import expit

from tests.site import START, words
from tests.standin.launch import StandIn

TICKETS = 3000
TEMPLATES = 4


def desk_tickets():
    """A tenth are refunds, and the raw scores claim four times as many. A fifth of the tickets are form letters."""
    rng = np.random.default_rng(5)
    rows = []
    for number in range(TICKETS):
        truth, text = rng.random() < 0.125, words(number)
        score = expit(1.4 * (rng.normal() + 1.8 * truth) - 0.7)
        if number % 5 == 0:
            template = number // 5 % TEMPLATES
            truth, text, score = False, f"{words(f'template {template}', 30)} {number}", 0.3 + 0.1 * template
        row = {"id": f"t{number}", "created_at": START + timedelta(hours=number), "brand": "ab"[number % 3 == 0]}
        rows.append(row | {"body": f"{text} [p={score:.4f}]", "truth": int(truth), "score": round(score, 4)})
    return rows


class Desk:
    def __init__(self, site):
        self.site, self.rows, self.random = site, desk_tickets(), random.Random(1)
        self.truths = {row["id"]: row["truth"] for row in self.rows}
        self.total = sum(self.truths.values())

    def some(self, count, where=lambda row: True):
        return [row["id"] for row in self.random.sample([row for row in self.rows if where(row)], count)]

    def import_labels(self, ids, name, **more):
        return self.site.load([{"id": id, "refund": self.truths[id], **more} for id in ids], name=name)

    def tag(self, ids):
        """As an app does, one call each."""
        values = [str(self.truths[id]) for id in ids]
        self.site.sql(
            "select backscore.label(id, 'refund', y) from unnest(%s::text[], %s::text[]) l (id, y)", ids, values
        )

    def draw(self, count, *flags):
        sheet = self.site.cli("labels", "sample", "-n", count, "-o", "-", *flags).out
        return [row["id"] for row in csv.DictReader(io.StringIO(sheet))]

    def draw_and_label(self, count, *flags):
        ids = self.draw(count, *flags)
        self.import_labels(ids, f"sheet {ids[0]}.csv")
        self.site.settle()
        return ids

    def add(self, rows):
        self.truths |= {row["id"]: row["truth"] for row in rows}
        self.site.load(
            [{key: row[key] for key in ("id", "created_at", "body")} | {"brand": "a"} for row in rows], name="more.csv"
        )
        self.site.settle()

    def sum_of_p(self, where="true"):
        return self.site.value(f"select sum(p) from backscore.scores where {where}")

    def health(self, component):
        return self.site.sql("select * from backscore.health where component = %s", component)[0]

    def opened(self):
        rows = self.site.sql(
            "select case_id from backscore.ticket join backscore.opened on id_hash = backscore.id_hash(case_id)"
        )
        return {row.case_id for row in rows}


@pytest.fixture(scope="session")
def ardana():
    """One for all these tests, since its address is stored in the desk's database."""
    with StandIn() as server:
        yield server


_templates = {}


@pytest.fixture
def desk(make_site, admin, ardana, monkeypatch):
    """The tickets are scored once, and each test gets a copy. Draws are seeded."""
    settings = {"cases": {"attributes": ["brand"]}}
    if ardana not in _templates:
        first = make_site()
        first.configure(**settings)
        first.load([{key: row[key] for key in ("id", "created_at", "brand", "body")} for row in desk_tickets()])
        first.settle()
        original, _templates[ardana] = first.value("select current_database()"), f"desk_{uuid.uuid4().hex}"
        first.close()
        admin.execute("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = %s", [original])
        admin.execute(f"create database {_templates[ardana]} template {original} owner owner")
    site = make_site(_templates[ardana])
    site.configure(**settings)
    rng = np.random.default_rng(3)
    monkeypatch.setattr("backscore.labels.draws.default_rng", lambda: rng)
    return Desk(site)
