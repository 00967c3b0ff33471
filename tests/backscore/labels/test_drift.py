"""Whether a map can still be trusted, and the way back when it cannot."""

import re
import shlex
from datetime import timedelta

import numpy as np
import pytest

from tests.site import START, words


def newcomers(truth_of):
    """Years later, and with far higher scores."""
    rng = np.random.default_rng(2)
    scores = rng.uniform(0.55, 0.95, 600).round(4)
    return [
        {
            "id": f"n{number}",
            "created_at": START + timedelta(days=1300, hours=number),
            "body": f"{words(f'new {number}')} [p={score}]",
            "truth": int(rng.random() < truth_of(score)),
        }
        for number, score in enumerate(scores)
    ]


def follow_the_advice(desk):
    command = shlex.split(re.search(r"`backscore labels sample refund (.*?)`", desk.health("map").reason)[1])
    desk.draw_and_label(command[-1], *command[:-2])


@pytest.mark.parametrize("map_holds", [True, False])
def test_tickets_of_another_kind_are_noticed_without_labels_and_labels_clear_it(desk, map_holds):
    site = desk.site
    desk.draw_and_label(300)
    assert desk.health("map").ok
    fitted = site.sql("select x, y from backscore.maps")[0]
    rows = newcomers(lambda score: np.interp(score, fitted.x, fitted.y) * map_holds)
    desk.add(rows)
    found = desk.health("map")
    assert (found.ok, found.state) == (False, "unlike")
    assert "--since 2029-07" in found.reason

    follow_the_advice(desk)
    assert desk.health("map").ok
    assert desk.sum_of_p("case_id like 'n%'") == pytest.approx(sum(row["truth"] for row in rows), rel=0.3, abs=20)
    assert ("Older labels are left out" in site.value("select decision from backscore.maps where active")) != map_holds


def test_later_labels_that_contradict_the_map_are_reported_and_more_of_them_replace_it(desk):
    desk.import_labels([row["id"] for row in desk.rows[:2000]], "history.csv")
    desk.site.settle()
    desk.truths |= {row["id"]: int(row["score"] > 0.45) for row in desk.rows[2000:]}
    desk.draw_and_label(80, "--since", "2026-03-26")
    assert (desk.health("map").state, desk.site.progress().map_id) == ("contradicted", "refund-v1")
    follow_the_advice(desk)
    assert desk.health("map").ok
    recent = sum(desk.truths[row["id"]] for row in desk.rows[2100:])
    assert desk.sum_of_p("substr(case_id, 2)::int >= 2100") == pytest.approx(recent, rel=0.2)


def test_locked_labels_do_not_reach_the_check(desk):
    desk.import_labels([row["id"] for row in desk.rows[:2400]], "history.csv")
    desk.truths |= {row["id"]: 1 - row["truth"] for row in desk.rows[2400:]}
    desk.import_labels([row["id"] for row in desk.rows[2400:]], "later.csv")
    desk.site.settle()
    desk.site.settle()
    assert desk.health("map").state == "trusted"
