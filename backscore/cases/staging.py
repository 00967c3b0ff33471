"""A file's rows in a temporary table, `staged`, reduced to one row a ticket before anything is stored."""

from collections.abc import Callable
from dataclasses import dataclass

import orjson

from backscore.cases.columns import SourceFile
from backscore.cases.files.marks import mark_of
from backscore.core.database import Sql
from backscore.core.queries import query

_CHUNK_ROWS = 5000
_CHUNK_BYTES = 16_000_000
_BINARY_JSONB = b"\x01"
# jsonb goes as ready-made bytes, which is several times faster than the driver's own adapter.
_COPIED_TYPES = ["int4"] * 2 + ["timestamptz"] * 3 + ["text"] * 3 + ["bytea"] * 3

Chunk = tuple[int, int]  # the first and last position of as many rows as one call can take


@dataclass(frozen=True)
class Staged:
    """How many rows the file has, and how many of them were passed over, by reason."""

    rows: int
    chunks: list[Chunk]
    repeated_ids: int
    deleted: int
    deleted_but_stored: int
    deleted_elsewhere: int
    only_private: int

    @property
    def tickets(self) -> int:
        return self.rows - self.repeated_ids - self.deleted - self.deleted_elsewhere - self.only_private


def stage(sql: Sql, file: SourceFile, on_progress: Callable[[float], None]) -> Staged:
    sql.script("staging.create")
    chunks = _copy(sql, file, on_progress)
    sql.script("staging.index")
    if file.layout.id:
        sql.run("staging.mend_decimal_ids", prefix=file.layout.id_prefix)
    else:
        sql.run("staging.number_equal_tickets")
    if file.rows == "comments":
        sql.run("staging.share_labels")
        sql.script("staging.add_ranks")
        sql.run("staging.rank_comments", body=list(file.fields)[-1])
        repeated = sql.run("staging.keep_opening_messages")
        if not file.options.corrections:
            sql.run("staging.pass_over_later_comments")
    else:
        repeated = sql.run("staging.keep_latest_versions")
    deleted, deleted_but_stored, only_private = sql.row("staging.drop_marked") if file.markers else (0, 0, 0)
    deleted_elsewhere = 0 if file.fields and file.options.corrections else sql.run("staging.drop_deleted_elsewhere")
    return Staged(chunks[-1][1], chunks, repeated, deleted, deleted_but_stored, deleted_elsewhere, only_private)


def _copy(sql: Sql, file: SourceFile, on_progress: Callable[[float], None]) -> list[Chunk]:
    fields, attributes, labels, markers = list(file.fields), list(file.attributes), list(file.labels), file.markers
    columns = [*file.fields.values(), *file.attributes.values(), *file.labels.values()]
    columns += [*filter(None, [file.labeller]), *(marker.column for marker in markers)]
    chunks, first, size, position = [], 1, 0, 0
    kept = said = labeller = mark = None
    with sql.driver.cursor().copy(query("staging.copy")) as copy:
        copy.set_types(_COPIED_TYPES)
        for position, (line, id, time, label_time, update_time, values) in enumerate(file.records(columns), 1):
            cells = iter(values)
            text = _BINARY_JSONB + orjson.dumps(dict(zip(fields, cells, strict=False)))
            if attributes:
                kept = _BINARY_JSONB + orjson.dumps({name: next(cells).strip() or None for name in attributes})
            if labels:
                said = _BINARY_JSONB + orjson.dumps(dict(zip(labels, cells, strict=False)))
                labeller = (file.labeller and next(cells).strip()) or file.options.labeled_by
            if markers:
                mark = mark_of(markers, values[-len(markers) :])
            copy.write_row((position, line, time, label_time, update_time, id, labeller, mark, text, kept, said))
            size += len(text) + len(kept or "")
            if position - first >= _CHUNK_ROWS or size > _CHUNK_BYTES:
                chunks.append((first, position))
                first, size = position + 1, 0
                on_progress(file.table.fraction_read())
    return [*chunks, (first, position)]
