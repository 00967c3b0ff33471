"""Which model the settings mean: the pinned one, an earlier one, or a new one."""

from dataclasses import dataclass, replace

from backscore.ardana.faults import Cancelled, Fault
from backscore.ardana.identity import Model, Observation, load_model, observe
from backscore.ardana.slots import borrowed
from backscore.core.database import Database, Sql
from backscore.core.settings import ArdanaSettings

LOOK_SECONDS = 20


@dataclass(frozen=True)
class ModelChoice:
    key: int | None  # None for a model that the database does not know yet
    observed: Observation | None = None
    change: str | None = None  # how it differs from the present model
    notes: tuple[str, ...] = ()
    outgoing_unchanged_on: tuple[str, ...] = ()  # the servers that still have the present model


def choose_model(database: Database, wanted: ArdanaSettings, *, look: bool) -> ModelChoice:
    """With `look`, the servers are asked what is behind the name now."""
    declared = wanted.provenance.model_dump(exclude_none=True)
    with database.connect() as sql:
        if not sql.is_set_up():
            return ModelChoice(None)
        present = load_model(sql, sql.value("models.present"))
        alike = [model for model in _models(sql) if (model.name, model.declared) == (wanted.model, declared)]
        unverified = sql.values("models.unverified_servers")
    seen = _look(database, wanted.servers, wanted.model) if look and any(model.observed for model in alike) else {}
    choice = _choose(present, alike, seen, wanted.model)
    if not (look and choice.change and present.observed):
        return choice
    still = _look(database, unverified, present.name)
    unchanged = tuple(url for url, found in still.items() if not found.differences(present.observed))
    return replace(choice, outgoing_unchanged_on=unchanged)


def _choose(present: Model, alike: list[Model], seen: dict[str, Observation], name: str) -> ModelChoice:
    """`alike` are the known models with the wanted name and declarations, newest first."""
    alike.sort(key=lambda model: model.key != present.key)
    renamed = "the model's name" if present.name != name else "the declared provenance"

    # One server that still matches is enough to keep a model: the odd one out is paused, not adopted.
    for model in alike:
        differences = {url: found.differences(model.observed) for url, found in seen.items() if model.observed}
        if not seen or (model.observed and not all(differences.values())):
            notes = tuple(
                f"{url} has another model ({'; '.join(how)}) and stays paused."
                for url, how in differences.items()
                if how
            )
            change = (
                None
                if model.key == present.key
                else renamed
                if present not in alike
                else "the model, to an earlier one"
            )
            return ModelChoice(model.key, model.observed, change, notes)
    if not seen:
        return ModelChoice(None, None, renamed)
    found = next(iter(seen.values()))
    changed = present in alike and present.observed and f"the model ({'; '.join(found.differences(present.observed))})"
    return ModelChoice(None, found, changed or renamed)


def _models(sql: Sql) -> list[Model]:
    return [load_model(sql, key) for key in sql.values("models.all")]


def _look(database: Database, servers: list[str], model: str) -> dict[str, Observation]:
    seen = {}
    for url in servers:
        try:
            with borrowed(database, url, patience=5) as ardana:
                seen[url] = observe(ardana, model, LOOK_SECONDS)
        except (Fault, Cancelled):
            continue  # workers check it before they use it
    return seen
