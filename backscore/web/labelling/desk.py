"""What a labeller sees: the question, one ticket and the answers to choose from. Never a score."""

from dataclasses import dataclass
from itertools import zip_longest
from string import ascii_lowercase

from backscore.cases.text.stored import stored_texts
from backscore.core.database import Database, Sql
from backscore.core.settings import QuestionSettings, stored_settings
from backscore.web.labelling.rounds import draw_if_short
from backscore.web.labelling.seat import Seat

_DIGITS = "123456789"
_KEYS = _DIGITS + "".join(key for key in ascii_lowercase if key not in "su")  # those two skip and undo


@dataclass(frozen=True)
class Answer:
    name: str
    description: str
    key: str | None


@dataclass(frozen=True)
class Ticket:
    handout: int
    case_id: str
    text: str
    said: list[tuple[str, str | None]]  # in a disagreement, who answered what; a locked label stays unseen


@dataclass(frozen=True)
class Done:
    handout: int
    case_id: str
    value: str | None  # None when it was skipped


@dataclass(frozen=True)
class Desk:
    questions: list[str]
    instructions: str
    label_rule: str | None
    answers: list[Answer]
    ticket: Ticket | None
    last: Done | None

    @property
    def has_search(self) -> bool:
        return len(self.answers) > len(_DIGITS)


def lay_desk(database: Database, seat: Seat) -> Desk:
    with database.connect() as sql:
        handout = sql.value("labelling.hand_out", **seat.parameters)
    if handout is None and not seat.settling:
        draw_if_short(database, seat, least=1)
        handout = database.value("labelling.hand_out", **seat.parameters)
    with database.connect() as sql:
        questions = stored_settings(sql).questions
        asked = questions[seat.question]
        last = sql.first("labelling.last_done", **seat.parameters)
        return Desk(
            questions=list(questions),
            instructions=asked.instructions,
            label_rule=None if asked.label_rule == "unstated" else asked.label_rule,
            answers=_answers(seat, asked),
            ticket=_ticket(sql, seat, handout),
            last=Done(*last) if last else None,
        )


def _ticket(sql: Sql, seat: Seat, handout: int | None) -> Ticket | None:
    row = sql.first("labelling.handout", **seat.parameters, id=handout)
    if not row:
        return None
    # The first revision, with which the label will be paired.
    [text] = stored_texts(sql, seat.contract.terms, [row.key], [row.first_revision])
    said = [(each["by"], each["value"] if row.opened else None) for each in row.said or ()]
    return Ticket(row.id, row.case_id, text, said)


def _answers(seat: Seat, asked: QuestionSettings) -> list[Answer]:
    """With more answers than there are keys, none has one: they are found by typing."""
    names = seat.contract.terms.truths
    descriptions = asked.options or {"yes": asked.criteria.get("true", ""), "no": asked.criteria.get("false", "")}
    keys = "yn" if names == ("yes", "no") else _KEYS[: len(names)] if len(names) <= len(_KEYS) else ""
    return [Answer(name, descriptions.get(name, ""), key) for name, key in zip_longest(names, keys)]
