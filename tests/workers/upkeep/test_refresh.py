"""Which sources are scanned without anyone asking, and when."""

import os
import socket
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress

import pytest

from headwater_connectors.folders import FolderConnector
from headwater_connectors.kit.base import Target
from headwater_connectors.pipelines.sql_files import SqlFilesConnector
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.store import jobs
from headwater_graph.store.jobs import Trigger
from headwater_graph.store.sources import refresh, sources
from headwater_workers.running import runner
from headwater_workers.scan import source_jobs
from headwater_workers.scan.file_stamps import stamp_of
from tests.support.site import stored_text, write_files
from tests.support.unattended import let_pass, tick

DB = "postgres://db/shop"
SOURCE = "name target billed awaitsScan refresh { policy everyMinutes nextAt stale reason }"
ADD = f"mutation($input: ScanInput!) {{ addSource(input: $input) {{ {SOURCE} }} }}"
TEST = """mutation($input: ScanInput!) { testConnection(input: $input) { id } }"""


def history(site):
    nodes = site.query("{ jobs { nodes { trigger state } } }")["nodes"]
    return [(job["trigger"], job["state"]) for job in reversed(nodes)]


def only_source(site):
    [source] = site.query(f"{{ sources(includeNew: true) {{ {SOURCE} }} }}")
    return source | source.pop("refresh")


def set_refresh(site, arguments):
    site.query(f'mutation {{ setRefresh(source: "s", {arguments}) {{ id }} }}')
    return only_source(site)


def rescan(site, arguments=""):
    return site.query(f'mutation {{ rescan(source: "s" {arguments}) {{ id }} }}')["id"]


def stamp(folder):
    return stamp_of(FilesConnector(Target(str(folder))))


def view_of(table):
    return f"CREATE VIEW v AS SELECT a FROM {table}"


@contextmanager
def counting_server():
    """Yields a URL, and the connections that were made to it."""
    connections = []

    def serve():
        with suppress(OSError):
            while True:
                connection, peer = server.accept()
                connections.append(peer)
                connection.close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"postgresql://ann:hunter2@127.0.0.1:{server.getsockname()[1]}/shop", connections
        with suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)


def test_a_burst_of_changes_is_read_once_when_it_is_over(site, tmp_path):
    site.scan(write_files(tmp_path, v=view_of("first")), runsIn=DB)
    (tmp_path / "output.log").write_text("No SQL.")
    tick(site)
    assert (only_source(site)["policy"], only_source(site)["stale"]) == ("ON_CHANGE", False)

    for table in ("second", "the_third", "the_very_last"):
        let_pass(site, 2)
        write_files(tmp_path, v=view_of(table))
        tick(site, quiet=60)
    assert "will be read once they are quiet" in only_source(site)["reason"]
    assert len(history(site)) == 1

    for _ in range(2):
        let_pass(site, 2)
        tick(site, quiet=60)
    assert history(site) == [("REQUEST", "SUCCEEDED"), ("CHANGE", "SUCCEEDED")]
    assert site.trace("v.a").assets == ["the_very_last.a"]
    assert not only_source(site)["stale"]


def test_files_that_never_rest_are_read_in_the_end(site, tmp_path):
    site.scan(write_files(tmp_path, v=view_of("t")), runsIn=DB)
    for table in ("tt", "ttt"):
        let_pass(site, 20)
        write_files(tmp_path, v=view_of(table))
        tick(site, quiet=60)
    assert site.trace("v.a").assets == ["ttt.a"]


def test_a_change_during_a_scan_brings_another(site, tmp_path, monkeypatch):
    read = FolderConnector.scan

    def read_and_edit(connector):
        yield from read(connector)
        write_files(tmp_path, v=view_of("edited"))

    with monkeypatch.context() as patch:
        patch.setattr(FolderConnector, "scan", read_and_edit)
        site.scan(write_files(tmp_path, v=view_of("t")), runsIn=DB)
    tick(site)
    assert site.trace("v.a").assets == ["edited.a"]

    write_files(tmp_path, other="SELECT 1")
    tick(site)
    tick(site)
    assert (site.asset("v"), len(history(site))) == (None, 3)


def test_a_scan_that_fails_waits_for_the_next_change(site, tmp_path):
    path = tmp_path / "zoo.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE keepers (badge)")
    good = path.read_bytes()
    site.scan(path)
    tick(site)
    assert len(history(site)) == 1

    path.write_bytes(b"no database")
    for _ in range(3):
        let_pass(site, 1)
        tick(site)
    assert history(site)[1:] == [("CHANGE", "FAILED")]
    assert only_source(site)["reason"] == "Its last scan failed or was cancelled."
    assert site.asset("keepers")["scanned"]

    path.write_bytes(good)
    let_pass(site, 1)
    tick(site)
    assert history(site)[2:] == [("CHANGE", "SUCCEEDED")]


def test_two_workers_that_see_one_change_start_one_scan(site, tmp_path):
    site.scan(write_files(tmp_path, v=view_of("t")))
    [source] = sources.active(site.database)
    first = refresh.queue_scan(site.database, source, Trigger.CHANGE, "stamp")
    assert refresh.queue_scan(site.database, source, Trigger.CHANGE, "stamp") is None
    site.runner.run_job(first.id)
    assert refresh.queue_scan(site.database, source, Trigger.CHANGE, "stamp") is None


def test_a_schedule_replaces_the_watch(site, tmp_path):
    site.scan(write_files(tmp_path, v=view_of("t")), name="s", runsIn=DB, everyMinutes=30)
    write_files(tmp_path, v=view_of("later"))
    let_pass(site, 29)
    tick(site)
    assert (only_source(site)["policy"], len(history(site))) == ("SCHEDULE", 1)

    let_pass(site, 10)
    assert only_source(site)["reason"] == "Its scheduled scan is overdue."
    tick(site)
    tick(site)
    assert history(site)[1:] == [("SCHEDULE", "SUCCEEDED")]
    assert set_refresh(site, "watch: true")["policy"] == "ON_CHANGE"
    by_hand = set_refresh(site, "watch: false, everyMinutes: null")
    assert (by_hand["policy"], by_hand["nextAt"], by_hand["stale"]) == ("MANUAL", None, False)
    let_pass(site, 25 * 60)
    assert only_source(site)["stale"]
    refused = site.error('mutation { setRefresh(source: "s", everyMinutes: -1) { id } }')
    assert refused["code"] == "INVALID_INPUT"


def test_a_billed_source_gets_no_connection_until_it_is_triggered(site):
    with counting_server() as (url, connections):
        declared = {"target": url, "name": "s", "everyMinutes": 1}
        site.query(ADD, input=declared | {"billed": True})
        assert site.query(ADD, input=declared)["billed"]
        assert site.query("{ sources { id } }") == []
        tick(site)
        site.runner.upkeep()
        site.wait(rescan(site, "unlessBilled: true"), "CANCELLED")

        # A scan that was scheduled just before the source became billed.
        set_refresh(site, "billed: false")
        site.queue.paused = True
        tick(site)
        site.queue.paused = False
        assert set_refresh(site, "billed: true")["policy"] == "MANUAL"
        site.runner.run_job(jobs.newest(site.database, limit=1)[0].id)
        assert (history(site)[-1], connections) == (("SCHEDULE", "CANCELLED"), [])

        site.wait(rescan(site), "FAILED")
        made = len(connections)
        let_pass(site, 10)
        tick(site)
        assert len(connections) == made > 0


def test_a_connector_that_is_billed_by_nature_is_spared_too(site, tmp_path, monkeypatch):
    monkeypatch.setattr(SqlFilesConnector, "billed", True)
    site.query(ADD, input={"target": str(write_files(tmp_path, v=view_of("t"))), "name": "s"})
    site.wait(rescan(site, "unlessBilled: true"), "CANCELLED")
    assert set_refresh(site, "everyMinutes: 1")["billed"]
    tick(site)
    assert len(history(site)) == 1
    set_refresh(site, "billed: false")
    tick(site)
    assert history(site)[-1] == ("SCHEDULE", "SUCCEEDED")


def test_declaring_a_source_again_awaits_a_scan_only_where_it_differs(site, tmp_path):
    declared = {"target": str(write_files(tmp_path, v=view_of("t"))), "name": "s"}
    assert site.query(ADD, input=declared)["awaitsScan"]
    tick(site)
    assert (history(site), only_source(site)["reason"]) == ([], "It has never been scanned.")
    site.wait(rescan(site))
    assert not site.query(ADD, input=declared)["awaitsScan"]
    assert site.query(ADD, input=declared | {"runsIn": DB})["awaitsScan"]
    site.wait(rescan(site))
    assert (site.asset("v")["urn"], only_source(site)["awaitsScan"]) == (f"{DB}/public/v", False)


def test_a_failed_first_scan_is_listed_and_leaves_the_next_one_alone(site, tmp_path):
    site.scan(write_files(tmp_path, v=view_of("t")), "FAILED", dialect="klingon")
    assert only_source(site)["reason"] == "Its first scan failed or was cancelled."
    site.scan(tmp_path)


def test_removing_a_source_that_was_never_scanned_forgets_its_password(site):
    with counting_server() as (url, connections):
        site.query(ADD, input={"target": url, "name": "s"})
        assert "sealed_credentials" in stored_text(site.database)
        site.remove_source("s")
    assert (site.query("{ sources(includeNew: true) { id } }"), connections) == ([], [])
    assert "sealed_credentials" not in stored_text(site.database)


def test_a_connection_test_names_the_connector_and_leaves_nothing(site, tmp_path):
    def tried(target):
        job_id = site.query(TEST, input={"target": str(target)})["id"]
        job = site.query("query($id: ID!) { job(id: $id) { state connector } }", id=job_id)
        return job["state"], job["connector"]

    assert tried(tmp_path) == ("FAILED", None)
    assert tried(write_files(tmp_path, v=view_of("t"))) == ("SUCCEEDED", "sql-files")
    with counting_server() as (url, _):
        assert tried(url) == ("FAILED", "postgres")
    assert site.database.read("MATCH (n:Source|Asset) RETURN n") == []
    assert not any(word in stored_text(site.database) for word in ("hunter2", "sealed"))


def test_one_failing_part_of_upkeep_does_not_stop_the_next(site, monkeypatch, caplog):
    reached = []
    monkeypatch.setattr(jobs, "recover_lost", lambda *_: 1 / 0)
    monkeypatch.setattr(runner.health, "upkeep", lambda *_: reached.append("monitors"))
    site.runner.upkeep()
    assert reached == ["monitors"]
    assert "ZeroDivisionError" in caplog.text


def test_a_count_that_the_api_does_not_know_is_left_out(site, monkeypatch):
    monkeypatch.setattr(source_jobs, "try_connection", lambda run, _: run.counts.update(novel=1))
    assert site.wait(site.query(TEST, input={"target": "/x"})["id"])["counts"]["records"] == 0


@pytest.mark.parametrize(
    ("name", "content", "counts"),
    [
        ("deep/er/a.csv", "x", True),
        ("shop.db-wal", "a commit", True),
        ("shop.db-wal", "", False),
        ("shop.db-shm", "an index", False),
        (".git/index", "x", False),
        ("env/pyvenv.cfg", "x", False),
        ("home/logs/api.log", "x", False),
        ("../neighbour.csv", "x", False),
    ],
)
def test_which_files_count_as_a_change(tmp_path, monkeypatch, name, content, counts):
    root = tmp_path / "root"
    monkeypatch.setenv("HEADWATER_HOME", str(root / "home"))
    (root / "home").mkdir(parents=True)
    (root / "loop").symlink_to(root)
    (root / "up").symlink_to(tmp_path)
    (root / "state").symlink_to("home")
    before = stamp(root)
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(content)
    assert (stamp(root) != before) == counts


def test_an_edit_that_keeps_the_size_and_the_time_is_a_change(tmp_path):
    file = tmp_path / "a.csv"
    file.write_text("x")
    before, status = stamp(tmp_path), file.stat()
    # The file system's clock moves in steps.
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("y")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stamp(tmp_path) != before
