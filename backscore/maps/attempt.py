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
    sql.run(
        """
        update backscore.refit
        set finished_at = clock_timestamp(), outcome = %(outcome)s, reason = %(reason)s,
            map_key = (select key from backscore.map where map_id = %(map_id)s)
        where id = %(id)s
        """,
        id=refit_id,
        **asdict(attempt),
    )
    return attempt


def _begin(database: Database, standing: Standing) -> int:
    """Commits first, so that the labels count as opened even if the attempt is killed."""
    with database.transaction() as sql:
        sql.run(
            """
            update backscore.refit set outcome = 'interrupted', reason = 'Its process ended before it did.'
            where outcome = 'running'
              and contract_key in (select key from backscore.contract where question_key = %(question)s)
            """,
            question=standing.contract.question_key,
        )
        mark_opened(sql, standing.contract, standing.cases[standing.usable])
        refit_id: int = sql.value(
            """
            insert into backscore.refit (contract_key, basis, cutoff, labelled)
            values (%(contract)s, %(basis)s, %(cutoff)s, %(labelled)s) returning id
            """,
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
        "update backscore.refit set duplicates_dropped = %(dropped)s, disagreeing_groups = %(split)s where id = %(id)s",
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
            sql.run(
                "update backscore.contract set map_key = null where key = %(key)s and not map_pinned", key=contract.key
            )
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
        """
        update backscore.contract
        set leaking_fields = %(leaks)s, map_key = case when map_pinned or %(held)s then map_key else %(winner)s end
        where key = %(key)s returning map_pinned
        """,
        key=contract.key,
        leaks=leaks,
        held=bool(held_by),
        winner=written.key if promotable else None,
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
    sql.run("select backscore.lock_erasure(shared => true)")
    sql.run(
        """
        insert into backscore.seen_label (case_key, contract_key, revision, truth)
        select key, %(contract)s, new.revision, truth
        from unnest(%(keys)s::bigint[], %(revisions)s::integer[], %(truths)s::smallint[]) new (key, revision, truth)
        join backscore.ticket using (key)
        on conflict (case_key, contract_key) do update set revision = excluded.revision, truth = excluded.truth
        """,
        contract=standing.contract.key,
        keys=as_array(changed["key"]),
        revisions=as_array(changed["revision"]),
        truths=as_array(changed["truth"]),
    )
    if standing.withdrawn or (~usable & (cases["seen"] != NONE)).any():
        sql.run(
            """
            delete from backscore.seen_label where contract_key = %(contract)s and case_key = any (array(
                select case_key from backscore.seen_label where contract_key = %(contract)s
                except select unnest(%(keys)s::bigint[])
            ))
            """,
            contract=standing.contract.key,
            keys=as_array(cases["key"][usable]),
        )
