"""Labels from several people: which counts, where they disagree, and getting them back."""

import csv
import io
from datetime import timedelta

from tests.site import tickets


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def value_of(site, case_id):
    return site.value(
        "select value from backscore.current_label join backscore.ticket on key = case_key where case_id = %s", case_id
    )


def sheet(site, rows, name, who, flipped=()):
    labels = [{"id": row["id"], "refund": row["refund"] ^ (row["id"] in flipped), "labeled_by": who} for row in rows]
    return site.load(labels, name=name)


def test_conflicts_are_listed_with_the_agreement_and_a_sheet_settles_them(site):
    rows = tickets(50)
    site.load(tickets(50, labelled=False))
    sheet(site, rows, "labels.csv", "first")
    assert "nothing to compare" in site.cli("labels", "conflicts").out
    sheet(site, rows, "labels.csv", "second", flipped={"t1", "t2", "t49"})

    listed = site.cli("labels", "conflicts").out
    assert "agree on 47 of the 50 cases labelled twice (94.0%)" in listed
    found = {each["case_id"]: each for each in site.cli("labels", "conflicts", "--json").json()["conflicts"]}
    assert sorted(found["t1"]["said"].values()) == ["no", "yes"]
    assert found["t49"] == {"case_id": "t49", "counts_now": None, "said": {"first": None, "second": None}}
    assert site.value("select count(*) from backscore.opened") == 2

    to_settle = table(site.cli("labels", "conflicts", "-o", "-").out)
    assert [row["id"] for row in to_settle] == ["t1", "t2", "t49"]
    site.load([row | {"refund": "yes" if row["id"] != "t2" else ""} for row in to_settle], name="settled.csv")
    assert [each["case_id"] for each in site.cli("labels", "conflicts", "--json").json()["conflicts"]] == ["t2"]
    assert value_of(site, "t1") == "yes"

    site.sql("select backscore.label('t1', 'refund', 'no', labeled_by => 'third')")
    assert len(site.cli("labels", "conflicts", "--json").json()["conflicts"]) == 2


def test_an_export_keeps_locked_labels_back_unless_told_and_imports_again(make_site):
    site, other, rows = make_site(), make_site(), tickets(50)
    for each in (site, other):
        each.load(tickets(50, labelled=False))
    sheet(site, rows, "labels.csv", "=first")
    exported = site.cli("labels", "export")
    assert [row["id"] for row in table(exported.out)] == [row["id"] for row in rows[:40]]
    assert "10 more are locked" in exported.err
    assert site.value("select count(*) from backscore.opened") == 40

    site.cli("labels", "export", "--include-locked", "-o", other.folder / "all.csv")
    assert site.value("select count(*) from backscore.opened") == 50
    other.cli("import", "all.csv")
    everything = "select value, labeled_by from backscore.current_label order by case_key"
    assert other.sql(everything) == site.sql(everything)


def test_a_label_time_in_the_future_does_not_beat_a_later_correction(site):
    site.load(tickets(1, labelled=False))
    site.label("t0", "yes", site.value("select now()") + timedelta(hours=2))
    site.label("t0", "no")
    assert value_of(site, "t0") == "no"


def test_an_older_export_does_not_overturn_a_newer_label(site):
    def export(value, updated):
        site.load([row | {"refund": value, "updated_at": updated} for row in tickets(1)])
        return value_of(site, "t0")

    assert export("yes", "2026-03-01") == "yes"
    assert export("no", "2026-02-01") == "yes"
    assert export("no", "2026-04-01") == "no"
    site.label("t0", "yes")
    assert export("no", "2026-05-01") == "yes"
