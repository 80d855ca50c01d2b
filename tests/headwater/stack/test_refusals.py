"""What `up` says when it cannot start. None of these gets as far as starting a process."""

import socket

import pytest

from headwater.stack.ports import reserve_port


def test_missing_java(cli, tmp_path):
    result = cli.run("up", env={"PATH": str(tmp_path), "JAVA_HOME": ""}, expect=1)
    [sentence] = result.stderr.splitlines()
    assert "needs Java 17 or 21" in sentence


def test_a_taken_port(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        [sentence] = cli.run("up", "--port", port, expect=1).stderr.splitlines()
    assert f"Port {port} is already in use" in sentence


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("HEADWATER_NEO4J_HEAP", "lots", "HEADWATER_NEO4J_HEAP: give a size"),
        ("HEADWATER_MAVEN_URL", "mirror", "HEADWATER_MAVEN_URL: give an address"),
        ("HEADWATER_NEO4J_URL", "bolt://127.0.0.1:1", "set HEADWATER_NEO4J_PASSWORD too"),
        ("HEADWATER_HOME", "/dev/null/home", "set HEADWATER_HOME to a folder"),
    ],
)
def test_a_bad_setting(cli, name, value, advice):
    result = cli.run("up", env={name: value}, expect=None)
    [sentence] = result.stderr.splitlines()
    assert result.returncode != 0
    assert advice in sentence


def test_status_and_down_with_nothing_running_create_nothing(cli):
    assert "headwater up" in cli.run("status", expect=1).stdout
    assert cli.json("down") == {"running": False, "stopped": False}
    assert not cli.home.exists()


def test_homes_that_start_together_get_different_ports(tmp_path):
    first, first_lock = reserve_port(None, tmp_path)
    second, second_lock = reserve_port(None, tmp_path)
    with first_lock, second_lock:
        assert first != second
