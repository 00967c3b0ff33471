"""One attempt to fit a map: open, group, choose, write, promote."""

from dataclasses import asdict, dataclass

from backscore.core.database import Database, Sql
from backscore.core.logs import describe_failure
from backscore.labels.cutoff import count_disagreeing_groups, earliest_of_each_group
from backscore.labels.groups import group_cases, recipes
from backscore.labels.labelled import NONE, as_array, mark_opened, outcomes, raw_scores
from backscore.maps.document import fitted_document
from backscore.maps.due import Standing
from backscore.maps.figures import fit_figures
from backscore.maps.leaks import leaking_fields
from backscore.maps.versions import write_map
from backscore.numerics.calibration.selection import CannotFit, choose


@dataclass(frozen=True)
class Attempt:
    outcome: str
    reason: str
    map_id: str | None = None


def attempt_refit(database: Database, sql: Sql, standing: Standing) -> Attempt:
    """`sql` is the question's turn. The map and its promotion commit with it, or not at all."""
    refit_id = _begin(database, standing)
    try:
        with sql.connection.begin_nested():
            attempt = _fit(database, sql, standing, refit_id)
    except Exception as error:
        attempt = Attempt("error", describe_failure(error))
    sql.run("refits.finish", id=refit_id, **asdict(attempt))
    return attempt


def _begin(database: Database, standing: Standing) -> int:
    """Commits first, so that the labels count as opened even if the attempt is killed."""
    with database.transaction() as sql:
        sql.run("refits.mark_interrupted", question=standing.contract.question_key)
        mark_opened(sql, standing.contract, standing.cases[standing.usable])
        refit_id: int = sql.value(
            "refits.begin",
            contract=standing.contract.key,
            basis=standing.basis,
            cutoff=standing.cutoff.time,
            labelled=int(standing.usable.sum()),
        )
    return refit_id


def _fit(database: Database, sql: Sql, standing: Standing, refit_id: int) -> Attempt:
    contract, cases, usable = standing.contract, standing.cases, standing.usable
    groups = group_cases(database, recipes(sql, contract)[0], cases)
    distinct = cases[earliest_of_each_group(groups, usable)]
    sql.run(
        "refits.record_duplicates",
        id=refit_id,
        dropped=int(usable.sum()) - len(distinct),
        split=count_disagreeing_groups(groups[usable], cases["truth"][usable]),
    )
    try:
        choice = choose(raw_scores(distinct), outcomes(distinct), standing.settings.refit.method)
    except CannotFit as reason:
        _remember_labels(sql, standing)
        if standing.withdrawn:  # the map in use rests on labels that are gone
            sql.lock_scoring()
            sql.run("refits.stop_using_map", key=contract.key)
        return Attempt("no map", str(reason))

    leaks = leaking_fields(sql, contract, distinct)
    held_by = [field for field in leaks if field not in standing.settings.known_at_intake]
    decision = choice.reason if not held_by else _held(held_by[0], contract.terms.question)
    promotable = choice.beats_raw and not held_by
    fitted = distinct[-choice.window :]
    document = fitted_document(sql, contract, standing.cutoff, choice, fitted, promotable, decision)
    written = write_map(sql, contract, document, *fit_figures(raw_scores(fitted), choice.out_of_fold, outcomes(fitted)))
    _remember_labels(sql, standing)

    sql.lock_scoring()
    pinned = sql.value(
        "refits.promote", key=contract.key, leaks=leaks, held=bool(held_by), winner=written.key if promotable else None
    )
    if held_by:
        return Attempt("held", decision, written.map_id)
    if pinned:
        decision += " A pin keeps things as they are until `backscore maps use --auto`."
    return Attempt("promoted" if promotable and not pinned else "not promoted", decision, written.map_id)


def _held(field: str, question: str) -> str:
    return (
        f"The field {field!r} predicts the label but is mostly empty in new tickets, so it seems to be written after "
        f"resolution (see `backscore audit {question}`). No map is promoted until it is taken out of `fields` or "
        "listed in `known_at_intake`."
    )


def _remember_labels(sql: Sql, standing: Standing) -> None:
    """Makes `seen_label` hold exactly the labels that this attempt used."""
    cases, usable = standing.cases, standing.usable
    changed = cases[usable & (cases["seen"] != cases["truth"])]
    sql.run("database.lock_out_erasure")
    sql.run(
        "refits.remember_labels",
        contract=standing.contract.key,
        keys=as_array(changed["key"]),
        revisions=as_array(changed["revision"]),
        truths=as_array(changed["truth"]),
    )
    if standing.withdrawn or (~usable & (cases["seen"] != NONE)).any():
        sql.run("refits.drop_unused_labels", contract=standing.contract.key, keys=as_array(cases["key"][usable]))
