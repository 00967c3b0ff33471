"""Groups texts whose five-word shingles, shared footers aside, reach a Jaccard similarity of 0.8."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from backscore.numerics.duplicates.footers import find_footers
from backscore.numerics.duplicates.minhash import Signatures
from backscore.numerics.duplicates.shingles import Indices, ShingleSets, parts, starts_run

_LEAST_ESTIMATE = 0.66  # four standard errors below 0.8
_COMPARISONS = 6  # for each text, which keeps the work on a template's variants linear


def group_texts(texts: Sequence[str]) -> Indices:
    """A number for each text, equal for the members of one group. The order of the texts changes no group."""
    if not texts:
        return np.empty(0, np.int64)
    distinct = sorted(set(texts))
    sets, place = ShingleSets.of(distinct, find_footers(distinct)).distinct()
    group_of = dict(zip(distinct, _group_sets(sets)[place].tolist(), strict=True))
    return np.array([group_of[text] for text in texts], np.int64)


def _group_sets(sets: ShingleSets) -> Indices:
    """In each round, a set is compared with its most promising candidate that is not yet in its group."""
    signatures = Signatures.of(sets)
    later, earlier = signatures.candidates(_LEAST_ESTIMATE)
    by_promise = np.argsort(2 * later - signatures.similarity(later, earlier), kind="stable")
    later, earlier = later[by_promise], earlier[by_promise]
    groups = np.arange(len(sets.sizes))
    for _ in range(_COMPARISONS):
        tried = starts_run(later)
        first, second = later[tried], earlier[tried]
        similar = _are_similar(sets, first, second)
        groups = _join(groups, first[similar], second[similar])
        is_open = ~tried & (groups[later] != groups[earlier])
        later, earlier = later[is_open], earlier[is_open]
    return groups


def _are_similar(sets: ShingleSets, first: Indices, second: Indices) -> Indices:
    """The positions of the pairs whose exact Jaccard similarity is at least 0.8."""
    totals = sets.sizes[first] + sets.sizes[second]
    shared = np.concatenate([sets.count_shared(first[part], second[part]) for part in parts(totals)])
    return np.flatnonzero(5 * shared >= 4 * (totals - shared))


def _join(groups: Indices, first: Indices, second: Indices) -> Indices:
    links = coo_array((np.ones(len(first)), (groups[first], groups[second])), shape=(len(groups), len(groups)))
    merged: Indices = connected_components(links, directed=False)[1].astype(np.int64)
    return merged[groups]
