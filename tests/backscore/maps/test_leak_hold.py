"""A field that is written after resolution holds back a map. An honest body does not."""

from tests.site import tickets


def with_notes(rows):
    return [row | {"last_note": {1: "issued refund", 0: "explained and closed", "": ""}[row["refund"]]} for row in rows]


def test_a_leaking_field_holds_promotion_until_it_is_declared_or_removed(site):
    site.configure(refund={"fields": ["body", "last_note"]})
    site.load(with_notes(tickets(400) + tickets(100, first=400, labelled=False)))
    site.settle()
    [attempt] = site.sql("select * from backscore.refits")
    assert (attempt.outcome, site.progress().map_id) == ("held", None)
    assert "'last_note'" in site.cli("status", "--check", code=1).out
    assert "leak" in next(line for line in site.cli("audit").out.splitlines() if line.startswith("last_note "))
    assert "raw score" in site.cli("maps", "use", "--auto").out

    site.apply(refund={"known_at_intake": ["last_note"]})
    site.settle()
    assert site.progress().map_id == "refund-v2"
    site.apply(refund={"known_at_intake": None, "fields": ["body"]})
    site.settle()
    assert site.progress().map_id == "refund-v3"


def test_a_body_that_simply_predicts_well_is_never_held(site):
    rows = tickets(400) + tickets(100, first=400, labelled=False)
    site.load([row | {"body": row["body"] + " money back" * (row["refund"] == 1)} for row in rows])
    site.settle()
    assert site.progress().map_id == "refund-v1"


def test_auditing_a_file_sees_all_its_columns_opens_what_it_used_and_stores_no_case(site):
    name = site.write(with_notes(tickets(400) + tickets(100, first=400, labelled=False)))
    findings = {line.split()[0]: line.split()[-1] for line in site.cli("audit", "--file", name).out.splitlines()[2:4]}
    assert findings == {"body": "clear", "last_note": "leak"}
    assert (site.progress().cases, site.value("select count(*) from backscore.opened")) == (0, 320)


def test_a_leak_that_shows_only_when_new_tickets_come_holds_the_next_map(site):
    site.configure(refund={"fields": ["body", "last_note"]})
    site.load(with_notes(tickets(400)) + [row | {"refund": ""} for row in with_notes(tickets(30, first=400))])
    site.settle()
    site.load(with_notes(tickets(300, first=430, labelled=False)), name="new.csv")
    assert "refund-v2: held" in site.cli("refit").out


def test_declaring_one_leak_does_not_excuse_the_next(site):
    def with_two(rows, late):
        return [row | {"outcome": row["last_note"] or late} for row in with_notes(rows)]

    site.configure(refund={"fields": ["body", "last_note", "outcome"], "known_at_intake": ["last_note"]})
    site.load(with_two(tickets(400) + tickets(30, first=400, labelled=False), "open"))
    site.settle()
    site.load(with_two(tickets(300, first=430, labelled=False), ""), name="new.csv")
    assert "held. The field 'outcome'" in site.cli("refit").out
    site.cli("maps", "use", "--auto")
    assert site.progress().map_id == "refund-v1"


def test_a_note_at_the_end_of_a_long_field_is_seen(site):
    rows = with_notes(tickets(400) + tickets(100, first=400, labelled=False))
    site.configure(refund={"fields": ["body", "last_note"]})
    site.load([row | {"last_note": row["last_note"] and "dear sir " * 400 + row["last_note"]} for row in rows])
    for flags in ([], ["--file", "tickets.csv"]):
        assert "last_note  1.0" in site.cli("audit", *flags).out


def test_auditing_a_newer_file_leaves_the_stored_holdout_locked(site):
    site.load(tickets(200))
    site.settle()
    site.cli("audit", "--file", site.write(tickets(600), "longer.csv"))
    assert site.cli("release", "--json").json()["test_count"] == 40
