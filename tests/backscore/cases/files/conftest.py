from zoneinfo import ZoneInfo

import pytest

from backscore.cases.files.layout import detect_layout
from backscore.cases.files.records import TimeRules, read_records
from backscore.cases.files.table import open_table


@pytest.fixture
def export(tmp_path):
    """Saves text or bytes as a file."""

    def save(content, name="export.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def cells_of():
    """A file's cells in the given columns, or in all."""

    def read(path, *columns):
        with open_table(path, columns) as table:
            return [list(cells) for _, cells in table.rows(columns or table.columns)]

    return read


@pytest.fixture(scope="session")
def records_of():
    def read(path, *columns, id=None, time=None, label_time=None, zone="UTC", date_order=None):
        with open_table(path, columns) as table:
            layout = detect_layout(table, id, time, label_time)
            return list(read_records(table, layout, columns, TimeRules(ZoneInfo(zone), date_order)))

    return read
