"""`import` from start to end, setting a new database up on the way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from backscore.cases.columns import Export, FileOptions, open_source_file
from backscore.cases.importing import Imported, load, settle, sort_out_edits
from backscore.core.contracts import Contract, present_contracts
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.settings import Settings, stored_settings
from backscore.setup.apply import carry_out
from backscore.setup.config import read_settings
from backscore.setup.models import ModelChoice
from backscore.setup.plan import make_plan
from backscore.setup.upgrade import upgrade


def import_file(
    database: Database, config: Path, options: FileOptions, *, dry_run: bool, on_progress: Callable[[float], None]
) -> Imported:
    """A dry run does all the same work and rolls it back, so that what it shows is what would happen."""
    with intake(database, config, options) as (sql, export):
        result = load(sql, export, on_progress)
        if export.fields and (options.corrections or result.cases["updated"]):
            result.notes += sort_out_edits(sql, options)
        if dry_run:
            for contract in present_contracts(sql).values():
                result.notes += _preview(sql, contract, has_text=bool(export.fields))
            sql.connection.rollback()
            return result
    with database.connect() as sql:
        settle(sql, result)
    return result


@contextmanager
def intake(database: Database, config: Path, options: FileOptions) -> Iterator[tuple[Sql, Export]]:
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
                f"{config} has changes in how files are read (fields, attributes, labels or timezone) that "
                "are not applied yet. Run `backscore apply`, then try again."
            )
        with open_source_file(options, settings) as export:
            yield sql, export


def _reading(settings: Settings, stored: Settings) -> object:
    """What an import would lose or misread if it went by the stored settings instead of these."""
    spellings = {name: question.labels for name, question in settings.questions.items() if question.labels}
    return {*settings.fields, *stored.fields}, settings.cases.attributes, settings.cases.timezone, spellings


def _preview(sql: Sql, contract: Contract, *, has_text: bool) -> list[str]:
    from backscore.maps.due import assess

    name, lines = contract.terms.question, []
    if has_text:
        texts = sql.row(
            "importing.describe_texts", fields=list(contract.terms.fields), max_chars=contract.terms.max_chars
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
