import json

import pytest

from backscore.cases.files.guess import Guess, guess_columns
from backscore.cases.files.table import open_table

SUBJECTS = ["Parcel is still missing", "Cannot sign in today", "Charged twice this month", "Screen stays all black"]
BODIES = [
    "I ordered a kettle nine days ago and nothing has come so far",
    "Whatever password gets typed, your portal shows an error page",
    "My card statement lists two payments for one single pair of boots",
    "After yesterday's update this monitor never wakes up again at all",
]


def guess(export, header, row, rows=60):
    with open_table(export(header + "\n" + "".join(row(number) + "\n" for number in range(rows)))) as table:
        return guess_columns(table)


def guess_from(export, **columns):
    def row(number):
        return "\t".join(str(cells[number]) for cells in columns.values())

    return guess(export, "\t".join(columns), row, len(next(iter(columns.values()))))


def test_a_help_desks_own_names_come_first(export):
    def row(n):
        reason = "Refund" if n < 20 else "Other"
        return f"INC{n},3/4/2025 6:04,3/5/2025 6:04,Body {n},Subject {n},a long note on how it ended {n},{reason},null"

    header = "number,opened_at,closed_at,description,short_description,close_notes,reason,empty"
    assert guess(export, header, row) == Guess(
        "number", "opened_at", ["short_description", "description"], {"reason": ["Other", "Refund"]}, has_times=True
    )


def test_unknown_names_give_the_longest_prose_that_was_not_written_later(export):
    def row(n):
        return f"{n},Mary Ann {n},my parcel {n} has not come yet,we looked into {n} and sent the parcel again today"

    assert guess(export, "ref,sender,story,Resolution", row) == Guess("ref", None, ["story"], {})


def test_subject_and_body_are_found_by_content_alone(export):
    names = ["Anna Maria Berg", "Jan van der Steen", "Li Wei Chen (lwc)", "Omar Al Farsi"]
    assert guess_from(export, Kto=names, Naglowek=SUBJECTS, Tresc=BODIES).text == ["Naglowek", "Tresc"]


@pytest.mark.parametrize("name", ["caller_id", "Zglaszajacy"])
def test_peoples_names_are_no_body(export, name):
    names = [f"Mary Ann Lee{n} (mal{n})" for n in range(4)]
    assert guess_from(export, summary=SUBJECTS, **{name: names}).text == ["summary"]


def test_a_body_that_is_mostly_blank_beats_a_menu_that_is_always_filled(export):
    def row(n):
        return f"{n},Fee number {n % 7} was not explained to me,{f'{n}: {BODIES[n % 4]}' * (n % 20 == 0)}".replace(
            ", ", " "
        )

    assert guess(export, "id,Anlass,Schilderung", row).text == ["Schilderung"]


def test_a_body_that_starts_far_down_is_found_by_its_name(export):
    found = guess(export, "id,subject,description", lambda n: f"{n},Hello,{'Help' * (n == 3500)}", rows=3600)
    assert found.text == ["subject", "description"]


def test_nested_names_count_by_their_last_part_unless_they_describe_something_else(export):
    rows = [
        {"ticket": {"id": n, "subject": subject, "body": "<p>Hi</p>" * n, "group": {"description": body}}}
        for n, (subject, body) in enumerate(zip(SUBJECTS, BODIES, strict=True), 1)
    ]
    with open_table(export(json.dumps(rows))) as table:
        found = guess_columns(table)
    assert (found.id, found.text) == ("ticket.id", ["ticket.subject", "ticket.body"])


def test_a_list_of_comments_is_the_body_where_there_is_no_other(export):
    rows = [{"id": n, "subject": "Hi", "comments": [{"body": body}]} for n, body in enumerate(BODIES)]
    with open_table(export(json.dumps(rows))) as table:
        assert guess_columns(table).text == ["subject", "comments"]


@pytest.mark.parametrize("name", ["customer_id", "Order no", "Unnamed: 0", "phone"])
def test_another_things_number_is_no_ticket_id(export, name):
    assert guess_from(export, **{name: [11, 12, 13, 14]}, body=BODIES).id is None


def test_the_creation_time_under_an_unknown_name_is_the_earliest_that_is_about_the_ticket(export):
    def days(year, month):
        return [f"{day}.{month}.{year} 09:00" for day in range(14, 18)]

    versions = ["1.2.10", "1.2.11", "1.3.10", "1.3.12"]
    columns = {"body": BODIES, "Suljettu": days(2025, 4), "Geburtsdatum": days(1990, 1), "build": versions}
    assert guess_from(export, **columns, Luotu=days(2025, 3)).time == "Luotu"
    assert guess_from(export, body=BODIES, closed_at=days(2025, 4)).time is None


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": [1, 1, 2, 2], "body": BODIES}, ("id", "comments")),
        ({"id": [1, 2, 1, 2], "comment": BODIES}, ("id", "comments")),
        ({"id": [1, 2, 3, 4], "ticket_id": [7, 8, 9, 7], "body": BODIES}, ("ticket_id", "comments")),
        ({"id": [1, 2, 3, 1], "body": BODIES, "public": [1, 1, 1, 0]}, ("id", "comments")),
        ({"id": [1, 2, 3, 4], "ticket_form_id": [7, 7, 7, 8], "body": BODIES}, ("id", None)),
        ({"id": [1, 1], "body": [BODIES[0], f"Odd: {BODIES[0]}"], "type": ["reply", "note"]}, ("id", "comments")),
        ({"id": [1, 2, 3, 4], "ticket_no": [5, 6, 7, 8], "body": BODIES, "is_public": [1, 1, 1, 1]}, ("id", None)),
        (
            {"id": [1, 2, 3, 4], "ticket_id": [5, 6, 7, 8], "body": BODIES, "public": [1, 0, 1, 1]},
            ("ticket_id", "comments"),
        ),
        ({"id": [1, 2, 3, 4], "body": BODIES, "public": [1, 0, 1, 1]}, ("id", "comments")),
        ({"id": [1, 2, 3, 4], "subject": SUBJECTS, "body": BODIES, "type": ["reply", "note"] * 2}, ("id", "comments")),
        ({"id": [1, 2, 3, 4], "body": BODIES, "type": ["internal", "external"] * 2}, ("id", None)),
        ({"id": [1, 2, 3, 1], "body": BODIES}, ("id", "tickets")),
        ({"id": [1, 1, 2, 2], "body": [BODIES[0], BODIES[0] + " (edited)", BODIES[1], BODIES[1]]}, ("id", "tickets")),
        ({"id": [1, 2, 3, 4], "subject": SUBJECTS, "body": BODIES, "is_public": [1, 0, 1, 1]}, ("id", None)),
    ],
)
def test_a_row_for_each_comment_is_told_from_a_repeated_ticket(export, columns, expected):
    found = guess_from(export, **columns)
    assert (found.id, found.rows) == expected
