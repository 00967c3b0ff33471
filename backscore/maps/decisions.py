"""What `scores.decision` rests on, and how much it decides."""

from dataclasses import dataclass

from backscore.core.database import Sql

NEWEST = 5000


@dataclass(frozen=True)
class Decided:
    """The decisions on a question's newest scored tickets."""

    goal: str  # in words, such as "90% precision"
    cases: int
    by_answer: tuple[tuple[str, int], ...]  # each decision with its cases, commonest first

    @property
    def share(self) -> float | None:
        """Of the tickets that need no person."""
        return sum(cases for _, cases in self.by_answer) / self.cases if self.cases else None


def decided(sql: Sql, question: str) -> Decided | None:
    """None when the question has no [act]."""
    goal = sql.first("decisions.goal", question=question)
    if goal is None:
        return None
    rows = sql.rows("decisions.recent", question=question, most=NEWEST)
    if goal.precision is not None:
        words = f"{100 * float(goal.precision):g}% precision"
    else:
        words = f"{'the least cost, at ' if goal.from_costs else ''}a probability of {goal.threshold:.3g} or more"
    by_answer = tuple((row.decision, row.cases) for row in rows if row.decision is not None)
    return Decided(words, sum(row.cases for row in rows), by_answer)
