"""What `apply` would change. Nothing here writes."""

from dataclasses import dataclass, fields

from backscore.setup.models import ModelChoice
from worker.contracts import Contract, Terms, load_contract, present_contracts
from worker.database import Sql
from worker.errors import UserError
from worker.settings import Settings, stored_settings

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
                    f"{name}: a new contract, because of a change in {' and '.join(question.changes)}; {work}."
                )
            elif not question.outgoing:
                lines.append(f"{name}: a new question" + (f"; {work}." if question.to_ask else "."))
            if question.labels_set_aside:
                lines.append(
                    f"{name}: {question.labels_set_aside:,} labels will be set aside, because their meaning changed. "
                    "If only the wording did, pass --keep-labels."
                )
        if self.unstored:
            names = " and ".join(map(repr, self.unstored))
            lines.append(f"Stored cases lack {names}. Import their file again, or they are scored without.")
        return lines + [f"{name}: no longer asked. Its scores, labels and maps are kept." for name in self.removed]


def make_plan(sql: Sql, settings: Settings, model: ModelChoice, *, keep_labels: bool = False) -> Plan:
    terms = [Terms.of(name, question) for name, question in settings.questions.items()]
    if not sql.is_set_up():
        return Plan(settings, model, tuple(QuestionPlan(each, None) for each in terms))
    removed = tuple(name for name in present_contracts(sql) if name not in settings.questions)
    stored = stored_settings(sql)
    differs = bool(model.change) or stored.model_dump_json() != settings.model_dump_json()
    oldest = sql.value("select fields from backscore.revision order by case_key, number desc limit 1")
    newly_named = (field for field in settings.fields if field not in stored.fields)
    unstored = tuple(field for field in newly_named if oldest and field not in oldest and not settings.source)
    questions = tuple(_plan_question(sql, each, model, keep_labels) for each in terms)
    return Plan(settings, model, questions, removed, differs, unstored)


def _plan_question(sql: Sql, terms: Terms, model: ModelChoice, keep_labels: bool) -> QuestionPlan:
    keys = sql.values(
        """
        select c.key from backscore.contract c join backscore.question q on q.key = c.question_key
        where q.name = %(name)s order by c.key = q.contract_key desc, c.key desc
        """,
        name=terms.question,
    )
    history = [load_contract(sql, key) for key in keys]
    cases = int(sql.value("select coalesce(sum(change), 0) from backscore.tally where contract_key = 0"))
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
    label_set = outgoing.label_set if keep_labels and terms.type == outgoing.terms.type else next(same_meaning, None)
    if label_set == outgoing.label_set and (
        orphans := sql.values(
            "select value from backscore.current_label where label_set = %(set)s and value <> all (%(truths)s) limit 1",
            set=label_set,
            truths=list(terms.truths),
        )
    ):
        raise UserError(
            f"{terms.question} has labels that say {orphans[0]!r}, which is no longer an option, so they cannot be "
            "kept. Apply without --keep-labels, and import the labels again under their new names."
        )
    set_aside = label_set != outgoing.label_set and sql.value(
        "select count(*) from backscore.current_label where label_set = %(set)s", set=outgoing.label_set
    )
    same_calls = [each.key for each in history if each.model_key == model.key and each.terms.asks_like(terms)]
    answered = same_calls and sql.value(
        """
        select count(distinct case_key) from (
            select case_key, revision from backscore.score where contract_key = any (%(keys)s) and not void
            union all select case_key, revision from backscore.failure where contract_key = any (%(keys)s)
        ) done join backscore.ticket t on (t.key, t.revision) = (done.case_key, done.revision)
        """,
        keys=same_calls,
    )
    was_scored = sql.value(
        "select coalesce(sum(change), 0) > 0 from backscore.tally where contract_key = any (%(keys)s)", keys=keys
    )
    return QuestionPlan(terms, outgoing, tuple(changes), was_scored, cases - (answered or 0), label_set, set_aside or 0)


def _meaning(terms: Terms) -> object:
    return terms.label_rule, set(terms.options)
