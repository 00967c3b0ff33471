"""A file's cases and labels go in together, or not at all."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from backscore.cases.columns import Export, FileOptions
from backscore.cases.corrections import accept_corrections, count_labelled_edits
from backscore.cases.staging import Spelling, Staged, count_overruled, read_spellings, require_known_cases, stage
from backscore.core.database import Sql
from backscore.core.errors import UserError


@dataclass
class Imported:
    columns: str
    rows: int
    repeated_ids: int
    spellings: list[Spelling]
    cases: Counter[str] = field(default_factory=Counter)  # added, updated, forgotten
    labels: Counter[str] = field(default_factory=Counter)  # by question
    overruled: dict[str, int] = field(default_factory=dict)
    number: int | None = None  # for `labels retract`
    notes: list[str] = field(default_factory=list)


def load(sql: Sql, export: Export, on_progress: Callable[[float], None]) -> Imported:
    staged = stage(sql, export, lambda share: on_progress(share / 3))
    if not staged.rows:
        raise UserError(f"{export.table.name} has a header but no rows. Export the tickets again.")
    result = Imported(export.describe(), staged.rows, staged.repeated_ids, read_spellings(sql, export))
    if not export.fields:
        require_known_cases(sql, export)
    elif not export.layout.time:
        result.notes.append("The file has no times, so its new cases share this import's time.")
    result.overruled = {name: count_overruled(sql, export, name, result.spellings) for name in export.labels}
    _store(sql, export, staged, result, lambda share: on_progress((1 + 2 * share) / 3))
    return result


def _store(sql: Sql, export: Export, staged: Staged, result: Imported, on_progress: Callable[[float], None]) -> None:
    if export.labels:
        result.number = sql.value("importing.next_number")
    for first, last in staged.chunks:
        if export.fields:
            counts = sql.row("importing.put_cases", first=first, last=last)
            result.cases.update(counts._asdict())
        for question in export.labels:
            result.labels[question] += sql.value(
                "importing.put_labels",
                name=question,
                spellings=export.spellings[question],
                first=first,
                last=last,
                source=f"file {Path(export.table.name).name}",
                number=result.number,
                exported=bool(export.fields),
            )
        on_progress(last / staged.rows)


def sort_out_edits(sql: Sql, options: FileOptions) -> Iterator[str]:
    if corrected := accept_corrections(sql, options.encoding, all_of_them=options.corrections):
        yield f"The text of {corrected:,} of the cases corrects an earlier one, and maps are now fitted on it."
    if edited := count_labelled_edits(sql):
        yield (
            f"The text of {edited:,} of the labelled cases has been edited. Maps are fitted on a case's first text, so "
            "that later notes cannot teach them. If that text was a mistake, import again with --corrections."
        )


def settle(sql: Sql, result: Imported) -> None:
    if result.rows >= 1000:
        # The planner would otherwise take these for small tables until autovacuum comes by.
        sql.script("importing.analyze")
    if labelled := [question for question, count in result.labels.items() if count]:
        sql.run("importing.note_new_labels", names=labelled)
