import httpx
import pytest


@pytest.fixture
def stand_in(ardana):
    return ardana


@pytest.fixture
def http():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def ask(http):
    def post(server, state="A ticket", questions=None, model="stand-in", **options):
        questions = {"q": {"type": "noul", "instructions": "Refund?"}} if questions is None else questions
        body = {"model": model, "state": state, "questions": questions}
        return http.post(f"{server.url}/v1/systemone", json=body, **options)

    return post


@pytest.fixture
def score(ask):
    return lambda *arguments, **options: ask(*arguments, **options).json()["answers"]["q"]["noul"]
