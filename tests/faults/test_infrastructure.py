"""Redis and Postgres going away, PgBouncer in between, and other users of the database."""

import json
import os
import random
import shutil
import socket
import subprocess
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from redis import Redis

from backscore.runtime.servers.postgres import PrivatePostgres
from backscore.runtime.servers.redis import PrivateRedis
from tests.faults.backlog import Backlog
from tests.site import wait_for

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


def test_scoring_goes_on_after_redis_is_flushed_restarted_or_away(site, tmp_path):
    redis = PrivateRedis(tmp_path / ".backscore")
    try:
        site.redis_url = redis.start()
        backlog = Backlog(site)
        site.start("run")

        def is_woken_again():
            """A task that holds a slot needs no Redis, so it is ended, and only a message can start the next."""
            site.cli("pause")
            wait_for(lambda: not site.sql("select from backscore.live_lease"))
            site.cli("resume")
            backlog.moves_on()

        backlog.moves_on()
        with Redis.from_url(site.redis_url) as client:
            client.flushall()
        is_woken_again()
        redis.stop()
        redis.start()
        is_woken_again()
        redis.stop()
        wait_for(lambda: not site.value("select ok from backscore.health where component = 'scheduler'"))
        redis.start()
        is_woken_again()
        backlog.finish()
        assert "Cannot reach Redis, and will keep trying" in site.log
        assert "Trying again in" not in site.log  # Celery's own waits, which grow to half a minute
        assert 'File "' not in site.log
    finally:
        redis.stop()


def test_a_message_in_redis_has_no_arguments(site):
    Backlog(site, size=5)
    site.start("scheduler")  # without a worker, the messages wait
    queue = f"backscore:{site.value('select id from backscore.installation')}:scoring"
    with Redis.from_url(site.redis_url) as client:
        messages = wait_for(lambda: client.lrange(queue, 0, -1))
    for message in messages:
        assert b"private" not in message
        assert json.loads(b64decode(json.loads(message)["body"]))[:2] == [[], {}]


def test_scoring_goes_on_after_postgres_is_restarted(site, tmp_path):
    postgres = PrivatePostgres(tmp_path / ".backscore")
    try:
        site.database_url = postgres.start()
        backlog = Backlog(site)
        site.start("run")
        backlog.moves_on()
        site.disconnect()
        postgres.stop()
        wait_for(lambda: "Interrupted, and will try again" in site.log)
        postgres.start()
        backlog.finish(crashes=1)
    finally:
        site.close()
        postgres.stop()


@pytest.mark.skipif(not PGBOUNCER, reason="needs pgbouncer")
def test_everything_works_through_pgbouncer_in_transaction_mode(make_site, admin, tmp_path):
    site = make_site("template0")
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        port = free.getsockname()[1]
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={admin.info.port} user=owner password=owner\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 6\nserver_round_robin = 1\n"
        "server_reset_query = discard all\nserver_reset_query_always = 1\n"
    )
    as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([PGBOUNCER, "--quiet", *as_user, tmp_path / "pgbouncer.ini"]) as bouncer:
        try:
            wait_for(lambda: is_listening(port))
            site.database_url = site.database_url.replace(f":{admin.info.port}/", f":{port}/")
            backlog = Backlog(site, 800)
            site.load([{"id": f"t{number}", "refund": number % 2} for number in range(150)], name="labels.csv")
            site.start("run")
            backlog.finish()
            wait_for(lambda: site.sql("select from backscore.maps"))
            assert len(site.cli("export").out.splitlines()) == 801
        finally:
            bouncer.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_open_transactions_and_eight_writers_never_hold_up_scoring_and_no_proxy_is_used(site):
    backlog = Backlog(site)
    with closing(socket.create_server(("127.0.0.1", 0))) as proxy, site.connect() as dashboard, site.connect() as app:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        site.start("run", HTTP_PROXY=address, http_proxy=address, ALL_PROXY=address, NO_PROXY="", no_proxy="")
        dashboard.execute("set transaction isolation level repeatable read")
        dashboard.execute("select count(*) from backscore.scores")
        app.execute("""select backscore.submit('t1999', null, null, '{"locked": true}')""")
        backlog.moves_on()

        def write(writer):
            draw = random.Random(writer)
            with site.connect() as connection:
                for turn in range(15):
                    # Near the head of the queue, where scoring is, and in no particular order.
                    for number in draw.sample(range(1800 + writer, 1990, 8), 3):
                        backlog.texts[f"t{number}"] = text = f"private edit {turn} of {number}"
                        connection.execute(
                            "select backscore.submit(%s, %s)", [f"t{number}", json.dumps({"body": text})]
                        )
                        connection.execute("select backscore.label(%s, 'refund', 'yes')", [f"t{number}"])
                    connection.commit()

        with ThreadPoolExecutor(8) as writers:
            list(writers.map(write, range(8)))
        backlog.finish()
        assert "deadlock" not in site.log
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_a_worker_with_a_redis_of_its_own_still_scores(site):
    site.apply()
    site.start("scheduler")
    site.start("worker", "--processes", 1, BACKSCORE_REDIS_URL=site.redis_url.rpartition("/")[0] + "/5")
    site.submit("1", "[p=0.25]")
    wait_for(lambda: site.scores()["1"].p == 0.25)


def test_a_stricter_default_isolation_and_another_date_style_change_nothing(site, admin):
    for setting in ("default_transaction_isolation = 'serializable'", "datestyle = 'German, DMY'"):
        admin.execute(f"alter database {site.database_url.rpartition('/')[2]} set {setting}")
    site.sql("set datestyle = 'ISO'")  # for the test's own connection
    backlog = Backlog(site, 800)
    site.load([{"id": f"t{number}", "refund": number % 2} for number in range(150)], name="labels.csv")
    site.start("run")
    backlog.finish()
    wait_for(lambda: site.sql("select from backscore.maps"))
    assert "Interrupted" not in site.log
    assert "refund" in site.cli("status").out
