"""What every request passes first: who is calling, from where, and with how large a body."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backscore.core.database import Database
from backscore.web.batching import Batcher
from backscore.web.errors import respond_to_error
from backscore.web.pages import BARE_POLICY, is_api, wants_page
from backscore.web.tokens import Caller, Role, recognise

MOST_BODY_BYTES = 8 * 1024 * 1024
_MOST_FORM_BYTES = 64 * 1024

_OPEN_PATHS = ("/health", "/sign-in")
_HEADERS = {
    "content-security-policy": BARE_POLICY,
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


class Guard:
    """Middleware rather than a dependency of each route, so that a new route is closed until it is listed as open."""

    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app = app
        self._recognise = Batcher(database, recognise, most=1000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # Routes match the path as it was sent, so that an escaped slash stays part of a case's id.
        scope["path"] = scope["raw_path"].decode("latin-1")
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._admit(request)
            await self._app(scope, _limited(request, receive), send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = await respond_to_error(request, error)
            await response(scope, receive, send_with_headers)
        return None

    async def _admit(self, request: Request) -> None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            kind, secret = "bearer", bearer.strip()
        else:
            # The API takes no cookie, so no page can make a browser call it.
            kind, secret = "session", "" if is_api(request) else request.cookies.get(cookie_name(request), "")
            if request.method not in ("GET", "HEAD") and not is_api(request) and is_from_elsewhere(request):
                raise HTTPException(403, "This request came from another site's page, so nothing was done.")
        caller = await self._recognise(secret) if secret else None
        request.state.caller = caller if caller and caller.shown == kind else None
        if request.state.caller is None and request.scope["path"] not in _OPEN_PATHS:
            raise HTTPException(401, _how_to_get_in(request, shown=bool(secret)))
        if is_api(request):
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"  # `curl -d` says it is a form


def needs(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    """A dependency that gives the caller, if its token has that role."""

    async def caller_in_role(request: Request) -> Caller:
        caller: Caller = request.state.caller
        if not caller.may(role):
            raise HTTPException(
                403,
                f"This needs a token with the role {role}, and the role of {caller.name} is {caller.role}. "
                f"`backscore tokens create {role} NAME` makes one.",
            )
        return caller

    return caller_in_role


def cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, where two projects would sign each other out."""
    return "backscore_" + "".join(filter(str.isdigit, request.headers.get("host", "").partition(":")[2]))


def is_from_elsewhere(request: Request) -> bool:
    """Whether a browser says that another site's page, or another port's, caused this request."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP beyond loopback, browsers send only these.
    source = request.headers.get("origin") or request.headers.get("referer")
    return source is not None and urlsplit(source).netloc != request.headers.get("host")


def _how_to_get_in(request: Request, *, shown: bool) -> str:
    if wants_page(request):
        return "Your session has ended." if shown else ""
    if shown:
        return "This token is unknown or was revoked. `backscore tokens create` makes a new one."
    return "Send a token, as `Authorization: Bearer TOKEN`. `backscore tokens create` makes one."


def _limited(request: Request, receive: Receive) -> Receive:
    most = MOST_BODY_BYTES if is_api(request) else _MOST_FORM_BYTES
    too_large = HTTPException(413, f"The body is over {most:,} bytes. Leave out attachments.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return receive_within_limit
