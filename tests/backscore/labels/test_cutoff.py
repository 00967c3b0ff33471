"""The cutoff and the holdout, as properties of arrays."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from backscore.labels.cutoff import allowed, earliest_of_each_group, place_cutoff, untouched
from backscore.labels.labelled import CASE
from tests.site import START

ROWS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 20), st.integers(0, 20), st.booleans()), min_size=1)


def cases_at(times):
    cases = np.zeros(len(times), CASE)
    cases["created"], cases["id_hash"] = times, np.arange(len(times))
    return cases


@settings(derandomize=True)
@given(ROWS)
def test_nothing_in_a_holdout_is_fitted_on_opened_or_grouped_with_what_is(rows):
    times, groups, earlier_groups, opened = map(np.array, zip(*sorted(rows), strict=True))
    cases = cases_at(times)
    cases["opened"] = opened
    cutoff = place_cutoff(cases, None, START)
    fitted, locked = allowed(cases, cutoff), untouched(cases, [groups, earlier_groups], [cutoff])
    assert (~fitted).sum() == max(1, len(rows) // 5)
    for grouping in (groups, earlier_groups):
        assert not set(grouping[locked]) & set(grouping[fitted | opened])
    kept = earliest_of_each_group(groups, fitted)
    assert sorted(groups[kept]) == sorted(set(groups[fitted]))
    assert all(position == list(groups).index(groups[position]) for position in np.flatnonzero(kept))


def test_the_default_locks_at_most_five_thousand():
    cases = cases_at(np.arange(40_000))
    assert allowed(cases, place_cutoff(cases, None, START)).sum() == 35_000
