"""A refit by the docs of datasketch and scikit-learn: MinHashLSH over five-word shingles, then isotonic."""

import time

from datasketch import MinHash, MinHashLSH
from sklearn.isotonic import IsotonicRegression

from benchmarks.harness.checks import require

_LABELLED = """
    select concat(r.fields ->> 'subject', ' ', r.fields ->> 'body') as text, s.score / 10000::float8 as score,
           l.value = 'yes' as truth
    from (select key from backscore.ticket order by created_at limit %s) t
    join backscore.revision r on r.case_key = t.key
    join backscore.score s on s.case_key = t.key
    join backscore.label_event l on l.case_key = t.key
"""


def update_each(signature, shingles):
    for shingle in shingles:
        signature.update(shingle)


def update_batch(signature, shingles):
    signature.update_batch(shingles)


def time_refit(site, cases, sign):
    """The seconds for the oldest `cases` labelled cases."""
    began = time.perf_counter()
    rows = site.sql(_LABELLED, cases)
    index, empty, kept = MinHashLSH(threshold=0.8, num_perm=128), MinHash(num_perm=128), []
    for number, row in enumerate(rows):
        words = row.text.lower().split()
        signature = empty.copy()  # shares the permutations, which are costly to draw
        sign(signature, {" ".join(words[at : at + 5]).encode() for at in range(len(words) - 4)})
        if not index.query(signature):
            kept.append(row)
        index.insert(number, signature)
    fitted = IsotonicRegression(out_of_bounds="clip").fit([row.score for row in kept], [row.truth for row in kept])
    seconds = time.perf_counter() - began
    low, high = fitted.predict([0.1, 0.9])
    require(len(rows) == cases and low < high, "The rival's refit found no curve.")
    return seconds
