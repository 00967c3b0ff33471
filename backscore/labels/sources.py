"""Where labels came from, and taking a source's labels back."""

from collections.abc import Sequence
from pathlib import Path

from backscore.core.database import Row, Sql
from backscore.core.errors import UserError
from backscore.core.settings import stored_settings


def label_sources(sql: Sql) -> Sequence[Row]:
    return sql.rows("labels.sources")


def retract(sql: Sql, source: str | None, import_number: int | None) -> int:
    """What other sources said about those cases counts again. A file is known by its name, without the folder."""
    followed = stored_settings(sql).source
    if followed and followed.labels and source in (followed.table, f"table {followed.table}"):
        raise UserError(
            f"{followed.table} is being followed, so its labels would come back. "
            "Take `labels` out of [source] and run `backscore apply`, then retract them."
        )
    retracted = sql.run("labels.retract", number=import_number, source=source, file=source and Path(source).name)
    if not retracted:
        raise UserError("No labels came from there. `backscore labels sources` lists the sources and imports.")
    sql.run("labels.note_retraction")
    return retracted
