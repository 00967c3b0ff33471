"""What `volumes` says of tickets whose truth is known."""

import json
import random
from datetime import date, timedelta

import psycopg
import pytest

from tests.simulated import MONDAY, labelled, week_of

ALL_OPENED = {"refit": {"cutoff": "2026-12-01"}}


def volumes(site, *arguments):
    return site.sql(f"select * from backscore.volumes('refund'{', %s' * len(arguments)})", *arguments)


def holds(row, truth):
    return row.low <= truth <= row.high and row.low <= row.estimate <= row.high


def summed_p(site, week):
    return site.value("select sum(p) from backscore.scores where case_id like %s", f"{week}-%")


def test_a_wave_without_labels_is_found_and_steady_weeks_and_a_flood_of_other_tickets_are_not(site):
    sizes = [(500, 60), (500, 60), (590, 150), (500, 60), (900, 60)]
    weeks = [week_of(number, *size) for number, size in enumerate(sizes)]
    unfinished = [row for row in week_of(5, 350, 42) if row["created_at"].weekday() < 2]
    site.configure(refund={"refit": {"cutoff": "2026-01-19"}})
    site.load(labelled([row for week in (*weeks, unfinished) for row in week], when=lambda n, _: n < 1000 and n % 2))
    site.settle()

    rows = volumes(site)
    assert [row.change for row in rows] == [None, None, "up", "down", None, None]
    assert all(holds(row, positives) for row, (_, positives) in zip(rows, sizes, strict=False))
    assert rows[1].high - rows[1].low < 60
    assert abs(rows[2].estimate - 150) < 2 / 3 * abs(summed_p(site, 2) - 150)
    assert volumes(site, "week", None, date(2026, 1, 19), date(2026, 1, 25)) == [rows[2]]
    assert site.cli("count", "--json").json()[2]["change"] == "up"
    assert f"{rows[2].low:.0f} to {rows[2].high:.0f}  up" in site.cli("count").out

    site.cli("maps", "use", "--raw")
    assert {(row.low, row.high, row.change) for row in volumes(site)[2:]} == {(None, None, None)}
    assert "--auto" in site.cli("count").out


def test_labels_drawn_in_a_segment_correct_and_narrow_its_count(site):
    usual = week_of(0, 600, 70, brand="usual")
    # These score like the others, but none is a refund.
    odd = [row | {"truth": 0} for row in week_of(1, 400, 50, brand="odd")]
    site.configure(cases={"attributes": ["brand"]}, refund={"refit": {"cutoff": "2026-01-12"}})
    site.load(labelled(usual + odd, when=lambda n, _: n < 600 and n % 2))
    site.settle()
    before = volumes(site, "all", "brand")[0]

    sheet = site.cli("labels", "sample", "--where", "brand=odd", "-n", 100, "-o", "-", "--format", "jsonl").out
    for line in sheet.splitlines():
        site.label(json.loads(line)["id"], "no")
    after = volumes(site, "all", "brand")[0]
    assert (before.segment, before.labelled, after.labelled) == ("odd", 0, 100)
    assert before.low > 20
    assert after.low == 0
    assert after.estimate < 10
    assert after.high - after.low < before.high - before.low


def test_a_file_of_as_many_positives_as_negatives_gives_a_wide_interval_that_holds(site):
    rows = week_of(0, 1500, 150)
    chosen = {row["id"] for truth in (0, 1) for row in [row for row in rows if row["truth"] == truth][:100]}
    site.configure(refund=ALL_OPENED)
    site.load(labelled(rows, when=lambda _, row: row["id"] in chosen))
    site.settle()
    [total] = volumes(site, "all")
    assert holds(total, 150)
    assert abs(total.estimate - 150) < 45
    assert total.high - total.low > 50


@pytest.mark.parametrize("is_labelled", [lambda _, row: False, lambda _, row: row["truth"]], ids=["none", "only yes"])
def test_without_sound_labels_there_is_no_interval(site, is_labelled):
    site.configure(refund=ALL_OPENED)
    site.load(labelled(week_of(0, 300, 40) + week_of(1, 300, 140), when=is_labelled))
    site.settle()
    assert {(row.low, row.high, row.change) for row in volumes(site)} == {(None, None, None)}
    said = site.cli("count").out
    assert "cannot know" in said
    assert "backscore labels sample refund" in said


def test_only_cases_scored_at_random_stand_for_those_that_wait(site):
    site.configure(refund={"refit": {"cutoff": "2026-01-12"}})
    site.load(labelled(week_of(0, 500, 50) + week_of(1, 1000, 100), when=lambda n, _: n < 500 and n % 2))
    site.settle()
    whole = volumes(site)[1]
    unscore = """
        update backscore.score s set shown_until = case when {} then 'infinity' else now() end
        from backscore.ticket t where t.key = s.case_key and t.day >= '2026-01-12'
    """

    site.sql(unscore.format("s.score > 6000"))
    assert volumes(site)[1][6:] == (None, None, None, None)
    assert "too few of their tickets have been scored" in site.cli("count").out

    site.sql(unscore.format("s.score > 6000 or backscore.random_place(t.case_id) < 0.3"))
    early = volumes(site)[1]
    assert early.scored < 500
    assert holds(early, 100)
    assert early.estimate == pytest.approx(whole.estimate, rel=0.3)
    assert early.high - early.low > whole.high - whole.low


def test_one_text_sent_many_times_adds_no_certainty(site):
    template = [row | {"body": "Dear sirs [p=0.8]"} for row in week_of(2, 300, 0)]
    unique = [row | {"body": row["body"].split("[")[0] + "[p=0.8]"} for row in week_of(1, 300, 0)]
    site.configure(refund={"refit": {"cutoff": "2026-01-12"}})
    site.load(labelled(week_of(0, 400, 100) + unique + template, when=lambda n, _: n < 400))
    site.settle()
    _, different, same = volumes(site)
    assert same.high - same.low > 1.5 * (different.high - different.low)


def test_days_segments_and_gaps_are_what_an_analyst_expects(site):
    site.apply(cases={"timezone": "America/New_York"})
    assert volumes(site) == []
    assert "no tickets yet" in site.cli("count").out
    for case_id, created_at, attributes in [
        ("sunday night", "2026-01-05 03:00Z", '{"brand": "a"}'),
        ("blank", "2026-01-05 12:00Z", '{"brand": ""}'),
        ("absent", "2026-01-06 12:00Z", None),
        ("later", "2026-01-20 12:00Z", '{"brand": "a"}'),
    ]:
        site.sql("""select backscore.submit(%s, '{"body": "[p=0.5]"}', %s, %s)""", case_id, created_at, attributes)
    site.score()

    def cells(*arguments):
        return [(str(row.starts), row.segment, row.cases) for row in volumes(site, *arguments)]

    mondays = [str(MONDAY.date() + timedelta(weeks=number)) for number in range(-1, 3)]
    assert cells() == list(zip(mondays, [None] * 4, [1, 2, 0, 1], strict=True))
    assert volumes(site)[2][2:] == (None, 0, 0, 0, 0, 0, 0, None)
    assert cells("month", "brand") == [("2026-01-01", "a", 2), ("2026-01-01", None, 2)]
    assert cells("day", None, date(2026, 1, 5), date(2026, 1, 6)) == [("2026-01-05", None, 1), ("2026-01-06", None, 1)]
    assert cells("week", None, date(2026, 1, 6), date(2026, 1, 11)) == [("2026-01-05", None, 1)]
    assert cells("all", None, date(1900, 1, 1)) == [("2026-01-04", None, 4)]
    assert cells("all", None, date(2026, 1, 10), date(2026, 1, 11)) == [("2026-01-10", None, 0)]
    assert cells("week", None, date(2030, 1, 1)) == []
    assert "(none)" in site.cli("count", "--by", "brand").out


def test_a_bad_argument_is_named(site):
    site.apply(cases={"attributes": ["brand"]})
    for call, message in {
        "'refunds'": "The questions are: refund",
        "null": "no question NULL",
        "'refund', 'year'": "day, week, month or all",
        "'refund', null": "no period NULL",
        "'refund', attribute => 'Brand'": "attributes: brand",
        "'refund', since => '2026-02-01', until => '2026-01-01'": "is after until",
    }.items():
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            site.sql(f"select * from backscore.volumes({call})")
    assert "No ticket has an attribute 'team'" in site.refused("count", "--by", "team")

    site.submit("old", "x", "1901-01-01")
    site.submit("new", "y", "2900-01-01")
    assert "over 200,000 rows" in site.refused("count", "--period", "day")


def test_counts_follow_erasure_and_a_change_of_wording(site):
    site.configure(refund=ALL_OPENED)
    rows = week_of(0, 200, 40)
    site.load(labelled(rows))
    site.settle()
    site.cli("forget", next(row["id"] for row in rows if row["truth"]), "--yes")
    exact = [(199, 199, 39, 39, 39)]
    assert [(row.cases, *row[5:9]) for row in volumes(site)] == exact

    site.apply(refund={"instructions": "Do they want their money back?"})
    assert [(row.cases, *row[5:9]) for row in volumes(site)] == exact
    site.apply(refund={"label_rule": "Only full refunds"})
    site.settle()
    assert [(row.labelled, row.low) for row in volumes(site)] == [(0, None)]


def test_extreme_scores_and_tiny_cells_give_ordered_numbers(site):
    draw = random.Random(0)
    rows = [
        row
        | {"body": row["body"].split("[")[0] + f"[p={draw.choice([0, 0, row['truth'], 1])}]"}
        | {"brand": str(int(draw.expovariate(0.3)))}
        for row in week_of(0, 300, 60)
    ]
    site.configure(cases={"attributes": ["brand"]}, refund=ALL_OPENED)
    site.load(labelled(rows, when=lambda *_: draw.random() < 0.7))
    site.settle()
    site.submit("not scored yet", "x", MONDAY + timedelta(days=7))
    for period in ("day", "all"):
        for row in volumes(site, period, "brand"):
            assert row.scored < row.cases if row.low is None else 0 <= row.low <= row.estimate <= row.high <= row.cases
