"""Months, weekdays and AM/PM as translated help desks write them, put into English for the date parser."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

_LANGUAGES = "en de de_AT fr fr_CA es pt it nl sv da nb fi pl cs sk hu ro tr ru uk el id ca zh ja ko"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Older Java, and so Jira, writes "Mrz" for March. The others join the parts of a date: "3 de marzo", "um 9:00 Uhr".
_EXTRA_WORDS = {"mrz": "mar", "de": "", "um": "", "uhr": "", "à": "", "г": "", "年": "", "日": "", "년": "", "일": ""}  # noqa: RUF001
_HALVES_OF_DAY = {
    "午前": "am",
    "午後": "pm",
    "上午": "am",
    "下午": "pm",
    "오전": "am",
    "오후": "pm",
    "vorm": "am",
    "nachm": "pm",
}
_WORD = re.compile(r"(\d{1,2}[月월]|[^\W\d_]+)\.?")
_DOTTED_HALF = re.compile(r"(?<![^\W\d])([ap])\. ?m\b\.?", re.IGNORECASE)
_SPACED_MONTH = re.compile(r"([/-]) ([a-z]{3}) ([/-])")
_HALF_BEFORE_CLOCK = re.compile(r"\b([ap]m) +(\d+:[\d:]+)")


@cache
def _translations() -> dict[str, str]:
    from babel.dates import get_day_names, get_month_names

    meanings: defaultdict[str, set[str]] = defaultdict(set)
    for language in _LANGUAGES.split():
        for name in get_day_names("wide", locale=language).values():
            meanings[name.casefold()].add("")
        for names in (
            get_month_names(width, context, language)
            for width in ("abbreviated", "wide")
            for context in ("format", "stand-alone")
        ):
            for month, name in names.items():
                meanings[name.casefold().removeprefix("de ").rstrip(".")].add(_MONTHS[month - 1])
    unambiguous = {word: meaning.pop() for word, meaning in meanings.items() if len(meaning) == 1}
    return unambiguous | _EXTRA_WORDS | _HALVES_OF_DAY


def has_month_name(english: str) -> bool:
    return any(month in english.lower() for month in _MONTHS)


def in_english(text: str) -> str:
    def translate(word: re.Match[str]) -> str:
        key = word[1].casefold()
        if key in _MONTHS or key in ("am", "pm", "t", "z"):
            return word[1]
        english = _translations().get(key)
        return word[0] if english is None else f" {english} "

    text = _DOTTED_HALF.sub(r"\1m", unicodedata.normalize("NFKC", text))
    text = _SPACED_MONTH.sub(r"\1\2\3", _WORD.sub(translate, text))
    return _HALF_BEFORE_CLOCK.sub(r"\2 \1", text)
