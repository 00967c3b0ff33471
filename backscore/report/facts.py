"""What the report says, read from the database.

Every figure from labels was stored by a fit or a release, or comes from a view that keeps to opened labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from zoneinfo import ZoneInfo

from backscore.core.contracts import Contract, chosen_contracts
from backscore.core.database import Database, Row, Sql
from backscore.core.settings import stored_settings
from backscore.labels.labelled import load_labelled
from backscore.maps.document import MapDocument
from backscore.maps.due import cutoff_for
from backscore.maps.outlook import label_findings
from backscore.maps.release import RELEASE, Release
from backscore.maps.versions import find_map
from backscore.numerics.calibration.evidence import Bin
from backscore.numerics.calibration.thresholds import Threshold
from backscore.report.answer import Answer, read_answer
from backscore.report.timeline import Timeline, count_labels

_NEWEST_VERSIONS = 10
_NEWEST_WEEKS = 12


@dataclass(frozen=True)
class Reliability:
    raw: tuple[Bin, ...]
    mapped: tuple[Bin, ...]  # empty while the raw score serves

    @property
    def count(self) -> int:
        return sum(each.count for each in self.raw)

    @property
    def observed(self) -> float:
        return _over_all_tickets(self.raw, [each.observed for each in self.raw])

    @property
    def raw_expected(self) -> float:
        return _over_all_tickets(self.raw, [each.mean_p for each in self.raw])

    @property
    def mapped_expected(self) -> float:
        return _over_all_tickets(self.mapped, [each.mean_p for each in self.mapped])


def _over_all_tickets(bins: Sequence[Bin], values: list[float]) -> float:
    return fmean(values, [each.count if each.share is None else each.share for each in bins])


@dataclass(frozen=True)
class Question:
    """It speaks of the contract that serves. Each `Row` is one of the view with that name."""

    name: str
    progress: Row
    contract: Row
    coming_contract: Row | None
    map: MapDocument | None  # None while the raw score serves
    last_refit: Row | None
    out_of_fold: Reliability | None
    thresholds: tuple[Threshold, ...]
    release: Release | None  # of the map in use, or else the contract's newest
    released_at: datetime | None
    timeline: Timeline | None
    versions: Sequence[Row]
    weeks: Sequence[Row]
    answer: Answer | None
    problems: list[str]  # that `health` sees in its labels and map
    findings: list[str]  # what else the last refit saw in the labels
    learner: Row | None  # the one that serves, or else what learning would have gained

    @property
    def synthetic(self) -> bool:
        return any(each and each.synthetic for each in (self.contract, self.coming_contract, self.map))

    @property
    def learner_id(self) -> str | None:
        """Of the learner that is in use."""
        return self.learner.learner_id if self.learner and self.learner.active else None

    @property
    def imported(self) -> bool:
        return self.map is not None and self.map.imported_from is not None

    @property
    def own_release(self) -> Release | None:
        """The release of the map in use."""
        return self.release if self.release and self.map and self.release.map_id == self.map.map_id else None

    @property
    def holdout(self) -> Reliability | None:
        return Reliability(self.release.raw_reliability, self.release.mapped_reliability) if self.release else None


@dataclass(frozen=True)
class Report:
    read_at: datetime
    zone: ZoneInfo
    questions: tuple[Question, ...]


def read_report(database: Database, question: str | None) -> Report:
    with database.transaction() as sql:
        # One snapshot, so that a refit in mid-report cannot put one map's name over another's figures.
        sql.run("report.snapshot")
        now, zone_name = sql.row("report.now")
        zone = ZoneInfo(zone_name)
        return Report(now, zone, tuple(_read_question(sql, each, zone) for each in chosen_contracts(sql, question)))


def _read_question(sql: Sql, present: Contract, zone: ZoneInfo) -> Question:
    name, settings = present.terms.question, stored_settings(sql)
    progress = sql.row("contracts.progress", name=name)
    serving = sql.row("report.serving_contract", name=name)
    released = sql.first("report.latest_release", contract=serving.contract_id, in_use=progress.map_id)
    cases = load_labelled(sql, present)
    problems = sql.values("report.problems", name=name)
    return Question(
        name=name,
        progress=progress,
        contract=serving,
        coming_contract=sql.first("report.incoming_contract", name=name),
        map=find_map(sql, progress.map_id).document if progress.map_id else None,
        last_refit=sql.first("report.last_refit", contract=serving.contract_id),
        out_of_fold=_out_of_fold(sql, name),
        thresholds=_thresholds(sql, name),
        release=RELEASE.validate_python(released.result) if released else None,
        released_at=released.released_at if released else None,
        timeline=count_labels(cases, cutoff_for(sql, settings, name, cases), zone),
        versions=_versions(sql, name),
        weeks=sql.rows("report.weeks", name=name, most=_NEWEST_WEEKS),
        answer=read_answer(sql, name, settings.cases.attributes),
        problems=problems,
        findings=[finding for finding in label_findings(sql, present) if finding not in " ".join(problems)],
        learner=sql.first("report.learner", name=name, map_id=progress.map_id),
    )


def _out_of_fold(sql: Sql, question: str) -> Reliability | None:
    rows = sql.rows("report.reliability", name=question)
    raw, mapped = (tuple(Bin(*row[1:]) for row in rows if row.score == score) for score in ("raw", "mapped"))
    return Reliability(raw, mapped) if raw else None


def _thresholds(sql: Sql, question: str) -> tuple[Threshold, ...]:
    rows = sql.rows("report.thresholds", name=question)
    return tuple(Threshold(*row) for row in rows)


def _versions(sql: Sql, question: str) -> Sequence[Row]:
    """The newest maps, and any older one that serves or was released. An imported map has no outcome."""
    return sql.rows("report.versions", name=question, newest=_NEWEST_VERSIONS)
