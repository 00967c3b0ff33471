"""The tables of Backscore 0.2, a file for each subject."""

from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for path in sorted(Path(__file__).with_name(revision).glob("*.sql"), key=lambda path: (path.stem != "core", path)):
        op.get_bind().exec_driver_sql(path.read_text(encoding="utf-8"), execution_options={"no_parameters": True})
