# ruff: noqa: RUF001

import pytest

from tests.backscore.cases.text.test_history import WROTE
from tests.backscore.cases.text.test_preparing import sent

ATTRIBUTION = WROTE.replace("<", "&lt;").replace(">", "&gt;")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<div style="font: 13px Arial"><div>It jams.&nbsp;</div><div><br></div></div>', "It jams."),
        ("<html><head><title>Mail</title><style>p {}</style></head><body>Hi<script>x()</script></body></html>", "Hi"),
        ('<?xml version="1.0" encoding="UTF-8"?>\n<html><body>Grüße</body></html>', "Grüße"),
        ('<meta charset="koi8-r"><p>Grüße 退款 👍</p>', "Grüße 退款 👍"),
        ("<!--[if mso]><xml><o:Settings>96</o:Settings></xml><![endif]--><p>Hi<o:p></o:p></p>", "Hi"),
        ("<html><head><style>p {}</style><p>No head end", "No head end"),
        ('<div style="display: none">Preview</div><p>Re<b>fund</b>\n please</p>', "Refund please"),
        ("<table><tr><td>Order</td><td>7</td></tr><tr><td>Wish<td>Refund</table>", "Order 7\nWish Refund"),
        ("<ul><li>One<li>Two</ul><pre>a\nb</pre>", "One\nTwo\n\na\nb"),
        ("Hello<br>Refund please", "Hello\nRefund please"),
        ("Hello,\n<br>\nRefund please<br>\n<div>Jo</div>", "Hello,\nRefund please\nJo"),
        ("&lt;p&gt;Refund &amp;amp; cancel&lt;/p&gt;", "Refund & cancel"),
        ("<p>Write to <jo@example.org> if 3 < 5 or a<b</p>", "Write to <jo@example.org> if 3 < 5 or a<b"),
        ("<p>Use &lt;div&gt; here</p>", "Use <div> here"),
        (
            '<p>See <a href="https://track.example.com/c?u=1">my order</a><img alt="logo" src="cid:1"></p>',
            "See my order",
        ),
        ("<html><body>Before</body></html>After", "Before\nAfter"),
        ("<div>" * 5000 + "Deep" + "</span>" * 5000, "Deep"),
        ("<p>It says</p><blockquote>Card declined</blockquote>", "It says\n\n> Card declined"),
        ('<p>Yes</p><blockquote type="cite">Refund?</blockquote>', "Yes"),
        (
            f'<div>Hi</div><div class="gmail_quote"><div>{ATTRIBUTION}</div><blockquote class="gmail_quote">Which?'
            '</blockquote><div>The red one</div><blockquote class="gmail_quote">Thanks</blockquote></div>',
            "Hi\n\nThe red one",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_html_becomes_what_a_reader_sees(html, text):
    assert sent(html) == text


@pytest.mark.parametrize(
    "text",
    [
        "If a < b and c > d it fails",
        "<jo@example.org> cannot sign in",
        "The mail says Dear <name>, and <b> is never closed",
        "How do I write <b>bold</b> text?",
        "Why is there a <br> in my invoice?",
        "My page breaks.\n\n<div id=chat>\n<script src=chat.js></script>\n</div>\n\nWhat is wrong?",
        "I added <script>start()</script> and <style>p {}</style> to no effect",
        "<Error><Code>AccessDenied</Code></Error>",
        "R&D at AT&T: see https://example.com/faq?id=7&copy=1",
        "می\u200cخواهم 👩\u200d💻",
    ],
)
def test_plain_text_is_not_html(text):
    assert sent(text) == text


@pytest.mark.parametrize(
    "clutter",
    [
        " [cid:image001.png@01DB.5A]",
        " [image: logo.png]",
        "\n![](data:image/png;base64,iVBORw0KGgo=)",
        " data:image/png;base64," + "AAAA" * 50_000,
        "<https://track.example.com/c?u=1>",
        " \u200c \u200c\xa0\ufeff",
    ],
    ids=lambda value: value[:20],
)
def test_images_link_targets_and_padding_go(clutter):
    assert sent(f"Refund please{clutter}") == "Refund please"


def test_a_tracking_link_keeps_only_where_it_leads():
    assert sent("See https://example.com/lamp?utm_source=mail&id=7 now") == "See https://example.com/lamp now"
    assert sent(f"请看https://t.example.com/{'x' * 200}然后退款") == "请看https://t.example.com然后退款"
