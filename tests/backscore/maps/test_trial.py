"""`try`."""

from tests.faults.backlog import Backlog
from tests.site import tickets, words
from tests.standin.scores import hashed_score


def test_it_works_before_anything_is_imported_and_shows_text_as_text(site):
    assert "--file FILE" in site.refused("try")
    said = site.cli("try", "refund", "--text", "[bold]hi\x1b[2J", "--instructions", "Rude?").out
    assert f"{hashed_score('[bold]hi' + chr(27) + '[2J', 'Rude?'):.4f}" in said
    assert "[bold]hi [2J" in said
    assert "10,000 cases would take" in said
    assert "t1" in site.cli("try", "--file", site.write(tickets(3))).out
    assert site.value("select settings from backscore.installation") is None
    site.ardana.stop()
    assert "ardana serve" in site.refused("try", "--text", "hi")


def test_a_new_wording_is_compared_on_opened_cases_before_the_cutoff_and_changes_no_contract(site):
    rows = [row | {"body": words(row["id"])} for row in tickets(100)]
    site.load(rows)
    site.score()
    before = site.scores()
    site.ardana.reset_stats()
    said = site.cli("try", "--instructions", "Money back?", "-n", 1, "--compare", 30).out
    assert all(part in said for part in ("backlog of 100 cases", "On 30 labelled cases", "AUC", "largest changes"))
    assert sum(site.asked().values()) == 31
    opened = site.sql(
        "select case_id from backscore.opened join backscore.ticket on id_hash = backscore.id_hash(case_id)"
    )
    assert len({row.case_id for row in opened} & {row["id"] for row in rows[:80]}) == len(opened) == 30
    assert (site.scores(), site.value("select count(*) from backscore.contracts")) == (before, 1)


def test_it_keeps_the_concurrency_limit_beside_busy_workers(site):
    backlog = Backlog(site, 600)
    site.start("run")
    backlog.moves_on()
    assert "ms a case" in site.cli("try", "--text", "one", "--text", "two").out
    backlog.finish()


def test_it_shows_an_email_whole_as_it_is_sent(site):
    site.configure(refund={"preprocessing": "email-v1"})
    body = f"<html><style>p {{color: red}}</style><p>{words(1, 30)}</p><p>Refund please</p></html>"
    name = site.write([{"id": "t1", "body": body}])
    from_file = site.cli("try", "--file", name).out
    site.cli("import", name)
    for said in (from_file, site.cli("try").out, site.cli("try", "--text", body).out):
        [sent] = site.asked()
        assert "".join(f"  | {line}\n" for line in sent.splitlines()) in said
        assert "Refund please" in sent
        assert "color" not in said
