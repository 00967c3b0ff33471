"""Counting labels over time."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from backscore.labels.cutoff import Cutoff, microseconds
from backscore.labels.labelled import CASE
from backscore.report.charts import timeline_chart
from backscore.report.timeline import Use, count_labels
from tests.site import START


def cases_at(*moments):
    cases = np.zeros(len(moments), CASE)
    cases["created"] = [microseconds(moment) for moment in moments]
    return cases


def test_days_are_those_of_the_settings_zone_and_each_label_has_one_use():
    cases = cases_at(*(START + timedelta(hours=hours) for hours in (0, 22, 23, 24)))
    cases["opened"] = [True, False, True, False]
    timeline = count_labels(cases, Cutoff(START + timedelta(hours=23)), ZoneInfo("Europe/Berlin"))
    assert timeline.counts == {Use.OPENED: [1, 0], Use.UNUSED: [1, 0], Use.SPENT: [0, 1], Use.LOCKED: [0, 1]}


@pytest.mark.parametrize("years", [(2026,), (1, 2026, 9999)])
def test_one_moment_or_placeholder_dates_still_give_a_chart_with_every_label(years):
    cases = cases_at(*(datetime(year, 12, 31, tzinfo=UTC) for year in years))
    timeline = count_labels(cases, Cutoff(START), ZoneInfo("Pacific/Auckland"))
    assert timeline.total == len(years)
    assert len(timeline.edges) < 50
    assert "Labels per" in timeline_chart("labels", timeline)
