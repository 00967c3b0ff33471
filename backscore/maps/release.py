"""The one look at the locked cases, for a frozen map."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from backscore.core.contracts import Contract, present_contract
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.settings import stored_settings
from backscore.labels.cutoff import earliest_of_each_group, untouched
from backscore.labels.groups import group_cases, recipes
from backscore.labels.labelled import NONE, Cases, load_labelled, mark_opened, outcomes, raw_scores, truth_names
from backscore.maps.due import cutoff_for
from backscore.maps.versions import StoredMap, map_in_use
from backscore.numerics.calibration.evidence import ChoiceQuality, Evidence, choice_quality, evaluate


@dataclass(frozen=True)
class Release(Evidence):
    """The headline figures are those of distinct cases."""

    map_id: str
    synthetic: bool
    time_split: bool
    not_later: int  # holdout cases that are not known to be later than all the others
    failed_left_out: int
    with_repeats: Evidence
    choices: ChoiceQuality | None
    options: tuple[str, ...]

    def summary(self) -> str:
        direction = "better" if self.mapped_brier < self.raw_brier else "worse"
        found = (
            f"On {self.test_count:,} cases that it had never seen, the map did {direction} than the raw score "
            f"(Brier loss {self.mapped_brier:.4f} against {self.raw_brier:.4f})"
        )
        return f"{found}." if self.verdict == direction else f"{found}, but that could be chance."

    def caveats(self) -> list[str]:
        notes = []
        if not self.time_split:
            notes.append("This is not a time split: the holdout shares its time with the cases before the cutoff.")
        elif self.not_later:
            notes.append(f"{self.not_later:,} of the holdout's cases share their time with cases before the cutoff.")
        if self.failed_left_out:
            notes.append(f"{self.failed_left_out:,} locked cases could not be scored and were left out.")
        return notes


RELEASE = TypeAdapter(Release)


def stored_release(sql: Sql, map_key: int) -> Release | None:
    result = sql.value("releases.find", key=map_key)
    return RELEASE.validate_python(result) if result else None


def release(database: Database, question: str | None) -> tuple[Release, bool]:
    """Also returns whether it was made just now, rather than stored."""
    with database.connect() as sql:
        contract = present_contract(sql, question)
    with database.question_lock(contract.question_key) as sql:
        frozen = map_in_use(sql, contract)
        if frozen is None:
            raise UserError(
                f"{contract.terms.question} has no map in use under its present contract, so there is nothing to "
                "release. `backscore status` says why; `backscore maps use MAP_ID` puts one to use."
            )
        if stored := stored_release(sql, frozen.key):
            return stored, False
        result = _open_holdout(database, sql, contract, frozen)
        sql.run("releases.store", key=frozen.key, result=RELEASE.dump_json(result).decode())
    return result, True


def _open_holdout(database: Database, sql: Sql, contract: Contract, frozen: StoredMap) -> Release:
    cases = load_labelled(sql, contract, with_opened=True)
    cutoff = cutoff_for(sql, stored_settings(sql), contract.terms.question, cases)
    # Cases that were near-duplicates under an earlier contract's fields stay so.
    groupings = [group_cases(database, recipe, cases) for recipe in recipes(sql, contract)]
    locked = untouched(cases, groupings, [cutoff, frozen.document.fitted_before() or cutoff])
    locked &= cases["truth"] != NONE
    scored = locked & (cases["score"] != NONE)
    if waiting := int((locked & ~scored & ~cases["failed"]).sum()):
        raise UserError(
            f"{waiting:,} of the holdout's cases are not scored yet, so nothing was opened. "
            "Run `backscore run --until-idle`, then ask again."
        )
    if not scored.any():
        raise UserError(
            "There is no holdout: no labelled case lies after the cutoff that is still unopened and unlike the "
            "earlier ones. Nothing was opened. Label newer cases, then ask again."
        )
    mark_opened(sql, contract, cases[locked])

    distinct = cases[earliest_of_each_group(groupings[0], scored)]
    earlier = cases[cutoff.precedes(cases)]
    not_later = ~distinct["timed"] | (distinct["created"] <= earlier["created"].max(initial=-(2**63)))
    options = contract.terms.options
    picked = [options[choice - 1] for choice in distinct["choice"].tolist()] if options else []
    return Release(
        **vars(_evaluate(frozen, distinct)),
        map_id=frozen.map_id,
        synthetic=frozen.document.synthetic,
        time_split=not not_later.all(),
        not_later=int(not_later.sum()),
        failed_left_out=int((locked & ~scored).sum()),
        with_repeats=_evaluate(frozen, cases[scored]),
        choices=choice_quality(picked, truth_names(contract, distinct), options) if options else None,
        options=options,
    )


def _evaluate(frozen: StoredMap, cases: Cases) -> Evidence:
    document, scores = frozen.document, raw_scores(cases)
    fitted_range = document.fitted_range or (document.x[0], document.x[-1])
    return evaluate(scores, document.curve()(scores), outcomes(cases), fitted_range)
