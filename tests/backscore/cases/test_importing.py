"""What `import` stores, says and refuses."""

import gzip
import json
import subprocess

import openpyxl
import pytest
from psycopg.errors import InvalidParameterValue

from backscore.cases.columns import SAMPLE_TEXT
from backscore.runtime.servers.programs import postgres_bin
from tests.site import tickets, words

TABLES = ("ticket", "revision", "label_event", "queue")


def contents(site):
    return [site.sql(f"select * from backscore.{table} order by 1") for table in TABLES]


def labels(site):
    return dict(site.sql("select case_id, value from backscore.current_label join backscore.ticket on key = case_key"))


def dump(site):
    return subprocess.run(
        [postgres_bin() / "pg_dump", site.database_url], capture_output=True, text=True, check=True
    ).stdout


def test_importing_twice_changes_nothing_and_the_last_row_of_an_id_counts(site):
    rows = [*tickets(10), tickets(1)[0] | {"body": "second thoughts"}]
    said = site.load(rows).out
    assert "10 cases added" in said
    assert "1 row had an id that comes again" in said
    before = contents(site)
    assert "0 cases added, 0 updated, 10 unchanged" in site.load(rows).out
    assert contents(site) == before
    site.score()
    assert "second thoughts" in site.asked()
    assert rows[0]["body"] not in site.asked()


def test_a_code_page_is_named_and_can_be_overruled(site):
    (site.folder / "old.csv").write_bytes("id,body\n1,Please call Mr Wałęsa about the order\n".encode("iso-8859-13"))
    assert "as in 'Wa" in site.cli("import", "old.csv", "--dry-run").out
    assert "no encoding 'baltic'" in site.refused("import", "old.csv", "--encoding", "baltic")
    assert "does not begin as utf-16" in site.refused("import", "old.csv", "--encoding", "utf-16")
    said = site.cli("import", "old.csv", "--encoding", "iso-8859-13").out
    assert "read as iso-8859-13, as in 'Wałęsa'; --encoding names another" in said
    assert "Wałęsa" in site.value("select fields ->> 'body' from backscore.revision")


def test_only_named_columns_are_stored_and_odd_text_survives(site):
    site.configure(cases={"attributes": ["brand"]})
    lines = [
        '{"ID": "007", "Body": "nul \\u0000 lone \\ud800 \\\\N \\t\'; drop table x; --", "Brand": "n",'
        ' "email": "hidden@example.com"}',
        '{"ID": 1234567890123456789, "Body": "", "Brand": null}',
    ]
    (site.folder / "tickets.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    assert "id from 'ID', body from 'Body', brand from 'Brand'" in site.cli("import", "tickets.jsonl.gz").out
    site.score()
    found = {key: (row.status, row.attributes) for key, row in site.scores().items()}
    assert found == {"007": ("scored", {"brand": "n"}), "1234567890123456789": ("failed", {})}
    assert "hidden@" not in dump(site)


def test_standard_input_is_read(site):
    site.shell("import", "-", input=json.dumps({"tickets": [{"id": 1, "body": "text", "refund": True}]}))
    assert labels(site) == {"1": "yes"}


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"refund": "maybe"}, [], ["row 9", "'refund'", "'maybe'", "yes, no"]),
        ({"created_at": "soon"}, [], ["row 9", "'created_at'", "'soon'"]),
        ({"created_at": "03/04/2026"}, [], ["row 9", "--date-order"]),
        ({"id": ""}, [], ["row 9", "needs an id"]),
        ({"body": "x" * 3_000_000}, [], ["row 9", "2,000,000 characters"]),
        ({}, ["--label", "refund=reason"], ["no column 'reason'"]),
        ({}, ["--label", "other=refund"], ["no question 'other'"]),
        ({}, ["--label", "refund"], ["--label refund=refund"]),
        ({}, ["--label", "refund=body"], ["handed the answer"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_the_cause_and_changes_nothing(site, change, flags, message):
    rows = tickets(10)
    rows[7] |= change
    refusal = site.refused("import", site.write(rows), *flags)
    assert all(part in refusal for part in message), refusal
    assert contents(site) == [[]] * len(TABLES)
    assert site.value("select settings from backscore.installation") is None


def test_settings_that_would_change_how_a_file_is_read_must_be_applied_first(site):
    site.apply()
    site.configure(refund={"fields": ["subject", "body"]})
    assert "`backscore apply`" in site.refused("import", site.write([{"id": 1, "subject": "lost", "body": "kept"}]))


def test_a_dry_run_shows_how_the_file_is_read_and_leaves_even_a_new_database_empty(make_site):
    site = make_site("template0")
    site.configure(refund={"labels": {"yes": ["Refund"]}})
    rows = [
        row | {"reason": ["REFUND", "Login", ""][n % 3], "body": "x" * (n % 10)} for n, row in enumerate(tickets(30))
    ]
    said = site.load(rows, "--label", "refund=Reason", "--dry-run").out
    assert "9 distinct texts and 3 empty" in said
    assert "longest 9" in said
    assert "with 16 labelled cases before it and 4 locked" in said
    assert ["'REFUND'", "yes", "10"] in [line.split() for line in said.splitlines()]
    assert site.value("select to_regnamespace('backscore')") is None


@pytest.mark.parametrize(
    ("spellings", "cells", "expected"),
    [
        (None, [" Y", "TRUE", "1", "n", "False", "0", ""], ["yes"] * 3 + ["no"] * 3 + [None]),
        ({"yes": ["Rückerstattung"]}, ["RÜCKERSTATTUNG", "yes", "Versand", " "], ["yes", "yes", "no", None]),
        ({"yes": [3]}, ["3", "3.0", "1"], ["yes", "yes", "no"]),
        ({"yes": ["1"], "no": [""]}, ["1", ""], ["yes", "no"]),
    ],
)
def test_label_spellings(site, spellings, cells, expected):
    site.configure(refund={"labels": spellings})
    site.load([{"id": number, "body": "text", "refund": cell} for number, cell in enumerate(cells)])
    assert [labels(site).get(str(number)) for number in range(len(cells))] == expected


def test_the_newest_label_counts_and_retracting_one_import_brings_back_the_one_before(site):
    original = [{"id": number, "body": "text", "refund": "no"} for number in range(3)]
    site.load(original)
    site.load([{"id": 0, "refund": "yes"}, {"id": 1, "refund": "yes"}], name="fixes.csv")
    site.label("1", None)
    site.label("2", "no", "2026-01-01")
    site.label("2", "yes", "2020-01-01")  # recorded later, but stated earlier
    site.load(original)
    assert labels(site) == {"0": "yes", "2": "no"}
    assert "'9'" in site.refused("import", site.write([{"id": 9, "refund": "yes"}], "strays.csv"))

    assert "file fixes.csv" in site.cli("labels", "sources").out
    site.cli("labels", "retract", "--import", 2)
    site.cli("labels", "retract", "sql")
    assert labels(site) == dict.fromkeys("012", "no")
    site.cli("labels", "retract", "some/folder/tickets.csv")
    assert labels(site) == {}
    assert "labels sources" in site.refused("labels", "retract", "tickets.csv")


def test_a_sample_holds_distinct_unlabelled_cases_and_comes_back_as_labels_only(site):
    texts = {"007": "=1+1 " + words(1), "1234567890123456789": words(2), "twin": words(3), "other twin": words(3)}
    site.load(
        [{"id": key, "body": text, "refund": ""} for key, text in texts.items()]
        + [{"id": "done", "body": "x", "refund": 1}]
    )
    site.score()
    assert "Wrote 3 cases" in site.cli("labels", "sample").out
    assert "already there" in site.refused("labels", "sample")
    workbook = openpyxl.load_workbook(site.folder / "labels-refund.xlsx")
    header, *rows = workbook.active.rows
    assert len(header) == 3
    for _, label, text in rows:
        assert text.data_type == "s"
        label.value, text.value = True, "mangled by a spreadsheet"
    workbook.save(site.folder / "labels-refund.xlsx")
    site.cli("import", "labels-refund.xlsx")
    assert len(labels(site)) == 4
    assert labels(site).keys() > {"007", "1234567890123456789"}
    assert site.value("select count(*) from backscore.revision") == 5


def test_export_gives_the_view_with_formulas_defused(site):
    site.load([{"id": "=cmd()", "body": "[p=0.25]"}])
    site.score()
    header, row = site.cli("export").out.splitlines()
    assert header.split(",") == list(site.scores()["=cmd()"]._fields)
    assert row.startswith("'=cmd(),refund,")
    site.cli("export", "refund", "-o", "scores.jsonl")
    assert site.cli("export", "-o", "-", "--format", "jsonl").out == (site.folder / "scores.jsonl").read_text()
    line = json.loads((site.folder / "scores.jsonl").read_text())
    assert (line["case_id"], line["p"], line["map_id"]) == ("=cmd()", 0.25, None)


def test_forget_leaves_no_trace_in_a_dump_and_no_import_brings_the_case_back(site):
    rows = tickets(200)
    rows[3] |= {"id": "case-of-interest", "body": "first confidential text"}
    rows[5]["body"] = rows[4]["body"]
    site.load(rows)
    site.settle()
    site.submit("case-of-interest", "second confidential text")
    site.score()
    site.cli("release")
    assert "confidential" in dump(site)

    said = site.cli("forget", "case-of-interest", "t4").out
    assert said == "Removed 2 cases, 3 revisions, 2 labels, 3 scores, 2 answers.\n"
    assert "2 forgotten cases stayed out" in site.load(rows).out
    assert site.submit("t4", "again") == "forgotten"
    assert not any(trace in dump(site) for trace in ("confidential", "case-of-interest"))
    assert (site.progress().scored, site.scores()["t5"].map_id) == (198, "refund-v1")
    assert len(site.sql("select from backscore.provenance")) == 198
    assert len(site.sql("select from backscore.releases")) == 1


def test_forgetting_earlier_revisions_keeps_the_redacted_case(site):
    site.load([{"id": "1", "body": "card number confidential", "refund": "yes"}])
    site.score()
    site.submit("1", "card number XXXX")
    assert "nothing was erased" in site.refused("forget", "--earlier-revisions", "1", "2")
    assert "1 revision" in site.cli("forget", "--earlier-revisions", "1").out
    site.score()
    assert "confidential" not in dump(site)
    assert (site.scores()["1"].status, labels(site)) == ("scored", {"1": "yes"})
    assert site.value("select count(*) from backscore.answer") == 1


def test_on_a_sample_sheet_a_blank_is_no_label_and_a_typo_is_no_no(site):
    site.configure(refund={"labels": {"yes": ["1"], "no": [""]}})
    site.apply()
    site.submit("1", "text"), site.submit("2", "other")
    site.load([{"id": 1, "refund": "yes", SAMPLE_TEXT: ""}, {"id": 2, "refund": "", SAMPLE_TEXT: ""}])
    assert labels(site) == {"1": "yes"}
    site.apply(refund={"labels": {"yes": ["Refund"]}})
    assert "'yse'" in site.refused("import", site.write([{"id": 2, "refund": "yse", SAMPLE_TEXT: ""}]))


def test_a_label_that_states_no_time_gives_way_and_one_that_was_confirmed_outlives_its_source(site):
    rows = [{"id": number, "body": "text", "refund": "no"} for number in range(3)]
    site.load(rows)
    site.load([rows[0] | {"refund": "yes", "labeled_at": "2020-01-01"}])
    site.label("1", "yes", "2020-01-01")
    site.label("2", "no")
    assert labels(site) == {"0": "yes", "1": "yes", "2": "no"}
    site.cli("labels", "retract", "tickets.csv")
    assert labels(site) == {"1": "yes", "2": "no"}


def test_next_months_export_undoes_no_correction_unless_it_says_something_new(site):
    export = [{"id": case_id, "body": "text", "refund": "yes"} for case_id in "abc"]
    site.load(export, name="january.csv")
    site.load([{"id": "a", "refund": "no"}], name="fixes.csv")
    site.label("b", "no")
    site.load(export, name="february.csv")
    assert labels(site) == {"a": "no", "b": "no", "c": "yes"}
    site.cli("labels", "retract", "january.csv")
    assert labels(site) == {"a": "no", "b": "no", "c": "yes"}
    site.load([row | {"refund": "no"} for row in export], name="march.csv")
    site.load(export, name="april.csv")
    assert labels(site) == dict.fromkeys("abc", "yes")


def test_a_program_cannot_give_a_no_by_a_typo(site):
    site.apply(refund={"labels": {"yes": ["Refund"]}})
    site.submit("1", "text")
    with pytest.raises(InvalidParameterValue, match="'yse' is no label"):
        site.label("1", "yse")


def test_a_column_named_as_its_question_cannot_be_an_attribute(site):
    site.configure(cases={"attributes": ["refund"]})
    assert "both an attribute and the label" in site.refused("import", site.write(tickets(3)))


def test_a_label_column_cannot_be_an_attribute(site):
    site.configure(cases={"attributes": ["reason"]})
    name = site.write([{"id": 1, "body": "text", "reason": "yes"}])
    assert "locked labels" in site.refused("import", name, "--label", "refund=reason")


def test_the_wrong_column_does_not_turn_every_yes_into_no(site):
    site.configure(refund={"labels": {"yes": ["Refund"]}})
    rows = [{"id": number, "body": "text", "reason": "Refund", "status": "Closed"} for number in range(12)]
    site.load(rows, "--label", "refund=reason")
    assert "12 stored yes labels" in site.refused("import", "tickets.csv", "--label", "refund=status")
    said = site.load([{"id": number, "refund": "no"} for number in range(12)], name="fixes.csv").out
    assert "disagrees with 12 stored labels" in said


def test_no_command_writes_over_a_file_of_another_kind_and_a_mistyped_id_is_not_banned(site):
    site.load(tickets(3))
    before = {path: path.read_bytes() for path in site.folder.iterdir()}
    assert "holds something else" in site.refused("export", "-o", "tickets.csv")
    assert ".html" in site.refused("report", "-o", "backscore.toml")
    assert {path: path.read_bytes() for path in site.folder.iterdir()} == before
    for name in ("scores.csv", "scores.jsonl", "scores.xlsx") * 2:
        site.cli("export", "-o", name)

    assert "'T1'" in site.refused("forget", "t0", "T1")
    assert (site.progress().cases, site.submit("T1", "text")) == (3, "added")
    site.cli("forget", "t0"), site.cli("forget", "t0")
