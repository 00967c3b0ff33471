"""Checks on a staged file that refuse a likely mistake before it does harm."""

from dataclasses import dataclass
from datetime import timedelta

import orjson

from backscore.cases.columns import SourceFile
from backscore.cases.comment_words import flag_meanings, names_a_kind
from backscore.cases.files.cells import listed, refusal, shown
from backscore.cases.files.guess import guess_columns
from backscore.cases.files.marks import column_with_private_rows, comment_markers
from backscore.cases.files.names import names_a_ticket_id
from backscore.cases.files.profiles import profile_columns, resemble
from backscore.core.database import Row, Sql
from backscore.core.errors import UserError

_MANY_OVERRULED = 10
# Fewer changes than these may well be edits. Text alone says less than text and time.
_MANY_STRANGERS = 3
_MANY_UNTIMED_STRANGERS = 10


@dataclass(frozen=True)
class Spelling:
    """One way in which a label column spells a label."""

    question: str
    spelled: str
    meaning: str | None
    rows: int


@dataclass(frozen=True)
class Disagreement:
    """The stored labels that a file contradicts."""

    labels: int
    first_ids: list[str]


def require_one_sheet(file: SourceFile) -> None:
    if len(sheets := file.table.ticket_sheets) > 1:
        raise UserError(
            f"{file.table.name} has tickets on several sheets: {listed(sheets)}. "
            f"Import one at a time, as with --sheet {shown(sheets[0])}."
        )


def check_for_comments(file: SourceFile, *, has_repeated_ids: bool) -> str | None:
    """A hint if the rows seem to be comments. Refuses where a private note could become a ticket."""
    has_other_ids = any(names_a_ticket_id(column) for column in file.table.columns if column != file.layout.id)
    has_marks = any(flag_meanings(column) or names_a_kind(column) for column in file.table.columns)
    if file.rows is not None or not (has_repeated_ids or has_other_ids or has_marks):
        return None
    if (guess := guess_columns(file.table)).rows != "comments":
        return None
    setting = 'rows = "comments"' + f' and id = "{guess.id}"' * (guess.id != file.layout.id)
    advice = (
        f"To read each ticket's opening message, set {setting} under [cases] and run `backscore apply`. "
        'If each row is a ticket, set rows = "tickets".'
    )
    if column := column_with_private_rows(file.table, comment_markers(profile_columns(file.table))):
        raise UserError(
            f"{file.table.name} has a row for each comment, and {shown(column)} marks some as private. {advice}"
        )
    return f"The file seems to have a row for each comment. {advice}"


def require_same_help_desk(sql: Sql, file: SourceFile) -> None:
    """Refuses a file in which most of the known ids belong to other tickets than the stored ones."""
    shared = sql.rows("staging.shared_ids", many=_MANY_UNTIMED_STRANGERS)
    strangers = [pair for pair in shared if _is_another_ticket(pair)]
    are_timed = all(pair.apart is not None for pair in strangers)
    least = _MANY_STRANGERS if are_timed else _MANY_UNTIMED_STRANGERS
    if len(strangers) >= least and len(strangers) > len(shared) / 2:
        raise UserError(
            f"{file.table.name} has other tickets under ids that are already stored, such as "
            f"{listed([pair.case_id for pair in strangers[:3]])}, and would overwrite them. "
            "If it comes from another help desk, keep its ids apart with --id-prefix, as in --id-prefix eu-. "
            "If the stored tickets were a mistake, pass --corrections."
        )


def _is_another_ticket(pair: Row) -> bool:
    if pair.apart == timedelta() or not pair.stored.strip() or pair.stored.split() == pair.staged.split():
        return False
    # Within a day, it may be one time in two zones.
    return bool(pair.apart and abs(pair.apart) > timedelta(days=1)) or not resemble(pair.stored, pair.staged)


def read_spellings(sql: Sql, file: SourceFile) -> list[Spelling]:
    """How each spelling in the label columns is read, commonest first. Refuses one that means nothing."""
    spellings = []
    for question, column in file.labels.items():
        for row in sql.rows("staging.spellings", name=question, spellings=file.spellings[question]):
            if row.meaning == "":
                raise refusal(
                    file.table.name,
                    row.line,
                    column,
                    row.spelled,
                    f"is no label for {question}. Write one of {row.hint}; or say what it means under `labels` in "
                    "the settings and run `backscore apply`.",
                )
            spellings.append(Spelling(question, row.spelled, row.meaning, row.rows))
    return sorted(spellings, key=lambda each: (each.question, -each.rows))


def require_known_cases(sql: Sql, file: SourceFile) -> None:
    """A label without its case would be lost. That of a forgotten case is meant to be."""
    if unknown := sql.first("staging.first_unknown_case"):
        raise refusal(
            file.table.name,
            unknown.line,
            file.layout.id,
            unknown.case_id,
            "is no stored case, and the file has none of the columns in `fields` to make one from. "
            "Import the tickets first, or correct `fields` in the settings.",
        )


def find_disagreement(sql: Sql, file: SourceFile, question: str, spellings: list[Spelling]) -> Disagreement:
    """Refuses what looks like the wrong column."""
    found = Disagreement(*sql.row("staging.disagreement", name=question, spellings=file.spellings[question]))
    said = [each for each in spellings if each.question == question and each.meaning]
    known = orjson.loads(file.spellings[question])["known"]
    is_all_unknown = all(each.meaning == "no" and each.spelled.strip().lower() not in known for each in said)
    if found.labels >= _MANY_OVERRULED and is_all_unknown:
        raise UserError(
            f"No value in {file.labels[question]!r} is a spelling of yes or no for {question}, so {found.labels:,} "
            "stored yes labels would become no. Is it the right column? If so, list its values under `labels`."
        )
    return found
