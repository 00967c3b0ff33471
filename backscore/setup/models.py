"""Which model the settings mean: the pinned one, an earlier one, or a new one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from worker.ardana.client import Ardana
from worker.ardana.faults import Cancelled, Fault, ServerFault
from worker.ardana.identity import Model, Observation, load_model, observe
from worker.database import Database, Sql
from worker.scoring.lease import Lease
from worker.settings import ArdanaSettings

LOOK_SECONDS = 20


@dataclass(frozen=True)
class ModelChoice:
    key: int | None  # None for a model that the database does not know yet
    observed: Observation | None = None
    change: str | None = None  # how it differs from the present model
    notes: tuple[str, ...] = ()


@contextmanager
def borrowed(database: Database, url: str, patience: float) -> Iterator[Ardana]:
    """A connection to a server that counts toward its concurrency limit, if workers know the server at all."""
    with database.connect() as sql:
        key = sql.is_set_up() and sql.value("select key from backscore.server where url = %(url)s", url=url)
    if not key:
        with Ardana(url, cancelled=lambda: False) as ardana:
            yield ardana
        return
    lease = Lease.borrow(database, key, patience)
    if lease is None:
        raise ServerFault("Each of its slots is held by a long request. Try again in a moment.")
    with lease, Ardana(url, cancelled=lease.lost) as ardana:
        yield ardana


def choose_model(database: Database, wanted: ArdanaSettings, *, look: bool) -> ModelChoice:
    """With `look`, the servers are asked what is behind the name now."""
    declared = wanted.provenance.model_dump(exclude_none=True)
    with database.connect() as sql:
        if not sql.is_set_up():
            return ModelChoice(None)
        present = load_model(sql, sql.value("select model_key from backscore.installation"))
        alike = [model for model in _models(sql) if (model.name, model.declared) == (wanted.model, declared)]
    alike.sort(key=lambda model: model.key != present.key)
    renamed = "the model's name" if present.name != wanted.model else "the declared provenance"
    seen = _look(database, wanted) if look and any(model.observed for model in alike) else {}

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
    return [load_model(sql, key) for key in sql.values("select key from backscore.model order by key desc")]


def _look(database: Database, wanted: ArdanaSettings) -> dict[str, Observation]:
    seen = {}
    for url in wanted.servers:
        try:
            with borrowed(database, url, patience=5) as ardana:
                seen[url] = observe(ardana, wanted.model, LOOK_SECONDS)
        except (Fault, Cancelled):
            continue  # workers check it before they use it
    return seen
