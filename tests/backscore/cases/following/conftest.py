import pytest

from tests.followed_table import SOURCE, TABLE, Desk


@pytest.fixture
def desk(site):
    desk = Desk(site)
    desk.connection.execute(f"create schema desk; grant usage on schema desk to owner; {TABLE}")
    cases = {"attributes": ["brand"], "timezone": "Europe/Berlin"}
    site.apply(source=SOURCE.copy(), cases=cases, refund={"labels": {"yes": ["Refund"]}})
    with desk.connection:
        yield desk
