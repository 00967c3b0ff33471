"""Tasks with a known truth: real cases, in real periods and segments, with scores from real models."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from tests import complaints
from tests.site import words


@dataclass(frozen=True)
class Task:
    options: list[str]  # empty for yes or no
    texts: list[str]
    days: np.ndarray
    segments: dict[str, np.ndarray]
    raw: np.ndarray  # a column for each option, or one for yes
    truths: np.ndarray

    def is_positive(self, option):
        return self.truths == (option or "yes")

    @property
    def counted(self):
        """The options that make up 5 to 60% of the cases."""
        return [option for option in self.options or [None] if 0.05 <= self.is_positive(option).mean() <= 0.6]


def product():
    rows, scores = _complaints()
    options = [name[2:] for name in scores[0] if name.startswith("p_")]
    raw = [[float(each[f"p_{option}"]) for option in options] for each in scores]
    return _of_complaints(rows, options, raw, [row["product"] for row in rows])


def debt():
    rows, scores = _complaints()
    truths = ["yes" if row["product"] == "debt_collection" else "no" for row in rows]
    return _of_complaints(rows, [], [[float(each["debt_collection"])] for each in scores], truths)


def issue():
    """Which of the three commonest issues, if any, a complaint was filed under."""
    rows, _ = _complaints()
    names, counts = np.unique([row["issue"] for row in rows], return_counts=True)
    common = names[np.argsort(-counts)[:3]]
    return _from_a_small_model(rows, [row["issue"] if row["issue"] in common else "other" for row in rows])


def relief():
    """Whether the company gave relief, which the text foretells only weakly."""
    rows, _ = _complaints()
    return _from_a_small_model(rows, ["yes" if "relief" in row["company_response"] else "no" for row in rows])


def digits():
    """scikit-learn's handwritten digits (E. Alpaydin and C. Kaynak, UCI), which are in order of their writers."""
    images, truths = load_digits(return_X_y=True)
    model = LogisticRegression(C=0.002, max_iter=1000).fit(images[:40], truths[:40])
    images, truths = images[40:], truths[40:]
    days = np.array([date(2023, 5, 29) + timedelta(days=28 * place // len(images)) for place in range(len(images))])
    texts = [words(place) for place in range(len(images))]
    segments = {"size": _quarters(images.sum(axis=1))}
    return Task(list("0123456789"), texts, days, segments, model.predict_proba(images), truths.astype(str))


# The method was developed on the first two, and only measured on the others.
DEVELOPED_ON = {"product": product, "debt": debt}
KEPT_ASIDE = {"issue": issue, "relief": relief, "digits": digits}


def _complaints():
    rows = sorted(complaints.rows(), key=lambda row: row["created_at"])
    recorded = {row["id"]: row for row in complaints.rows("complaint-scores.csv")}
    return rows, [recorded[row["id"]] for row in rows]


def _of_complaints(rows, options, raw, truths):
    texts = [row["text"].strip() for row in rows]
    segments = {
        "response": np.array([row["company_response"] for row in rows]),
        "size": _quarters([len(text) for text in texts]),
    }
    days = np.array([date.fromisoformat(row["created_at"]) for row in rows])
    return Task(options, texts, days, segments, np.array(raw), np.array(truths))


def _from_a_small_model(rows, truths):
    """An overconfident classifier, trained on every eighth complaint. The task is the others."""
    truths, trained = np.array(truths), np.arange(len(rows)) % 8 == 0
    features = TfidfVectorizer(min_df=3, sublinear_tf=True).fit_transform([row["text"] for row in rows])
    model = LogisticRegression(C=100, max_iter=1000).fit(features[trained], truths[trained])
    raw, options = model.predict_proba(features[~trained]), model.classes_.tolist()
    rows = [row for row, is_trained in zip(rows, trained, strict=True) if not is_trained]
    if options != ["no", "yes"]:
        return _of_complaints(rows, options, raw, truths[~trained])
    task = _of_complaints(rows, [], raw[:, 1:], truths[~trained])
    del task.segments["response"]  # it is the answer itself
    return task


def _quarters(sizes):
    return np.digitize(sizes, np.quantile(sizes, [0.25, 0.5, 0.75])).astype(str)
