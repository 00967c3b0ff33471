"""`import`: a file's cases and labels go in together, or not at all."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from backscore.cases.columns import Export, FileOptions, open_source_file
from backscore.cases.corrections import accept_corrections, count_labelled_edits
from backscore.cases.staging import Spelling, Staged, count_overruled, read_spellings, require_known_cases, stage
from backscore.core.contracts import Contract, present_contracts
from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.core.settings import Settings, stored_settings
from backscore.runtime.project import Project
from backscore.setup.apply import carry_out
from backscore.setup.models import ModelChoice
from backscore.setup.plan import make_plan
from backscore.setup.upgrade import upgrade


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


def import_file(
    project: Project, options: FileOptions, *, dry_run: bool, on_progress: Callable[[float], None]
) -> Imported:
    """A dry run does all the same work and rolls it back, so that what it shows is what would happen."""
    with intake(project, options) as (sql, export):
        result = load(sql, export, on_progress)
        if export.fields and (options.corrections or result.cases["updated"]):
            result.notes += _sort_out_edits(sql, options)
        if dry_run:
            for contract in present_contracts(sql).values():
                result.notes += _preview(sql, contract, has_text=bool(export.fields))
            sql.connection.rollback()
            return result
    with project.database.connect() as sql:
        _settle(sql, result)
    return result


@contextmanager
def intake(project: Project, options: FileOptions) -> Iterator[tuple[Sql, Export]]:
    """A transaction and the open file. A new database is set up in it, so a refusal leaves that undone too."""
    with project.database.transaction() as sql:
        if sql.is_set_up():
            project.database.check_schema()
        else:
            upgrade(sql)
            if not sql.is_set_up():  # another command may have been first
                carry_out(sql, make_plan(sql, project.file_settings(), ModelChoice(None)))
        settings = stored_settings(sql)
        if project.config.exists() and _reading(project.file_settings(), settings) != _reading(settings, settings):
            raise UserError(
                f"{project.config} has changes in how files are read (fields, attributes, labels or timezone) that "
                "are not applied yet. Run `backscore apply`, then try again."
            )
        with open_source_file(options, settings) as export:
            yield sql, export


def _reading(settings: Settings, stored: Settings) -> object:
    """What an import would lose or misread if it went by the stored settings instead of these."""
    spellings = {name: question.labels for name, question in settings.questions.items() if question.labels}
    return {*settings.fields, *stored.fields}, settings.cases.attributes, settings.cases.timezone, spellings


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
        result.number = sql.value("select nextval('backscore.import_number')")
    for first, last in staged.chunks:
        if export.fields:
            counts = sql.row(
                """
                select * from backscore.put_cases(array(
                    select (case_id, fields, created_at, attributes)::backscore.incoming_case from staged
                    where position between %(first)s and %(last)s order by position
                ), live => false)
                """,
                first=first,
                last=last,
            )
            result.cases.update(counts._asdict())
        for question in export.labels:
            result.labels[question] += sql.value(
                """
                select backscore.put_labels(q.key, array(
                    select (case_id, truth, labeled_at)::backscore.incoming_label
                    from staged, backscore.read_label(%(spellings)s::jsonb, labels ->> q.name) truth
                    where position between %(first)s and %(last)s and truth is not null
                ), %(source)s, %(number)s::integer, %(exported)s)
                from backscore.question q where q.name = %(name)s
                """,
                name=question,
                spellings=export.spellings[question],
                first=first,
                last=last,
                source=f"file {Path(export.table.name).name}",
                number=result.number,
                exported=bool(export.fields),
            )
        on_progress(last / staged.rows)


def _sort_out_edits(sql: Sql, options: FileOptions) -> Iterator[str]:
    if corrected := accept_corrections(sql, options.encoding, all_of_them=options.corrections):
        yield f"The text of {corrected:,} of the cases corrects an earlier one, and maps are now fitted on it."
    if edited := count_labelled_edits(sql):
        yield (
            f"The text of {edited:,} of the labelled cases has been edited. Maps are fitted on a case's first text, so "
            "that later notes cannot teach them. If that text was a mistake, import again with --corrections."
        )


def _preview(sql: Sql, contract: Contract, *, has_text: bool) -> list[str]:
    from backscore.maps.due import assess

    name, lines = contract.terms.question, []
    if has_text:
        texts = sql.row(
            """
            select count(distinct hash) filter (where length > 0) as different,
                   count(*) filter (where length = 0) as empty,
                   percentile_disc(array[0.5, 0.9, 0.99, 1]) within group (order by length) as lengths
            from (
                select hashtextextended(text, 0) as hash, length(text)
                from staged, backscore.prepared_text(fields, %(fields)s::text[], %(max_chars)s::integer)
                offset 0
            ) texts
            """,
            fields=list(contract.terms.fields),
            max_chars=contract.terms.max_chars,
        )
        lines.append(
            f"{name}: {texts.different:,} distinct texts and {texts.empty:,} empty ones. Characters: "
            "median {:,}, 90% under {:,}, 99% under {:,}, longest {:,}.".format(*texts.lengths)
        )
    standing = assess(sql, contract)
    if len(standing.cases):
        before = int(standing.cutoff.precedes(standing.cases).sum())
        lines.append(
            f"{name}: the cutoff would fall at {standing.cutoff.time:%Y-%m-%d %H:%M %Z}, "
            f"with {before:,} labelled cases before it and {len(standing.cases) - before:,} locked."
        )
    return lines


def _settle(sql: Sql, result: Imported) -> None:
    if result.rows >= 1000:
        # The planner would otherwise take these for small tables until autovacuum comes by.
        sql.script("analyze (skip_locked) backscore.ticket, backscore.queue, backscore.label_event")
    if labelled := [question for question, count in result.labels.items() if count]:
        sql.run("update backscore.question set labelled_taken = true where name = any (%(names)s)", names=labelled)
