"""The processes of docker-compose.yml, on an external Neo4j and a real Redis, with two workers."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psycopg
import pytest
import redis

from headwater.stack.ports import free_port
from tests.support.api_client import ApiClient
from tests.support.programs import wait_for
from tests.support.site import ADMIN_TOKEN, SECRET_KEY, wipe, write_files


@contextmanager
def running(log, environment, *arguments):
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", *arguments],
            env=environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def is_ready(http):
    with suppress(httpx.TransportError):
        return http.get("/readyz").status_code == 200


@pytest.fixture
def environment(database, neo4j_server, redis_url, tmp_path):
    wipe(database)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("HEADWATER_")}
    return inherited | neo4j_server.environment | {
        "TMPDIR": str(tmp_path),
        "HEADWATER_REDIS_URL": redis_url,
        "HEADWATER_SECRET_KEY": SECRET_KEY,
        "HEADWATER_BOOTSTRAP_TOKEN": ADMIN_TOKEN,
        "HEADWATER_PORT": str(free_port()),
        "HEADWATER_WORKER_CONCURRENCY": "1",
        "HEADWATER_JOB_LOST_SECONDS": "5",
        "HEADWATER_UPKEEP_SECONDS": "1",
    }  # fmt: skip


def test_workers_share_the_work_and_take_over_from_a_killed_one(
    environment, redis_url, postgres_server, tmp_path
):
    database = postgres_server.create_database()
    postgres_server.execute(
        database, "CREATE TABLE orders (card text); CREATE VIEW v AS TABLE orders"
    )
    url = postgres_server.url(database)
    folder = write_files(tmp_path / "sql", feed="CREATE TABLE feed AS SELECT * FROM v")
    http = httpx.Client(base_url=f"http://127.0.0.1:{environment['HEADWATER_PORT']}", timeout=60)
    api = ApiClient(http, ADMIN_TOKEN)

    with ExitStack() as stack:

        def start(name, *arguments):
            return stack.enter_context(running(tmp_path / f"{name}.log", environment, *arguments))

        start("api", "api")
        wait_for(lambda: is_ready(http), "the API")
        # The lock keeps the first worker busy, since the view's definition cannot be read.
        blocker = stack.enter_context(psycopg.connect(url))
        blocker.execute("LOCK orders")
        blocked = api.submit(url)
        [message] = redis.Redis.from_url(redis_url).lrange("headwater", 0, -1)
        assert blocked.encode() in message
        assert postgres_server.password.encode() not in message

        patient = environment | {"HEADWATER_LOCK_TIMEOUT_SECONDS": "200"}
        first = stack.enter_context(running(tmp_path / "first.log", patient, "workers", "worker"))
        wait_for(lambda: api.job(blocked)["state"] == "RUNNING", "the first worker")
        start("second", "workers", "worker")
        start("beat", "workers", "beat")
        api.scan(folder, runsIn=url)
        assert api.job(blocked)["state"] == "RUNNING"

        os.killpg(first.pid, signal.SIGKILL)
        blocker.rollback()
        assert api.wait(blocked)["attempt"] == 2
        trace = api.trace("feed.card")
        assert (trace.assets, trace.origins) == (["v.card", "orders.card"], {"orders.card"})
        for role in ([], ["--beat"]):
            ping = [sys.executable, "-m", "workers", "ping", *role]
            assert subprocess.run(ping, env=environment).returncode == 0

    assert not any(postgres_server.password in log.read_text() for log in tmp_path.glob("*.log"))


@pytest.mark.parametrize("command", [["api"], ["workers", "worker"]])
def test_a_missing_setting_is_one_sentence(environment, command):
    del environment["HEADWATER_SECRET_KEY"]
    ended = subprocess.run(
        [sys.executable, "-m", *command], env=environment, capture_output=True, text=True
    )
    [sentence] = ended.stderr.splitlines()
    assert (ended.returncode, "HEADWATER_SECRET_KEY" in sentence) == (os.EX_CONFIG, True)
