"""Carrying out a plan: the settings go into the database, where every worker reads them."""

from collections.abc import Mapping
from dataclasses import dataclass

from backscore.cases.catching_up import catch_up
from backscore.core.database import Database, Sql, as_json
from backscore.core.errors import UserError
from backscore.core.settings import Settings
from backscore.core.spellings import spellings_of
from backscore.core.waiting import with_short_waits
from backscore.setup.models import choose_model, store_model
from backscore.setup.plan import Plan, QuestionPlan, make_plan
from backscore.setup.servers import store_servers
from backscore.setup.upgrade import upgrade

PATIENCE_SECONDS = 15.0


class StalePlan(UserError):
    """Another command stored its settings after this plan was made."""


@dataclass(frozen=True)
class _LabelSet:
    number: int
    has_labels: bool


def migrate(database: Database) -> bool:
    with database.transaction() as sql:
        return upgrade(sql)


def plan_for(database: Database, settings: Settings, *, look: bool, keep_labels: bool = False) -> Plan:
    model = choose_model(database, settings.ardana, look=look)
    with database.connect() as sql:
        return make_plan(sql, settings, model, keep_labels=keep_labels)


def apply_unless_a_contract_changes(database: Database, settings: Settings) -> Plan:
    """What `run` does with the settings that it finds. They may be another folder's, so it takes nothing away."""
    migrate(database)
    plan = plan_for(database, settings, look=False)
    # A contract under which nothing was scored or labelled has nothing to lose, as after a misspelt model name.
    if changed := next((q for q in plan.questions if q.changes and (q.was_scored or q.labels_set_aside)), None):
        raise UserError(
            f"{changed.terms.question} would get a new contract (a new version, scored anew), because of a change in "
            f"{' and '.join(changed.changes)}. "
            "See what that means with `backscore apply --dry-run`, then run `backscore apply`."
        )
    if plan.stops:
        raise UserError(
            f"These settings would stop {' and '.join(plan.stops)}, so nothing was changed. Are they another folder's? "
            "If you mean it, run `backscore apply`."
        )
    if plan.losses:
        raise UserError(f"The settings have a change that only `backscore apply` may confirm. {plan.losses[0]}")
    if plan.differs:
        try:
            apply_plan(database, plan)
        except StalePlan:  # as when several machines start at once
            return apply_unless_a_contract_changes(database, settings)
    return plan


def apply_plan(database: Database, plan: Plan) -> None:
    """The settings change at once. The queue follows in steps, which the scheduler finishes if this is cut short."""
    with_short_waits(database, lambda sql: carry_out(sql, plan), PATIENCE_SECONDS, "Nothing was changed")
    catch_up(database)
    with database.connect() as sql:
        sql.run("apply.queue_samples")


def carry_out(sql: Sql, plan: Plan) -> None:
    """Inside a transaction. All that grows with the number of cases comes before the scoring lock."""
    settings = plan.settings
    if sql.value("apply.lock_settings") != plan.settings_version:
        raise StalePlan("The stored settings changed meanwhile, so nothing was applied. Run `backscore apply` again.")
    sql.run("apply.lock_source")
    sql.run("apply.drop_notes", version=plan.settings_version)
    if plan.dropped_attributes:
        sql.run("apply.drop_attributes", names=list(plan.dropped_attributes))
    sql.run("apply.move_days", timezone=settings.cases.timezone)
    sql.run("database.lock_out_erasure")
    label_sets = {question.terms.question: _prepare_labels(sql, question) for question in plan.questions}
    _store_source(sql, plan, label_sets)

    sql.run("apply.lock_scoring")
    model_key = store_model(sql, settings.ardana, plan.model)
    sql.run(
        "apply.store_settings",
        settings=settings.model_dump_json(),
        model=model_key,
        blank=as_json(dict.fromkeys(settings.fields, "")),
        timezone=settings.cases.timezone,
        since=settings.cases.since and settings.cases.zoned(settings.cases.since),
    )
    store_servers(sql, settings.ardana)
    for name in plan.removed:
        key = sql.value("apply.deactivate_question", name=name)
        sql.run("apply.drop_question_claims", key=key)
    for question in plan.questions:
        _store_question(sql, settings, question, model_key, label_sets[question.terms.question])
    sql.run("apply.name_contracts")
    sql.run("refits.want_now")


def _prepare_labels(sql: Sql, plan: QuestionPlan) -> _LabelSet:
    if plan.label_set is None:
        return _LabelSet(sql.value("apply.new_label_set"), has_labels=False)
    if plan.joins_labels and plan.outgoing:
        sql.run("apply.join_labels", into=plan.label_set, outgoing=plan.outgoing.label_set)
    return _LabelSet(plan.label_set, sql.value("apply.has_labels", set=plan.label_set))


def _store_question(sql: Sql, settings: Settings, plan: QuestionPlan, model_key: int, labels: _LabelSet) -> None:
    terms = plan.terms
    question = settings.questions[terms.question]
    was_active = sql.value("apply.question_is_active", name=terms.question)
    key = sql.value(
        "apply.store_question", name=terms.question, spellings=spellings_of(question), every=question.refit.every
    )
    if was_active and not plan.changes:
        return
    if plan.joins_labels and plan.outgoing:
        sql.run("apply.join_label_sets", into=plan.label_set, outgoing=plan.outgoing.label_set)
    contract_key = sql.value(
        "apply.store_contract",
        **vars(terms) | {"options": list(terms.options) or None, "fields": list(terms.fields)},
        key=key,
        model=model_key,
        sha=terms.sha256,
        label_set=labels.number,
    )
    sql.run("apply.move_to_contract", key=key, contract=contract_key, has_labels=labels.has_labels)


def _store_source(sql: Sql, plan: Plan, label_sets: Mapping[str, _LabelSet]) -> None:
    """When what is read changes, every row is read again. Those that say nothing new change nothing."""
    settings, source = plan.settings, plan.settings.source
    reading = source and as_json(
        [
            source.model_dump(exclude={"erase_limit"}),
            settings.fields,
            settings.cases.model_dump(include={"attributes", "timezone"}),
            {name: settings.questions[name].labels for name in source.labels},
            [label_sets[name].number for name in label_sets if name in source.labels],
        ]
    )
    if reading != sql.value("apply.source_reading"):
        sql.script("apply.reset_source")
        if reading:
            sql.run("apply.start_source", reading=reading)
    sql.run("apply.agree_to_erasures", cases=plan.erased)
