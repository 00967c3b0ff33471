"""The routes under /v1: a thin layer over `submit`, `label`, `scores`, `events` and `volumes`."""

import json
from datetime import date, datetime
from typing import Annotated, Literal
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Depends, HTTPException, Path, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue

from backscore.core.contracts import pick_question, present_contract
from backscore.core.database import Database
from backscore.maps.volumes import Volume, read_volumes
from backscore.runtime.events import Event
from backscore.web.cases import Cases, Scores, Submission, zoned
from backscore.web.guard import needs
from backscore.web.tokens import Caller

MOST_WAIT_SECONDS = 60


def _unescaped(segment: str) -> str:
    try:
        text = unquote_to_bytes(segment.encode("latin-1")).decode()
    except UnicodeError:
        raise ValueError("write it in UTF-8, with percent escapes") from None
    if "\0" in text:
        raise ValueError("it cannot hold the character NUL")
    return text


CaseId = Annotated[
    str, Path(description="The ticket's id, percent-encoded.", examples=["7731"]), AfterValidator(_unescaped)
]
QuestionName = Annotated[str, Path(description="The question's name.", examples=["refund"]), AfterValidator(_unescaped)]
Wait = Annotated[
    float, Query(ge=0, le=MOST_WAIT_SECONDS, description="Seconds to wait for every question's score.", examples=[5])
]


class CaseBody(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"fields": {"body": "I paid twice."}, "attributes": {"brand": "acme"}}]},
    )
    fields: dict[str, JsonValue] | None = Field(None, description="The ticket's text, by field. A new case needs it.")
    created_at: datetime | None = Field(None, description="When the ticket was created. For a new case, now.")
    attributes: dict[str, JsonValue] | None = Field(None, description="Values to filter by. Readers see them.")


class LabelBody(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"value": "yes"}]})
    value: JsonValue = Field(description="yes or no (true or false), or an option's name. null withdraws the label.")
    labeled_at: datetime | None = Field(None, description="When it was decided. The newest label counts.")


class Case(BaseModel):
    case_id: str = Field(description="The ticket's id.")
    scores: Scores = Field(description="By question, its row of the view backscore.scores: status, p, decision, ...")


class Label(BaseModel):
    case_id: str = Field(description="The ticket's id.")
    question: str = Field(description="The question's name.")
    labeller: str = Field(description="The token's name, under which the label was recorded.")


class Events(BaseModel):
    events: list[Event] = Field(description="Oldest first, each with cursor, kind, case_id, question, p, decision, ...")


class Volumes(BaseModel):
    volumes: list[Volume] = Field(description="Rows of backscore.volumes: starts, estimate, low, high, ...")


def api_routes(database: Database, cases: Cases) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    # Before the case's own route, whose id may hold slashes.
    @routes.put("/cases/{id:path}/labels/{question}", tags=["app"])
    def label_a_case(
        id: CaseId, question: QuestionName, body: LabelBody, caller: Annotated[Caller, Depends(needs("app"))]
    ) -> Label:
        """Records the truth about a case, from which the next map learns."""
        spelled = _as_json("value", body.value)
        value = body.value if body.value is None or isinstance(body.value, str) else spelled
        with database.connect() as sql:
            found = sql.row("api.what_exists", case_id=id)
            if not found.has_case:
                raise HTTPException(404, "There is no case with this id. Submit it first.")
            pick_question(question, found.questions)
            labeled_at = zoned(sql, body.labeled_at)
            sql.run(
                "api.label", case_id=id, question=question, value=value, labeled_at=labeled_at, labeller=caller.name
            )
        return Label(case_id=id, question=question, labeller=caller.name)

    @routes.put("/cases/{id:path}", tags=["app"], dependencies=[Depends(needs("app"))])
    async def submit_a_case(id: CaseId, body: CaseBody, wait: Wait = 0) -> Case:
        """Adds or updates a case; what is left out is kept. Answers once it is scored, or when the wait ends."""
        fields = None if body.fields is None else _as_json("fields", body.fields)
        attributes = None if body.attributes is None else _as_json("attributes", body.attributes)
        await cases.submit(Submission(id, fields, body.created_at, attributes))
        return Case(case_id=id, scores=await cases.scores(id, wait))

    @routes.get("/cases/{id:path}", tags=["reader"])
    async def read_a_case(id: CaseId, wait: Wait = 0) -> Case:
        """Gives a case's scores, and no text."""
        return Case(case_id=id, scores=await cases.scores(id, wait))

    @routes.get("/events", tags=["reader"])
    def follow_events(
        after: Annotated[str | None, Query(description="The cursor of the last event that you handled.")] = None,
        limit: Annotated[int, Query(ge=1, le=10000, description="The most events to give.")] = 1000,
    ) -> Events:
        """Gives what happened after a cursor. Events are kept for seven days; an older cursor gets a 410."""
        with database.connect() as sql:
            return Events(events=[Event.of(row) for row in sql.rows("api.events", after=after or None, limit=limit)])

    @routes.get("/volumes", tags=["reader"])
    def count_cases(
        question: Annotated[str | None, Query(description="Needed only when there are several.")] = None,
        period: Annotated[Literal["day", "week", "month", "all"], Query(description="What a row covers.")] = "week",
        attribute: Annotated[str | None, Query(description="Gives a row for each value of this attribute.")] = None,
        since: Annotated[date | None, Query(description="The first day.")] = None,
        until: Annotated[date | None, Query(description="The last day.")] = None,
    ) -> Volumes:
        """Estimates how many tickets of each period are a yes, or each option, with an interval."""
        with database.connect() as sql:
            name = present_contract(sql, question).terms.question
            return Volumes(volumes=read_volumes(sql, name, period, attribute, since, until))

    return routes


def _as_json(name: str, value: object) -> str:
    """Checked here, since one value that cannot be sent to Postgres would fail the others of its batch."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        text.encode()
    except ValueError:
        raise HTTPException(422, f"{name} holds NaN, or half of a surrogate pair. Send valid JSON.") from None
    if "\\u0000" in text.replace("\\\\", ""):
        raise HTTPException(422, f"{name} holds the character NUL, which Postgres cannot store. Take it out.")
    return text
