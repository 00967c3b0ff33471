"""The stand-in's routes: Ardana's own, and the controls under /standin."""

from collections import Counter
from dataclasses import replace
from functools import partial

import orjson

from backscore.core.errors import UserError
from backscore.demo.protocol import HEALTH, written_answer
from tests.standin.behaviour import STATUS_FAULTS, Behaviour
from tests.standin.connection import HTML, JSON, Connection
from tests.standin.decoder import Decoder
from tests.standin.library import Library, own_weights
from tests.standin.request import Question, Refusal, ScoringRequest, read_request
from tests.standin.scores import Scorer
from tests.standin.stats import Stats

MAX_QUEUED_ROWS = 4096
HUGE_BYTES = 64 * 2**20
PLAYGROUND = b"<!doctype html><title>Stand-in</title><p>A stand-in for Ardana. Its scores are synthetic.</p>"
BAD_SCORES = {"nan": orjson.Fragment(b"NaN"), "boolean": True, "range": 1.5}


class StandInServer:
    def __init__(self, scorer: Scorer, behaviour: Behaviour, api_key: str | None, model: str | None) -> None:
        self._scorer = scorer
        self._behaviour = behaviour
        self._authorization = f"Bearer {api_key}".encode() if api_key else None
        self._library = Library(model)
        self._decoder = Decoder()
        self._stats = Stats()
        self._asked: Counter[str] = Counter()
        self._new = partial(StandInServer, scorer, Behaviour(), api_key, model)
        self.successor = self  # for new connections. Open ones stay here, so that they touch none of its counts.

    def handle(self, connection: Connection) -> None:
        try:
            self._route(connection)
        except Refusal as refusal:
            headers = b"retry-after: 1\r\n" if refusal.status == 503 else b""
            connection.send_json(refusal.status, {"detail": refusal.detail}, headers)

    def _route(self, connection: Connection) -> None:
        match connection.route:
            case b"POST", b"/v1/systemone":
                self._score(connection)
            case b"GET", b"/health":
                connection.send_json(200, self._health())
            case b"GET", b"/v1/models":
                self._check_key(connection)
                connection.send_json(200, {"models": self._library.listing(self._behaviour)})
            case _, path if path == b"/v1" or path.startswith(b"/v1/"):
                self._check_key(connection)
                connection.send_json(404, {"detail": "Not Found"})
            case _, path if path.startswith(b"/standin/"):
                self._check_key(connection)
                connection.send_json(200, self._control(connection))
            case _:
                connection.send(200, HTML, PLAYGROUND)

    def _check_key(self, connection: Connection) -> None:
        if self._authorization and connection.authorization is None:
            raise Refusal(403, "an API key is required")
        if self._authorization and connection.authorization != self._authorization:
            raise Refusal(401, "the API key is wrong")

    def _health(self) -> dict[str, object]:
        loaded = [self._library.loaded] if self._library.loaded else []
        temperatures = dict.fromkeys(("choice", "score", "noul"), self._behaviour.temperature)
        extras = self._extras(x_loaded=loaded, x_temperature_by_type=dict.fromkeys(self._library.pulled, temperatures))
        return HEALTH | extras

    def _extras(self, **fields: object) -> dict[str, object]:
        return {} if self._behaviour.plain else fields

    def _control(self, connection: Connection) -> object:
        match connection.route:
            case b"GET", b"/standin/stats":
                return replace(self._stats, rows=self._decoder.decoded_rows, busy_share=self._decoder.busy_share)
            case b"GET", b"/standin/asked":
                return self._asked
            case b"POST", b"/standin/reset":
                self._stats = Stats(in_flight=self._stats.in_flight, max_in_flight=self._stats.in_flight)
                self._decoder.reset_stats()
                self._asked.clear()
            case b"POST", b"/standin/renew":
                self.successor = self._new()
            case b"POST", b"/standin/configure":
                try:
                    self._behaviour = self._behaviour.changed(dict(orjson.loads(connection.body)))
                except (UserError, TypeError, ValueError) as error:
                    raise Refusal(400, str(error)) from error
            case _:
                raise Refusal(404, "the controls are GET stats, GET asked, POST reset, POST renew and POST configure")
        return {}

    def _score(self, connection: Connection) -> None:
        self._count_in(connection)
        self._check_key(connection)
        request = read_request(connection.body)
        model = self._library.resolve(request.model, self._behaviour)
        self._asked[request.state] += 1
        tokens = request.count_tokens()
        fault, culprit = self._fault_for(request)
        if fault in STATUS_FAULTS:
            raise Refusal(int(fault), "the stand-in was told to fail", "questions", culprit.id)
        if fault == "html":
            connection.send(200, HTML, PLAYGROUND)
        elif fault == "drop":
            connection.close()
        elif fault == "redirect":
            connection.send(308, b"location: https://ardana.example/v1/systemone\r\n", b"")
        elif fault == "huge":
            connection.send(200, JSON, b" " * HUGE_BYTES)
        elif fault != "hang":
            self._enqueue(connection, request, model, tokens, fault)

    def _count_in(self, connection: Connection) -> None:
        self._stats.requests += 1
        self._stats.in_flight += 1
        self._stats.max_in_flight = max(self._stats.max_in_flight, self._stats.in_flight)
        connection.on_settled = self._count_out

    def _count_out(self) -> None:
        self._stats.in_flight -= 1

    def _fault_for(self, request: ScoringRequest) -> tuple[str | None, Question]:
        """The fault that strikes a request, and the question that a 422 would blame."""
        if not self._behaviour.fault:
            for poison, fault in self._behaviour.poison.items():
                for question in request.questions:
                    if poison in request.state or poison in question.instructions:
                        return fault, question
        return self._behaviour.fault, request.questions[0]

    def _enqueue(
        self, connection: Connection, request: ScoringRequest, model: str, tokens: int, fault: str | None
    ) -> None:
        if self._decoder.queued_rows + request.rows > MAX_QUEUED_ROWS:
            raise Refusal(503, f"over {MAX_QUEUED_ROWS} rows are queued")
        behaviour, swapped = self._behaviour, self._library.loaded not in (None, model)
        seconds = behaviour.load_seconds + swapped * behaviour.swap_seconds + request.rows * behaviour.row_ms / 1000
        if behaviour.tokens_per_second:
            seconds += tokens / behaviour.tokens_per_second
        if behaviour.load_seconds:
            self._behaviour = replace(behaviour, load_seconds=0)
        self._library.loaded = model
        self._stats.tokens += tokens
        self._stats.swaps += swapped
        self._decoder.submit(request.rows, seconds, partial(self._deliver, connection, request, model, tokens, fault))

    def _deliver(
        self, connection: Connection, request: ScoringRequest, model: str, tokens: int, fault: str | None
    ) -> None:
        behaviour = self._behaviour
        if own_weights(model):
            behaviour = replace(behaviour, weights=own_weights(model) + behaviour.weights)
        content = {
            "model": behaviour.profile,
            "answers": {each.id: self._answer(request.state, each, behaviour, fault) for each in request.questions},
            "usage": {"input_tokens": tokens, "output_tokens": 0},
        }
        connection.send(200, JSON, orjson.dumps(content), cut=fault == "cut")

    def _answer(self, state: str, question: Question, behaviour: Behaviour, fault: str | None) -> dict[str, object]:
        if fault == "wrong_type":
            other = {"type": "noul"} if question.options else {"type": "choice", "criteria": ["yes", "no"]}
            return written_answer(other, [0.5, 0.5])
        bad_score = BAD_SCORES.get(fault or "")
        if not question.options:
            score = self._scorer.noul(state, question.instructions, behaviour)
            return written_answer(question.spec, [score, 1 - score]) | ({"noul": bad_score} if bad_score else {})
        probabilities = self._scorer.choice(state, question.instructions, question.options, behaviour)
        answer = written_answer(question.spec, list(probabilities.values()))
        likeliest = max(probabilities, key=probabilities.__getitem__)
        if bad_score:
            answer["probabilities"][likeliest] = bad_score
        return answer | self._extras(x_p_max=answer["probabilities"][likeliest])
