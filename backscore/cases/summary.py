"""An import's summary, in sentences. Those of a dry run say what would happen."""

from collections import Counter
from collections.abc import Iterator

from backscore.cases.files.cells import listed
from backscore.cases.importing import ImportSummary
from backscore.core.wording import counted


def describe_cases(summary: ImportSummary, *, dry_run: bool) -> Iterator[str]:
    file, staged, cases = summary.file, summary.staged, summary.cases
    would_be = "would be " * dry_run
    yield file.describe()
    unchanged = staged.tickets - cases.total()
    outcome = (
        f": {counted(cases['added'], 'case')} {would_be}added, {cases['updated']:,} updated, {unchanged:,} unchanged"
    )
    yield f"Read {counted(staged.rows, 'row')}{outcome * bool(file.fields)}."
    if file.rows == "comments":
        yield "Each row is a comment, and only a ticket's opening message is read. " + (
            f"Private notes are known by {listed(columns)}, and stay out."
            if (columns := [marker.column for marker in file.markers if marker.mark == "private"])
            else "No column is known to mark private notes. If one does, call it `public` or `private`."
        )
    elif staged.repeated_ids:
        winner = "row with the latest update" if file.layout.update_time else "last row of an id"
        yield f"{counted(staged.repeated_ids, 'row')} had an id that comes again. The {winner} counts."
    stayed = "would stay" if dry_run else "stayed"
    if staged.deleted:
        yield f"{counted(staged.deleted, 'deleted ticket')} {stayed} out."
    if staged.deleted_but_stored:
        yield f"An earlier import stored {staged.deleted_but_stored:,} of them. `backscore forget ID` erases a case."
    if staged.deleted_elsewhere:
        advice = " For tickets that were restored since, import again with --corrections." if file.fields else ""
        yield (
            f"{counted(staged.deleted_elsewhere, 'ticket')} {stayed} out because another export marks "
            f"{'it' if staged.deleted_elsewhere == 1 else 'them'} as deleted.{advice}"
        )
    if staged.only_private:
        yield f"{counted(staged.only_private, 'ticket')} with nothing but private notes {stayed} out."
    if cases["forgotten"]:
        yield f"{counted(cases['forgotten'], 'forgotten case')} {stayed} out."
    if cases["older"]:
        yield (
            f"{counted(cases['older'], 'row')} {stayed} out, being older than what is stored, "
            f"by {file.layout.update_time!r}. --corrections takes them all the same."
        )
    if file.fields and not file.layout.time:
        yield f"The file has no times, so its new cases {'would ' * dry_run}share this import's time."
    if summary.corrected:
        fitted = "would be" if dry_run else "are now"
        yield f"The text of {summary.corrected:,} of the cases corrects an earlier one, and maps {fitted} fitted on it."
    if summary.labelled_edits:
        yield (
            f"The text of {summary.labelled_edits:,} of the labelled cases {would_be or 'has been '}edited. Maps are "
            "fitted on a case's first text, so that later notes cannot teach them. If that text was a mistake, import "
            "again with --corrections."
        )


def describe_labels(summary: ImportSummary, question: str, *, dry_run: bool) -> Iterator[str]:
    meanings: Counter[str] = Counter()
    for each in summary.spellings:
        if each.question == question:
            meanings[each.meaning or "blank"] += each.rows
    recorded = summary.labels[question]
    outcome = "would be recorded" if dry_run else f"recorded as import {summary.number}" if recorded else "recorded"
    found = ", ".join(f"{rows:,} {meaning}" for meaning, rows in meanings.most_common()) or "none"
    yield f"{question}: {counted(recorded, 'new label')} {outcome}. The file has {found}."
    if recorded and (disagreement := summary.disagreements[question]).labels:
        yield (
            f"{question}: the file disagrees with {counted(disagreement.labels, 'stored label')}, as for "
            f"{listed(disagreement.first_ids)}. `backscore labels conflicts` lists where people disagree."
        )
