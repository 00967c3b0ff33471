"""A file's rows in a temporary table, `staged`, where they are checked before anything is stored."""

from collections.abc import Callable
from dataclasses import dataclass

import orjson

from backscore.cases.columns import Export
from backscore.cases.files.cells import refusal
from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.core.queries import query

_CHUNK_ROWS = 5000
_CHUNK_BYTES = 16_000_000
_MANY_OVERRULED = 10
_BINARY_JSONB = b"\x01"


@dataclass(frozen=True)
class Staged:
    rows: int
    repeated_ids: int
    chunks: list[tuple[int, int]]  # first and last position, of a size that one call can take


@dataclass(frozen=True)
class Spelling:
    question: str
    spelled: str
    meaning: str | None
    rows: int


def stage(sql: Sql, export: Export, on_progress: Callable[[float], None]) -> Staged:
    sql.script("importing.create_staged")
    fields, attributes, labels = list(export.fields), list(export.attributes), list(export.labels)
    columns = [*export.fields.values(), *export.attributes.values(), *export.labels.values()]
    chunks, first, size, position = [], 1, 0, 0
    with sql.driver.cursor().copy(query("importing.copy_staged")) as copy:
        # jsonb goes as ready-made bytes, which is several times faster than the driver's own adapter.
        copy.set_types(["int4", "int4", "timestamptz", "timestamptz", "text", "bytea", "bytea", "bytea"])
        for position, (line, case_id, time, label_time, values) in enumerate(export.records(columns), 1):
            cells = iter(values)
            text = _BINARY_JSONB + orjson.dumps(dict(zip(fields, cells, strict=False)))
            kept = said = None
            if attributes:
                kept = _BINARY_JSONB + orjson.dumps({name: next(cells).strip() or None for name in attributes})
            if labels:
                said = _BINARY_JSONB + orjson.dumps(dict(zip(labels, cells, strict=True)))
            copy.write_row((position, line, time, label_time, case_id, text, kept, said))
            size += len(text) + len(kept or "")
            if position - first >= _CHUNK_ROWS or size > _CHUNK_BYTES:
                chunks.append((first, position))
                first, size = position + 1, 0
                on_progress(export.table.fraction_read())
    chunks.append((first, position))

    sql.script("importing.index_staged")
    repeated = sql.run("importing.drop_repeated_ids")
    return Staged(position, repeated, chunks)


def read_spellings(sql: Sql, export: Export) -> list[Spelling]:
    """How each spelling in the label columns is read, commonest first. Refuses one that means nothing."""
    spellings = []
    for question, column in export.labels.items():
        for row in sql.rows("importing.spellings", name=question, spellings=export.spellings[question]):
            if row.meaning == "":
                raise refusal(
                    export.table.name,
                    row.line,
                    column,
                    row.spelled,
                    f"is no label for {question}. Write one of {row.hint}; or say what it means under `labels` in "
                    "the settings and run `backscore apply`.",
                )
            spellings.append(Spelling(question, row.spelled, row.meaning, row.rows))
    return sorted(spellings, key=lambda each: (each.question, -each.rows))


def require_known_cases(sql: Sql, export: Export) -> None:
    """A label without its case would be lost. That of a forgotten case is meant to be."""
    if unknown := sql.first("importing.first_unknown_case"):
        raise refusal(
            export.table.name,
            unknown.line,
            export.layout.id,
            unknown.case_id,
            "is no stored case, and the file has none of the columns in `fields` to make one from. "
            "Import the tickets first, or correct `fields` in the settings.",
        )


def count_overruled(sql: Sql, export: Export, question: str, spellings: list[Spelling]) -> int:
    """How many stored labels the file contradicts. Refuses what looks like the wrong column."""
    overruled: int = sql.value("importing.count_overruled", name=question, spellings=export.spellings[question])
    said = [each for each in spellings if each.question == question and each.meaning]
    known = orjson.loads(export.spellings[question])["known"]
    if overruled >= _MANY_OVERRULED and all(e.meaning == "no" and e.spelled.strip().lower() not in known for e in said):
        raise UserError(
            f"No value in {export.labels[question]!r} is a spelling of yes or no for {question}, so {overruled:,} "
            "stored yes labels would become no. Is it the right column? If so, list its values under `labels`."
        )
    return overruled
