# ruff: noqa: RUF001

import textwrap

import pytest

from tests.backscore.cases.text import public_replies
from tests.backscore.cases.text.test_preparing import sent

WROTE = "On Mon, Mar 3, 2025 at 9:15 AM Support <help@example.com> wrote:"
HEADERS = "From: Support <help@example.com>\nSent: Monday, March 3, 2025 9:15 AM\nTo: Jo\nSubject: Your order"

SEAMS = [
    WROTE,
    "On Mon, Mar 3, 2025 at 9:15 AM Support <\nhelp@example.com> wrote:",
    "On Mar 3, 2025, at 9:15 AM, Support\n<help@example.com>\nwrote:",
    "---- On Mon, 03 Mar 2025 09:15:00 +0100 help@example.com wrote ----",
    "Am Mo., 3. März 2025 um 09:15 Uhr schrieb Support <help@example.com>:",
    "Support <help@example.com> schrieb am Mo., 3. März 2025, 09:15:",
    "Example Support <help@example.com> schrieb am Mo., 3.\nMärz 2025 um 09:15 Uhr:",
    "Le lun. 3 mars 2025 à 09:15, Support <help@example.com> a écrit\xa0:",
    "El lun, 3 mar 2025 a las 9:15, Soporte (<help@example.com>) escribió:",
    "Em seg., 3 de mar. de 2025 às 09:15, Suporte <help@example.com>\nescreveu:",
    "Support <help@example.com> escreveu no dia segunda, 3/03/2025 à(s) 09:15:",
    "Il giorno lun 3 mar 2025 alle ore 09:15 Support <help@example.com> ha scritto:",
    "Op 3 mrt 2025 om 09:15 heeft Support <help@example.com> het volgende geschreven:",
    "man. 3. mar. 2025 kl. 09.15 skrev Support <help@example.com>:",
    "ma 3.3.2025 klo 9.15 Support (help@example.com) kirjoitti:",
    "pon., 3 mar 2025 o 09:15 Support <help@example.com> napisał(a):",
    "Wiadomość napisana przez Support <help@example.com> w dniu 03.03.2025, o godz. 09:15:",
    "po 3. 3. 2025 v 9:15 odesílatel Support <help@example.com> napsal:",
    "Support <help@example.com> ezt írta (időpont: 2025. márc. 3., H, 9:15):",
    "Support <help@example.com>, 3 Mar 2025 Pzt, 09:15 tarihinde şunu yazdı:",
    "пн, 3 мар. 2025 в 09:15, Support <help@example.com>:",
    "Στις Δευ 3 Μαρ 2025 στις 9:15 π.μ., Support <help@example.com> έγραψε:",
    "2025年3月3日(月) 9:15 Support <help@example.com>:",
    "2025/03/03 9:15、Support <help@example.com>のメール:",
    "Support <help@example.com> 于2025年3月3日周一 09:15写道\uff1a",
    '在 2025-03-03 09:15:00\uff0c"Support" <help@example.com> 写道\uff1a',
    "2025년 3월 3일 (월) 오전 9:15, Support <help@example.com>님이 작성:",
    "Vào Th 2, 3 thg 3, 2025 vào lúc 09:15 Support <help@example.com> đã viết:",
    "Pada tanggal Sen, 3 Mar 2025 pukul 09.15 Support <help@example.com> menulis:",
    "\u202bبتاريخ 3 مارس 2025 في 9:15، كتب Support <help@example.com>:\u202c",
    "في الاثنين، 3 مارس 2025 في 9:15 تمت كتابة ما يلي بواسطة Support <help@example.com>:",
    "-----Original Message-----",
    "-------- Ursprüngliche Nachricht --------",
    "##- Please type your reply above this line -##",
    f"{'_' * 32}\n{HEADERS}",
    "Von: Support\nGesendet: Montag, 3. März 2025 09:15\nAn: Jo\nBetreff: AW: Bestellung",
    "*De :* Support\n*Envoyé :* lundi 3 mars 2025 09:15\n*À :* Jo\n*Objet :* Commande",
    "发件人\uff1aSupport\n发送时间\uff1a2025年3月3日 9:15\n收件人\uff1aJo\n主题\uff1a订单",
]


@pytest.mark.parametrize("seam", SEAMS)
@pytest.mark.parametrize("marks", ["", "> "])
def test_history_goes(seam, marks):
    assert (
        sent(f"2 lamps are broken\n{seam}\n\n{marks}Shall we refund you?\n{marks}\n{marks}Support")
        == "2 lamps are broken"
    )


@pytest.mark.parametrize("seam", [WROTE, "-----Original Message-----", HEADERS])
def test_history_goes_from_an_email_that_an_export_put_on_one_line(seam):
    assert (
        sent(" ".join(f"On Monday it broke. {seam} Shall we refund you? {seam} Hello".split())) == "On Monday it broke."
    )


@pytest.mark.parametrize(
    "text",
    [
        "On Monday I wrote:\nPlease cancel\nand nobody answered.",
        "Hello\nOn 3 March 2025 at 10:15 your agent wrote:\nWe will refund you\nBut nothing came.",
        "Hello\nOn 3 March 2025 Jo wrote:\nWe will refund you\nBut nothing came.",
        'Hello\nOn 3 March 2025 at 10:15 Jo wrote:\n"We will refund you"\nBut nothing came.',
        "Hello\nOn 3 March 2025 at 10:15 I wrote to Support <help@example.com>:\nPlease cancel\nNobody answered.",
        f'It says "{WROTE} We will refund you" but nothing came.',
        "Hallo\nAm 3.3.2025 um 10:15 habe ich geschrieben:\nBitte stornieren",
        "Hola\nEl 3 de marzo de 2025 a las 10:15 su agente me escribió:\nque me devolverían el dinero",
        "Please rebook\nFrom: London\nTo: Paris\nDate: 3 March 2025 10:15\nand refund the seat.",
        "New message\n\nFrom: jo@example.org\nDate: 3 March 2025\nSubject: Refund\n\nIt broke.",
        "New request\nOriginal message:\nIt broke.",
        "Mail bounces\n2025-03-03 10:15:00 rejected for <jo@example.org>\nPlease fix it.",
        "Hello\n2025-03-03 10:15 job failed:\n> out of memory",
        "I get this error:\n\n> Card declined\n>\n> Dear customer,",
        "The build stops\n\n> npm run build\n> tsc",
        "> 50 users cannot sign in\nand 3 < 5",
        "Python says\n>>> 1 / 0",
        "It broke\n--\nP.S. I want a refund",
        "Sent from my iPhone, the message never arrives",
        "Sent from my iPhone",
    ],
)
def test_what_only_looks_like_history_stays(text):
    assert sent(text) == text


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (f"Hi\n{WROTE}\n> Which lamp?\nThe red one\n> Refund?\n\nYes\n\n> Thanks", "Hi\n\nThe red one\n\nYes"),
        (f"{WROTE}\n> Refund?\n\nYes please", "Yes please"),
        (f"Hi Jo,\n{WROTE}\nRefund?\n\nYes please", "Hi Jo,\n\nRefund?\n\nYes please"),
        (f"> {WROTE}\n> Refund?\nYes please", "Yes please"),
        (f"{WROTE}\n> Refund please\n>> Hello", "Refund please\nHello"),
        ("> Refund please", "Refund please"),
        (f"Sent from my iPhone\n\n{WROTE}\nRefund please", "Refund please"),
        (f"{HEADERS}\n\nRefund please\n\n{HEADERS}\n\nHello", "Your order\n\nRefund please"),
        (f"My answers are below.\n{HEADERS}\n\nRefund? Yes", "My answers are below.\n\nYour order\n\nRefund? Yes"),
        (f"Antworten in rot\n{WROTE}\n> Erstattung? Ja", "Antworten in rot\n\nErstattung? Ja"),
        (f"This is what I got:\n{HEADERS}\n\nDeclined", "This is what I got:\n\nYour order\n\nDeclined"),
        ("Yes\n\n> Dear Jo,\n> Shall we refund you?", "Yes"),
        ("Yes\n\n> Shall we refund you?\n>\n> We can do that today.\n> Just say so.", "Yes"),
        (f"Yes\r\n\r\n{WROTE}\r\n&gt; Refund?\r\n", "Yes"),
    ],
)
def test_the_writers_words_are_found_wherever_they_stand(text, written):
    assert sent(text) == written


@pytest.mark.parametrize(
    ("subject", "notice"),
    [
        ("", "---------- Forwarded message ---------"),
        ("", "Begin forwarded message:\n"),
        ("", "Anfang der weitergeleiteten Nachricht:\n"),
        ("", "-------- Message transféré --------"),
        ("FW: Lamp", ""),
        ("[EXT] WG: Lampe", "-----Ursprüngliche Nachricht-----"),
    ],
)
def test_a_forwarded_message_keeps_its_content(subject, notice):
    text = sent(f"Can you help?\n\n{notice}\n{HEADERS}\n\nRefund please", subject)
    assert text == f"{subject}\n\nCan you help?\n\nYour order\n\nRefund please".strip()


@pytest.mark.parametrize(
    ("notice", "marks"),
    [("--- Plusendita mesaĝo ---", ""), ("Plusendita mesaĝo:", "> "), ("\nBegin forwarded message:", "> ")],
)
def test_a_forward_that_is_quoted_or_in_an_unknown_language_keeps_its_content(notice, marks):
    forward = textwrap.indent(f"{notice}\n\n{HEADERS}\n\nRefund please", marks, lambda _: True)
    assert sent(f"Can you help?\n\n{forward}").endswith("Refund please")


@public_replies.needed
def test_the_replies_of_six_public_parsers():
    verdicts = {reply.name: reply.verdict(sent(reply.text)) for reply in public_replies.replies()}
    assert list(verdicts.values()).count("right") >= 0.9 * len(verdicts)
    # Only a subject, which this file lacks, tells Outlook's forwards from its replies.
    lost = [name for name, verdict in verdicts.items() if verdict == "lost words"]
    assert lost == ["closeio+quotequail/tests/files/outlook_forward.html"]
