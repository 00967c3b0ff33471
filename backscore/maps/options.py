"""A refit's map as a distribution over all of a question's options. Yes or no is the case of two."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.core.rounding import STEPS
from backscore.labels.labelled import Cases, as_array, pick_columns, raw_scores, truth_columns
from backscore.maps.decisions import store_thresholds
from backscore.maps.document import MapDocument
from backscore.maps.option_terms import OptionTerms
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.score_counts import HALF_STEP, Floats, Ints, off_the_ends
from backscore.numerics.calibration.selection import Candidate, FittedMap
from backscore.numerics.options import fitting, levels
from backscore.numerics.options.option_map import OptionMap

if TYPE_CHECKING:
    from backscore.maps.training import Training


@dataclass(frozen=True)
class OptionFit:
    """The arrays have a row for each case of the training, and a column for each option."""

    fitted: FittedMap  # what is served: its out_of_fold is the probability of yes, or of the picked option
    terms: OptionTerms | None  # None when only the curve is served
    raw: Floats
    out_of_fold: Floats

    @property
    def curve(self) -> Curve | None:
        """The curve that gives `p`, if one does."""
        return None if self.terms else self.fitted.curve


def fit_options(sql: Sql, training: "Training", fitted: FittedMap, method: str) -> OptionFit:
    """`fitted` is the curve for the same cases. A `method` that names a kind of curve keeps to that."""
    contract, cases = training.contract, training.cases
    raw = raw_distributions(sql, contract, cases["key"], cases["revision"])
    picks = pick_columns(contract, cases)
    if not contract.terms.options or method != "auto":
        return OptionFit(fitted, None, raw, around_pick(raw, picks, fitted.out_of_fold))

    truths, weights = truth_columns(contract, cases), training.fit_weights
    option_map = fitting.fit_option_map(raw, truths, weights)
    p = fitting.out_of_fold(raw, truths, weights, training.folds)
    unmapped = _losses("raw", around_pick(raw, picks, training.scores), truths, training)
    mapped = _losses("options", p, truths, training)
    beats_raw = mapped.log_loss < unmapped.log_loss
    served = replace(
        fitted,
        method="options",
        beats_raw=beats_raw,
        comparison=(unmapped, mapped),
        out_of_fold=p[np.arange(len(p)), picks],
        reason=(
            f"The map of all options {'beat' if beats_raw else 'did not beat'} the raw scores on {mapped.window:,} "
            f"cases, each predicted from the others (log loss {mapped.log_loss:.4f} against {unmapped.log_loss:.4f})."
        ),
    )
    level_sd = _level_errors(option_map, raw, truths, training).tolist()
    return OptionFit(
        served, OptionTerms(slope=option_map.slope, offsets=list(option_map.offsets), level_sd=level_sd), raw, p
    )


def store_decisions(sql: Sql, map_key: int, training: "Training", fit: OptionFit) -> None:
    """For the map, and for the raw scores too if they are to serve in its place."""
    store_thresholds(sql, map_key, "mapped", training, fit.out_of_fold, fit.curve)
    if not fit.fitted.beats_raw:
        store_thresholds(sql, map_key, "raw", training, fit.raw)


def served_p(sql: Sql, contract: Contract, document: MapDocument, cases: Cases) -> Floats:
    """What `p_recalibrated` is for these scored cases under a map."""
    if document.options is None:
        return document.curve()(raw_scores(cases))
    raw = raw_distributions(sql, contract, cases["key"], cases["revision"])
    return np.asarray(document.options.option_map()(raw)[np.arange(len(raw)), pick_columns(contract, cases)])


def raw_distributions(
    sql: Sql, contract: Contract, keys: NDArray[np.integer], revisions: NDArray[np.integer]
) -> Floats:
    """Of these scored cases, as Ardana rounded them. The columns of a yes-or-no question are no and yes."""
    packed = sql.packed(
        "options.raw_distributions",
        question=contract.question_key,
        contract=contract.key,
        keys=as_array(keys),
        revisions=as_array(revisions),
    )
    raw: Floats = np.frombuffer(packed, ">i2").reshape(-1, len(contract.terms.options) or 2) / STEPS
    if len(raw) != len(keys):
        raise UserError("A labelled case was erased while its scores were being read. Try again.")
    return raw


def around_pick(raw: Floats, picks: Ints, p: Floats) -> Floats:
    """The distributions in which each pick has `p` and the other options share the rest, as in the views."""
    is_pick = picks[:, None] == np.arange(raw.shape[1])
    others = np.where(is_pick, 0, raw + HALF_STEP)
    return np.where(is_pick, p[:, None], (1 - p[:, None]) * others / others.sum(axis=1, keepdims=True))


def _losses(name: str, p: Floats, truths: Ints, training: "Training") -> Candidate:
    p_true = p[np.arange(len(p)), truths]
    brier, log_loss = (
        float(np.average(loss, weights=training.fit_weights))
        for loss in ((p**2).sum(axis=1) - 2 * p_true + 1, -np.log(off_the_ends(p_true)))
    )
    return Candidate(name, int(training.distinct.sum()), brier, log_loss)


def _level_errors(option_map: OptionMap, raw: Floats, truths: Ints, training: "Training") -> Floats:
    p, weighing = option_map(raw), training.weighted.weighing
    if weighing.level_weights is None:
        errors = levels.errors_from_scores(p, truths, weighing.weights, training.groups)
    else:
        errors = levels.errors_from_labels(p, truths, weighing.level_weights, training.groups)
    is_direct = weighing.level_weights is not None and weighing.reached.all()
    # Otherwise the doubt about how often the pick is right is doubt about every option.
    return errors if is_direct else np.hypot(errors, training.level.log_odds_error)
