"""Which messages of a mailbox are one ticket."""

from backscore.cases.files.threads import Envelope, threads_of

HELP = "help@example.com"


def test_a_chain_of_replies_is_one_thread_and_a_loop_ends():
    chain = [Envelope("3", "2", "a@x", HELP), Envelope("2", "1", HELP, "a@x"), Envelope("1", "", "a@x", HELP)]
    loop = [Envelope("8", "9", "b@x", HELP), Envelope("9", "8", "b@x", HELP)]
    threads = threads_of([*chain, Envelope("4", "3", "colleague@x", HELP), *loop])
    assert {threads[id] for id in "1234"} == {"1"}
    assert threads["8"] == threads["9"]


def test_each_customer_who_answers_a_newsletter_has_a_thread():
    answers = [Envelope(id, "news", sender, HELP) for id, sender in (("1", "a@x"), ("2", "b@x"), ("3", "a@x"))]
    for newsletter in ([], [Envelope("news", "", HELP, "list@x")]):
        threads = threads_of(newsletter + answers)
        assert threads["1"] == threads["3"] != threads["2"] != "news"
