"""What the report says, read from the database.

Every figure from labels was stored by a fit or a release, or comes from a view that keeps to opened labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from backscore.core.contracts import Contract, chosen_contracts
from backscore.core.database import Database, Row, Sql
from backscore.core.settings import stored_settings
from backscore.labels.labelled import load_labelled
from backscore.maps.document import MapDocument
from backscore.maps.due import cutoff_for
from backscore.maps.release import RELEASE, Release
from backscore.maps.versions import find_map
from backscore.numerics.calibration.evidence import Bin
from backscore.numerics.calibration.thresholds import Threshold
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
    def positives(self) -> int:
        return sum(each.positives for each in self.raw)

    @property
    def raw_expected(self) -> float:
        return _expected_positives(self.raw)

    @property
    def mapped_expected(self) -> float:
        return _expected_positives(self.mapped)


def _expected_positives(bins: Sequence[Bin]) -> float:
    return sum(each.count * each.mean_p for each in bins)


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

    @property
    def synthetic(self) -> bool:
        return any(each and each.synthetic for each in (self.contract, self.coming_contract, self.map))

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
        sql.run("set transaction isolation level repeatable read, read only")
        now, zone_name = sql.row("select now(), timezone from backscore.installation")
        zone = ZoneInfo(zone_name)
        return Report(now, zone, tuple(_read_question(sql, each, zone) for each in chosen_contracts(sql, question)))


def _read_question(sql: Sql, present: Contract, zone: ZoneInfo) -> Question:
    name = present.terms.question
    progress = sql.row("select * from backscore.progress where question = %(name)s", name=name)
    serving = sql.row("select * from backscore.contracts where question = %(name)s and serving", name=name)
    released = sql.first(
        """
        select result, released_at from backscore.releases where contract_id = %(contract)s
        order by map_id is not distinct from %(in_use)s desc, released_at desc limit 1
        """,
        contract=serving.contract_id,
        in_use=progress.map_id,
    )
    cases = load_labelled(sql, present)
    return Question(
        name=name,
        progress=progress,
        contract=serving,
        coming_contract=sql.first(
            "select * from backscore.contracts where question = %(name)s and present and not serving", name=name
        ),
        map=find_map(sql, progress.map_id).document if progress.map_id else None,
        last_refit=sql.first(
            """
            select * from backscore.refits where contract_id = %(contract)s
              and outcome not in ('running', 'interrupted')
            order by refit_id desc limit 1
            """,
            contract=serving.contract_id,
        ),
        out_of_fold=_out_of_fold(sql, name),
        thresholds=_thresholds(sql, name),
        release=RELEASE.validate_python(released.result) if released else None,
        released_at=released.released_at if released else None,
        timeline=count_labels(cases, cutoff_for(sql, stored_settings(sql), name, cases), zone),
        versions=_versions(sql, name),
        weeks=sql.rows(
            """
            select * from backscore.weekly_calibration where question = %(name)s
            order by week desc, map_id limit %(most)s
            """,
            name=name,
            most=_NEWEST_WEEKS,
        ),
    )


def _out_of_fold(sql: Sql, question: str) -> Reliability | None:
    rows = sql.rows(
        """
        select score, low, high, count, positives, mean_p, observed, observed_low, observed_high
        from backscore.reliability where question = %(name)s and source = 'out of fold' order by low
        """,
        name=question,
    )
    raw, mapped = (tuple(Bin(*row[1:]) for row in rows if row.score == score) for score in ("raw", "mapped"))
    return Reliability(raw, mapped) if raw else None


def _thresholds(sql: Sql, question: str) -> tuple[Threshold, ...]:
    rows = sql.rows(
        """
        select threshold, passed, share, precision, precision_low, precision_high, recall, recall_low, recall_high
        from backscore.thresholds where question = %(name)s order by threshold
        """,
        name=question,
    )
    return tuple(Threshold(*row) for row in rows)


def _versions(sql: Sql, question: str) -> Sequence[Row]:
    """The newest maps, and any older one that serves or was released. An imported map has no outcome."""
    return sql.rows(
        """
        select m.map_id, m.version, m.contract_id, m.method, m.cutoff, m.fit_count, m.active, m.pinned, m.created_at,
               attempt.outcome, coalesce(attempt.reason, m.decision) as reason, tested.verdict, tested.test_count
        from backscore.maps m
        left join backscore.refits attempt using (map_id)
        left join backscore.releases tested using (map_id)
        where m.question = %(name)s and (
            m.active or m.released
            or m.version > (select max(version) - %(newest)s from backscore.maps where question = %(name)s)
        )
        order by m.version desc
        """,
        name=question,
        newest=_NEWEST_VERSIONS,
    )
