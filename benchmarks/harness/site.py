"""One installation of Backscore, driven through its command and its SQL."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import psycopg
import tomlkit
from psycopg.rows import namedtuple_row

from benchmarks.harness.checks import check_scores, require, wait_for
from benchmarks.harness.processes import in_background, run_to_end
from benchmarks.harness.tickets import INSTRUCTIONS, QUESTION, write_csv

BACKSCORE = Path(sys.executable).with_name("backscore")
CONCURRENCY = 2
SUBMIT = "select backscore.submit(%s, %s)"


def fields_of(ticket):
    return json.dumps({"subject": ticket.subject, "body": ticket.body})


@contextlib.contextmanager
def site_in(lab, database):
    with tempfile.TemporaryDirectory(dir=lab.scratch) as folder:
        site = Site(lab, database, Path(folder))
        try:
            site.apply()  # a kept database knows the stand-in of an earlier run, and earlier functions
            yield site
        finally:
            site.disconnect()


@contextlib.contextmanager
def copy_of(lab, template):
    with lab.database(template) as database, site_in(lab, database) as site:
        yield site


class Site:
    def __init__(self, lab, database, folder):
        self.lab, self.database, self.folder = lab, database, folder
        self.url = lab.url(database)
        self.environment = {"BACKSCORE_DATABASE_URL": self.url, "BACKSCORE_REDIS_URL": lab.redis_url}
        self.question = {"instructions": INSTRUCTIONS, "label_rule": "1 is a refund", "fields": ["subject", "body"]}
        self.settings = {
            "ardana": {"servers": [lab.ardana.url], "model": "stand-in", "concurrency": CONCURRENCY},
            "cases": {"attributes": ["brand"]},
            "questions": {QUESTION: self.question},
        }
        self._connection = None

    def apply(self, *flags):
        (self.folder / "backscore.toml").write_text(tomlkit.dumps(self.settings))
        return self.command("apply", "--yes", *flags)

    def command(self, *arguments):
        return run_to_end([BACKSCORE, *arguments], self.environment, self.folder)

    def running(self, *command):
        return in_background([BACKSCORE, *(command or ["run"])], self.environment, self.folder / "log", self.folder)

    def load(self, tickets):
        self.command("import", write_csv(self.folder / "tickets.csv", tickets))

    def connect(self):
        return psycopg.connect(self.url, autocommit=True, row_factory=namedtuple_row)

    @property
    def connection(self):
        self._connection = self._connection or self.connect()
        return self._connection

    def disconnect(self):
        if self._connection:
            self._connection.close()
            self._connection = None

    def sql(self, statement, *parameters):
        cursor = self.connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None

    def value(self, statement, *parameters):
        [(value,)] = self.sql(statement, *parameters)
        return value

    def now(self):
        return self.value("select clock_timestamp()")

    def progress(self):
        return self.sql("select * from backscore.progress")[0]

    def status_of(self, case_id):
        """None for a case that is not there."""
        return self.value("select min(status) from backscore.scores where case_id = %s", case_id)

    def newest_case(self):
        return self.sql("select case_id, created_at from backscore.ticket order by created_at desc limit 1")[0]

    def wait_until_scored(self):
        wait_for(lambda: not self.progress().pending, "the last score", seconds=600, pause=0.2)

    def check_scores(self, at_least, since="-infinity"):
        require(not self.progress().failed, "Some cases have failed.")
        rows = self.sql(
            """
            select s.case_id, r.fields ->> 'subject' as subject, r.fields ->> 'body' as body, s.p_raw
            from backscore.scores s
            join backscore.ticket t using (case_id)
            join backscore.revision r on (r.case_key, r.number) = (t.key, t.revision)
            where s.status = 'scored' and s.scored_at > %s
            """,
            since,
        )
        check_scores(rows, at_least)
