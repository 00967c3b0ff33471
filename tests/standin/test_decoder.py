"""One decoder, first in, first out, and the counts that other tests rely on."""

import select
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import orjson
import pytest

from tests.standin.launch import StandIn, Stats


@pytest.fixture
def send():
    """Sends a request and returns its connection once the server has it, without waiting for the answer."""
    with ExitStack() as connections:

        def post(server, state="A ticket", rows=1):
            before = server.stats().requests
            connection = connections.enter_context(closing(HTTPConnection(server.url.removeprefix("http://"))))
            questions = {str(number): {"type": "noul"} for number in range(rows)}
            connection.request("POST", "/v1/systemone", orjson.dumps({"state": state, "questions": questions}))
            while server.stats().requests == before:
                time.sleep(0.001)
            return connection

        yield post


def has_answer(connection):
    return bool(select.select([connection.sock], [], [], 0)[0])


def test_a_quick_request_waits_for_a_slow_one_before_it_even_if_that_caller_has_left(stand_in, send):
    stand_in.configure(load_seconds=0.3)
    slow, abandoned = send(stand_in, "slow"), send(stand_in, "again", rows=2)
    abandoned.close()
    assert send(stand_in, "again").getresponse().status == 200
    assert has_answer(slow)
    assert stand_in.stats().rows == 4
    assert stand_in.asked() == {"slow": 1, "again": 2}


def test_only_callers_who_are_still_connected_are_in_flight(send):
    with StandIn(row_ms=600_000) as server:
        first, _ = send(server), send(server)
        first.close()
        while server.stats().in_flight == 2:
            time.sleep(0.001)
        send(server)
        assert server.stats() == Stats(requests=3, rows=0, tokens=9, max_in_flight=2, in_flight=2)
        server.reset_stats()
        assert (server.stats(), server.asked()) == (Stats(max_in_flight=2, in_flight=2), {})


def test_at_a_pace_a_score_question_takes_its_tokens_time_for_each_level(stand_in, ask):
    stand_in.configure(tokens_per_second=3900)
    response = ask(stand_in, "word " * 80, {"q": {"type": "score", "criteria": ["low", "middle", "high"]}})
    tokens = response.json()["usage"]["input_tokens"]
    assert 300 < tokens < 320
    assert (stand_in.stats().rows, stand_in.stats().tokens) == (3, tokens)
    assert response.elapsed.total_seconds() >= tokens / 3900


def test_a_full_queue_answers_503(send, ask):
    with StandIn(row_ms=600_000) as server:
        waiting = [send(server, rows=1024) for _ in range(4)]
        assert ask(server).status_code == 503
        assert not any(map(has_answer, waiting))


def test_queued_rows_leave_no_gap_and_a_pause_counts_as_idle(stand_in, ask):
    stand_in.configure(row_ms=20)
    # Pipelined in one write, so that all have arrived before the first is decoded, however slow this machine is.
    body = orjson.dumps({"state": "A ticket", "questions": {"q": {"type": "noul"}}})
    with closing(HTTPConnection(stand_in.url.removeprefix("http://"))) as connection:
        connection.send(b"POST /v1/systemone HTTP/1.1\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body) * 5)
        while stand_in.stats().rows < 5:
            time.sleep(0.01)
    assert stand_in.stats().busy_share == pytest.approx(1)

    time.sleep(0.12)
    ask(stand_in)
    assert 0 < stand_in.stats().busy_share <= 0.5
