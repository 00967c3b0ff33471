"""refit, release and thresholds."""

import math
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import AsJson, Question, QuestionOrAll, database_of, group
from backscore.cli.output import complain, say, say_json, say_table
from backscore.core.errors import UserError
from backscore.core.wording import counted, share

if TYPE_CHECKING:
    from backscore.maps.release import Release
    from backscore.numerics.calibration.evidence import Evidence
    from backscore.numerics.calibration.thresholds import Shortfall, Threshold

app = group()

SYNTHETIC = "These figures are synthetic: the scores did not come from Ardana."


@app.command()
def refit(context: typer.Context, question: QuestionOrAll = None) -> None:
    """Fit a map now, however few labels are new.

    \b
    Example: backscore refit refund
    """
    from backscore.core.contracts import chosen_contracts
    from backscore.maps.outlook import label_findings
    from backscore.maps.refit import refit_now
    from backscore.runtime.status import await_identity_checks

    database = database_of(context)
    with database.connect() as sql:
        contracts = chosen_contracts(sql, question)
    await_identity_checks(database)
    for contract in contracts:
        name = contract.terms.question
        attempt = refit_now(database, name)
        if attempt.outcome == "error":
            raise UserError(f"The refit of {name} failed: {attempt.reason}. No map was written.")
        say(f"{attempt.map_id or name}: {attempt.outcome}. {attempt.reason}")
        with database.connect() as sql:
            for finding in label_findings(sql, contract):
                say(finding)


@app.command()
def release(
    context: typer.Context,
    question: Question = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how large the holdout is.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even if the holdout is small.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test the map in use on the locked cases. They are opened by it, and can never test another map.

    \b
    Example: backscore release refund --dry-run
    """
    from backscore.maps.release import Preview, preview_release, release
    from backscore.runtime.status import await_identity_checks

    database = database_of(context)
    await_identity_checks(database)
    preview = preview_release(database, question) if dry_run or (sys.stdin.isatty() and not yes) else None
    if isinstance(preview, Preview):
        if dry_run:
            return say_json(preview) if as_json else say(preview.summary(), "This was a dry run: nothing was opened.")
        if not preview.large_enough:
            complain(preview.summary())
            typer.confirm("Spend it all the same?", abort=True, err=True)
    result, is_new = (preview, False) if preview and not isinstance(preview, Preview) else release(database, question)
    if as_json:
        return say_json(result)
    if not is_new:
        say(f"{result.map_id} was released before. This is the stored result.")
    return show_release(result)


def show_release(result: "Release") -> None:
    event = "the model's pick was right" if result.options else "the answer was yes"
    say(f"{result.map_id} on {result.test_count:,} distinct held-back cases. In {result.test_positives:,}, {event}.")
    _show_losses(result)
    say(
        f"The map ties {counted(result.ties_introduced, 'case')} that the raw score told apart. "
        f"{counted(result.outside_fitted_range, 'case')} fell outside the fitted range."
    )
    for name, bins in (("raw", result.raw_reliability), ("mapped", result.mapped_reliability)):
        say("")
        say_table(
            [f"{name} p", "cases", "mean p", "observed", "95% interval"],
            [
                (
                    f"{b.low:.1f} to {b.high:.1f}",
                    b.count,
                    b.mean_p,
                    b.observed,
                    _between(b.observed_low, b.observed_high),
                )
                for b in bins
            ],
        )
    if choices := result.choices:
        say(
            "",
            f"The picks: accuracy {choices.accuracy:.4f}, macro F1 {choices.macro_f1:.4f}.",
            "Each numbered column counts the picks of that option.",
        )
        say_table(
            ["true option", "cases", "precision", "recall", *(str(n) for n in range(1, len(result.options) + 1))],
            [
                (f"({number}) {each.option}", each.support, each.precision, each.recall, *picks)
                for number, (each, picks) in enumerate(zip(choices.per_option, choices.confusion, strict=True), 1)
            ],
        )
    say("", *result.caveats(), *[SYNTHETIC] * result.synthetic)
    say(f"Verdict{' for the map' * bool(result.learned)}: {result.verdict}. {result.summary()}")
    if learned := result.learned:
        say("")
        say_table(["", "Brier loss" + ", over all options" * bool(result.options), "accuracy"], learned.table())
        say(f"Verdict for the learner: {learned.verdict_against_map}. {learned.summary()}")


def _show_losses(e: "Evidence") -> None:
    losses = (
        ("Brier", e.raw_brier, e.mapped_brier, e.brier_difference),
        ("log loss", e.raw_log_loss, e.mapped_log_loss, e.log_loss_difference),
    )
    say_table(
        ["", "raw", "mapped", "difference", "95% interval"],
        [
            *(
                (name, raw, mapped, f"{d.estimate:+.4f}", f"{d.low:+.4f} to {d.high:+.4f}")
                for name, raw, mapped, d in losses
            ),
            ("calibration error", e.raw_calibration_error, e.mapped_calibration_error, "", ""),
            ("ROC AUC", e.raw_auc, e.mapped_auc, "", ""),
        ],
    )


def _between(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{share(low)} to {share(high)}"


@app.command()
def thresholds(
    context: typer.Context,
    question: Question = None,
    precision: Annotated[
        float | None, typer.Option(help="Find the lowest threshold that is sure to reach this.")
    ] = None,
    cost_fp: Annotated[float | None, typer.Option(help="The cost of acting on a case that is negative.")] = None,
    cost_fn: Annotated[float | None, typer.Option(help="The cost of missing a case that is positive.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what acting on p >= threshold would catch and cost. It changes no map.

    \b
    Example: backscore thresholds refund --precision 0.95
    """
    from backscore.core.contracts import present_contract
    from backscore.maps.decisions import proven_for_each_option
    from backscore.maps.figures import threshold_evidence
    from backscore.numerics.calibration.thresholds import cheapest, for_precision, shortfall, table

    if precision is not None and not 0 < precision <= 1:
        raise UserError("--precision is a share, above 0 and at most 1. Write 95% as 0.95.")
    costs = [cost for cost in (cost_fp, cost_fn) if cost is not None]
    if costs and (precision or len(costs) < 2 or not all(0 < cost < math.inf for cost in costs)):
        raise UserError("Give both --cost-fp and --cost-fn, each above 0, and without --precision.")
    with database_of(context).connect() as sql:
        name = present_contract(sql, question).terms.question
        evidence = threshold_evidence(sql, name)
        by_option = proven_for_each_option(sql, name, precision) if precision else []

    rows: list[Threshold]
    missed = None
    if precision:
        found = for_precision(evidence.ranked, precision, evidence.curve)
        rows = [found] if found else []
        if found:
            conclusion = f"Act on p >= {found.threshold}: with 95% confidence, its precision is at least {precision:g}."
        else:
            missed = shortfall(evidence.ranked, precision, evidence.curve)
            conclusion = f"The labels cannot show a precision of {precision:g} at any threshold. {_advice(missed)}"
    elif costs:
        best, cost = cheapest(evidence.served, *costs)
        action = "Never act" if best.threshold > 1 else f"Act on p >= {best.threshold}"
        rows, conclusion = [best], f"{action}: that is the cheapest, at about {cost:.4g} a case."
    else:
        rows, conclusion = list(table(evidence.served)), "Each interval holds for its row alone."
    if as_json:
        return say_json(
            {"map_id": evidence.map_id, "synthetic": evidence.synthetic, "thresholds": rows, "shortfall": missed}
        )
    labels = counted(int(evidence.served.distinct.sum()), "distinct labelled case")
    say(f"For {evidence.name or 'the raw score'}, over all tickets, from {labels} before the cutoff:")
    if rows:
        say_table(
            ["p >=", "pass", "precision", "interval", "recall", "interval"],
            [
                (
                    f"{t.threshold}",
                    share(t.share),
                    share(t.precision),
                    _between(t.precision_low, t.precision_high),
                    share(t.recall),
                    _between(t.recall_low, t.recall_high),
                )
                for t in rows
            ],
        )
    if by_option:
        say("", "That pools all options, and a rare one can fall far short of it. Each on its own:")
        say_table(["option", "p_best >="], [(option, least or "not proven") for option, least in by_option])
        conclusion = f"An option that has not proven a precision of {precision:g} is best left to people."
    how_to_act = f"To act on it, state the goal under [questions.{name}.act] and read scores.decision."
    return say(*[SYNTHETIC] * evidence.synthetic, conclusion, how_to_act)


def _advice(missed: "Shortfall") -> str:
    provable = f"They can show {missed.provable:g}. " if missed.provable else ""
    if missed.more_labels is None:
        return f"{provable}No threshold even seems to reach it yet, so there is no telling how many labels it takes."
    return f"{provable}About {missed.more_labels:,} more labels (`backscore labels sample`) might show it."
