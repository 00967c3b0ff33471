"""The one cutoff: which labelled cases may be fitted on, and which form a holdout. Plain functions on arrays."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from backscore.labels.labelled import NONE, Cases, Mask

LOCKED_SHARE = 0.2
MOST_LOCKED = 5000

LEAST_HASH = -(2**63)
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

Groups = NDArray[np.int64]


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def moment_of(microseconds: int) -> datetime:
    return _EPOCH + int(microseconds) * _MICROSECOND


@dataclass(frozen=True)
class Cutoff:
    """A place in the order of cases by creation time, then by the hash of their id."""

    time: datetime
    id_hash: int = LEAST_HASH
    fixed: bool = False

    def precedes(self, cases: Cases) -> Mask:
        """Which cases lie before it."""
        time = microseconds(self.time)
        before: Mask = (cases["created"] < time) | ((cases["created"] == time) & (cases["id_hash"] < self.id_hash))
        return before


def place_cutoff(
    cases: Cases, setting: datetime | timedelta | None, now: datetime, drifted_at: datetime | None = None
) -> Cutoff:
    """After a drift, the default counts only the labels since: older ones cannot test a map for today's tickets."""
    if isinstance(setting, datetime):
        return Cutoff(setting, fixed=True)
    if isinstance(setting, timedelta):
        return Cutoff(now - setting)
    labelled = cases[cases["truth"] != NONE]
    if not len(labelled):
        return Cutoff(now)
    if drifted_at and labelled["created"][-1] >= microseconds(drifted_at):
        labelled = labelled[labelled["created"] >= microseconds(drifted_at)]
    first_locked = labelled[-max(1, min(int(len(labelled) * LOCKED_SHARE), MOST_LOCKED))]
    return Cutoff(moment_of(first_locked["created"]), int(first_locked["id_hash"]))


def allowed(cases: Cases, cutoff: Cutoff) -> Mask:
    """The cases whose label may be looked at."""
    mask: Mask = cutoff.precedes(cases) & (cases["truth"] != NONE)
    return mask & (cases["stated"] < microseconds(cutoff.time)) if cutoff.fixed else mask


def earliest_of_each_group(groups: Groups, among: Mask) -> Mask:
    positions = np.flatnonzero(among)
    earliest = np.zeros(len(groups), np.bool_)
    earliest[positions[np.unique(groups[positions], return_index=True)[1]]] = True
    return earliest


def count_disagreeing_groups(groups: Groups, truths: NDArray[np.integer]) -> int:
    _, first, member_of = np.unique(groups, return_index=True, return_inverse=True)
    return len(np.unique(member_of[truths != truths[first][member_of]]))


def untouched(cases: Cases, groupings: list[Groups], cutoffs: list[Cutoff]) -> Mask:
    """The cases whose group, in every grouping, lies wholly after every cutoff and has no opened member."""
    touched = np.logical_or.reduce([cases["opened"], *(cutoff.precedes(cases) for cutoff in cutoffs)])
    while True:
        spread = np.logical_or.reduce([np.isin(groups, groups[touched]) for groups in groupings])
        if np.array_equal(spread, touched):
            return np.asarray(~touched)
        touched = spread
