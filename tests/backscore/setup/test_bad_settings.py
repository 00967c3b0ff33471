"""Bad settings or surroundings get one message that names the cause, and change nothing."""

import pytest

from tests.site import tickets


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ardana": {"concurency": 3}}, "ardana.concurency is not a setting. Did you mean `concurrency`?"),
        ({"ardana": {"concurrency": 0}}, "ardana.concurrency"),
        ({"ardana": {"servers": ["127.0.0.1:1"]}}, "write a URL"),
        ({"ardana": {"servers": ["http://me:secret@127.0.0.1:1"]}}, "ARDANA_API_KEY"),
        ({"ardana": {"servers": ["http://localhost:1", "http://127.0.0.1:1/"]}}, "listed twice"),
        ({"ardana": {"servers": ["http://127.0.0.300:1"]}}, "Octet 300"),
        ({"cases": {"timezone": "Berlin"}}, "Europe/Berlin"),
        ({"refund": {"fields": None}}, "questions.refund.fields is missing"),
        ({"refund": {"instructions": " "}}, "is blank"),
        ({"refund": {"cutoff": "14d"}}, "belongs in another section"),
        ({"refund": {"type": "choice"}}, "2 to 255 options"),
        ({"refund": {"labels": {"maybe": ["x"]}}}, "'maybe'"),
        ({"refund": {"labels": {"yes": ["x"], "no": ["X"]}}}, "two meanings"),
        ({"refund": {"refit": {"every": 15}}}, '"15m"'),
        ({"refund": {"refit": {"cutoff": "soon"}}}, "or an age"),
        ({"questions": {"a b": {"instructions": "?", "fields": ["x"]}}}, "letters, digits"),
        ({"source": {"table": "t", "labels": {"refund": "Bo-dy"}}}, "both a field and the label"),
    ],
)
def test_a_bad_setting_is_named(site, change, message):
    site.configure(**change)
    refusal = site.refused("apply")
    assert message in refusal
    assert "secret" not in refusal
    assert refusal.count("\n") == 1
    assert site.value("select settings from backscore.installation") is None


def test_a_missing_or_broken_file_is_named(site):
    assert "backscore init" in site.refused("apply", "--config", "elsewhere.toml")
    (site.folder / "backscore.toml").write_text("[ardana\n")
    assert "line 1" in site.refused("apply")
    assert "left as it is" in site.refused("init")
    assert "not set up yet" in site.refused("status")


def test_an_absent_database_or_redis_is_named_without_its_password(site, ardana):
    ardana.stop()  # which leaves a port that refuses
    closed = ardana.url.removeprefix("http://")
    site.redis_url = f"redis://:secret@{closed}"
    refusals = [site.refused("run")]
    assert site.value("select settings from backscore.installation") is None
    for site.database_url in (
        f"postgresql://me:secret@{closed}/db",
        "secret nonsense",
        f"postgresql://me:p@secret@{closed}/db",
    ):
        refusals.append(site.refused("status"))
    for refusal, name in zip(refusals, ("REDIS", "DATABASE", "DATABASE", "DATABASE"), strict=True):
        assert f"BACKSCORE_{name}_URL" in refusal
        assert "secret" not in refusal


def test_run_until_idle_does_not_wait_for_a_server_that_is_not_there(site):
    site.ardana.stop()
    site.load(tickets(5))
    assert "ardana serve" in site.shell("run", "--until-idle", code=1).err
    assert site.progress()[1:4] == (5, 0, 0)
