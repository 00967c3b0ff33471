"""Near-duplicate groups of stored cases."""

from backscore.cases.text.stored import stored_texts
from backscore.core.contracts import Contract, Terms, load_contract
from backscore.core.database import Database, Sql
from backscore.labels.cutoff import Groups
from backscore.labels.labelled import Cases
from backscore.numerics.duplicates.grouping import group_texts


def text_variants(sql: Sql, contract: Contract) -> list[Terms]:
    """Terms for each way in which this question's text has been prepared, the way of `contract` first."""
    keys = sql.values("groups.text_variants", question=contract.question_key, contract=contract.key)
    return [load_contract(sql, key).terms for key in keys]


def group_cases(database: Database, terms: Terms, cases: Cases) -> Groups:
    """Each case's group, by its text as these terms send it."""
    with database.connect() as sql:
        texts = stored_texts(sql, terms, cases["key"].tolist(), cases["revision"].tolist())
    return group_texts(texts)


def most_are_repeats(cases: int, distinct: int) -> str:
    """A sentence to append to a message, when grouping has left under half of the cases. Otherwise empty."""
    if 2 * distinct >= cases:
        return ""
    return (
        f" {cases - distinct:,} of the {cases:,} cases are near-duplicates of another, which leaves {distinct:,}. "
        "If they are really different tickets, check that the question's `fields` hold what the customer wrote."
    )
