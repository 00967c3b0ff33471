"""The lines with which a mail program introduces another message: "On ... wrote:", a block of headers, or a notice."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from backscore.cases.text import phrases

_LONGEST = 400  # no pattern is tried on more characters than this, which keeps reading linear
_MOST_WRAPPED = 4
_MOST_HEADER_LINES = 30

_HEADER_KINDS = {
    name.replace(" ", ""): kind for kind, names in phrases.HEADER_NAMES.items() for name in re.split(r"[|\n]", names)
}
_HEADER = re.compile(r"\*{0,2}([^:\uff1a*]{1,20}+)\*{0,2} ?[:\uff1a]\*{0,2} ?")
_ADDRESS = re.compile(r"\w@\w")
_ENDS_IN_ADDRESS = re.compile(r"@[\w.-]++ ?[>)\]]?>? ?[:\uff1a]?$")
_CLOCK = re.compile(r"\d[:h]\d\d|\b(?:kl\.?|klo|pukul) \d\d?\.\d\d|\d\.\d\d(?: ?[apAP][mM]|,)|\d時\d")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[./-]\d\d?[./-]\d")

_COMMON_ON = "On|Am|Le|El|Em|Op|Il giorno"
_ON = rf"(?:{_COMMON_ON}|Il|In data|Den|På|Dne|Dnia|W dniu|Pe|În|Στις|Vào|Pada|在|于|בתאריך|في|بتاريخ)"
_WEEKDAY = r"(?:[^\W\d]{1,4}\.? |[^\W\d]{1,12}\.?, )"
_OPENS_WITH_DATE = re.compile(
    rf"(?:[-_]++ ?)?(?:{_ON},? ?(?:[^\W\d]++[.,،]*+ ){{0,3}}|{_WEEKDAY}?(?=.{{0,25}}?(?:{_DATE.pattern})))\d"
)
_OPENS_WITH_NAME = re.compile(
    r"[^\d<@.!?\u3002]{0,40}+(?:[\w.+-]*+@|<|$)|[^.!?]{0,40} (?:schrieb|wrote|skrev|schreef) "
)
_ENDS_ATTRIBUTION = re.compile(r"(?:[:\uff1a]|---|@[\w.-]++ ?>|@[\w.-]++>? wrote|書きました。?)$")
_OWN_SENTENCE = re.compile(
    r"\b(?:I|we|you|your|my|the|ich|wir|Ihr\w*|je|votre|vous|(?<= )su|usted)\b(?![.@])|\w{5}[.!?] [A-Z]"
)

# Some exports put a whole email on one line.
_RUN_IN_OPENING = re.compile(rf"(?<![A-Z\"“„«])(?:{_COMMON_ON}) (?:[^\W\d]{{2,10}}[.,]{{0,2}} ){{0,2}}\d")
_RUN_IN_END = re.compile(r"[^\d\s] ?:(?= |$)")
_RUN_IN_NOTICE = re.compile(r"(?<!-)-{4,}+ ?[^\W\d_][^-\n]{4,30}+-{4,}+")
_RUN_IN_HEADERS = re.compile(
    r"\b(?:From|Von|De|Van|Da) ?: [^:]{3,150}? (?=(?:Sent|Gesendet|Envoyé|Enviado(?: el)?|Verzonden|Inviato) ?: )"
)
_RUN_IN_HEADER = re.compile(r" (?=(?:To|An|À|Para|Aan|A|Cc|Subject|Betreff|Objet|Asunto|Onderwerp|Oggetto) ?: )")


@dataclass(frozen=True, slots=True)
class Seam:
    end: int  # the line after it
    certain: bool  # a program wrote it, so what follows is another message even without `>` marks
    forwards: bool = False
    subject: str | None = None  # only a block of headers has one
    could_be_typed: bool = False  # a person or a web form might write the same in a first message


def seam_at(lines: Sequence[str], start: int) -> Seam | None:
    """The seam that begins at this line, if one does. The lines are without quote marks."""
    line = lines[start]
    if not line or len(line) > _LONGEST:
        return None
    return _notice(line, start + 1) or _headers(lines, start) or _attribution(lines, start)


def on_own_lines(line: str) -> Iterator[str]:
    """Breaks a line around the first seam that is run into it. Each finder below gives its start, end and lines."""
    if len(line) < 30 or line[0] == ">" or (":" not in line and "----" not in line):
        yield line
    elif spans := [*_run_in_attribution(line), *_run_in_notice(line), *_run_in_headers(line)]:
        start, end, seam = min(spans)
        yield from filter(None, (line[:start].strip(), *seam, line[end:].strip()))
    else:
        yield line


def _run_in_attribution(line: str) -> Iterator[tuple[int, int, list[str]]]:
    starts = [opening.start() for opening in _RUN_IN_OPENING.finditer(line)]
    for start, following in zip(starts, [*starts[1:], len(line)], strict=False):
        if end := _RUN_IN_END.search(line, start, min(following, start + _LONGEST)):
            text = line[start : end.end()]
            if _ADDRESS.search(text) and (seam := _weigh(text, 0)) and seam.certain:
                yield start, end.end(), [text]
                return


def _run_in_notice(line: str) -> Iterator[tuple[int, int, list[str]]]:
    if (found := _RUN_IN_NOTICE.search(line)) and _notice(found[0], 0):
        yield *found.span(), [found[0]]


def _run_in_headers(line: str) -> Iterator[tuple[int, int, list[str]]]:
    if found := _RUN_IN_HEADERS.search(line):
        *middle, last = _RUN_IN_HEADER.split(line[found.end() :], maxsplit=3)
        yield found.start(), len(line), [found[0].strip(), *middle, last]


def _notice(line: str, end: int) -> Seam | None:
    if phrases.FORWARDED_MESSAGE.match(line):
        return Seam(end, certain=True, forwards=True)
    if phrases.REPLY_ABOVE.match(line):
        return Seam(end, certain=True)
    if phrases.ORIGINAL_MESSAGE.match(line):
        # Without its dashes, "Original message:" is as likely a form's caption.
        return Seam(end, certain=not line[0].isalpha())
    return None


def _headers(lines: Sequence[str], start: int) -> Seam | None:
    """A form or an itinerary can have "From:" and "To:" too, so it takes the whole set to be certain."""
    found: dict[str, str] = {}
    end, kind = start, ""
    for place in range(start, min(start + _MOST_HEADER_LINES, len(lines))):
        header = _HEADER.match(lines[place])
        if header and (named := _HEADER_KINDS.get(header[1].lower().replace(" ", ""))):
            if named in found and named != "other":
                break
            kind, end = named, place + 1
            found[kind] = lines[place][header.end() :]
        elif not found or place > end + 1:  # a header may wrap, and HTML may put a blank line after each
            break
        elif place == end and kind in ("from", "to", "other") and _ADDRESS.search(lines[place]):
            end = place + 1
    if not found.keys() >= {"from", "subject"} or len(found) < 3:
        return None
    is_whole = "to" in found and bool(_DATE.search(date := found.get("date", "")) or _CLOCK.search(date))
    subject = found["subject"]
    is_reply = bool(phrases.REPLY_SUBJECT.match(subject))
    return Seam(end, certain=is_whole or is_reply, subject=subject, could_be_typed=not is_reply)


def _attribution(lines: Sequence[str], start: int) -> Seam | None:
    """An attribution is the "On ... wrote:" above a quote. It may wrap, even just before its last word."""
    text, found = "", None
    for end in range(start, min(start + _MOST_WRAPPED, len(lines))):
        line = lines[end]
        if not line or len(text) + len(line) > _LONGEST or (text and _opens_attribution(line)):
            break
        if found and not (len(line) < 30 and phrases.WROTE.search(line)):
            break
        text = f"{text} {line}".lstrip()
        if _ENDS_ATTRIBUTION.search(text[-80:]):
            found = _weigh(text, end + 1)
            if not text.endswith(">"):
                break
        if not _may_wrap(text):
            break
    return found


def _may_wrap(text: str) -> bool:
    """Any line could run on into an attribution. Taking the writer's last line for its start would lose that line."""
    return bool(_OPENS_WITH_DATE.match(text) or text.endswith("<") or ("@" in text and phrases.WROTE.search(text)))


def _opens_attribution(line: str) -> bool:
    return bool(_OPENS_WITH_DATE.match(line) and _DATE.search(line) and ("<" in line or phrases.WROTE.search(line)))


def _weigh(text: str, end: int) -> Seam | None:
    """An attribution names a time and a sender. The more of that a line has, the less it needs a quote after it."""
    wrote, address = bool(phrases.WROTE.search(text)), bool(_ADDRESS.search(text))
    date, clock = bool(_DATE.search(text)), bool(_CLOCK.search(text))
    if not (wrote or address) or not (_OPENS_WITH_DATE.match(text) or _OPENS_WITH_NAME.match(text)):
        return None
    if _OWN_SENTENCE.search(text.partition("<")[0]):
        return None  # such as "On 3 May 2025 your agent wrote:"
    if wrote:
        certain = (clock and (date or address)) or (date and address and "<" in text)
        return Seam(end, certain, could_be_typed=not address) if date or clock or address or len(text) < 40 else None
    if (date or clock) and ("<" in text or _ENDS_IN_ADDRESS.search(text)):
        return Seam(end, certain=date and clock and text.endswith(">:"))
    return None
