"""Ardana rounds to four decimals, so a score is kept exactly as a whole number of steps."""

STEPS = 10_000
