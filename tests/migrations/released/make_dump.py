"""Writes 0.1.sql.xz, a small synthetic database as Backscore 0.1 left it.

Copy this file into the tests of a checkout of 0.1, and run `pytest tests/make_dump.py` there.
"""

import lzma
import re
import subprocess
from pathlib import Path

from tests.site import tickets

TEAM = {"type": "choice", "instructions": "Who should handle this?", "options": ["billing", "other", "sales"]}
COLUMNS = ("id", "body", "brand", "created_at")


def test_dump(site):
    rows = tickets(260)
    for number, row in enumerate(rows):
        row |= {"brand": ("acme", "zenith")[number % 2], "team": ("billing", "other", "billing", "sales")[number % 4]}
    site.sql("create table desk (id text, body text, brand text, created_at timestamptz, refund text, gone bool)")
    for row in rows[:10]:
        site.sql("insert into desk values (%s, %s, %s, %s, %s, false)", *map(row.get, COLUMNS), str(row["refund"]))
    site.apply(
        cases={"attributes": ["brand"], "timezone": "Asia/Tokyo"},
        refund={"instructions": "An earlier wording?"},
        questions={"team": TEAM | {"fields": ["body"], "refit": {"method": "isotonic"}}},
        source={"table": "desk", "time": "created_at", "labels": {"refund": "refund"}, "deleted_when": "gone"},
    )
    site.load(rows[10:30], name="first.csv")
    site.shell("run", "--until-idle")
    site.apply(refund={"instructions": "Does the customer ask for a refund?"})
    site.load(rows[30:170])
    site.settle()
    site.load([row | {"refund": ""} for row in rows[170:]], name="later.csv")
    site.submit("t40", "An edited text [p=0.5]")
    site.submit("blank", "")
    site.score()
    for row in rows[170:]:
        site.label(row["id"], str(row["refund"]))
    site.label("t41", None)
    site.cli("forget", "t42")
    site.cli("refit")
    site.cli("release", "refund")
    site.cli("maps", "use", "team-v1")
    site.shell("run", "--until-idle")
    site.submit("new", "Waits as a new case [p=0.1]")
    site.submit("old", "Waits in the backlog [p=0.2]", "2025-01-01Z")
    site.submit("labelled", "Waits with a label [p=0.3]", "2025-01-01Z")
    site.label("labelled", "no")

    command = ["pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=1000", site.database_url]
    dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    dump = re.sub(r"^\\(un)?restrict .*\n", "", dump, flags=re.MULTILINE).replace(site.ardana.url, "ARDANA_URL")
    Path("0.1.sql.xz").write_bytes(lzma.compress(dump.encode()))
