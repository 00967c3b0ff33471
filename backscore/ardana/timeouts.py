"""How long to wait for an answer. Ardana decodes a text in full even after its caller hangs up, so giving up early
saves nothing, and asking again costs that time once more."""

import uuid
from dataclasses import dataclass

from backscore.core.contracts import Terms
from backscore.core.database import Sql
from backscore.core.settings import stored_settings

FIRST_ANSWER_SECONDS = 900  # it may have to download the model

# The speed is measured on short English texts. Long ones and other scripts take more time for each byte.
SLOWEST_SHARE = 1 / 4
# About Ardana's limit of 36,864 tokens. It refuses more at once.
LONGEST_BYTES = 200_000
MOST_LEVELS = 10


def request_size(terms: Terms, text_bytes: int) -> int:
    """The most bytes that a request has Ardana decode. It may read the text once for each level of a question."""
    return (min(text_bytes, LONGEST_BYTES) + len(terms.asked)) * min(len(terms.options) or 1, MOST_LEVELS)


@dataclass(frozen=True)
class Timeouts:
    least: float  # the setting `timeout`
    seconds_per_byte: float

    def decoding(self, terms: Terms, text_bytes: int) -> float:
        """The longest that the server should need for such a request."""
        return request_size(terms, text_bytes) * self.seconds_per_byte / SLOWEST_SHARE

    def for_text(self, terms: Terms, text: str) -> float:
        return self.least + self.decoding(terms, len(text.encode()))


class Patience:
    """The time-outs of one slot, whose requests may wait in line behind those of the server's other slots."""

    def __init__(self, sql: Sql, lease: uuid.UUID) -> None:
        self._sql, self._lease = sql, lease
        least = stored_settings(sql).ardana.timeout.total_seconds()
        self.timeouts = Timeouts(least, sql.value("slots.seconds_per_byte", lease=lease) or 0)

    def for_others(self, terms: Terms) -> float:
        """The longest that the requests ahead in line should need. Each other slot has at most one."""
        longest_texts = self._sql.values("slots.longest_texts_of_others", lease=self._lease)
        return sum(self.timeouts.decoding(terms, text_bytes) for text_bytes in longest_texts)

    def is_still_wanted(self, digest: str) -> bool:
        """False once the text's cases were erased, or its question removed."""
        return bool(self._sql.value("slots.holds_claim", lease=self._lease, digest=digest))
