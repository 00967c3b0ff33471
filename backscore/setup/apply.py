"""Carrying out a plan: the settings go into the database, where every worker reads them."""

from backscore.core.database import Database, Sql, as_json
from backscore.core.errors import UserError
from backscore.core.settings import ArdanaSettings, Settings
from backscore.core.spellings import spellings_of
from backscore.setup.models import choose_model
from backscore.setup.plan import Plan, QuestionPlan, make_plan
from backscore.setup.upgrade import upgrade


def migrate(database: Database) -> bool:
    with database.transaction() as sql:
        return upgrade(sql)


def plan_for(database: Database, settings: Settings, *, look: bool, keep_labels: bool = False) -> Plan:
    model = choose_model(database, settings.ardana, look=look)
    with database.connect() as sql:
        return make_plan(sql, settings, model, keep_labels=keep_labels)


def apply_unless_a_contract_changes(database: Database, settings: Settings) -> Plan:
    migrate(database)
    plan = plan_for(database, settings, look=False)
    # A contract under which nothing was scored or labelled has nothing to lose, as after a misspelt model name.
    if changed := next((q for q in plan.questions if q.changes and (q.was_scored or q.labels_set_aside)), None):
        raise UserError(
            f"{changed.terms.question} would get a new contract, because of a change in "
            f"{' and '.join(changed.changes)}. "
            "See what that means with `backscore apply --dry-run`, then run `backscore apply`."
        )
    if plan.losses:
        raise UserError(f"The settings have a change that only `backscore apply` may confirm. {plan.losses[0]}")
    if plan.differs:
        with database.transaction() as sql:
            carry_out(sql, plan)
    return plan


def carry_out(sql: Sql, plan: Plan) -> None:
    """Inside a transaction."""
    settings = plan.settings
    sql.run("apply.lock_source")  # a pass takes this before the scoring lock too
    if plan.dropped_attributes:
        sql.run("apply.drop_attributes", names=list(plan.dropped_attributes))
    sql.run("apply.move_days", timezone=settings.cases.timezone)
    sql.run("apply.lock_scoring")
    model_key = _store_model(sql, plan)
    sql.run(
        "apply.store_settings",
        settings=settings.model_dump_json(),
        model=model_key,
        blank=as_json(dict.fromkeys(settings.fields, "")),
        timezone=settings.cases.timezone,
        since=settings.cases.since and settings.cases.zoned(settings.cases.since),
    )
    _store_servers(sql, settings.ardana)
    for name in plan.removed:
        key = sql.value("apply.deactivate_question", name=name)
        sql.run("apply.drop_question_claims", key=key)
        sql.run("apply.drop_question_queue", key=key)
    for question in plan.questions:
        _store_question(sql, settings, question, model_key)
    sql.run("apply.name_contracts")
    _store_source(sql, settings)


def _store_model(sql: Sql, plan: Plan) -> int:
    ardana, choice = plan.settings.ardana, plan.model
    key: int = choice.key or sql.value(
        "apply.add_model",
        name=ardana.model,
        declared=ardana.provenance.model_dump_json(exclude_none=True),
        observed=choice.observed and choice.observed.model_dump_json(),
    )
    if choice.change:
        # No later check of the outgoing model will come, so its last answers stand or fall by the one just made.
        sql.run("apply.vouch_for_answers", urls=list(choice.outgoing_unchanged_on))
        sql.run("apply.void_unverified")
        sql.run("apply.drop_claims")
        sql.run("apply.distrust_servers")
    return key


def _store_servers(sql: Sql, ardana: ArdanaSettings) -> None:
    sql.run("apply.unlist_servers", urls=ardana.servers)
    sql.run("apply.list_servers", urls=ardana.servers)
    sql.run("apply.add_slots", count=ardana.concurrency)
    # Retired rather than deleted: a request in flight on one still counts toward the limit.
    sql.run("apply.retire_slots", count=ardana.concurrency)


def _store_question(sql: Sql, settings: Settings, plan: QuestionPlan, model_key: int) -> None:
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
        label_set=plan.label_set,
    )
    sql.run("apply.move_to_contract", key=key, contract=contract_key)


def _store_source(sql: Sql, settings: Settings) -> None:
    """When what is read changes, every row is read again. Those that say nothing new change nothing."""
    reading = settings.source and as_json(
        [
            settings.source.model_dump(),
            settings.fields,
            settings.cases.model_dump(exclude={"since"}),
            {name: settings.questions[name].labels for name in settings.source.labels},
            sql.values("apply.source_label_sets", names=list(settings.source.labels)),
        ]
    )
    if reading != sql.value("apply.source_reading"):
        sql.script("apply.reset_source")
        sql.run("apply.start_source", reading=reading, followed=bool(reading))
