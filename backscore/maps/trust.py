"""Whether the map in use can still be trusted: by the scores of recent tickets, and by any labels that they have."""

from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np

from backscore.core.database import Database, Sql
from backscore.core.rounding import STEPS
from backscore.core.settings import stored_settings
from backscore.labels.cutoff import Cutoff, microseconds, moment_of
from backscore.labels.groups import group_cases
from backscore.labels.labelled import NONE, Cases
from backscore.labels.origins import load_origins, with_origins
from backscore.labels.population import as_population, load_population, population_around
from backscore.maps.due import Readiness
from backscore.maps.versions import StoredMap, map_in_use
from backscore.numerics.sampling.bias import find_biases, picked_by_answer
from backscore.numerics.sampling.cases import Labelled, Scored, distinct
from backscore.numerics.sampling.novelty import contradicts, unlike_count

RECENT_TICKETS = 2000
RECENT_LABELS = 500
LABELS_THAT_VOUCH = 40
LABELS_TO_ASK_FOR = 150
# Without a change in the scores, a contradiction may be one week's wave. It takes this many to give up the old labels.
LABELS_THAT_PROVE_DRIFT = 200


@dataclass(frozen=True)
class _Novelty:
    """Recent tickets whose scores are unlike those that the map was fitted on."""

    since: datetime
    day: date
    tickets: Scored
    mean_before: float


def check_map(database: Database, sql: Sql, readiness: Readiness) -> bool:
    """Records the map's state for `health`. Returns whether labels have just confirmed a drift that refits follow."""
    in_use = map_in_use(sql, readiness.contract)
    if in_use is None:
        return False
    cutoff = in_use.document.fitted_before() or Cutoff(in_use.created_at)
    novelty = _novelty(sql, readiness, in_use, cutoff)
    # Only opened labels may be looked at, and that is why the advice is to draw for a period.
    cases = readiness.cases[readiness.cases["opened"] & (readiness.cases["score"] != NONE)]
    later = cases["created"] >= microseconds(novelty.since) if novelty else ~cutoff.precedes(cases)
    witnesses = _sound(database, sql, readiness, cases[later][-RECENT_LABELS:])
    p = in_use.document.curve()(witnesses.scores)

    state, reason, follows = "trusted", None, False
    if len(witnesses) >= LABELS_THAT_VOUCH and contradicts(p, witnesses.outcomes, in_use.document.level_sd or 0):
        drawn = int(witnesses.drawn.sum())
        is_proven = drawn >= (LABELS_THAT_VOUCH if novelty else LABELS_THAT_PROVE_DRIFT)
        since = moment_of(witnesses.created[witnesses.drawn].min() if is_proven else witnesses.created.min())
        state = "contradicted"
        reason = (
            f"{len(witnesses):,} later labels contradict {in_use.map_id}: it expected {p.sum():,.0f} positives among "
            f"them, and there are {witnesses.outcomes.sum():,}. {_remedy(sql, readiness, since, drawn)}"
        )
        if is_proven and readiness.settings.refit.method == "auto":
            with database.connect() as at_once:  # the question's row must not stay locked through a refit
                follows = bool(at_once.run("refits.follow_drift", key=readiness.contract.question_key, since=since))
    elif novelty and len(witnesses) < LABELS_THAT_VOUCH and not _was_vouched_for(sql, readiness, novelty, cases):
        state = "unlike"
        reason = (
            f"The newest {len(novelty.tickets):,} tickets are unlike those that {in_use.map_id} was fitted on (mean "
            f"score {novelty.tickets.scores.mean():.2f} against {novelty.mean_before:.2f}), so it may be wrong for "
            f"them. Label some: {_command(readiness, novelty.day, LABELS_TO_ASK_FOR)}."
        )
    sql.run("refits.record_map_check", map=in_use.key, state=state, reason=reason)
    return follows


def _novelty(sql: Sql, readiness: Readiness, in_use: StoredMap, cutoff: Cutoff) -> _Novelty | None:
    contract = readiness.contract
    rows = sql.rows(
        "labels.newest_scored",
        question=contract.question_key,
        contract=contract.key,
        after=cutoff.time,
        most=RECENT_TICKETS,
    )
    fitted = load_population(sql, contract, in_use.document.fitted_since, cutoff, RECENT_TICKETS) if rows else None
    if fitted is None:
        return None
    scores, picks = np.array([(row.score, row.choice) for row in rows]).T
    recent = Scored(scores / STEPS, picks, np.array([microseconds(row.created_at) for row in rows]))
    if count := unlike_count(recent, fitted):
        first = rows[count * 9 // 10]  # the count may overshoot, into tickets that are years older
        return _Novelty(first.created_at, first.day, recent[np.arange(count)], float(fitted.scores.mean()))
    return None


def _sound(database: Database, sql: Sql, readiness: Readiness, cases: Cases) -> Labelled:
    """The distinct cases among these whose labels say what a score means for all tickets."""
    contract = readiness.contract
    origins = load_origins(sql, contract, cases)
    cases, origins = cases[~origins["for_segment"]], origins[~origins["for_segment"]]
    labelled = with_origins(sql, contract, cases, origins, group_cases(database, contract.terms, cases))
    if labelled.drawn.all():
        return labelled[distinct(labelled.groups)]
    population = population_around(sql, contract, cases, None) or as_population(labelled)
    sound = ~picked_by_answer(find_biases(labelled, population), len(cases))
    return labelled[sound][distinct(labelled.groups[sound])]


def _was_vouched_for(sql: Sql, readiness: Readiness, novelty: _Novelty, opened: Cases) -> bool:
    """Whether the newest labels were given to tickets like these. In a busy desk they are soon not recent any more."""
    newest = opened["created"][-LABELS_THAT_VOUCH:]
    if len(newest) < LABELS_THAT_VOUCH:
        return False
    period = moment_of(newest[0]), Cutoff(moment_of(newest[-1] + 1))
    tickets = load_population(sql, readiness.contract, *period, RECENT_TICKETS)
    return tickets is not None and tickets.created.max() <= newest[-1] and not unlike_count(novelty.tickets, tickets)


def _remedy(sql: Sql, readiness: Readiness, since: datetime, drawn: int) -> str:
    refit = readiness.settings.refit
    if refit.method != "auto" or refit.cutoff:
        return 'A map follows them once they lie before the cutoff, with method = "auto". See [questions.*.refit].'
    day = since.astimezone(ZoneInfo(stored_settings(sql).cases.timezone)).date()
    wanted = max(LABELS_THAT_PROVE_DRIFT - drawn + 20, 50)
    return f"If the change is here to stay, more labels will make the map follow: {_command(readiness, day, wanted)}."


def _command(readiness: Readiness, since: date, count: int) -> str:
    return f"`backscore labels sample {readiness.contract.terms.question} --since {since} -n {count}`"
