"""`labels export --for-finetuning`, and the models that come after it."""

import json

import pytest

from tests.site import INSTRUCTIONS, tickets


def export(site):
    site.cli("labels", "export", "--for-finetuning", "-o", "examples.jsonl")
    return [json.loads(line) for line in (site.folder / "examples.jsonl").read_text().splitlines()]


def fitted_on(site):
    return site.value("select fit_count from backscore.maps order by version desc limit 1")


def test_it_writes_half_of_the_distinct_first_texts_before_the_cutoff_and_opens_them(site):
    rows = tickets(400)
    site.load(rows + [row | {"id": f"again {row['id']}"} for row in rows])
    site.submit("t0", "edited after resolution")
    lines = export(site)
    allowed = {row["body"]: bool(row["refund"]) for row in rows[:320]}
    assert len({line["state"] for line in lines}) == len(lines) == 160
    assert all(line["answers"]["refund"] is allowed[line["state"]] for line in lines)
    assert lines[0]["questions"] == {"refund": {"type": "noul", "instructions": INSTRUCTIONS}}
    assert site.value("select count(*) from backscore.opened") == 160
    assert (site.folder / "examples.jsonl").stat().st_mode & 0o077 == 0
    assert export(site) == lines


@pytest.mark.parametrize(
    ("settings", "answers"),
    [
        ({"type": "choice", "options": ["low", "high"]}, {"low", "high"}),
        ({"type": "score", "levels": ["low", "high"]}, {0, 1}),
    ],
)
def test_an_option_goes_by_its_name_and_a_level_by_its_index(site, settings, answers):
    site.configure(refund=settings)
    site.load([row | {"refund": ["low", "high"][row["refund"]]} for row in tickets(200)])
    assert {json.dumps(line["answers"]["refund"]) for line in export(site)} == set(map(json.dumps, answers))


def test_too_few_labels_leave_no_file_and_no_mark(site):
    site.load(tickets(150))
    assert "has 120 labelled tickets" in site.refused("labels", "export", "--for-finetuning", "-o", "examples.jsonl")
    assert not (site.folder / "examples.jsonl").exists()
    assert site.value("select count(*) from backscore.finetuning_case") == 0


def test_a_later_model_is_neither_compared_nor_fitted_on_them_unless_the_user_says_so(site):
    rows = tickets(400)
    site.load(rows)
    site.settle()
    examples = {line["state"] for line in export(site)}
    # Near-duplicates that come later stay out too, also when the exported case has lost its label or is erased.
    late = [row | {"id": f"late {row['id']}", "body": f"{row['body']} 7"} for row in rows if row["body"] in examples]
    site.load(late[:10], name="late.csv")
    site.label(late[0]["id"].removeprefix("late "), None)
    site.configure(refund={"refit": {"cutoff": rows[320]["created_at"]}})
    site.apply()
    site.settle()
    assert site.cli("compare", "--instructions", "Money?", "--json").json()["cases"] == 320

    site.ardana.reset_stats()
    result = site.cli("compare", "--model", "decider:4b", "--json").json()
    assert (result["cases"], result["finetuning_left_out"]) == (160, 160)
    assert not {text.removesuffix(" 7") for text in site.asked()} & examples
    site.apply(ardana={"model": "decider:4b"})
    site.settle()
    assert fitted_on(site) == 160

    assert "has not met" in site.refused("not-finetuned", "decider:9b")
    site.cli("not-finetuned", "decider:4b")
    site.settle()
    assert fitted_on(site) == 320
    assert site.cli("compare", "--model", "decider:0.8b", "--not-finetuned", "--json").json()["cases"] == 320


def test_they_stay_out_of_another_questions_release(site):
    rows = tickets(400)
    urgent = {"instructions": "Urgent?", "fields": ["body"], "refit": {"cutoff": rows[200]["created_at"]}}
    site.configure(questions={"urgent": urgent})
    site.load([row | {"urgent": row["refund"]} for row in rows])
    site.score()
    site.cli("labels", "export", "refund", "--for-finetuning", "-o", "examples.jsonl")
    examples = (site.folder / "examples.jsonl").read_text()
    site.apply(ardana={"model": "decider:4b"})
    site.settle()
    unseen = [row for row in rows[200:] if row["body"] not in examples]
    assert site.cli("release", "urgent", "--json").json()["test_count"] == len(unseen) < 160
