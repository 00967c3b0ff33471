import mailbox
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

from backscore.core.errors import UserError

SENT = datetime(2025, 3, 10, 8, 15, tzinfo=UTC)


def message(body, subtype="plain", charset="utf-8", **headers):
    mail = EmailMessage()
    for name, value in ({"Date": "Mon, 10 Mar 2025 09:15:00 +0100", "Subject": "Hello"} | headers).items():
        mail[name.replace("_", "-")] = value
    mail.set_content(body, subtype=subtype, charset=charset)
    return mail


def messages():
    first = message(
        "Grüße,\nFrom now on it fails.", charset="iso-8859-1", Subject="Störung", Message_ID="<1@a.example>"
    )
    first.add_alternative("<p>Grüße</p>", subtype="html")
    first.add_attachment("a log", filename="log.txt")
    reply = message("<p>Thanks</p>", "html", Message_ID="<2@a.example>", References="<1@a.example> <x@b.example>")
    return [first, reply]


@pytest.fixture(params=["mbox", "folder"])
def mails(request, tmp_path):
    path = tmp_path / "mail"
    if request.param == "mbox":
        box = mailbox.mbox(path)
        for mail in messages():
            box.add(mail)
        box.close()
    else:
        (path / "refunds").mkdir(parents=True)
        (path / "notes.txt").write_text("no mail")
        for name, mail in zip(["a.eml", "refunds/b.EML"], messages(), strict=True):
            (path / name).write_bytes(mail.as_bytes())
    return path


def test_each_message_is_a_row_with_its_thread(mails, records_of):
    found = [(each.id, each.time, *each.values) for each in records_of(mails, "thread_id", "subject", "body")]
    assert found == [
        ("1@a.example", SENT, "1@a.example", "Störung", "Grüße,\nFrom now on it fails."),
        ("2@a.example", SENT, "1@a.example", "Hello", "<p>Thanks</p>"),
    ]


def test_a_broken_message_is_read_as_far_as_it_goes_and_keeps_its_id(export, records_of):
    content = "Date: 1 Jan 1970 00:00 +0000\nSubject: Käse =?x?q?a?=\nContent-Type: text/plain; charset=x\n\nné\0e\n"
    [record], [again] = (records_of(export(content, name), "subject", "body") for name in ("a.eml", "b.eml"))
    assert (record.id, record.time, record.values) == (again.id, None, ["Käse =?x?q?a?=", "née"])


def test_a_folder_without_mail_is_refused(tmp_path, records_of):
    with pytest.raises(UserError, match=r"no \.eml files"):
        records_of(tmp_path)
