"""Groups texts whose five-word shingles, shared footers aside, reach a Jaccard similarity of 0.8."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from backscore.numerics.duplicates.footers import find_footers
from backscore.numerics.duplicates.minhash import Signatures
from backscore.numerics.duplicates.shingles import Indices, ShingleSets, starts_run
from backscore.numerics.duplicates.words import scramble

_LEAST_ESTIMATE = 0.66  # four standard errors below 0.8
_COMPARISONS = 6  # for each text, which keeps the work on a template's variants linear
_SHINGLES_AT_ONCE = 200_000


def group_texts(texts: Sequence[str]) -> Indices:
    """A number for each text, equal for the members of one group. The order of the texts changes no group."""
    if not texts:
        return np.empty(0, np.int64)
    # Sorted, so that the text that stands for a set is the same in whatever order they came.
    distinct = sorted(set(texts))
    sets, originals, place = _distinct_sets(ShingleSets.of(distinct))
    signatures = Signatures.of(sets)
    footers = find_footers([distinct[each] for each in originals.tolist()], signatures)
    if footers is not None:
        sets, _, place = _distinct_sets(ShingleSets.of(distinct, footers))
        signatures = Signatures.of(sets)
    group_of = dict(zip(distinct, _group_sets(sets, signatures)[place].tolist(), strict=True))
    return np.array([group_of[text] for text in texts], np.int64)


def _distinct_sets(sets: ShingleSets) -> tuple[ShingleSets, Indices, Indices]:
    """Each set once, the smallest first; where each of those came from; and each given set's place among them."""
    digests = np.concatenate([_digests(sets, part) for part in _parts(sets.sizes)])
    _, originals, place = np.unique(digests, return_index=True, return_inverse=True)
    by_size = np.argsort(sets.sizes[originals], kind="stable")
    originals = originals[by_size]
    hashes = [sets.tagged(originals[part]).astype(np.uint32) for part in _parts(sets.sizes[originals])]
    return ShingleSets(np.concatenate(hashes), sets.sizes[originals]), originals, np.argsort(by_size)[place]


def _digests(sets: ShingleSets, part: Indices) -> Indices:
    starts = sets.starts[part]
    hashes = sets.hashes[starts[0] : starts[-1] + sets.sizes[part[-1]]]
    return np.add.reduceat(scramble(hashes.astype(np.uint64)), starts - starts[0]).view(np.int64)


def _group_sets(sets: ShingleSets, signatures: Signatures) -> Indices:
    """In each round, a set is compared with its most promising candidate that is not yet in its group."""
    later, earlier = signatures.candidates()
    estimates = signatures.similarity(later, earlier)
    promising = np.flatnonzero(estimates >= _LEAST_ESTIMATE)
    promising = promising[np.lexsort((-estimates[promising], later[promising]))]
    later, earlier = later[promising], earlier[promising]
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
    shared = np.concatenate([sets.count_shared(first[part], second[part]) for part in _parts(totals)])
    return np.flatnonzero(5 * shared >= 4 * (totals - shared))


def _join(groups: Indices, first: Indices, second: Indices) -> Indices:
    links = coo_array((np.ones(len(first)), (groups[first], groups[second])), shape=(len(groups), len(groups)))
    merged: Indices = connected_components(links, directed=False)[1].astype(np.int64)
    return merged[groups]


def _parts(sizes: Indices) -> list[Indices]:
    """Runs of positions whose sizes add up to a bounded number of shingles."""
    return np.split(np.arange(len(sizes)), np.flatnonzero(starts_run(np.cumsum(sizes) // _SHINGLES_AT_ONCE))[1:])
