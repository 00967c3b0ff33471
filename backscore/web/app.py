"""The web application: its routes, behind the guard."""

import threading

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException

import backscore
from backscore.core.database import DATABASE_ERRORS, Database, Sql
from backscore.web.api import api_routes
from backscore.web.batching import Batcher
from backscore.web.cases import Cases
from backscore.web.errors import respond_to_error
from backscore.web.guard import Guard
from backscore.web.labelling.rounds import Rounds
from backscore.web.labelling.routes import labelling_routes
from backscore.web.metrics import scrape
from backscore.web.pages import BARE_POLICY, page
from backscore.web.reference import describe_api, operations
from backscore.web.sign_in import sign_in_routes

# The report has no script. Its charts are styled in attributes.
_REPORT_POLICY = f"{BARE_POLICY}; form-action 'none'; style-src 'unsafe-inline'"


def build_app(database: Database, cases: Cases, rounds: Rounds) -> FastAPI:
    app = FastAPI(
        title="Backscore",
        version=backscore.__version__,
        description="Submit tickets, read their calibrated scores and decisions, and follow what happens to them.",
        docs_url=None,  # both load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it would record what callers sent
        exception_handlers={HTTPException: respond_to_error, RequestValidationError: respond_to_error},
    )
    app.add_middleware(Guard, database=database)
    app.include_router(api_routes(database, cases))
    app.include_router(_watching_routes(database))
    app.include_router(labelling_routes(database, rounds))
    app.include_router(sign_in_routes(database))

    @app.get("/docs", include_in_schema=False)
    def reference(request: Request) -> Response:
        listed = operations(app.openapi(), str(request.base_url).rstrip("/"))
        return page("reference.html", api=app, operations=listed, caller=request.state.caller)

    described = describe_api(app)
    app.openapi = lambda: described  # type: ignore[method-assign]
    return app


def _watching_routes(database: Database) -> APIRouter:
    routes = APIRouter()
    drawing = threading.Lock()  # Matplotlib is not safe in two threads
    is_healthy = Batcher(database, _check_health, most=1000)  # anyone may ask, so all of them share one query

    @routes.get("/", include_in_schema=False)
    def report(question: str | None = None) -> Response:
        from backscore.report.facts import read_report
        from backscore.report.page import render

        with drawing:
            html = render(read_report(database, question))
        return HTMLResponse(html, headers={"content-security-policy": _REPORT_POLICY})

    @routes.get("/metrics", tags=["reader"], response_class=PlainTextResponse)
    def metrics() -> Response:
        """Gives Prometheus the backlog, each server's answers and latency, the maps' ages and each row of health."""
        return Response(scrape(database), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @routes.head("/health", include_in_schema=False)
    @routes.get("/health", tags=["anyone"], response_class=Response, openapi_extra={"security": []})
    async def health() -> Response:
        """Answers 200 if every row of the view backscore.health is ok, and 503 if not. The body is empty."""
        try:
            return Response(status_code=200 if await is_healthy(None) else 503)
        except DATABASE_ERRORS:
            return Response(status_code=503)

    return routes


def _check_health(sql: Sql, callers: list[None]) -> list[bool]:
    return [sql.value("api.is_healthy")] * len(callers)
