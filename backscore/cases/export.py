"""`export`: the view `scores` as a file."""

from pathlib import Path

from backscore.cases.files.table import open_table
from backscore.cases.files.writing import STANDARD_OUTPUT, Format, write_rows
from backscore.core.contracts import present_contract
from backscore.core.database import Database
from backscore.core.errors import UserError


def export_scores(database: Database, question: str | None, target: Path, format: Format | None = None) -> int:
    """Returns the number of rows."""
    is_taken = target != STANDARD_OUTPUT and target.is_file() and target.stat().st_size
    if is_taken and not _is_earlier_export(target):
        raise UserError(f"{target} is already there and holds something else. Name another file, or delete it first.")
    with database.transaction() as sql:
        name = question and present_contract(sql, question).terms.question
        header = sql.columns("exporting.header")
        sql.script("exporting.session")
        rows = sql.stream("exporting.scores", name=name)
        return write_rows(target, header, rows, format=format)


def _is_earlier_export(path: Path) -> bool:
    try:
        with open_table(path, ["case_id", "p_raw"]) as table:
            return {"case_id", "p_raw"} <= set(table.columns)
    except UserError:
        return False
