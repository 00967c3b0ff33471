"""The one place where an error becomes a response."""

import logging
import re

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from psycopg import OperationalError, errors
from sqlalchemy.exc import TimeoutError as NoFreeConnection
from starlette.exceptions import HTTPException

from backscore.core.database import describe_error, driver_error
from backscore.core.errors import UserError
from backscore.core.logs import describe_failure
from backscore.web.pages import page, wants_page

log = logging.getLogger(__name__)

_ROUTING = {
    "Not Found": "There is nothing at this address. /docs lists what there is.",
    "Method Not Allowed": "This address does not take that method. /docs lists what it takes.",
}


async def respond_to_error(request: Request, error: Exception) -> Response:
    status, message = _explain(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if status == 401:
        headers["www-authenticate"] = "Bearer"
    if wants_page(request):
        response: Response = page("sign_in.html" if status == 401 else "error.html", status, message=message, code="")
        response.headers.update(headers)
        return response
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


def without_function_name(message: str) -> str:
    return re.sub(r"^backscore\.\w+: ", "", message)


def _explain(error: Exception) -> tuple[int, str]:
    match driver_error(error):
        case HTTPException(status_code=status, detail=detail):
            return status, _ROUTING.get(detail, detail)
        case RequestValidationError() as invalid:
            return 422, _first_problem(invalid)
        case UserError():
            return 422, str(error)
        case errors.InvalidParameterValue() | errors.DataError(sqlstate=None) as refusal:  # the latter is for NUL
            status = 410 if refusal.diag.message_hint == "trimmed" else 422
            return status, without_function_name(describe_error(refusal))
    log.error("A request failed. %s", describe_failure(error))
    if isinstance(driver_error(error), OperationalError | NoFreeConnection):
        return 503, "Postgres cannot be reached, or is busy. Try again; the server's log has the cause."
    return 500, "This is a bug in Backscore. The server's log says where."


def _first_problem(invalid: RequestValidationError) -> str:
    problem = invalid.errors()[0]
    if problem["type"] == "json_invalid":
        return f"The body is not JSON: {problem['ctx']['error']} (at character {problem['loc'][-1]})."
    place = ".".join(str(part)[:60] for part in problem["loc"][1:3])
    if not place:
        return "The body must be a JSON object. /docs shows an example."
    if problem["type"] == "extra_forbidden":
        return f"The body has an unknown key, {place}. /docs lists its keys; a ticket's text goes under fields."
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}."
