"""The real stack, through the real command. A start takes seconds, so the tests share one."""

import json
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import suppress

import httpx
import neo4j
import psutil
import pytest

from headwater.stack.ports import free_port
from headwater.stack.processes import ProcessId
from tests.support.cli import Cli, temporary_cli
from tests.support.neo4j_server import start_neo4j
from tests.support.programs import wait_for
from tests.support.redis_server import start_redis

CHILDREN = ["neo4j", "api", "worker", "beat"]


@pytest.fixture(scope="module")
def shared_home() -> Iterator[Cli]:
    with temporary_cli() as cli:
        # A user's own packages, named as ours are.
        for package in ("api", "workers", "headwater"):
            (cli.cwd / package).mkdir()
            (cli.cwd / package / "__init__.py").write_text("raise SystemExit('shadowed')")
        # A start that failed must not spoil the next.
        with socket.create_server(("127.0.0.1", 0)) as taken:
            cli.run("up", "--port", taken.getsockname()[1], expect=1)
        yield cli


@pytest.fixture
def stack(shared_home: Cli) -> Cli:
    shared_home.run("up", "--detach")
    return shared_home


def pids(cli: Cli) -> dict[str, int]:
    return {each["name"]: each["pid"] for each in cli.json("status", expect=None)["processes"]}


def family(pid: int) -> list[ProcessId]:
    members = [ProcessId.of(pid)]
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            members.append(ProcessId.of(child.pid))
    return members


def survivors(processes: list[ProcessId]) -> list[psutil.Process]:
    return [found for process in processes if (found := process.find())]


def wait_for_pool(cli: Cli) -> None:
    worker = psutil.Process(pids(cli)["worker"])
    wait_for(worker.children, "the worker's pool")


def ask(url: str, token: str) -> httpx.Response:
    return httpx.post(
        f"{url}/graphql",
        json={"query": "{ sources { __typename } }"},
        headers={"Authorization": f"Bearer {token}"},
        trust_env=False,
    )


def serves(cli: Cli, token: str | None = None) -> bool:
    reply = ask(cli.json("status")["url"], token or (cli.home / "token").read_text())
    return reply.status_code == 200 and "errors" not in reply.json()


def listening(pid: int) -> list[tuple[str, int]]:
    sockets = psutil.Process(pid).net_connections("tcp")
    return [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]


def test_up_returns_with_everything_ready(stack):
    status = stack.json("status")
    assert status["ready"]
    assert [(each["name"], each["state"], each["restarts"]) for each in status["processes"]] == [
        (name, "running", 0) for name in ("supervisor", *CHILDREN)
    ]
    assert serves(stack)
    assert status["url"] in stack.run("status").stdout


def test_a_second_up_changes_nothing(stack):
    before = stack.json("status")
    assert stack.json("up") == before
    assert "headwater down" in stack.run("up", "--port", free_port(), expect=1).stderr
    assert stack.json("status") == before


def test_only_bolt_and_the_api_listen_and_only_on_loopback(stack):
    hosts = {
        name: [host.removeprefix("::ffff:") for host, _ in listening(pid)]
        for name, pid in pids(stack).items()
    }
    assert {name: each for name, each in hosts.items() if each} == {
        "neo4j": ["127.0.0.1"],
        "api": ["127.0.0.1"],
    }


def test_neo4j_refuses_its_default_password(stack):
    [(_, port)] = listening(pids(stack)["neo4j"])
    password = (stack.home / "neo4j/password").read_text()
    with neo4j.GraphDatabase.driver(f"bolt://127.0.0.1:{port}", auth=("neo4j", password)) as driver:
        assert driver.verify_authentication()
        assert not driver.verify_authentication(("neo4j", "neo4j"))


def test_secrets_are_private_and_in_no_command_line_or_log(stack):
    files = [stack.home / name for name in ("token", "secret-key", "neo4j/password")]
    assert {path.stat().st_mode & 0o077 for path in (stack.home, *files)} == {0}

    visible = [" ".join(psutil.Process(pid).cmdline()) for pid in pids(stack).values()]
    visible += [log.read_text() for log in stack.home.rglob("*.log")]
    visible.append((stack.home / "run/state.json").read_text())
    assert [file.name for file in files if file.read_text() in "".join(visible)] == []


def test_a_second_home_runs_beside_it_until_ctrl_c(stack, cli):
    with cli.start("up", "--json") as foreground:
        try:
            url = json.loads(foreground.stdout.readline())["url"]
            assert url != stack.json("status")["url"]
            assert serves(cli)
            assert ask(url, (stack.home / "token").read_text()).status_code == 401
            wait_for_pool(cli)
            started = family(foreground.pid)
        finally:
            foreground.send_signal(signal.SIGINT)
            _, said = foreground.communicate()
    assert foreground.returncode == 0, said
    assert survivors(started) == []
    assert serves(stack)


def test_crashed_children_are_restarted_and_their_own_children_cleared(stack):
    wait_for_pool(stack)
    before = pids(stack)
    doomed = [process for name in CHILDREN for process in family(before[name])]
    for name in CHILDREN:
        os.kill(before[name], signal.SIGKILL)

    def recovered() -> bool:
        status = stack.json("status")
        restarted = [each["name"] for each in status["processes"] if each["restarts"]]
        return restarted == CHILDREN and status["ready"]

    wait_for(recovered, "the restarts")
    assert survivors(doomed) == []
    assert pids(stack)["supervisor"] == before["supervisor"]
    assert serves(stack)


def test_up_and_down_each_clear_what_a_killed_supervisor_left(stack):
    def kill_supervisor() -> list[ProcessId]:
        wait_for_pool(stack)
        supervisor, *orphans = family(pids(stack)["supervisor"])
        supervisor.send(signal.SIGKILL)
        wait_for(lambda: not supervisor.find(), "the supervisor's end")
        states = {each["state"] for each in stack.json("status", expect=1)["processes"]}
        assert states == {"orphaned"}
        return orphans

    token = stack.json("token", "create", "--role", "viewer")["token"]
    orphans = kill_supervisor()
    stack.run("up", "--detach")
    assert survivors(orphans) == []
    assert serves(stack, token), "what was stored is still there"

    orphans = kill_supervisor()
    assert stack.json("down")["stopped"]
    assert survivors(orphans) == []


def test_external_servers_need_no_java_and_a_wrong_password_is_explained(cli, tmp_path):
    port = free_port()
    with start_neo4j() as server, start_redis() as redis_url:
        cli.settings |= server.environment | {"HEADWATER_REDIS_URL": redis_url}
        cli.settings |= {"PATH": str(tmp_path), "JAVA_HOME": ""}

        assert cli.json("up", "--detach", "--port", port)["url"] == f"http://127.0.0.1:{port}"
        assert list(pids(cli)) == ["supervisor", "api", "worker", "beat"]
        assert serves(cli)
        wait_for_pool(cli)
        started = family(pids(cli)["supervisor"])
        cli.run("down")
        assert survivors(started) == []

        wrong = {"HEADWATER_NEO4J_PASSWORD": "not-this-one"}
        [sentence] = cli.run("up", "--detach", env=wrong, expect=1).stderr.splitlines()
        assert "password" in sentence.lower()
        assert "not-this-one" not in sentence
        assert cli.json("status", expect=1)["processes"] == []
