"""How found labels were picked. Drawn labels speak for all tickets; found ones have to show that they do."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from backscore.numerics.calibration.score_counts import Mask
from backscore.numerics.calibration.weights import effective_count
from backscore.numerics.sampling import differences
from backscore.numerics.sampling.cases import DRAWN, Labelled, Population
from backscore.numerics.sampling.differences import FEWEST_TO_COMPARE, RISK
from backscore.numerics.sampling.mixture import FEWEST_IN_A_CLASS, fit_mixture

# With this share of a period's tickets labelled, it does not matter how they were picked.
COMPLETE = 0.95
# An option that the model picks this often cannot be true of no labelled case, unless the labels avoid it.
COMMON_PICK = 0.1

# `one answer`, `mistakes` and `unknown` cannot be undone.
Picked = Literal["score", "truth", "one answer", "mistakes", "unknown"]


@dataclass(frozen=True)
class Bias:
    picked: Picked
    cases: Mask

    @property
    def set_aside(self) -> bool:
        return self.picked not in ("score", "truth")


def find_biases(cases: Labelled, population: Population) -> tuple[Bias, ...]:
    """What is wrong with the found labels. At most one of the biases is not set aside."""
    suspects = _suspect_batches(cases, population)
    if not suspects:
        return ()
    sound = cases[~np.logical_or.reduce(suspects)]
    # A file of positives and a file of negatives belong together, but a tag must not spoil a review of high scores.
    hopeless = [Bias(picked, batch) for batch in suspects if (picked := _hopeless(cases[batch], population))]
    rest = [batch for batch in suspects if not any(batch is each.cases for each in hopeless)]
    if not rest:
        rest = [each.cases for each in hopeless if each.picked == "one answer"]
        hopeless = [each for each in hopeless if each.picked != "one answer"]
    if not rest:
        return tuple(hopeless)
    pooled = np.logical_or.reduce(rest)
    return (*hopeless, Bias(_how_picked(cases[pooled], sound, population), pooled))


def picked_by_answer(biases: Iterable[Bias], count: int) -> Mask:
    """Of `count` labels, those that do not show what a score means: all biased ones but those picked by score."""
    return np.asarray(sum((bias.cases for bias in biases if bias.picked != "score"), np.zeros(count, np.bool_)))


def is_complete(cases: Labelled, population: Population) -> bool:
    labelled = population.labelled[cases.period_of(population)]
    return bool(len(labelled) and labelled.mean() >= COMPLETE)


def tickets_around(cases: Labelled, population: Population) -> Population:
    """The tickets of the cases' own period, if there are enough to compare them with."""
    same_period = population[cases.period_of(population)]
    return same_period if len(same_period) >= FEWEST_TO_COMPARE else population


def _suspect_batches(cases: Labelled, population: Population) -> list[Mask]:
    """Each batch is compared with its period's tickets, and with the drawn labels or else the earlier sound ones."""
    batches = _batches(cases)
    risk = RISK / max(len(batches), 1)
    sound = cases.drawn
    suspects: list[Mask] = []
    enough_drawn = sound.sum() >= FEWEST_TO_COMPARE
    # Batches with one answer come last, and of those the ones that say only no.
    for batch in sorted(batches, key=lambda each: (np.ptp(cases.truths[each]) == 0, not cases.truths[each].any())):
        found, yardstick = cases[batch], cases[cases.drawn if enough_drawn else sound]
        # Only noes may be a rare event's luck, unless the yeses have come separately.
        is_one_sided = (
            np.ptp(found.truths) == 0 and len(yardstick) < FEWEST_TO_COMPARE and (found.truths.any() or suspects)
        )
        if is_complete(found, population) or not (is_one_sided or _differs(found, yardstick, population, risk)):
            sound = sound | batch
        else:
            suspects.append(batch)
    return suspects


def _batches(cases: Labelled) -> list[Mask]:
    """Batches that are too small to judge alone are judged together."""
    numbers, sizes = np.unique(cases.batches[cases.batches != DRAWN], return_counts=True)
    small = np.isin(cases.batches, numbers[sizes < FEWEST_TO_COMPARE])
    return [cases.batches == number for number in numbers[sizes >= FEWEST_TO_COMPARE]] + [small] * bool(small.any())


def _differs(found: Labelled, sound: Labelled, population: Population, risk: float) -> bool:
    if differences.contrary(found, risk):
        return True
    if len(population) >= FEWEST_TO_COMPARE and differences.scores_differ(
        found, tickets_around(found, population), risk
    ):
        return True
    # Labels of different periods may differ because the tickets did.
    return bool(len(sound)) and differences.labels_differ(
        found[sound.period_of(found)], sound[found.period_of(sound)], risk
    )


def _hopeless(found: Labelled, population: Population) -> Picked | None:
    if differences.contrary(found, RISK):
        return "mistakes"
    counts = np.bincount(found.truths, minlength=population.picks.max(initial=0) + 1)
    picks = np.bincount(population.picks, minlength=len(counts)) / max(len(population), 1)
    # A few of the other class may be slips, or the rest of a batch that was too small to stand alone.
    if len(found) - counts.max() < FEWEST_IN_A_CLASS or (picks[counts == 0] >= COMMON_PICK).any():
        return "one answer"
    return None


def _how_picked(found: Labelled, sound: Labelled, population: Population) -> Picked:
    if hopeless := _hopeless(found, population):
        return hopeless
    if len(population) < FEWEST_TO_COMPARE:
        return "unknown"
    # Where both would explain the scores, truth is the simpler: it has one chance for each class, not each score.
    if fit_mixture(found, tickets_around(found, population)).fits and _classes_look_alike(found, sound):
        return "truth"
    return "unknown" if differences.labels_differ(found, sound, RISK) else "score"


def _classes_look_alike(found: Labelled, sound: Labelled) -> bool:
    """Whether each class has the same scores in both, as it does when labels were picked by truth alone."""
    shared = np.intersect1d(found.truths, sound.truths)
    for truth in shared:
        ours, theirs = found[found.truths == truth], sound[sound.truths == truth]
        weights = np.where(theirs.drawn, theirs.draw_weights, 1.0)
        by_chance = differences.gap_by_chance(len(ours), effective_count(weights), RISK / len(shared))
        if differences.score_gap(ours, theirs, weights) > max(by_chance, differences.GAP_THAT_MATTERS):
            return False
    return True
