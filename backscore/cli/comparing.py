"""compare and not-finetuned: choosing between models and wordings."""

from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import AsJson, Question, database_of, group, project_of
from backscore.cli.output import progress_bar, say, say_json, say_table
from backscore.core.errors import UserError
from backscore.core.wording import counted, share, shortened

if TYPE_CHECKING:
    from backscore.core.settings import Settings
    from backscore.maps.answering import Rival
    from backscore.maps.comparing import Comparison

app = group()


@app.command()
def compare(
    context: typer.Context,
    question: Question = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A model to set against the one in use.")] = None,
    instructions: Annotated[str | None, typer.Option(help="A wording to set against the one in use.")] = None,
    count: Annotated[
        int, typer.Option("--count", "-n", min=20, max=20_000, help="The most labelled tickets to ask about.")
    ] = 1000,
    not_finetuned: Annotated[
        bool, typer.Option("--not-finetuned", help="The model was not trained on your fine-tuning export.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Test another model or wording on your labelled tickets.

    Without --model or --instructions, it tests what backscore.toml says against what was last applied. Nothing that
    dashboards show changes, and the answers are reused if you adopt the candidate.

    \b
    Example: backscore compare refund --model decider:4b
    """
    from dataclasses import replace

    from backscore.core.contracts import present_contract
    from backscore.core.settings import stored_settings
    from backscore.maps import comparing

    project = project_of(context)
    settings, database = project.file_settings(), project.ready_database()
    rival = replace(rival_in(settings, question, model, instructions), not_finetuned=not_finetuned)
    with database.connect() as sql:
        contract, applied = present_contract(sql, rival.terms.question), stored_settings(sql).ardana
    if model is None and rival.model == applied.model and contract.terms.asks_like(rival.terms):
        raise UserError("That is the model and wording in use. Name another with --model or --instructions.")
    with progress_bar("Comparing") as update:
        comparison = comparing.compare(database, settings.ardana, contract, rival, count, update)
    if as_json:
        say_json(comparison)
    else:
        say_comparison(comparison, "--count")


@app.command("not-finetuned")
def not_finetuned(context: typer.Context, model: Annotated[str, typer.Argument(metavar="MODEL")]) -> None:
    """Say that a model was not trained on your exported labels.

    After `labels export --for-finetuning`, the exported tickets are left out when a new model is calibrated, compared
    or released. This puts them back for one model.

    \b
    Example: backscore not-finetuned decider:4b
    """
    from backscore.maps.finetuning import declare_not_finetuned

    with database_of(context).connect() as sql:
        declare_not_finetuned(sql, model)
    say(f"The exported tickets now count for {model}, as all other labelled tickets do.")


def rival_in(settings: "Settings", question: str | None, model: str | None, instructions: str | None) -> "Rival":
    """What the settings file says, with the flags' changes."""
    from backscore.core.contracts import Terms, pick_question
    from backscore.maps.answering import Rival

    for flag, value in (("--model", model), ("--instructions", instructions)):
        if value is not None and not value.strip():
            raise UserError(f"{flag} is blank. Give it a value, or leave it out.")
    name = pick_question(question, list(settings.questions))
    wording = settings.questions[name].model_copy(update={"instructions": instructions.strip()} if instructions else {})
    return Rival(model.strip() if model else settings.ardana.model, Terms.of(name, wording))


def say_comparison(comparison: "Comparison", count_flag: str) -> None:
    gain = comparison.gain
    say(f"On {counted(comparison.cases, 'labelled case')} before the cutoff, with each side calibrated:")
    say_table(
        ["", "model", "Brier loss", "accuracy", "AUC", "seconds a ticket", "tokens a ticket"],
        [
            [name, side.model, side.brier, share(side.accuracy), side.auc, f"{side.seconds:.3f}", side.tokens]
            for name, side in (("present", comparison.present), ("candidate", comparison.candidate))
        ],
    )
    say(
        "",
        f"The candidate changes the Brier loss by {0 - gain.estimate:+.4f} (95% interval {0 - gain.high:+.4f} to "
        f"{0 - gain.low:+.4f}). Lower is better.",
    )
    more = f"Raise {count_flag} to use {comparison.cases_unused:,} more labels." if comparison.cases_unused else None
    more = more if comparison.changes else "Both gave every ticket the same score."
    say(
        {
            "better": "Verdict: better. To adopt it, put it in backscore.toml and run `backscore apply`.",
            "worse": "Verdict: worse. Keep what you have.",
            "cannot tell": f"Verdict: cannot tell. {more or 'More labels would narrow the interval.'}",
        }[comparison.verdict]
    )
    if comparison.finetuning_left_out:
        say(
            f"Left out: {counted(comparison.finetuning_left_out, 'ticket')} exported for fine-tuning. For a model that "
            "was not trained on them, run `backscore not-finetuned MODEL`."
        )
    if comparison.synthetic:
        say("These scores are synthetic: a stand-in gave them, not Ardana.")
    if comparison.changes:
        say("", "The largest changes in the raw score:")
        say_table(
            ["case", "label", "present", "candidate", "text"],
            [(c.case_id, c.label, c.present, c.candidate, shortened(c.text, 90)) for c in comparison.changes],
        )
