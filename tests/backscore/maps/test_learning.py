"""Learning from text: what it gains, what it may see, and which learner serves."""

from statistics import fmean

import pytest

from backscore.maps import learning
from tests.topics import chinese_word, telling_tickets


def start(site, rows, **settings):
    site.configure(refund={"learn": True, **settings})
    site.load(rows)
    site.settle()


def brier(site, rows, column="p"):
    scores = site.scores()
    return fmean((getattr(scores[row["id"]], column) - int(row["refund"])) ** 2 for row in rows)


def serving(site):
    return {row.learner_id for row in site.scores().values()}


def trained_on(site):
    rows = site.sql("select distinct case_id from backscore.learner_case join backscore.ticket on key = case_key")
    return {row.case_id for row in rows}


def unlabelled(rows):
    return [row | {"refund": ""} for row in rows]


@pytest.mark.parametrize("language", [{}, {"word": chinese_word, "space": ""}], ids=["English", "Chinese"])
def test_p_follows_the_learner_and_the_other_columns_keep_their_meaning(site, language):
    new = telling_tickets(200, first=400, **language)
    start(site, telling_tickets(400, **language) + unlabelled(new))
    assert serving(site) == {"refund-text-v1"}
    assert brier(site, new) < 0.6 * brier(site, new, "p_recalibrated") < 0.6 * brier(site, new, "p_raw")
    assert {row.map_id for row in site.scores().values()} == {"refund-v1"}
    total = sum(row.p for row in site.scores().values())
    assert site.value("select sum(expected_positives) from backscore.daily") == pytest.approx(total)
    assert site.value("select sum(p) from backscore.scores_as_of(now())") == pytest.approx(total)
    assert "refund-text-v1 reads the text too" in site.value("select reason from backscore.refits")


@pytest.mark.parametrize("kind", ["choice", "score"])
def test_every_option_gets_a_learned_probability(site, kind):
    names = ("low", "some", "high")
    new = telling_tickets(150, first=300, answers=names)
    options = {"options" if kind == "choice" else "levels": list(names)}
    start(site, telling_tickets(300, answers=names) + unlabelled(new), type=kind, **options)
    scores = site.scores()
    assert fmean(scores[row["id"]].best == row["refund"] for row in new) > 0.8
    options = site.sql("select * from backscore.option_scores where case_id = 't400' order by position")
    shown = scores["t400"]
    assert sum(row.p for row in options) == pytest.approx(1)
    assert shown.p == pytest.approx(next(row.p for row in options if row.picked))
    assert shown.p_best == pytest.approx(max(row.p for row in options))
    assert shown.level == (pytest.approx(options[1].p + 2 * options[2].p) if kind == "score" else None)


def test_it_never_learns_from_a_case_at_or_after_the_cutoff(site):
    rows = telling_tickets(400)
    # Only in the locked fifth does this word give the label away.
    rows[320:] = [row | {"body": row["body"] + " secret" * 5 * int(row["refund"])} for row in rows[320:]]
    probes = [{**rows[0], "id": word, "body": f"{word} [p=0.5]", "refund": ""} for word in ("secret", "unknown")]
    start(site, rows + probes)
    assert trained_on(site) == {row["id"] for row in rows[:320]}
    assert site.scores()["secret"].p == site.scores()["unknown"].p


def test_a_trained_case_shows_a_value_that_never_saw_its_label_even_after_an_edit(site):
    rows = telling_tickets(300)
    # Texts that tell nothing, under a score of one half: only a classifier that saw them could get them right.
    blank = [row | {"body": row["body"].split("[")[0] + "[p=0.5]"} for row in telling_tickets(100, 900, telling=0)]
    blank = [row | {"id": f"b{n}", "created_at": rows[n]["created_at"]} for n, row in enumerate(blank)]
    twins = [row | {"id": f"twin {row['id']}", "body": f"{row['body']} 12"} for row in blank]
    start(site, rows + blank + twins)
    assert serving(site) == {"refund-text-v1"}
    assert min(brier(site, blank), brier(site, twins)) > 0.22
    site.load(unlabelled([row | {"id": f"copy {row['id']}"} for row in blank]), name="copies.csv")
    for row in blank:
        site.submit(row["id"], f"Hello {row['body']}")
    site.settle()
    assert brier(site, blank) > 0.22
    assert brier(site, [row | {"id": f"copy {row['id']}"} for row in blank]) < 0.15  # what the classifier remembers


def test_a_note_added_by_an_edit_teaches_nothing(site):
    rows = telling_tickets(300, telling=0)
    site.load(rows)
    site.load([row | {"body": row["body"] + " refunded" * 5 * int(row["refund"])} for row in rows], name="edited.csv")
    site.apply(refund={"learn": True})
    site.settle()
    assert (
        site.value(
            "select min(revision) from backscore.ticket where case_id = any (%s)",
            [r["id"] for r in rows if r["refund"] == "1"],
        )
        == 2
    )
    assert serving(site) == {None}
    assert "no clear gain" in site.value("select reason from backscore.learners")


def with_notes(rows):
    return [row | {"last_note": {"1": "issued refund", "0": "explained", "": ""}[row["refund"]]} for row in rows]


@pytest.mark.parametrize("declared", [[], ["last_note"]])
def test_a_field_that_leaks_is_refused_even_if_it_is_declared(site, declared):
    rows = with_notes(telling_tickets(300) + telling_tickets(100, first=300, labelled=False))
    start(site, rows, fields=["body", "last_note"], known_at_intake=declared)
    assert site.value("select count(*) from backscore.learner") == 0
    assert "the field 'last_note' seems to be written" in site.value("select reason from backscore.refits")


def test_it_reads_the_listed_attributes_but_not_one_that_leaks(site):
    new = telling_tickets(100, first=300, telling=0)
    rows = [
        row | {"plan": f"plan {row['refund']}", "brand": row["refund"]} for row in telling_tickets(300, telling=0) + new
    ]
    site.configure(cases={"attributes": ["plan", "brand", "last_note"]})
    start(site, with_notes(rows[:300] + unlabelled(rows[300:])), known_at_intake=["plan", "last_note"])
    [lesson] = site.sql("select * from backscore.learners")
    assert lesson.attributes == ["plan"]
    assert "does not read 'last_note'" in lesson.reason
    assert brier(site, new) < 0.02

    site.apply(refund={"known_at_intake": None})
    site.settle()
    assert serving(site) == {None}


def test_cases_are_rewritten_only_for_a_clearly_better_learner_and_maps_use_rolls_back(site):
    start(site, telling_tickets(150, telling=0.15), refit={"min_new_labels": 5})
    first, moment = site.scores(), site.value("select now()")
    site.load(telling_tickets(6, first=150, telling=0.15), name="few.csv")
    site.settle()
    assert (serving(site), site.progress().map_id) == ({"refund-text-v1"}, "refund-v2")
    assert site.value("select count(*) from backscore.learned") == 156

    site.load(telling_tickets(1200, first=156, telling=0.15), name="many.csv")
    site.settle()
    assert serving(site) == {"refund-text-v3"}
    then = site.sql("select case_id, p from backscore.scores_as_of(%s)", moment)
    assert dict(then) == {case_id: row.p for case_id, row in first.items()}

    site.cli("maps", "use", "refund-v1")
    assert site.scores()["t0"].p == first["t0"].p
    site.cli("maps", "use", "--raw")
    assert all(row.p == row.p_raw for row in site.scores().values())
    site.cli("maps", "use", "--auto")
    assert serving(site) == {"refund-text-v3"}


def test_switching_it_off_takes_effect_at_once_and_the_report_says_what_is_missed(site):
    start(site, telling_tickets(300))
    site.apply(refund={"learn": False})
    assert all(row.p == row.p_recalibrated and row.learner_id is None for row in site.scores().values())
    site.settle()
    lesson = site.sql("select * from backscore.learners order by created_at")[-1]
    assert (lesson.learner_id, lesson.gain_low > 0) == (None, True)
    assert f"would lower the Brier loss by {1 - lesson.learned_brier / lesson.mapped_brier:.0%}" in lesson.reason
    site.cli("report", "-o", "report.html")
    assert "would lower the Brier loss" in (site.folder / "report.html").read_text()


def test_decisions_and_thresholds_follow_the_learned_value(site):
    new = telling_tickets(400, first=600)
    site.configure(refund={"act": {"precision": 0.9}})
    site.load(telling_tickets(600) + unlabelled(new))
    site.settle()

    def caught():
        scores = site.scores()
        return [int(row["refund"]) for row in new if scores[row["id"]].decision == "yes"]

    recall = "select recall from backscore.thresholds where threshold = 0.9"
    by_map, recall_by_map = caught(), site.value(recall)
    site.apply(refund={"learn": True})
    site.settle()
    assert fmean(caught()) == pytest.approx(0.92, abs=0.07)  # the proof's own risk, and that of 200 cases
    assert sum(caught()) > sum(by_map) + 50
    assert site.value(recall) > recall_by_map + 0.3


def test_a_release_tests_the_frozen_whole_and_the_text_alone(site):
    rows = telling_tickets(500)
    start(site, rows)
    learned = site.cli("release", "--json").json()["learned"]
    assert learned["learner_id"] == "refund-text-v1"
    for side, column in (("learned", "p"), ("mapped", "p_recalibrated"), ("raw", "p_raw")):
        assert learned[side]["brier"] == pytest.approx(brier(site, rows[400:], column), abs=0.002)
    assert learned["learned"]["brier"] < learned["text"]["brier"] < learned["mapped"]["brier"]
    assert (learned["verdict_against_map"], learned["verdict_against_raw"]) == ("better", "better")
    assert "From the text alone, without Ardana" in site.cli("release").out


def weights(site):
    return site.sql("select learner_id from backscore.learner join backscore.learner_weights on learner_key = key")


def test_forget_takes_the_weights_at_once_and_the_next_check_replaces_them_without_a_rewrite(site):
    start(site, telling_tickets(300))
    site.cli("forget", "t299")  # locked, so never learned from
    assert weights(site) == [("refund-text-v1",)]
    site.cli("forget", "t5")
    assert (weights(site), serving(site)) == ([], {"refund-text-v1"})
    assert "Run `backscore refit`" in site.refused("release")
    site.submit("new", "anything [p=0.5]")
    site.score()
    assert not site.scores()["new"].provisional

    site.settle()
    assert weights(site) == [("refund-text-v2",)]
    assert [case for case, row in site.scores().items() if row.learner_id != "refund-text-v1"] == ["new"]
    assert site.scores()["new"].learner_id == "refund-text-v2"
    site.cli("maps", "use", "refund-v1")
    assert serving(site) == {None}


def test_forgetting_a_first_revision_takes_the_weights_too(site):
    start(site, telling_tickets(200))
    site.submit("t5", "redacted [p=0.5]")
    site.cli("forget", "--earlier-revisions", "t5")
    assert weights(site) == []


def test_a_case_erased_during_training_leaves_no_weights(site, monkeypatch):
    def train_then_forget(*arguments, train=learning.train):
        monkeypatch.setattr(learning, "train", train)
        site.sql("select backscore.forget('t5')")
        return train(*arguments)

    site.configure(refund={"learn": True})
    site.load(telling_tickets(200))
    site.score()
    monkeypatch.setattr(learning, "train", train_then_forget)
    site.cli("refit")
    assert weights(site) == []
    site.settle()
    assert (weights(site), serving(site)) == ([("refund-text-v2",)], {"refund-text-v2"})


def test_a_learner_is_never_applied_to_another_contracts_scores(site):
    start(site, telling_tickets(200))
    before = site.scores()
    site.apply(refund={"instructions": "Money back?"})
    site.score()
    assert {case: row.p for case, row in site.scores().items()} == {case: row.p for case, row in before.items()}
    site.settle()
    site.settle()
    assert serving(site) == {"refund-text-v2"}


def test_with_more_cases_than_it_takes_it_learns_from_the_newest(site, monkeypatch):
    monkeypatch.setattr(learning, "MOST_TRAINED_ON", 200)
    start(site, telling_tickets(400))
    assert trained_on(site) == {f"t{number}" for number in range(120, 320)}
    assert serving(site) == {"refund-text-v1"}


def test_labels_that_are_set_aside_teach_nothing(site):
    rows = telling_tickets(1500)
    sound = rows[:1000:4]
    site.configure(refund={"learn": True, "refit": {"cutoff": rows[-1]["created_at"]}})
    site.load(unlabelled(rows))
    site.load(sound, name="sound.csv")
    site.settle()
    scores = site.scores()
    mistakes = [row for row in rows[1000:] if (scores[row["id"]].p_raw > 0.5) != int(row["refund"])]
    for row in mistakes:
        site.label(row["id"], row["refund"])
    site.load(rows[1:1000:16], name="more.csv")
    site.cli("refit")
    assert "set aside" in site.cli("status").out
    assert {row["id"] for row in sound} <= trained_on(site)
    assert not trained_on(site) & {row["id"] for row in mistakes}


def test_a_learner_whose_labels_were_taken_back_gives_way(site):
    rows = telling_tickets(300)
    start(site, rows)
    for row in rows[:20]:
        site.label(row["id"], None)
    site.cli("refit")
    assert site.value("select learner_id from backscore.learners where active") == "refund-text-v2"
    assert site.value("select count(*) from backscore.learned") == 300
