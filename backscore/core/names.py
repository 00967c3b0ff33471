"""When two column names mean the same column."""

import re
import unicodedata

_SPACING = re.compile(r"[\s_.\-\u200b\ufeff]+")


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or word separators."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold())
