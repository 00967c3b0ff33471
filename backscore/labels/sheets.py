"""Cases for a person to label, and taking labels back."""

from collections.abc import Sequence
from pathlib import Path

from backscore.cases.columns import SAMPLE_TEXT
from backscore.cases.files.writing import write_rows
from backscore.core.contracts import Contract
from backscore.core.database import Row, Sql
from backscore.core.errors import UserError
from backscore.core.settings import stored_settings


def write_sample(sql: Sql, contract: Contract, count: int, target: Path) -> int:
    """Scores are left out: they would sway the person, and choosing by them would bias the map."""
    from backscore.numerics.duplicates.grouping import group_texts

    if target.exists():
        raise UserError(f"{target} is already there and may hold someone's labels. Name another file with -o.")
    terms = contract.terms
    drawn = sql.rows(
        "labels.sample",
        label_set=contract.label_set,
        count=count * 5 + 1000,
        fields=list(terms.fields),
        max_chars=terms.max_chars,
    )
    if not drawn:
        raise UserError(f"Every case with text has a label for {terms.question}. Import more tickets first.")
    distinct: dict[int, Row] = {}
    for group, case in zip(group_texts([case.text for case in drawn]).tolist(), drawn, strict=True):
        distinct.setdefault(group, case)
    rows = [(case.case_id, None, case.text) for case in list(distinct.values())[:count]]
    return write_rows(target, ["id", terms.question, SAMPLE_TEXT], rows, {terms.question: terms.truths})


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
