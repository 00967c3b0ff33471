"""The other tests run on the pinned packages, and would not notice what a plain `pip install` may choose instead."""

import tomllib

from packaging.requirements import Requirement

from tests.deploy.manual import ROOT


def applying(lines, python):
    """The allowed versions of each package that these lines name for this Python, on Linux."""
    environment = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": "linux"}
    return {
        each.name.lower(): each.specifier
        for each in map(Requirement, lines)
        if not each.marker or each.marker.evaluate(environment)
    }


def dependencies():
    return applying(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"], "3.11")


def test_time_zones_come_along_for_machines_that_have_none():
    assert "tzdata" in dependencies()


def test_an_xlsxwriter_that_writes_corrupt_workbooks_is_ruled_out():
    assert "3.2.0" not in dependencies()["xlsxwriter"]  # under it, test_ids_are_read_back_as_written fails


def test_every_dependency_is_pinned_but_not_for_a_python_that_the_pins_have_no_wheels_for():
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    assert "numpy" not in applying(pins, "3.15")
    assert {name.replace("_", "-") for name in applying(pins, "3.11")} >= dependencies().keys()
