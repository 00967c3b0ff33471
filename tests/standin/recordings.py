"""The complaints' recorded scores, as a file for the stand-in to replay."""

from pathlib import Path

import orjson

from tests import complaints


def complaint_replay(folder: Path, noul: str = "debt_collection") -> Path:
    """Any yes-or-no question gets the column `noul`, and a choice among the nine products gets the `p_` columns."""
    recorded = {row["id"]: row for row in complaints.rows("complaint-scores.csv")}
    path = folder / "replay.jsonl"
    with path.open("wb") as file:
        for row in complaints.rows():
            scores = recorded[row["id"]]
            products = {name[2:]: float(score) for name, score in scores.items() if name.startswith("p_")}
            line = {"state": row["text"].strip(), "noul": float(scores[noul]), "probabilities": products}
            file.write(orjson.dumps(line) + b"\n")
    return path
