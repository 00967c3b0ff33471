"""Writing rows as CSV, JSON Lines or XLSX."""

import csv
import io
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import orjson

from backscore.cases.files.cells import cell_text, guard_formula, storable
from backscore.core.errors import UserError

Rows = Iterable[Sequence[object]]


def write_rows(
    target: Path | None, header: Sequence[str], rows: Rows, choices: Mapping[str, Sequence[str]] | None = None
) -> int:
    """Write in the format that the suffix names, or CSV to standard output for None, and return the number of rows.

    `choices` gives columns of a workbook their drop-down lists.
    """
    if target is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        return _write_csv(sys.stdout, header, rows)
    suffix = target.suffix.lower()
    if suffix not in ("", ".csv", ".jsonl", ".xlsx"):
        raise UserError(f"Cannot write {target}: its format is unknown. End the name in .csv, .jsonl or .xlsx.")
    with replacing(target) as draft:
        if suffix == ".xlsx":
            from backscore.cases.files.workbook_writing import write_workbook

            return write_workbook(draft, header, rows, choices or {})
        with draft.open("w", encoding="utf-8", newline="") as file:
            return (_write_json_lines if suffix == ".jsonl" else _write_csv)(file, header, rows)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place only if the block succeeds."""
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device must be written to, not replaced.
            yield target
            return
        real = target.resolve()
        draft = real.with_name(f".{secrets.token_hex(6)}.partial")
        draft.touch(exist_ok=False)
        try:
            if real.exists():
                shutil.copymode(real, draft)
            yield draft
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write {target}: {error.strerror or error}. Check the folder, its permissions and its free space."
        ) from error


def _write_csv(file: TextIO, header: Sequence[str], rows: Rows) -> int:
    def cell(value: object) -> object:
        if isinstance(value, str):
            return guard_formula(storable(value))
        return value if type(value) in (int, float) and value == value else storable(cell_text(value))

    writer = csv.writer(file)
    writer.writerow(map(cell, header))
    count = 0
    for row in rows:
        writer.writerow(map(cell, row))
        count += 1
    return count


def _write_json_lines(file: TextIO, header: Sequence[str], rows: Rows) -> int:
    count = 0
    for row in rows:
        values = (storable(value) if isinstance(value, str) else value for value in row)
        line = orjson.dumps(dict(zip(header, values, strict=True)), cell_text, orjson.OPT_APPEND_NEWLINE)
        file.write(line.decode())
        count += 1
    return count
