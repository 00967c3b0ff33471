"""A first message keeps all its words, whatever in it looks like history, markup or a note. A real note stays out."""

import json

import pytest

from backscore.cases.text.preparing import EMAIL, Recipe

HEADERS = "From: Jo <jo@example.org>\nTo: help@example.com\nDate: 2025-03-03 09:15\nSubject: Broken kettle"


def sent(subject, body):
    return Recipe(("subject", "body"), EMAIL, None).prepare({"subject": subject, "body": body})


@pytest.mark.parametrize(
    "body",
    [
        f"New message from the contact form\n\n{HEADERS}\n\nI want a refund.",
        "Here is what happened.\n\nOn 3 March 2025 at 10:15 Peter wrote:\nsoon\n\nIt is April. I want a refund.",
        "Steps I took\n> Opened the app.\n> I want a refund.",
        "<p>It said this.</p><blockquote><p>Payment failed.</p><p>I want a refund.</p></blockquote>",
        'The <a href="x">link</a> works but the <iframe> tag does not.\nI want a refund.',
        '<div style="display:none">\nThis snippet never shows. I want a refund.',
        '[{"name": "Fault", "value": "Lid", "created": "2025"}, {"name": "Wish", "value": "I want a refund."}]',
    ],
)
def test_what_a_person_or_a_form_could_have_written_is_kept(body):
    assert "I want a refund." in sent("Complaint", body)


def test_names_in_angle_brackets_and_more_than_signs_stay():
    assert sent("Late", "I am <Jo Smith><br>Please refund") == "Late\n\nI am <Jo Smith>\nPlease refund"
    assert sent("Re: Seats", "How many? It is\n>50 users").endswith(">50 users")


@pytest.mark.parametrize("subject", ["RE: Anything", "Broken kettle", ""])
def test_the_same_headers_in_a_reply_begin_its_history(subject):
    assert sent(subject, f"Thanks, all is well.\n\n{HEADERS}\n\nI want a refund.").endswith("all is well.")


@pytest.mark.parametrize(
    ("text_key", "key", "private", "public"),
    [
        ("body", "public", "f", "t"),
        ("body", "internal", "Y", "N"),
        ("Body", "IsVisibleForCustomer", 0, 1),
        ("Body", "ArticleType", "note-internal", "email-external"),
        ("body", "confidential", True, False),
        ("notes", "private_notes", True, False),
        ("msg", "private", True, False),
    ],
)
def test_a_private_note_is_known_by_the_words_of_its_key(text_key, key, private, public):
    comments = [{text_key: "Suspect fraud", key: private}, {text_key: "Refund me", key: public, "internal_id": 1}]
    assert sent("", json.dumps(comments)) == "Refund me"
    assert sent("", json.dumps({"edges": [{"node": each} for each in comments]})) == "Refund me"
