"""Wraps a plain message as a mail program would send it: with markup, a signature, a footer and quoted history."""

import html
import random
import textwrap
from collections.abc import Sequence

FOOTER = (
    "This message and its attachments are meant only for the person named above and may be confidential. If it "
    "reached you by mistake, please tell the sender and delete it. Example Ltd takes no responsibility for changes "
    "made to it after it was sent."
)

_SIGNATURES = ("", "Thanks,\nA. Customer", "Kind regards,\nA. Customer\nExample Ltd", "Sent from my iPhone")
_EARLIER_MESSAGES = (
    "Thank you for getting in touch. We have your message, and one of our team will answer within two working days. "
    "In the meantime, our help pages explain delivery times, returns and how to get a refund.",
    "We are sorry to hear that. Could you send us your order number and a photo of the label on the box? We can "
    "then offer you a replacement or your money back.",
    "I placed an order with you last month and wrote to you about it once before. Could someone have a look at my "
    "account and tell me where things stand?",
    "We have passed your question to the warehouse, and will write again as soon as they have answered. You do not "
    "need to do anything for now.",
)
_SUPPORT = "Example Support <support@example.com>"
_CUSTOMER = "A. Customer <customer@example.org>"
_ATTRIBUTIONS = (
    "On Mon, Mar {day}, 2025 at 9:{minute} AM {sender} wrote:",
    "On {day} Mar 2025, at 09:{minute}, {sender} wrote:",
    "Am {day}.03.2025 um 09:{minute} schrieb {sender}:",
    "Le {day} mars 2025 à 09:{minute}, {sender} a écrit :",
)
_HEADERS = "From: {sender}\nSent: {day} March 2025 09:{minute}\nTo: {recipient}\nSubject: RE: Your order"
_STYLE = "<style>p.MsoNormal {margin: 0cm; font-size: 11pt; font-family: Calibri, sans-serif} a {color: blue}</style>"
_PIXEL = '<img width="1" height="1" src="https://track.example.com/open?message={number}">'


def as_email(message: str, chance: random.Random, *, earlier: int | None = None) -> str:
    """The message as plain or HTML email, above `earlier` quoted messages (by default none to three)."""
    count = chance.choice((0, 0, 1, 2, 3)) if earlier is None else earlier
    signature, footer = chance.choice(_SIGNATURES), FOOTER if chance.random() < 0.15 else ""
    written = "\n\n".join(filter(None, (message, signature, footer)))
    uses_headers = chance.random() < 0.4
    history = _history(count, _HEADERS if uses_headers else chance.choice(_ATTRIBUTIONS), chance)
    if chance.random() < 0.4:
        return _plain(written, history, marks_quotes=not uses_headers)
    body = _html(written, history, marks_quotes=not uses_headers) + _PIXEL.format(number=chance.randrange(10**12))
    return f"<html><head>{_STYLE}</head><body>{body}</body></html>"


def _history(count: int, form: str, chance: random.Random) -> list[tuple[str, str]]:
    """Each earlier message with the lines that introduce it, newest first."""
    history = []
    for turn in range(count):
        sender, recipient = (_CUSTOMER, _SUPPORT) if turn % 2 else (_SUPPORT, _CUSTOMER)
        opening = form.format(sender=sender, recipient=recipient, day=max(20 - turn, 1), minute=chance.randint(10, 59))
        name = sender.partition(" <")[0]
        history.append((opening, f"Hello,\n\n{chance.choice(_EARLIER_MESSAGES)}\n\nKind regards,\n{name}"))
    return history


def _plain(written: str, history: Sequence[tuple[str, str]], *, marks_quotes: bool) -> str:
    if not history:
        return written
    (opening, message), *older = history
    wrapped = "\n".join(textwrap.fill(line, 72) for line in message.split("\n"))
    quoted = _plain(wrapped, older, marks_quotes=marks_quotes)
    if marks_quotes:
        return f"{written}\n\n{opening}\n" + textwrap.indent(quoted, "> ", lambda _: True)
    return f"{written}\n\n{'_' * 32}\n{opening}\n\n{quoted}"


def _html(written: str, history: Sequence[tuple[str, str]], *, marks_quotes: bool) -> str:
    body = "".join(f'<p class="MsoNormal">{_lines(paragraph)}</p>' for paragraph in written.split("\n\n"))
    if not history:
        return body
    (opening, message), *older = history
    quoted = _html(message, older, marks_quotes=marks_quotes)
    if marks_quotes:
        style = "margin: 0 0 0 0.8ex; border-left: 1px solid #ccc; padding-left: 1ex"
        return f'{body}<div>{_lines(opening)}</div><blockquote type="cite" style="{style}">{quoted}</blockquote>'
    return f'{body}<hr style="display: inline-block; width: 98%"><div>{_lines(opening)}</div>{quoted}'


def _lines(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")
