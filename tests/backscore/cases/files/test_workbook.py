import gzip
import zipfile
from datetime import UTC, datetime

import pytest
import xlsxwriter

from backscore.cases.files import xlsx
from backscore.cases.files.table import open_table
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
    expected = [(4, "1001", opened, None, None, ["a\r\nb"]), (5, "007", None, None, None, [""])]
    assert records_of(path, "short_description") == expected
    assert records_of(export(gzip.compress(path.read_bytes())), "short_description") == expected


@pytest.mark.parametrize("id", [1234567890123456789, 1234567890123456])
def test_an_id_too_long_for_a_number_cell_is_refused(workbook, records_of, id):
    with pytest.raises(UserError, match=r"row 2, column 'number': '1\.23.* rounded"):
        records_of(workbook([HEADER, [id]]))


def test_sheets_of_tickets_are_listed_and_one_can_be_named(workbook, export):
    path = workbook([HEADER, [1]], [["About this report"]], [HEADER, [2]])
    with open_table(path) as table:
        assert table.ticket_sheets == ["Sheet1", "Sheet3"]
    with open_table(path, sheet="sheet 3") as table:
        assert (table.ticket_sheets, list(table.rows(["number"]))) == (["Sheet3"], [(2, ["2"])])
    with pytest.raises(UserError, match="Its sheets are 'Sheet1', "), open_table(path, sheet="May"):
        pass
    with pytest.raises(UserError, match="Leave out --sheet"), open_table(export("id\n1\n"), sheet="May"):
        pass


def test_a_workbook_that_unpacks_beyond_the_limit_is_refused_unopened(workbook, records_of, monkeypatch):
    path = workbook([HEADER, [1]])
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/more.xml", "w") as part,
    ):
        for _ in range(xlsx.MAX_UNPACKED_MB + 1):
            part.write(b" " * 10**6)
    monkeypatch.delattr("openpyxl.load_workbook")
    with pytest.raises(UserError, match="unpacks to 501 MB, which is over the limit of 500 MB"):
        records_of(path)


XML_WORKBOOK = """<?xml version="1.0"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Worksheet ss:Name="About"><Table><Row><Cell><Data ss:Type="String">A report</Data></Cell></Row></Table></Worksheet>
<Worksheet ss:Name="Tickets"><Table>
<Row><Cell><Data>Ticket ID</Data></Cell><Cell><Data>Agent</Data></Cell><Cell><Data>Subject</Data></Cell>
<Cell><Data>Created time</Data></Cell></Row>
<Row ss:Index="4"><Cell><Data ss:Type="Number">7.0</Data></Cell>
<Cell ss:Index="3"><ss:Data ss:Type="String">Café <B>&amp;</B>\x0bbar&#10;closed</ss:Data></Cell>
<Cell><Data ss:Type="DateTime">2025-03-04T06:04:00.000</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_excel_file_that_is_really_xml_is_read(export, records_of, encoding):
    [record] = records_of(export(XML_WORKBOOK.encode(encoding), "tickets.xls"), "Subject", "Agent")
    assert record == (4, "7", datetime(2025, 3, 4, 6, 4, tzinfo=UTC), None, None, ["Café & bar\nclosed", ""])


@pytest.mark.parametrize(
    ("content", "message"),
    [(XML_WORKBOOK[:-20], "cut-off or damaged XML"), ('<?xml version="1.0"?><tickets/>', "XML, but no Excel workbook")],
    ids=["cut off", "other"],
)
def test_other_xml_is_refused(export, records_of, content, message):
    with pytest.raises(UserError, match=message):
        records_of(export(content, "tickets.xls"))


def test_an_excel_file_that_is_really_a_web_page_is_read(export, cells_of):
    page = """<html><head><style>td {}</style></head><table><tr><td>Open issues</td></tr></table>
    <table><thead><tr><th>Key<th>Summary<th>Description</thead>
    <tr><td><a href="x">SD-1</a></td><td> Caf&eacute;
      closed </td><td>See<br/>this:<table><tr><td>a</td><td>b</td></tr></table></td></tr></table></html>"""
    assert cells_of(export(page, "issues.xls")) == [["SD-1", "Café closed", "See\nthis:\na b"]]
    with pytest.raises(UserError, match="cut off"):
        cells_of(export(page[:-20]))
    with pytest.raises(UserError, match="web page without a table"):
        cells_of(export("<!DOCTYPE html><html><p>Please sign in</p></html>"))


def test_a_cut_off_workbook_is_refused(workbook, records_of, export):
    with pytest.raises(UserError, match="cut off, damaged"):
        records_of(export(workbook([HEADER, [1]]).read_bytes()[:-100]))
