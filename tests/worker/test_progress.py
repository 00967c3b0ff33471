"""`progress` keeps running sums. They must agree with counting `scores`, whatever has happened."""

import random
from collections import Counter

import pytest

from tests.standin.scores import hashed_score
from worker.scoring import score_on_a_slot


@pytest.mark.parametrize("seed", range(3))
def test_progress_agrees_with_scores_and_everything_ends_up_rightly_scored(site, seed):
    draw, texts, forgotten = random.Random(seed), {}, set()
    site.apply()

    def submit():
        case_id, text = str(draw.randrange(15)), draw.choice(["", "a", "b", "c", "d", "e", "f"])
        if site.submit(case_id, text, draw.choice([None, "2026-01-01Z"])) != "forgotten":
            texts[case_id] = text

    def forget():
        forgotten.add(case_id := str(draw.randrange(15)))
        site.sql("select backscore.forget(%s)", case_id)
        texts.pop(case_id, None)

    def score_a_little():
        checks = iter(range(draw.randrange(12)))
        score_on_a_slot(site.database, lambda: next(checks, None) is None)

    actions = [
        *[submit] * 12,
        *[score_a_little] * 5,
        *[lambda: texts and site.label(draw.choice(sorted(texts)), draw.choice(["yes", "no", None]))] * 3,
        lambda: texts and site.sql("select backscore.forget_earlier_revisions(%s)", draw.choice(sorted(texts))),
        lambda: draw.random() < 0.4 and forget(),
        lambda: site.apply(refund={"instructions": draw.choice(["A?", "B?", "C?"])}),
        lambda: site.cli("retry"),
        site.settle,
    ]
    for _ in range(100):
        draw.choice(actions)()
        counted, progress = Counter(row.status for row in site.scores().values()), site.progress()
        assert progress[1:4] == (counted["pending"], counted["scored"], counted["failed"])

    site.settle()
    wording = site.settings["questions"]["refund"]["instructions"]
    found = {case_id: row.p_raw if row.status == "scored" else row.status for case_id, row in site.scores().items()}
    assert found == {case_id: hashed_score(text, wording) if text else "failed" for case_id, text in texts.items()}
    assert not forgotten & set(found)
