"""What the report says in each state of a question, and what it must never show."""

import json
from datetime import UTC, datetime, timedelta

from tests.backscore.report.reading import HOSTILE_OPTIONS, HOSTILE_WORDS, Page, fit_hostile_choice
from tests.site import INSTRUCTIONS, tickets


def fit(site, rows):
    site.load(rows)
    site.settle()


def test_before_any_map_it_says_what_is_missing(site):
    site.apply(questions={"angry": {"instructions": "Is the customer angry?", "fields": ["body"]}})
    both = Page(site).text
    assert INSTRUCTIONS in both
    assert both.count("There are no tickets yet") == 2
    assert "Synthetic" not in both

    site.load(tickets(20, labelled=False))
    assert "No ticket has been scored yet" in Page(site).text
    site.settle()
    page = Page(site, "refund")
    assert page.text.startswith("Synthetic scores.")
    assert "no ticket has a label" in page.text
    assert "angry" not in page.text
    assert page.charts == ["Tickets over time for refund"]

    fit(site, tickets(20))
    page = Page(site, "refund")
    assert "The first fit waits for 84 more labels" in page.text
    assert "Not used yet before the cutoff 16" in page.text
    assert page.charts == ["Tickets over time for refund", "Labels over time, for refund"]
    assert "Cannot write" in site.refused("report", "angry", "-o", "missing/report.html")


def test_locked_labels_change_nothing_until_a_release_opens_them(site):
    rows = tickets(400)
    rows[1]["body"] = rows[0]["body"]
    fit(site, rows)
    before = Page(site)
    assert "a check on 319 labelled tickets, but have not had their final test" in before.text
    assert "found 1 near-duplicate." in before.text
    assert "80 kept back" in before.text
    assert f"there were {sum(row['refund'] for row in rows[:320]) / 320:.0%} " in before.text
    assert not any(row["body"][:13] in before.html for row in rows)

    fit(site, [row | {"refund": 1 - row["refund"]} for row in rows[320:]])
    assert Page(site).timeless == before.timeless
    assert site.value("select count(*) from backscore.opened") == 320

    release = site.cli("release", "refund", "--json").json()
    after = Page(site)
    assert "Do not rely on the calibrated probabilities: on 80 tickets" in after.text
    assert f"Brier loss {release['raw_brier']:.3f} {release['mapped_brier']:.3f}" in after.text
    assert "0 kept back" in after.text
    assert len(after.charts) == 8


def test_a_released_map_then_a_pin_then_a_contract_change(site):
    fit(site, tickets(600))
    release = site.cli("release", "refund", "--json").json()
    gain = 1 - release["mapped_brier"] / release["raw_brier"]
    assert f"on 120 tickets that the map had never seen, their error was {gain:.0%} lower" in Page(site).text

    fit(site, tickets(150, first=600))
    site.cli("maps", "use", "refund-v2")
    site.apply(refund={"instructions": "Is money wanted back?"})
    text = Page(site).text
    assert "refund-v2 is pinned" in text
    assert "What follows is the test of refund-v1, which is not in use now" in text
    assert "Tested: better" not in text
    assert "This page describes the old one" in text
    assert text.index(INSTRUCTIONS) < text.index("What will be asked after the change") < text.index("Is money wanted")


def test_the_raw_score_winning_and_the_losing_map_chosen_by_hand(site):
    rows = tickets(150)
    # Certain and always right, which no map that allows for chance can beat.
    fit(site, [row | {"body": f"{row['body'].partition('[')[0]} [p={row['refund']}]"} for row in rows])
    page = Page(site)
    assert "calibrating them on your labels did not improve them" in page.text
    assert not any("calibrated" in chart or "curve" in chart for chart in page.charts)
    site.cli("maps", "use", "refund-v1")
    assert "chosen by hand, and did not beat the model's raw scores" in Page(site).text


def test_an_imported_map_shows_its_curve_and_claims_no_evidence(site):
    fit(site, tickets(150))
    document = site.cli("maps", "export", "refund-v1").json()
    knots = {"x": [0.1, 0.4, 0.7, 0.9], "y": [0.25, 0.375, 0.375, 0.75], "decision": "", "comparison": [{}]}
    (site.folder / "map.json").write_text(json.dumps(document | knots))
    site.cli("maps", "import", "map.json")
    site.cli("maps", "use", "refund-v2")
    page = Page(site)
    assert "an imported map, which has not been tested" in page.text
    assert "The curve has 1 plateau," in page.text
    assert "below 10% are clipped: all get 25%. Scores above 90% are clipped: all get 75%." in page.text
    assert page.charts[1:] == ["The curve of refund-v2", "Labels over time, for refund"]

    site.cli("maps", "use", "--raw")
    assert "uncalibrated, because someone chose them by hand" in Page(site).text


def test_a_held_map_names_the_field_that_leaks(site):
    site.apply(refund={"fields": ["body", "note"]})
    resolved = [row | {"note": "money returned" if row["refund"] else "case closed"} for row in tickets(200)]
    fit(site, resolved + [row | {"note": ""} for row in tickets(100, first=200, labelled=False)])
    text = Page(site).text
    assert "the map is held back" in text
    assert "The field 'note' predicts the label" in text


def test_later_labels_that_contradict_the_map_raise_a_notice(site):
    site.apply(refund={"refit": {"cutoff": datetime.now(UTC) + timedelta(days=1)}})
    fit(site, tickets(150))
    later = tickets(30, first=1000, labelled=False)
    fit(site, later)
    site.load([row | {"refund": 1} for row in later])
    site.cli("maps", "use", "refund-v1")
    site.cli("refit")
    text = Page(site).text
    assert "differed from this map by more than chance explains" in text
    assert "2026-02-09 refund-v1 30" in text
    assert "none is kept back now" in text


def test_a_choice_release_with_hostile_names_stays_text_and_needs_no_network(site, recwarn):
    fit_hostile_choice(site)
    page = Page(site)
    right, wrong, foreign, _, long = HOSTILE_OPTIONS
    assert "picked the right option for 67% of tickets" in page.text
    assert "is 0.40 out of 1" in page.text
    assert f"{right} 20 67% 100% {wrong} 10 \N{EN DASH} 0%" in page.text
    assert f"1 {right} 20 0 0 0 0 2 {wrong} 10 0 0 0 0 3 {foreign} 0" in page.text
    assert HOSTILE_WORDS in page.text
    assert long in page.text
    assert "\u202e" not in page.html
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]

    assert not {"script", "img", "link", "iframe"} & {tag for tag, _ in page.elements}
    ids = [attributes["id"] for _, attributes in page.elements if "id" in attributes]
    assert len(ids) == len(set(ids))
    links = {value for _, each in page.elements for name, value in each.items() if name.endswith(("href", "src"))}
    assert links <= {f"#{each}" for each in ids}


def test_it_opens_with_the_counts_the_segments_what_changed_and_the_share_decided(site):
    site.apply(cases={"attributes": ["brand", "customer"]}, refund={"act": {"threshold": 0.5}})
    rows = tickets(840)  # five weeks
    rows = [row | {"brand": "<b>" if n % 3 else "zenith", "customer": n} for n, row in enumerate(rows)]
    rows[400:] = [row | {"refund": ""} for row in rows[400:]]
    wave = [
        row | {"created_at": rows[650]["created_at"], "brand": "zenith", "customer": 0} for row in tickets(600, 1000)
    ]
    fit(site, rows + [row | {"refund": ""} for row in wave if row["refund"]])
    text = Page(site).text
    opening = text[: text.index("Can these figures be trusted?")]

    [total] = site.sql("select * from backscore.volumes('refund', 'all')")
    assert f"Yes in about {total.estimate:,.0f} (between {total.low:,.0f} and {total.high:,.0f}) of the" in opening
    for each in site.sql("select * from backscore.volumes('refund', 'all', 'brand')"):
        assert f"{each.segment} {each.cases} {each.estimate:.0f} {each.low:.0f} to {each.high:.0f}" in opening
    assert "customer Tickets" not in opening
    assert "Up in the week of 26 Jan 2026: from" in opening
    assert "Up in the week of 26 Jan 2026, for brand zenith: from" in opening
    share = site.value("select avg((decision is not null)::integer) from backscore.scores")
    assert f"Decided without a person {share:.0%} of the newest" in opening


def test_a_dash_is_standard_output_and_no_time_zone_files_are_needed(site, monkeypatch):
    monkeypatch.setenv("PYTHONTZPATH", "")
    site.configure(cases={"timezone": "Asia/Tokyo"})
    site.shell("import", site.write(tickets(3)))
    page = site.shell("report", "-o", "-").out
    assert page.startswith("<!doctype html>")
    assert page.endswith("</html>")
    assert " JST</time>" in page
