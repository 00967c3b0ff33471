import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backscore.cases.files import text
from backscore.cases.files.cells import MAX_CELL_CHARS
from backscore.cases.files.table import open_table
from backscore.core.errors import UserError

FIRST = {"id": 1234567890123456789, "subject": "a", "comments": [{"id": 5, "body": "later"}]}
SECOND = {"id": 2.0, "subject": None, "via": {"channel": "web"}}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([FIRST, SECOND], indent=2),
        lines(FIRST, {}, SECOND),
        lines({"count": 2, "users": [{"id": 9}], "tickets": [FIRST, SECOND], "next_page": None}),
        lines({"response": {"links": [{"href": "x"}], "things": [FIRST, SECOND]}}),
        lines({"tickets": [FIRST]}, {"tickets": [SECOND]}, {"tickets": []}),
    ],
    ids=["array", "lines", "sideloads", "nested", "pages"],
)
def test_every_shape_gives_the_same_cells(export, cells_of, content):
    assert cells_of(export(content, "export"), "id", "subject", "via.channel") == [
        ["1234567890123456789", "a", ""],
        ["2", "", "web"],
    ]


def test_a_tickets_own_list_is_not_taken_for_the_rows(export, cells_of):
    assert cells_of(export(lines(FIRST)), "subject") == [["a"]]
    assert cells_of(export(lines({"ticket": FIRST}, {"ticket": SECOND})), "ticket.subject") == [["a"], [""]]


def test_values_become_storable_text(export, cells_of):
    row = {"id": "007", "body": "a\0b \ud83d!\udc00 😀", "vip": True, "tags": ["é", 1], "score": float("nan")}
    assert cells_of(export(lines(row))) == [["007", "ab \ufffd!\ufffd 😀", "true", '["é", 1]', ""]]


def test_text_that_only_looks_like_an_escape_or_a_number_is_kept(export, cells_of):
    body = 'C:\\ud83d and {"total": NaN, "order": 12345678901234567890}'
    assert cells_of(export(lines({"id": 10**20, "body": body}))) == [[str(10**20), body]]


def test_zendesk_custom_fields_are_columns(export, cells_of):
    path = export(lines({"id": 1, "custom_fields": [{"id": 360, "value": "refund"}]}))
    assert cells_of(path, "custom_fields.360") == [["refund"]]


def test_a_jira_document_is_read_as_its_words(export, records_of):
    paragraphs = [{"type": "paragraph", "content": [{"type": "text", "text": words}]} for words in ("Hi", "Help")]
    issue = {
        "id": "1",
        "key": "SD-1",
        "fields": {"summary": "s", "description": {"type": "doc", "content": paragraphs}},
    }
    [record] = records_of(export(lines({"total": 1, "issues": [issue]})), "fields.description")
    assert (record.id, record.values) == ("SD-1", ["Hi\nHelp"])


@pytest.mark.parametrize("content", ['\n{"id":1}\r\n\r\n{"id":2}', '[{"id":1},{"id":2}]'])
def test_rows_are_numbered_by_their_place(export, content):
    with open_table(export(content)) as table:
        assert [number for number, _ in table.rows(["id"])] == [1, 2]


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(), st.text('ab"\\\n😀é', max_size=120)), min_size=1), st.integers(1, 40))
def test_block_borders_change_nothing(export, cells_of, monkeypatch, rows, block):
    monkeypatch.setattr(text, "_BLOCK", block)
    content = json.dumps({"count": 10**30, "tickets": [{"id": id, "body": body} for id, body in rows]})
    assert cells_of(export(content, "export.json")) == [[str(id), body] for id, body in rows]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"id": 1},\n{"id": 2}', "row 3: .* cut off"),
        ('{"id": 1}\n{"id": 2, "body": "cu', "row 2: .* cut off"),
        ('// note\n[{"id": 1}]', "is not valid JSON"),
        ('[{"id": 1},\n7]', "row 2: '7' is not an object"),
        (lines({"tickets": [FIRST]}, {"error": "rate limit"}), "row 2: .* no list of tickets under 'tickets'"),
        (lines({"open": [FIRST], "closed": [SECOND]}), "several lists: 'open', 'closed'"),
        ('[{"id": 1, "sizes": [' + "9" * 5000 + "]}]", "row 1: .* integer overflow"),
        ("[]", "holds no tickets"),
        ("[" * 500_000, "nested too deeply"),
        (lines({"id": 1, "body": "x" * (MAX_CELL_CHARS + 1)}), "row 1, column 'body'.* over the limit"),
        ('[{"id": 1, "body": "' + "x" * 40_000_000, "row 1: .* over the limit"),
    ],
    ids=range(11),
)
def test_broken_json_is_refused_with_its_place(export, cells_of, content, message):
    with pytest.raises(UserError, match=message):
        cells_of(export(content, "export.json"))
