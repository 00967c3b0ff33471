"""`backscore demo`, on private servers of its own."""


def test_the_demo_tells_the_whole_story_without_touching_the_environments_database(site):
    said = site.shell("demo", "--cases", 1500).out
    assert all(
        part in said for part in ("synthetic", "refund-v1: promoted", "Verdict: better", "p_recalibrated", "db url")
    )
    assert "refund-v1" in (site.folder / "backscore-demo" / "report.html").read_text()
    assert site.value("select settings from backscore.installation") is None
    assert not list((site.folder / "backscore-demo").rglob("postmaster.pid"))
    assert "holds other files" in site.refused("demo", "--folder", ".")
