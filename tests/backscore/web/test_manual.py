"""The examples of docs/connecting-an-app.md, run as they are printed."""

import json
import os
import shutil
import subprocess
import time
from itertools import islice

import pytest

from backscore.runtime.webhooks import signed_headers, signing_keys
from tests.deploy.manual import example
from tests.serving import SECRET

PAGE = "connecting-an-app.md"


def defined(name):
    exec(example(PAGE, "python", f"def {name}"), names := {})
    return names[name]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
def test_an_app_submits_labels_follows_and_receives(site, web, monkeypatch):
    script = (example(PAGE, "sh", "?wait=5") + example(PAGE, "sh", "/labels/")).replace("wait=5", "wait=0")
    environment = {"PATH": os.environ["PATH"], "TOKEN": web.token("app")}
    subprocess.run(["sh", "-ec", script.replace("http://127.0.0.1:8400", web.address)], env=environment, check=True)
    assert site.value("select value from backscore.current_label") == "yes"

    site.score()
    site.apply(refund={"act": {"threshold": 0.5}})
    scored, threshold = islice(defined("follow")(web.client("reader")), 2)
    assert (scored["case_id"], threshold["kind"]) == ("7731", "threshold")

    monkeypatch.setenv("BACKSCORE_WEBHOOK_SECRET", SECRET)
    body = json.dumps({"type": "scored", "data": scored}).encode()
    headers = signed_headers(signing_keys(), "msg_1", int(time.time()), body)
    assert defined("receive")(body, headers, SECRET) == ("7731", scored["decision"])
