"""A stored learner: writing it, loading it, and having it read stored cases."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backscore.cases.text.stored import stored_texts
from backscore.core.contracts import Terms
from backscore.core.database import Sql
from backscore.labels.labelled import Cases, as_array
from backscore.numerics.calibration.score_counts import Floats
from backscore.numerics.learning.features import MOST_CHARACTERS, Columns
from backscore.numerics.learning.learner import UNSEEN, Learner, Readings

Keys = NDArray[np.integer]

_TEXTS_AT_ONCE = 2000

_remembered: dict[uuid.UUID, Learner] = {}


@dataclass(frozen=True)
class StoredLearner:
    key: int
    learner_id: str
    series_key: int  # the learners of a series share their stored values
    attributes: tuple[str, ...]
    arrays: Learner | None  # None once a case that it was trained on has been erased


def load_learner(sql: Sql, key: int) -> StoredLearner:
    row = sql.row("learners.find", key=key)
    arrays = _remembered.get(row.weights_id)
    if arrays is None and (content := sql.packed("learners.weights", key=key)):
        # Weights that were erased or replaced leave this process's memory too.
        for unused in _remembered.copy().keys() - sql.values("learners.weights_at_work"):
            _remembered.pop(unused, None)
        arrays = _remembered[row.weights_id] = Learner.from_bytes(content)
    return StoredLearner(key, row.learner_id, row.series_key, tuple(row.attributes), arrays)


def read_columns(sql: Sql, terms: Terms, attributes: Sequence[str], keys: Keys, revisions: Keys) -> Columns:
    """What a learner knows of these cases: the text as it is sent, then each attribute."""
    columns: list[list[str]] = [[] for _ in range(1 + len(attributes))]
    for start in range(0, len(keys), _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        texts = stored_texts(sql, terms, keys[part].tolist(), revisions[part].tolist())
        rows = (
            sql.values("learners.attributes", keys=as_array(keys[part]), names=list(attributes)) if attributes else []
        )
        for column, values in zip(columns, [texts, *zip(*rows, strict=True)], strict=True):
            column += [value[:MOST_CHARACTERS] for value in values]
    return columns


def read_cases(
    sql: Sql, learner: StoredLearner, terms: Terms, keys: Keys, revisions: Keys, groups: Keys | None = None
) -> Readings:
    """A case that the learner was trained on keeps the reading of a fit that left it out, also after an edit.

    With `groups`, so do its near-duplicates, which a fair test of the learner needs.
    """
    assert learner.arrays
    options = learner.arrays.weights.shape[1]
    layout = np.dtype([("position", ">i4"), ("fold", ">i2"), ("values", "<f4", options)])
    trained = np.frombuffer(sql.packed("learners.readings", keys=as_array(keys), learner=learner.key), layout)
    member_of = np.arange(len(keys)) if groups is None else np.unique(groups, return_inverse=True)[1]
    values, folds = np.zeros((len(keys), options), np.float32), np.full(len(keys), UNSEEN)
    values[member_of[trained["position"]]], folds[member_of[trained["position"]]] = trained["values"], trained["fold"]
    readings = Readings(values[member_of], folds[member_of])

    unseen = np.flatnonzero(readings.folds == UNSEEN)
    for start in range(0, len(unseen), _TEXTS_AT_ONCE):
        part = unseen[start : start + _TEXTS_AT_ONCE]
        columns = read_columns(sql, terms, learner.attributes, keys[part], revisions[part])
        readings.values[part] = learner.arrays.read(columns).values
    return readings


def stored_values(sql: Sql, learner: StoredLearner, cases: Cases) -> tuple[NDArray[np.int64], Floats]:
    """The positions of the cases that have a value from the learner's series, and those values by option."""
    rows = sql.rows(
        "learners.stored_values",
        series=learner.series_key,
        keys=as_array(cases["key"]),
        revisions=as_array(cases["revision"]),
    )
    return np.array([row.position for row in rows], np.int64), np.array([row.distribution for row in rows])


def write_learner(
    sql: Sql,
    map_key: int,
    arrays: Learner,
    attributes: Sequence[str],
    series_key: int | None,
    cases: Cases,
    readings: Readings,
) -> StoredLearner:
    """Its weights are not written if one of its cases was erased while it was being trained."""
    key = sql.value("learners.add", map=map_key, series=series_key, attributes=list(attributes))
    sql.run("database.lock_out_erasure")
    still_there = sql.run(
        "learners.add_cases",
        learner=key,
        keys=as_array(cases["key"]),
        revisions=as_array(cases["revision"]),
        folds=as_array(readings.folds),
        readings=readings.values.astype("<f4").tobytes(),
        size=4 * readings.values.shape[1],
    )
    if still_there == len(cases):
        sql.run("learners.add_weights", learner=key, arrays=arrays.to_bytes())
    return load_learner(sql, key)
