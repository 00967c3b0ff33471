"""The option map on the distinct complaints: fitted on 300 older ones, tested on the newest 900."""

import numpy as np
from sklearn.metrics import f1_score

from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.options.fitting import fit_option_map
from backscore.numerics.sampling.cases import distinct
from benchmarks.counting.tasks import product
from benchmarks.harness.figures import heading, judge, show

LABELS, TESTED, ROUNDS = 300, 900, 50


def measure_options(rng):
    task = product()
    first = distinct(group_texts(task.texts))
    raw, truths = task.raw[first], np.array([task.options.index(truth) for truth in task.truths[first]])

    def quality(p):
        best, true = p.argmax(axis=1), truths[-TESTED:]
        misplaced = np.abs(p.mean(axis=0) - np.bincount(true, minlength=p.shape[1]) / TESTED).sum() / 2
        return np.mean(best == true), f1_score(true, best, average="macro"), misplaced

    rounds = (rng.choice(len(raw) - TESTED, LABELS, replace=False) for _ in range(ROUNDS))
    maps = (fit_option_map(raw[each], truths[each], np.ones(LABELS)) for each in rounds)
    mapped = np.mean([quality(option_map(raw[-TESTED:])) for option_map in maps], axis=0)
    heading(f"The option map, on {len(raw):,} distinct complaints")
    names = "accuracy", "macro F1", "share of volume in the wrong category"
    targets = {"at_least": 0.73}, {"at_least": 0.57}, {"at_most": 0.06}
    for name, before, after, target in zip(names, quality(raw[-TESTED:]), mapped, targets, strict=True):
        show(f"{name}, raw", before)
        judge(f"{name}, mapped", after, **target)
