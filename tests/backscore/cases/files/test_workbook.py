import gzip
from datetime import UTC, datetime

import pytest
import xlsxwriter

from backscore.core.errors import UserError

HEADER = ["number", "opened_at", "short_description"]


@pytest.fixture
def workbook(tmp_path):
    def save(*sheets):
        path = tmp_path / "export.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "m/d/yy h:mm", "remove_timezone": True}) as book:
            for rows in sheets:
                sheet = book.add_worksheet()
                for number, row in enumerate(rows):
                    for column, value in enumerate(row):
                        value, style = value if isinstance(value, tuple) else (value, None)
                        sheet.write(number, column, value, style and book.add_format({"num_format": style}))
        return path

    return save


def test_numbers_and_date_cells_under_a_title_on_the_second_sheet(workbook, records_of, export):
    opened = datetime(2025, 3, 4, 6, 4, tzinfo=UTC)
    path = workbook([["About this report"]], [["Incidents"], [], HEADER, [1001.0, opened, "a\r\nb"], [(7, "000")]])
    expected = [(4, "1001", opened, None, ["a\r\nb"]), (5, "007", None, None, [""])]
    assert records_of(path, "short_description") == expected
    assert records_of(export(gzip.compress(path.read_bytes())), "short_description") == expected


@pytest.mark.parametrize("id", [1234567890123456789, 1234567890123456])
def test_an_id_too_long_for_a_number_cell_is_refused(workbook, records_of, id):
    with pytest.raises(UserError, match=r"row 2, column 'number': '1\.23.* rounded"):
        records_of(workbook([HEADER, [id]]))


def test_a_second_sheet_of_tickets_is_not_silently_left_out(workbook, records_of):
    with pytest.raises(UserError, match="sheets 'Sheet1' and 'Sheet2'"):
        records_of(workbook([HEADER, [1]], [HEADER, [2]]))


def test_a_cut_off_workbook_is_refused(workbook, records_of, export):
    with pytest.raises(UserError, match="cut off, damaged"):
        records_of(export(workbook([HEADER, [1]]).read_bytes()[:-100]))
