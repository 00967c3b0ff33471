"""Accuracy, savings and CPU time of email-v1, without a database.

python -m benchmarks.emails [accuracy] [savings] [speed] [growth]
"""

import random
import re
import sys
import time
from collections import Counter
from statistics import median

from backscore.cases.text.preparing import DEFAULT_MAX_CHARS, EMAIL, Recipe
from backscore.demo.emails import as_email
from benchmarks.harness.figures import heading, judge, note, show, summarise
from benchmarks.harness.tickets import distinct_tickets
from tests.backscore.cases.text import public_replies
from tests.backscore.cases.text.hostile import hostile_texts

SMALL, LARGE = 20_000, 160_000


def sent(body, max_chars=DEFAULT_MAX_CHARS):
    return Recipe(("body",), EMAIL, max_chars).prepare({"body": body})


def emails(count, earlier=None):
    chance = random.Random(0)
    return [as_email(ticket.body, chance, earlier=earlier) for ticket in distinct_tickets(count)]


def tokens(texts):
    """Words and punctuation marks. A model's tokenizer cuts markup finer, so it would show a larger saving."""
    return sum(len(re.findall(r"\w+|[^\w\s]", text)) for text in texts)


def seconds_for(texts):
    start = time.process_time()
    for text in texts:
        sent(text)
    return time.process_time() - start


def public_emails():
    if not public_replies.FOLDER.is_dir():
        note("Set BACKSCORE_REPLY_PARSERS to include the public parsers' emails.")
        return []
    return list(public_replies.replies())


def accuracy():
    verdicts = {reply.name: reply.verdict(sent(reply.text, None)) for reply in public_emails()}
    if verdicts:
        counts = Counter(verdicts.values())
        judge(f"Right, of {len(verdicts)} public emails", 100 * counts["right"] / len(verdicts), "%", at_least=90)
        judge("Emails that lost words", counts["lost words"], at_most=0)
    for name, verdict in verdicts.items():
        if verdict != "right":
            note(f"  {verdict}: {name}")


def savings():
    for messages in (3, 4, 10):
        threads = emails(1000, earlier=messages - 1)
        share = tokens(map(sent, threads)) / tokens(threads)
        judge(f"Tokens sent, generated threads of {messages} messages", share, at_most=1 / 3)
    # Two or more lines that introduce an earlier message.
    threads = [each.text for each in public_emails() if len(re.findall(r"wrote:|schrieb|From:", each.text)) >= 2]
    if threads:
        share = tokens(sent(text, None) for text in threads) / tokens(threads)
        judge(f"Tokens sent, {len(threads)} public threads of 3 or more", share, at_most=1 / 3)


def speed():
    public = [reply.text for reply in public_emails() if len(reply.text) < 100_000]
    for name, texts in (("Generated", emails(2000)), ("Public", public * 5)):
        if texts:
            length = sum(map(len, texts)) // len(texts)
            judge(f"{name} emails of {length:,} characters", len(texts) / seconds_for(texts), "a s", at_least=500)


def growth():
    """Linear work takes as long for each character at both sizes, and quadratic work 8 times as long."""
    times = {
        name: (seconds_for([small] * (LARGE // SMALL)), seconds_for([large]))
        for (name, small), (_, large) in zip(hostile_texts(SMALL), hostile_texts(LARGE), strict=True)
    }
    ratios = [large / small for small, large in times.values()]
    show(f"Time a character at {LARGE:,} over {SMALL:,}: median of {len(ratios)}", median(ratios), "x")
    judge("The worst", max(ratios), "x", at_most=2)
    slowest = max(times, key=lambda name: times[name][1])
    show(f"The slowest, {slowest}", times[slowest][1] / LARGE * 1e6, "s/MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, savings, speed, growth)}
    for chosen in sys.argv[1:] or parts:
        heading(chosen)
        parts[chosen]()
    summarise()
