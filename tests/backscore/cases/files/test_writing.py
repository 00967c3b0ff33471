import json
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from backscore.cases.files.writing import STANDARD_OUTPUT, write_rows
from backscore.core.errors import UserError

SUFFIXES = [".csv", ".jsonl", ".xlsx"]
MOMENT = datetime(2025, 3, 17, 18, 4, tzinfo=UTC)
IDS = st.text(st.sampled_from("'=+-@\",;\t\r\n 07eE._xé😀<>&\x01"), min_size=1).filter(str.strip)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(ids=st.lists(IDS, min_size=1, max_size=8))
@example(ids=["007", "1234567890123456789", "-5", "'=1", "_x000D_", "<r>&_x000D_\r</r>", "1e5", "TRUE", "\ufdd0"])
def test_ids_are_read_back_as_written(tmp_path, cells_of, suffix, ids):
    target = tmp_path / f"out{suffix}"
    assert write_rows(target, ["case_id", "body", "label"], ([id, "text", None] for id in ids)) == len(ids)
    assert cells_of(target, "case_id") == [[id] for id in ids]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_kind_of_value_is_written(tmp_path, cells_of, suffix):
    target = tmp_path / f"out{suffix}"
    write_rows(target, list("abcdefg"), [[2**63 - 1, -0.25, True, None, MOMENT, "a\0\ud83d", float("nan")]])
    assert cells_of(target) == [[str(2**63 - 1), "-0.25", "true", "", MOMENT.isoformat(), "a\ufffd", ""]]


def test_csv_on_standard_output_guards_formulas_but_not_numbers(capsys):
    write_rows(STANDARD_OUTPUT, ["id", "p", "attributes"], [["=1+1", -1, {"brand": "é"}], ["@a", 0.5, None]])
    assert capsys.readouterr().out == 'id,p,attributes\r\n\'=1+1,-1,"{""brand"": ""é""}"\r\n\'@a,0.5,\r\n'


def test_json_lines_keep_types(tmp_path):
    write_rows(tmp_path / "out.jsonl", ["id", "p", "attributes"], [["=7", 0.5, {"vip": True}]])
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"id": "=7", "p": 0.5, "attributes": {"vip": True}}


def test_a_workbook_is_ready_to_fill_in(tmp_path):
    target = tmp_path / "sample.xlsx"
    rows = [["007", "=1+1", None], ["8", "😀" * 20_000, None]]
    write_rows(target, ["case_id", "body", "team"], rows, {"team": ["billing, EU", "other"]})
    book = openpyxl.load_workbook(target)
    sheet = book.active
    assert (sheet["A2"].value, sheet["A2"].number_format, sheet["B2"].data_type) == ("007", "@", "s")
    assert (sheet["B3"].value, sheet["B3"].alignment.wrap_text) == ("😀" * 16_383, True)
    assert sheet.column_dimensions["B"].width > 3 * sheet.column_dimensions["A"].width
    assert sheet.freeze_panes == "A2"
    [drop_down] = sheet.data_validations.dataValidation
    list_sheet, cells = drop_down.formula1.split("!")
    assert str(drop_down.sqref) == "C2:C3"
    assert [cell.value for cell in book[list_sheet][cells][0]] == ["billing, EU", "other"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    def rows():
        yield from [["1"]] * 300
        raise RuntimeError

    target = tmp_path / f"out{suffix}"
    target.write_text("old")
    with pytest.raises(RuntimeError):
        write_rows(target, ["id"], rows())
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "old")


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    target = tmp_path / "out.csv"
    target.touch(0o600)
    write_rows(target, ["id"], [])
    assert (target.stat().st_mode & 0o777, target.read_text()) == (0o600, "id\n")


@pytest.mark.parametrize(("name", "message"), [("out.pdf", "End the name in"), ("no/out.csv", "No such file")])
def test_a_target_that_cannot_be_written_is_refused(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        write_rows(tmp_path / name, ["id"], [])


@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx"])
def test_a_dash_is_standard_output_in_every_format(tmp_path, monkeypatch, capsysbinary, export, cells_of, format):
    monkeypatch.chdir(tmp_path)
    write_rows(STANDARD_OUTPUT, ["id", "body"], [["007", "é"]], format=format)
    assert list(tmp_path.iterdir()) == []
    assert cells_of(export(capsysbinary.readouterr().out, f"out.{format}")) == [["007", "é"]]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_private_file_is_its_owners_alone_even_while_it_is_written(tmp_path, suffix):
    def rows():
        yield ["1"]
        [draft] = tmp_path.glob(".*")
        assert draft.stat().st_mode & 0o777 == 0o600

    target = tmp_path / f"out{suffix}"
    target.touch(0o644)
    write_rows(target, ["id"], rows(), private=True)
    assert target.stat().st_mode & 0o777 == 0o600
