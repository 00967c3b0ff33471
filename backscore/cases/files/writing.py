"""Writing rows as CSV, JSON Lines or XLSX."""

import csv
import io
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

import orjson

from backscore.cases.files.cells import cell_text, guard_formula, storable
from backscore.core.errors import UserError

Rows = Iterable[Sequence[object]]
Format = Literal["csv", "jsonl", "xlsx"]

STANDARD_OUTPUT = Path("-")


def write_rows(
    target: Path,
    header: Sequence[str],
    rows: Rows,
    choices: Mapping[str, Sequence[str]] | None = None,
    *,
    format: Format | None = None,
    private: bool = False,
) -> int:
    """Write in this format, or the one that the suffix names, or CSV, and return the number of rows.

    `choices` gives columns of a workbook their drop-down lists. A `private` file is readable by its owner alone.
    """
    suffix = target.suffix.lower().removeprefix(".")
    if format and suffix not in ("", format):
        raise UserError(f"{target} does not end in .{format}. Rename it, or leave out --format.")
    match format or suffix:
        case "xlsx":
            from backscore.cases.files.xlsx_writing import write_workbook

            with _output_path(target, private) as draft:
                return write_workbook(draft, header, rows, choices or {})
        case "jsonl" | "csv" | "" as kind:
            with text_output(target, private=private) as file:
                return (_write_json_lines if kind == "jsonl" else _write_csv)(file, header, rows)
    raise UserError(f"Cannot write {target}: its format is unknown. End the name in .csv, .jsonl or .xlsx.")


@contextmanager
def text_output(target: Path, *, private: bool = False) -> Iterator[TextIO]:
    """A UTF-8 file to write to: standard output for "-", else as in `replacing`."""
    if target == STANDARD_OUTPUT:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
    else:
        with replacing(target, private=private) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file


@contextmanager
def _output_path(target: Path, private: bool) -> Iterator[Path]:
    if target != STANDARD_OUTPUT:
        with replacing(target, private=private) as draft:
            yield draft
        return
    if sys.stdout.isatty():
        raise UserError("A workbook cannot be shown in a terminal. Add `> FILE.xlsx`, or name a file with -o.")
    with tempfile.NamedTemporaryFile(prefix="backscore-") as scratch:
        yield Path(scratch.name)
        shutil.copyfileobj(scratch, sys.stdout.buffer)


@contextmanager
def replacing(target: Path, *, private: bool = False) -> Iterator[Path]:
    """A path to write to, which takes the target's place only if the block succeeds."""
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device must be written to, not replaced.
            yield target
            return
        real = target.resolve()
        draft = real.with_name(f".{secrets.token_hex(6)}.partial")
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        try:
            if real.exists() and not private:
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
