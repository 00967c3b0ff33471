"""Finds columns that hand the model the label, such as a note written after the ticket was resolved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from backscore.numerics.leaks.evidence import Evidence, gather_evidence

Finding = Literal["leak", "suspect", "clear", "unknown"]

_MIN_CASES_PER_LABEL = 5
_MAX_LABELS = 20
_MAX_CASES = 50_000
_MAX_ROWS, _MIN_ROWS, _MAX_CELLS = 4000, 300, 80_000
MOST_CHARACTERS = 2000
_MIN_CHARACTERS, _TOTAL_CHARACTERS = 200, 16_000_000
_MOSTLY_EMPTY = 0.5


@dataclass(frozen=True)
class ColumnAudit:
    column: str
    auc: float | None  # of this column alone on later cases, averaged over the labels; None if it cannot be measured
    filled_labelled: float | None
    filled_newest: float | None
    finding: Finding
    explanation: str


@dataclass(frozen=True)
class _Filling:
    filled: int
    total: int

    @property
    def share(self) -> float | None:
        return self.filled / self.total if self.total else None


def audit_columns(
    labelled: Mapping[str, Sequence[str]], labels: Sequence[str], newest: Mapping[str, Sequence[str]]
) -> tuple[ColumnAudit, ...]:
    """Audits each column of `labelled`, whose cases are distinct, oldest first and aligned with `labels`.

    `newest` holds the same columns for the newest unlabelled cases. Without them nothing can be found to be a leak.
    """
    for column, values in labelled.items():
        if len(values) != len(labels):
            raise ValueError(f"Column {column!r} has {len(values)} values for {len(labels)} labels.")
    row_limit = min(_MAX_ROWS, max(_MIN_ROWS, _MAX_CELLS // max(len(labelled), 1)))
    characters = min(MOST_CHARACTERS, max(_MIN_CHARACTERS, _TOTAL_CHARACTERS // (row_limit * max(len(labelled), 1))))
    rows, has_label = _sample_by_label(labels, row_limit)
    return tuple(
        _judge(
            column,
            gather_evidence([shorten(values[row], characters) for row in rows], has_label) if rows else None,
            _filling(values, row_limit),
            _filling(newest.get(column, ()), row_limit),
        )
        for column, values in labelled.items()
    )


def could_leak(newest: Sequence[str]) -> bool:
    """Whether a column with these values in the newest cases is worth auditing for a leak."""
    share = _filling(newest, len(newest)).share
    return share is not None and share < _MOSTLY_EMPTY


def _judge(column: str, evidence: Evidence | None, before: _Filling, now: _Filling) -> ColumnAudit:
    finding, explanation = _explain(evidence, before, now)
    return ColumnAudit(column, evidence.auc if evidence else None, before.share, now.share, finding, explanation)


def _explain(evidence: Evidence | None, before: _Filling, now: _Filling) -> tuple[Finding, str]:
    if evidence is None:
        return "unknown", f"Too few labels to tell: it takes {_MIN_CASES_PER_LABEL} cases each of two different labels."
    predicts = evidence.words_predict or evidence.filling_predicts
    if predicts and _has_emptied(before, now):
        how = "Whether it is filled predicts" if evidence.filling_predicts else "Its words predict"
        return "leak", (
            f"{how} the label, and it is filled in {before.share:.0%} of labelled cases but {now.share:.0%} of the "
            "newest. It was probably written after the outcome was known, so a map fitted with it would not hold."
        )
    if evidence.gives_away:
        how = "Its few distinct values give" if evidence.gives_away == "menu" else "Whether it is filled gives"
        return "suspect", f"{how} the label away. Check that it is set before the outcome is known, and not from it."
    if evidence.auc is None:
        return "unknown", "Too few labels to tell: the older and the newer cases must both include different labels."
    if not predicts:
        return "clear", "No sign that it predicts the label alone."
    if not now.total:
        return "clear", "It predicts the label. There are no unlabelled cases to show whether new tickets have it too."
    return (
        "clear",
        f"It predicts the label, with no sign that it is written late: {now.share:.0%} of new cases have it.",
    )


def _has_emptied(before: _Filling, now: _Filling) -> bool:
    """Mostly empty in new cases, and emptier than in labelled ones by more than chance or a slow drift."""
    if before.share is None or now.share is None or now.share >= min(_MOSTLY_EMPTY, before.share * 2 / 3):
        return False
    return bool(hypergeom.cdf(now.filled, before.total + now.total, before.filled + now.filled, now.total) < 0.01)


def _sample(count: int, limit: int) -> list[int]:
    """Ascending positions: at random, since a stride can fall in step with the data, but the same each time."""
    if count <= limit:
        return list(range(count))
    return sorted(np.random.default_rng(0).choice(count, limit, replace=False).tolist())


def _sample_by_label(labels: Sequence[str], limit: int) -> tuple[list[int], NDArray[np.bool_]]:
    """Rows to learn from, favouring rare labels, and a column for each label that marks its rows. Empty if too few."""
    rows_of: dict[str, list[int]] = {}
    for row in _sample(len(labels), _MAX_CASES):
        rows_of.setdefault(labels[row], []).append(row)
    common = sorted(rows_of, key=lambda label: -len(rows_of[label]))[:_MAX_LABELS]
    common = [label for label in common if len(rows_of[label]) >= _MIN_CASES_PER_LABEL]
    if len(common) < 2:
        return [], np.empty((0, 0), np.bool_)
    rows: list[int] = []
    for done, label in enumerate(reversed(common)):
        quota = (limit - len(rows)) // (len(common) - done)
        rows += [rows_of[label][place] for place in _sample(len(rows_of[label]), quota)]
    rows.sort()
    return rows, np.array([common.index(labels[row]) for row in rows])[:, None] == np.arange(len(common))


def _filling(values: Sequence[str], limit: int) -> _Filling:
    rows = _sample(len(values), limit)
    return _Filling(sum(bool(values[row].strip()) for row in rows), len(rows))


def shorten(value: str, characters: int = MOST_CHARACTERS) -> str:
    """Keeps both ends, because late notes are often appended."""
    value = value.strip()
    return value if len(value) <= characters else f"{value[: characters // 2]} {value[-characters // 2 :]}"
