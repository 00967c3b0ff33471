"""Rights for a dashboard's or an app's role."""

from collections.abc import Collection
from typing import Literal

from psycopg.sql import Identifier

from backscore.core.database import Sql
from backscore.core.errors import UserError
from migrations import public

Kind = Literal["reader", "app"]
_READER = (*public.READER_VIEWS, *public.READER_FUNCTIONS)
_NAMES: dict[Kind, tuple[str, ...]] = {"reader": _READER, "app": (*_READER, *public.APP_FUNCTIONS)}


def grant(sql: Sql, kind: Kind, role: str) -> None:
    # Also keeps out "public", which is no role but would be taken for everyone.
    if not sql.value("rights.role_exists", role=role):
        raise UserError(
            f"There is no role {role!r}. Create it first: "
            f"CREATE ROLE {Identifier(role).as_string()} LOGIN PASSWORD '...'"
        )
    grant_names(sql, kind, role)


def grant_names(sql: Sql, kind: Kind, role: str, but: Collection[str] = ()) -> None:
    for statement in sql.values("rights.grants", role=role, names=[name for name in _NAMES[kind] if name not in but]):
        sql.driver.execute(statement)


def holders(sql: Sql) -> list[tuple[Kind, str]]:
    """The roles that `grant` has made readers or apps."""
    return [(row.kind, row.role) for row in sql.rows("rights.holders")]
