import json

import pytest

from tests.backscore.cases.text.test_preparing import sent

OPENING, NOTE, REPLY = "Refund please", "Serial fraudster", "How can we help?"


def rich_text(text):
    return {"type": "doc", "content": [{"type": "paragraph", "content": [{"type": "text", "text": text}]}]}


DESKS = {
    "Zendesk": [{"body": NOTE, "public": False}, {"body": OPENING, "public": True}, {"body": "Bye", "public": True}],
    "Freshdesk": [
        {"body_text": NOTE, "private": True, "incoming": True},
        {"body_text": REPLY, "private": False, "incoming": False},
        {"body": f"<div>{OPENING}</div>", "private": False, "incoming": True},
    ],
    "Intercom": {
        "conversation_parts": [
            {"part_type": "note", "body": NOTE, "author": {"type": "user"}},
            {"part_type": "assignment", "body": None, "author": {"type": "user"}},
            {"part_type": "comment", "body": REPLY, "author": {"type": "admin"}},
            {"part_type": "comment", "body": f"<p>{OPENING}</p>", "author": {"type": "user"}},
        ]
    },
    "Jira": [
        {"body": rich_text(NOTE), "jsdPublic": False},
        {"body": NOTE, "visibility": {"type": "role", "value": "Agents"}},
        {"body": NOTE, "properties": [{"key": "sd.public.comment", "value": {"internal": True}}]},
        {"body": rich_text(OPENING), "jsdPublic": True},
    ],
    "Help Scout, newest first": [
        {"type": "customer", "body": "Bye", "createdAt": "2025-03-03T11:00:00Z"},
        {"type": "customer", "body": OPENING, "createdAt": "2025-03-03T10:00:00Z"},
        {"type": "note", "body": NOTE, "createdAt": "2025-03-03T09:00:00Z"},
    ],
    "Salesforce": {"records": [{"CommentBody": NOTE, "IsPublished": "0"}, {"CommentBody": OPENING, "IsPublished": 1}]},
    "ServiceNow": [{"element": "work_notes", "value": NOTE}, {"element": "comments", "value": OPENING}],
    "Zammad": [{"body": NOTE, "internal": True}, {"body": REPLY, "sender": "Agent"}, {"body": OPENING}],
    "an unknown key": {"total": 2, "items": [{"text": NOTE, "is_private": "yes"}, {"text": OPENING}]},
}


@pytest.mark.parametrize("write", [json.dumps, repr])
@pytest.mark.parametrize("desk", DESKS)
def test_a_list_of_comments_gives_the_opening_message(desk, write):
    assert sent(write(DESKS[desk])) == OPENING


@pytest.mark.parametrize("comments", [[], [{"body": NOTE, "public": False}], {"body": NOTE, "private": True}])
def test_private_notes_alone_give_nothing(comments):
    assert sent(json.dumps(comments), subject="Lamp") == "Lamp"


@pytest.mark.parametrize("wrap", [lambda comments: comments, lambda comments: {"comments": comments}])
def test_a_list_that_was_cut_anywhere_gives_no_private_note(wrap):
    whole = json.dumps(
        wrap([{"body": REPLY, "public": False}, {"body": NOTE, "via": {}, "public": False}, {"body": OPENING}])
    )
    for end in range(whole.index("false") + 5, len(whole)):
        assert sent(whole[:end]) in ("", OPENING), whole[:end]


@pytest.mark.parametrize(
    "text",
    [
        '[{"message": "timeout"}, {"message": "refused"}]',
        '{"error": "declined"} is what I get',
        '{"message": "declined", "user": 7, "details": "Card expired"}',
        '[{"body": "a", "public": true}] is what your API returns, why?',
        "[Urgent] Refund please",
    ],
)
def test_other_json_is_the_writers(text):
    assert sent(text) == text
