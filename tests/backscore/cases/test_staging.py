"""Which of a file's rows become cases, and under which ids."""

import itertools
import json
import random

import pytest
from psycopg.errors import InvalidParameterValue

from tests.site import tickets, words


def bodies(site):
    return dict(
        site.sql(
            "select case_id, fields ->> 'body' from backscore.ticket t "
            "join backscore.revision r on (r.case_key, r.number) = (t.key, t.revision)"
        )
    )


def labels(site):
    return dict(site.sql("select case_id, value from backscore.current_label join backscore.ticket on key = case_key"))


def comments(*rows):
    names = ["ticket_id", "created_at", "public", "author_role", "body", "refund"]
    return [dict(zip(names, (id, f"2026-01-01 {hour}:00", *rest), strict=True)) for id, hour, *rest in rows]


THREADS = comments(
    (1, 14, True, "end-user", "Thanks bye", "yes"),
    (1, 11, True, "end-user", "I want my money back", ""),
    (1, 10, False, "agent", "Known fraudster", ""),
    (2, 10, True, "agent", "How can we help?", ""),
    (2, 11, True, "end-user", "The lid is cracked", "no"),
    (3, 10, False, "agent", "Call them later", ""),
)


def test_of_a_tickets_comments_the_customers_first_counts_and_no_private_note_is_stored(site):
    site.configure(cases={"rows": "comments"})
    said = site.load(THREADS).out
    assert "2 cases added, 0 updated, 0 unchanged" in said
    assert "1 ticket with nothing but private notes stayed out" in said
    assert bodies(site) == {"1": "I want my money back", "2": "The lid is cracked"}
    assert labels(site) == {"1": "yes", "2": "no"}

    site.load(comments((2, 19, True, "end-user", "Refund it after all", "yes")), name="later.csv")
    assert (bodies(site)["2"], labels(site)["2"]) == ("The lid is cracked", "yes")
    assert site.value("select count(*) from backscore.revision") == 2


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_opening_message_is_the_same_in_whatever_order_its_comments_come(site, order):
    site.configure(cases={"rows": "comments"})
    said = [(10, "agent", "How can we help?"), (11, "end-user", "The lid is cracked"), (12, "end-user", "Bye")]
    for hour, role, text in (said[place] for place in order):
        site.load(comments((1, hour, True, role, text, "no"), (2, 10, True, "end-user", "Hello", "")))
    first = "select fields ->> 'body' from backscore.ticket, backscore.revision where case_id = '1' and "
    assert site.value(f"{first} (case_key, number) = (key, first_revision)") == "The lid is cracked"
    assert bodies(site)["1"] == "The lid is cracked"
    site.load(comments((1, 11, True, "end-user", "The lid is XXXX", "")))
    assert bodies(site)["1"] == "The lid is XXXX"
    assert site.value(f"{first} (case_key, number) = (key, first_revision)") == "The lid is cracked"


@pytest.mark.parametrize("before", [2, 3100])
def test_private_notes_stay_out_when_each_ticket_has_one_comment(site, before):
    rows = comments(*((id, 10, id < before, "end-user", words(id, 3), "") for id in range(before + 1)))
    assert 'set rows = "comments"' in site.refused("import", site.write(rows))
    (site.folder / "backscore.toml").unlink()
    site.cli("init", "tickets.csv")
    assert '\nrows = "comments"' in (site.folder / "backscore.toml").read_text()


def test_without_the_setting_private_notes_are_refused_and_other_comments_pointed_out(site):
    assert 'set rows = "comments"' in site.refused("import", site.write(THREADS))
    numbered = [{"id": number} | row for number, row in enumerate(THREADS)]
    assert 'and id = "ticket_id"' in site.refused("import", site.write(numbered))
    assert "seems to have a row for each comment" in site.load([row for row in THREADS if row["public"]]).out


@pytest.mark.parametrize(
    ("kept", "deleted"),
    [
        ({"status": "open"}, {"status": "Deleted"}),
        ({"IsDeleted": "false"}, {"IsDeleted": "true"}),
        ({"deleted_at": ""}, {"deleted_at": "2026-01-01"}),
        ({"properties.x": "", "archived": False}, {"properties.x": "", "archived": True}),
    ],
)
def test_deleted_tickets_are_left_out_and_counted(site, kept, deleted):
    site.load([{"id": 3, "body": "stored"}])
    rows = [{"id": id, "body": "text"} | mark for id, mark in [(1, kept), (2, kept), (2, deleted), (3, deleted)]]
    said = site.load(rows).out
    assert "2 deleted tickets stayed out.\nAn earlier import stored 1 of them" in said
    assert bodies(site) == {"1": "text", "3": "stored"}


def test_a_deleted_ticket_comes_in_only_through_a_newer_export(site):
    def export(month, status, *flags):
        rows = [{"id": id, "updated_at": f"2026-{month}-01", "status": status, "body": "text"} for id in (1, 2)]
        return site.load([rows[0], rows[1] | {"status": "open"}], *flags).out

    export("03", "deleted"), export("01", "deleted")
    assert "1 ticket stayed out because another export marks it as deleted" in export("02", "open")
    site.load([{"id": 1, "body": "text"}])
    site.load([{"id": id, "refund": "yes"} for id in (1, 2)], name="labels.csv")
    assert (set(bodies(site)), labels(site)) == ({"2"}, {"2": "yes"})
    assert "1 case would be added" in export("02", "open", "--corrections", "--dry-run")
    assert "1 case added" in export("04", "open")
    assert "1 new label" in site.load([{"id": 1, "refund": "yes"}], name="labels.csv").out


def test_made_ids_outlast_a_new_order_new_labels_and_another_field(site):
    rows = [{"subject": "Hi", "body": body, "refund": ""} for body in (words(1), words(2), words(2))]
    assert "3 cases added" in site.load(rows).out
    site.apply(refund={"fields": ["subject", "body"]})
    later = [row | {"refund": "yes"} for row in [rows[0] | {"body": words(3)}, *reversed(rows)]]
    assert "1 case added" in site.load(later, name="later.csv").out
    assert len(bodies(site)) == len(labels(site)) == 4


def test_an_id_saved_as_a_decimal_is_the_same_ticket_unless_it_is_known_as_such(site):
    site.apply()
    site.submit("7.0", "text"), site.submit("8.0", "text")
    site.cli("forget", "8.0")
    site.load([{"id": "1001", "body": "text"}])
    site.load([{"id": id, "body": "text"} for id in ("1001.0", "1002.0", "7.0", "8.0", "v1.0")])
    assert set(bodies(site)) == {"1001", "1002", "7.0", "v1.0"}


@pytest.mark.parametrize(
    ("id", "stored"),
    [(" 7 ", "7"), ("é" * 500, "é" * 500), ("a+b", "a+b"), ("x" * 501, None), ("a\nb", None), ("1.2E+18", None)],
    ids=range(6),
)
def test_import_and_submit_accept_the_same_ids(site, id, stored):
    site.apply()
    site.cli("import", site.write([{"id": id, "body": "text"}]), code=0 if stored else 1)
    if stored:
        assert (site.submit(id, "text"), list(bodies(site))) == ("unchanged", [stored])
    else:
        with pytest.raises(InvalidParameterValue):
            site.submit(id, "text")


def test_an_older_export_overturns_neither_text_nor_labels(site):
    def export(name, *versions):
        rows = [{"id": 1, "updated_at": day, "body": body, "refund": label} for day, body, label in versions]
        return site.load(rows, name=name).out

    export("march.csv", ("2026-03-01", "card XXXX", "yes"), ("2026-02-01", "card 1234", "no"))
    assert "1 row stayed out, being older" in export("january.csv", ("2026-01-01", "card 1234", "no"))
    assert (bodies(site), labels(site)) == ({"1": "card XXXX"}, {"1": "yes"})
    export("april.csv", ("2026-04-01", "card YYYY", "no"))
    assert (bodies(site), labels(site)) == ({"1": "card YYYY"}, {"1": "no"})


@pytest.mark.parametrize("name", ["tickets.csv", "{}.csv"])
def test_dated_exports_give_the_latest_version_of_each_ticket_in_whatever_order_they_come(site, name):
    draw = random.Random(1)
    # Each ticket has its own order of months over the four files.
    months = {id: draw.sample(range(1, 5), 4) for id in map(str, range(24))}
    truths = {(id, month): draw.choice(["yes", "no"]) for id in months for month in range(1, 5)}
    for file in range(4):
        versions = [(id, order[file]) for id, order in months.items()]
        rows = [
            {"id": id, "updated": f"2026-0{month}-01", "body": f"{words(id)} {month}", "refund": truths[id, month]}
            for id, month in versions
        ]
        site.load(rows, name=name.format(file))
    assert bodies(site) == {id: f"{words(id)} 4" for id in months}
    assert labels(site) == {id: truths[id, 4] for id in months}


@pytest.mark.parametrize("columns", [["created_at", "body", "refund"], ["body"]])
def test_a_second_help_desk_with_the_same_ids_needs_a_prefix(site, columns):
    def desk(first):
        return [{"id": n} | {name: row[name] for name in columns} for n, row in enumerate(tickets(12, first))]

    site.load(desk(0))
    before = bodies(site)
    assert "--id-prefix" in site.refused("import", site.write(desk(100), "other.csv"))
    (site.folder / "other.json").write_text(json.dumps(desk(100), default=str).replace('"body"', '"Description"'))
    site.cli("import", "other.json", "--id-prefix", "eu-")
    assert bodies(site) == before | {f"eu-{row['id']}": row["body"] for row in desk(100)}


def test_two_help_desks_are_told_apart_when_all_their_tickets_bear_one_date(site):
    def desk(first):
        return [{"id": n, "created_at": "2026-01-01", "body": words(first + n)} for n in range(12)]

    site.load(desk(0))
    assert "--id-prefix" in site.refused("import", site.write(desk(100), "other.csv"))


def test_edited_or_retimed_tickets_are_not_taken_for_another_help_desks(site):
    rows = tickets(12)
    site.load(rows)
    assert "12 updated" in site.load([row | {"body": "[redacted]"} for row in rows]).out
    assert "12 updated" in site.load([row | {"body": "[redacted]", "created_at": "2020-01-01"} for row in rows]).out
    assert "12 updated" in site.load(rows, "--corrections").out


def test_a_dry_run_says_would(site):
    rows = [row | {"status": "deleted" if n else "open"} for n, row in enumerate(tickets(2))]
    said = site.load(rows, "--dry-run").out
    assert all(part in said for part in ("1 case would be added", "would stay out", "label would be recorded"))


def test_who_gave_a_label_is_taken_from_its_column_or_the_flag(site):
    rows = [{"id": id, "body": "text", "refund": "yes", "Labeled by": name} for id, name in enumerate(["team a", ""])]
    site.load(rows, "--labeled-by", "team b")
    assert site.sql("select labeled_by from backscore.label_event order by 1") == [("team a",), ("team b",)]


def test_the_summary_says_what_preparing_email_cuts_or_would_cut(site):
    rows = [{"id": n, "body": f'<div style="{"color: red; " * 40}"><p>{words(n)}</p></div>'} for n in range(5)]
    assert "email-v1" in site.load(rows).out
    site.apply(refund={"preprocessing": "email-v1"})
    assert "%" in site.load(rows).out
