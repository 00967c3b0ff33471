"""Every statement has a name, and every name is used."""

import ast
import re
from pathlib import Path

from backscore.core.queries import FOLDER, queries_about

SOURCES = [
    path for package in ("backscore", "scheduler", "worker") for path in (FOLDER.parents[1] / package).rglob("*.py")
]
SUBJECTS = [path.stem for path in FOLDER.glob("*.sql")]


def strings_in(path: Path):
    nodes = ast.walk(ast.parse(path.read_text()))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def test_the_names_in_the_source_are_exactly_those_in_the_query_files():
    defined = {f"{subject}.{name}" for subject in SUBJECTS for name in queries_about(subject)}
    names = re.compile(rf"({'|'.join(SUBJECTS)})\.(?!(html|css|js|toml|csv|json|xlsx|color)$)[a-z_0-9]+")
    assert {text for path in SOURCES for text in strings_in(path) if names.fullmatch(text)} == defined


def test_no_statement_is_written_in_python():
    statement = re.compile(r"\s*(select|insert into|update|delete from|with \w+ as)\s.*backscore\.", re.DOTALL)
    assert [text for path in SOURCES for text in strings_in(path) if statement.match(text)] == []
