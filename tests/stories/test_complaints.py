"""4,393 real complaints with their recorded scores, through the real commands and stock Celery."""

import json

import pytest

from tests import complaints
from tests.site import wait_for
from tests.standin.launch import StandIn

pytestmark = complaints.needed

FILE = complaints.FOLDER / "complaints.csv"


@pytest.fixture
def recorded():
    return {row["id"]: row for row in complaints.rows("complaint-scores.csv")}


def products(scores):
    return {name[2:]: float(score) for name, score in scores.items() if name.startswith("p_")}


@pytest.fixture
def ardana(tmp_path, recorded):
    with (tmp_path / "replay.jsonl").open("w") as file:
        for row in complaints.rows():
            scores = recorded[row["id"]]
            line = {
                "state": row["text"].strip(),
                "noul": float(scores["debt_collection"]),
                "probabilities": products(scores),
            }
            print(json.dumps(line), file=file)
    with StandIn(replay=tmp_path / "replay.jsonl", row_ms=1) as server:
        yield server


def test_they_are_imported_scored_and_calibrated(site, recorded):
    debt = {
        "instructions": "Is this about debt collection?",
        "fields": ["text"],
        "labels": {"yes": ["debt_collection"]},
    }
    site.configure(refund=None, questions={"debt": debt})
    site.shell("import", FILE, "--label", "debt=product")
    site.celery("worker", "worker", "--concurrency", 2)
    site.celery("scheduler", "worker", "-n", "scheduler@%h")
    site.celery("scheduler", "beat")
    wait_for(lambda: not site.progress("debt").pending and site.progress("debt").map_id, 180)

    scores = site.scores("debt")
    assert {key: row.p_raw for key, row in scores.items()} == {
        key: float(row["debt_collection"]) for key, row in recorded.items()
    }
    assert site.asked() == dict.fromkeys((row["text"].strip() for row in complaints.rows()), 1)
    assert site.ardana.stats().max_in_flight == 2
    assert {row.map_id for row in scores.values()} == {"debt-v1"}
    assert sum(row.p for row in scores.values()) == pytest.approx(328, rel=0.25)  # the raw scores add up to 1,586
    assert site.cli("release", "--json").json()["verdict"] == "better"
    audit = site.cli("audit", "--file", FILE, "--label", "debt=product").out
    assert "issue: Its few distinct values give the label away" in audit
    assert "text:" not in audit


def test_they_are_routed_between_nine_products(site, recorded):
    options = list(products(next(iter(recorded.values()))))
    route = {"type": "choice", "instructions": "Which product?", "options": options, "fields": ["text"]}
    site.configure(refund=None, questions={"product": route})
    site.ardana.configure(row_ms=0)
    site.cli("import", FILE)
    site.settle()
    truth = {row["id"]: row["product"] for row in complaints.rows()}
    scores = site.scores("product")
    assert sum(row.choice == truth[key] for key, row in scores.items()) / len(truth) == pytest.approx(0.783, abs=0.001)
    assert all(row.p_raw == max(products(recorded[key]).values()) for key, row in scores.items())
    assert site.value("select count(*) from backscore.option_scores") == 9 * len(truth)
    site.cli("maps", "use", "product-v1")
    result = site.cli("release", "--json").json()
    assert [each["option"] for each in result["choices"]["per_option"]] == options
