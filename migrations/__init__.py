"""Alembic revisions for the tables, and the SQL of every view and function."""
