"""What `apply` would change. Nothing here writes."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from urllib.parse import urlsplit

from backscore.cases.following.source import count_deleted, count_strangers, find_source
from backscore.core.contracts import Contract, Terms, load_contract, present_contracts
from backscore.core.database import DATABASE_ERRORS, Sql, describe_error
from backscore.core.errors import UserError
from backscore.core.settings import Settings, stored_settings
from backscore.setup.models import ModelChoice

_PARTS = {"asked": "the question as sent", "label_rule": "the label rule", "fields": "the fields"}


@dataclass(frozen=True)
class QuestionPlan:
    terms: Terms
    outgoing: Contract | None  # None for a new question
    changes: tuple[str, ...] = ()  # empty when the contract stays
    was_scored: bool = False
    to_ask: int = 0  # at most: equal texts are asked once
    label_set: int | None = None  # None starts without labels
    labels_set_aside: int = 0
    joins_labels: bool = False  # the outgoing contract's labels move into `label_set`

    @property
    def needs_consent(self) -> bool:
        return bool(self.labels_set_aside or (self.changes and self.was_scored and self.to_ask))


@dataclass(frozen=True)
class Plan:
    settings: Settings
    model: ModelChoice
    questions: tuple[QuestionPlan, ...]
    removed: tuple[str, ...] = ()
    differs: bool = True  # from what is stored
    unstored: tuple[str, ...] = ()  # fields that the stored cases were imported without
    dropped_attributes: tuple[str, ...] = ()  # no longer named, but still on stored cases
    erased: int = 0  # stored cases that a new `deleted_when` matches
    overwritten: int = 0  # stored cases whose ids seem to be other tickets' in a newly followed table
    returning: tuple[str, ...] = ()  # questions that were removed once
    stops: tuple[str, ...] = ()  # what is under way and would end, such as "asking refund"
    notes: tuple[str, ...] = ()  # on where tickets come from and events go
    settings_version: int = 0  # of the stored settings from which this was planned

    @property
    def losses(self) -> list[str]:
        lines = [f"The attribute {name!r} will be removed from every case." for name in self.dropped_attributes]
        if self.erased:
            lines.append(
                f"`deleted_when` matches {self.erased:,} of the stored cases. "
                "They will be erased, with their history and all their labels."
            )
        if self.overwritten:
            lines.append(
                f"The table has other tickets under at least {self.overwritten:,} stored ids. They will overwrite the "
                "stored ones and take over their labels. For a second help desk, follow a view that prefixes its ids."
            )
        return lines

    @property
    def needs_consent(self) -> bool:
        return bool(self.losses) or any(question.needs_consent for question in self.questions)

    def describe(self) -> list[str]:
        lines = list(self.model.notes)
        for question in self.questions:
            name = question.terms.question
            work = (
                f"up to {question.to_ask:,} cases will be sent to Ardana"
                if question.to_ask
                else "no new calls are needed"
            )
            if question.changes:
                lines.append(
                    f"{name}: a new contract, because of a change in {' and '.join(question.changes)}; {work}. "
                    "(A contract is one version of a question, with scores and a map of its own.)"
                )
            elif not question.outgoing:
                lines.append(f"{name}: a new question" + (f"; {work}." if question.to_ask else "."))
            if question.labels_set_aside:
                can_keep = question.outgoing and question.outgoing.terms.type == question.terms.type
                lines.append(
                    f"{name}: {question.labels_set_aside:,} labels will be set aside, because their meaning changed."
                    + " Those given under this meaning before come back." * (question.label_set is not None)
                    + " If only the wording changed, pass --keep-labels." * bool(can_keep)
                )
        if self.unstored:
            names = " and ".join(map(repr, self.unstored))
            lines.append(f"Stored cases lack {names}. Import their file again, or they are scored without.")
        lines += [f"{name}: no longer asked. Its scores, labels and maps are kept." for name in self.removed]
        lines += [f"{name}: asked again, also of the cases that came meanwhile." for name in self.returning]
        return [*lines, *self.notes, *self.losses]


def make_plan(sql: Sql, settings: Settings, model: ModelChoice, *, keep_labels: bool = False) -> Plan:
    terms = [Terms.of(name, question) for name, question in settings.questions.items()]
    if not sql.is_set_up():
        return Plan(settings, model, tuple(QuestionPlan(each, None) for each in terms))
    version = sql.value("plan.settings_version")
    active = present_contracts(sql)
    removed = tuple(name for name in active if name not in settings.questions)
    stored = stored_settings(sql)
    differs = bool(model.change) or stored.model_dump_json() != settings.model_dump_json()
    oldest = sql.value("plan.oldest_fields")
    newly_named = (field for field in settings.fields if field not in stored.fields)
    unstored = tuple(field for field in newly_named if oldest and field not in oldest and not settings.source)
    questions = tuple(_plan_question(sql, each, model, keep_labels) for each in terms)
    dropped = sql.values(
        "plan.stored_attributes",
        names=[name for name in stored.cases.attributes if name not in settings.cases.attributes],
    )
    has_cases = bool(sql.value("contracts.count_cases"))
    erased = _count_erased(sql, settings) if has_cases and _erasing(settings) != _erasing(stored) else 0
    returning = tuple(q.terms.question for q in questions if q.outgoing and q.terms.question not in active)
    return Plan(
        settings,
        model,
        questions,
        removed=removed,
        differs=differs,
        unstored=unstored,
        dropped_attributes=tuple(dropped),
        erased=erased,
        overwritten=_count_strangers(sql, settings) if has_cases and _followed(settings) != _followed(stored) else 0,
        returning=returning,
        stops=tuple(_stops(stored, settings, removed if has_cases else ())),
        notes=tuple(_notes(stored, settings)),
        settings_version=version,
    )


def _notes(stored: Settings, settings: Settings) -> Iterator[str]:
    if stored.source and not settings.source:
        yield f"{stored.source.table} is no longer followed. Its cases are kept."
    if stored.notify and not settings.notify:
        yield "The webhook is no longer called. Events that it has not received yet will not be sent."
    elif settings.notify and settings.notify != stored.notify:
        yield f"Events go to {urlsplit(settings.notify.url).hostname}."  # a path may hold a secret


def _stops(stored: Settings, settings: Settings, removed: tuple[str, ...]) -> Iterator[str]:
    yield from (f"asking {name}" for name in removed)
    for name in stored.questions.keys() & settings.questions.keys():
        if stored.questions[name].act and not settings.questions[name].act:
            yield f"deciding {name}"
        if stored.questions[name].learn and not settings.questions[name].learn:
            yield f"learning from the text for {name}"
    if stored.source and _followed(settings) != _followed(stored):
        yield f"following {stored.source.table}"
    if stored.notify and (settings.notify and settings.notify.url) != stored.notify.url:
        yield "calling the webhook"


def _followed(settings: Settings) -> object:
    return settings.source and (settings.source.table, settings.source.id)


def _count_strangers(sql: Sql, settings: Settings) -> int:
    if not settings.source:
        return 0
    try:
        return count_strangers(sql, find_source(sql, settings, settings.source), settings.cases.timezone)
    except UserError:
        return 0  # it may be made later, and `status` says that it is missing


def _erasing(settings: Settings) -> object:
    """The settings that decide which cases following erases. A condition on a time depends on the zone."""
    source = settings.source
    return source and (source.table, source.id, source.deleted_when, settings.cases.timezone)


def _count_erased(sql: Sql, settings: Settings) -> int:
    if not (settings.source and settings.source.deleted_when):
        return 0
    try:
        return count_deleted(sql, find_source(sql, settings, settings.source), settings.cases.timezone)
    except (UserError, *DATABASE_ERRORS) as error:
        raise UserError(
            "Nothing was changed, because the cases that `deleted_when` would erase could not be counted: "
            f"{describe_error(error).removesuffix('.')}. Apply again once {settings.source.table} can be read."
        ) from None


def _plan_question(sql: Sql, terms: Terms, model: ModelChoice, keep_labels: bool) -> QuestionPlan:
    keys = sql.values("plan.contract_history", name=terms.question)
    history = [load_contract(sql, key) for key in keys]
    cases = int(sql.value("contracts.count_cases"))
    if not history:
        return QuestionPlan(terms, None, to_ask=cases)
    outgoing = history[0]
    changes = [model.change or "the model"] if outgoing.model_key != model.key else []
    changes += [
        _PARTS.get(part.name, part.name)
        for part in fields(Terms)
        if part.name not in ("type", "options") and getattr(terms, part.name) != getattr(outgoing.terms, part.name)
    ]
    if not changes:
        return QuestionPlan(terms, outgoing, label_set=outgoing.label_set)

    same_meaning = (each.label_set for each in history if _meaning(each.terms) == _meaning(terms))
    keeps = keep_labels and terms.type == outgoing.terms.type
    # Labels that were given under this meaning before come back, whether or not the outgoing ones join them.
    label_set = next(same_meaning, outgoing.label_set if keeps else None)
    is_same_set = label_set == outgoing.label_set
    labels_stay = keeps or is_same_set
    if labels_stay and (orphans := sql.values("plan.orphan_label", set=outgoing.label_set, truths=list(terms.truths))):
        raise UserError(
            f"{terms.question} has labels that say {orphans[0]!r}, which is no longer an option, so they cannot be "
            "kept. Apply without --keep-labels, and import the labels again under their new names."
        )
    set_aside = not labels_stay and sql.value("plan.count_labels", set=outgoing.label_set)
    same_calls = [each.key for each in history if each.model_key == model.key and each.terms.asks_like(terms)]
    answered = same_calls and sql.value("plan.count_answered", keys=same_calls)
    was_scored = sql.value("plan.was_scored", keys=keys)
    to_ask, joins = cases - (answered or 0), keeps and not is_same_set
    return QuestionPlan(terms, outgoing, tuple(changes), was_scored, to_ask, label_set, set_aside or 0, joins)


def _meaning(terms: Terms) -> object:
    return terms.label_rule, set(terms.options)
