"""A database as Backscore 0.1 wrote it, upgraded by `apply`."""

import lzma
import uuid
from pathlib import Path

import psycopg
import pytest

from migrations import public
from tests.migrations.catalog import callable_by, functions, open_to_public
from tests.site import tickets

DUMP = Path(__file__).with_name("released") / "0.1.sql.xz"
WAITING = {"Waits as a new case [p=0.1]", "Waits in the backlog [p=0.2]", "Waits with a label [p=0.3]"}


@pytest.fixture
def old(make_site):
    """With its backscore.toml, and two views of its user's."""
    site = make_site("template0")
    with site.connect() as restoring:
        restoring.execute(lzma.decompress(DUMP.read_bytes()).decode().replace("ARDANA_URL", site.ardana.url))
    site.sql("revoke all on all functions in schema backscore from public")
    site.sql("create view public.mine as select * from backscore.scores")
    site.sql("create view public.mine_then as select * from backscore.scores_as_of(now())")
    site.configure(
        cases={"attributes": ["brand"], "timezone": "Asia/Tokyo"},
        questions={
            "team": {
                "type": "choice",
                "instructions": "Who should handle this?",
                "options": ["billing", "other", "sales"],
                "fields": ["body"],
                "refit": {"method": "isotonic"},
            }
        },
        source={"table": "desk", "time": "created_at", "labels": {"refund": "refund"}, "deleted_when": "gone"},
    )
    return site


def described_views(site):
    """What 0.1 took for public."""
    statement = """
        select 'backscore.' || relname from pg_class
        where relnamespace = 'backscore'::regnamespace and obj_description(oid, 'pg_class') is not null
    """
    return [name for (name,) in site.sql(statement)]


def test_every_public_view_and_every_earlier_moment_show_what_they_showed(old):
    moments = old.sql("select since from backscore.map_use union select scored_at from backscore.score order by 1")
    sources = [name for name in described_views(old) if name != "backscore.health"]
    sources += ["mine", "mine_then", *(f"backscore.scores_as_of('{moment}')" for (moment,) in moments)]
    with old.connect() as connection:
        columns = {
            name: [each.name for each in connection.execute(f"select * from {name}").description] for name in sources
        }

    def shown():
        # Sums may differ in their last digit with the order of their terms.
        return {
            name: sorted(
                repr(
                    [
                        round(value, 9) if "expected" in column or column in ("z", "brier", "raw_brier") else value
                        for column, value in zip(columns[name], row, strict=False)
                    ]
                )
                for row in old.sql(f"select * from {name}")
            )
            for name in sources
        }

    before = shown()
    assert all(before.values())
    health = old.sql("select component, name from backscore.health")
    said = old.cli("apply").out
    assert "Upgraded the database." in said
    assert "The stored settings are up to date." in said
    after = shown()
    for name in sources:
        assert after[name] == before[name], name
    assert set(health) <= set(old.sql("select component, name from backscore.health"))
    assert old.value("select count(*) from backscore.map_point") == 2 * 10_001  # only the maps in use


def test_nothing_is_asked_again_and_all_that_was_stored_still_works(old):
    assert "Run `backscore apply` to upgrade it" in old.refused("status")
    labels = old.sql("select case_key, value from backscore.current_label order by 1, 2")
    exported = old.value("select document from backscore.map where map_id = 'refund-v1'")
    old.shell("run", "--until-idle")
    assert old.asked() == dict.fromkeys(WAITING, 2)  # once for each question
    assert old.progress().pending == old.progress("team").pending == 0
    assert old.sql("select case_key, value from backscore.current_label order by 1, 2") == labels
    assert {row.source.split()[0] for row in old.sql("table backscore.label_event")} == {"file", "table", "sql"}
    assert exported.items() <= old.cli("maps", "export", "refund-v1").json().items()
    assert old.progress("team").map_id == "team-v1"

    old.cli("maps", "use", old.value("select map_id from backscore.releases"))
    assert "was released before" in old.cli("release", "refund").out
    old.cli("report")
    assert old.submit("t42", "It was forgotten.") == "forgotten"
    old.load([row | {"brand": "acme"} for row in tickets(5, first=1000)])
    old.sql("update desk set gone = true where id = 't0'")
    old.shell("run", "--until-idle")
    assert "t0" not in old.scores()
    assert old.scores()["t1000"].p_recalibrated is not None


@pytest.mark.parametrize("kind", ["reader", "app"])
def test_a_role_gains_what_is_newly_public_and_loses_what_never_was(old, admin, kind):
    role = f"{kind}_{uuid.uuid4().hex}"
    admin.execute(f"create role {role} login password 'secret'")
    old.sql("comment on view backscore.current_label is 'For this, 0.1 took it for public.'")
    writing = ", backscore.submit, backscore.label" * (kind == "app")
    old.sql(f"grant usage on schema backscore to {role}; grant select on {', '.join(described_views(old))} to {role}")
    old.sql(f"grant execute on function backscore.scores_as_of {writing} to {role}")
    old.cli("apply")

    with psycopg.connect(old.database_url, user=role, password="secret", autocommit=True) as connection:
        for view in (*public.READER_VIEWS, "scores_as_of(now())"):
            connection.execute(f"select * from backscore.{view}")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute("table backscore.current_label")
    # The user's view `mine_then` keeps the function that it was made on, which passes its calls on.
    [retired] = functions(old, "proname like 'scores_as_of_retired_%%'")
    assert callable_by(old, role) - {retired} == {*public.READER_FUNCTIONS, *public.APP_FUNCTIONS * (kind == "app")}
    assert open_to_public(old) == set()
