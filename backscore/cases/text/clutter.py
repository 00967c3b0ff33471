"""What mail programs leave in a text that nobody wrote: inline images, tracking links and invisible padding."""

import re

_LONGEST_LINK = 100

# The joiners U+200C and U+200D are part of Persian words and of emoji, so only those that stand alone go.
_INVISIBLE = re.compile(r"[\x00\u00ad\u034f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffc]|(?<!\S)[\u200c\u200d]+")
_LINE_BREAK = re.compile(r"\r\n?|[\u2028\u2029\x0b\x0c\x85]")
_SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_IMAGE_DATA = re.compile(r"data:[\w.+-]{1,20}/[\w.+-]{1,60};base64,[\w+/=]*+(?:\n[A-Za-z0-9+/=]{40,}+)*+", re.A)
_IMAGE = re.compile(r"\[(?:cid|image):[^\[\]\n]*+\]|!\[[^\[\]\n]*+\]\([^()\s]*+\)")
# A plain copy of an HTML email has each link's target after its words, as in "Track it<https://...>".
_LINK_TARGET = re.compile(r"(?<=[^\s:])<(?:https?://|mailto:|tel:)[^<>\s]*+>")
_LINK = re.compile(r"(https?://[\w.:@-]++)([\w/.~%+=,;:@!$*-]*+)([?#][\w/.~%+=,;:@!$*?#&|-]++)?", re.A)
_TRACKING = re.compile(r"[?&](?:utm_|fbclid|gclid|mc_[ce]id|_hs|mkt_tok|upn=)")


def tidy_lines(text: str) -> list[str]:
    """The lines of a text without its clutter, each trimmed and with single spaces."""
    text = _LINE_BREAK.sub("\n", _INVISIBLE.sub("", text))
    text = _IMAGE.sub("", _IMAGE_DATA.sub("", text))
    text = _LINK.sub(_short_link, _LINK_TARGET.sub("", text))
    return [line.strip() for line in _SPACES.sub(" ", text).split("\n")]


def _short_link(link: re.Match[str]) -> str:
    """A link that a person might have typed stays whole. Any other keeps the part that says where it leads."""
    site, path, query = link[1], link[2], link[3] or ""
    if len(link[0]) <= _LONGEST_LINK and not _TRACKING.search(query):
        return link[0]
    return site + path if len(site + path) <= _LONGEST_LINK else site
