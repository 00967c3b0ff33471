import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.duplicates.shingles import ShingleSets
from tests import complaints
from tests.backscore.numerics.duplicates.reference import count_pairs, exact_pairs, masked_words, name, variants


def partition(texts, groups):
    members = {}
    for text, group in zip(texts, groups.tolist(), strict=True):
        members.setdefault(group, set()).add(text)
    return {frozenset(group) for group in members.values()}


def prose(count, seed=0):
    chance = random.Random(seed)
    return [name(chance) for _ in range(count)]


def edited_copies(seed, count):
    """One text's copies, scattered on both sides of the threshold."""
    chance, original = random.Random(seed), prose(90, seed)
    for _ in range(count):
        words = original[: chance.randint(80, 90)]
        for _ in range(chance.randint(1, 2)):
            words[chance.randrange(len(words))] = name(chance)
        yield " ".join(words)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Refund for order #44192", "Refund for order #44193"),
        ("Charged $1,200.50 on 12/03/2024 for AB-77X", "Charged $9 on 2025-01-01 for AB-3"),
        ("Cannot log in", "  cannot LOG\nin!"),
        ("Cannot log in", "\uff23\uff41\uff4e\uff4e\uff4f\uff54 log in"),
        ("Cafe\u0301 closed", "Café closed"),
        ("订单44192需要退款", "订单7需要退款"),
        (
            "我上周购买的商品到现在还没有收到请帮我查询物流信息并尽快安排退款",
            "我上周购买的商品到现在还没有收到请帮我查询物流信息并尽快安排退款谢谢",
        ),
        (
            "先週注文した商品がまだ届いていませんので返金をお願いします",
            "至急先週注文した商品がまだ届いていませんので返金をお願いします",
        ),
        ("", " "),
        ("broken\x00text \ud800 here", "broken text here"),
    ],
)
def test_joins(first, second):
    assert len(set(group_texts([first, second]))) == 1


def test_unrelated_short_and_unspaced_texts_stay_apart():
    texts = ["Cannot log in", "Cannot log out", "in log cannot", "Cannot log", "Refund", "无法登录", "我要退款"]
    texts += ["ログインできません", "返金してください", "ขอคืนเงิน", "Возврат", "👍", "😡", "???", "!!!", "", "42"]
    assert len(set(group_texts(texts))) == len(texts)


def test_no_cases():
    groups = group_texts([])
    assert (groups.tolist(), groups.dtype) == ([], np.int64)


@pytest.mark.parametrize("shingles", [5, 50, 500, 5000, 30_000])
def test_the_threshold_is_exact_at_any_length(shingles):
    words = prose(shingles + 4)
    at, below = (" ".join(words[: shingles * 4 // 5 + 4 - fewer]) for fewer in (0, 1))
    assert len(set(group_texts([" ".join(words), at]))) == 1
    assert len(set(group_texts([" ".join(words), below]))) == 2


def test_a_bridge_joins_two_texts_that_are_apart_without_it():
    words = prose(120)
    first, bridge, last = (" ".join(words[start : start + 100]) for start in (0, 10, 20))
    assert len(set(group_texts([first, bridge, last]))) == 1
    assert len(set(group_texts([first, last]))) == 2


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 1000))
def test_groups_depend_only_on_the_set_of_texts(seed):
    distinct = list(edited_copies(seed, 120))
    texts = random.Random(seed).sample(distinct + distinct[:30], 150)
    assert partition(texts, group_texts(texts)) == partition(distinct, group_texts(distinct))


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 1000))
def test_texts_are_joined_only_through_truly_similar_pairs(seed):
    texts = list(edited_copies(seed, 80))
    groups = group_texts(texts)
    truth = connected_components(exact_pairs(texts, masked_words), directed=False)[1]
    assert count_pairs(groups, truth) == count_pairs(groups) > 0


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text(st.sampled_from("ab1 .退👍\u0301") | st.characters(), max_size=12), min_size=1, max_size=6))
def test_a_set_does_not_depend_on_the_texts_read_with_it(texts):
    alone = [ShingleSets.of([text]).hashes for text in texts]
    assert ShingleSets.of(texts).hashes.tolist() == np.concatenate(alone).tolist()


@pytest.mark.parametrize(("length", "slots", "groups"), [(50, 1, 1), (48, 1, 3000), (140, 3, 1), (138, 3, 3000)])
def test_a_template_at_the_threshold_is_grouped_exactly_with_linear_work(length, slots, groups, monkeypatch):
    compared = []
    count_shared = ShingleSets.count_shared

    def counting(sets, first, second):
        compared.append(len(first))
        return count_shared(sets, first, second)

    monkeypatch.setattr(ShingleSets, "count_shared", counting)
    assert len(set(group_texts(list(variants(3000, length, slots, name))))) == groups
    assert sum(compared) <= 6 * 3000


def test_a_close_pair_is_found_in_a_crowd_of_near_misses():
    crowd = list(variants(2000, 138, 3, name))
    groups = group_texts(crowd + [f"{text} {word}" for text, word in zip(crowd, prose(50, 1), strict=False)])
    assert groups[:50].tolist() == groups[2000:].tolist()
    assert len(set(groups)) == 2000


@complaints.needed
def test_agrees_with_exact_jaccard_on_real_complaints():
    texts = sorted({row["text"] for row in complaints.rows()})
    groups, pairs = group_texts(texts), exact_pairs(texts, masked_words)
    assert np.mean(groups[pairs.row] == groups[pairs.col]) >= 0.98
    assert count_pairs(groups, connected_components(pairs, directed=False)[1]) >= 0.98 * count_pairs(groups)
