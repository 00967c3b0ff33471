"""Asking a model that need not be the one in use, without changing anything that is served."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from backscore.ardana.answers import Answer
from backscore.ardana.client import Ardana
from backscore.ardana.faults import Cancelled, CaseFault, Fault, ModelChanged, SetupFault
from backscore.ardana.identity import Model, Observation, known_models, load_model, observe
from backscore.ardana.slots import borrowed
from backscore.ardana.timeouts import FIRST_ANSWER_SECONDS, Timeouts
from backscore.core.contracts import Terms
from backscore.core.database import Database, Sql, as_json
from backscore.core.errors import UserError
from backscore.core.settings import ArdanaSettings

# A worker steps aside only when the request that it has in flight is answered.
PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Candidate:
    """`model` is pinned, and is the one that `apply` will take if the settings come to name it."""

    model: Model
    name: str
    server_key: int
    ardana: Ardana
    timeouts: Timeouts

    @property
    def url(self) -> str:
        return self.ardana.url

    def ask(self, terms: Terms, text: str) -> Answer:
        """Raises CaseFault for a text that is too long, and UserError for any other fault."""
        with self._explained():
            return self.ardana.ask(self.name, terms, text, self.timeouts.for_text(terms, text))

    def confirm(self) -> None:
        """Raises UserError unless the same model is still there, and so gave the answers up to now."""
        assert self.model.observed
        with self._explained():
            seen = observe(self.ardana, self.name, [self.model.observed])
            if differences := seen.differences(self.model.observed):
                raise ModelChanged(f"{self.name} changed while it was asked: {'; '.join(differences)}. Try again.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except CaseFault:
            raise
        except (Fault, Cancelled) as fault:
            raise UserError(_problem(self.url, fault)) from None


@contextmanager
def candidate(database: Database, settings: ArdanaSettings, name: str) -> Iterator[Candidate]:
    """On the first server that answers. Ardana holds one model at a time, so for another than the present one the
    workers leave that server alone meanwhile."""
    problems = []
    for url in settings.servers:
        with ExitStack() as held:
            try:
                found = _meet(database, settings, name, url, held)
            except (Fault, Cancelled) as fault:
                problems.append(_problem(url, fault))
                continue
            yield found
            return
    raise UserError(" ".join(problems))


def _meet(database: Database, settings: ArdanaSettings, name: str, url: str, held: ExitStack) -> Candidate:
    with database.connect() as sql:
        models, server_key = known_models(sql), sql.value("slots.server_key", url=url)
    if server_key is None:
        raise SetupFault("The database does not know this server yet. Run `backscore apply` first.")
    ardana = held.enter_context(borrowed(database, url, PATIENCE_SECONDS, alone=not models[0].is_named(name)))
    seen = observe(ardana, name, [model.observed for model in models if model.observed and model.is_named(name)])
    with database.connect() as sql:
        model = load_model(sql, _key_for(sql, models, settings, name, seen))
    # Others may share the server, and nobody is there to ask again.
    least = max(settings.timeout.total_seconds(), FIRST_ANSWER_SECONDS)
    return Candidate(model, name, server_key, ardana, Timeouts(least, seen.seconds_per_byte))


def _key_for(sql: Sql, models: list[Model], settings: ArdanaSettings, name: str, seen: Observation) -> int:
    declared = settings.provenance.model_dump(exclude_none=True)
    for model in models:
        if model.declared in (declared, {}) and model.gave(seen, name):
            return model.key
    if models[0].is_named(name) and not models[0].observed:
        sql.run("checks.pin_model", model=models[0].key, seen=seen.model_dump_json())
        return models[0].key
    # What the settings declare is said of their own model.
    stated = as_json(declared if name == settings.model else {})
    return int(sql.value("models.add", name=name, declared=stated, observed=seen.model_dump_json()))


def _problem(url: str, fault: Exception) -> str:
    return f"{url}: {str(fault) or 'The connection to the database was lost. Try again.'}"
