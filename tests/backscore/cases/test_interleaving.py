"""Writers, `apply`, erasure, following and scoring, interleaved at random. The rules must hold afterwards."""

import json
import random
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from psycopg import IsolationLevel
from psycopg.errors import InvalidParameterValue, SerializationFailure

from backscore.cases.catching_up import catch_up
from backscore.cases.following.passes import follow_source, sweep_now
from tests.site import INSTRUCTIONS
from tests.traces import tables_with, tables_with_orphans
from worker.scoring import score_on_a_slot

STEPS = 250
OTHER = {"instructions": "Other?", "fields": ["body"]}


class Actor:
    """A connection whose statements run in a thread, so that the story goes on while one of them waits for a lock."""

    def __init__(self, site, stack, isolation=IsolationLevel.READ_COMMITTED):
        self.site = site
        self.thread = stack.enter_context(ThreadPoolExecutor(1))
        self.connection = site.connect()
        stack.callback(self.connection.close)
        self.connection.isolation_level = isolation
        self.pid = self.connection.info.backend_pid
        self.case_id = None  # each transaction keeps to one case, so that any deadlock is Backscore's
        self.last = Future()
        self.last.set_result(None)

    def do(self, work, *arguments):
        self.last.result()
        self.last = self.thread.submit(self._try, work, *arguments)
        while not self.last.done() and not self.site.value("select pg_blocking_pids(%s) <> '{}'", self.pid):
            time.sleep(0.001)

    def _try(self, work, *arguments):
        try:
            work(*arguments)
        except (SerializationFailure, InvalidParameterValue):  # an old snapshot, or a case that is not there
            self.connection.rollback()


class Story:
    def __init__(self, site, stack, seed):
        self.site, self.chance = site, random.Random(seed)
        levels = [IsolationLevel.READ_COMMITTED, IsolationLevel.REPEATABLE_READ] * 2
        self.writers = [Actor(site, stack, level) for level in levels]
        self.erasers = [Actor(site, stack) for _ in range(2)]
        self.erased = set()  # ids and texts that must never be seen again

    def step(self, number):
        # A few ids are in play at a time, so that each has a history. Others are new, and in use by one actor at most.
        case_id = self.chance.choice([f"case-{number // 24 + self.chance.randrange(2)}-", f"new-{number}-"])
        roll = self.chance.random()
        if roll < 0.04:
            self.change_settings()
        elif roll < 0.08:
            self.sync(case_id)
        elif roll < 0.3:
            if (eraser := self.chance.choice(self.erasers)).last.done():
                self.erase(eraser, self.perhaps_held_by(self.writers, case_id))
        elif (writer := self.chance.choice(self.writers)).last.done():
            self.write(writer, self.perhaps_held_by(self.erasers, case_id))

    def perhaps_held_by(self, others, case_id):
        """Actors would seldom meet by chance alone."""
        return self.chance.choice(others).case_id or case_id if self.chance.random() < 0.5 else case_id

    def erase(self, eraser, case_id):
        if eraser.case_id:
            eraser.case_id = None
            return eraser.do(eraser.connection.commit)
        eraser.case_id = case_id
        erase = self.forget if case_id.startswith("new") or self.chance.random() < 0.2 else self.redact
        return eraser.do(erase, eraser.connection, case_id)

    def write(self, writer, case_id):
        roll, execute = self.chance.random(), writer.connection.execute
        if writer.case_id and roll < 0.45:
            writer.case_id = None
            return writer.do(writer.connection.rollback if roll < 0.04 else writer.connection.commit)
        if not writer.case_id and writer.connection.isolation_level == IsolationLevel.REPEATABLE_READ:
            writer.case_id = case_id
            return writer.do(execute, "select 'a snapshot, which grows old'")
        case_id = writer.case_id = writer.case_id or case_id
        version = self.chance.randrange(1, 5)
        fields = json.dumps({"body": f"{case_id}v{version} [p=0.{version}]"})
        created_at = self.chance.choice([None, "2026-01-01"])
        if roll > 0.85:
            return writer.do(execute, "select backscore.label(%s, 'refund', 'yes')", [case_id])
        if roll > 0.7:
            statement = "select backscore.put_cases(array[backscore.incoming_case(%s, %s, %s, null)], live => false)"
            return writer.do(execute, statement, [case_id, fields, created_at])
        return writer.do(execute, "select backscore.submit(%s, %s, %s)", [case_id, fields, created_at])

    def forget(self, connection, case_id):
        connection.execute("select backscore.forget(%s)", [case_id])
        self.erased.add(case_id)

    def redact(self, connection, case_id):
        connection.execute("select from backscore.ticket where case_id = %s for update", [case_id])
        texts = connection.execute(
            """
            select split_part(fields ->> 'body', ' ', 1) from backscore.revision join backscore.ticket on key = case_key
            where case_id = %s order by number desc
            """,
            [case_id],
        ).fetchall()
        connection.execute("select backscore.forget_earlier_revisions(%s)", [case_id])
        self.erased.update(text for (text,) in texts if (text,) != texts[0])

    def sync(self, case_id):
        self.site.sql(
            "insert into public.desk values (%s, %s, %s) on conflict (id) do update set gone = excluded.gone",
            case_id,
            f"{case_id}v5 [p=0.5]",
            self.chance.random() < 0.5,
        )

    def end_erasures(self):
        """An open one holds the scoring lock, which `apply` needs."""
        for eraser in self.erasers:
            eraser.case_id = None
            eraser.thread.submit(eraser.connection.commit)

    def change_settings(self):
        self.end_erasures()
        if self.chance.random() < 0.5:
            self.site.apply(refund={"instructions": self.chance.choice([INSTRUCTIONS, "Money back?", "Repay?"])})
        else:
            self.site.apply(questions={"other": None if "other" in self.site.settings["questions"] else dict(OTHER)})

    def end(self):
        self.end_erasures()
        with self.site.connect() as app:
            app.execute("""select backscore.submit('late', '{"body": "late [p=0.5]"}')""")
            self.site.apply(questions={"last": dict(OTHER)})  # no later rebuild makes up for what this one misses
        actors = [*self.writers, *self.erasers]
        for ending in [actor.thread.submit(actor.connection.commit) for actor in actors]:
            ending.result(timeout=60)
        for actor in actors:
            actor.last.result()


def keep_following(site, stop):
    while not stop.wait(0.05):
        follow_source(site.database, stop.is_set)


def keep_scoring(site, stop):
    with site.connect(autocommit=True) as clock:
        while not stop.wait(0.02):
            clock.execute("select backscore.tick()")
            score_on_a_slot(site.database, stop.is_set)


@pytest.mark.parametrize("seed", range(3))
def test_the_rules_hold_whatever_the_order(site, seed):
    site.sql("create or replace function backscore.cases_per_step() returns integer language sql immutable return 5")
    site.sql("create table public.desk (id text primary key, body text, gone boolean)")
    site.apply(source={"table": "public.desk", "deleted_when": "gone", "erase_limit": 1000})
    with ExitStack() as stack:
        stop = threading.Event()
        threads = stack.enter_context(ThreadPoolExecutor(2))
        background = [threads.submit(work, site, stop) for work in (keep_scoring, keep_following)]
        stack.callback(stop.set)
        story = Story(site, stack, seed)
        for number in range(STEPS):
            story.step(number)
        story.end()
    for work in background:
        work.result()
    sweep_now(site.database)
    story.erased.update(case_id for (case_id,) in site.sql("select id from public.desk where gone"))
    catch_up(site.database)
    site.score()
    site.sql("select backscore.serve_present_contract(key) from backscore.question where serving_key <> contract_key")
    catch_up(site.database)

    assert story.erased
    assert (tables_with(site, *story.erased), tables_with_orphans(site)) == ([], [])
    present = dict(
        site.sql(
            """
            select case_id, substring(fields ->> 'body' from 'p=([0-9.]+)')::float8 from backscore.ticket t
            join backscore.revision r on (r.case_key, r.number) = (t.key, t.revision)
            """
        )
    )
    assert present
    for question in site.settings["questions"]:
        shown = {case_id: (row.status, row.stale, row.p_raw) for case_id, row in site.scores(question).items()}
        assert shown == {case_id: ("scored", False, score) for case_id, score in present.items()}
        assert site.progress(question)[1:5] == (0, len(present), 0, len(present))
    assert site.sql("select from backscore.queue union all select from backscore.claim") == []
