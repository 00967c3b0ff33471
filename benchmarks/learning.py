"""What learning from text gains on real complaints, what it costs where text tells nothing, and its speed.

OMP_NUM_THREADS=1 python -m benchmarks.learning [table|binary|useless|verdicts|speed]...
"""

import argparse
import resource
import time
from functools import cache

import numpy as np
from scipy.special import expit, logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score

from backscore.numerics.calibration.selection import FitCases, choose
from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.learning.examples import ERRORS_TO_SERVE, Examples
from backscore.numerics.learning.training import calibrated_out_of_fold, train
from backscore.numerics.options.fitting import fit_option_map
from benchmarks.calibration import print_header, print_row
from tests import complaints

TESTED = 900
DRAWS = 10


@cache
def distinct_complaints():
    """Their texts, oldest first, and each task that the recorded scores give."""
    recorded = {row["id"]: row for row in complaints.rows("complaint-scores.csv")}
    rows = sorted(complaints.rows(), key=lambda row: row["created_at"])
    rows = [rows[each] for each in np.sort(np.unique(group_texts([row["text"] for row in rows]), return_index=True)[1])]
    options, products = np.unique([row["product"] for row in rows], return_inverse=True)

    def scores(column):
        return np.array([float(recorded[row["id"]][column]) for row in rows])

    def task(raw, truths):
        return Examples(raw, truths.astype(int), np.ones(len(rows)), np.arange(len(rows)))

    tasks = {"product": task(np.column_stack([scores(f"p_{option}") for option in options]), products)}
    for column in ("debt_collection", "p_card", "p_credit_reporting", "p_bank_account", "p_mortgage"):
        tasks[column] = task(yes_or_no(scores(column)), options[products] == column.removeprefix("p_"))
    return np.array([row["text"] for row in rows], object), tasks


def yes_or_no(p):
    return np.column_stack([1 - p, p])


def fit_map(labelled):
    """The map as a function of raw probabilities, and its out-of-fold values."""
    if labelled.raw.shape[1] == 2:
        fitted = choose(FitCases.of(labelled.raw[:, 1], labelled.truths))
        if not fitted.beats_raw:
            return np.asarray, labelled.raw
        return lambda raw: yes_or_no(fitted.curve(raw[:, 1])), yes_or_no(fitted.out_of_fold)
    out_of_fold, folds = np.empty(labelled.raw.shape), np.arange(len(labelled.raw)) % 10
    for fold in range(10):
        rest = labelled[np.flatnonzero(folds != fold)]
        out_of_fold[folds == fold] = fit_option_map(rest.raw, rest.truths, rest.weights)(labelled.raw[folds == fold])
    return fit_option_map(labelled.raw, labelled.truths, labelled.weights), out_of_fold


def served(task, texts, labels, seed):
    """For the newest cases, after labelling some of the others: the map, what a refit would serve, and text alone."""
    drawn = np.sort(np.random.default_rng(seed).permutation(len(texts) - TESTED)[:labels])
    labelled, raw = task[drawn], task.raw[-TESTED:]
    mapped, map_out_of_fold = fit_map(labelled)
    learner, readings = train(labelled, [texts[drawn].tolist()])
    wins = labelled.beats(learner.probabilities(labelled.raw, readings), map_out_of_fold, ERRORS_TO_SERVE)
    new = learner.read([texts[-TESTED:].tolist()])
    return mapped(raw), learner.probabilities(raw, new) if wins else mapped(raw), learner.text_probabilities(new)


def newest(task):
    return task[np.arange(len(task.raw))[-TESTED:]]


def quality(tested, p):
    """Accuracy, macro F1, Brier loss, and the share left once the surest cases that are 90% right are taken."""
    right = (p.argmax(axis=1) == tested.truths)[np.argsort(-p.max(axis=1), kind="stable")]
    taken = np.flatnonzero(np.cumsum(right) >= 0.9 * np.arange(1, len(p) + 1)).max(initial=-1) + 1
    return right.mean(), f1_score(tested.truths, p.argmax(axis=1), average="macro"), tested.brier(p), 1 - taken / len(p)


def table():
    from lightgbm import LGBMClassifier

    texts, tasks = distinct_complaints()
    task, older = tasks["product"], len(texts) - TESTED

    def show(name, labels, draws):
        accuracy, f1, brier, left = np.mean([quality(newest(task), p) for p in draws], axis=0)
        print_row(name, f"{labels:,}", f"{accuracy:.3f}", f"{f1:.3f}", f"{brier:.3f}", f"{left:.1%}")

    print_header("", "Labels", "Accuracy", "Macro F1", "Brier", "Left to people at 90% precision")
    runs = {labels: [served(task, texts, labels, seed) for seed in range(DRAWS)] for labels in (100, 300, 1000)}
    runs[older] = [served(task, texts, older, 0)]
    show("Raw scores", 0, [task.raw[-TESTED:]])
    show("The map", 1000, [run[0] for run in runs[1000]])
    words = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(texts[:older])
    trees = LGBMClassifier(verbose=-1, n_jobs=1).fit(words.transform(texts[:older]), task.truths[:older])
    show("Boosted trees on TF-IDF", older, [trees.booster_.predict(words.transform(texts[older:]))])
    for labels in (300, 1000):
        show("Text alone", labels, [run[2] for run in runs[labels]])
    for labels, draws in runs.items():
        show("Scores and text", labels, [run[1] for run in draws])


def binary():
    texts, tasks = distinct_complaints()
    print_header("Yes-or-no task", "Labels", "Map", "Scores and text", "Lower by")
    for name, task in list(tasks.items())[1:]:
        for labels in (300, 1000):
            runs = [served(task, texts, labels, seed)[:2] for seed in range(DRAWS)]
            mapped, learned = np.mean([[newest(task).brier(p) for p in run] for run in runs], axis=0)
            print_row(name, labels, mapped, learned, f"{1 - learned / mapped:.0%}")


def useless():
    """Each case gets another's text."""
    texts, tasks = distinct_complaints()
    print_header("Task, with shuffled texts", "Labels", "Mean loss above the map's", "Worst of 30", "Learner served")
    for name in ("product", "debt_collection", "p_credit_reporting"):
        for labels in (100, 300):
            tested, excess = newest(tasks[name]), []
            for seed in range(30):
                mapped, learned, _ = served(
                    tasks[name], np.random.default_rng(99 - seed).permutation(texts), labels, seed
                )
                excess.append(tested.brier(learned) - tested.brier(mapped))
            print_row(name, labels, np.mean(excess), max(excess), f"{np.mean(np.array(excess) != 0):.0%}")


def verdicts():
    """`compare` on two simulated models. The second is always the more overconfident, which must not count."""
    rng = np.random.default_rng(0)

    def gain(cases, strength):
        truths, shared = (rng.random(cases) < 0.2).astype(int), rng.normal(size=cases)
        sides = []
        for each, sureness in ((1.5, 1), (strength, 2)):
            evidence = each * (truths - 0.5) + 0.7 * shared + 0.51**0.5 * rng.normal(size=cases)
            raw = yes_or_no(expit(sureness * (each * evidence + logit(0.2))).round(4))
            sides.append(Examples(raw, truths, np.ones(cases), np.arange(cases)))
        return sides[0].gain(calibrated_out_of_fold(sides[1]), calibrated_out_of_fold(sides[0]))

    print_header("True gain in Brier loss", "Cases", "Interval holds", "Better", "Worse")
    for strength in (1.5, 2):
        truth = gain(200_000, strength).estimate
        for cases in (100, 1000):
            low, high = np.transpose([(each.low, each.high) for each in (gain(cases, strength) for _ in range(200))])
            shares = (low <= truth) & (truth <= high), low > 0, high < 0
            print_row(f"{truth:.4f}", cases, *(f"{np.mean(each):.1%}" for each in shares))


def speed(cases=100_000):
    """Each text joins halves of two complaints about one product. Times are CPU seconds, without the database."""
    texts, tasks = distinct_complaints()
    task, rng = tasks["product"], np.random.default_rng(0)
    order = np.argsort(task.truths, kind="stable")
    places = rng.integers(len(order), size=cases)
    first, second = order[places], order[np.clip(places + rng.integers(-50, 50, cases), 0, len(order) - 1)]
    joined = [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in zip(texts[first], texts[second], strict=True)]
    print_header("Options", "Labels", "Training, seconds", "Applied a second", "Peak memory so far, MB")
    for options in (2, 9, 255):
        truths = (task.truths[first] * 29 + first % 29 * (options > 9)) % options
        raw = rng.dirichlet(np.ones(options), cases)
        began = time.process_time()
        learner, _ = train(Examples(raw, truths, np.ones(cases), np.arange(cases)), [joined])
        trained = time.process_time()
        learner.probabilities(raw[:5000], learner.read([joined[:5000]]))
        rate, peak = 5000 / (time.process_time() - trained), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print_row(options, f"{cases:,}", f"{trained - began:.0f}", f"{rate:,.0f}", f"{peak / 1024:,.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, binary, useless, verdicts, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(parts)}")
    for name in parser.parse_args().names or parts:
        parts[name]()
