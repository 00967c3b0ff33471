"""What a reader, an app and everyone else can reach, with real roles."""

import pytest
from psycopg.errors import InsufficientPrivilege

from tests.migrations.catalog import callable_by, everything_public, functions, open_to_public, public_views, relations


def test_a_reader_reads_every_public_view_and_finds_no_text_or_label_of_a_case(calibrated, log_in):
    reader = log_in(calibrated, "reader")
    seen = everything_public(calibrated, reader)
    assert [name for name, rows in seen.items() if not rows] == []
    assert "[p=" not in str(seen)
    # A new label is locked, so nothing that a reader sees may depend on it.
    calibrated.label("today", "yes")
    assert everything_public(calibrated, reader) == seen


READER = {"scores_as_of", "volumes", "events"}


@pytest.mark.parametrize(("kind", "allowed"), [("reader", READER), ("app", {*READER, "submit", "label"})])
def test_a_role_reaches_no_table_internal_view_or_other_function(site, log_in, kind, allowed):
    site.apply()
    site.sql("comment on view backscore.current_label is 'A comment makes nothing public.'")
    role = log_in(site, kind)
    internal = [name for name, public in relations(site).items() if not public]
    assert {"revision", "label_event", "current_label"} <= set(internal)
    for name in internal:
        with pytest.raises(InsufficientPrivilege):
            role.execute(f"select from backscore.{name}")
    for name in relations(site):
        may_write = "select has_table_privilege(%s, 'insert, update, delete, truncate, trigger')"
        assert role.execute(may_write, [f"backscore.{name}"]).fetchone() == (False,), name
    assert callable_by(site, role.info.user) == allowed
    for statement in ("select backscore.forget('1')", "create table backscore.mine ()"):
        with pytest.raises(InsufficientPrivilege):
            role.execute(statement)


def test_nothing_is_open_to_public_and_it_cannot_be_granted_to(site):
    site.apply()
    assert "There is no role 'public'" in site.refused("db", "grant", "reader", "public")
    assert open_to_public(site) == set()


def test_the_owner_is_no_superuser_and_needs_no_extension(site):
    assert not site.value("select rolsuper from pg_roles where rolname = current_user")
    assert site.sql("select extname from pg_extension") == [("plpgsql",)]


def test_every_function_fixes_its_search_path_or_was_bound_when_it_was_created(site):
    fixed = functions(site, "'search_path=backscore, pg_temp' = any (proconfig)")
    assert {"submit"} < functions(site, "prosecdef") <= fixed
    assert functions(site, "prosqlbody is null and prokind <> 'a'") <= fixed


def test_an_apps_own_tables_and_search_path_do_not_redirect_its_calls(site, log_in):
    site.apply()
    app = log_in(site, "app")
    site.sql(f"create schema own; grant all on schema own to {app.info.user}")
    for name in relations(site):
        app.execute(f"create temp table {name} (); create table own.{name} ()")
    app.execute("create function own.now() returns timestamptz language sql return timestamptz '1999-01-01Z'")
    app.execute("set search_path = pg_temp, own, pg_catalog")

    app.execute("""select backscore.submit('1', '{"body": "[p=0.25]"}'), backscore.label('1', 'refund', 'yes')""")
    site.score()
    [row] = app.execute("select * from backscore.scores_as_of(clock_timestamp())")
    assert (row.case_id, row.p) == ("1", 0.25)
    assert row.created_at.year > 1999
    assert site.value("select value from backscore.current_label") == "yes"


def test_every_column_of_a_public_view_has_a_comment(site):
    columns = site.sql(
        """
        select name, attname, col_description(attrelid, attnum) as comment
        from unnest(%s::text[]) name join pg_attribute on attrelid = ('backscore.' || name)::regclass
        """,
        public_views(site),
    )
    assert columns
    assert [column for column in columns if not column.comment] == []
