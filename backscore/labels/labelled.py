"""A question's labelled cases as one array, in the order that the cutoff divides."""

import numpy as np
from numpy.typing import NDArray

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.core.rounding import STEPS

Cases = NDArray[np.void]
Mask = NDArray[np.bool_]

NONE = -1

# Postgres packs each row into these bytes, which is many times faster to read than a million Python tuples.
CASE = np.dtype(
    [
        ("key", ">i8"),
        ("created", ">i8"),  # microseconds since 2000, as are all times here
        ("id_hash", ">i8"),
        ("stated", ">i8"),  # the label's stated time; the least integer when there is none
        ("revision", ">i4"),  # the first: notes added after resolution must not teach a map
        ("truth", ">i2"),  # position among the options from 1, or 1 for yes and 0 for no; NONE without a label
        ("seen", ">i2"),  # the truth that the last completed attempt saw, or NONE; -2 if it saw another score
        ("score", ">i2"),  # NONE until it is scored and an identity check has vouched for that
        ("choice", ">i2"),  # as truth; always 1 for a noul question
        ("failed", "?"),
        ("opened", "?"),
        ("timed", "?"),
    ]
)


def load_labelled(sql: Sql, contract: Contract, *, with_opened: bool = False) -> Cases:
    """`with_opened` adds the cases that were opened once and have no label now."""
    options = contract.terms.options
    packed = sql.packed(
        "labels.labelled_cases",
        label_set=contract.label_set,
        question=contract.question_key,
        contract=contract.key,
        truths=list(options or ("no", "yes")),
        offset=0 if options else 1,
        with_opened=with_opened,
    )
    cases = np.frombuffer(packed, CASE)
    return cases[np.lexsort((cases["id_hash"], cases["created"]))]


def raw_scores(cases: Cases) -> NDArray[np.float64]:
    return np.asarray(cases["score"] / STEPS, np.float64)


def outcomes(cases: Cases) -> NDArray[np.int64]:
    """1 where the question's event happened: the answer is yes, or the pick is right."""
    return np.asarray(cases["truth"] == cases["choice"], np.int64)


def truth_columns(contract: Contract, cases: Cases) -> NDArray[np.int64]:
    """Each truth's column in a distribution over the options, or over no and yes."""
    return cases["truth"].astype(np.int64) - bool(contract.terms.options)


def pick_columns(contract: Contract, cases: Cases) -> NDArray[np.int64]:
    """The column that each score is for: that of the picked option, or of yes."""
    return cases["choice"].astype(np.int64) - bool(contract.terms.options)


def truth_names(contract: Contract, cases: Cases) -> list[str]:
    names = ("", *contract.terms.options) if contract.terms.options else ("no", "yes")
    return [names[truth] for truth in cases["truth"].tolist()]


def as_array(numbers: NDArray[np.number] | Mask) -> str:
    """A Postgres array literal. The driver takes ten times as long to send a list."""
    return "{" + ",".join(map(str, numbers.tolist())) + "}"


def mark_opened(sql: Sql, contract: Contract, cases: Cases) -> None:
    sql.run(
        "labels.mark_opened",
        question=contract.question_key,
        hashes=as_array(np.sort(cases["id_hash"][~cases["opened"]])),  # an index fills faster in order
    )
