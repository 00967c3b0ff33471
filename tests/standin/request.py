"""Reading a scoring request, and refusing it in Ardana's words."""

from typing import Any, NamedTuple

import orjson

from backscore.demo.protocol import outcomes

MAX_BYTES = 32 * 2**20
MAX_ROWS = 1024
MAX_ROW_TOKENS = 36_864
# There is no tokenizer here; this is the usual figure for English.
CHARACTERS_PER_TOKEN = 4

ERROR_TYPES = {
    400: "bad_request",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    500: "internal_error",
    503: "overloaded_error",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str, *location: str) -> None:
        self.status = status
        self.detail: object = (
            [{"loc": ["body", *location], "msg": message, "type": "value_error"}]
            if status == 422
            else {"error_type": ERROR_TYPES[status], "message": message}
        )


class Question(NamedTuple):
    id: str
    instructions: str
    # A choice's options or the positions of a score's levels; empty for a noul question.
    options: list[str]
    spec: dict[str, Any]

    @property
    def rows(self) -> int:
        return len(self.options) if self.spec["type"] == "score" else 1

    def row_tokens(self, state: str) -> int:
        criteria = len(str(self.spec.get("criteria") or "")) // self.rows
        return (len(state) + len(self.instructions) + criteria) // CHARACTERS_PER_TOKEN + 1


class ScoringRequest(NamedTuple):
    model: str | None
    state: str
    questions: list[Question]

    @property
    def rows(self) -> int:
        return sum(asked.rows for asked in self.questions)

    def count_tokens(self) -> int:
        """Refuses a request that is over a limit."""
        rows = [asked.row_tokens(self.state) for asked in self.questions for _ in range(asked.rows)]
        if len(rows) > MAX_ROWS:
            raise Refusal(413, f"{len(rows)} rows are over the limit of {MAX_ROWS}")
        if max(rows) > MAX_ROW_TOKENS:
            raise Refusal(413, f"a row of {max(rows)} tokens is over the limit of {MAX_ROW_TOKENS}")
        return sum(rows)


def read_request(body: bytes) -> ScoringRequest:
    if len(body) > MAX_BYTES:
        raise Refusal(413, f"the body is over the limit of {MAX_BYTES} bytes")
    try:
        content = orjson.loads(body)
    except orjson.JSONDecodeError:
        raise Refusal(422, "the body is not valid JSON") from None
    if not isinstance(content, dict):
        raise Refusal(422, "the body must be an object")
    model, state, questions = content.get("model"), content.get("state"), content.get("questions")
    if model is not None and not isinstance(model, str):
        raise Refusal(422, "model must be a string", "model")
    if state is None:
        raise Refusal(422, "state is required", "state")
    if not questions or not isinstance(questions, dict):
        raise Refusal(422, "questions must be an object with at least one question", "questions")
    return ScoringRequest(model, _as_text(state), [_read_question(*item) for item in questions.items()])


def _read_question(question_id: str, question: Any) -> Question:
    if not isinstance(question, dict) or question.get("type") not in ("noul", "choice", "score"):
        raise Refusal(422, "the type must be noul, choice or score", "questions", question_id)
    instructions, criteria = _as_text(question.get("instructions") or ""), question.get("criteria")
    if question["type"] == "noul":
        if criteria is not None and not (isinstance(criteria, dict) and criteria.keys() <= {"true", "false"}):
            raise Refusal(422, "a noul's criteria may only describe true and false", "questions", question_id)
        return Question(question_id, instructions, [], question)
    if question["type"] == "score":
        if not isinstance(criteria, list) or not 2 <= len(criteria) <= 10:
            raise Refusal(422, "a score needs a list of 2 to 10 levels", "questions", question_id)
        return Question(question_id, instructions, outcomes(question), question)
    options = list(criteria) if isinstance(criteria, list | dict) else []
    if not all(isinstance(option, str) for option in options) or not 2 <= len(set(options)) == len(options) <= 255:
        raise Refusal(422, "a choice needs 2 to 255 different options", "questions", question_id)
    return Question(question_id, instructions, options, question)


def _as_text(content: object) -> str:
    return content if isinstance(content, str) else orjson.dumps(content).decode()
