"""`import` from start to end, setting a new database up on the way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from pathlib import Path

from backscore.cases.columns import SAMPLE_TEXT, FileOptions, SourceFile, open_source_file
from backscore.cases.importing import ImportSummary, load, settle
from backscore.cases.text.preparing import Recipe
from backscore.cases.text.savings import describe_savings
from backscore.core.contracts import Contract, present_contracts
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.settings import Settings, stored_settings
from backscore.setup.apply import carry_out
from backscore.setup.config import read_settings
from backscore.setup.models import ModelChoice
from backscore.setup.plan import make_plan
from backscore.setup.upgrade import upgrade

_SAMPLE_ROWS = 300
_PREVIEW_ROWS = 50_000


def import_file(
    database: Database, config: Path, options: FileOptions, *, dry_run: bool, on_progress: Callable[[float], None]
) -> ImportSummary:
    """A dry run does all the same work and rolls it back, so that what it shows is what would happen."""
    with intake(database, config, options) as (sql, file):
        summary = load(sql, file, on_progress)
        if file.table.find(SAMPLE_TEXT):
            from backscore.labels.sheets import refuse_outdated_sheet  # SciPy, which other imports do without

            refuse_outdated_sheet(sql, file)
        sample = sql.values("staging.sample", step=summary.staged.rows // _SAMPLE_ROWS + 1) if file.fields else []
        for name, contract in present_contracts(sql).items():
            notes = [describe_savings(Recipe.of(contract.terms), sample) if sample else None]
            if dry_run:
                notes += [_describe_texts(sql, contract) if file.fields else None, _describe_cutoff(sql, contract)]
            summary.notes += [f"{name}: {note}" for note in notes if note]
        if dry_run:
            sql.connection.rollback()
            return summary
    with database.connect() as sql:
        settle(sql, summary)
    return summary


@contextmanager
def intake(database: Database, config: Path, options: FileOptions) -> Iterator[tuple[Sql, SourceFile]]:
    """A transaction and the open file. A new database is set up in it, so a refusal leaves that undone too."""
    with database.transaction() as sql:
        if sql.is_set_up():
            database.check_schema()
        else:
            upgrade(sql)
            if not sql.is_set_up():  # another command may have been first
                carry_out(sql, make_plan(sql, read_settings(config), ModelChoice(None)))
        settings = stored_settings(sql)
        if config.exists() and _reading(read_settings(config), settings) != _reading(settings, settings):
            raise UserError(
                f"{config} has changes in how files are read (fields, labels or [cases]) that "
                "are not applied yet. Run `backscore apply`, then try again."
            )
        with open_source_file(options, settings) as file:
            yield sql, file


def _reading(settings: Settings, stored: Settings) -> object:
    """What an import would lose or misread if it went by the stored settings instead of these."""
    spellings = {name: question.labels for name, question in settings.questions.items() if question.labels}
    return {*settings.fields, *stored.fields}, settings.cases.model_dump(exclude={"since"}), spellings


def _describe_texts(sql: Sql, contract: Contract) -> str | None:
    recipe = Recipe.of(contract.terms)
    texts = (recipe.prepare(fields) for (fields,) in sql.stream("staging.first_fields", most=_PREVIEW_ROWS))
    measured = [(len(text), hash(text)) for text in texts]
    if not measured:
        return None
    lengths = sorted(length for length, _ in measured)
    points = (lengths[ceil(share * len(lengths)) - 1] for share in (0.5, 0.9, 0.99, 1))
    return (
        f"in the first {_PREVIEW_ROWS:,} tickets, " * (len(measured) == _PREVIEW_ROWS)
        + f"{len({each for each in measured if each[0]}):,} distinct texts and {lengths.count(0):,} empty ones. "
        + "Characters: median {:,}, 90% under {:,}, 99% under {:,}, longest {:,}.".format(*points)
    )


def _describe_cutoff(sql: Sql, contract: Contract) -> str | None:
    from backscore.maps.due import assess

    readiness = assess(sql, contract)
    if not len(readiness.cases):
        return None
    before = int(readiness.cutoff.precedes(readiness.cases).sum())
    return (
        f"the cutoff would fall at {readiness.cutoff.time:%Y-%m-%d %H:%M %Z}, "
        f"with {before:,} labelled cases before it and {len(readiness.cases) - before:,} locked."
    )
