"""What a fit leaves beside its map, so that views and thresholds never need the labels again."""

from dataclasses import dataclass

import numpy as np

from backscore.core.database import Sql, as_json
from backscore.core.errors import UserError
from backscore.core.rounding import STEPS
from backscore.maps.versions import find_map
from backscore.numerics.calibration import thresholds
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.evidence import reliability
from backscore.numerics.calibration.score_counts import Floats, Ints


@dataclass(frozen=True)
class Sample:
    """Probabilities with their labels, in no order."""

    p: Floats
    labels: Ints


@dataclass(frozen=True)
class ThresholdEvidence:
    map_id: str | None  # None while the raw score serves
    curve: Curve | None
    synthetic: bool
    raw: Sample
    served: Sample  # out of fold


def fit_figures(raw: Floats, out_of_fold: Floats, labels: Ints) -> tuple[str, str]:
    """The JSON for a map's `out_of_fold` and `counts` columns."""
    tables: dict[str, object] = {}
    counts = {}
    for name, p in (("raw", raw), ("mapped", out_of_fold)):
        tables[f"{name}_reliability"] = reliability(p, labels)
        tables[f"{name}_thresholds"] = thresholds.table(p, labels)
        # Rounding down keeps each case on its side of every threshold that has four decimals.
        codes = 2 * np.floor(p * STEPS + 1e-9).astype(np.int64) + labels
        counts[name] = [column.tolist() for column in np.unique(codes, return_counts=True)]
    return as_json(tables), as_json(counts)


def threshold_evidence(sql: Sql, question: str) -> ThresholdEvidence:
    row = sql.first("maps.serving_counts", name=question)
    if row is None or row.counts is None:
        cause = "has had no fit yet" if row is None else "uses an imported map, which has no out-of-fold figures here"
        raise UserError(f"{question} {cause}. Thresholds need a map that `backscore refit {question}` made.")
    document = find_map(sql, row.map_id).document
    raw, mapped = (_expand(*row.counts[name]) for name in ("raw", "mapped"))
    if row.mapped:
        return ThresholdEvidence(row.map_id, document.curve(), document.synthetic, raw, mapped)
    return ThresholdEvidence(None, None, document.synthetic, raw, raw)


def _expand(codes: list[int], counts: list[int]) -> Sample:
    steps, labels = np.divmod(np.repeat(codes, counts), 2)
    return Sample(steps / STEPS, labels)
