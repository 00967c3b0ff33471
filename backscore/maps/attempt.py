"""One attempt to fit a map: open the labels, weigh them, fit, write, promote."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from backscore.core.database import Database, Sql, as_json
from backscore.core.logs import describe_failure
from backscore.labels.cutoff import count_disagreeing_groups, microseconds
from backscore.labels.groups import most_are_repeats
from backscore.labels.labelled import NONE, as_array, mark_opened
from backscore.maps.document import MapDocument, fitted_document
from backscore.maps.due import Readiness
from backscore.maps.figures import fit_figures
from backscore.maps.leaks import leaking_fields
from backscore.maps.learning import learn
from backscore.maps.option_terms import same_terms
from backscore.maps.options import fit_options, store_decisions
from backscore.maps.training import Training, build_training
from backscore.maps.versions import last_fitted, map_in_use, write_map
from backscore.numerics.calibration.score_counts import POSSIBLE_SCORES
from backscore.numerics.calibration.selection import CannotFit, FitCases, FittedMap, choose

_UNCHECKED = " Too few other tickets are scored to check the labels for bias. Another refit follows when they are."


@dataclass(frozen=True)
class Attempt:
    outcome: str
    reason: str
    map_id: str | None = None

    @property
    def completed(self) -> bool:
        return self.outcome not in ("error", "interrupted")


def attempt_refit(database: Database, sql: Sql, readiness: Readiness, *, awaits_sample: bool) -> Attempt:
    """`sql` holds the question's lock. The map and its promotion commit with it, or not at all."""
    refit_id = _begin(database, readiness)
    try:
        with sql.connection.begin_nested():
            training = build_training(database, sql, readiness)
            _record_findings(sql, readiness, training, refit_id, awaits_sample)
            attempt = _fit(sql, readiness, training)
            attempt = replace(attempt, reason=attempt.reason + _UNCHECKED * awaits_sample)
    except Exception as error:
        attempt = Attempt("error", describe_failure(error))
        if sql.value("refits.any_erased", keys=as_array(readiness.cases["key"])):
            attempt = Attempt("interrupted", "A labelled case was erased meanwhile, so the refit will start again.")
    sql.run("refits.finish", id=refit_id, **asdict(attempt))
    return attempt


def _begin(database: Database, readiness: Readiness) -> int:
    """Commits first, so that the labels count as opened even if the attempt is killed."""
    with database.transaction() as sql:
        sql.run("refits.mark_interrupted", question=readiness.contract.question_key)
        mark_opened(sql, readiness.contract, readiness.cases[readiness.usable])
        refit_id: int = sql.value(
            "refits.begin",
            contract=readiness.contract.key,
            fit_settings=readiness.fit_settings,
            cutoff=readiness.cutoff.time,
            labelled=int(readiness.usable.sum()),
        )
    return refit_id


def _record_findings(sql: Sql, readiness: Readiness, training: Training, refit_id: int, awaits_sample: bool) -> None:
    groups = training.usable.groups
    sql.run(
        "refits.record_findings",
        id=refit_id,
        dropped=len(groups) - len(np.unique(groups)),
        split=count_disagreeing_groups(groups, readiness.cases["truth"][readiness.usable]),
        biases=None if training.biases is None else as_json(training.biases),
        awaits_sample=awaits_sample,
    )


def _fit(sql: Sql, readiness: Readiness, training: Training) -> Attempt:
    contract = readiness.contract
    try:
        if reason := _why_the_map_stays(sql, readiness, training):
            _remember_labels(sql, readiness, training)
            return Attempt("unchanged", reason)
        fit = fit_options(sql, training, _choose(readiness, training), readiness.settings.refit.method)
    except CannotFit as obstacle:
        _remember_labels(sql, readiness, training)
        if readiness.withdrawn:  # the map in use rests on labels that are gone
            sql.lock_scoring()
            sql.run("refits.stop_using_map", key=contract.key)
        return Attempt("no map", str(obstacle) + _what_was_left_out(training))

    fitted = fit.fitted
    leaks = leaking_fields(sql, contract, training.cases[training.distinct])
    held = _why_it_is_held(readiness, training, leaks)
    decision = held or fitted.reason + _what_was_left_out(training)
    promotable = fitted.beats_raw and not held
    document = fitted_document(sql, training, fitted, fit.terms, promotable, decision)
    if same := _same_as_before(sql, readiness, document):
        _remember_labels(sql, readiness, training)
        return Attempt("held" if held else "unchanged", held or f"The labels give the same map as before, {same}.")
    written = write_map(sql, contract, document, *fit_figures(training, fitted.out_of_fold, fit.curve))
    store_decisions(sql, written.key, training, fit)
    if leaks or not held:  # biased labels that hold a map back hold its learner back too
        decision += learn(sql, training, written.key, fit.out_of_fold if fitted.beats_raw else None, leaks)
    _remember_labels(sql, readiness, training)

    released = sql.value("maps.released_in_use", key=contract.key)
    sql.lock_scoring()
    pinned = sql.value(
        "refits.promote", key=contract.key, leaks=leaks, held=bool(held), winner=written.key if promotable else None
    )
    if held:
        return Attempt("held", decision, written.map_id)
    if pinned:
        decision += " A pin keeps things as they are until `backscore maps use --auto`."
    elif released:
        decision += (
            f" This replaces {released}, whose release speaks only for it. `backscore maps use {released}` goes back."
        )
    return Attempt("promoted" if promotable and not pinned else "not promoted", decision, written.map_id)


def _choose(readiness: Readiness, training: Training) -> FittedMap:
    method, outcomes = readiness.settings.refit.method, training.outcomes
    if training.biases and not len(outcomes):
        raise CannotFit("No sound labels are left to fit a map on.")
    # A column that holds one value throughout is more likely the wrong column than the truth.
    if len(outcomes) and np.ptp(training.cases["truth"]) == 0 and not training.weighted.cases.drawn.any():
        raise CannotFit(
            f"Every label gives the same answer ({outcomes.sum():,} positive and {np.sum(1 - outcomes):,} negative). "
            "If that is the truth, labels from `backscore labels sample` will show it."
        )
    return choose(
        FitCases.of(training.scores, outcomes) if method == "isotonic" else training.weighted.fit_cases, method
    )


def _what_was_left_out(training: Training) -> str:
    drift = " Older labels are left out: what a score means has changed since." * training.weighted.after_drift
    return drift + most_are_repeats(len(training.usable.groups), len(np.unique(training.usable.groups)))


def _why_the_map_stays(sql: Sql, readiness: Readiness, training: Training) -> str | None:
    """Labels that are set aside still move the cutoff. That alone is no reason to replace a sound map."""
    if not any(bias.set_aside for bias in training.weighted.biases) or readiness.withdrawn:
        return None
    in_use = map_in_use(sql, readiness.contract)
    if in_use is None or in_use.document.level_sd is None or readiness.outdated:
        return None
    seen, truth = training.cases["seen"], training.cases["truth"]
    corrected = (seen != NONE) & (seen != truth)
    if corrected.any() or (training.labelled_at > microseconds(in_use.created_at)).any():
        return None
    return f"No sound label is newer than {in_use.map_id}, which stays in use."


def _why_it_is_held(readiness: Readiness, training: Training, leaks: list[str]) -> str | None:
    question = readiness.contract.terms.question
    if fields := [field for field in leaks if field not in readiness.settings.known_at_intake]:
        return (
            f"The field {fields[0]!r} predicts the label but is mostly empty in new tickets, so it seems to be written "
            f"after resolution (see `backscore audit {question}`). No map is promoted until it is taken out of "
            "`fields` or listed in `known_at_intake`."
        )
    if training.biases and readiness.settings.refit.method == "isotonic":
        return (
            'Some labels are biased, and method = "isotonic" cannot undo that. No map is promoted until they are '
            'retracted (`backscore labels retract`) or the method is "auto".'
        )
    return None


def _same_as_before(sql: Sql, readiness: Readiness, document: MapDocument) -> str | None:
    """The name of the last fitted map, if this one would only take its place and lose its release."""
    last = None if readiness.outdated or readiness.new else last_fitted(sql, readiness.contract.key)
    if (
        last is None
        or last.document.level_sd is None
        or (last.document.fit_data_sha256, last.document.promotable)
        != (
            document.fit_data_sha256,
            document.promotable,
        )
    ):
        return None
    gap = np.abs(last.document.curve()(POSSIBLE_SCORES) - document.curve()(POSSIBLE_SCORES)).max()
    return last.map_id if gap < 1e-4 and same_terms(last.document.options, document.options) else None


def _remember_labels(sql: Sql, readiness: Readiness, training: Training) -> None:
    """Makes `seen_label` hold exactly the labels that this attempt saw. Erasure waits from here on."""
    cases, usable = readiness.cases, readiness.usable
    sql.run("database.lock_out_erasure")
    sql.run(
        "refits.remember_labels",
        contract=readiness.contract.key,
        keys=as_array(cases["key"][usable]),
        revisions=as_array(cases["revision"][usable]),
        truths=as_array(cases["truth"][usable]),
        weights=as_array(training.usable.weights.round(3)),
        biased=as_array(training.usable.biased),
    )
    if readiness.withdrawn or (~usable & (cases["seen"] != NONE)).any():
        sql.run("refits.drop_unused_labels", contract=readiness.contract.key, keys=as_array(cases["key"][usable]))
