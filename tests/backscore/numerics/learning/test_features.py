import numpy as np

from backscore.numerics.learning.features import Vocabulary
from tests.topics import invent


def test_the_hashes_that_stored_weights_hold_never_change():
    assert Vocabulary.of(["Refund 退款"], 100).terms.tolist() == [
        284379686,
        1044323046,
        1667221254,
        2632290203,
        3123424734,
        3274202569,
    ]


def test_a_row_does_not_depend_on_its_batch():
    texts = invent(50)[1]
    vocabulary = Vocabulary.of(texts, 300)
    together = vocabulary.rows(texts, 5).toarray()
    assert np.array_equal(together, np.vstack([vocabulary.rows([text], 5).toarray() for text in texts]))


def test_a_cut_row_keeps_its_largest_values():
    texts = invent(50)[1]
    vocabulary = Vocabulary.of(texts, 10_000)
    whole, cut = (np.sort(vocabulary.rows(texts, most).toarray()) for most in (1000, 4))
    assert np.array_equal(cut[:, -4:], whole[:, -4:])
    assert not cut[:, :-4].any()
