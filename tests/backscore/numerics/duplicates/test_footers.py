import itertools
import random
import textwrap

import pytest

from backscore.numerics.duplicates.grouping import group_texts
from tests.backscore.numerics.duplicates.reference import count_pairs, name

REQUESTS = (
    "I want my money back for the {}.",
    "When will the {} be in stock?",
    "The {} came broken.",
    "Is the {} safe?",
)
COLOURS = ("red", "blue", "green", "black", "white", "grey", "pink", "brown", "small", "large")
KINDS, ITEMS = ("desk", "travel", "steel", "glass", "toy"), ("lamp", "mug", "fan", "bag", "box")
THINGS = [" ".join(words) for words in itertools.product(COLOURS, KINDS, ITEMS)]
TICKETS = [request.format(thing) for thing in THINGS for request in REQUESTS]


def prose(count, seed):
    chance = random.Random(seed)
    return " ".join(name(chance) for _ in range(count))


FOOTER, BANNER = prose(170, "footer"), prose(25, "banner")


def groups(texts):
    return len(set(group_texts(list(texts))))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: f"{text}\n\n{FOOTER}",
        lambda text: f"{text}\n--\n{textwrap.fill(FOOTER)}",
        lambda text: f"{text} {FOOTER}",
        lambda text: f"{BANNER}\n\n{text}\n\n{FOOTER}",
        lambda text: f"{BANNER}\n{text}\n{FOOTER}",
        lambda text: f"Hello,\n\n{text}\n\nKind regards,\n{prose(2, text)}\n\n{FOOTER}",
        lambda text: f"{text}\n\n{FOOTER} Sent to {prose(1, text)}@example.com by Example Ltd.",
        lambda text: f"{text}\n\n{prose(100, len(text) % 5)}",
    ],
    ids=["paragraph", "wrapped", "run on", "banner", "banner on a line", "signed", "with an address", "five footers"],
)
def test_different_tickets_under_a_footer_stay_different(wrap):
    assert groups(map(wrap, TICKETS)) == groups(TICKETS) == 1000


@pytest.mark.parametrize("count", [10, 30, 250])
def test_a_few_tickets_that_differ_by_one_word_are_enough(count):
    assert groups(f"My {thing} is broken.\n\n{FOOTER}" for thing in THINGS[:count]) == count


def test_tickets_of_one_or_two_words_and_unspaced_ones_stay_different():
    assert groups(f"{prose(1 + seed % 2, seed)}\n\n{FOOTER}" for seed in range(100)) == 100
    footer = "".join(map(chr, range(0x6000, 0x6080)))
    assert groups(f"我的{chr(0x5000 + place)}坏了请退款。\n\n{footer}" for place in range(100)) == 100


def test_duplicates_are_found_with_or_without_the_footer():
    texts = [*TICKETS[:200], *(f"Where is order {number}?" for number in range(50)), *TICKETS[:20]]
    plain = group_texts(texts)
    footed = group_texts([f"{text}\n\n{FOOTER}" for text in texts[:250]] + texts[250:])
    assert count_pairs(plain, footed) == count_pairs(plain) == count_pairs(footed) > 0


@pytest.mark.parametrize(
    "letter",
    [
        "Dear {name},\n\n{body}",
        "{body}\n\nYours faithfully,\n{name}",
        "My name is {name} and {body}",
        "My name is {name}.\n\n{body}\n\n{name}",
        "Order {number} has shipped\n\n{body}",
    ],
)
def test_a_form_letter_stays_one_group(letter):
    assert groups(letter.format(name=prose(2, seed), number=seed, body=FOOTER) for seed in range(200)) == 1


def test_a_form_letter_whose_opening_people_reword_stays_one_group():
    openings = [prose(18, seed) for seed in range(3)]
    assert groups(f"{openings[seed % 3]} {prose(4, -seed)} {FOOTER} {BANNER}" for seed in range(1, 41)) == 1
