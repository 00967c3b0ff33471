from dataclasses import asdict

import httpx
import pytest

from tests.standin.behaviour import Behaviour
from tests.standin.launch import StandIn


@pytest.fixture(scope="module")
def shared_stand_in():
    with StandIn() as server:
        yield server


@pytest.fixture
def stand_in(shared_stand_in):
    shared_stand_in.configure(**asdict(Behaviour()))
    shared_stand_in.reset_stats()
    return shared_stand_in


@pytest.fixture(scope="module")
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
