"""What --help lists."""

import re

import pytest
import typer

from backscore.cli.main import app

ROOT = typer.main.get_command(app)
GROUPS = {"": ROOT} | {name: command for name, command in ROOT.commands.items() if hasattr(command, "commands")}


@pytest.mark.parametrize("name", GROUPS)
def test_every_command_is_listed_once_with_its_whole_first_sentence(site, name):
    said = site.cli(*name.split(), "--help").out
    listed = re.findall(r"^  ([a-z][a-z-]+)  +[A-Z]", said, re.MULTILINE)
    assert sorted(listed) == sorted(GROUPS[name].commands)
    assert not re.search(r"\w\.\.\.$", said, re.MULTILINE)
