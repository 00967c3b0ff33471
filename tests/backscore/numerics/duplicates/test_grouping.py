import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from backscore.numerics.duplicates import screening
from backscore.numerics.duplicates.grouping import group_texts, regroup
from backscore.numerics.duplicates.memos import MEMO, blank_memos
from tests import complaints
from tests.backscore.numerics.duplicates.reference import count_pairs, exact_pairs, masked_words, name, variants


class Store:
    """Keeps memos as the database does, and notes what is read and written."""

    def __init__(self, texts):
        self.texts = dict(enumerate(texts, 1))
        self.memos = {}

    def regroup(self, keys=None):
        self.reads = []
        keys = list(keys or self.texts)
        memos = np.frombuffer(bytearray().join(self.memos.get(key, bytes(MEMO.itemsize)) for key in keys), MEMO)
        grouping = regroup(np.array(keys), memos, self.read_texts)
        self.changed = {keys[row]: memos[row].tobytes() for row in grouping.changed}
        self.memos |= self.changed
        return grouping.groups

    def read_texts(self, keys):
        self.reads.append(keys)
        return (self.texts[key] for key in keys)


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
    grouping = regroup(np.arange(0), blank_memos(0), None)
    assert (grouping.groups.tolist(), grouping.groups.dtype, list(grouping.changed)) == ([], np.int64, [])


@pytest.mark.parametrize("shingles", [5, 50, 500, 5000, 30_000])
def test_the_threshold_is_exact_at_any_length(shingles):
    words = prose(shingles + 4)
    at, below = (" ".join(words[: shingles * 4 // 5 + 4 - fewer]) for fewer in (0, 1))
    assert len(set(group_texts([" ".join(words), at]))) == 1
    assert len(set(group_texts([" ".join(words), below]))) == 2


def test_a_removed_bridge_splits_its_group_until_it_returns():
    words = prose(120)
    store = Store([" ".join(words[start : start + 100]) for start in (0, 10, 20)])
    assert len(set(store.regroup())) == 1
    assert len(set(store.regroup([1, 3]))) == 2
    assert len(set(store.regroup())) == 1


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.lists(st.integers(0, 1000), min_size=2, max_size=4))
def test_groups_depend_only_on_the_set_of_texts(seed, calls):
    pool = list(edited_copies(seed, 120))
    store = Store([])
    keys = {random.Random(seed + place).randrange(1, 2**63) for place in range(150)}
    store.texts = dict(zip(keys, pool + pool[:30], strict=True))
    for call in calls:
        chance = random.Random(call)
        present = chance.sample(sorted(keys), chance.randint(60, 150))
        texts = [store.texts[key] for key in present]
        distinct = sorted(set(texts))
        assert partition(texts, store.regroup(present)) == partition(distinct, group_texts(distinct))


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 1000))
def test_texts_are_joined_only_through_truly_similar_pairs(seed):
    texts = list(edited_copies(seed, 80))
    groups = group_texts(texts)
    truth = connected_components(exact_pairs(texts, masked_words), directed=False)[1]
    assert count_pairs(groups, truth) == count_pairs(groups) > 0


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text(st.sampled_from("ab1 .退👍\u0301") | st.characters(), max_size=12), max_size=6))
def test_a_memo_does_not_depend_on_the_texts_read_with_it(texts):
    together = Store(texts)
    together.regroup()
    for key, text in together.texts.items():
        alone = Store([text])
        alone.regroup()
        # The verdicts at a memo's end are about other texts.
        assert alone.memos[1][:-32] == together.memos[key][:-32]


def test_a_repeated_call_reads_and_stores_nothing_in_any_order():
    store = Store(list(edited_copies(0, 200)) * 2)
    store.regroup()
    assert len(store.reads) > 1
    store.regroup(list(reversed(store.texts)))
    assert (store.reads, store.changed) == ([], {})


def test_only_a_new_text_is_read():
    store = Store([" ".join(prose(30, seed)) for seed in range(5000)])
    store.regroup(range(1, 5000))
    assert max(map(len, store.reads)) <= 2000
    store.regroup()
    assert (store.reads, list(store.changed)) == ([[5000]], [5000])


def test_a_memo_of_another_version_is_replaced():
    store = Store(["Cannot log in", "Where is my parcel"])
    store.regroup()
    good = store.memos[2]
    store.memos[2] = b"\0" + store.memos[1][1:]
    assert len(set(store.regroup())) == 2
    assert store.changed == {2: good}


def test_a_missing_text_is_an_error():
    with pytest.raises(ValueError, match="Asked for 2 texts to group but got 1"):
        regroup(np.arange(2), blank_memos(2), lambda keys: ["only one"])


@pytest.mark.parametrize(("length", "slots", "groups"), [(50, 1, 1), (48, 1, 3000), (140, 3, 1), (138, 3, 3000)])
def test_a_template_at_the_threshold_is_grouped_exactly_with_linear_work(length, slots, groups, monkeypatch):
    compared = []
    count_bits = screening._count_differing_bits

    def counting(parity, first, second):
        compared.append(len(first))
        return count_bits(parity, first, second)

    monkeypatch.setattr(screening, "_count_differing_bits", counting)
    store = Store(variants(3000, length, slots, name))
    assert len(set(store.regroup())) == groups
    assert sum(compared) < 100 * 3000
    assert sum(map(len, store.reads)) < 9 * 3000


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
