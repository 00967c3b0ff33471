"""`audit`: which columns, stored or in a file, give the label away. The cases that it learns from are opened."""

import numpy as np

from backscore.cases.columns import SourceFile
from backscore.cases.importing import load
from backscore.core.contracts import Contract, present_contract
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.settings import stored_settings
from backscore.labels.cutoff import allowed
from backscore.labels.groups import group_cases
from backscore.labels.labelled import Cases, mark_opened, truth_names
from backscore.maps.due import assess
from backscore.maps.leaks import MOST_LABELLED, audit_stored, newest_unlabelled
from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.leaks.findings import ColumnAudit, audit_columns, shorten
from backscore.numerics.sampling.cases import distinct

_MOST_CELLS = 1_000_000


def audit_database(database: Database, question: str | None) -> tuple[Contract, tuple[ColumnAudit, ...]]:
    with database.connect() as sql:
        contract = present_contract(sql, question)
    with database.question_lock(contract.question_key) as sql:
        settings = stored_settings(sql)
        cases = _before_the_cutoff(sql, contract)
        groups = group_cases(database, contract.terms, cases)
        mark_opened(sql, contract, cases)
        columns = list(dict.fromkeys([*settings.fields, *settings.cases.attributes]))
        return contract, audit_stored(sql, contract, cases[distinct(groups)], newest_unlabelled(sql, contract), columns)


def audit_file(sql: Sql, file: SourceFile, question: str | None) -> tuple[Contract, tuple[ColumnAudit, ...]]:
    """Imports the file for a moment, so that its cutoff and labels are those that a real import would give."""
    contract = present_contract(sql, question)
    layout = file.layout
    known = {layout.id, layout.time, layout.label_time, layout.update_time, file.labeller, *file.labels.values()}
    columns = [column for column in file.table.columns if column not in known]
    # The file may move the cutoff past cases that are locked now, but it is not being imported.
    stored = assess(sql, contract)
    locked = stored.cases["key"][~allowed(stored.cases, stored.cutoff)]
    with sql.connection.begin_nested() as trial:
        load(sql, file, lambda _: None)
        line_of = {row.key: row.line for row in sql.rows("audit.staged_lines")}
        cases = _before_the_cutoff(sql, contract)
        cases = cases[np.isin(cases["key"], list(line_of)) & ~np.isin(cases["key"], locked)]
        cases = cases[-min(MOST_LABELLED, _MOST_CELLS // max(len(columns), 1)) :]
        newest = [line_of[key] for key in newest_unlabelled(sql, contract) if key in line_of]
        trial.rollback()
    mark_opened(sql, contract, cases)
    lines = [line_of[key] for key in cases["key"].tolist()]
    wanted = {*lines, *newest}
    cells = {
        record.row: dict(zip(columns, map(shorten, record.values), strict=True))
        for record in file.records(columns)
        if record.row in wanted
    }
    sent = [file.fields.get(field, "") for field in contract.terms.fields]
    groups = group_texts(["\n\n".join(cells[line].get(column, "") for column in sent) for line in lines])
    firsts = np.flatnonzero(distinct(groups))
    return contract, audit_columns(
        {column: [cells[lines[each]][column] for each in firsts] for column in columns},
        truth_names(contract, cases[firsts]),
        {column: [cells[line][column] for line in newest] for column in columns},
    )


def _before_the_cutoff(sql: Sql, contract: Contract) -> Cases:
    readiness = assess(sql, contract)
    cases: Cases = readiness.cases[allowed(readiness.cases, readiness.cutoff)]
    if not len(cases):
        name = contract.terms.question
        raise UserError(
            f"{name} has no labels before the cutoff to audit with. Import some, with --label {name}=COLUMN."
        )
    return cases
