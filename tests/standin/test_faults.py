import math

import httpx
import pytest

from backscore.core.errors import UserError


@pytest.mark.parametrize("status", [400, 401, 403, 404, 413, 500, 503])
def test_a_status_fault_lasts_until_it_is_lifted(stand_in, ask, status):
    stand_in.configure(fault=str(status))
    response = ask(stand_in)
    assert response.status_code == status
    assert response.json()["detail"].keys() == {"error_type", "message"}
    assert response.headers.get("retry-after") == ("1" if status == 503 else None)
    stand_in.configure(fault=None)
    assert ask(stand_in).status_code == 200


@pytest.mark.parametrize(
    ("fault", "is_wrong"), [("nan", math.isnan), ("boolean", lambda p: p is True), ("range", lambda p: p == 1.5)]
)
def test_a_bad_score_comes_with_a_200(stand_in, ask, score, fault, is_wrong):
    stand_in.configure(fault=fault)
    assert is_wrong(score(stand_in))
    answer = ask(stand_in, questions={"q": {"type": "choice", "criteria": ["a", "b"]}}).json()["answers"]["q"]
    assert is_wrong(answer["probabilities"][answer["choice"]])


def test_a_200_can_be_the_wrong_type_or_html(stand_in, ask):
    stand_in.configure(fault="wrong_type")
    assert ask(stand_in).json()["answers"]["q"]["type"] == "choice"
    stand_in.configure(fault="html")
    assert ask(stand_in).raise_for_status().text.startswith("<!doctype html>")


@pytest.mark.parametrize(("fault", "complaint"), [("cut", "complete message body"), ("drop", "without sending a resp")])
def test_a_connection_can_break(stand_in, ask, fault, complaint):
    stand_in.configure(fault=fault)
    with pytest.raises(httpx.RemoteProtocolError, match=complaint):
        ask(stand_in)
    assert stand_in.stats().in_flight == 0


def test_poison_strikes_only_requests_that_hold_it(stand_in, ask):
    stand_in.configure(poison={"arsenic": "500", "Nonsense": "422", "coma": "hang"})
    assert ask(stand_in, "with arsenic in it").status_code == 500
    questions = {"good": {"type": "noul"}, "bad": {"type": "noul", "instructions": "Nonsense?"}}
    assert ask(stand_in, questions=questions).json()["detail"][0]["loc"] == ["body", "questions", "bad"]
    with pytest.raises(httpx.ReadTimeout):
        ask(stand_in, "coma", timeout=httpx.Timeout(60, read=0.1))
    assert ask(stand_in, "harmless").status_code == 200
    assert stand_in.stats().rows == 1


@pytest.mark.parametrize(
    "changes", [{"faults": "500"}, {"fault": 500}, {"poison": {"a": "fire"}}, {"row_ms": -1}, {"temperature": 0}]
)
def test_a_mistaken_setting_is_refused_and_changes_nothing(stand_in, http, ask, changes):
    with pytest.raises(UserError, match="The stand-in"):
        stand_in.configure(profile="other", **changes)
    assert http.post(f"{stand_in.url}/standin/configure", json={"profile": "other", **changes}).status_code == 400
    assert ask(stand_in).json()["model"] == "stand-in-v1"
