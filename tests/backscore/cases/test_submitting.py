"""`submit` reads a ticket as `import` would, and newer text is not overturned by older."""

import json

import psycopg
import pytest

from backscore.core.names import name_key


def submit(site, fields, attributes=None, case_id="1"):
    return site.value(
        "select backscore.submit(%s, %s, null, %s)", case_id, json.dumps(fields), json.dumps(attributes or {})
    )


def put(site, fields, updated_at):
    return site.sql(
        "select * from backscore.put_cases(array[backscore.incoming_case('1', %s, null, null, %s)], live => false)",
        json.dumps(fields),
        updated_at,
    )[0]


def present_fields(site):
    return site.value("select fields from backscore.revision order by number desc limit 1")


def test_keys_are_matched_as_columns_are(site):
    site.apply(refund={"fields": ["subject", "description", "größe"]}, cases={"attributes": ["brand_name"]})
    fields = {"subject": "A", "Description": "B", "GRÖSSE": "C", "other": "kept"}
    assert submit(site, fields, {"Brand Name": "north"}) == "added"
    assert present_fields(site) == {"subject": "A", "description": "B", "größe": "C", "other": "kept"}
    assert site.scores()["1"].attributes == {"brand_name": "north"}
    assert submit(site, {"DESCRIPTION": "B"}) == "unchanged"
    submit(site, {"description": "exact", "Description": "alike"})
    assert present_fields(site)["description"] == "exact"


@pytest.mark.parametrize(
    "name",
    [
        "Ticket-Body",
        "fields.Summary",
        "\ufeff\uff29\uff24",
        "ОПИСАНИЕ Ё",
        "ΘΈΜΑΣ",
        "Θέμας",
        "ŁÓDŹ Ș",
        "RÉSUMÉ\u00a0ß",
        "説明",
    ],
)
def test_sql_and_python_agree_on_what_a_name_is(site, name):
    assert site.value("select backscore.name_key(%s)", name) == name_key(name)


def test_an_id_is_read_as_in_a_file(site):
    site.apply()
    assert [site.submit(case_id, "text") for case_id in (" 7\n", "7", "é" * 500)] == ["added", "unchanged", "added"]
    for case_id in (" ", "a\nb", "x" * 501, "1.23E+18"):
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="case_id"):
            site.submit(case_id, "text")
    site.sql("select backscore.forget(' 7')")
    assert (site.submit("7 ", "text"), site.progress().cases) == ("forgotten", 1)


def test_an_id_that_was_stored_with_spaces_stays_that_case(site):
    site.apply()
    site.submit("7", "text")
    site.sql("update backscore.ticket set case_id = '7 '")
    assert site.submit("7 ", "edited") == "updated"
    site.cli("forget", "7 ")
    assert (site.submit("7 ", "text"), site.progress().cases) == ("forgotten", 0)


def test_an_older_row_only_fills_what_the_case_lacks(site):
    site.apply()
    put(site, {"body": "same"}, "2026-01-01")
    assert put(site, {"body": "same"}, "2026-03-01").updated == 0
    assert put(site, {"body": "february"}, "2026-02-01").older == 1
    put(site, {"body": "february", "subject": "named later"}, "2026-02-01")
    assert present_fields(site) == {"body": "same", "subject": "named later"}
    site.submit("1", "today")
    assert put(site, {"body": "april"}, "2026-04-01").older == 1
    assert put(site, {"body": "a clock that is ahead"}, "2999-01-01").updated == 1
    assert site.submit("1", "an app is never outdated") == "updated"
