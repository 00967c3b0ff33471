"""The feed of events, as the HTTP API and the webhook pass it on."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Literal, Self

from backscore.core.database import Row


@dataclass(frozen=True)
class Event:
    """Something that happened. The values from `p` to `status` are the case's at the time of reading."""

    cursor: str
    kind: Literal["scored", "failed", "withdrawn", "map", "threshold", "learner"]
    case_id: str | None
    question: str
    p: float | None
    decision: str | None
    best: str | None
    p_best: float | None
    status: str | None
    backlog: bool
    detail: str | None
    at: datetime

    @classmethod
    def of(cls, row: Row) -> Self:
        values = {field.name: getattr(row, field.name) for field in fields(cls)}
        return cls(**values | {"at": row.at.astimezone(UTC)})
