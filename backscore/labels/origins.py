"""Where each label came from, as the statistics take it: drawn with a weight, or found in a batch."""

import numpy as np

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.labels.cutoff import Groups, microseconds
from backscore.labels.labelled import Cases, as_array, raw_scores
from backscore.numerics.sampling.cases import DRAWN, Labelled

_ORIGIN = np.dtype(
    [
        ("key", ">i8"),
        ("recorded", ">i8"),  # when the case was first labelled
        ("draw_weight", ">f8"),
        ("delivery", ">i4"),  # a hash of the source and the import's number
        ("drawn", "?"),
        ("for_segment", "?"),
    ]
)


def load_origins(sql: Sql, contract: Contract, cases: Cases) -> Cases:
    """A row for each of the cases. One that has lost its label this moment gets a blank one."""
    if not len(cases):
        return np.zeros(0, _ORIGIN)
    packed = sql.packed("labels.origins", question=contract.question_key, label_set=contract.label_set)
    origins = np.append(np.frombuffer(packed, _ORIGIN), np.zeros(1, _ORIGIN))
    origins = origins[np.argsort(origins["key"], kind="stable")]
    places = np.searchsorted(origins["key"], cases["key"], side="right") - 1
    return origins[np.where(origins["key"][places] == cases["key"], places, 0)]


def with_origins(sql: Sql, contract: Contract, cases: Cases, origins: Cases, groups: Groups) -> Labelled:
    """A batch is one import, or a source's labels from before or after those that were last found sound.

    So a source that was sound for a year, and then begins to send only mistakes, keeps its good labels.
    """
    sound_at = sql.value("labels.last_found_sound", contract=contract.key)
    is_later = origins["recorded"] > microseconds(sound_at) if sound_at else np.zeros(len(cases), np.bool_)
    by_time = np.argsort(origins["recorded"], kind="stable")
    _, first, batch = np.unique((2 * origins["delivery"].astype(np.int64) + is_later)[by_time], True, True)
    batches = np.empty(len(cases), np.int64)
    batches[by_time] = first[batch]
    return Labelled(
        scores=raw_scores(cases),
        picks=cases["choice"].astype(np.int64),
        created=cases["created"].astype(np.int64),
        truths=cases["truth"].astype(np.int64),
        groups=groups,
        batches=np.where(origins["drawn"], DRAWN, batches),
        draw_weights=origins["draw_weight"].astype(np.float64),
        timed=cases["timed"],
    )


def sources_of(sql: Sql, contract: Contract, cases: Cases) -> list[str]:
    """Commonest first. A few hundred cases are enough to name them."""
    keys = cases["key"][:: len(cases) // 500 + 1]
    return sql.values("labels.sources_of", label_set=contract.label_set, keys=as_array(keys))
