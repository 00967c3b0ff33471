"""Invented tickets whose words tell their topic, with scores from a model that knows something else about it."""

from datetime import timedelta

import numpy as np
from scipy.special import softmax

from backscore.numerics.learning.examples import Examples
from tests.site import START


def english_word(number):
    return "".join("bcdfghjklmnpqrstvwxz"[number // 20**place % 20] + "a" for place in range(4))


def chinese_word(number):
    """Two of only 40 characters, so that a character alone tells little."""
    return chr(0x4E00 + number % 40) + chr(0x4E00 + number // 40 % 40)


def invent(count, options=2, seed=0, telling=0.2, length=12, word=english_word, space=" ", strength=1.2):
    """A share `telling` of each text's words are among the five of its topic. Returns the examples and their texts."""
    rng = np.random.default_rng(seed)
    truths = rng.integers(options, size=count)
    own = truths[:, None] * 5 + rng.integers(5, size=(count, length))
    common = options * 5 + rng.integers(1000, size=(count, length))
    numbers = np.where(rng.random((count, length)) < telling, own, common)
    words = [word(number) for number in range(options * 5 + 1000)]
    texts = [space.join(words[number] for number in row) for row in numbers.tolist()]
    evidence = rng.normal(size=(count, options)) + strength * np.eye(options)[truths]
    raw = softmax(2 * strength * evidence, axis=1).round(4)  # twice as sure as it should be
    return Examples(raw, truths, np.ones(count), np.arange(count)), texts


def telling_tickets(count, first=0, labelled=True, answers=("0", "1"), telling=0.2, **language):
    """Rows to import, one an hour. The stand-in's score of the first answer, or of yes, is in each text's marker."""
    examples, texts = invent(count, len(answers), seed=first, telling=telling, **language)
    marked = examples.raw[:, 1 if answers == ("0", "1") else 0]
    return [
        {
            "id": f"t{number}",
            "created_at": START + timedelta(hours=number),
            "body": f"{text} [p={score:.4f}]",
            "refund": answers[truth] if labelled else "",
        }
        for number, text, score, truth in zip(range(first, first + count), texts, marked, examples.truths, strict=True)
    ]
