"""The labelling page as a plain form, without its script."""

import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest

from tests.serving import serving
from tests.site import tickets


class Labeller:
    def __init__(self, web, name):
        self.token = web.token("labeller", name)
        self.visit(web)

    def visit(self, web, address="/label"):
        self._client, self._address = web.client(authorization=f"Bearer {self.token}"), address
        return self.reload()

    def reload(self):
        self.page = self._client.get(self._address).raise_for_status().text
        return self.case

    def _find(self, pattern):
        return unescape(found[1]) if (found := re.search(pattern, self.page)) else None

    @property
    def case(self):
        return self._find(r"Ticket <bdi>(.*)</bdi>")

    @property
    def handout(self):
        return self._find(r'name="handout" value="(\d+)"')

    def send(self, **form):
        """Returns the case that was shown until now."""
        shown = self.case
        answer = self._client.post(self._address, data={"handout": self.handout} | form, headers={"x-fragment": "1"})
        self.page = answer.raise_for_status().text
        return shown

    def undo(self):
        self.send(undo=self._find(r'name="undo" value="(\d+)"'))


def labels(site):
    return dict(site.sql("select case_id, value from backscore.current_label join backscore.ticket on key = case_key"))


@pytest.fixture
def backlog(site):
    site.load(tickets(120, labelled=False))
    site.score()


@pytest.mark.usefixtures("backlog")
def test_answers_skips_and_undos_outlast_a_restart(site):
    with serving(site) as web:
        one = Labeller(web, "one")
        assert "Does the customer ask for a refund?" in one.page
        assert "1 is a refund" in one.page
        first, skipped, third = one.send(answer="yes"), one.send(skip=1), one.send(answer="no")
        shown = one.case
    assert labels(site) == {first: "yes", third: "no"}
    assert site.sql("select distinct source, labeled_by from backscore.label_event") == [("page", "one")]

    with serving(site) as web:
        assert one.visit(web) == shown
        for earlier in (third, skipped, first):
            one.undo()
            assert one.case == earlier
        assert labels(site) == {}
        assert [one.send(answer="no") for _ in range(4)] == [first, skipped, third, shown]


@pytest.mark.usefixtures("backlog")
def test_people_meet_the_same_case_only_one_time_in_ten_and_can_settle_a_disagreement(site, web):
    people = {"yes": Labeller(web, "one"), "no": Labeller(web, "two")}
    with ThreadPoolExecutor(2) as pool:
        seen = list(pool.map(lambda value: [people[value].send(answer=value) for _ in range(22)], people))
    assert [len(set(cases)) for cases in seen] == [22, 22]
    both = set(seen[0]) & set(seen[1])
    assert 2 <= len(both) <= 4

    judge = Labeller(web, "three")
    assert f"0 of {len(both)}" in judge.page
    assert f"Settle {len(both)} disagreements" in judge.page
    judge.visit(web, "/label?settling=true")
    assert "<bdi>one</bdi>" in judge.page
    judge.send(answer="no")
    judge.undo()
    assert {judge.send(answer="yes") for _ in both} == both
    assert "No disagreement is left" in judge.page
    assert {labels(site)[case] for case in both} == {"yes"}


@pytest.mark.usefixtures("backlog")
def test_a_skipped_or_abandoned_case_goes_to_someone_else_and_a_late_answer_still_counts(site, web):
    one = Labeller(web, "one")
    skipped = one.send(skip=1)
    site.sql("update backscore.handout set changed_at = changed_at - interval '16 minutes'")
    two = Labeller(web, "two")
    assert [two.send(answer="no"), two.case] == [skipped, one.case]
    late = one.send(answer="yes")
    assert labels(site) == {skipped: "no", late: "yes"}


@pytest.mark.usefixtures("backlog")
def test_a_labeller_can_label_only_what_was_handed_to_them_and_sees_no_other_text(site, web):
    one, two = Labeller(web, "one"), Labeller(web, "two")
    one.send(handout=two.handout, answer="yes")
    assert labels(site) == {}

    drawn = {
        case for (case,) in site.sql("select case_id from backscore.ticket join backscore.drawn_case on key = case_key")
    }
    never_drawn = min(set(site.scores()) - drawn)
    for value in ("yes", "no"):
        web.client("app", value).put(f"/v1/cases/{never_drawn}/labels/refund", json={"value": value})
    assert site.value("select count(*) from backscore.label_conflict") == 1
    assert one.visit(web, "/label?settling=true") is None


@pytest.mark.usefixtures("backlog")
def test_an_answer_about_an_erased_case_or_under_an_earlier_rule_is_not_recorded(site, web):
    one = Labeller(web, "one")
    site.sql("select backscore.forget(%s)", one.case)
    erased = one.send(answer="yes")
    assert one.case not in (None, erased)

    site.apply(refund={"label_rule": "Only a full refund counts"})
    one.send(answer="yes")
    assert "Only a full refund counts" in one.page
    assert site.value("select count(*) from backscore.label_event") == 0


def test_it_shows_the_text_that_the_model_read_and_ends_when_nothing_is_left(site, web):
    site.apply(refund={"max_chars": 11})
    site.submit("7", "First words, and the rest")
    site.submit("7", "Refunded by an agent")
    site.submit("empty", "")
    site.score()
    one = Labeller(web, "one")
    assert ">First words<" in one.page
    assert (one.send(answer="yes"), one.case) == ("7", None)
    assert "nothing left to label" in one.page


def test_it_shows_the_range_narrowing_and_says_when_to_stop(site, web):
    rows = tickets(1800)
    site.load([row | {"refund": ""} if number % 18 else row for number, row in enumerate(rows)])
    site.score()
    site.cli("refit")
    one = Labeller(web, "one")
    assert "more labels would bring that to about" in one.page

    site.load(rows[:1750], name="more.csv")
    site.settle()
    one.reload()
    (low, high), (later_low, later_high) = (
        [int(end.replace(",", "")) for end in found] for found in re.findall(r'aria-label="(\S+) to (\S+)"', one.page)
    )
    assert later_high - later_low < (high - low) / 2
    assert "You can stop here" in one.page
