"""Rights for a dashboard's or an app's role."""

from typing import Literal

from psycopg.sql import SQL, Identifier

from backscore.core.database import Sql
from backscore.core.errors import UserError

_READER_FUNCTIONS = ["scores_as_of"]
_FUNCTIONS = {"reader": _READER_FUNCTIONS, "app": [*_READER_FUNCTIONS, "submit", "label"]}

# The views that are described are the public ones. None of them holds ticket text or a case's label.
_PUBLIC_VIEWS = """
    select relname from pg_class
    where relnamespace = 'backscore'::regnamespace and relkind = 'v' and obj_description(oid, 'pg_class') is not null
"""


def grant(sql: Sql, kind: Literal["reader", "app"], role: str) -> None:
    # Also keeps out "public", which is no role but would be taken for everyone.
    if not sql.value("select exists (select from pg_roles where rolname = %(role)s)", role=role):
        raise UserError(
            f"There is no role {role!r}. Create it first: "
            f"CREATE ROLE {Identifier(role).as_string()} LOGIN PASSWORD '...'"
        )
    views, functions = (
        SQL(", ").join(Identifier("backscore", name) for name in names)
        for names in (sql.values(_PUBLIC_VIEWS), _FUNCTIONS[kind])
    )
    sql.driver.execute(
        SQL(
            """
            grant usage on schema backscore to {role};
            grant select on {views} to {role};
            grant execute on function {functions} to {role}
            """
        ).format(role=Identifier(role), views=views, functions=functions)
    )
