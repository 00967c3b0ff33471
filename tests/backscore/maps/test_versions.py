"""Rolling back, the JSON format, history, and the views of a map's figures."""

import json

import psycopg
import pytest

from tests.site import INSTRUCTIONS, tickets

BY_HAND = {
    "format_version": 1,
    "map_id": "by-hand",
    "contract": {
        "model": "stand-in",
        "question_id": "refund",
        "question": {"instructions": INSTRUCTIONS, "type": "noul"},
        "label_rule": "1 is a refund",
        "preprocessing": "plain-text-v1",
    },
    "method": "isotonic",
    "x": [0, 1],
    "y": [0.25, 0.75],
    "author's note": "kept",
}


@pytest.fixture
def calibrated(site):
    site.load(tickets(300))
    site.settle()
    return site


def import_map(site, document, code=0):
    (site.folder / "map.json").write_text(json.dumps(document))
    return site.cli("maps", "import", "map.json", code=code)


def serving(site):
    [map_id] = {row.map_id for row in site.scores().values()}
    return map_id


def test_a_pin_holds_until_auto_and_history_remembers_each_step(calibrated):
    site, history = calibrated, []

    def note():
        history.append(
            (site.value("select now()"), {key: (r.p_raw, r.p, r.map_id) for key, r in site.scores().items()})
        )

    note()
    site.cli("maps", "use", "refund-v1")
    site.load(tickets(200, first=300), name="more.csv")
    site.submit("t0", "[p=0.5]")
    site.settle()
    assert serving(site) == "refund-v1"
    note()
    site.cli("maps", "use", "--raw")
    assert serving(site) is None
    note()
    site.cli("maps", "use", "--auto")
    assert serving(site) == "refund-v2"
    note()
    assert "in use" in site.cli("maps", "list").out.splitlines()[2]
    shown = site.cli("maps", "show", "refund-v2").out
    assert all(part in shown for part in ("fit_count: 400", "scikit_learn", "label_rule", "Out of fold", "knots"))
    for moment, expected in history:
        rows = site.sql("select * from backscore.scores_as_of(%s)", moment)
        assert {row.case_id: (row.p_raw, row.p, row.map_id) for row in rows} == expected
        assert len(rows) == len(expected)
    assert not site.sql("select from backscore.scores_as_of('2020-01-01')")


@pytest.mark.parametrize(
    "statement",
    [
        "update backscore.map set version = 9",
        "delete from backscore.map",
        "truncate backscore.map cascade",
        "delete from backscore.opened",
        "update backscore.contract set label_rule = 'other'",
    ],
)
def test_the_database_refuses_to_change_what_is_permanent(site, statement):
    with pytest.raises(psycopg.errors.RestrictViolation):
        site.sql(statement)


def test_an_exported_map_serves_alike_in_another_database(calibrated, make_site):
    exported = calibrated.cli("maps", "export", "refund-v1").json()
    assert "already stored" in import_map(calibrated, exported).out
    other = make_site()
    other.load(tickets(300, labelled=False))
    assert "No server has answered yet" in import_map(other, exported, code=1).err
    other.score()
    import_map(other, exported)
    assert serving(other) is None
    other.cli("maps", "use", "refund-v1")
    assert {key: row.p for key, row in other.scores().items()} == {
        key: row.p for key, row in calibrated.scores().items()
    }
    assert "imported map" in other.refused("thresholds")


def test_a_map_made_by_hand_imports_unless_a_part_is_wrong(calibrated):
    contract = BY_HAND["contract"]
    for change, message in [
        ({"format_version": 3}, "format_version 3"),
        ({"y": [0.75, 0.25]}, "never decrease"),
        ({"x": [0.5, 0.5]}, "strictly increasing"),
        ({"y": [0.25, float("nan")]}, "from 0 to 1"),
        ({"y": [0, True]}, "y.1"),
        ({"y": [0.25]}, "2 x values but 1"),
        ({"interpolation": "cubic"}, "interpolation"),
        ({"contract": contract | {"label_rule": "other"}}, "label_rule is 'other' in the file"),
        ({"contract": contract | {"model": "other"}}, "model is 'other'"),
        ({"contract": contract | {"question": {"type": "noul", "instructions": "Other?"}}}, "question is"),
        ({"contract": contract | {"gguf_revision": "abc"}}, "gguf_revision is 'abc' in the file and unknown here"),
        ({"contract": contract | {"canaries": [0, 0, 0, 0]}}, "canary scores"),
        ({"contract": contract | {"question_id": "other"}}, "no question 'other'"),
    ]:
        assert message in import_map(calibrated, BY_HAND | change, code=1).err
    assert "is not JSON" in calibrated.refused("maps", "import", "tickets.csv")
    assert "as refund-v2" in import_map(calibrated, BY_HAND).out
    calibrated.cli("maps", "use", "refund-v2")
    assert all(row.p == pytest.approx(0.25 + row.p_raw / 2) for row in calibrated.scores().values())
    exported = calibrated.cli("maps", "export", "refund-v2").json()
    assert (exported["author's note"], exported["imported_from"], exported["synthetic"]) == ("kept", "by-hand", True)


def test_thresholds_agree_with_their_view_and_change_no_map(site):
    site.load(tickets(2000))
    site.settle()
    before = site.scores()
    listed = site.cli("thresholds", "--json").json()["thresholds"]
    view = site.sql("select threshold, passed, recall from backscore.thresholds order by 1")
    assert [(row["threshold"], row["passed"], row["recall"]) for row in listed] == view

    [found] = site.cli("thresholds", "--precision", 0.7, "--json").json()["thresholds"]
    assert found["precision_low"] >= 0.7
    passing = [row for row in before.values() if row.p >= found["threshold"]]
    assert sum(row.p_raw**3 for row in passing) / len(passing) >= 0.7
    assert "cannot show" in site.cli("thresholds", "--precision", 0.999).out
    [cheapest] = site.cli("thresholds", "--cost-fp", 1, "--cost-fn", 4, "--json").json()["thresholds"]
    assert 0.1 < cheapest["threshold"] < 0.35
    assert "0.95" in site.refused("thresholds", "--precision", 95)
    assert "both" in site.refused("thresholds", "--cost-fp", 1)
    assert site.scores() == before


def test_daily_and_reliability_add_up(calibrated):
    site = calibrated
    site.apply(cases={"timezone": "Pacific/Auckland"})
    site.submit("unscored", "text", "2026-01-01Z")
    days = site.sql("select * from backscore.daily order by day")
    assert (days[0].cases, days[0].scored) == (12, 11)
    scored = [row for row in site.scores().values() if row.p is not None]
    assert sum(day.expected_positives for day in days) == pytest.approx(sum(row.p for row in scored))
    assert sum(day.expected_positives_raw for day in days) == pytest.approx(sum(row.p_raw for row in scored))
    site.cli("release")
    counts = site.sql("select source, score, sum(count) from backscore.reliability group by 1, 2 order by 1, 2")
    assert [row[2] for row in counts] == [240, 240, 60, 60]


def test_weekly_calibration_shows_only_later_opened_labels_that_the_serving_map_never_saw(calibrated):
    site, later = calibrated, tickets(100, first=300)
    site.load([row | {"refund": ""} for row in later], name="later.csv")
    site.score()
    served = site.scores()
    site.load([{"id": row["id"], "refund": row["refund"]} for row in later], name="labels.csv")
    assert not site.sql("select from backscore.weekly_calibration")
    site.cli("refit")  # opens t240 to t319, and puts another map to use
    weeks = site.sql("select * from backscore.weekly_calibration")
    assert {week.map_id for week in weeks} == {"refund-v1"}
    assert sum(week.positives for week in weeks) == sum(row["refund"] for row in later[:20])
    assert sum(week.expected_positives for week in weeks) == pytest.approx(sum(served[r["id"]].p for r in later[:20]))
