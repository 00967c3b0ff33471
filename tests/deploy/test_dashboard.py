"""The Grafana dashboard's queries, run as Grafana would run them."""

import json
import re
from datetime import UTC, datetime, timedelta

from tests.deploy.manual import ROOT

DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/backscore.json").read_text(encoding="utf-8"))
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
SINCE, UNTIL = (f"'{datetime.now(UTC) + timedelta(days=days):%FT%TZ}'" for days in (-90, 2))


def ask(reader, panel, question):
    [target] = panel["targets"]
    query = re.sub(r"\$__timeFilter\((\w+)\)", rf"\1 BETWEEN {SINCE} AND {UNTIL}", target["rawSql"])
    query = query.replace("$__timeFrom()", SINCE).replace("$__timeTo()", UNTIL)
    chosen = {"question": question, "answer": "yes" if question == "refund" else "billing", "attribute": "brand"}
    cursor = reader.execute(re.sub(r"\$\{(\w+):sqlstring\}", lambda variable: f"'{chosen[variable[1]]}'", query))
    return [dict(zip((column.name for column in cursor.description), row, strict=True)) for row in cursor]


def test_every_panel_gets_rows_that_it_can_draw_as_a_reader(calibrated, log_in):
    reader = log_in(calibrated, "reader")
    choices = [
        [value for (value,) in reader.execute(each["query"].replace("${question:sqlstring}", "'team'"))]
        for each in DASHBOARD["templating"]["list"]
        if each["type"] == "query"
    ]
    assert choices == [["refund", "team"], ["billing", "other"], ["brand", "(none)"]]

    shown = {panel["title"]: ask(reader, panel, "refund") for panel in PANELS}
    assert [title for title, rows in shown.items() if not rows] == ["What changed"]  # the weeks are steady
    for panel in [panel for panel in PANELS if shown[panel["title"]]]:
        rows = shown[panel["title"]]
        assert {each["matcher"]["options"] for each in panel["fieldConfig"]["overrides"]} <= set(rows[0])
        if panel["type"] in ("trend", "timeseries"):  # which refuse an x axis that does not ascend
            axis = [row[panel["options"].get("xField", "time")] for row in rows]
            assert axis == sorted(axis), panel["title"]
    assert shown["Scored"] == [{"scored": 601}]
    assert shown["Map in use"] == [{"map": "refund-v1"}]
    assert "SYNTHETIC" in shown["Model"][0]["model"]
    assert sum(row["cases"] for row in shown["Cases by probability"]) == 601
    assert all(row["At least"] <= row["Estimate"] <= row["At most"] for row in shown["How many, by week"])
    assert {row["Segment"]: row["Tickets"] for row in shown["By segment"]} == {"acme": 300, "zenith": 300, "(none)": 2}

    calibrated.cli("maps", "use", "team", "--raw")
    without_map = {panel["title"]: ask(reader, panel, "team") for panel in PANELS}
    assert without_map["Against the raw score"] == [{"verdict": "no map"}]
    assert without_map["Most likely cases"][0]["Pick"] in ("billing", "other")
