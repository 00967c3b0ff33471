"""Signing a browser in, by a link or with a pasted token, and out."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from backscore.core.database import Database
from backscore.web.guard import cookie_name, is_from_elsewhere
from backscore.web.pages import Form, page
from backscore.web.tokens import SESSION_LIFE, Caller, discard, start_session


def sign_in_routes(database: Database) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    def sign_in(request: Request, secret: str, otherwise: str) -> Response:
        with database.transaction() as sql:
            started = start_session(sql, secret.strip())
        if not started:
            if request.method == "GET" and request.state.caller:
                return _home_of(request.state.caller)  # the link was opened a second time
            raise HTTPException(401, otherwise)
        caller, session = started
        response = _home_of(caller)
        response.set_cookie(
            cookie_name(request),
            session,
            max_age=int(SESSION_LIFE.total_seconds()),
            httponly=True,
            samesite="lax",
            secure="https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")),
        )
        return response

    @routes.get("/sign-in")
    def open_link(request: Request, code: str = "") -> Response:
        # A link on another site's page takes a click here too, or that site could choose who a browser is.
        if not code or is_from_elsewhere(request):
            return page("sign_in.html", message="", code=code)
        return sign_in(request, code, "This link was used already, or is over a day old.")

    @routes.post("/sign-in")
    def send_token(request: Request, form: Form) -> Response:
        return sign_in(request, form.get("token", ""), "That is no valid token. It may have been revoked, or used up.")

    @routes.post("/sign-out")
    def sign_out(request: Request) -> Response:
        if request.state.caller.shown == "session":
            with database.connect() as sql:
                discard(sql, request.cookies[cookie_name(request)])
        response = RedirectResponse("/sign-in", 303)
        response.delete_cookie(cookie_name(request))
        return response

    return routes


def _home_of(caller: Caller) -> Response:
    return RedirectResponse("/label" if caller.may("labeller") else "/", 303)
