"""docs/sql.md names all that is public, and each of its examples runs as the role that it names."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.errors import InsufficientPrivilege

from migrations.public import FUNCTIONS
from tests.deploy.manual import example, examples, page
from tests.migrations.catalog import functions, public_views
from tests.site import wait_for


def listed_under(heading):
    """The name that begins each row of a section's table."""
    section = page("sql.md").partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^\| `(\w+)", section, re.MULTILINE)


def test_the_page_lists_exactly_the_public_views_and_functions_and_the_columns_of_scores(site):
    assert sorted(["scores", *listed_under("The other views")]) == public_views(site)
    assert set(listed_under("Functions")) == set(FUNCTIONS) == functions(site, "obj_description(oid) is not null")
    with site.connect() as owner:
        assert listed_under("`scores`") == [each.name for each in owner.execute("table backscore.scores").description]


def test_every_query_runs_as_the_role_it_names_and_as_no_lesser_one(calibrated, log_in, admin):
    with calibrated.connect(autocommit=True) as owner:
        roles = {
            "reader": log_in(calibrated, "reader"),
            "app": log_in(calibrated, "app"),
            "owner": owner,
            "administrator": admin,
        }
        for query in examples("sql.md", "sql"):
            rank = list(roles).index(re.match(r"-- As \w+ (\w+)\.", query)[1])
            *lesser, role = list(roles.values())[: rank + 1]
            for each in lesser:
                with pytest.raises(InsufficientPrivilege):
                    each.execute(query)
            with role.transaction(force_rollback=role is admin):
                cursor = role.execute(query)
                assert role is admin or cursor.fetchall(), query
        assert roles["reader"].execute(example("sql.md", "sql", "limit 20")).fetchone().p > 0.5


def test_the_routing_example_routes_by_decision_and_falls_back(site, log_in):
    site.apply(refund={"act": {"threshold": 0.8}})
    app, names = log_in(site, "app"), {}
    exec(example("sql.md", "python", "def route"), names)
    route = names["route"]

    def routed(case_id, body):
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(route, app, case_id, body, patience=60)
            wait_for(lambda: site.score() or answer.done())
        return answer.result()

    assert routed("1", "[p=0.9]") == "refunds"
    assert routed("2", "[p=0.1]") == "general"
    assert routed("3", "") == "triage"
    assert route(app, "1", "edited while nothing scores", patience=0.1) == "triage"
    site.cli("forget", "2")
    assert route(app, "2", "[p=0.9]") == "triage"
    site.label("1", "yes")
    site.apply(refund={"instructions": "Money back?"})  # the old contract serves until a refit
    assert routed("4", "[p=0.95]") == "refunds"
