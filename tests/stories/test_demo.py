"""`backscore demo`, on private servers of its own."""

import re


def test_the_demo_tells_the_whole_story_without_touching_the_environments_database(site):
    said = site.shell("demo").out
    assert all(part in said for part in ("synthetic", "refund-v1", "for the map: better", "score and text", " serve"))
    decided = re.search(r"Decides no (?:up to|below) p = ([\d.]+), yes from p = ([\d.]+)\.$", said, re.MULTILINE)
    assert float(decided[1]) <= float(decided[2])
    wave = re.search(r"planted in the week of (\S+)\.", said)[1]
    assert re.findall(r"^(\S+) .* \d+ to \d+ +up$", said, re.MULTILINE) == [wave]
    assert "<html>" in (site.folder / "backscore-demo" / "synthetic-tickets.csv").read_text()
    assert "Up</b> in the week of" in (site.folder / "backscore-demo" / "report.html").read_text()
    assert site.value("select settings from backscore.installation") is None
    assert not list((site.folder / "backscore-demo").rglob("postmaster.pid"))
    assert "holds other files" in site.shell("demo", "--folder", ".", code=1).err
