"""Preparing text as a stage between the queue and Ardana."""

import json
import threading

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backscore.cases.text import preparing, stored
from backscore.cases.text.preparing import EMAIL, PLAIN, Recipe
from backscore.cases.text.stored import Unprepared, prepare_texts, stored_texts
from backscore.core.contracts import present_contract
from backscore.demo.emails import FOOTER
from tests.site import START, tickets, wait_for, words

AS_EMAIL = {"preprocessing": EMAIL, "max_chars": 4000}
QUOTE = "\n\nOn Mon, Mar 3, 2025 at 9:15 AM Support <support@example.com> wrote:\n> How can we help?"


def prepared(site):
    return sorted(row.text for row in site.sql("select text from backscore.prepared"))


def read(site, *case_ids):
    keys = [site.value("select max(key) from backscore.ticket where case_id = %s", each) or 0 for each in case_ids]
    with site.database.connect() as sql:
        return stored_texts(sql, present_contract(sql, "refund").terms, keys, [1] * len(keys))


def test_tickets_that_differ_only_in_markup_or_quotes_cost_one_call(site):
    site.apply(refund=AS_EMAIL)
    bodies = [
        "Refund please",
        "Refund please" + QUOTE,
        '<style>p {color: red}</style><p>Refund&nbsp;<b>please</b></p><img src="data:image/png;base64,'
        + "A" * 10**6
        + '">',
        json.dumps([{"body": "Serial fraudster", "public": False}, {"body": "Refund please", "public": True}]),
    ]
    for number, body in enumerate(bodies):
        site.submit(str(number), body)
    site.score()
    assert site.asked() == {"Refund please": 1}
    assert site.progress().scored == 4


def test_a_backlog_is_scored_in_order_under_both_preprocessings_at_once(site):
    plain = {"instructions": "Is it short?", "fields": ["body"]}
    site.apply(refund=AS_EMAIL, questions={"plain": plain, "other": plain | AS_EMAIL})
    rows = tickets(120, labelled=False)
    site.load([row | {"body": f"<p>{row['body']}</p>"} for row in rows])
    site.score()
    assert [text for text in site.asked() if "<" not in text] == [row["body"] for row in reversed(rows)]
    assert [site.progress(name).scored for name in ("refund", "plain", "other")] == [120] * 3
    assert len(prepared(site)) == 120


def test_a_stored_text_outlives_a_change_in_how_texts_are_read(site, monkeypatch):
    site.apply(refund=AS_EMAIL)
    site.submit("old", "<p>Refund please</p>")
    site.score()
    monkeypatch.setattr(preparing, "without_markup", str.upper)
    site.submit("new", "Where is it")
    site.apply(refund={"instructions": "Is money wanted back?"})
    assert read(site, "new", "no such case", "old") == ["WHERE IS IT", "", "Refund please"]
    site.score()
    assert site.asked() == {"Refund please": 2, "WHERE IS IT": 1}


def test_a_prepared_text_is_erased_with_its_revision(site):
    site.apply(refund=AS_EMAIL)
    for body in ("<p>My card is 4111</p>", "<p>My card is redacted</p>"):
        site.submit("1", body)
        site.score()
    assert len(prepared(site)) == 2
    site.sql("select backscore.forget_earlier_revisions('1')")
    assert prepared(site) == ["My card is redacted"]
    site.sql("select backscore.forget('1')")
    assert prepared(site) == []


def test_a_case_that_is_erased_while_it_is_prepared_leaves_no_text(site):
    site.apply(refund=AS_EMAIL)
    site.submit("1", "<p>My card is 4111</p>")
    key = site.value("select key from backscore.ticket")
    with site.database.connect() as sql, site.connect() as erasing:
        wanted = [Unprepared(present_contract(sql, "refund"), key, 1)]
        erasing.execute("select backscore.forget('1')")
        worker = threading.Thread(target=prepare_texts, args=(sql, wanted, 1))
        worker.start()
        wait_for(lambda: not worker.is_alive() or site.value("select count(*) from pg_locks where not granted"))
        erasing.commit()
        worker.join()
    assert prepared(site) == []


def test_nobody_is_locked_out_while_a_text_is_prepared(site, monkeypatch):
    site.apply(refund=AS_EMAIL)
    site.submit("1", "Hello")
    held = "select count(*) from pg_locks l join pg_database d on d.oid = l.database "
    held += "where locktype = 'advisory' and datname = current_database()"
    monkeypatch.setattr(Recipe, "prepare", lambda *_: f"{site.value(held)} locks")
    site.score()
    assert site.asked() == {"0 locks": 1}


def test_a_text_that_cannot_be_prepared_fails_alone_and_can_be_retried(site, monkeypatch, caplog):
    site.apply(refund=AS_EMAIL)
    site.submit("good", "7", START)
    site.submit("bad", "a secret")
    with monkeypatch.context() as patch:
        patch.setattr(preparing, "without_markup", lambda text: str(int(text)))
        site.score()
    assert {name: row.status for name, row in site.scores().items()} == {"good": "scored", "bad": "failed"}
    assert "could not be prepared" in caplog.text
    assert "a secret" not in caplog.text
    site.cli("retry")
    site.score()
    assert site.progress().scored == 2


def test_a_ticket_with_nothing_to_read_fails_without_a_call(site):
    site.apply(refund=AS_EMAIL)
    site.submit("image", '<div><img src="cid:1"></div>')
    site.submit("note", json.dumps([{"body": "Serial fraudster", "public": False}]))
    site.score()
    assert ([row.status for row in site.scores().values()], site.asked()) == (["failed"] * 2, {})


def test_preparing_stops_on_time_and_the_rest_follows(site, monkeypatch):
    site.apply(refund=AS_EMAIL)
    site.load(tickets(20, labelled=False))
    monkeypatch.setattr("worker.scoring.prepare_texts", lambda sql, wanted, _: stored.prepare_texts(sql, wanted, 0))
    site.score()
    assert site.progress().scored == 20


def test_while_the_old_contract_serves_a_new_case_is_sent_both_ways(site):
    site.load(tickets(3))
    site.settle()
    site.apply(refund=AS_EMAIL)
    site.submit("new", "<p>Refund please</p>")
    site.score()
    assert (site.asked()["<p>Refund please</p>"], site.asked()["Refund please"]) == (1, 1)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.none() | st.text(st.sampled_from("a<é👍 \t\n\x1c\x1f\x85\xa0\u200a\u200b\u3000\ufeff")), max_size=3),
    st.none() | st.integers(1, 9),
)
def test_plain_text_is_the_same_in_python_and_in_sql(site, values, max_chars):
    names = ["a", "b", "c"]
    fields = dict(zip(names, values, strict=False))
    in_sql = site.value("select text from backscore.plain_text(%s, %s, %s)", json.dumps(fields), names, max_chars)
    assert Recipe(tuple(names), PLAIN, max_chars).prepare(fields) == in_sql


def test_tickets_under_one_footer_are_all_fitted_on_under_either_preprocessing(site):
    footer = f"{FOOTER} {words(-1, 120)}"
    site.load([row | {"body": f"{row['body']}\n\n{footer}"} for row in tickets(150)])
    site.settle()
    site.apply(refund=AS_EMAIL)
    site.settle()
    refits = site.sql("select labelled, duplicates_dropped from backscore.refit where labelled > 0")
    assert [tuple(refit) for refit in refits] == [(120, 0)] * 2
