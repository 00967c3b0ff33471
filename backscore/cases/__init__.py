"""Tickets on their way in and out: files, import, following a table, preparing text, erasure."""
