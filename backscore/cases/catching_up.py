"""Finishing the queue's rebuild now, which the tick would do at one step a second."""

from backscore.core.database import Database


def catch_up(database: Database) -> None:
    """Each step commits by itself, so that scoring goes on between them."""
    with database.connect() as sql:
        while sql.value("apply.catch_up"):
            pass
