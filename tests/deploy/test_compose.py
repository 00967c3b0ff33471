"""docker-compose.yml, as far as it can be tried without a container engine."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

from backscore.runtime.servers import ports, unprivileged
from backscore.runtime.servers.programs import postgres_bin, redis_server
from tests.deploy.manual import ROOT, example
from tests.site import wait_for

FILE = ROOT / "docker-compose.yml"
DATA_SOURCES = ROOT / "deploy/grafana/provisioning/datasources/backscore.yml"


def find_compose():
    for command in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(command[0]) and subprocess.run([*command, "version"], capture_output=True).returncode == 0:
            return command
    pytest.skip("needs Docker Compose")


@pytest.fixture
def dotenv(tmp_path):
    subprocess.run(["sh", "-ec", example("deploying.md", "sh", ".env")], cwd=tmp_path, check=True)
    return dict(line.split("=", 1) for line in (tmp_path / ".env").read_text().splitlines())


def test_compose_accepts_the_file_but_only_with_every_password(dotenv):
    command = [*find_compose(), "--file", FILE, "--env-file", os.devnull, "--profile", "*", "config", "--format=json"]

    def config(variables):
        environment = {name: os.environ[name] for name in ("PATH", "HOME")} | variables
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    accepted = config(dotenv)
    assert (accepted.returncode, accepted.stderr) == (0, "")
    services = json.loads(accepted.stdout)["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert {name for name, service in services.items() if service["restart"] == "no"} == {"apply", "cli", "grant"}
    for name, service in services.items():
        assert ("healthcheck" in service) == (service["restart"] == "unless-stopped"), name
        for volume in service.get("volumes", []):
            if volume["type"] == "bind" and not volume["source"].endswith("backscore.toml"):
                assert Path(volume["source"]).exists()
    for name in (each for each in dotenv if each.endswith("_PASSWORD")):
        assert f"required variable {name} is missing" in config(dotenv | {name: ""}).stderr


class Stack:
    """Runs services as processes, with free loopback ports in place of the containers' addresses."""

    def __init__(self, folder, dotenv, settings):
        self._folder, self._settings = folder, settings
        self.postgres_port, self.redis_port = str(ports.pick_free()), str(ports.pick_free())
        self.serve_port = str(ports.pick_free())
        text = FILE.read_text().replace("6379", self.redis_port).replace("@redis:", "@127.0.0.1:")
        text = text.replace("@postgres:5432", f"@127.0.0.1:{self.postgres_port}")
        text = text.replace("8400", self.serve_port).replace("--host, 0.0.0.0", "--host, 127.0.0.1")
        text = re.sub(r"\$\{(\w+):[-?]([^}]*)\}", lambda found: dotenv.get(found[1], found[2]), text)
        self.services = yaml.safe_load(text)["services"]
        self._path = os.pathsep.join(
            map(str, [Path(sys.executable).parent, postgres_bin(), redis_server().parent, os.environ["PATH"]])
        )
        self._entrypoint = json.loads(re.search(r"^ENTRYPOINT (.*)", (ROOT / "Dockerfile").read_text(), re.M)[1])

    def mounts(self, name):
        volumes = self.services[name].get("volumes", [])
        return [each.split(":")[0] if isinstance(each, str) else each["source"] for each in volumes]

    def inside(self, name):
        """A service's folder is its own and is thrown away, unless it works in a mount of the checkout."""
        service = self.services[name]
        in_checkout = f".:{service.get('working_dir')}" in service.get("volumes", [])
        home = self._settings.parent if in_checkout else self._folder / name
        home.mkdir(exist_ok=True)
        if "./backscore.toml" in self.mounts(name):
            shutil.copy(self._settings, home)
        variables = {key: value or "" for key, value in self.services[name]["environment"].items()}
        return {"cwd": home, "env": variables | {"PATH": self._path, "PGPORT": self.postgres_port}}

    def command(self, name, arguments=None):
        service = self.services[name]
        return self._entrypoint * (service["image"] == "backscore") + (arguments or service["command"])

    def run(self, name, command, **options):
        done = subprocess.run(command, capture_output=True, text=True, **self.inside(name), **options)
        assert done.returncode == 0, done
        return done.stdout

    def is_healthy(self, name):
        form, *test = self.services[name]["healthcheck"]["test"]
        return subprocess.run(test, shell=form == "CMD-SHELL", capture_output=True, **self.inside(name)).returncode == 0

    @contextmanager
    def up(self, name, command=None, stop_signal=signal.SIGTERM, **options):
        with subprocess.Popen(command or self.command(name), **self.inside(name), **options) as process:
            try:
                yield
            finally:
                process.send_signal(stop_signal)
        assert process.returncode == 0

    def redis_up(self):
        return self.up("redis", [*self.command("redis"), "--bind", "127.0.0.1", "--port", self.redis_port])

    @contextmanager
    def postgres_up(self):
        """Does what the image's entry point does."""
        as_server, volume = unprivileged.command_prefix(), self._folder / "volume"
        password = self.services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        volume.mkdir()
        (volume / "password").write_text(password)
        with unprivileged.lent(volume) as lent, ExitStack() as running:
            data, inherit = f"{lent.path}/data", {"pass_fds": lent.descriptors}
            options = ["--username=postgres", f"--pwfile={lent.path}/password", "--auth=scram-sha-256", "--no-sync"]
            self.run("postgres", [*as_server, "initdb", "--encoding=UTF8", "--locale=C", *options, data], **inherit)
            command = [
                *as_server,
                *self.command("postgres"),
                "-D",
                data,
                "--unix_socket_directories=",
                "-h",
                "127.0.0.1",
            ]
            running.enter_context(self.up("postgres", command, signal.SIGINT, **inherit))
            wait_for(lambda: self.is_healthy("postgres"))
            [script] = [ROOT / each for each in self.mounts("postgres") if each.endswith(".sql")]
            url = f"postgresql://postgres:{password}@127.0.0.1/postgres"
            self.run("postgres", ["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", script, url])
            yield

    def connect_as_grafana(self):
        [source] = yaml.safe_load(DATA_SOURCES.read_text())["datasources"]
        assert source["url"] == "postgres:5432"
        password = self.services["grafana"]["environment"][source["secureJsonData"]["password"].removeprefix("$")]
        url = (
            f"postgresql://{source['user']}:{password}@127.0.0.1:{self.postgres_port}/{source['jsonData']['database']}"
        )
        return psycopg.connect(url, autocommit=True)


def test_the_services_own_commands_take_an_imported_case_to_grafana_http_and_a_file(site, dotenv, tmp_path, capfd):
    stack = Stack(tmp_path, dotenv, site.folder / "backscore.toml")
    assert not stack.is_healthy("postgres")
    assert not stack.is_healthy("redis")
    with ExitStack() as running:
        running.enter_context(stack.redis_up())
        running.enter_context(stack.postgres_up())
        wait_for(lambda: stack.is_healthy("redis"))
        stack.run("apply", stack.command("apply"))
        stack.run("grant", stack.command("grant"))
        stack.run("cli", stack.command("cli", ["import", "-"]), input="id,body\n1,Money back [p=0.75]\n")

        running.enter_context(stack.up("scheduler"))
        wait_for(lambda: stack.is_healthy("scheduler"))
        assert not stack.is_healthy("worker")
        running.enter_context(stack.up("worker"))
        grafana = running.enter_context(stack.connect_as_grafana())
        scored = wait_for(lambda: grafana.execute("select case_id, p from backscore.scores where p > 0").fetchall())
        assert scored == [("1", 0.75)]
        wait_for(lambda: stack.is_healthy("worker"))

        assert not stack.is_healthy("serve")
        running.enter_context(stack.up("serve"))
        wait_for(lambda: stack.is_healthy("serve"))
        token = stack.run("cli", stack.command("cli", ["tokens", "create", "reader", "dashboard"])).strip()
        answer = httpx.get(
            f"http://127.0.0.1:{stack.serve_port}/v1/cases/1",
            headers={"authorization": f"Bearer {token}"},
            trust_env=False,
        )
        assert answer.json()["scores"]["refund"]["p"] == 0.75
        assert "code=" not in capfd.readouterr().out

        stack.run("cli", stack.command("cli", ["export", "-o", "scores.csv"]))
        assert "0.75" in (site.folder / "scores.csv").read_text()
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            grafana.execute("select backscore.submit('2', '{}')")
