"""try: looking before a day of model time is spent."""

import contextlib
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.comparing import rival_in, say_comparison
from backscore.cli.options import Encoding, IdColumn, Question, Sheet, group, project_of
from backscore.cli.output import progress_bar, say, say_table
from backscore.core.errors import UserError
from backscore.core.wording import counted, duration, shortened

if TYPE_CHECKING:
    from backscore.maps.trial import AnsweredText

app = group()

_MOST_SHOWN = 4000  # characters of one text


@app.command("try")
def try_question(
    context: typer.Context,
    question: Question = None,
    text: Annotated[list[str] | None, typer.Option(help="Score this instead of stored cases. May be repeated.")] = None,
    file: Annotated[Path | None, typer.Option(help="Take the cases from this export instead.")] = None,
    id: IdColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    instructions: Annotated[str | None, typer.Option(help="A wording to try instead of the file's.")] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=1000, help="How many cases to show.")] = 8,
    compare: Annotated[
        int, typer.Option(min=0, max=5000, help="How many labelled cases to compare wordings on.")
    ] = 100,
) -> None:
    """Score a few tickets now, and show their text as it is sent.

    It also estimates the backlog's time. Nothing that dashboards show changes.

    \b
    Example: backscore try refund --instructions "Does the customer want money back?"
    """
    from backscore.cases.columns import FileOptions
    from backscore.core.contracts import present_contracts
    from backscore.maps import trial
    from backscore.setup.apply import migrate

    project = project_of(context)
    settings, database = project.file_settings(), project.database
    rival = rival_in(settings, question, None, instructions)
    terms = rival.terms
    with database.connect() as sql:
        if sql.is_set_up():
            database.check_schema()
            present = present_contracts(sql).get(terms.question)
        else:
            migrate(database)
            present = None
        if text:
            cases = trial.typed_sample(terms, text)
        elif file:
            reading = FileOptions(file, id, "none", encoding=encoding, sheet=sheet)
            cases = trial.file_sample(reading, settings, terms, count)
        else:
            cases = trial.stored_sample(sql, terms, count)
        backlog = trial.backlog_size(sql, terms, present)
    if not cases:
        raise UserError('No cases are stored yet. Pass --file FILE or --text "...", or run `backscore import` first.')

    with progress_bar("Asking") as update:
        answered = trial.ask(database, settings.ardana, terms, cases, update)
    if not answered:
        raise UserError(f"Each case was empty or too long. Check `fields` ({', '.join(terms.fields)}) and `max_chars`.")
    say(instructions or settings.questions[terms.question].instructions)
    _say_answers(answered)
    seconds, amount = trial.seconds_per_case(answered), backlog or 10_000
    left = duration(seconds * amount / len(settings.ardana.servers))
    work = f"{'the backlog of ' * bool(backlog)}{counted(amount, 'case')}"
    say("", f"{seconds * 1000:,.0f} ms a case: {work} would take up to {left}.")

    if present and compare and not text and not present.terms.asks_like(terms):
        from backscore.maps import comparing

        with contextlib.suppress(comparing.CannotCompare):
            with progress_bar("Comparing") as update:
                comparison = comparing.compare(database, settings.ardana, present, rival, compare, update)
            say("")
            say_comparison(comparison, "--compare")


def _say_answers(answered: list["AnsweredText"]) -> None:
    say_table(
        ["case", "p_raw", "choice" * bool(answered[0].choice), "text"],
        [(each.case_id, each.p_raw, each.choice or "", shortened(each.text)) for each in answered],
    )
    for number, each in enumerate(answered, 1):
        if shortened(each.text) != each.text:
            unshown = len(each.text) - _MOST_SHOWN
            shown = each.text[:_MOST_SHOWN] + f"\n[{unshown:,} more characters are sent]" * (unshown > 0)
            say(
                "",
                f"{each.case_id or f'Text {number}'}, as it is sent:",
                textwrap.indent(shown, "  | ", lambda _: True),
            )
