"""`audit`: which columns, stored or in a file, give the label away. The cases that it learns from are opened."""

import numpy as np

from backscore.cases.columns import Export
from backscore.cases.importing import load
from backscore.core.contracts import Contract, present_contract
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.settings import stored_settings
from backscore.labels.cutoff import allowed, earliest_of_each_group
from backscore.labels.groups import group_cases, recipes
from backscore.labels.labelled import Cases, mark_opened, truth_names
from backscore.maps.due import assess
from backscore.maps.leaks import MOST_LABELLED, audit_stored, newest_unlabelled
from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.leaks.findings import ColumnAudit, audit_columns, shorten

_MOST_CELLS = 1_000_000


def audit_database(database: Database, question: str | None) -> tuple[Contract, tuple[ColumnAudit, ...]]:
    with database.connect() as sql:
        contract = present_contract(sql, question)
    with database.question_lock(contract.question_key) as sql:
        settings = stored_settings(sql)
        cases = _before_the_cutoff(sql, contract)
        groups = group_cases(database, recipes(sql, contract)[0], cases)
        distinct = cases[earliest_of_each_group(groups, np.ones(len(cases), np.bool_))]
        mark_opened(sql, contract, cases)
        columns = list(dict.fromkeys([*settings.fields, *settings.cases.attributes]))
        return contract, audit_stored(sql, contract, distinct, newest_unlabelled(sql, contract), columns)


def audit_file(sql: Sql, export: Export, question: str | None) -> tuple[Contract, tuple[ColumnAudit, ...]]:
    """Imports the file for a moment, so that its cutoff and labels are those that a real import would give."""
    contract = present_contract(sql, question)
    layout = export.layout
    known = {layout.id, layout.time, layout.label_time, *export.labels.values()}
    columns = [column for column in export.table.columns if column not in known]
    # The file may move the cutoff past cases that are locked now, but it is not being imported.
    stored = assess(sql, contract)
    locked = stored.cases["key"][~allowed(stored.cases, stored.cutoff)]
    with sql.connection.begin_nested() as trial:
        load(sql, export, lambda _: None)
        cases = _before_the_cutoff(sql, contract)
        in_file = sql.values("audit.staged_keys")
        cases = cases[np.isin(cases["key"], in_file) & ~np.isin(cases["key"], locked)]
        cases = cases[-min(MOST_LABELLED, _MOST_CELLS // max(len(columns), 1)) :]
        ids, newest = _ids(sql, cases["key"].tolist()), _ids(sql, newest_unlabelled(sql, contract))
        trial.rollback()
    mark_opened(sql, contract, cases)
    wanted = {*ids, *newest}
    cells = {
        record.id: dict(zip(columns, map(shorten, record.values), strict=True))
        for record in export.records(columns)
        if record.id in wanted
    }
    labelled = [(cells[id], truth) for id, truth in zip(ids, truth_names(contract, cases), strict=True)]
    sent = [export.fields.get(field, "") for field in contract.terms.fields]
    groups = group_texts(["\n\n".join(row.get(column, "") for column in sent) for row, _ in labelled])
    distinct = [
        labelled[each] for each in np.flatnonzero(earliest_of_each_group(groups, np.ones(len(groups), np.bool_)))
    ]
    return contract, audit_columns(
        {column: [row[column] for row, _ in distinct] for column in columns},
        [truth for _, truth in distinct],
        {column: [cells[id][column] for id in newest if id in cells] for column in columns},
    )


def _before_the_cutoff(sql: Sql, contract: Contract) -> Cases:
    standing = assess(sql, contract)
    cases: Cases = standing.cases[allowed(standing.cases, standing.cutoff)]
    if not len(cases):
        name = contract.terms.question
        raise UserError(
            f"{name} has no labels before the cutoff to audit with. Import some, with --label {name}=COLUMN."
        )
    return cases


def _ids(sql: Sql, keys: list[int]) -> list[str]:
    return sql.values("audit.case_ids", keys=keys)
