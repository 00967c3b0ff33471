"""Scores a ticket backlog with a local Ardana server, and calibrates the scores on your own labels."""

__version__ = "0.2.0"
