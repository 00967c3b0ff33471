"""The report as one HTML file that needs no network and no script."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup

import backscore
from backscore.cases.files.writing import text_output
from backscore.core.database import Database
from backscore.core.wording import counted, harmless
from backscore.report import charts, verdict
from backscore.report.facts import Report, read_report


def write_report(database: Database, question: str | None, target: Path) -> None:
    """Without a question, the page covers every active one."""
    page = render(read_report(database, question))
    with text_output(target) as file:
        file.write(page)


def render(report: Report) -> str:
    return _templates().get_template("page.html").render(report=report)


@cache  # `serve` renders the page again and again, and need not compile it each time
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_control_characters,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(charts=charts, verdict=verdict, version=backscore.__version__)
    templates.filters.update(
        counted=counted,
        number=lambda value: f"{value:,.0f}",
        percent=_percent,
        in_words=lambda day: f"{day.day} {day:%b %Y}",
        day=pass_context(lambda context, moment: moment.astimezone(context["report"].zone).date().isoformat()),
    )
    return templates


def _without_control_characters(value: object) -> object:
    """A name with a right-to-left override would reverse the figures that follow it."""
    return harmless(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _percent(share: float | None) -> str:
    """Never rounds to none or all, which a reader would take as a promise."""
    if share is None:
        return "\N{EN DASH}"
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
