"""What the stand-in has seen."""

from dataclasses import dataclass


@dataclass
class Stats:
    # Scoring requests that arrived, refused ones included.
    requests: int = 0
    # Questions decoded, also for callers who had hung up.
    rows: int = 0
    # The tokens of all rows that were queued.
    tokens: int = 0
    # How often one loaded model had to make way for another.
    swaps: int = 0
    # Unanswered scoring requests whose caller is still connected. Only a decoder that takes time lets them pile up.
    max_in_flight: int = 0
    in_flight: int = 0
    # The decoder's busy time between the first row's start and the last row's end.
    busy_share: float = 0.0
