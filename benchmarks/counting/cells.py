"""One round: 300 drawn labels, then `volumes` against the truth. Each measure adds its findings to `found`."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle, islice, pairwise

import numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

from backscore.labels.draws import Frame

LABELS = 300
FEWEST_POSITIVES = 15  # below that, errors as a share of the truth mean little
WEEK = 1000
WAVE = 2.5


@dataclass(frozen=True)
class Cell:
    period: str
    attribute: str | None
    frame: Frame
    cases: np.ndarray


def measure_round(desk, rng, found):
    desk.calibrate(LABELS)
    p = {option: np.array(desk.p(option)) for option in desk.task.counted}
    large = _real_cells(desk, p, found)
    for cell in rng.choice(large, 3, replace=False):
        _drawn_in(desk, cell, p, rng, found)
    _waves(desk, p, rng, found)


def _real_cells(desk, p, found):
    """Weeks, segments, and each week of each segment. Returns the weeks and segments that have 300 cases."""
    task, large = desk.task, {}
    for period, attribute in [
        ("week", None),
        *((period, name) for period in ("all", "week") for name in task.segments),
    ]:
        for row in desk.volumes(period, attribute):
            cell = _cell_of(task, period, attribute, row)
            if row.option not in p or (truth := task.is_positive(row.option)[cell.cases].sum()) < FEWEST_POSITIVES:
                continue
            found["holds"].append(_holds(row, truth))
            found["width"].append((row.high - row.low) / truth)
            found["error"].append(abs(row.estimate / truth - 1))
            found["error of sum"].append(abs(p[row.option][cell.cases].sum() / truth - 1))
            if (period == "all" or not attribute) and row.cases >= 300:
                large[attribute, row.starts, row.segment] = cell
    return list(large.values())


def _cell_of(task, period, attribute, row):
    since, until = (row.starts, row.starts + timedelta(days=6)) if period == "week" else (None, None)
    inside = (task.days >= since) & (task.days <= until) if since else np.ones(len(task.days), bool)
    if attribute:
        inside &= task.segments[attribute] == row.segment
    return Cell(period, attribute, Frame(since, until, {attribute: row.segment} if attribute else {}), inside)


def _drawn_in(desk, cell, p, rng, found):
    """ppi_py gets the same calibrated probabilities, and 100 labels drawn evenly, as its estimate assumes."""
    for row in desk.volumes(cell.period, cell.attribute, cell.frame.since, cell.frame.until, drawn_in=cell.frame):
        if row.option not in p or row.segment != cell.frame.segment.get(cell.attribute):
            continue
        y, predicted = desk.task.is_positive(row.option)[cell.cases].astype(float), p[row.option][cell.cases]
        if (truth := y.sum()) < FEWEST_POSITIVES:
            continue
        found["drawn: holds"].append(_holds(row, truth))
        found["drawn: width"].append((row.high - row.low) / truth)
        found["drawn: squared error"].append((row.estimate / truth - 1) ** 2)
        for _ in range(20):
            labelled = rng.permutation(len(y)) < 100
            given = y[labelled], predicted[labelled], predicted[~labelled]
            [estimate], ([low], [high]) = ppi_mean_pointestimate(*given), ppi_mean_ci(*given, alpha=0.05)
            found["ppi: holds"].append(low <= y.mean() <= high)
            found["ppi: width"].append((high - low) / y.mean())
            found["ppi: squared error"].append((estimate / y.mean() - 1) ** 2)


def _waves(desk, p, rng, found):
    """Later weeks of resampled cases: six steady ones, then four waves with a steady week after each."""
    task, weeks = desk.task, []
    for wave_of in [*[()] * 6, *(each for option in islice(cycle(p), 4) for each in ((option,), ()))]:
        cases = rng.choice(len(task.days), rng.poisson(WEEK))
        for option in wave_of:
            positives = task.is_positive(option)
            cases = np.append(cases, rng.choice(np.flatnonzero(positives), round((WAVE - 1) * positives[cases].sum())))
        weeks.append((wave_of, cases))
    first = max(task.days) + timedelta(days=7 - max(task.days).weekday())
    for number, (_, cases) in enumerate(weeks):
        desk.add_week(first + timedelta(weeks=number), cases)
    rows = {(row.starts, row.option): row for row in desk.volumes("week", None, first)}

    for number, ((wave_before, _), (wave_of, cases)) in enumerate(pairwise(weeks), start=1):
        week = first + timedelta(weeks=number)
        if not (wave_before or wave_of):
            found["steady: change"] += [rows[week, option].change is not None for option in p]
        for option in wave_of:
            row, truth = rows[week, option], task.is_positive(option)[cases].sum()
            found["wave: holds"].append(_holds(row, truth))
            found["wave: up"].append(row.change == "up")
            found["wave: error"].append(abs(row.estimate / truth - 1))
            found["wave: error of sum"].append(abs(p[option][cases].sum() / truth - 1))


def _holds(row, truth):
    return row.low <= truth <= row.high
