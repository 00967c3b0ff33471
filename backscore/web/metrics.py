"""/metrics, in Prometheus's text format. Every figure comes from the database, so any one server gives them all."""

from collections.abc import Iterator, Sequence

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily

from backscore.core.database import Database, Row


class _Collector:
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        with self._database.connect() as sql:
            yield from _of_questions(sql.rows("metrics.questions"))
            yield from _of_servers(sql.rows("metrics.servers"))
            yield from _of_health(sql.rows("metrics.health"))


def scrape(database: Database) -> bytes:
    return generate_latest(_Collector(database))


def _of_questions(questions: Sequence[Row]) -> list[Metric]:
    backlog = GaugeMetricFamily("backscore_backlog_cases", "Cases that are due to be scored.", labels=["question"])
    cases = GaugeMetricFamily("backscore_cases", "Cases, by their status.", labels=["question", "status"])
    map_age = GaugeMetricFamily(
        "backscore_map_age_seconds", "Time since the map in use was fitted. Absent without one.", labels=["question"]
    )
    for row in questions:
        backlog.add_metric([row.question], row.pending - row.before_since)
        for status in ("pending", "scored", "failed"):
            cases.add_metric([row.question, status], getattr(row, status))
        if row.map_age is not None:
            map_age.add_metric([row.question], row.map_age)
    return [backlog, cases, map_age]


def _of_servers(servers: Sequence[Row]) -> list[Metric]:
    answers = CounterMetricFamily("backscore_answers", "Answers that an Ardana server gave.", labels=["server"])
    failures = CounterMetricFamily("backscore_failures", "Requests for a score that failed.", labels=["server"])
    tokens = CounterMetricFamily("backscore_tokens", "Tokens that a server read for its answers.", labels=["server"])
    latency = SummaryMetricFamily("backscore_answer_seconds", "How long each answer took.", labels=["server"])
    for row in servers:
        answers.add_metric([row.url], row.answers)
        failures.add_metric([row.url], row.failures)
        tokens.add_metric([row.url], row.tokens)
        latency.add_metric([row.url], row.answers, row.seconds)
    return [answers, failures, tokens, latency]


def _of_health(checks: Sequence[Row]) -> list[Metric]:
    health = GaugeMetricFamily(
        "backscore_health_ok", "1 if this row of the view backscore.health is ok.", labels=["component", "name"]
    )
    for row in checks:
        health.add_metric([row.component, row.name], row.ok)
    waited = max((row.age for row in checks if row.component == "new cases" and row.age), default=0)
    oldest = GaugeMetricFamily(
        "backscore_oldest_new_case_age_seconds", "How long the oldest new case has waited for its score.", waited
    )
    return [health, oldest]
