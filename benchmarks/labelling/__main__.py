"""OMP_NUM_THREADS=1 python -m benchmarks.labelling [PART]... [--draws N] [--task NAME]... [--quick] [--seed N]"""

import argparse
from collections import Counter

import numpy as np
from scipy.stats import rankdata

from backscore.numerics.calibration import methods
from backscore.numerics.calibration.score_counts import ScoreCounts
from backscore.numerics.calibration.thresholds import outcome_at
from backscore.numerics.sampling.cases import Scored
from backscore.numerics.sampling.novelty import unlike_count
from benchmarks.calibration import print_header, print_row
from benchmarks.labelling.desk import RAW, Team, complaint_desks, simulated_desk
from tests import complaints

PARTS = {}


def part(*columns):
    """Registers a function that gives one task's row of a table."""

    def register(function):
        PARTS[function.__name__] = function, columns
        return function

    return register


def total_error(desk, fit):
    return fit.curve(desk.scores).sum() / desk.outcomes.sum() - 1


def level_holds(desk, fit):
    level = fit.weighted.level if len(fit.weighted.cases) else None
    return level is None or level.low <= desk.outcomes.mean() <= level.high


def judged(fits):
    return ", ".join(f"{name} {count / len(fits):.0%}" for name, count in Counter(f.picked for f in fits).most_common())


def percent(values):
    return f"{np.mean(values):.1%}"


def rarer_class(desk):
    return desk.truths == np.argmin(np.bincount(desk.truths)) if desk.picks.max() == 1 else desk.truths == 3


@part("False alarms", "Took isotonic", "Excess Brier", "Isotonic's", "Total's interval holds")
def sound(desk, rng, draws):
    """300 random labels, found in a column."""
    fits = [Team(desk, rng).find_some(375).refit() for _ in range(draws)]
    fits_with_labels = [fit for fit in fits if len(fit.weighted.cases)]
    samples = [fit.weighted.cases for fit in fits_with_labels]
    return (
        percent([fit.picked != "sound" for fit in fits]),
        percent([fit.method == "isotonic" for fit in fits]),
        np.mean([desk.excess_brier(fit.curve) for fit in fits_with_labels]),
        np.mean([desk.excess_brier(methods.isotonic(ScoreCounts.of(c.scores, c.outcomes))) for c in samples]),
        percent([level_holds(desk, fit) for fit in fits]),
    )


@part(*(f"Total's interval holds on {count}" for count in (25, 50, 100)), "Excess Brier on 100", "Raw score's")
def few(desk, rng, draws):
    """Rounds of 25 drawn labels, as on the labelling page."""
    rows = []
    for _ in range(draws):
        team = Team(desk, rng)
        fits = [team.draw(25 * rounds, rounds).refit() for rounds in (1, 1, 2)]
        rows.append([*(level_holds(desk, fit) for fit in fits), desk.excess_brier(fits[-1].curve)])
    *holds, excess = np.array(rows).T
    return *map(percent, holds), excess.mean(), desk.excess_brier(RAW)


@part("Judged", "Gap to the drawn labels' total")
def tags(desk, rng, draws):
    """300 drawn labels; then agents tag two thirds of one class, and nothing else."""
    teams = [Team(desk, rng).draw(300) for _ in range(draws)]
    before = [team.refit() for team in teams]
    after = [team.find_some(rarer_class(desk).sum() * 2 // 3, rarer_class(desk)).refit() for team in teams]
    totals = np.array([[fit.curve(desk.scores).sum() for fit in fits] for fits in (before, after)])
    return judged(after), percent(np.abs(totals[1] / totals[0] - 1))


@part("Judged", "Total's error", "Its interval holds")
def balanced(desk, rng, draws):
    """A file with as many of each class, up to 250, and nothing else."""
    fits = []
    for _ in range(draws):
        sizes = np.bincount(desk.truths)
        each = min(250, sizes[sizes > 0].min() * 4 // 5) if desk.picks.max() == 1 else 50
        rows = [rng.permutation(np.flatnonzero(desk.truths == truth))[:each] for truth in np.unique(desk.truths)]
        fits.append(Team(desk, rng).find(np.concatenate(rows)).refit())
    errors = [abs(total_error(desk, fit)) for fit in fits]
    return judged(fits), percent(errors), percent([level_holds(desk, fit) for fit in fits])


@part("Judged", "Share passing: error", "Precision holds", "Recall holds", "Total's error", "Its interval holds")
def reviewed(desk, rng, draws):
    """Agents review 400 tickets that score above 0.5, or in the top fifth if that is lower."""
    above = desk.scores > min(0.5, np.quantile(desk.scores, 0.8))
    fits, rows = [Team(desk, rng).find_some(400, above).refit() for _ in range(draws)], []
    for fit in filter(lambda fit: len(fit.weighted.cases), fits):
        for threshold in (0.3, 0.5):
            said = outcome_at(threshold, fit.weighted.sample(fit.out_of_fold, curve=fit.curve))
            passing = fit.curve(desk.scores) >= threshold
            hits = desk.outcomes[passing].sum()
            precise = (
                not (passing.any() and said.precision)
                or said.precision_low <= hits / passing.sum() <= said.precision_high
            )
            recalled = said.recall is None or said.recall_low <= hits / desk.outcomes.sum() <= said.recall_high
            rows.append((abs(said.share - passing.mean()), precise, recalled))
    errors = [abs(total_error(desk, fit)) for fit in fits]
    return judged(fits), *map(percent, np.array(rows).T), percent(errors), percent([level_holds(desk, f) for f in fits])


@part("Judged", "Total's error", "Its interval holds")
def leaning(desk, rng, draws):
    """Agents review 400 tickets, each the likelier the higher its score's rank."""
    ranks = rankdata(desk.scores) ** 2
    fits = [Team(desk, rng).find(rng.choice(len(ranks), 400, False, ranks / ranks.sum())).refit() for _ in range(draws)]
    errors = [abs(total_error(desk, fit)) for fit in fits]
    return judged(fits), percent(errors), percent([level_holds(desk, fit) for fit in fits])


@part("Alone: judged", "After 300 found labels: judged", "Before 300 drawn labels: total's error", "Drawn alone")
def mistakes(desk, rng, draws):
    """Agents label only what the model got wrong."""
    wrong = desk.outcomes == 0 if desk.picks.max() > 1 else (desk.scores > 0.5) != desk.outcomes
    alone = [Team(desk, rng).find_some(200, wrong).refit() for _ in range(draws)]
    after = [Team(desk, rng).find_some(300).find_some(200, wrong).refit() for _ in range(draws)]
    errors = [
        [abs(total_error(desk, team.draw(300).refit())) for team in (Team(desk, rng).find(wrong), Team(desk, rng))]
        for _ in range(draws)
    ]
    return judged(alone), judged(after), *map(percent, np.array(errors).T)


@part("Judged", "Total's error before the cutoff", "Others' Brier: rise under a template of 2,000")
def complete(desk, rng, draws):
    """Every ticket is labelled. Then comes a form letter that scores high and is never positive."""
    fit = Team(desk, rng).find(np.arange(len(desk.scores))).refit()
    cases = fit.weighted.cases
    places = rng.integers(0, len(desk.scores), 2000)
    letter = (np.quantile(desk.scores, 0.98).round(4), 1, 0, desk.groups.max() + 1)
    flooded = type(desk)(*map(np.insert, (desk.scores, desk.picks, desk.truths, desk.groups), [places] * 4, letter))
    after = Team(flooded, rng).find(np.arange(len(flooded.scores))).refit()
    error = fit.curve(cases.scores).sum() / cases.outcomes.sum() - 1
    return fit.picked, f"{error:+.1%}", desk.excess_brier(after.curve) - desk.excess_brier(fit.curve)


@part(
    "Random labels", "Total's squared error", "Excess Brier", "Positives found", "Interval holds", "Forecast / outcome"
)
def drawing(desk, rng, draws):
    """300 labels drawn in three rounds, as a ratio to random ones: twice as many where the event is under 5%."""
    rivals = 600 if desk.outcomes.mean() < 0.05 else 300
    drawn, forecasts = [], []
    for _ in range(draws):
        team = Team(desk, rng).draw(200, rounds=2)
        forecast = team.refit().weighted.level.margin_after(80)
        drawn.append(team.draw(100).refit())
        forecasts.append(forecast / drawn[-1].weighted.level.margin_after(0))
    random = [Team(desk, rng).draw_evenly(rivals).refit() for _ in range(3 * draws)]

    def ratio(measure):
        return f"{np.mean([measure(fit) for fit in drawn]) / np.mean([measure(fit) for fit in random]):.2f}"

    return (
        rivals,
        ratio(lambda fit: total_error(desk, fit) ** 2),
        ratio(lambda fit: desk.excess_brier(fit.curve) + desk.best_brier - best_possible(desk)),
        ratio(lambda fit: fit.weighted.cases.outcomes.mean()),
        percent([level_holds(desk, fit) for fit in drawn]),
        f"{np.median(forecasts):.2f}",
    )


def best_possible(desk):
    """In sample, so that no map's excess can be below zero."""
    return np.mean((methods.beta(ScoreCounts.of(desk.scores, desk.outcomes))(desk.scores) - desk.outcomes) ** 2)


@part("Alarms in ordinary weeks", "After 1,000 tickets from the top third")
def novelty(desk, rng, draws):
    """A map is fitted on the tickets up to some day, and the scores after it are checked as they come."""
    tickets = Scored(desk.scores, desk.picks, np.arange(len(desk.scores)))
    moments = [(fitted, now) for fitted in range(500, 4000, 500) for now in range(fitted + 300, 4393, 200)]
    alarms = [unlike_count(tickets[np.arange(now, f, -1)[:2000]], tickets[np.arange(f)]) for f, now in moments]
    new = rng.choice(np.flatnonzero(desk.scores >= np.quantile(desk.scores, 2 / 3)), 1000)
    found = unlike_count(tickets[np.append(new, np.arange(4000, 3000, -1))], tickets[np.arange(3000)])
    return f"{sum(map(bool, alarms))} of {len(alarms)}", f"the newest {found:,}" if found else "missed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--task", action="append")
    parser.add_argument("--quick", action="store_true", help="always serve the beta map")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    rng, Team.quick = np.random.default_rng(arguments.seed), arguments.quick
    desks = {f"simulated_{rate:.0%}": simulated_desk(rng, rate, apart) for rate, apart in ((0.02, 2.5), (0.3, 1.5))}
    if (complaints.FOLDER / "complaints.csv").exists():
        desks = complaint_desks() | desks
    else:
        print("Skipping the real tasks: set BACKSCORE_COMPLAINTS to run them.")
    for function, columns in map(PARTS.get, arguments.parts):
        print(f"\n{function.__doc__}")
        print_header("Task", "Positive", *columns)
        for name in arguments.task or desks:
            desk = desks[name]
            print_row(
                name, percent(desk.outcomes), *function(desk, np.random.default_rng(arguments.seed), arguments.draws)
            )


if __name__ == "__main__":
    main()
