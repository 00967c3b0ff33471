"""Mistakes in a question's settings."""

import pytest
import tomlkit

from backscore.core.errors import UserError
from backscore.setup.config import read_settings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"act": {}}, "state one goal"),
        ({"act": {"precision": 0.9, "threshold": 0.5}}, "state one goal"),
        ({"act": {"cost_fp": 1}}, "both cost_fp = 1 and cost_fn = 5"),
        ({"act": {"precision": 90}}, "for 90%, write 0.9"),
        ({"act": {"precision": "90%"}}, "act.precision: write a number"),
        ({"act": {"threshold": float("nan")}}, "from 0 to 1"),
        ({"act": {"cost_fp": 0, "cost_fn": 0}}, "above 0"),
        ({"act": 0.9}, "act: write a section"),
        ({"type": "rating"}, "type: write 'noul', 'choice' or 'score'"),
        ({"type": "score"}, "2 to 10 levels"),
        ({"type": "score", "levels": 5}, "levels: write a list"),
        ({"type": "score", "levels": [1, 2]}, "levels: write text in quotes"),
        ({"type": "score", "levels": ["low", "low"]}, "listed twice"),
        ({"levels": ["low", "high"]}, 'type = "score"'),
        ({"type": "choice", "options": "a, b"}, "options: write a table"),
        ({"learn": "yes"}, "learn: write true or false"),
        ({"labels": {"yes": [1.5]}}, "labels.yes: write text in quotes"),
        ({"max_chars": 0}, "max_chars: write 1 or more"),
    ],
)
def test_a_bad_question_is_explained_in_plain_words(tmp_path, settings, message):
    path = tmp_path / "backscore.toml"
    path.write_text(tomlkit.dumps({"questions": {"q": {"instructions": "?", "fields": ["body"], **settings}}}))
    with pytest.raises(UserError) as refusal:
        read_settings(path)
    assert message in str(refusal.value)
