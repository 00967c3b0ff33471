"""The XML that Freshdesk and others save as `.xls`: Excel's "XML Spreadsheet 2003"."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from backscore.cases.files.cells import MAX_ROW_CHARS, cell_text
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.text import TextFile
from backscore.core.errors import UserError

NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{NAMESPACE}}}"
_MAX_COLUMNS = 16_384
# XML forbids these, and exporters write them all the same.
_CONTROLS = dict.fromkeys({*range(32)} - {*b"\t\n\r"}, " ")


def _cells(row: Element) -> list[str]:
    cells: list[str] = []
    for cell in row.iterfind(_SS + "Cell"):
        # Empty cells are left out, and the next one says where it stands.
        cells += [""] * (min(int(cell.get(_SS + "Index", 0)), _MAX_COLUMNS) - 1 - len(cells))
        data = cell.find(_SS + "Data")
        text = "" if data is None else "".join(data.itertext())
        is_decimal = data is not None and data.get(_SS + "Type") == "Number" and "." in text
        cells.append(cell_text(float(text)) if is_decimal else text)
        cells += [""] * min(int(cell.get(_SS + "MergeAcross", 0)), _MAX_COLUMNS - len(cells))
    return cells


def xml_rows(text: TextFile) -> Iterator[tuple[str, NumberedRow]]:
    """Each row of each sheet, with the sheet's name."""
    sheet, number = "", 0
    try:
        for event, element in _events(text):
            if (event, element.tag) == ("start", _SS + "Worksheet"):
                sheet, number = element.get(_SS + "Name", ""), 0
            elif (event, element.tag) == ("end", _SS + "Row"):
                number = int(element.get(_SS + "Index", number + 1))
                yield sheet, (number, _cells(element))
                element.clear()
    except (ParseError, ValueError) as error:
        raise UserError(
            f"{text.name} is a cut-off or damaged XML workbook ({error}). Export the tickets again."
        ) from error


def _events(text: TextFile) -> Iterator[Any]:
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    unparsed = 0
    for block in text.blocks():
        parser.feed(block.translate(_CONTROLS))
        events = list(parser.read_events())
        unparsed = 0 if events else unparsed + len(block)
        if unparsed > MAX_ROW_CHARS:
            raise UserError(f"{text.name} has a cell of over {MAX_ROW_CHARS:,} characters. Shorten it.")
        yield from events
    parser.close()
    yield from parser.read_events()
