"""The texts of stored cases: reading them as they are sent, and preparing those that are about to be scored."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from backscore.cases.text.preparing import Recipe
from backscore.core.contracts import Contract, Terms
from backscore.core.database import Sql, as_json
from backscore.core.logs import describe_failure

_TEXTS_AT_ONCE = 10_000
_FIELDS_AT_ONCE = 32  # before they are prepared, a case's fields can hold megabytes of images

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Unprepared:
    contract: Contract
    case_key: int
    revision: int


def stored_texts(sql: Sql, terms: Terms, keys: Sequence[int], revisions: Sequence[int]) -> list[str]:
    """The text of each of these revisions as it was sent, or else as it would be. An erased one reads as empty."""
    recipe = Recipe.of(terms)
    wanted = list(zip(keys, revisions, strict=True))
    texts: list[str | None] = []
    for part in _arrays(wanted, _TEXTS_AT_ONCE):
        texts += sql.values(
            "text.sent", **part, names=list(terms.fields), preprocessing=terms.preprocessing, max_chars=terms.max_chars
        )
    fields = _fields(sql, terms.fields, [each for each, text in zip(wanted, texts, strict=True) if text is None])
    return [recipe.prepare(next(fields)) if text is None else text for text in texts]


def prepare_texts(sql: Sql, wanted: Sequence[Unprepared], seconds: float) -> None:
    """Prepares and stores texts in this order for about so long, and at least one."""
    stop_at = time.monotonic() + seconds
    names = sorted({name for each in wanted for name in each.contract.terms.fields})
    read = _fields(sql, names, [(each.case_key, each.revision) for each in wanted])
    prepared = []
    for each, fields in zip(wanted, read, strict=True):
        try:
            text = Recipe.of(each.contract.terms).prepare(fields)
        except Exception as error:  # left to itself, this case would stay at the head of the queue for good
            log.error("A text could not be prepared: %s", describe_failure(error))
            text = None
        prepared.append(
            {"contract_key": each.contract.key, "case_key": each.case_key, "revision": each.revision, "text": text}
        )
        if time.monotonic() > stop_at:
            break
    sql.run("text.store", texts=as_json(prepared))


def _fields(sql: Sql, names: Sequence[str], wanted: Sequence[tuple[int, int]]) -> Iterator[dict[str, str | None]]:
    for part in _arrays(wanted, _FIELDS_AT_ONCE):
        yield from sql.values("text.fields", **part, names=list(names))


def _arrays(wanted: Sequence[tuple[int, int]], size: int) -> Iterator[dict[str, str]]:
    """Keys and revisions as Postgres array literals, which are ten times as quick to send as lists."""
    for start in range(0, len(wanted), size):
        keys, revisions = (
            "{" + ",".join(map(str, each)) + "}" for each in zip(*wanted[start : start + size], strict=True)
        )
        yield {"keys": keys, "revisions": revisions}
