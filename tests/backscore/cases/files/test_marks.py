import pytest

from backscore.cases.files.marks import comment_markers, mark_of
from backscore.cases.files.profiles import Profile


@pytest.mark.parametrize(
    ("column", "cells", "marks"),
    [
        ("public", ["TRUE", "FALSE", ""], [None, "private", None]),
        ("IsPublished", ["1", ""], [None, "private"]),
        ("Is Private", ["no", "yes"], [None, "private"]),
        ("element", ["comments", "work_notes"], [None, "private"]),
        ("Visibility", ["Public", "Internal only"], [None, "private"]),
        ("Art", ["Reply", "Internal note"], [None, "private"]),
        ("incoming", ["true", "false"], [None, "agent"]),
        ("author.type", ["user", "admin"], [None, "agent"]),
        ("customer_type", ["Business", "Private"], [None, None]),
        ("type", ["International", "Notebook"], [None, None]),
    ],
)
def test_help_desks_ways_to_mark_a_comment(column, cells, marks):
    markers = comment_markers({column: Profile(column, cells)})
    assert [mark_of(markers, [cell] * len(markers)) for cell in cells] == marks
