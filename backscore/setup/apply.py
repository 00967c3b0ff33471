"""Carrying out a plan: the settings go into the database, where every worker reads them."""

from backscore.core.database import Database, Sql, as_json
from backscore.core.errors import UserError
from backscore.core.questions import spellings_of
from backscore.core.settings import ArdanaSettings, Settings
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
    sql.run("select from backscore.source_state for no key update")  # a pass takes this before the scoring lock too
    if plan.dropped_attributes:
        sql.run(
            "update backscore.ticket set attributes = attributes - %(names)s::text[] where attributes ?| %(names)s",
            names=list(plan.dropped_attributes),
        )
    sql.run("select backscore.lock_scoring()")
    model_key = _store_model(sql, plan)
    sql.run(
        """
        update backscore.installation
        set settings = %(settings)s, model_key = %(model)s, blank_fields = %(blank)s, timezone = %(timezone)s,
            since = coalesce(%(since)s::timestamptz, '-infinity')
        """,
        settings=settings.model_dump_json(),
        model=model_key,
        blank=as_json(dict.fromkeys(settings.fields, "")),
        timezone=settings.cases.timezone,
        since=settings.cases.since and settings.cases.zoned(settings.cases.since),
    )
    _store_servers(sql, settings.ardana)
    for name in plan.removed:
        key = sql.value("update backscore.question set active = false where name = %(name)s returning key", name=name)
        sql.run("delete from backscore.claim where question_key = %(key)s", key=key)
        sql.run("delete from backscore.queue where question_key = %(key)s", key=key)
    for question in plan.questions:
        _store_question(sql, settings, question, model_key)
    sql.run("select backscore.name_contracts()")
    _store_source(sql, settings)


def _store_model(sql: Sql, plan: Plan) -> int:
    ardana, choice = plan.settings.ardana, plan.model
    key: int = choice.key or sql.value(
        """
        insert into backscore.model (name, declared, observed)
        values (%(name)s, %(declared)s, %(observed)s) returning key
        """,
        name=ardana.model,
        declared=ardana.provenance.model_dump_json(exclude_none=True),
        observed=choice.observed and choice.observed.model_dump_json(),
    )
    if choice.change:
        # No later check of the outgoing model will come, so its last answers stand or fall by the one just made.
        sql.run(
            "update backscore.server set verified_answer = last_answer where url = any (%(urls)s)",
            urls=list(choice.outgoing_unchanged_on),
        )
        sql.run("select backscore.void_unverified(key) from backscore.server")
        sql.run("delete from backscore.claim")
        sql.run("update backscore.server set state = 'unchecked', reason = null, retry_at = '-infinity'")
    return key


def _store_servers(sql: Sql, ardana: ArdanaSettings) -> None:
    sql.run("update backscore.server set listed = false where url <> all (%(urls)s)", urls=ardana.servers)
    sql.run(
        """
        insert into backscore.server (url) select unnest(%(urls)s::text[])
        on conflict (url) do update set listed = true, state = 'unchecked', reason = null where not server.listed
        """,
        urls=ardana.servers,
    )
    sql.run(
        """
        insert into backscore.slot select key, generate_series(1, %(count)s) from backscore.server
        on conflict do nothing
        """,
        count=ardana.concurrency,
    )
    # Retired rather than deleted: a request in flight on one still counts toward the limit.
    sql.run("update backscore.slot set retired = number > %(count)s", count=ardana.concurrency)


def _store_question(sql: Sql, settings: Settings, plan: QuestionPlan, model_key: int) -> None:
    terms = plan.terms
    question = settings.questions[terms.question]
    was_active = sql.value("select active from backscore.question where name = %(name)s", name=terms.question)
    key = sql.value(
        """
        insert into backscore.question (name, spellings, refit_every) values (%(name)s, %(spellings)s, %(every)s)
        on conflict (name) do update
        set active = true, spellings = excluded.spellings, refit_every = excluded.refit_every, refit_wanted_at = now(),
            paused_reason = null, retry_at = '-infinity'
        returning key
        """,
        name=terms.question,
        spellings=spellings_of(question),
        every=question.refit.every,
    )
    if was_active and not plan.changes:
        return
    if plan.joins_labels and plan.outgoing:
        sql.run(
            """
            with contracts as (update backscore.contract set label_set = %(into)s where label_set = %(outgoing)s)
            update backscore.label_event set label_set = %(into)s where label_set = %(outgoing)s
            """,
            into=plan.label_set,
            outgoing=plan.outgoing.label_set,
        )
    contract_key = sql.value(
        """
        insert into backscore.contract (question_key, model_key, terms_sha256, type, asked, options, fields, max_chars,
                                        preprocessing, label_rule, label_set)
        values (%(key)s, %(model)s, %(sha)s, %(type)s, %(asked)s, %(options)s, %(fields)s, %(max_chars)s,
                %(preprocessing)s, %(label_rule)s,
                coalesce(%(label_set)s::integer, nextval('backscore.label_set_number')))
        on conflict (question_key, model_key, terms_sha256) do update set label_set = excluded.label_set
        returning key
        """,
        **vars(terms) | {"options": list(terms.options) or None, "fields": list(terms.fields)},
        key=key,
        model=model_key,
        sha=terms.sha256,
        label_set=plan.label_set,
    )
    sql.run("select backscore.move_to_contract(%(key)s, %(contract)s)", key=key, contract=contract_key)


def _store_source(sql: Sql, settings: Settings) -> None:
    """When what is read changes, every row is read again. Those that say nothing new change nothing."""
    basis = settings.source and as_json(
        [
            settings.source.model_dump(),
            settings.fields,
            settings.cases.model_dump(exclude={"since"}),
            {name: settings.questions[name].labels for name in settings.source.labels},
            sql.values(
                """
                select c.label_set from backscore.question q join backscore.contract c on c.key = q.contract_key
                where q.name = any (%(names)s) order by q.key
                """,
                names=list(settings.source.labels),
            ),
        ]
    )
    if basis != sql.value("select basis from backscore.source_state"):
        sql.script("delete from backscore.source_state; delete from backscore.source_mark")
        sql.run(
            "insert into backscore.source_state (basis) select %(basis)s where %(followed)s",
            basis=basis,
            followed=bool(basis),
        )
