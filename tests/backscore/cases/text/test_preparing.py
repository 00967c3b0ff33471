"""What email-v1 sends, from whole tickets."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscore.cases.text.preparing import EMAIL, PLAIN, Recipe
from backscore.cases.text.savings import describe_savings
from backscore.demo.emails import as_email
from tests import complaints
from tests.backscore.cases.text.hostile import OPENINGS, UNITS

AS_EMAIL = Recipe(("subject", "body"), EMAIL, None)


def sent(body, subject=""):
    return AS_EMAIL.prepare({"subject": subject, "body": body})


def test_the_message_of_any_generated_email_is_sent_and_none_of_its_history():
    chance, message = random.Random(0), "The lid is <2 cm & cracked.\n\nCould you send a new one?"
    for _ in range(300):
        text = sent(as_email(message, chance))
        assert text.startswith(message)
        assert "Hello" not in text
        assert "example." not in text


def test_a_field_that_repeats_another_is_sent_once():
    assert sent("<p>Refund please</p>", subject="Refund please") == "Refund please"


@pytest.mark.parametrize("max_chars", [1, 20, 24, 100, 4000])
def test_a_long_text_keeps_its_start_and_its_end_within_the_limit(max_chars):
    text = Recipe(("body",), EMAIL, max_chars).prepare({"body": "It broke. " + "And so on. " * 20_000 + "Refund me."})
    assert len(text) == max_chars
    assert text.startswith("It broke. "[:max_chars])
    assert text.endswith("Refund me.") == (max_chars >= 100)


def test_the_limit_applies_after_markup_is_gone():
    body = f"<style>{'p {margin: 0} ' * 1000}</style><p>Refund please</p>"
    assert Recipe(("body",), EMAIL, 13).prepare({"body": body}) == "Refund please"


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.sampled_from(("", *OPENINGS)), st.lists(st.sampled_from((*UNITS, "&#0;", "\\u0000")) | st.text(max_size=3)))
def test_any_input_gives_a_text_that_postgres_can_store(opening, parts):
    assert b"\0" not in sent(opening + "".join(parts)).encode()


@complaints.needed
def test_no_word_of_a_real_complaint_is_lost():
    for row in complaints.rows():
        assert re.findall(r"\w+", sent(row["text"])) == re.findall(r"\w+", row["text"]), row["id"]


def test_an_import_is_told_what_is_cut_or_what_could_be():
    plain, email = Recipe(("body",), PLAIN, None), Recipe(("body",), EMAIL, 20)
    marked_up = [{"body": "<p>Refund please</p>"}] * 3 + [{"body": "Refund please, and soon"}]
    assert describe_savings(email, marked_up) == (
        "email-v1 cuts about 25% of the text (markup, quoted history, later comments); "
        "about 25% of the tickets are over 20 characters and keep their start and end."
    )
    assert 'about 25% of the text is markup or quoted history. Set `preprocessing = "email-v1"`' in describe_savings(
        plain, marked_up
    )
    assert "private notes" in describe_savings(plain, [{"body": '[{"body": "Hello", "public": true}]'}])
    for recipe in (plain, email):
        assert describe_savings(recipe, [{"body": "Refund please"}]) is None
        assert describe_savings(recipe, []) is None
