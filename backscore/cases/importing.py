"""A file's cases and labels go in together, or not at all."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from backscore.cases import mistakes
from backscore.cases.columns import SourceFile
from backscore.cases.corrections import accept_corrections, count_labelled_edits
from backscore.cases.staging import Staged, stage
from backscore.core.database import Sql
from backscore.core.errors import UserError


@dataclass
class ImportSummary:
    """What an import found and did."""

    file: SourceFile
    staged: Staged
    spellings: list[mistakes.Spelling]
    cases: Counter[str] = field(default_factory=Counter)  # added, updated, older, forgotten
    labels: Counter[str] = field(default_factory=Counter)  # by question
    disagreements: dict[str, mistakes.Disagreement] = field(default_factory=dict)
    corrected: int = 0
    labelled_edits: int = 0
    number: int | None = None  # for `labels retract`
    notes: list[str] = field(default_factory=list)


def load(sql: Sql, file: SourceFile, on_progress: Callable[[float], None]) -> ImportSummary:
    mistakes.require_one_sheet(file)
    staged = stage(sql, file, lambda share: on_progress(share / 3))
    if not staged.rows:
        raise UserError(f"{file.table.name} has a header but no rows. Export the tickets again.")
    summary = ImportSummary(file, staged, mistakes.read_spellings(sql, file))
    if hint := mistakes.check_for_comments(file, has_repeated_ids=bool(staged.repeated_ids)):
        summary.notes.append(hint)
    if not file.fields:
        mistakes.require_known_cases(sql, file)
    elif not file.options.corrections:
        mistakes.require_same_help_desk(sql, file)
    for question in file.labels:
        summary.disagreements[question] = mistakes.find_disagreement(sql, file, question, summary.spellings)
    _store(sql, summary, lambda share: on_progress((1 + 2 * share) / 3))
    opened_otherwise = sql.values("importing.record_opening_comments") if file.rows == "comments" else []
    if file.fields and (file.options.corrections or summary.cases["updated"]):
        summary.corrected = accept_corrections(sql, file.options, opened_otherwise)
        summary.labelled_edits = count_labelled_edits(sql)
    return summary


def _store(sql: Sql, summary: ImportSummary, on_progress: Callable[[float], None]) -> None:
    file = summary.file
    # A correction counts whatever its age, and a comment's time says nothing of the ticket's last change.
    is_dated = not file.options.corrections and file.rows != "comments"
    if file.labels:
        summary.number = sql.value("importing.next_number")
    for first, last in summary.staged.chunks:
        if file.fields:
            summary.cases.update(sql.row("importing.put_cases", first=first, last=last, dated=is_dated)._asdict())
        for question in file.labels:
            summary.labels[question] += sql.value(
                "importing.put_labels",
                name=question,
                spellings=file.spellings[question],
                first=first,
                last=last,
                dated=is_dated,
                source=f"file {Path(file.table.name).name}",
                number=summary.number,
                exported=bool(file.fields),
            )
        on_progress(last / summary.staged.rows)


def settle(sql: Sql, summary: ImportSummary) -> None:
    """What follows once the import is committed."""
    if summary.staged.rows >= 1000:
        # The planner would otherwise take these for small tables until autovacuum comes by.
        sql.script("importing.analyze")
    sql.run("importing.follow_up")
