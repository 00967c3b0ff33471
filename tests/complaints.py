"""Real complaints from the US Consumer Financial Protection Bureau, with recorded scores, when they are at hand."""

import csv
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("BACKSCORE_COMPLAINTS", Path(__file__).parents[2] / "shared" / "data"))

needed = pytest.mark.skipif(not (FOLDER / "complaints.csv").exists(), reason="set BACKSCORE_COMPLAINTS to run this")


def rows(name="complaints.csv"):
    with (FOLDER / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
