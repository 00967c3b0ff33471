"""Labels as files: a sheet of drawn cases for a person to fill in, and the stored labels given back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from backscore.cases.columns import SAMPLE_TEXT, SourceFile
from backscore.cases.files.writing import STANDARD_OUTPUT, Format, write_rows
from backscore.core.contracts import Contract, present_contract
from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.core.wording import counted
from backscore.labels.draws import Frame, draw
from backscore.labels.labelled import Cases, as_array, mark_opened

SAID_BEFORE = "said_before"  # the column that only a sheet of conflicts has


@dataclass(frozen=True)
class Destination:
    path: Path
    format: Format | None = None


def write_sheet(
    contract: Contract, to: Destination, more_columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> int:
    """A row is an id, the further columns and the text. Scores are left out, since they would sway the person."""
    if to.path != STANDARD_OUTPUT and to.path.is_file():
        raise UserError(f"{to.path} is already there and may hold someone's labels. Name another file with -o.")
    terms = contract.terms
    header = ["id", terms.question, *more_columns, SAMPLE_TEXT]
    unlabelled = ((case_id, None, *rest) for case_id, *rest in rows)
    return write_rows(to.path, header, unlabelled, {terms.question: terms.truths}, format=to.format, private=True)


def write_sample(sql: Sql, contract: Contract, count: int, frame: Frame, to: Destination) -> int:
    """Only inside a transaction, so that no draw is stored without its sheet."""
    if drawn := draw(sql, contract, count, "sheet", frame):
        return write_sheet(contract, to, [], ((case.case_id, case.text) for case in drawn))
    where = "" if frame.is_everything else " in that period or segment"
    waiting = sql.value("draws.count_open", question=contract.question_key)
    raise UserError(
        f"No case with text{where} is left to label for {contract.terms.question}. "
        + (f"{counted(waiting, 'case')} drawn earlier still wait for a label: import their sheet." if waiting else "")
        + (
            ""
            if waiting
            else "Import more tickets first."
            if frame.is_everything
            else "Check --since, --until and --where."
        )
    )


def refuse_outdated_sheet(sql: Sql, file: SourceFile) -> None:
    """For a staged sheet of drawn cases. Its labels must not count under a rule that its labeller never saw."""
    for question in () if file.table.find(SAID_BEFORE) else file.labels:
        contract = present_contract(sql, question)
        if sql.value("draws.staged_are_outdated", question=contract.question_key, label_set=contract.label_set):
            raise UserError(
                f"{file.table.name} was drawn before the label rule or the options of {question} changed, so its "
                f"labels may mean something else. Draw a new sheet with `backscore labels sample {question}`. If it "
                f"was filled in for the present ones, delete its column {SAMPLE_TEXT!r} and import it again."
            )


def export_labels(sql: Sql, contract: Contract, cases: Cases, to: Destination) -> int:
    """Opens the cases, since whoever has the file can see their labels. `import` reads it as it is."""
    mark_opened(sql, contract, cases)
    rows = sql.stream(
        "labels.export", question=contract.question_key, label_set=contract.label_set, keys=as_array(cases["key"])
    )
    header = ["id", contract.terms.question, "labeled_at", "labeled_by", "source", "origin", "chance"]
    return write_rows(to.path, header, rows, format=to.format)
