from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscore.cases.files.layout import Layout, detect_layout
from backscore.cases.files.records import TimeRules, read_records
from backscore.cases.files.table import open_table
from backscore.cases.files.times import TimeReader
from backscore.core.errors import UserError

MOMENT = datetime(2025, 3, 17, 18, 4, tzinfo=UTC)


@pytest.fixture
def times_of(export, records_of):
    def read(*texts, **options):
        path = export("id\tcreated\n" + "".join(f"1\t{text}\n" for text in texts))
        return [record.time for record in records_of(path, **options)]

    return read


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        ("id,external_id,subject,updated_at,created_at", Layout("id", "created_at", None, "updated_at")),
        ("Ticket ID,Subject,Created time", Layout("Ticket ID", "Created time", None)),
        ("Summary,Issue id,Issue key,Created", Layout("Issue key", "Created", None)),
        ("Vorgangs-ID,Vorgangsschlüssel,Erstellt", Layout("Vorgangsschlüssel", "Erstellt", None)),
        ("sys_id,number,sys_created_on,opened_at", Layout("number", "opened_at", None)),
        ("CaseNumber,Id,CreatedDate", Layout("Id", "CreatedDate", None)),
        ("case_id,refund,labeled_at", Layout("case_id", None, "labeled_at")),
    ],
)
def test_the_usual_columns_are_recognised(export, header, layout):
    with open_table(export(header + "\n")) as table:
        assert detect_layout(table, None, None, None) == layout


def test_an_unknown_id_column_must_be_named(export, records_of):
    path = export("ref,body\n a1 ,hello\n")
    with pytest.raises(UserError, match=r"ticket ids in 'ref', .* --id COL"):
        records_of(path)
    assert records_of(path, "body", id="REF") == [(2, "a1", None, None, None, ["hello"])]


def test_times_under_an_unknown_name_are_not_silently_dropped(export, records_of):
    path = export("id,logged,phone\n1,17/03/2025 18:04,1742234640\n")
    with pytest.raises(UserError, match=r"times in 'logged', but .* --time COL, or pass --time none"):
        records_of(path)
    assert records_of(path, time="none")[0].time is None
    assert records_of(path, time="logged")[0].time == MOMENT
    assert records_of(path, label_time="logged")[0][2:4] == (None, MOMENT)


def test_a_plain_date_column_is_the_creation_time_only_beside_text(export, records_of):
    assert records_of(export("id,date,body\n1,2025-03-17 18:04,hi\n"))[0].time == MOMENT
    with pytest.raises(UserError, match="--time COL"):
        records_of(export("id,date,refund\n1,2025-03-17 18:04,yes\n"))


@pytest.mark.parametrize(
    ("id", "problem"),
    [("", "blank"), ("null", "blank"), ("1.23E+18", "rounded"), ("1,23457E+18", "rounded"), ("x" * 501, "not an id")],
)
def test_a_bad_id_is_refused(export, records_of, id, problem):
    with pytest.raises(UserError, match=f"row 3, column 'id': .* {problem}"):
        records_of(export(f"id;body\n12e45;a\n{id};b\n"))


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-17T18:04:00Z",
        "2025-03-17T18:04:00.000+0000",
        " 2025-03-17 19:04:00 ",
        "2025-03-17 19:04:00",
        "2025-03-17 18:04:00 UTC",
        "2025-03-17 13:04:00 -0500",
        "2025/03/17 19:04",
        "20250317T180400Z",
        "20250317190400",
        "17/Mar/25 7:04 PM",
        "17/Mär/25 7:04 PM",
        "17/Mrz/25 19:04",
        "17/mars/25 7:04 PM",
        "17/мар/25 19:04",
        "17/三月/25 7:04 下午",
        "17/3月/25 7:04 午後",
        "2025年3月17日 19:04",
        "2025. 3. 17. 오후 7:04",
        "17 de marzo de 2025 7:04 p. m.",
        "Montag, 17. März 2025 um 19:04 Uhr",
        "3/17/2025 19:04",
        "3/17/25, 7:04\u202fPM",
        "17.03.2025 19:04:00",
        "17 Mar 2025 - 19:04",
        "March 17th, 2025 at 2:04pm EDT",
        "Mon, 17 Mar 2025 18:04:00 GMT",
        "Mon Mar 17 19:04:00 CET 2025",
        "Mon Mar 17 2025 20:04:00 GMT+0200",
        "45733.794444444",
        "45733,794444444",
        "1742234640",
        "1742234640000",
    ],
)
def test_every_spelling_gives_the_same_moment(times_of, text):
    assert times_of(text, zone="Europe/Berlin") == [MOMENT]


def test_a_date_alone_is_midnight_and_a_blank_is_no_time(times_of):
    midnight = datetime(2025, 7, 1, tzinfo=ZoneInfo("Europe/Berlin"))
    spellings = ["2025-07-01", "1 juil. 2025", "20250701", "45839", "2025/7/1", "", "null"]
    assert times_of(*spellings, zone="Europe/Berlin") == [midnight] * 5 + [None] * 2


@pytest.mark.parametrize(
    "text",
    [
        "soon",
        "1.2.3",
        "2025-02-30",
        "Mar 2025",
        "Mar 17",
        "18:04",
        "12",
        "0",
        "3/17/2025 25:00",
        "3/17/2025 6:04 IST",
        "13/13/2025",
        "2025-17-03",
        "####",
        "9" * 400,
        "3/17/2025 6:04 +9999",
    ],
)
def test_an_unreadable_time_is_refused(times_of, text):
    with pytest.raises(UserError, match=r"row 3, column 'created': .* cannot be read as a time"):
        times_of("2025-01-01", text)


@pytest.mark.parametrize("text", ["0001-01-01T00:00:00Z", "9999-12-31", "1970-01-01 00:00", "17 Mar 1900", "19000317"])
def test_a_placeholder_is_called_out_of_range(times_of, text):
    with pytest.raises(UserError, match=r"row 2, column 'created': .* out of range: .* 1971 to 2099"):
        times_of(text)


@pytest.mark.parametrize(("last", "month"), [("17/3/2025", 4), ("3/17/2025", 3)])
def test_the_last_row_can_settle_the_order(times_of, last, month):
    assert times_of(*["3/4/2025"] * 5000, last)[0].month == month


def test_an_order_that_the_column_cannot_settle_needs_the_flag(times_of):
    with pytest.raises(UserError, match=r"row 3, column 'created': '03.04.2025' .* --date-order dmy\|mdy"):
        times_of("01.01.2025", "03.04.2025")
    assert [times_of("03.04.2025", date_order=order)[0].month for order in ("dmy", "mdy")] == [4, 3]


def test_two_orders_in_one_column_are_refused(times_of):
    with pytest.raises(UserError, match=r"row 3.* another order than '17/3/2025' in row 2"):
        times_of("17/3/2025", "3/17/2025")
    with pytest.raises(UserError, match="another order than --date-order dmy"):
        times_of("3/17/2025", date_order="dmy")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.datetimes(datetime(2002, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(
        ["%d/%b/%y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S", "%d/%m/%y %I:%M:%S.%f%p", "%Y/%m/%d %H:%M:%S", "epoch ms"]
    ),
)
def test_a_written_time_is_read_back(moment, spelling):
    moment = moment if "%f" in spelling else moment.replace(microsecond=0)
    text = f"{moment.timestamp():.0f}000" if spelling == "epoch ms" else moment.strftime(spelling)
    assert TimeReader(ZoneInfo("UTC"), lambda: "dmy").read(text) == moment


def test_a_made_id_depends_on_what_a_ticket_says_and_when_but_not_on_how_that_is_saved(export):
    rows = ["2025-03-17 18:04;Café  shut", "17.03.2025 18:04;Cafe\u0301\xa0shut ", "2025-03-18 18:04;Café shut"]
    with open_table(export("\n".join(["created;body", *rows]))) as table:
        layout = Layout(None, "created", id_from=("body",))
        first, same, other = (each.id for each in read_records(table, layout, [], TimeRules(ZoneInfo("Asia/Tokyo"))))
    assert first == same != other


def test_the_update_times_can_settle_the_order_and_a_bad_one_stops_nothing(export, records_of):
    records = records_of(export("id,created,updated\n1,03/04/2025,17/04/2025\n2,03/04/2025,never\n"))
    assert [(each.time.month, each.update_time and each.update_time.day) for each in records] == [(4, 17), (4, None)]
