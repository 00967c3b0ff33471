"""What `health` and `status` say when tickets get no scores."""

from tests.site import tickets


def problems(site):
    return dict(
        site.sql(
            "select state, reason from backscore.health where not ok and component not in ('scheduler', 'workers')"
        )
    )


def test_new_tickets_that_mostly_fail_are_a_problem_until_others_are_scored(site):
    site.load(tickets(150, labelled=False))
    site.sql("""select backscore.submit('odd ' || n, '{"body": ""}') from generate_series(1, 6) n""")
    site.score()
    assert problems(site) == {}
    site.sql("""select backscore.submit(n::text, '{"text": "under another key"}') from generate_series(1, 201) n""")
    site.score()
    assert "No text" in problems(site)["failing"]
    site.sql("""select backscore.submit('later ' || n, '{"body": "text"}') from generate_series(1, 60) n""")
    site.score()
    assert problems(site) == {}


def test_cases_that_are_pending_but_in_no_queue_are_a_problem_and_retry_queues_them(site):
    site.load(tickets(5, labelled=False))
    site.sql("select backscore.tick()")
    site.sql("delete from backscore.queue")
    assert "backscore retry" in problems(site)["not queued"]
    site.cli("retry")
    site.score()
    assert (problems(site), site.progress().scored) == ({}, 5)


def test_after_a_clean_stop_status_says_not_running_and_a_crash_is_a_problem(site):
    site.apply()
    site.sql("update backscore.question set refit_wanted_at = now() - interval '1 day'")
    said = site.cli("status").out
    assert "not running" in said
    assert "PROBLEM" not in said
    site.cli("status", "--check", code=1)
    site.sql("select backscore.heartbeat('host:1', 'scoring')")
    site.sql("update backscore.process set seen_at = now() - interval '1 minute'")
    assert "PROBLEM" in site.cli("status").out
