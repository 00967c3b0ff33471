"""What is in the schema, asked of Postgres."""

from migrations.public import READER_VIEWS


def relations(site):
    """Every table, view and sequence, with whether it is a public view."""
    return dict(
        site.sql(
            """
            select relname, relname = any (%s) from pg_class
            where relnamespace = 'backscore'::regnamespace and relkind not in ('i', 'I', 'c')
            """,
            list(READER_VIEWS),
        )
    )


def public_views(site):
    return sorted(name for name, public in relations(site).items() if public)


def everything_public(site, connection):
    """The rows of every public view, as text, as this connection reads them."""
    connection.execute("set timezone = 'UTC'; set extra_float_digits = -4")  # a sum's last digits follow its order
    sources = [*public_views(site), "scores_as_of(now())"]
    return {name: sorted(connection.execute(f"select v::text from backscore.{name} v")) for name in sources}


def functions(site, condition="true", *parameters):
    query = f"select proname from pg_proc where pronamespace = 'backscore'::regnamespace and {condition}"
    return {name for (name,) in site.sql(query, *parameters)}


def callable_by(site, role):
    return functions(site, "has_function_privilege(%s, oid, 'execute')", role)


def open_to_public(site):
    found = callable_by(site, "public")
    rights = "select, insert, update, delete, truncate, references, trigger"
    found |= {
        name
        for (name,) in site.sql(
            "select name from unnest(%s::text[]) name where has_table_privilege('public', 'backscore.' || name, %s)",
            list(relations(site)),
            rights,
        )
    }
    if site.value("select has_schema_privilege('public', 'backscore', 'usage, create')"):
        found.add("the schema")
    return found
