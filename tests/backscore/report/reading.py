"""A site's report, as a reader sees it."""

import re
from html.parser import HTMLParser

from tests.site import tickets

HOSTILE_OPTIONS = ["<img src=x onerror=alert(1)>", r"$\frac{$ 5", "返金 ชำระเงิน", "a\u202eb", "long" * 40]
HOSTILE_WORDS = '</style></title><script>alert("{{ 7 * 7 }}")</script>'


class Page(HTMLParser):
    def __init__(self, site, *question):
        super().__init__()
        site.cli("report", *question, "-o", "report.html")
        self.html = (site.folder / "report.html").read_text(encoding="utf-8")
        self.elements, self._pieces, self._hidden = [], [], False
        self.feed(self.html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self._hidden = tag in ("style", "title")
        self._pieces.append(" " * (tag in ("td", "th", "dd")))

    def handle_endtag(self, tag):
        self._hidden = False

    def handle_data(self, data):
        self._pieces.append("" if self._hidden else data)

    @property
    def charts(self):
        return [attributes["aria-label"] for tag, attributes in self.elements if tag == "svg"]

    @property
    def timeless(self):
        return re.sub("<time>.*?</time>", "", self.html, count=1)


def fit_hostile_choice(site):
    """The first option is always picked. It is right for two tickets in three, and else the second one is."""
    question = {
        "type": "choice",
        "instructions": HOSTILE_WORDS,
        "label_rule": HOSTILE_WORDS,
        "options": dict.fromkeys(HOSTILE_OPTIONS, HOSTILE_WORDS),
    }
    site.apply(refund=question)
    rows = [
        row
        | {"body": f"{row['body'].partition('[')[0]} [p=0.9{number:03}]", "refund": HOSTILE_OPTIONS[number % 3 == 0]}
        for number, row in enumerate(tickets(150))
    ]
    site.load(rows)
    site.settle()
    site.cli("release", "refund")
