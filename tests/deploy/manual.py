"""The manual's examples, so that tests run what it prints."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def example(name, language, holding):
    [found] = [each for each in examples(name, language) if holding in each]
    return found
