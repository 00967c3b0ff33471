"""Writing, finding and importing maps, and putting one to use."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from backscore.core.contracts import Contract, load_contract, present_contract
from backscore.core.database import Database, Row, Sql
from backscore.core.errors import UserError
from backscore.maps.document import MapDocument, state_contract


@dataclass(frozen=True)
class StoredMap:
    key: int
    map_id: str
    contract_key: int
    document: MapDocument
    created_at: datetime


def write_map(
    sql: Sql, contract: Contract, document: MapDocument, out_of_fold: str | None = None, counts: str | None = None
) -> StoredMap:
    """Only under the question's lock, which keeps version numbers apart."""
    version = sql.value("maps.next_version", key=contract.question_key)
    document = document.model_copy(update={"map_id": f"{contract.terms.question}-v{version}"})
    key, created_at = sql.row(
        "maps.store",
        map_id=document.map_id,
        question=contract.question_key,
        contract=contract.key,
        version=version,
        cutoff=document.cutoff,
        document=document.model_dump_json(),
        out_of_fold=out_of_fold,
        counts=counts,
    )
    return StoredMap(key, document.map_id, contract.key, document, created_at)


def find_map(sql: Sql, map_id: str) -> StoredMap:
    row = sql.first("maps.find", id=map_id)
    if row is None:
        raise UserError(f"There is no map {map_id!r}. `backscore maps list` shows them.")
    return StoredMap(row.key, map_id, row.contract_key, MapDocument.model_validate(row.document), row.created_at)


def map_in_use(sql: Sql, contract: Contract) -> StoredMap | None:
    map_id = sql.value("maps.in_use", key=contract.key)
    return find_map(sql, map_id) if map_id else None


def pin_map(sql: Sql, map_id: str) -> None:
    stored = find_map(sql, map_id)
    if not sql.value("maps.can_serve", key=stored.contract_key):
        raise UserError(
            f"{map_id} belongs to an earlier contract, and a map is never applied to another contract's scores. "
            f"`backscore maps show {map_id}` shows that contract; `apply` goes back to it."
        )
    _use(sql, stored.contract_key, stored.key, pinned=True)


def pin_raw(sql: Sql, contract: Contract) -> None:
    for each in _serving_and_present(sql, contract):
        _use(sql, each.key, None, pinned=True)


def unpin(sql: Sql, contract: Contract) -> str | None:
    """Goes back to the winner of the last fit. Returns the map that serves now; None is the raw score."""
    contracts = _serving_and_present(sql, contract)
    for each in contracts:
        if each.map_pinned:
            _use(sql, each.key, _last_winner(sql, each.key), pinned=False)
    serving = map_in_use(sql, load_contract(sql, contracts[0].key))
    return serving.map_id if serving else None


def _serving_and_present(sql: Sql, contract: Contract) -> Sequence[Row]:
    """The serving one first. They are two while a new contract waits for its first refit."""
    return sql.rows("maps.serving_and_present", question=contract.question_key)


def last_fitted(sql: Sql, contract_key: int) -> StoredMap | None:
    """The map that the last refit wrote, or left as it was."""
    map_id = sql.value("maps.last_fitted", key=contract_key)
    return find_map(sql, map_id) if map_id else None


def _last_winner(sql: Sql, contract_key: int) -> int | None:
    last = last_fitted(sql, contract_key)
    return last.key if last and last.document.promotable else None


def _use(sql: Sql, contract_key: int, map_key: int | None, *, pinned: bool) -> None:
    sql.lock_scoring()  # before the contract's row, as a refit takes them
    sql.run("maps.use", key=contract_key, map=map_key, pinned=pinned)


def import_map(database: Database, document: MapDocument) -> tuple[StoredMap, bool]:
    """Stores the map as its question's next version, without using it. Also returns whether it is new."""
    with database.connect() as sql:
        contract = present_contract(sql, document.contract.question_id)
    if contract.id is None:
        raise UserError(
            "No server has answered yet, so there is no model to compare the map's contract with. "
            "Run `backscore run --until-idle` first."
        )
    with database.question_lock(contract.question_key) as sql:
        here, synthetic = state_contract(sql, contract)
        if differences := document.contract.differences(here):
            raise UserError(
                f"The map is for another contract: {'; '.join(differences)}. "
                "Apply the settings that it was made under, or fit a new one with `backscore refit`."
            )
        if document.options and len(document.options.offsets) != len(contract.terms.options):
            raise UserError("The map does not have one offset for each option. Give a file as `maps export` wrote it.")
        for known in sql.values(
            "maps.find_equal", id=contract.id, x=document.x, y=document.y, sha=document.fit_data_sha256
        ):
            if (stored := find_map(sql, known)).document.options == document.options:
                return stored, False
        imported = {
            "imported_from": document.map_id,
            "synthetic": document.synthetic or synthetic,
            "decision": "Imported. It serves only when `backscore maps use` names it.",
        }
        return write_map(sql, contract, document.model_copy(update=imported)), True
