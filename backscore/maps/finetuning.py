"""Labelled cases as examples for `ardana finetune`, and keeping them out of every test of the model that results."""

from pathlib import Path

import numpy as np
import orjson

from backscore.ardana.identity import known_models
from backscore.cases.files.writing import text_output
from backscore.cases.text.stored import stored_texts
from backscore.core.contracts import Contract, Terms, present_contract
from backscore.core.database import Database, Sql, as_json
from backscore.core.errors import UserError
from backscore.labels.cutoff import allowed, earliest_of_each_group
from backscore.labels.groups import group_cases
from backscore.labels.labelled import Cases, Mask, as_array, mark_opened, truth_names
from backscore.maps.due import assess
from backscore.numerics.duplicates.grouping import group_texts

FEWEST_EXAMPLES = 100  # `ardana finetune` refuses fewer
FEWEST_KEPT_BACK = 50


def export_for_finetuning(database: Database, question: str | None, target: Path) -> str:
    """Writes half of the distinct cases before the cutoff, and returns what to tell the user."""
    with database.connect() as sql:
        contract = present_contract(sql, question)
    with text_output(target, private=True) as file:
        # The marks commit before a line is written, so that no example leaves unrecorded.
        with database.question_lock(contract.question_key) as sql:
            examples, texts, kept_back = _take_examples(database, sql, contract)
        for text, truth in zip(texts, truth_names(contract, examples), strict=True):
            file.write(_line(contract.terms, text, truth) + "\n")
    return (
        f"Wrote {len(examples):,} examples for `ardana finetune`. The other {kept_back:,} labelled tickets before the "
        "cutoff are kept back, to calibrate and test the model that you train. For any model that Backscore first "
        "meets from now on, it leaves the examples out, unless you run `backscore not-finetuned MODEL`."
    )


def seen_by_model(sql: Sql, terms: Terms, model_key: int, cases: Cases) -> Mask:
    """Which of these cases the model may have been trained on, for any question, or are near-duplicates of those."""
    exported = sql.rows("finetuning.seen_by", model=model_key)
    if not (exported and len(cases)):
        return np.zeros(len(cases), np.bool_)
    keys, revisions = cases["key"].tolist(), cases["revision"].tolist()
    marked = np.isin(cases["id_hash"], [row.id_hash for row in exported]).tolist()
    at_hand = set(keys)
    for row in exported:
        if row.key is not None and row.key not in at_hand:
            keys.append(row.key)
            revisions.append(row.first_revision)
            marked.append(True)
    groups = group_texts(stored_texts(sql, terms, keys, revisions))
    return np.isin(groups[: len(cases)], groups[marked])


def declare_not_finetuned(sql: Sql, name: str) -> None:
    """Says so of the model in use, if it has this name, or else of the newest that has."""
    models = known_models(sql)
    model = next((each for each in models if each.is_named(name)), None)
    if model is None:
        raise UserError(
            f"Backscore has not met a model named {name!r}. It knows {', '.join(sorted({m.name for m in models}))}. "
            f"To try a new one, run `backscore compare --model {name} --not-finetuned`."
        )
    sql.run("finetuning.declare_untuned", model=model.key)


def _take_examples(database: Database, sql: Sql, contract: Contract) -> tuple[Cases, list[str], int]:
    """Chosen by the hash of their id, so that a later export takes much the same and spares those kept back."""
    readiness = assess(sql, contract)
    cases = readiness.cases
    groups = group_cases(database, contract.terms, cases)
    before = allowed(cases, readiness.cutoff)
    distinct = np.flatnonzero(earliest_of_each_group(groups, before & ~cases["failed"]))
    distinct = distinct[np.argsort(cases["id_hash"][distinct])]
    texts = stored_texts(sql, contract.terms, cases["key"][distinct].tolist(), cases["revision"][distinct].tolist())
    distinct, texts = distinct[np.array(list(map(bool, texts)), np.bool_)], list(filter(None, texts))
    if len(distinct) < FEWEST_EXAMPLES + FEWEST_KEPT_BACK:
        raise UserError(
            f"Fine-tuning takes {FEWEST_EXAMPLES} examples, and testing the result {FEWEST_KEPT_BACK} more. "
            f"{contract.terms.question} has {len(distinct):,} labelled tickets before the cutoff, not counting "
            "near-duplicates. Get more with `backscore labels sample`."
        )
    count = max(FEWEST_EXAMPLES, len(distinct) // 2)
    examples, alike = cases[distinct[:count]], cases[np.isin(groups, groups[distinct[:count]])]
    mark_opened(sql, contract, examples)
    sql.run("finetuning.remember", hashes=as_array(alike["id_hash"]), keys=as_array(alike["key"]))
    return examples, texts[:count], len(distinct) - count


def _line(terms: Terms, text: str, truth: str) -> str:
    answer = terms.kind.as_example(truth, terms.options)
    questions = {terms.question: orjson.Fragment(terms.asked)}
    return as_json({"state": text, "questions": questions, "answers": {terms.question: answer}})
