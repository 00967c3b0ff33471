"""Keeping cases and labels in step with a table or view in the same database."""
