"""The report as headless Chromium lays it out."""

import html
import json
import re
import shutil
import subprocess

import pytest

from tests.backscore.report.reading import Page, fit_hostile_choice

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--hide-scrollbars"]

# The report allows no script, and a headless window is never narrower than 500 px, so a page around it measures it.
MEASURE = """
<script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => ({
    width: frame.contentDocument.documentElement.scrollWidth,
    charts: [...frame.contentDocument.querySelectorAll("svg")].map(chart => chart.getBoundingClientRect()),
})));
</script>
"""


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_it_fits_a_phone_and_sets_raw_beside_mapped_on_a_desk(site, tmp_path):
    fit_hostile_choice(site)
    report = html.escape(Page(site).html)
    frames = "".join(f'<iframe width="{width}" srcdoc="{report}"></iframe>' for width in (380, 1100))
    (tmp_path / "frames.html").write_text(f'<meta charset="utf-8">{MEASURE}{frames}', encoding="utf-8")
    command = [CHROMIUM, "--headless", *QUIET, f"--user-data-dir={tmp_path / 'profile'}"]
    # The sandbox aborts under root, and wherever user namespaces are restricted, as on Ubuntu. The page is our own.
    command += ["--no-sandbox"]
    shown = subprocess.run(
        [*command, "--dump-dom", (tmp_path / "frames.html").as_uri()], capture_output=True, text=True, check=True
    )
    phone, desk = json.loads(re.search("<body>(.*)</body>", shown.stdout)[1])

    assert (phone["width"], desk["width"]) == (380, 1100)
    assert len(phone["charts"]) == 12  # one for each of the five options, then the evidence
    assert all(chart["width"] > 300 and chart["height"] > 150 for chart in phone["charts"] + desk["charts"])
    raw, mapped = desk["charts"][5:7]
    assert raw["top"] == mapped["top"]
    assert raw["right"] <= mapped["left"]
