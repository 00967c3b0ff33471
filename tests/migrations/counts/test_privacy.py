"""A reader gets exact counts from `volumes`, and no single label."""

from datetime import timedelta

from tests.simulated import MONDAY, labelled, week_of


def estimates(connection, arguments):
    return {
        (row.starts, row.segment): row.estimate
        for row in connection.execute(f"select * from backscore.volumes('refund', {arguments})")
    }


def test_a_fully_labelled_cell_is_exact_and_a_locked_label_changes_nothing(site, log_in):
    site.configure(refund={"refit": {"cutoff": "2026-01-12"}})
    later = week_of(1, 200, 30)
    site.load(labelled(week_of(0, 200, 37) + later, when=lambda n, _: n < 200))
    site.settle()
    reader = log_in(site, "reader")
    before = reader.execute("select * from backscore.volumes('refund')").fetchall()
    assert before[0][3:9] == (200, 200, 200, 37, 37, 37)

    for row in later[:100]:
        site.label(row["id"], "yes")
    assert reader.execute("select * from backscore.volumes('refund')").fetchall() == before


def test_a_lone_label_shows_neither_in_its_cell_nor_in_a_difference(site, log_in):
    # Each week has one ticket that is alone on its day, and alone in its segment.
    weeks, rows, lone = range(24), [], []
    for number in weeks:
        rows += [row for row in week_of(number, 49, 20, brand="big") if row["created_at"].weekday() < 6]
        sunday = MONDAY + timedelta(weeks=number, days=6)
        lone += [row | {"created_at": sunday} for row in week_of(number, 1, number % 2, brand="lone")]
    site.configure(cases={"attributes": ["brand"]}, refund={"refit": {"cutoff": "2026-12-01"}})
    site.load(labelled(rows + [row | {"body": f"{row['body'].split('[')[0]} [p=0.5]"} for row in lone]))
    site.settle()
    site.sql("update backscore.installation set id = '00000000-0000-0000-0000-000000000001'")  # the blur's secret
    reader = log_in(site, "reader")

    totals, segments, days = (estimates(reader, each) for each in ("'week'", "'week', 'brand'", "'day'"))
    mondays = [MONDAY.date() + timedelta(weeks=number) for number in weeks]
    assert len({segments[monday, "lone"] for monday in mondays}) == 1
    assert segments == estimates(reader, "'week', 'brand'")  # so asking again averages nothing out

    def until_saturday(monday, period):
        return estimates(reader, f"'{period}', null, '{monday}', '{monday + timedelta(days=5)}'")[monday, None]

    for rest_of_week in (
        lambda monday: segments[monday, "big"],
        lambda monday: until_saturday(monday, "week"),
        lambda monday: until_saturday(monday, "all"),
        lambda monday: sum(days[monday + timedelta(days=day), None] for day in range(6)),
    ):
        errors = [
            totals[monday, None] - rest_of_week(monday) - row["truth"]
            for monday, row in zip(mondays, lone, strict=True)
        ]
        assert sum(abs(error) > 0.5 for error in errors) >= len(weeks) / 3

    truths = [sum(row["truth"] for row in rows if row["id"].startswith(f"{number}-")) for number in weeks]
    blurred = reader.execute("select * from backscore.volumes('refund', 'week', 'brand') where segment = 'big'")
    assert all(row.low <= truth <= row.high <= row.low + 3 for row, truth in zip(blurred, truths, strict=True))
