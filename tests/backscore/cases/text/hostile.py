"""Inputs of any size that make a careless parser slow, for the tests and the benchmark."""

UNITS = (
    *(" ", "\n", "\r", "\t", "\xa0", "\u200c", "a", "1", "-", "_", "*", ">", "> ", "<", "&", "[", "(", ":", "@", "é"),
    *("On ", "On 1 ", "On 3 May 2025 at 10:15 a@b ", "On 3 May 2025 at 10:15\n", "wrote:\n", "1.1.2025 a <a@b>\n"),
    *(
        "On 3 May 2025, 10:15, A <a@b.c> wrote:\n> a\nb\n",
        "On 3 May 2025, 10:15, A <a@b.c> wrote: ",
        "> a\n\n",
        "> a\nb:\n",
    ),
    *("From: a\n", "From: a ", "From: a@b\nCc: a@b\n", "Cc: a@b\n", "From: a\nTo: b\nDate: 2025\nSubject: c\n\n"),
    *(
        "---- ",
        "----a",
        "--\n",
        "see ",
        "reply ",
        "antwort ",
        "-- reply ",
        "Forwarded message\n",
        "Original message\n>\n",
    ),
    *("<div>", "<div>a", "<b><div></b>", "</span>", "<div></span>", "<a ", "<a b='", "<!--", "<![", "<?", "<br>", "<p"),
    *("<blockquote>a", "<table><tr><td>", "<style>", "<div style='display:none'>", "&amp;", "&lt;p&gt;", "&#1"),
    *(
        "http://",
        "http://a/?",
        "a<http://",
        "](http://",
        "![",
        "![](",
        "[cid:",
        "data:",
        "data:a/b;base64,",
        "a.",
        "a@",
    ),
    *('{"a":', '{"body":"a"},', "{'body':'a'},", "1+", "\\"),
)
OPENINGS = ("Hello\n", "<div>", '[{"body":"a"},', "[{'a':")


def hostile_texts(size):
    for opening in OPENINGS:
        for unit in UNITS:
            yield f"{opening!r} then {unit!r}", opening + unit * (size // len(unit)) + ":"
