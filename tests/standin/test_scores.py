from datetime import UTC, datetime

import numpy as np
import orjson
import pytest
from sklearn.metrics import roc_auc_score

from backscore.core.errors import UserError
from backscore.demo.tickets import sample_tickets
from tests.standin.launch import StandIn
from tests.standin.scores import hashed_choice, hashed_score


def test_a_hashed_score_has_four_decimals_and_depends_on_all_that_a_real_one_does():
    scores = {hashed_score(*parts) for parts in [("a", "b"), ("c", "b"), ("a", "c"), ("a", "b", "new"), ("ab", "")]}
    assert len(scores) == 5
    assert all(0 <= score == round(score, 4) <= 1 for score in scores)
    assert hashed_choice("a", "b", ["x", "y", "z"]) != hashed_choice("a", "b", ["z", "y", "x"])


def test_a_marker_fixes_the_score_whatever_else_changes(stand_in, score):
    stand_in.configure(weights="new", jitter=0.1, temperature=2)
    assert [score(stand_in, f"Hello [p={p}] there") for p in (0, 0.7, 1.0)] == [0, 0.7, 1]
    assert hashed_choice("[p=0.7]", "Who?", ["x", "y", "z"]) == {"x": 0.7, "y": 0.15, "z": 0.15}


def test_weights_temperature_and_jitter_each_change_scores_in_their_own_way(stand_in, ask, score):
    usual = hashed_score("A ticket", "Refund?")
    stand_in.configure(weights="new")
    assert score(stand_in) == hashed_score("A ticket", "Refund?", "new") != usual
    assert ask(stand_in).json()["model"] == "stand-in-v1"
    stand_in.configure(weights="", temperature=2)
    assert score(stand_in) == pytest.approx(1 / (1 + ((1 - usual) / usual) ** 0.5), abs=1e-4)
    stand_in.configure(temperature=1, jitter=0.002)
    assert 0 < max(abs(score(stand_in) - usual) for _ in range(20)) < 0.0021


def test_recorded_scores_are_replayed_and_other_texts_hashed(tmp_path, ask, score):
    replay = tmp_path / "scores.jsonl"
    replay.write_bytes(orjson.dumps({"state": "Known\u2028ü", "noul": 0.0, "probabilities": {"a": 0.2, "b": 0.7999}}))
    with StandIn(replay=replay) as server:
        assert score(server, "Known\u2028ü") == 0
        assert score(server, "Unknown") == hashed_score("Unknown", "Refund?")
        answer = ask(server, "Known\u2028ü", {"q": {"type": "choice", "criteria": ["b", "a"]}}).json()["answers"]["q"]
        assert (answer["choice"], answer["probabilities"]) == ("b", {"a": 0.2, "b": 0.7999})


@pytest.mark.parametrize("line", ['{"state": "b"}', '{"state": "b", "noul": 1.5}'])
def test_a_bad_replay_line_is_named(tmp_path, line):
    replay = tmp_path / "scores.jsonl"
    replay.write_text('{"state": "a", "noul": 0.5}\n' + line)
    with pytest.raises(UserError, match="Line 2 of"), StandIn(replay=replay):
        pass


def test_the_classifier_ranks_well_and_is_overconfident(score):
    tickets = sample_tickets(600, 1, datetime(2026, 6, 1, tzinfo=UTC))
    with StandIn(classifier=True) as server:
        scores = np.array([score(server, f"{ticket.subject}\n\n{ticket.body}") for ticket in tickets])
    truth = np.array([ticket.refund for ticket in tickets])
    assert 0.86 < roc_auc_score(truth, scores) < 0.95
    assert scores[scores > 0.5].mean() > truth[scores > 0.5].mean() + 0.15
