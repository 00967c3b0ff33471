"""Answering, skipping and undoing. Each names its handout, so a request that is sent twice acts once."""

from backscore.core.database import Row, Sql
from backscore.core.errors import UserError
from backscore.web.labelling.seat import Seat


def answer(sql: Sql, seat: Seat, handout: int, value: str) -> None:
    if own := _own(sql, seat, handout):
        if value not in seat.contract.terms.truths:
            raise UserError("That is not one of this question's answers. Reload the page.")
        settles = own.purpose == "settle"
        sql.run("labelling.record", **seat.parameters, case_id=own.case_id, value=value, settles=settles)
        sql.run("labelling.set_state", id=handout, state="answered", value=value)


def skip(sql: Sql, seat: Seat, handout: int) -> None:
    """The case stays drawn, for another labeller."""
    if (own := _own(sql, seat, handout)) and own.state != "answered":
        sql.run("labelling.set_state", id=handout, state="skipped", value=None)


def undo(sql: Sql, seat: Seat, handout: int) -> None:
    """Shows that case again, in place of the one that is open."""
    if (own := _own(sql, seat, handout)) and own.state in ("answered", "skipped"):
        if own.state == "answered":
            sql.run("labelling.undo", **seat.parameters, case_id=own.case_id)
        sql.run("labelling.hand_back", **seat.parameters)
        sql.run("labelling.set_state", id=handout, state="open", value=None)


def _own(sql: Sql, seat: Seat, handout: int) -> Row | None:
    """None if it is someone else's, its case was erased, or the label rule or the options have changed since."""
    return sql.first("labelling.own_handout", **seat.parameters, id=handout)
