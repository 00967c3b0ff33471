"""Moving to another Postgres, by the commands in docs/deploying.md."""

import os
import subprocess
from pathlib import Path

import pytest

from backscore.runtime.servers.programs import postgres_bin
from tests.deploy.manual import example
from tests.migrations.catalog import everything_public, open_to_public
from tests.site import BACKSCORE


@pytest.fixture
def site(make_site):
    """On the private Postgres in its own folder."""
    site = make_site()
    site.database_url = ""
    try:
        site.database_url = site.cli("db", "url").out.strip()
        yield site
    finally:
        site.cli("db", "stop")


def contents(site):
    with site.connect() as connection:
        return everything_public(site, connection)


def test_a_dump_and_restore_keeps_every_view_and_scoring_goes_on(calibrated, make_site, log_in):
    old, new = calibrated, make_site("template0")
    # This role does not exist on the new server.
    old.sql("create role only_here")
    old.cli("db", "grant", "app", "only_here")
    old.submit("queued", "[p=0.5]")
    before = contents(old)

    path = os.pathsep.join([str(Path(BACKSCORE).parent), str(postgres_bin()), os.environ["PATH"]])
    moved = subprocess.run(
        ["sh", "-ec", example("deploying.md", "sh", "pg_dump")],
        cwd=old.folder,
        env=os.environ | {"PATH": path, "NEW": new.database_url},
        capture_output=True,
        text=True,
    )
    assert (moved.returncode, moved.stderr) == (0, "")
    old.cli("db", "stop")
    assert contents(new) == before
    assert open_to_public(new) == set()

    app = log_in(new, "app")
    app.execute("""select backscore.submit('new', '{"body": "[p=0.6]"}')""")
    new.score()
    scores = new.scores()
    assert [(scores[name].p_raw, scores[name].map_id) for name in ("queued", "new")] == [
        (0.5, "refund-v1"),
        (0.6, "refund-v1"),
    ]
    assert new.progress().pending == 0
