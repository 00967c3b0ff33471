"""The routes under /label. The page is a plain form; its script asks for single parts of it."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from backscore.core.contracts import pick_question, present_contracts
from backscore.core.database import Database
from backscore.core.errors import UserError
from backscore.web.guard import needs
from backscore.web.labelling.answering import answer, skip, undo
from backscore.web.labelling.desk import lay_desk
from backscore.web.labelling.rounds import Rounds
from backscore.web.labelling.seat import Seat
from backscore.web.pages import Form, page
from backscore.web.tokens import Caller

if TYPE_CHECKING:
    from backscore.web.labelling.gains import KeptOutlooks


def labelling_routes(database: Database, rounds: Rounds) -> APIRouter:
    routes = APIRouter(prefix="/label", include_in_schema=False)
    kept_outlooks: KeptOutlooks = {}

    def take_seat(
        caller: Annotated[Caller, Depends(needs("labeller"))], question: str | None = None, settling: bool = False
    ) -> Seat:
        with database.connect() as sql:
            contracts = present_contracts(sql)
        names = list(contracts)
        return Seat(contracts[pick_question(question or names[0], names)], caller.name, settling)

    def gains_at(seat: Seat, *, can_wait: bool) -> object:
        from backscore.web.labelling.gains import read_gains  # the numerics, which the API does without

        with database.connect() as sql:
            return read_gains(sql, seat, kept_outlooks, can_wait=can_wait)

    @routes.get("")
    def show(request: Request, seat: Annotated[Seat, Depends(take_seat)]) -> Response:
        desk, gains = lay_desk(database, seat), gains_at(seat, can_wait=False)
        rounds.keep_ahead(seat)
        return page("label.html", caller=request.state.caller, seat=seat, desk=desk, gains=gains)

    @routes.get("/progress")
    def show_progress(seat: Annotated[Seat, Depends(take_seat)]) -> Response:
        return page("gains.html", seat=seat, gains=gains_at(seat, can_wait=True))

    @routes.post("")
    def act(request: Request, seat: Annotated[Seat, Depends(take_seat)], form: Form) -> Response:
        with database.transaction() as sql:
            if "undo" in form:
                undo(sql, seat, _handout(form, "undo"))
            elif "skip" in form:
                skip(sql, seat, _handout(form, "handout"))
            else:
                answer(sql, seat, _handout(form, "handout"), form.get("answer", ""))
        if "x-fragment" not in request.headers:
            return RedirectResponse(seat.address, 303)
        desk = lay_desk(database, seat)
        rounds.keep_ahead(seat)
        return page("task.html", seat=seat, desk=desk)

    return routes


def _handout(form: dict[str, str], name: str) -> int:
    number = form.get(name, "")
    if not (number.isdecimal() and len(number) < 19):
        raise UserError("The form does not say which ticket it is about. Reload the page.")
    return int(number)
