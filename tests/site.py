"""One installation of Backscore, as a test drives it."""

import contextlib
import csv
import functools
import io
import json
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import psycopg
import tomlkit
from psycopg.rows import namedtuple_row

from backscore.ardana.canaries import CANARY_TEXTS
from backscore.cli.main import main
from backscore.core.database import Database
from backscore.maps.learned_values import apply_a_batch
from backscore.maps.refit import check_due_questions
from worker.batch import PROBE_TEXT
from worker.scoring import score_on_a_slot

BACKSCORE = str(Path(sys.executable).with_name("backscore"))
INSTRUCTIONS = "Does the customer ask for a refund?"
START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@functools.cache
def words(seed, count=12):
    """A text that is no near-duplicate of another seed's."""
    letters = random.Random(seed)
    return " ".join("".join(letters.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(count))


def tickets(count, first=0, labelled=True):
    """One an hour from START. The stand-in gives each the score in its marker, whose cube is its true probability."""
    rows = []
    for number in range(first, first + count):
        draw = random.Random(f"ticket {number}")
        score = round(draw.random(), 4)
        row = {
            "id": f"t{number}",
            "created_at": START + timedelta(hours=number),
            "body": f"{words(number)} [p={score}]",
        }
        rows.append(row | {"refund": int(draw.random() < score**3) if labelled else ""})
    return rows


def wait_for(condition, seconds=60):
    """Returns the condition's first true value. The limit only ends a hang: no test measures speed."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "what was waited for never happened"
        time.sleep(0.2)
    return value


class Site:
    def __init__(self, folder, database_url, redis_url, ardana, monkeypatch):
        self.folder, self.database_url, self.redis_url, self.ardana = folder, database_url, redis_url, ardana
        self._monkeypatch = monkeypatch
        self._started = []
        self._database = self._connection = self._connected_to = None
        folder.mkdir()
        self.settings = {
            "ardana": {"servers": [ardana.url], "model": "stand-in"},
            "questions": {"refund": {"instructions": INSTRUCTIONS, "label_rule": "1 is a refund", "fields": ["body"]}},
        }
        self.configure()

    def configure(self, **sections):
        """Merges into backscore.toml. A keyword is a section or an existing question's name; None removes a key."""

        def merge(into, changes):
            for key, value in changes.items():
                if value is None:
                    into.pop(key, None)
                elif isinstance(value, dict) and isinstance(into.get(key), dict) and key not in ("options", "labels"):
                    merge(into[key], value)
                else:
                    into[key] = value

        for name, changes in sections.items():
            merge(self.settings["questions"] if name in self.settings["questions"] else self.settings, {name: changes})
        (self.folder / "backscore.toml").write_text(tomlkit.dumps(self.settings))

    def apply(self, *flags, **sections):
        self.configure(**sections)
        return self.cli("apply", "--yes", *flags)

    @property
    def environment(self):
        return {"BACKSCORE_DATABASE_URL": self.database_url, "BACKSCORE_REDIS_URL": self.redis_url}

    def cli(self, *arguments, code=0):
        """Runs a command in this process, which is quick. Those that start processes go through `shell` or `start`."""
        out, err = io.StringIO(), io.StringIO()
        with self._monkeypatch.context() as patch, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            patch.chdir(self.folder)
            for name, value in self.environment.items():
                patch.setenv(name, value)
            try:
                main([str(each) for each in arguments])
            except SystemExit as exit:
                ran = Ran(exit.code or 0, out.getvalue(), err.getvalue())
        assert ran.code == code, ran
        assert "This is a bug" not in ran.err
        return ran

    def refused(self, *arguments):
        """The message of a command that must fail."""
        return self.cli(*arguments, code=1).err

    def shell(self, *arguments, code=0, input=None):
        done = subprocess.run(
            [BACKSCORE, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.environment,
            input=input or "",
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done
        assert "Traceback" not in done.stderr
        return Ran(done.returncode, done.stdout, done.stderr)

    def start(self, *arguments, program=BACKSCORE, **environment):
        """Starts a command in a process group of its own. What it writes is in `log`."""
        with (self.folder / "log").open("a") as log:
            process = psutil.Popen(
                [program, *map(str, arguments)],
                cwd=self.folder,
                env=os.environ | self.environment | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def celery(self, program, *arguments, **environment):
        """Starts stock Celery, as in `celery -A worker worker`."""
        return self.start("-A", program, *arguments, program=Path(BACKSCORE).with_name("celery"), **environment)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def connect(self, **options):
        return psycopg.connect(self.database_url, row_factory=namedtuple_row, **options)

    def sql(self, statement, *parameters):
        # One connection is kept, because a log-in costs more than most tests' queries.
        if self._connected_to != self.database_url or self._connection.closed:
            self.disconnect()
            self._connection, self._connected_to = (
                self.connect(autocommit=True, prepare_threshold=None),
                self.database_url,
            )
        cursor = self._connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description is not None else None

    def disconnect(self):
        if self._connection:
            self._connection.close()

    def value(self, statement, *parameters):
        [(value,)] = self.sql(statement, *parameters)
        return value

    def submit(self, case_id, body, created_at=None):
        return self.value("select backscore.submit(%s, %s, %s)", case_id, json.dumps({"body": body}), created_at)

    def label(self, case_id, value, labeled_at=None, question="refund"):
        self.sql("select backscore.label(%s, %s, %s, %s)", case_id, question, value, labeled_at)

    def write(self, rows, name="tickets.csv"):
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return name

    def load(self, rows, *flags, name="tickets.csv"):
        return self.cli("import", self.write(rows, name), *flags)

    @property
    def database(self):
        self._database = self._database or Database(self.database_url)
        return self._database

    def score(self):
        """Does in this process what the tick and the scoring task do, until they have nothing to do now."""
        for _ in range(2):
            self.sql("select backscore.tick()")
            while score_on_a_slot(self.database, lambda: False):
                pass
            self.sql("select backscore.want_checks()")
        self.learn()

    def learn(self):
        """Does what the learn task does."""
        while apply_a_batch(self.database):
            pass

    def settle(self):
        """Scores, then does what the refit task does."""
        self.score()
        self.sql("select backscore.want_refits_now()")
        check_due_questions(self.database)
        self.learn()

    def asked(self):
        """How often the stand-in got each ticket's text."""
        return {text: count for text, count in self.ardana.asked().items() if text not in (*CANARY_TEXTS, PROBE_TEXT)}

    def scores(self, question="refund"):
        return {row.case_id: row for row in self.sql("select * from backscore.scores where question = %s", question)}

    def progress(self, question="refund"):
        return self.sql("select * from backscore.progress where question = %s", question)[0]

    def close(self):
        for process in self._started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.disconnect()
        if self._database:
            self._database.close()
