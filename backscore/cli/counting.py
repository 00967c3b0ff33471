"""count."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from backscore.cli.options import AsJson, Question, database_of, group
from backscore.cli.output import complain, say, say_json, say_table

if TYPE_CHECKING:
    from backscore.maps.volumes import Volume

app = group()

_DAY = ["%Y-%m-%d"]


@app.command()
def count(
    context: typer.Context,
    question: Question = None,
    period: Annotated[Literal["day", "week", "month", "all"], typer.Option(help="A row for each.")] = "week",
    by: Annotated[str | None, typer.Option(metavar="ATTRIBUTE", help="A row for each of its values too.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=_DAY, metavar="DATE", help="The first day to count.")
    ] = None,
    until: Annotated[datetime | None, typer.Option(formats=_DAY, metavar="DATE", help="The last day to count.")] = None,
    as_json: AsJson = False,
) -> None:
    """Count the tickets that are a yes, or of each option, with a 95% interval and what went up or down.

    \b
    Example: backscore count refund --period month --by brand
    """
    from backscore.core.contracts import present_contract
    from backscore.maps.volumes import read_volumes, why_unknown

    with database_of(context).connect() as sql:
        name = present_contract(sql, question).terms.question
        volumes = read_volumes(sql, name, period, by, since and since.date(), until and until.date())
        reasons = why_unknown(sql, name, volumes)
    if as_json:
        say_json(volumes)
        for reason in reasons:
            complain(reason)
    elif volumes:
        filled = [each for each in volumes if each.cases]
        _show(filled if 0 < len(filled) < len(volumes) / 2 else volumes, name, period, by)  # as after a long gap
        for reason in reasons:
            say("", reason)
    else:
        say("There are no tickets in those days." if since or until else "There are no tickets yet.")


def _show(volumes: list["Volume"], question: str, period: str, by: str | None) -> None:
    columns: list[tuple[str, bool, list[object]]] = [
        ("since" if period == "all" else period, True, [each.starts for each in volumes]),
        (by or "", by is not None, [each.segment or "(none)" for each in volumes]),
        ("option", volumes[0].option is not None, [each.option for each in volumes]),
        ("tickets", True, [each.cases for each in volumes]),
        ("scored", any(each.scored < each.cases for each in volumes), [each.scored for each in volumes]),
        ("labelled", True, [each.labelled for each in volumes]),
        (question, True, [None if each.estimate is None else round(each.estimate) for each in volumes]),
        ("95% interval", True, [_interval(each) for each in volumes]),
        ("change", period != "all", [each.change or "" for each in volumes]),
    ]
    shown = [(name, cells) for name, is_shown, cells in columns if is_shown]
    say_table([name for name, _ in shown], zip(*(cells for _, cells in shown), strict=True))


def _interval(volume: "Volume") -> str:
    if volume.low is None:
        return "cannot know"
    return (
        "exact"
        if volume.low == volume.high and volume.labelled == volume.cases
        else f"{volume.low:,.0f} to {volume.high:,.0f}"
    )
