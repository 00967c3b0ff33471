"""The part of a refit that learns from text: it trains a learner, and settles which one goes with the new map."""

from dataclasses import dataclass, replace

import numpy as np

from backscore.core.database import Sql, as_json
from backscore.core.settings import stored_settings
from backscore.labels.labelled import as_array, pick_columns, truth_columns
from backscore.maps.decisions import store_thresholds
from backscore.maps.figures import fit_figures
from backscore.maps.leaks import leaking_columns
from backscore.maps.learners import StoredLearner, load_learner, read_cases, read_columns, stored_values, write_learner
from backscore.maps.options import raw_distributions
from backscore.maps.training import Training
from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.learning.examples import ERRORS_TO_REPLACE, ERRORS_TO_SERVE, Examples
from backscore.numerics.learning.learner import Learner, Readings
from backscore.numerics.learning.training import train

# In distinct cases, of which the newest are taken.
FEWEST_TRAINED_ON = 30
MOST_TRAINED_ON = 100_000
MOST_WHEN_OFF = 1500  # enough to tell what learning would gain, in about a second

_MOST_STORED_COMPARED = 10_000


@dataclass(frozen=True)
class Figures:
    """Brier losses out of fold. The gain is the map's loss minus the learner's."""

    cases: int
    raw_brier: float
    mapped_brier: float
    learned_brier: float
    text_brier: float
    gain_low: float
    gain_high: float

    def change(self) -> str:
        return (
            f"the Brier loss by {1 - self.learned_brier / self.mapped_brier:.0%}, from {self.mapped_brier:.4f} to "
            f"{self.learned_brier:.4f}, on {self.cases:,} labelled tickets that were left out in turn"
        )


@dataclass(frozen=True)
class _Lesson:
    reason: str
    figures: Figures | None = None
    learner_key: int | None = None
    reliability: tuple[str, str] | tuple[None, None] = (None, None)  # as `fit_figures` gives it


@dataclass(frozen=True)
class _Contest:
    """The cases on which learners are judged, and the probabilities that they have to beat."""

    training: Training
    examples: Examples
    mapped: Floats
    allowed: Ints  # the keys of all cases that may be learned from, also those too old to be among these


@dataclass(frozen=True)
class _Entry:
    """A learner, with each case's probabilities from fits that never saw that case."""

    learner: Learner
    readings: Readings
    p: Floats


def learn(sql: Sql, training: Training, map_key: int, mapped: Floats | None, leaks: list[str]) -> str:
    """Stores what the text adds to a new map. With `learn` on, returns that as a sentence with a leading space.

    `mapped` is the map's out-of-fold probabilities, as cases by options, or None where the raw score did better.
    """
    contract = training.contract
    settings = stored_settings(sql).questions[contract.terms.question]
    if leaks:
        lesson = _Lesson(
            f"Nothing is learned from the text, because the field {leaks[0]!r} seems to be written after resolution. "
            "Take it out of `fields`."
        )
    elif training.distinct.sum() < FEWEST_TRAINED_ON:
        lesson = _Lesson(f"Learning from the text takes at least {FEWEST_TRAINED_ON} labels.")
    else:
        contest = _contest(sql, training, mapped, MOST_TRAINED_ON if settings.learn else MOST_WHEN_OFF)
        listed = [name for name in settings.known_at_intake if name not in contract.terms.fields]
        refused = leaking_columns(sql, contract, training.cases[training.distinct], listed)
        attributes = tuple(name for name in listed if name not in refused)
        entry = _train(sql, contest, attributes)
        lesson = _choose(sql, contest, entry, attributes, map_key) if settings.learn else _advise(contest, entry)
        for name in refused:
            note = f" It does not read {name!r}, which seems to be filled in after resolution (see `backscore audit`)."
            lesson = replace(lesson, reason=lesson.reason + note)
    _store(sql, contract.key, map_key, lesson)
    return f" {lesson.reason}" if settings.learn else ""


def _contest(sql: Sql, training: Training, mapped: Floats | None, most: int) -> _Contest:
    newest = np.isin(training.groups, training.groups[training.distinct][-most:])
    allowed, training = training.cases["key"], training.subset(newest)
    cases, terms = training.cases, training.contract.terms
    raw = raw_distributions(sql, training.contract, cases["key"], cases["revision"])
    truths = truth_columns(training.contract, cases)
    examples = Examples(raw, truths, training.fit_weights, training.groups, terms.kind.ordered)
    rival = raw if mapped is None else mapped if newest.all() else mapped[newest]
    return _Contest(training, examples, rival, allowed)


def _train(sql: Sql, contest: _Contest, attributes: tuple[str, ...]) -> _Entry:
    distinct = contest.training.cases[contest.examples.distinct]
    columns = read_columns(sql, contest.training.contract.terms, attributes, distinct["key"], distinct["revision"])
    learner, readings = train(contest.examples, columns)
    return _Entry(learner, readings, learner.probabilities(contest.examples.raw, readings))


def _advise(contest: _Contest, entry: _Entry) -> _Lesson:
    figures = _figures(contest, entry)
    if not contest.examples.beats(entry.p, contest.mapped, ERRORS_TO_REPLACE):
        return _Lesson("Learning from the text is off, and with these labels it would bring no clear gain.", figures)
    name = contest.training.contract.terms.question
    advice = f"Set `learn = true` under [questions.{name}] and run `backscore apply`."
    return _Lesson(f"Learning from the text would lower {figures.change()}. {advice}", figures)


def _choose(sql: Sql, contest: _Contest, fresh: _Entry, attributes: tuple[str, ...], map_key: int) -> _Lesson:
    """The last learner stays unless the fresh one is clearly better, because a change rewrites every case."""
    examples, contract, cases = contest.examples, contest.training.contract, contest.training.cases
    last_key = sql.value("lessons.latest_learner", contract=contract.key)
    last = load_learner(sql, last_key) if last_key else None
    wins = examples.beats(fresh.p, contest.mapped, ERRORS_TO_SERVE)
    series_key = None
    if last and last.attributes == attributes:
        # Its cases may since have been set aside, lost their labels, or come to lie after the cutoff.
        if last.arrays and not sql.value("lessons.saw_other_cases", learner=last.key, keys=as_array(contest.allowed)):
            readings = read_cases(sql, last, contract.terms, cases["key"], cases["revision"], examples.groups)
            kept = _Entry(last.arrays, readings, last.arrays.probabilities(examples.raw, readings))
            if _helps(contest, kept) and not (wins and examples.beats(fresh.p, kept.p, ERRORS_TO_REPLACE)):
                return _adopt(sql, contest, kept, last, map_key, "stays, since a new one was not clearly better. It")
        elif _helps(contest, fresh) and not _beats_stored_values(sql, contest, fresh, last):
            wins, series_key = True, last.series_key
    if not wins:
        return _Lesson("With these labels, learning from the text brings no clear gain.", _figures(contest, fresh))
    written = write_learner(sql, map_key, fresh.learner, attributes, series_key, cases, fresh.readings)
    role = "replaces one whose labels no longer all count. It" if series_key else "reads the text too, and"
    return _adopt(sql, contest, fresh, written, map_key, role)


def _helps(contest: _Contest, entry: _Entry) -> bool:
    return contest.examples.brier(entry.p) < contest.examples.brier(contest.mapped)


def _beats_stored_values(sql: Sql, contest: _Contest, fresh: _Entry, outgoing: StoredLearner) -> bool:
    """A learner that must go is judged by the values that it leaves, which stay unless they are clearly beaten."""
    first = max(0, len(fresh.p) - _MOST_STORED_COMPARED)
    positions, stored = stored_values(sql, outgoing, contest.training.cases[first:])
    return not len(stored) or contest.examples[first + positions].beats(
        fresh.p[first + positions], stored, ERRORS_TO_REPLACE
    )


def _adopt(sql: Sql, contest: _Contest, entry: _Entry, stored: StoredLearner, map_key: int, role: str) -> _Lesson:
    training, figures = contest.training, _figures(contest, entry)
    store_thresholds(sql, map_key, "learned", training, entry.p)
    picked = pick_columns(training.contract, training.cases)
    reliability = fit_figures(training, entry.p[np.arange(len(picked)), picked])
    return _Lesson(
        f"The learner {stored.learner_id} {role} lowers {figures.change()}.", figures, stored.key, reliability
    )


def _figures(contest: _Contest, entry: _Entry) -> Figures:
    examples, gain = contest.examples, contest.examples.gain(entry.p, contest.mapped)
    return Figures(
        cases=len(examples.distinct),
        raw_brier=examples.brier(examples.raw),
        mapped_brier=examples.brier(contest.mapped),
        learned_brier=examples.brier(entry.p),
        text_brier=examples.brier(entry.learner.text_probabilities(entry.readings)),
        gain_low=gain.low,
        gain_high=gain.high,
    )


def _store(sql: Sql, contract_key: int, map_key: int, lesson: _Lesson) -> None:
    sql.run("database.lock_out_erasure")
    sql.run("lessons.drop_erased_cases", contract=contract_key)
    sql.run("lessons.renew_if_erased", learner=lesson.learner_key)
    sql.run(
        "lessons.add",
        map=map_key,
        contract=contract_key,
        learner=lesson.learner_key,
        reason=lesson.reason,
        figures=as_json(lesson.figures) if lesson.figures else None,
        out_of_fold=lesson.reliability[0],
        counts=lesson.reliability[1],
    )
