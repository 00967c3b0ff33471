"""try: looking before a day of model time is spent."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import Encoding, IdColumn, Question, group, project_of
from backscore.cli.output import progress_bar, say, say_table
from backscore.core.errors import UserError
from backscore.core.wording import counted, duration, shortened

if TYPE_CHECKING:
    from backscore.core.contracts import Contract, Terms
    from backscore.core.database import Database
    from backscore.core.settings import Settings
    from backscore.maps.trial import Sampled, Tried

app = group()


@app.command("try")
def try_question(
    context: typer.Context,
    question: Question = None,
    text: Annotated[list[str] | None, typer.Option(help="Score this instead of stored cases. May be repeated.")] = None,
    file: Annotated[Path | None, typer.Option(help="Take the cases from this export instead.")] = None,
    id: IdColumn = None,
    encoding: Encoding = None,
    instructions: Annotated[str | None, typer.Option(help="A wording to try instead of the file's.")] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=1000, help="How many cases to show.")] = 8,
    compare: Annotated[
        int, typer.Option(min=0, max=5000, help="How many labelled cases to compare wordings on.")
    ] = 100,
) -> None:
    """Score a few cases now, and estimate the backlog's time. Changes no contract and stores no score.

    \b
    Example: backscore try refund --instructions "Does the customer want money back?"
    """
    from backscore.cases.columns import FileOptions
    from backscore.core.contracts import Terms, pick_question, present_contracts
    from backscore.maps import trial
    from backscore.setup.apply import migrate

    project = project_of(context)
    settings, database = project.file_settings(), project.database
    name = pick_question(question, list(settings.questions))
    if instructions is not None and not instructions.strip():
        raise UserError("--instructions is blank. Give the question's wording.")
    wording = settings.questions[name].model_copy(update={"instructions": instructions} if instructions else {})
    terms = Terms.of(name, wording)
    with database.connect() as sql:
        if sql.is_set_up():
            database.check_schema()
            present = present_contracts(sql).get(name)
        else:
            migrate(database)
            present = None
        if text:
            cases = [trial.Sampled("", {terms.fields[0]: each}) for each in text]
        else:
            cases = (
                trial.sample_file(FileOptions(file, id, "none", encoding=encoding), settings, count)
                if file
                else trial.sample_stored(sql, count)
            )
        backlog = trial.backlog_size(sql, terms, present)
    if not cases:
        raise UserError('No cases are stored yet. Pass --file FILE or --text "...", or run `backscore import` first.')

    tried = _ask(database, settings, terms, cases)
    if not tried:
        raise UserError(f"Each case was empty or too long. Check `fields` ({', '.join(terms.fields)}) and `max_chars`.")
    say(wording.instructions)
    say_table(
        ["case", "p_raw", "choice" * bool(terms.options), "text"],
        [(each.case_id or None, each.p, each.picked or "", shortened(each.text)) for each in tried],
    )
    seconds, amount = trial.seconds_per_case(tried), backlog or 10_000
    left = duration(seconds * amount / len(settings.ardana.servers))
    work = f"{'the backlog of ' * bool(backlog)}{counted(amount, 'case')}"
    say("", f"{seconds * 1000:,.0f} ms a case: {work} would take up to {left}.")
    if present and compare and not text and not present.terms.asks_like(terms):
        _compare(database, settings, present, terms, compare)


def _ask(database: "Database", settings: "Settings", terms: "Terms", cases: list["Sampled"]) -> list["Tried"]:
    from backscore.maps.trial import ask

    with progress_bar("Asking") as update:
        update(0, len(cases))
        return ask(database, settings, terms, cases, lambda done: update(done, len(cases)))


def _compare(database: "Database", settings: "Settings", present: "Contract", terms: "Terms", count: int) -> None:
    from backscore.maps import trial

    cases = trial.sample_labelled(database, present, count)
    if not cases or set(terms.options) != set(present.terms.options):
        return
    known = trial.stored_answers(database, present, cases)
    if unscored := [case for case in cases if case.case_id not in known]:
        known |= {each.case_id: each for each in _ask(database, settings, present.terms, unscored)}
    pairs = [(known[new.case_id], new) for new in _ask(database, settings, terms, cases) if new.case_id in known]
    if not pairs:
        return
    say("", f"On {counted(len(pairs), 'labelled case')} before the cutoff. A map can mend Brier, but not AUC:")
    figures = [trial.quality(side) for side in zip(*pairs, strict=True)]
    say_table(
        ["wording", "AUC", "Brier", *["accuracy"] * bool(terms.options)],
        [
            [name, each.auc, each.brier, *[each.accuracy] * bool(terms.options)]
            for name, each in zip(("present", "new"), figures, strict=True)
        ],
    )
    say("", "The largest changes:")
    largest = sorted(pairs, key=lambda pair: -abs(pair[0].p - pair[1].p))[:5]
    say_table(
        ["case", "label", "present", "new", "text"],
        [(new.case_id, new.truth, old.p, new.p, shortened(new.text, 90)) for old, new in largest],
    )
