"""What `init` proposes for an export, checked by reading the whole file as `import` would."""

from collections import deque
from dataclasses import dataclass, field, replace

from backscore.cases.columns import FileOptions, open_source_file
from backscore.cases.comment_words import as_flag
from backscore.cases.files.guess import Guess, guess_columns, likelier_order
from backscore.cases.files.layout import NO_COLUMN, usual_id_column, usual_time_column
from backscore.cases.files.records import UnsettledOrder
from backscore.cases.files.table import Table, open_table
from backscore.core.errors import UserError
from backscore.core.settings import QuestionSettings, Settings
from backscore.core.settings.cases import CaseSettings

_QUESTION = "refund"


@dataclass(frozen=True)
class Proposal:
    """The settings that a file needs. The defaults are for a start without one."""

    fields: list[str] = field(default_factory=list)
    cases: CaseSettings = field(default_factory=CaseSettings)
    question: str = _QUESTION
    categories: dict[str, list[str]] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)  # those that hold tickets, if --sheet has to name them
    encoding: str | None = None  # a sentence about it
    obstacle: str | None = None  # why `import` would refuse the file


def propose(options: FileOptions) -> Proposal:
    with open_table(options.path, encoding=options.encoding, sheet=options.sheet) as table:
        guess = guess_columns(table)
        proposal = Proposal(
            fields=guess.text,
            cases=_case_settings(table, guess),
            question=_QUESTION if _is_free_or_labels(table, _QUESTION) else f"asks_for_{_QUESTION}",
            categories=guess.categories,
            columns=table.columns,
            sheets=table.ticket_sheets if options.sheet or len(table.ticket_sheets) > 1 else [],
            encoding=table.describe_encoding(),
        )
        # A pipe can be read only once.
        if not guess.text or not (options.path.is_file() or options.path.is_dir()):
            return proposal
        obstacle = _rehearse(options, proposal)
        if isinstance(obstacle, UnsettledOrder) and guess.time:
            order = likelier_order(table, guess.time)
            proposal = replace(proposal, cases=proposal.cases.model_copy(update={"date_order": order}))
            obstacle = _rehearse(options, proposal)
    return replace(proposal, obstacle=str(obstacle) if obstacle else None)


def _case_settings(table: Table, guess: Guess) -> CaseSettings:
    """Only what `import` would not find by the usual names."""
    time = guess.time or (NO_COLUMN if guess.has_times else None)
    return CaseSettings(
        id=None if guess.id == usual_id_column(table) else guess.id,
        id_from=[] if guess.id else guess.text,
        time=None if time == usual_time_column(table) else time,
        rows=guess.rows,
    )


def _is_free_or_labels(table: Table, name: str) -> bool:
    """A column that bears a question's name is taken for its labels."""
    column = table.find(name)
    return not column or all(as_flag(cell) is not None for _, (cell,) in table.rows([column]) if cell.strip())


def _rehearse(options: FileOptions, proposal: Proposal) -> UserError | None:
    question = QuestionSettings(instructions="Any question?", fields=proposal.fields)
    settings = Settings(cases=proposal.cases, questions={proposal.question: question})
    try:
        for each in [replace(options, sheet=sheet) for sheet in proposal.sheets] or [options]:
            with open_source_file(each, settings) as file:
                if not deque(file.records(list(file.fields.values())), maxlen=1):
                    return UserError(f"{file.table.name} has a header but no rows. Export the tickets again.")
    except UserError as error:
        return error
    return None
