"""Tests of whether labelled cases are unlike others: beyond chance, and by enough to matter."""

import numpy as np
from scipy.special import chdtri, kolmogi, ndtri
from scipy.stats import rankdata

from backscore.numerics.calibration import methods
from backscore.numerics.calibration.drift import split_statistics
from backscore.numerics.calibration.score_counts import Floats, Ints, ScoreCounts
from backscore.numerics.sampling.cases import Labelled, Scored, distinct

# Of a false alarm, for each test. A refit makes about four.
RISK = 0.002
# The least gap between two cumulative shares that matters, and the least relative gap between two rates.
GAP_THAT_MATTERS = 0.05
FEWEST_TO_COMPARE = 30


def score_gap(first: Scored, second: Scored, second_weights: Floats | None = None) -> float:
    """The Kolmogorov-Smirnov distance between their scores, or between their picks and scores if that is larger."""
    weights = np.ones(len(second)) if second_weights is None else second_weights
    steps = np.append(np.full(len(first), 1 / len(first)), -weights / weights.sum())
    scores, picks = np.append(first.scores, second.scores), np.append(first.picks, second.picks)
    return max(
        float(np.abs(np.bincount(np.unique(places, return_inverse=True)[1], steps).cumsum()).max())
        for places in (scores, scores + 2 * picks)
    )


def gap_by_chance(first_count: float, second_count: float, risk: float) -> float:
    return float(kolmogi(risk) * np.sqrt(1 / first_count + 1 / second_count))


def out_of_reach(found: Scored, tickets: Scored, labels: float, risk: float) -> bool:
    """Whether too many tickets score below all the labelled cases, or above them all, for that many labels."""
    beyond = max(np.mean(tickets.scores < found.scores.min()), np.mean(tickets.scores > found.scores.max()))
    return bool(beyond > GAP_THAT_MATTERS and 2 * (1 - beyond) ** min(labels, len(tickets) / 2) < risk)


def scores_differ(found: Labelled, tickets: Scored, risk: float) -> bool:
    """Whether the labelled cases' scores are unlike those of all tickets, in their spread or in what they foretell."""
    if score_gap(found, tickets) > max(gap_by_chance(len(found), len(tickets), risk), GAP_THAT_MATTERS):
        return True
    if out_of_reach(found, tickets, len(found), risk):
        return True
    # A surplus of a rare class hardly moves the spread, but it shows in the rate that the scores lead one to expect.
    curve = methods.beta(ScoreCounts.of(found.scores, found.outcomes))
    ours, theirs = curve(found.scores), curve(tickets.scores)
    error = max(ours.std(), theirs.std()) * np.sqrt(1 / len(ours) + 1 / len(theirs))
    return _gap_counts(ours.mean() - theirs.mean(), error, theirs.mean(), risk)


def labels_differ(found: Labelled, sound: Labelled, risk: float) -> bool:
    """Whether the same score means something else in the two."""
    found, sound = found[distinct(found.groups)], sound[distinct(sound.groups)]
    if min(len(found), len(sound)) < FEWEST_TO_COMPARE:
        return False
    scores, outcomes = np.append(found.scores, sound.scores), np.append(found.outcomes, sound.outcomes)
    if split_statistics(scores, outcomes, np.array([len(found)]))[0] <= chdtri(2, risk):
        return False
    ours, theirs = (methods.beta(ScoreCounts.of(each.scores, each.outcomes))(found.scores) for each in (found, sound))
    return _gap_counts(float(np.abs(ours - theirs).mean()), 0, theirs.mean(), risk)


def contrary(found: Labelled, risk: float) -> bool:
    """Whether the labels go against the model, as they do when only its mistakes are labelled."""
    found = found[distinct(found.groups)]
    if len(np.unique(found.picks)) > 1:
        options = max(found.picks.max(), found.truths.max()) + 1
        picked, true = (np.bincount(each, minlength=options) / len(found) for each in (found.picks, found.truths))
        by_luck = float(picked @ true)
        return bool(not found.outcomes.any() or _z(found.outcomes.mean(), by_luck, len(found)) < ndtri(risk))
    return bool(_rank_z(found.scores, found.outcomes) < ndtri(risk))


def _z(share: float, expected: float, count: int) -> float:
    return float((share - expected) * np.sqrt(count / max(expected * (1 - expected), 1e-12)))


def _rank_z(scores: Floats, outcomes: Ints) -> float:
    """Mann and Whitney's statistic, in standard errors."""
    ranks = rankdata(scores)
    spread = ranks.std() * outcomes.std() * np.sqrt(len(ranks))
    return float((ranks - ranks.mean()) @ outcomes / spread) if spread else 0.0


def _gap_counts(gap: float, error: float, rate: float, risk: float) -> bool:
    return bool(abs(gap) > max(-ndtri(risk / 2) * error, GAP_THAT_MATTERS * min(rate, 1 - rate)))
