"""Which model the settings mean: the pinned one, an earlier one, or a new one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from backscore.ardana.client import Ardana
from backscore.ardana.faults import Cancelled, Fault
from backscore.ardana.identity import Model, Observation, known_models, observe
from backscore.ardana.names import possible_models, same_source
from backscore.ardana.slots import borrowed
from backscore.core.database import Database, Sql
from backscore.core.settings import ArdanaSettings

LOOK_SECONDS = 20

# For each server that was reached, what answered to the name; None if its listing showed a model that is not known.
Seen = dict[str, Observation | None]


@dataclass(frozen=True)
class ModelChoice:
    key: int | None  # None for a model that the database does not know yet
    observed: Observation | None = None
    change: str | None = None  # how it differs from the present model
    notes: tuple[str, ...] = ()
    outgoing_unchanged_on: tuple[str, ...] = ()  # the servers that still have the present model


def choose_model(database: Database, wanted: ArdanaSettings, *, look: bool) -> ModelChoice:
    """With `look`, the servers are asked what is behind the name now. A new name is always looked into."""
    declared = wanted.provenance.model_dump(exclude_none=True)
    with database.connect() as sql:
        if not sql.is_set_up():
            return ModelChoice(None)
        models = known_models(sql)
        unverified = sql.values("models.unverified_servers")
    present, alike = models[0], [model for model in models if model.declared == declared]
    seen = _look(database, wanted.servers, wanted.model, alike) if look or not present.is_named(wanted.model) else {}
    choice = _choose(present, alike, seen, wanted.model)
    if not (look and choice.change):
        return choice
    still = _look(database, unverified, present.name, [present])
    unchanged = tuple(url for url, found in still.items() if found and present.gave(found, present.name))
    return replace(choice, outgoing_unchanged_on=unchanged)


def store_model(sql: Sql, wanted: ArdanaSettings, choice: ModelChoice) -> int:
    """Returns the model's key. The caller holds the scoring lock."""
    key: int = choice.key or sql.value(
        "models.add",
        name=wanted.model,
        declared=wanted.provenance.model_dump_json(exclude_none=True),
        observed=choice.observed and choice.observed.model_dump_json(),
    )
    if sql.run("models.rename", key=key, name=wanted.model):
        sql.run("servers.distrust")
    if choice.change:
        sql.run("servers.leave_model", unchanged=list(choice.outgoing_unchanged_on))
    return key


def _choose(present: Model, alike: list[Model], seen: Seen, name: str) -> ModelChoice:
    """`alike` are the known models with the wanted declarations, the present one first."""
    answers = {url: found for url, found in seen.items() if found}
    named = [model for model in alike if model.is_named(name)]
    # One server that still matches is enough to keep a model: the odd one out is paused, not adopted.
    matching = [model for model in alike if any(model.gave(found, name) for found in answers.values())]
    unrefuted = [model for model in named if not (answers and model.observed)]
    model = next(iter(matching + unrefuted), None)
    found = next(iter(answers.values()), None)

    if model == present:
        change = None
    elif present not in named:
        change = "the declared provenance" if present.is_named(name) else "the model's name"
    elif model or not (found and present.observed):
        change = "the model, to an earlier one"
    else:
        change = f"the model ({'; '.join(found.differences(present.observed))})"

    if model:
        return ModelChoice(model.key, model.observed, change, _notes_on(model, answers, name))
    unasked = not seen and present in alike and present.observed
    note = f"No server answered, so {name} counts as another model. If it is only another name, start Ardana first."
    return ModelChoice(None, found, change, (note,) if unasked else ())


def _notes_on(model: Model, answers: dict[str, Observation], name: str) -> tuple[str, ...]:
    notes = [f"{name} is another name for {model.name}, so its scores and maps stay."] if name != model.name else []
    for url, found in answers.items():
        if model.observed and (how := found.differences(model.observed)):
            notes.append(f"{url} has another model ({'; '.join(how)}) and stays paused.")
    return tuple(notes)


def _look(database: Database, servers: Sequence[str], name: str, models: Sequence[Model]) -> Seen:
    """Asks each server whether the name means one of these models."""
    pinned = [model.observed for model in models if model.observed]
    is_known_name = any(model.observed and model.is_named(name) for model in models)
    seen: Seen = {}
    for url in servers if pinned else []:
        # Workers check a server that does not answer now before they use it.
        with suppress(Fault, Cancelled), borrowed(database, url, patience=5) as ardana:
            worth_asking = is_known_name or _may_be_listed_as(ardana, name, pinned)
            seen[url] = observe(ardana, name, pinned, LOOK_SECONDS) if worth_asking else None
    return seen


def _may_be_listed_as(ardana: Ardana, name: str, pinned: Sequence[Observation]) -> bool:
    """Asking about a model makes Ardana download it and unload the present one, so the listing is read first."""
    listing = ardana.listing()
    # Ardana marks a default model. Other servers may answer to names that they do not list.
    return not any(entry.default for entry in listing) or any(
        not each.listing or same_source(entry.source, each.listing)
        for entry in possible_models(name, listing)
        for each in pinned
    )
