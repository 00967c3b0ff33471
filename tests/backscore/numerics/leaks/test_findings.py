import json
import random
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.leaks import evidence
from backscore.numerics.leaks.findings import audit_columns
from tests import complaints

FILLER = ["please", "help", "my", "account", "order", "today", "again", "thanks", "team", "urgent", "still", "hello"]


def prose(label, chance):
    return " ".join([*chance.choices(FILLER, k=8), "refund" if label == "yes" else "password"])


def noise(label, chance):
    return " ".join(chance.choices(FILLER, k=8))


def sparse(write, share):
    return lambda label, chance: write(label, chance) if chance.random() < share else ""


def only_when_yes(label, chance):
    return noise(label, chance) if label == "yes" else " "


def blank(label, chance):
    return ""


def audit(before, now, *, cases=600, new=200, positive=0.25, seed=0):
    chance = random.Random(seed)
    labels = ["yes" if chance.random() < positive else "no" for _ in range(cases + new)]
    labelled = [before(label, chance) for label in labels[:cases]]
    newest = [now(label, chance) for label in labels[cases:]]
    (result,) = audit_columns({"note": labelled}, labels[:cases], {"note": newest})
    return result


@pytest.mark.parametrize(
    ("before", "now", "finding"),
    [
        pytest.param(prose, blank, "leak", id="late note"),
        pytest.param(prose, sparse(prose, 0.3), "leak", id="some new tickets are already resolved"),
        pytest.param(sparse(prose, 0.15), blank, "leak", id="rare late note"),
        pytest.param(only_when_yes, blank, "leak", id="being filled is the label"),
        pytest.param(sparse(only_when_yes, 0.25), blank, "leak", id="filled for a few of the positives"),
        pytest.param(lambda label, _: "已经退款" if label == "yes" else "重置密码", blank, "leak", id="Chinese"),
        pytest.param(lambda label, _: "1" if label == "yes" else "0", blank, "leak", id="numeric code"),
        pytest.param(lambda *case: "words " * 500 + prose(*case), blank, "leak", id="end of a long thread"),
        pytest.param(prose, prose, "clear", id="honest body"),
        pytest.param(prose, sparse(prose, 0.7), "clear", id="mostly still filled"),
        pytest.param(sparse(prose, 0.2), sparse(prose, 0.2), "clear", id="optional field"),
        pytest.param(noise, blank, "clear", id="late but uninformative"),
        pytest.param(blank, blank, "clear", id="never filled"),
        pytest.param(only_when_yes, only_when_yes, "suspect", id="filled at intake for positives"),
        pytest.param(lambda label, _: label, lambda label, _: label, "suspect", id="copy of the label"),
    ],
)
def test_finding(before, now, finding):
    assert audit(before, now).finding == finding


def test_a_leak_reports_its_figures_and_none_of_the_text():
    result = audit(prose, blank)
    assert (result.column, result.filled_labelled, result.filled_newest) == ("note", 1, 0)
    assert result.auc > 0.99
    assert "100% of labelled cases but 0% of the newest" in result.explanation
    assert "refund" not in json.dumps(asdict(result))


@pytest.mark.parametrize("write", [prose, only_when_yes])
def test_a_hundred_labels_are_enough(write):
    assert audit(write, blank, cases=100, positive=0.1).finding == "leak"


def test_nothing_is_a_leak_without_new_tickets():
    result = audit(prose, blank, new=0)
    assert (result.finding, result.filled_newest) == ("clear", None)
    assert "no unlabelled cases" in result.explanation


def test_a_few_new_tickets_that_skip_an_optional_field_are_no_leak():
    assert audit(sparse(prose, 0.3), blank, new=4).finding == "clear"


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10_000), st.floats(0.02, 1), st.integers(40, 400))
def test_a_field_as_sparse_as_ever_is_no_leak(seed, share, cases):
    assert audit(sparse(prose, share), sparse(prose, share), cases=cases, seed=seed).finding != "leak"


@pytest.mark.parametrize("labels", [[], ["yes"] * 50, ["yes"] * 2 + ["no"] * 50, ["yes"] * 10 + ["no"] * 90])
def test_too_few_labels_or_none_in_later_cases(labels):
    (result,) = audit_columns({"body": [f"case {row}" for row in range(len(labels))]}, labels, {})
    assert (result.finding, result.auc) == ("unknown", None)


def test_later_cases_are_scored_by_earlier_ones():
    # Each period has its own telltale words, which a random split would reward.
    labels = ["yes", "no"] * 250
    values = [f"{'abcde'[row // 100]}{label}" for row, label in enumerate(labels)]
    assert audit_columns({"tag": values}, labels, {})[0].auc == 0.5


def test_a_note_for_one_option_of_many_is_a_leak():
    labels = random.Random(0).choices("abcdefgh", k=800)
    notes = ["refunded" if label == "c" else "closed" for label in labels]
    assert audit_columns({"note": notes}, labels, {"note": [""] * 50})[0].finding == "leak"


def test_a_large_input_is_sampled_without_losing_a_rare_label(monkeypatch):
    seen = []
    hash_words = evidence.hash_words
    monkeypatch.setattr(evidence, "hash_words", lambda values: seen.extend(values) or hash_words(values))
    labels = (["yes"] + ["no"] * 1999) * 100
    assert audit_columns({"note": labels}, labels, {"note": [""] * 50})[0].finding == "leak"
    assert len(seen) <= 4000


def test_a_column_of_another_length_is_refused():
    with pytest.raises(ValueError, match="'note' has 1 values for 2 labels"):
        audit_columns({"note": ["a"]}, ["yes", "no"], {})


@complaints.needed
@pytest.mark.parametrize("label", [lambda product: product, lambda product: str(product == "debt_collection")])
def test_the_issue_menu_gives_the_product_away(label):
    rows = sorted(complaints.rows(), key=lambda row: row["created_at"])
    earliest = {}
    for group, row in zip(group_texts([row["text"] for row in rows]).tolist(), rows, strict=True):
        earliest.setdefault(group, row)
    columns = {name: [row[name] for row in earliest.values()] for name in ("text", "issue", "company_response")}
    audits = audit_columns(columns, [label(row["product"]) for row in earliest.values()], columns)
    assert [result.finding for result in audits] == ["clear", "suspect", "clear"]
