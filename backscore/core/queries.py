"""Every statement that Python runs has a name: "maps.find" is the one after `-- name: find` in queries/maps.sql."""

import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "queries"


def query(name: str) -> str:
    subject, _, statement = name.partition(".")
    return queries_about(subject)[statement]


@cache
def queries_about(subject: str) -> dict[str, str]:
    parts = re.split(r"^-- name: (\w+)\n", (FOLDER / f"{subject}.sql").read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {name: text.strip().removesuffix(";") for name, text in zip(parts[1::2], parts[2::2], strict=True)}
