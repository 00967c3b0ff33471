"""The test emails of six public reply parsers, when they are at hand, and which of their words the writer wrote.

BACKSCORE_REPLY_PARSERS names a folder with a clone of each repository in `public_replies.json`, as OWNER+NAME. That
file is model-labelled: for each email, the ranges of its words that are the writer's, signature included.
"""

import email
import email.policy
import html
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("BACKSCORE_REPLY_PARSERS", "no such folder"))

needed = pytest.mark.skipif(not FOLDER.is_dir(), reason="set BACKSCORE_REPLY_PARSERS to run this")


@dataclass(frozen=True)
class Reply:
    name: str
    text: str
    written: list[str]

    def verdict(self, sent):
        remaining = iter(sent_words := words(sent))
        if not all(word in remaining for word in self.written):
            return "lost words"
        return "right" if len(sent_words) == len(self.written) else "kept too much"


def replies():
    for name, ranges in json.loads(Path(__file__).with_suffix(".json").read_text()).items():
        text = read(FOLDER / name)
        every = words(visible(text))
        yield Reply(name, text, [word for start, end in ranges for word in every[start:end]])


def read(path):
    if path.suffix == ".eml":
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        return message.get_body(("plain", "html")).get_content()
    return path.read_text(encoding="utf-8", errors="replace")


def visible(text):
    """Crude, but independent of the product."""
    if re.search(r"</(div|p|body)>", text, re.I):
        text = re.sub(r"<(style|title)\b.*?</\1>|<!--.*?-->|<[^<>@]*>|<\w+ [^<>]*>", " ", text, flags=re.S | re.I)
    return html.unescape(text)


def words(text):
    return re.findall(r"[^\W_]+", text)
