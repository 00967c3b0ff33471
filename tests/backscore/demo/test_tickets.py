import re
from datetime import UTC, datetime, timedelta

from sklearn.feature_extraction.text import CountVectorizer

from backscore.demo.tickets import sample_tickets

END = datetime(2026, 6, 1, tzinfo=UTC)
TICKETS = sample_tickets(2000, 1, END)
TEXTS = [f"{ticket.subject}\n\n{ticket.body}" for ticket in TICKETS]


def test_the_seed_decides_the_tickets():
    assert sample_tickets(2000, 1, END) == TICKETS != sample_tickets(2000, 2, END)


def test_tickets_have_their_own_ids_and_fill_the_ninety_days_in_order():
    times = [ticket.created_at for ticket in TICKETS]
    assert len({ticket.id for ticket in TICKETS}) == 2000
    assert times == sorted(times)
    assert timedelta(days=89) < END - times[0] <= timedelta(days=90)
    assert timedelta(0) < END - times[-1] < timedelta(days=1)


def test_about_a_quarter_ask_for_a_refund():
    assert 0.22 < sum(ticket.refund for ticket in TICKETS) / len(TICKETS) < 0.28


def test_no_phrase_is_left_unfilled():
    assert not [text for text in TEXTS if re.search(r"[<>{}|]|  ", text)]


def test_only_the_templated_share_are_near_duplicates():
    shingler = CountVectorizer(ngram_range=(5, 5), binary=True, token_pattern=r"\w+")
    shingles = shingler.fit_transform(re.sub(r"\d+", "0", text) for text in TEXTS)
    shared = (shingles @ shingles.T).toarray()
    sizes = shared.diagonal()
    has_twin = (shared / (sizes[:, None] + sizes - shared) >= 0.8).sum(axis=1) > 1
    assert 0.12 < has_twin.mean() < 0.19
