"""Alembic's entry point. It runs inside the transaction that `backscore.setup.upgrade` opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="backscore")
context.run_migrations()
