"""A task in a real installation: imported and scored once, then copied for each round of labels."""

import contextlib
import tempfile
from datetime import timedelta
from pathlib import Path

import orjson
import pytest

from backscore.core.contracts import present_contract
from backscore.labels.draws import Frame, draw
from backscore.maps.volumes import read_volumes
from tests.site import Site
from tests.standin.launch import StandIn

QUESTION = "topic"

_COPY_CASES = """
    with copy as materialized (
        select nextval('backscore.ticket_key') as key, nextval('backscore.answer_id_seq') as id, s.question_key,
               s.contract_key, a.server_key, a.score, a.choice, a.probabilities,
               %(monday)s::date + place::integer %% 7 as day
        from unnest(%(ids)s::text[]) with ordinality wanted (case_id, place)
        join backscore.ticket t using (case_id)
        join backscore.score s on s.case_key = t.key
        join backscore.answer a on a.id = s.answer_id
    ), tickets as (
        insert into backscore.ticket (key, created_at, day, timed, case_id, attributes)
        select key, day, day, true, 'copy ' || key, '{}' from copy
    ), answers as (
        insert into backscore.answer (id, digest, server_key, latency_ms, score, choice, probabilities, profile)
        overriding system value
        select id, gen_random_uuid(), server_key, 0, score, choice, probabilities, '' from copy
    )
    insert into backscore.score
        (case_key, answer_id, scored_at, shown_until, question_key, contract_key, revision, score, choice)
    select key, id, now(), 'infinity', question_key, contract_key, 1, score, choice from copy
"""


@contextlib.contextmanager
def desks_for(lab, task):
    """Yields a function that opens a fresh desk."""
    with tempfile.TemporaryDirectory(dir=lab.scratch) as scratch, lab.database() as template:
        replay = Path(scratch) / "replay.jsonl"
        replay.write_bytes(b"\n".join(_recorded(task, place) for place in range(len(task.texts))))
        with StandIn(replay=replay) as ardana:

            @contextlib.contextmanager
            def site_in(database):
                site = Site(Path(scratch) / database, lab.url(database), lab.redis_url, ardana, pytest.MonkeyPatch())
                with contextlib.closing(site):
                    yield site

            @contextlib.contextmanager
            def fresh():
                with lab.database(template) as database, site_in(database) as site:
                    yield Desk(site, task)

            with site_in(template) as site:
                _fill(site, task)
            # Commands that ran in this process have left connections, and Postgres copies only an idle database.
            lab.administer(f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '{template}'")
            yield fresh


def _recorded(task, place):
    raw = task.raw[place].round(4).tolist()
    answer = {"probabilities": dict(zip(task.options, raw, strict=True))} if task.options else {"noul": raw[0]}
    return orjson.dumps({"state": task.texts[place], **answer})


def _fill(site, task):
    kind = {"type": "choice", "options": task.options} if task.options else {}
    refit = {"cutoff": str(max(task.days) + timedelta(days=1))}  # so that every label is fitted on
    site.settings["questions"] = {QUESTION: {"instructions": "?", "fields": ["body"], "refit": refit, **kind}}
    site.configure(cases={"attributes": list(task.segments)})
    site.load(
        [
            {"id": place, "created_at": day, "body": text} | {name: each[place] for name, each in task.segments.items()}
            for place, (day, text) in enumerate(zip(task.days, task.texts, strict=True))
        ]
    )
    site.score()
    site.sql("vacuum analyze")


class Desk:
    def __init__(self, site, task):
        self.site, self.task = site, task

    def label_drawn(self, sql, count, frame=None):
        drawn = draw(sql, present_contract(sql, QUESTION), count, "sheet", frame or Frame())
        ids = [case.case_id for case in drawn]
        sql.driver.execute(
            "select backscore.label(id, %s, value) from unnest(%s::text[], %s::text[]) label (id, value)",
            [QUESTION, ids, [str(self.task.truths[int(each)]) for each in ids]],
        )

    def calibrate(self, labels):
        with self.site.database.transaction() as sql:
            self.label_drawn(sql, labels)
        self.site.settle()

    def volumes(self, *arguments, drawn_in=None):
        """With 100 more labels, which are taken back afterwards, if there is a frame to draw them in."""
        with self.site.database.transaction() as sql, sql.connection.begin_nested() as trial:
            if drawn_in:
                self.label_drawn(sql, 100, drawn_in)
            found = read_volumes(sql, QUESTION, *arguments)
            trial.rollback()
        return found

    def p(self, option):
        view, chosen = ("option_scores", "option") if option else ("scores", "choice")
        return self.site.value(
            f"select array_agg(p order by case_id::integer) from backscore.{view} "
            f"where {chosen} is not distinct from %s",
            option,
        )

    def add_week(self, monday, cases):
        """New tickets that score as these cases do."""
        with self.site.connect() as connection:
            connection.execute(_COPY_CASES, {"monday": monday, "ids": [str(each) for each in cases]})
