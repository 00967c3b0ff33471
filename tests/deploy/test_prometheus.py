"""deploy/prometheus and /metrics, with the real promtool and Prometheus."""

import re
import shutil
import subprocess

import httpx
import pytest

from backscore.runtime.servers.ports import pick_free
from tests.deploy.manual import ROOT
from tests.serving import serving
from tests.site import tickets, wait_for

FOLDER = ROOT / "deploy/prometheus"

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus on PATH")


def promtool(*arguments, input=None):
    done = subprocess.run(["promtool", *arguments], input=input, capture_output=True, text=True)
    assert done.returncode == 0, done


def test_each_alert_fires_when_it_should_and_only_then():
    promtool("test", "rules", FOLDER / "alerts.test.yml")


def test_prometheus_scrapes_what_the_database_holds_and_raises_an_alert(site, tmp_path):
    site.load(tickets(300))
    site.submit("empty", "")
    site.settle()
    site.submit("waiting", "text")
    site.sql("update backscore.queue set queued_at = now() - interval '200 seconds'")
    folder, address = shutil.copytree(FOLDER, tmp_path / "prometheus"), f"127.0.0.1:{pick_free()}"

    with serving(site) as web, httpx.Client(base_url=f"http://{address}", trust_env=False) as client:
        scraped = web.client("reader").get("/metrics").text
        promtool("check", "metrics", input=scraped)
        assert set(re.findall(r"backscore_\w+", (FOLDER / "alerts.yml").read_text())) <= set(re.split(r"\W", scraped))

        (folder / "token").write_text(site.cli("tokens", "create", "reader", "prometheus").out)
        config = (folder / "prometheus.yml").read_text().replace("127.0.0.1:8400", web.address.removeprefix("http://"))
        (folder / "prometheus.yml").write_text(config.replace("30s", "1s") + "global: {evaluation_interval: 1s}\n")

        def values(query):
            try:
                answer = client.get("/api/v1/query", params={"query": query}).raise_for_status()
            except httpx.HTTPError:
                return None
            return [float(each["value"][1]) for each in answer.json()["data"]["result"]]

        command = ["prometheus", "--config.file=prometheus.yml", f"--web.listen-address={address}"]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as prometheus:
            try:
                wait_for(lambda: values('ALERTS{alertname="BackscoreNewCasesWaiting"}'))
                tokens, seconds = site.sql("select sum(tokens), sum(latency_ms) / 1000 from backscore.answer")[0]
                assert values('backscore_backlog_cases{question="refund"}') == [1]
                assert values('backscore_cases{status="failed"}') == [1]
                assert values(f'backscore_answers_total{{server="{site.ardana.url}"}}') == [300]
                assert values("backscore_failures_total") == [0]
                assert values("backscore_tokens_total") == [tokens]
                assert values("backscore_answer_seconds_sum") == [pytest.approx(seconds, rel=1e-3)]
                assert values("backscore_oldest_new_case_age_seconds > bool 200") == [1]
                assert values("backscore_map_age_seconds < bool 240") == [1]
                assert sorted(values("backscore_health_ok")) == sorted(
                    ok for (ok,) in site.sql("select ok from backscore.health")
                )
            finally:
                prometheus.terminate()
