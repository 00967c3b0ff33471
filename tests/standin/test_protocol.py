"""The stand-in speaks as Ardana does, and says that it is not Ardana."""

import pytest
from typesafe_sdk import Choice, Noul, Score, TypeSafeAuthenticationError, TypeSafeClient

from tests.standin.launch import StandIn
from tests.standin.scores import hashed_choice, hashed_score

NOUL = {"type": "noul", "instructions": "Refund?"}


def test_the_official_client_reads_answers_models_and_errors(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    questions = {
        "refund": Noul(instructions="Refund?"),
        "team": Choice(instructions="Who?", criteria={"billing": "Payments", "technical": None, "sales": None}),
        "urgency": Score(instructions="How soon?", criteria=["can wait", "this week", "today"]),
    }
    with StandIn(api_key="key") as server:
        with TypeSafeClient(api_key="key", base_url=server.url) as client:
            response = client.system_one(state="Paid twice", questions=questions)
            assert [model.name for model in client.models.list().models][:2] == ["stand-in", "decider:2b"]
        with TypeSafeClient(api_key="no", base_url=server.url) as client, pytest.raises(TypeSafeAuthenticationError):
            client.system_one(state="Paid twice", questions=questions)

    expected = hashed_choice("Paid twice", "Who?", ["billing", "technical", "sales"])
    team = response.answers["team"]
    assert response.model == "stand-in-v1"
    assert response.answers["refund"].noul == hashed_score("Paid twice", "Refund?")
    assert team.probabilities == expected
    assert expected[team.choice] == max(expected.values())
    assert team.confidence == pytest.approx((3 * expected[team.choice] - 1) / 2, abs=1e-4)
    levels = hashed_choice("Paid twice", "How soon?", ["0", "1", "2"])
    assert response.answers["urgency"].score == pytest.approx(levels["1"] + 2 * levels["2"], abs=0.005)


def test_a_key_guards_v1_but_not_health_and_a_model_name_replaces_the_usual_ones(http, ask):
    with StandIn(api_key="key", model="mine") as server:
        key = {"Authorization": "Bearer key"}
        assert http.get(f"{server.url}/health").json()["x_loaded"] == []
        assert http.get(f"{server.url}/v1/models").status_code == 403
        assert ask(server, model="mine").status_code == 403
        assert ask(server, model="mine", headers=key).status_code == 200
        assert ask(server, model="decider", headers=key).status_code == 404
        assert server.stats().requests == 3


@pytest.mark.parametrize("name", ["decider", "decider:latest", "decider:2b", "decider:2b-q4_k_m"])
def test_health_shows_the_loaded_model_by_its_canonical_name(stand_in, http, ask, name):
    stand_in.configure(temperature=1.5)
    ask(stand_in, model=name)
    assert http.get(f"{stand_in.url}/health").json() == {
        "status": "ok",
        "x_synthetic": True,
        "x_loaded": ["decider:2b"],
        "x_temperature_by_type": {
            pulled: {"choice": 1.5, "score": 1.5, "noul": 1.5} for pulled in ("stand-in", "decider:2b")
        },
    }


def test_the_library_is_listed_and_pulled_from_and_offline_only_pulled_canonical_names_work(http, ask, score):
    def listed():
        return {each["name"]: each for each in http.get(f"{server.url}/v1/models").json()["models"]}

    with StandIn() as server:
        assert listed()["decider:4b"]["x_pulled"] is False
        assert score(server, model="decider:4b") != score(server, model="decider") == score(server)
        assert (listed()["decider:4b"]["x_pulled"], server.stats().swaps) == (True, 2)
        assert listed()["decider:2b"]["description"].endswith("GGUF:decider-2b-v11-Q4_K_M.gguf")
        server.configure(offline=True, lists_quants=True)
        assert list(listed()) == ["stand-in", "decider:2b", "decider:4b"]
        assert listed()["decider:2b"]["description"].endswith("GGUF:Q4_K_M")
        names = ["decider:2b", "decider", "decider:2b-q4_k_m", "decider:0.8b"]
        assert [ask(server, model=name).status_code for name in names] == [200, 404, 404, 404]


def test_plain_drops_every_extra_field_but_the_synthetic_mark(stand_in, http, ask):
    def replies():
        choice = ask(stand_in, questions={"q": {"type": "choice", "criteria": ["a", "b"]}})
        return choice.text, http.get(f"{stand_in.url}/v1/models").text

    assert all('"x_' in reply for reply in replies())
    stand_in.configure(plain=True)
    assert not any('"x_' in reply for reply in replies())
    assert http.get(f"{stand_in.url}/health").json() == {"status": "ok", "x_synthetic": True}


def test_unknown_paths_are_404_under_v1_and_html_elsewhere(stand_in, http):
    missing, page = http.post(f"{stand_in.url}/v1/other"), http.post(f"{stand_in.url}/api/v1/systemone")
    assert (missing.status_code, missing.json()) == (404, {"detail": "Not Found"})
    assert (page.status_code, page.headers["content-type"]) == (200, "text/html; charset=utf-8")


@pytest.mark.parametrize(
    "question",
    [
        "text",
        {"type": "essay"},
        {"type": "score", "criteria": ["only"]},
        {"type": "noul", "criteria": {"maybe": "Perhaps"}},
        {"type": "choice", "criteria": ["only"]},
        {"type": "choice", "criteria": ["same", "same"]},
        {"type": "choice", "criteria": [["a"], ["b"]]},
        {"type": "choice", "criteria": [str(number) for number in range(256)]},
    ],
)
def test_a_bad_question_is_named_in_a_422(stand_in, ask, question):
    response = ask(stand_in, questions={"good": NOUL, "bad": question})
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"] == ["body", "questions", "bad"]


def test_unreadable_and_oversized_requests_are_refused_undecoded(stand_in, http, ask):
    url = f"{stand_in.url}/v1/systemone"
    assert http.post(url, content=b'{"state": ').status_code == 422
    assert http.post(url, json=[]).status_code == 422
    assert ask(stand_in, state=None).status_code == 422
    assert ask(stand_in, questions={}).status_code == 422
    assert http.post(url, content=b" " * (32 * 2**20 + 1)).status_code == 413
    assert ask(stand_in, "word " * 40_000).status_code == 413
    assert ask(stand_in, questions={str(number): NOUL for number in range(1025)}).status_code == 413
    assert stand_in.stats().rows == 0
