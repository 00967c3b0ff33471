"""HTML as plain text. What a mail program marked as quoted gets a `>` before each line, as in a plain email."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "hr"}
_LINES = {"div", "li", "tr", "table", "ul", "ol", "dl", "dt", "dd", "center", "address", "caption", "fieldset"}
_LINES |= {"body", "section", "article", "header", "footer", "main", "nav", "aside", "figure", "form"}
_LINES |= {"details", "summary"}
_CELLS = {"td", "th"}
_UNSEEN = {"style", "script", "title", "template", "xml", "svg", "iframe"}
_OTHERS = {"html", "head", "meta", "link", "span", "font", "a", "b", "i", "u", "em", "strong", "code", "o:p"}
_KNOWN = "|".join(sorted(_PARAGRAPHS | _LINES | _CELLS | _UNSEEN | _OTHERS | {"br", "img"}))

_MAY_STAY_OPEN = _PARAGRAPHS | _LINES | _CELLS | _OTHERS | {"br", "img", "wbr", "col", "base", "input", "area", "tbody"}
_OPENING = re.compile(r"<([a-z][\w:-]*+)(?![^<>]*/>)", re.I)
_CLOSING = re.compile(r"</([\w:-]++)")

_OPENS_WITH_TAG = re.compile(
    rf"[\s\ufeff]*+(?:<\?xml[^<>]*+>\s*+)?<(?:!doctype html|!--|(?:{_KNOWN})(?:\s[^<>]*+)?/?>)", re.I
)
_DOCUMENT = re.compile(r"<(?:!doctype html|html[\s>])", re.I)
_CLOSES = re.compile(rf"</(?:{_KNOWN})>|<(?:br|p|div|img)(?:\s[^<>]*+)?/?>", re.I)
# A tag with a space on both sides is being talked about, as in "why is there a <br> in my invoice".
_LAYOUT = re.compile(r"(?<! )<br ?/?>|<br ?/?>(?! )|</(?:p|div|li|tr)>(?! \w)|<(?:a href|img src|span style)=", re.I)
_NOT_A_TAG = re.compile(r"<(?!/?[a-z][\w:-]*+(?:\s[^<>]*+)?/?>|[!?])", re.I)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,7}|#[xX][\da-fA-F]{2,6});")
_HIDDEN = re.compile(r"(?<![\w-])display\s*+:\s*+none", re.I)
_SPACES = re.compile(r"[ \t\r\n\f]+")

# The parser looks through all open elements for each stray closing tag. Starting afresh at this depth keeps it linear.
_DEEPEST = 500
_PIECE = re.compile(r".{1,4000}[^<]*+", re.S)


def without_markup(text: str) -> str:
    """The text that a reader would see. Plain text stays as it is, but for entities such as `&amp;`."""
    if not is_html(text):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        if not (_OPENS_WITH_TAG.match(text) and is_html(text)):  # some exports escape a whole document
            return text
    closed = {tag.lower() for tag in _CLOSING.findall(text)}
    page = _Page(closed, keeps_newlines=not (_LAYOUT.search(text) or _DOCUMENT.search(text)))
    if not _DOCUMENT.search(text):
        # A tag that needs an end and has none is being talked about, as in "my <title> is missing".
        tags = closed | _MAY_STAY_OPEN
        text = _OPENING.sub(lambda tag: tag[0] if tag[1].lower() in tags else f"&lt;{tag[1]}", text)
    parser = page.parser()
    for piece in _PIECE.finditer(_NOT_A_TAG.sub("&lt;", text)):
        if len(page.open) > _DEEPEST:
            parser.close()
            parser = page.parser()
        parser.feed(piece[0])
    parser.close()
    return "\n".join(page.lines)


def is_html(text: str) -> bool:
    """Whether tags lay this text out. In a plain message with some HTML pasted in, line breaks do."""
    if "<" not in text:
        return False
    if _OPENS_WITH_TAG.match(text):
        return bool(_CLOSES.search(text) or _DOCUMENT.search(text))
    first = _LAYOUT.search(text)
    return first is not None and "\n" not in text[: first.start()].strip()


@dataclass(frozen=True, slots=True)
class _Setting:
    """How the text inside an element is shown."""

    hidden: bool = False
    marks: str = ""  # before each line
    keeps_newlines: bool = False


class _Page:
    """Collects lines from the parser's events. It builds no tree, so no depth of nesting can drop a word."""

    def __init__(self, closed: set[str], *, keeps_newlines: bool) -> None:
        self._can_hide = closed - {"body"}  # an element that never ends would hide all the rest
        self.lines: list[str] = []
        self.open: list[_Setting] = []
        self._outermost = _Setting(keeps_newlines=keeps_newlines)
        self._line: list[str] = []

    def parser(self) -> etree.HTMLParser:
        self.open = [self._outermost]
        return etree.HTMLParser(target=self, huge_tree=True)  # type: ignore[arg-type]

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._separate(tag)
        if tag == "br":
            self._end_line(even_if_blank=True)
        outer, style = self.open[-1], attributes.get("style") or ""
        hidden = tag in _UNSEEN or bool(style and tag in self._can_hide and _HIDDEN.search(style))
        marks = _quote_marks(attributes) if tag == "blockquote" else ""
        keeps_newlines = tag == "pre" or "pre-wrap" in style or "pre-line" in style
        if hidden or marks or keeps_newlines:
            outer = _Setting(outer.hidden or hidden, outer.marks or marks, outer.keeps_newlines or keeps_newlines)
        self.open.append(outer)

    def end(self, tag: str) -> None:
        self._separate(tag)
        if len(self.open) > 1:
            self.open.pop()

    def data(self, text: str) -> None:
        if self.open[-1].hidden:
            return
        first, *others = text.split("\n") if self.open[-1].keeps_newlines else [text]
        self._line.append(first)
        for line in others:
            self._end_line(even_if_blank=True)
            self._line.append(line)

    def close(self) -> None:
        self._end_line()

    def _separate(self, tag: str) -> None:
        if tag in _CELLS:
            self._line.append(" ")
        elif tag in _LINES:
            self._end_line()
        elif tag in _PARAGRAPHS:
            self._end_line()
            self._end_line(even_if_blank=True)

    def _end_line(self, *, even_if_blank: bool = False) -> None:
        line = _SPACES.sub(" ", "".join(self._line)).strip(" ") if self._line else ""
        self._line.clear()
        if line or even_if_blank:
            self.lines.append(self.open[-1].marks + line)


def _quote_marks(attributes: Mapping[str, str]) -> str:
    """A writer may quote an error message, but a mail program cites another email: that gets the marks of a thread."""
    if "border:none" in attributes.get("style", "").replace(" ", "") and "type" not in attributes:
        return ""  # Gmail's indented paragraph
    return "> > " if attributes.get("type") == "cite" or "gmail_quote" in attributes.get("class", "") else "> "
