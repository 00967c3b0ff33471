"""Submitting cases and waiting for their scores, for any number of callers over two connections."""

import asyncio
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fastapi import HTTPException

from backscore.core.database import Database, Row, Sql
from backscore.core.settings import stored_settings
from backscore.web.batching import Batcher
from backscore.web.errors import without_function_name

_LOOK_SECONDS = 0.05
_LOCKED_SECONDS = 10

# By question, each a row of the view `scores`. It stays JSON, so that a column added there needs no change here.
Scores = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Submission:
    case_id: str
    fields: str | None  # JSON, like the attributes
    created_at: datetime | None
    attributes: str | None


class Cases:
    def __init__(self, database: Database) -> None:
        # Each case of a call is a subtransaction, of which Postgres tracks 64 cheaply.
        self._submit = Batcher(database, _submit_each, most=32)
        self._read = Batcher(database, _read_scores, most=1000)
        self.closing = False  # the server is stopping, so waits end

    async def submit(self, submission: Submission) -> None:
        give_up = time.monotonic() + _LOCKED_SECONDS
        while (result := await self._submit(submission)).outcome == "locked":
            if time.monotonic() > give_up:
                raise HTTPException(503, "Another transaction is writing or erasing this case. Try again.")
            await asyncio.sleep(1)
        if result.outcome == "refused":
            raise HTTPException(422, without_function_name(result.problem))
        if result.outcome == "forgotten":
            raise HTTPException(410, "This case was erased with `forget`, so it is not stored again.")

    async def scores(self, case_id: str, wait: float) -> Scores:
        give_up = time.monotonic() + wait
        while True:
            scores = await self._read(case_id)
            if scores is None:
                raise HTTPException(404, "There is no case with this id. Submit it first.")
            if all(map(_is_settled, scores.values())) or self.closing or time.monotonic() >= give_up:
                return scores
            # All who wait wake at the same moments, and so share one query.
            await asyncio.sleep(_LOOK_SECONDS - time.monotonic() % _LOOK_SECONDS)


def _is_settled(row: dict[str, Any]) -> bool:
    """The status alone would not do: it stays `pending` while an earlier wording still serves."""
    return row["status"] == "failed" or (row["p"] is not None and not row["stale"] and not row["provisional"])


def zoned(sql: Sql, moment: datetime | None) -> datetime | None:
    """A time without an offset is in the time zone of the settings, as it is in a file."""
    return stored_settings(sql).cases.zoned(moment) if moment and not moment.tzinfo else moment


def _submit_each(sql: Sql, submissions: list[Submission]) -> list[Row]:
    return list(
        sql.rows(
            "api.submit_each",
            ids=[each.case_id for each in submissions],
            fields=[each.fields for each in submissions],
            times=[each.created_at and str(zoned(sql, each.created_at)) for each in submissions],
            attributes=[each.attributes for each in submissions],
        )
    )


def _read_scores(sql: Sql, ids: list[str]) -> list[Scores | None]:
    found = {row.case_id: row.scores for row in sql.rows("api.scores_of", ids=list(set(ids)))}
    return [found[case_id] for case_id in ids]
