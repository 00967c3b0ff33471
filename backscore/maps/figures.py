"""What a fit leaves beside its map, so that views and thresholds never need the labels again."""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from backscore.core.database import Sql, as_json
from backscore.core.errors import UserError
from backscore.core.rounding import STEPS
from backscore.maps.versions import find_map
from backscore.numerics.calibration import thresholds
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.evidence import reliability
from backscore.numerics.calibration.samples import Sample, Spread
from backscore.numerics.calibration.score_counts import Floats

if TYPE_CHECKING:
    from backscore.maps.training import Training

_IDENTITY = Curve((0.0, 1.0), (0.0, 1.0))


@dataclass(frozen=True)
class ThresholdEvidence:
    name: str | None  # of the map or learner; None while the raw score serves
    map_id: str | None
    synthetic: bool
    served: Sample  # out of fold
    # A precision is proven on `ranked.p`, and `curve` gives the served p from it. The raw score ranks alike and
    # owes nothing to the labels, so it is used wherever p is a curve of it.
    ranked: Sample
    curve: Curve | None


def fit_figures(training: "Training", out_of_fold: Floats, curve: Curve | None = None) -> tuple[str, str]:
    """The JSON for the columns `out_of_fold` and `counts`. Give the `curve` if p is one of the raw score."""
    tables: dict[str, object] = {}
    counts: dict[str, object] = {"level": training.level, "is_curve": curve is not None}
    samples = {
        "raw": training.sample(training.scores, curve=_IDENTITY),
        "mapped": training.sample(out_of_fold, curve=curve),
    }
    for name, sample in samples.items():
        tables[f"{name}_reliability"] = reliability(sample)
        tables[f"{name}_thresholds"] = thresholds.table(sample)
        counts[name] = _packed(sample)
    return as_json(tables), as_json(counts)


def threshold_evidence(sql: Sql, question: str) -> ThresholdEvidence:
    row = sql.first("maps.serving_counts", name=question)
    if row is None or row.counts is None:
        cause = "has had no fit yet" if row is None else "uses an imported map, which has no out-of-fold figures here"
        raise UserError(f"{question} {cause}. Thresholds need a map that `backscore refit {question}` made.")
    document = find_map(sql, row.map_id).document
    raw, mapped = (_unpacked(row.counts[name]) for name in ("raw", "mapped"))
    if not (row.mapped or row.learner_id):
        return ThresholdEvidence(None, None, document.synthetic, raw, raw, None)
    ranked, curve = (raw, document.curve()) if row.counts.get("is_curve", True) else (mapped, None)
    map_id = row.map_id if row.mapped else None
    return ThresholdEvidence(row.learner_id or map_id, map_id, document.synthetic, mapped, ranked, curve)


def _steps(p: Floats) -> Floats:
    """Rounding down keeps each case on its side of every threshold that has four decimals."""
    return np.floor(p * STEPS + 1e-9)


def _packed(sample: Sample) -> dict[str, object]:
    merged = replace(sample, p=_steps(sample.p)).merged()
    spread = sample.spread and replace(sample.spread, p=_steps(sample.spread.p))
    return {**_columns(merged), "spread": spread and _columns(spread), "tilt": sample.tilt, "doubt": sample.doubt}


def _columns(table: Sample | Spread) -> dict[str, list[float]]:
    columns = {each.name: getattr(table, each.name) for each in fields(table)}
    return {name: column.round(4).tolist() for name, column in columns.items() if isinstance(column, np.ndarray)}


def _unpacked(stored: Any) -> Sample:
    if isinstance(stored, list):  # from before labels had weights: twice the step plus the label, and its count
        steps, labels = np.divmod(np.repeat(*stored), 2)
        return Sample.of(steps / STEPS, labels)

    def arrays(columns: dict[str, Any]) -> dict[str, Any]:
        found = {name: np.array(column) for name, column in columns.items() if name not in ("spread", "tilt", "doubt")}
        return found | {"p": found["p"] / STEPS}

    spread = Spread(**arrays(stored["spread"])) if stored["spread"] else None
    return Sample(**arrays(stored), spread=spread, tilt=stored["tilt"], doubt=tuple(stored["doubt"]))
