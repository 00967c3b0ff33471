import csv
import gzip
import io
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backscore.cases.files.cells import MAX_CELL_CHARS
from backscore.cases.files.table import open_table
from backscore.core.errors import UserError

ROWS = [["007", "Café “closed”", 'Said "no"; twice,\nthen left'], ["1234567890123456789", "£20", ""]]


def as_csv(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([["id", "subject", "body"], *rows])
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_encodings_and_separators_give_the_same_cells(export, cells_of, encoding, separator):
    assert cells_of(export(as_csv(delimiter=separator).encode(encoding))) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
        as_csv().rstrip(),
        "sep=^\n" + as_csv(delimiter="^"),
        "Open tickets, by team\nCreated,2025-01-01\n\n" + as_csv(delimiter=";"),
        as_csv().replace("\r\n", "\r\n\r\n , ,\r\n"),
        as_csv().replace("\r\n", ",\r\n"),
        as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
        as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
        as_csv() + "\n\nConfidential Information - Do Not Distribute\nGenerated today\n",
        as_csv() + "Total,2,\n",
    ],
    ids=[
        "cr",
        "no last line end",
        "sep",
        "titles",
        "blanks",
        "trailing comma",
        "comma space",
        "joined",
        "footer",
        "total",
    ],
)
def test_what_surrounds_the_table_is_skipped(export, cells_of, text):
    assert cells_of(export(text)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["é", "½", "Ø", "don\u2019t", "«\xa0café\xa0»", "nããããão"])
def test_one_accent_far_down_decides_the_encoding(export, cells_of, encoding, word):
    text = "id,body\n" + f"1,{'plain ' * 100}\n" * 500 + f"2,a {word} here\n"
    assert cells_of(export(text.encode(encoding)))[-1] == ["2", f"a {word} here"]


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("cp1250", "Proszę o zwrot pieniędzy, przesyłka dotarła uszkodzona."),
        ("cp1250", "Žádám o vrácení peněz, zboží přišlo poškozené."),
        ("cp1251", "Верните деньги, посылка пришла повреждённой."),
        ("cp1252", "La commande est arrivée très tard, et à moitié cassée."),
        ("cp1253", "Παρακαλώ επιστρέψτε μου τα χρήματα."),
        ("cp1254", "Siparişim hasarlı geldi, paramın iadesini istiyorum. Teşekkürler."),  # noqa: RUF001
        ("cp1255", "אני רוצה לקבל החזר כספי על ההזמנה שלי."),
        ("cp1256", "أريد استرداد المبلغ لأن الطلب وصل تالفا."),
        ("cp874", "สินค้าเสียหาย ขอคืนเงินด้วยครับ"),
        ("cp950", "商品收到時已經損壞。請盡快給我退款。"),
        ("cp932", "商品が壊れていました。返金をお願いします。"),
        ("gb18030", "商品收到时已经损坏。请尽快给我退款。"),
        ("cp949", "상품이 파손되어 도착했습니다. 환불해 주세요."),
    ],
)
def test_a_code_page_is_recognised(export, cells_of, encoding, body):
    text = "id,body\n" + f'2,"{body}"\n' * 3
    assert cells_of(export(text.encode(encoding)))[-1] == ["2", body]


def test_a_second_encoding_further_down_is_refused(export, cells_of):
    content = ("id,body\n" + "1,Grüße\n" * 10_000).encode() + "2,Grüße\n".encode("cp1252")
    with pytest.raises(UserError, match=r"row 10002: '2,Gr.* as UTF-8, .* --encoding"):
        cells_of(export(content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_nul_is_dropped_and_a_lone_surrogate_replaced(export, encoding):
    content = "id,body\n1,a\0b é \ud83d c\n".encode(encoding, "surrogatepass")
    with open_table(export(content), encoding=encoding) as table:
        assert list(table.rows(["body"])) == [(2, ["ab é \ufffd c"])]


def test_rows_are_numbered_by_their_first_line_on_every_pass(export):
    with open_table(export("Report\n\n" + as_csv())) as table:
        for _ in range(2):
            assert [number for number, _ in table.rows(["id"])] == [4, 6]


def test_line_ends_and_long_lines_survive_block_borders(export):
    bodies = ["x" * length for length in (65_524, 65_532, 131_068, 131_069, 200_000, MAX_CELL_CHARS)]
    with open_table(export("id,body\r\n" + "".join(f"1,{body}\r\n" for body in bodies))) as table:
        assert [(number, len(cells[0])) for number, cells in table.rows(["body"])] == list(
            enumerate(map(len, bodies), 2)
        )


def test_progress_follows_the_pass(export):
    with open_table(export("id,body\n" + f"1,{'x' * 1000}\n" * 1000)) as table:
        fractions = [table.fraction_read() for _ in table.rows(["id"])]
    assert fractions == sorted(fractions)
    assert (fractions[0] < 0.1, fractions[-1]) == (True, 1)


def test_gzip_on_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(as_csv().encode()))))
    with open_table(Path("-")) as table:
        assert [[cells for _, cells in table.rows(table.columns)] for _ in range(2)] == [ROWS, ROWS]


def test_columns_match_whatever_their_case_and_spacing(export):
    with open_table(export("Ticket ID, Short  Description,body,Body\n1,a,b,c\n")) as table:
        assert table.find("short_description") == "Short  Description"
        assert (table.find("Body"), table.find("notes")) == ("Body", None)
        with pytest.raises(UserError, match=r"no column 'descripton'.* fields. The nearest are 'Short  Description'"):
            table.require("descripton", "fields")


def test_repeated_headers_are_one_column(export, cells_of):
    assert cells_of(export("Key,Labels,Labels,Labels\nA-1,vip,null,refund\nA-2,,,\n")) == [
        ["A-1", "vip\nrefund"],
        ["A-2", ""],
    ]


def test_rows_that_only_resemble_a_footer_are_kept(export, cells_of):
    path = export("subject,id,body\n\nAlone,,\nTotal,1,\nTotal,2,outage\n")
    assert cells_of(path, "id") == [[""], ["1"], ["2"]]


def test_expected_names_find_a_header_under_a_wide_title(export, cells_of):
    assert cells_of(export("Team,Support\nref,words\na,b\n"), "ref", "words") == [["a", "b"]]


def test_a_ticket_that_reads_like_a_header_stays_a_ticket(export, cells_of):
    assert len(cells_of(export("id,channel,kind\n1,email,bug\n2,Message,Text\n"))) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('id,body\n1,ok\n2,"cut \x1b off', r"row 3, column 'body': 'cut \\x1b off' opens a quote"),
        ('id,body\n1,"open\n2,"next"\n', "row 2, column 'body'.* stray quote"),
        ("id,body,label\n1,a,yes\n2,cut", "row 3, column 'body': 'cut' ends the row after 2 of 3"),
        ("id,body\n1,ok\n2,hello, world\n", "row 3: ' world' lies beyond"),
        ("id,body\n1," + "x" * (MAX_CELL_CHARS + 1), "row 2, column 'body': 'x{60}…' is over the limit"),
        ("id,body\n1," + "x" * 17_000_000, "row 2, column 'body'.* is over the limit"),
        (gzip.compress(as_csv().encode())[:-9], "cut-off or damaged gzip"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old \.xls"),
    ],
    ids=["empty", "unclosed", "stray", "short", "long", "overlong", "endless", "gzip", "xls"],
)
def test_a_broken_file_is_refused_with_its_place(export, cells_of, content, message):
    with pytest.raises(UserError, match=message):
        cells_of(export(content))


@pytest.mark.parametrize("name", ["missing.csv", "."])
def test_a_path_that_is_no_file_is_refused(tmp_path, cells_of, name):
    with pytest.raises(UserError, match="Cannot read"):
        cells_of(tmp_path / name)


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    content=st.sampled_from(
        [
            b'id,created,body\n1,3/17/2025 6:04 PM,"a\nb"\n',
            b'{"tickets": [{"id": 1, "created_at": "2025-01-01T00:00:00Z", "via": {"a": [1.5]}}]}',
        ]
    ),
    start=st.integers(0, 80),
    length=st.integers(0, 80),
    damage=st.binary(max_size=4) | st.text('",\r\n{}[]:\\0-', max_size=4).map(str.encode),
)
def test_a_damaged_file_gives_storable_text_or_a_refusal(export, records_of, cells_of, content, start, length, damage):
    path = export(content[:start] + damage + content[start + length :], "export")
    try:
        text = "".join(cell for cells in cells_of(path) for cell in cells)
        records_of(path)
    except UserError as error:
        text = str(error)
    assert b"\0" not in text.encode()
