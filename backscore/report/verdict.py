"""A question's state in one sentence, and what else a reader should know before relying on it."""

from dataclasses import dataclass
from typing import Literal

from backscore.core.database import Row
from backscore.core.wording import counted
from backscore.maps.document import MapDocument
from backscore.maps.release import Release
from backscore.report.facts import Question
from backscore.report.timeline import Use

# As the view `weekly_calibration` advises.
_DRIFT_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Verdict:
    tone: Literal["good", "open", "bad"]
    badge: str
    sentence: str
    next_step: str = ""


def judge(question: Question) -> Verdict:
    if question.own_release:
        return _judge_release(question.own_release, question.name, question.learner_id)
    if question.map:
        return _judge_untested(question, question.map)
    return _judge_raw(question)


def _judge_release(release: Release, name: str, learner_id: str | None) -> Verdict:
    """Of what is in use: the learner that was tested with the map, or else the map."""
    tested = f"on {counted(release.test_count, 'ticket')} that the map had never seen"
    verdict, gain = release.verdict, 1 - release.mapped_brier / (release.raw_brier or 1)
    if (learned := release.learned) and learned.learner_id == learner_id:
        verdict, gain = learned.verdict_against_raw, 1 - learned.learned.brier / (learned.raw.brier or 1)
    if verdict == "better":
        return Verdict(
            "good",
            "Tested: better",
            f"The calibrated probabilities beat the model's raw scores: {tested}, their error was {gain:.0%} lower.",
        )
    if verdict == "worse":
        return Verdict(
            "bad",
            "Tested: worse",
            f"Do not rely on the calibrated probabilities: {tested}, they did worse than the model's raw scores.",
            f"Fit a new map on newer labels (`backscore refit {name}`), or go back to the raw score.",
        )
    return Verdict(
        "open",
        "Tested: undecided",
        f"The test could not tell whether calibration helps: {tested}, the difference from the raw scores "
        "could be chance.",
        "Label more of the newest tickets, so that the next map gets a larger test.",
    )


def _judge_untested(question: Question, in_use: MapDocument) -> Verdict:
    test_it = _how_to_test(question)
    if question.imported:
        sentence = "The probabilities come from an imported map, which has not been tested on the labels here."
        return Verdict("open", "Not tested yet", sentence, test_it)
    raw, fitted = in_use.comparison[:2]
    checked = f"in a check on {counted(fitted['window'], 'labelled ticket')}"
    if fitted["log_loss"] >= raw["log_loss"]:
        return Verdict(
            "bad",
            "No better than raw",
            f"The map in use was chosen by hand, and did not beat the model's raw scores {checked}.",
            _how_to_unpin(question),
        )
    return Verdict(
        "open",
        "Not tested yet",
        f"The calibrated probabilities beat the model's raw scores {checked}, but have not had their final test.",
        test_it,
    )


def _how_to_test(question: Question) -> str:
    if question.coming_contract:
        return ""
    if question.timeline and question.timeline.totals[Use.LOCKED]:
        return f"Test it on the labels that are kept back (`backscore release {question.name}`)."
    return "Label tickets from after the cutoff: none is kept back now, so there is nothing to test it on."


def _how_to_unpin(question: Question) -> str:
    return f"Let Backscore choose again (`backscore maps use --auto {question.name}`)."


def _judge_raw(question: Question) -> Verdict:
    progress, outcome = question.progress, question.last_refit and question.last_refit.outcome
    if not progress.cases:
        sentence = "There are no tickets yet, so there is nothing to judge."
        return Verdict("open", "No tickets", sentence, "Import some (`backscore import FILE`).")
    if not progress.scored and not outcome and not question.coming_contract:
        sentence = "No ticket has been scored yet, so there is nothing to judge."
        return Verdict("open", "Not scored yet", sentence, "Start scoring (`backscore run`).")
    if question.progress.pinned:
        sentence = "The model's raw scores are in use, uncalibrated, because someone chose them by hand."
        return Verdict("open", "Raw scores", sentence, _how_to_unpin(question))
    if outcome == "held":
        sentence = "The scores are not calibrated: the map is held back, for the reason given above."
        return Verdict("bad", "Map held back", sentence)
    if outcome == "not promoted":
        sentence = "The model's raw scores are in use, because calibrating them on your labels did not improve them."
        return Verdict("open", "Raw scores", sentence)

    unchecked = "The scores are not calibrated yet, so do not read them as probabilities"
    label_more = f"Have someone label a sample of tickets (`backscore labels sample {question.name}`)."
    if not question.timeline:
        return Verdict("open", "No labels", f"{unchecked}: no ticket has a label to check them against.", label_more)
    if question.last_refit and outcome == "no map":
        return Verdict("open", "No map yet", f"{unchecked}.", question.last_refit.reason)
    waiting = f"The first fit waits for {progress.refit_waits_for}." if progress.refit_waits_for else ""
    return Verdict("open", "No map yet", f"{unchecked}.", waiting)


def notices(question: Question) -> list[str]:
    progress, last_refit = question.progress, question.last_refit
    found = list(question.problems)
    if question.coming_contract:
        found.append(
            "The question or the model is being changed. This page describes the old one, which stays in use until "
            "the new one has had its first fit."
        )
    if progress.paused_reason:
        found.append(f"Scoring is paused: {progress.paused_reason}")
    if question.map and question.progress.pinned:
        found.append(f"{question.map.map_id} is pinned: newer maps do not replace it.")
    if last_refit and last_refit.outcome == "held":
        found.append(last_refit.reason)
    if last_refit and last_refit.outcome == "error":
        found.append(f"The last fit failed: {last_refit.reason}")
    if question.own_release and not question.own_release.time_split:
        found.append("The final test's tickets are no newer than the fitted ones, so it cannot show change over time.")
    if question.map and any(week.map_id == question.map.map_id and drifted(week) for week in question.weeks):
        found.append("In at least one recent week, the labels differed from this map by more than chance explains.")
    return found


def drifted(week: Row) -> bool:
    return bool(abs(week.z or 0) > _DRIFT_STANDARD_ERRORS)
