"""Exports in other languages and shapes, from `init` to what is stored."""

from email.message import EmailMessage

import pytest

COMPLAINT = "My kettle arrived broken and I want my money back"


def imported(site, *files):
    (site.folder / "backscore.toml").unlink()
    for name, content in files:
        (site.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    site.cli("init", files[0][0])
    said = "".join(site.cli("import", name).out for name, _ in files)
    stored = site.sql(
        "select fields from backscore.ticket t join backscore.revision on (key, t.revision) = (case_key, number)"
    )
    return said, [list(row.fields.values()) for row in stored]


@pytest.mark.parametrize(
    ("column", "private", "public"),
    [("Öffentlich", "FALSCH", "WAHR"), ("ticket_comment_type", "Private", "Public"), ("Prywatny", "Tak", "Nie")],
)
def test_private_notes_stay_out_and_the_summary_names_their_column(site, column, private, public):
    rows = f"1,2025-03-10 09:00,{private},Suspect fraud here\n1,2025-03-10 09:30,{public},{COMPLAINT}\n"
    said, stored = imported(site, ("comments.csv", f"ticket_id,created_at,{column},body\n{rows}"))
    assert stored == [[COMPLAINT]]
    assert f"known by '{column}'" in said


def test_rows_that_differ_only_in_their_update_time_are_versions(site):
    rows = "".join(f"{n},2025-03-10,2025-03-10,{COMPLAINT}\n{n},2025-03-10,2025-03-11,[redacted]\n" for n in range(4))
    assert imported(site, ("all.csv", f"id,created_at,updated_at,body\n{rows}"))[1] == [["[redacted]"]] * 4


def test_an_older_export_is_known_by_a_word_for_its_update_time(site):
    header = "id;Skapad;Senast uppdaterad;body\n1;2025-03-10 09:00"
    _, stored = imported(
        site, ("new.csv", f"{header};2025-05-01 09:00;New\n"), ("old.csv", f"{header};2025-04-01 09:00;Old\n")
    )
    assert stored == [["New"]]


def test_of_two_unknown_columns_of_prose_the_first_is_the_customers(site):
    answer = "Thank you for writing to us. Your money is on its way and will reach you within two days"
    rows = "".join(f"{n},{COMPLAINT} {n},{answer} {n}\n" for n in range(3))
    assert imported(site, ("all.csv", f"id,Viesti,Vastaus\n{rows}"))[1][0] == [f"{COMPLAINT} 0"]


def test_a_mail_keeps_the_text_after_an_inline_photo_and_a_sign_that_its_charset_lacks(site):
    mail = EmailMessage()
    mail["Subject"], mail["Message-ID"] = "Lid", "<1@example.org>"
    mail.set_content("Here is a photo:")
    mail.add_attachment(b"photo", "image", "png", disposition="inline")
    mail.add_attachment(
        b"I want my 20 \x80 back.", "text", "plain", disposition="inline", params={"charset": "iso-8859-1"}
    )
    _, [fields] = imported(site, ("mail.eml", mail.as_bytes()))
    assert "Here is a photo:\n\nI want my 20 € back." in fields
