"""Scoring: settings, contracts, database access, the Ardana client, the queue and the Celery app."""

__version__ = "0.1.0"
