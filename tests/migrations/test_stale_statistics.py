"""Postgres renews a table's statistics some time after it was written, and a report may follow a refit at once."""

from tests.site import tickets

LABELS = 300


def most_rows_handled(plan):
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Join Filter", 0)) * plan["Actual Loops"]
    return max([own, *map(most_rows_handled, plan.get("Plans", ()))])


def test_reading_opened_labels_right_after_the_first_refit_costs_no_more_than_the_labels(site):
    site.sql("alter table backscore.opened set (autovacuum_enabled = off)")
    site.apply(questions={"other": {"instructions": "Other?", "fields": ["body"]}})
    site.load(tickets(LABELS))
    site.load(tickets(4 * LABELS, first=LABELS, labelled=False), name="unlabelled.csv")
    site.score()
    site.sql("analyze")
    site.settle()
    for rows in ("weekly_calibration where question = 'refund'", "label_weight"):
        [explained] = site.value(f"explain (analyze, format json) select * from backscore.{rows}")
        assert LABELS / 2 < most_rows_handled(explained["Plan"]) < 50 * LABELS, rows
