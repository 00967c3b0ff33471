"""The other tests run from the checkout, and would not miss a file that the wheel lacks."""

from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_the_four_packages(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    files = {
        path.relative_to(ROOT).as_posix()
        for package in ("backscore", "migrations", "scheduler", "worker")
        for path in (ROOT / package).rglob("*.*")
        if path.suffix != ".pyc"
    }
    with ZipFile(wheel) as packed:
        assert {name for name in packed.namelist() if ".dist-info/" not in name} == files
