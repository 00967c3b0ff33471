from datetime import UTC, datetime

import httpx
import pytest
from typesafe_sdk import Choice, Noul, Score, TypeSafeClient

from backscore.demo.server import stand_in
from backscore.demo.tickets import BRANDS, sample_tickets


def test_the_official_client_gets_learned_answers_of_each_type_marked_synthetic(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    truths = {"refund": lambda t: t.refund, "brand": lambda t: t.brand, "cost": lambda t: 2 * t.refund}
    questions = {
        "refund": Noul(instructions="Refund?"),
        "brand": Choice(instructions="Which brand?", criteria=dict.fromkeys(BRANDS)),
        "cost": Score(instructions="How costly?", criteria=["free", "cheap", "dear"]),
        "other": Noul(instructions="Anything?"),
    }
    tickets = sample_tickets(100, 1, datetime(2026, 6, 1, tzinfo=UTC))
    with stand_in(truths) as url, TypeSafeClient(api_key="none", base_url=url) as client:
        assert httpx.get(f"{url}/health", trust_env=False).json()["x_synthetic"] is True
        answered = [(t, client.system_one(f"{t.subject}\n\n{t.body}", questions).answers) for t in tickets]

    assert sum((answers["refund"].noul > 0.5) == ticket.refund for ticket, answers in answered) > 70
    assert sum(answers["brand"].choice == ticket.brand for ticket, answers in answered) > 70
    for _, answers in answered:
        assert answers["cost"].score == pytest.approx(2 * answers["refund"].noul, abs=0.01)
        assert answers["other"].noul == 0.5
