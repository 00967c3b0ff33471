"""HTML pages. Each carries its own style and script, and its security policy allows those and nothing else."""

import base64
import hashlib
from importlib.resources import files
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

# For a response that is no page of ours, and the base of each page's policy.
BARE_POLICY = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"

_STYLE, _SCRIPT = ((files(__package__) / "templates" / name).read_text("utf-8") for name in ("style.css", "label.js"))


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_POLICY = (
    f"{BARE_POLICY}; style-src {_allowed(_STYLE)}; script-src {_allowed(_SCRIPT)}; connect-src 'self'; "
    "form-action 'self'"
)

_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.globals.update(style=Markup(_STYLE), script=Markup(_SCRIPT))
_templates.filters.update(number=lambda value: f"{value:,.0f}")


def page(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    html = _templates.get_template(template).render(values)
    return HTMLResponse(html, status, {"content-security-policy": _POLICY})


def is_api(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/v1/")


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "") and not is_api(request)


async def _read_form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_read_form)]
