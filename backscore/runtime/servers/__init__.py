"""The Postgres and Redis that Backscore runs for itself when it is given no URL."""
