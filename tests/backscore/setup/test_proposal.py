"""`init FILE`, and then the import that it suggests."""

import re
import shlex
import tomllib

import pytest
import xlsxwriter

from backscore.setup.config import read_settings
from tests.site import words


def init(site, name, content=None):
    """Runs `init` and each import that it suggests. Returns what `init` said and the section [cases]."""
    if content:
        (site.folder / name).write_text(content)
    (site.folder / "backscore.toml").unlink()
    said = site.cli("init", name).out
    for step in re.findall(r"^  backscore (import .*)", said, re.MULTILINE):
        site.cli(*shlex.split(step))
    return said, tomllib.loads((site.folder / "backscore.toml").read_text())["cases"]


def cases(site):
    return dict(site.sql("select case_id, to_char(created_at at time zone 'UTC', 'MM-DD') from backscore.ticket"))


def test_the_template_prepares_email_and_each_of_its_examples_is_a_valid_setting(site):
    config = site.folder / "backscore.toml"
    config.unlink()
    site.cli("init")
    question = read_settings(config).questions["refund"]
    assert (question.preprocessing, question.max_chars, question.learn) == ("email-v1", 4000, False)
    config.write_text(re.sub(r"^# (?=\[|\w+ = )", "", config.read_text(), flags=re.MULTILINE))
    settings = read_settings(config)
    assert (settings.questions["refund"].act.precision, settings.notify.backlog) == (0.9, False)


def test_unknown_names_and_an_open_date_order_are_kept_so_that_later_imports_need_no_flags(site):
    header = "Viite;Luotu;Suljettu;Kuvaus\n"
    said, kept = init(site, "a.csv", header + "".join(f"A{n};0{n}/03/2026;09/03/2026;{words(n)}\n" for n in (1, 2)))
    assert kept == {"id": "Viite", "time": "Luotu", "date_order": "dmy"}
    assert "03/04 is read as 3 April" in said
    (site.folder / "b.csv").write_text(header + f"A3;01/04/2026;;{words(3)}\n")
    site.cli("import", "b.csv")
    site.load([{"id": "A1", "refund": "yes"}], name="sheet.csv")
    assert cases(site) == {"A1": "03-01", "A2": "03-02", "A3": "04-01"}


def test_a_table_of_comments_is_read_by_its_ticket_ids(site):
    rows = [(1, 7, "false", "Watch this one"), (2, 7, "true", "Money back please"), (3, 7, "true", "Thanks bye")]
    content = "id,ticket_id,public,body\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    assert init(site, "comments.csv", content)[1] == {"id": "ticket_id", "rows": "comments"}
    assert site.sql("select fields from backscore.revision") == [({"body": "Money back please"},)]


def test_a_mailboxs_replies_belong_to_their_first_message(site):
    mail = (
        "From a@example.com Mon Mar 10 09:15:00 2025\nMessage-ID: <{}@x>\nDate: {} Mar 2025 09:15 +0000\n{}\n\n{}\n\n"
    )
    parts = [("a", 10, "Subject: Hi", words(1)), ("b", 11, "Subject: Ho", words(2))]
    init(
        site,
        "inbox",
        "".join(mail.format(*each) for each in [*parts, ("c", 12, "In-Reply-To: <a@x>", f"Thanks\n> {words(1)}")]),
    )
    assert cases(site) == {"a@x": "03-10", "b@x": "03-11"}


def test_each_sheet_of_tickets_gets_its_own_import(site):
    with xlsxwriter.Workbook(site.folder / "two.xlsx") as book:
        for id, name in enumerate(["Last year", "This year"]):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["id", "subject"]), sheet.write_row(1, 0, [id, words(id)])
    init(site, "two.xlsx")
    assert set(cases(site)) == {"0", "1"}
    assert "--sheet 'Last year'" in site.refused("import", "two.xlsx")


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("text,Muistutus\nMy parcel never came,2026-01-01\nIt is broken,\n", {"id_from": ["text"], "time": "none"}),
        ("id,body,refund\n1,My parcel never came,12.50\n", {}),
    ],
    ids=["no id and no creation time", "a column that is named as the question"],
)
def test_the_suggested_import_works(site, content, kept):
    assert init(site, "a.csv", content)[1] == kept
    assert len(cases(site)) == content.count("\n") - 1


@pytest.mark.parametrize(
    ("content", "message"),
    [("id,status\n1,open\n", "No column plainly holds"), ("id,body\n1,text\n,text\n", "row 3, column 'id'")],
)
def test_no_import_is_suggested_that_would_fail(site, content, message):
    said, _ = init(site, "a.csv", content)
    assert message in said
    assert "backscore import" not in said
