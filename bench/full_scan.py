"""Times a full scan of a large PostgreSQL table, and the ledger of a large estate.

`python -m bench.full_scan [--rows N] [--tables N]`
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import psutil

from bench.machine import describe_machine
from bench.stack import temporary_stack
from headwater.cli.sources.scan import start_scan
from headwater.client import Client
from headwater.home import Home
from headwater.jobs import follow
from headwater.stack.state import StackState
from headwater_connectors.databases.postgres import PostgresConnector
from headwater_connectors.kit.base import Target
from headwater_graph.model.records import AssetRecord
from tests.support.postgres_server import start_postgres

_ORDERS = """
    CREATE TABLE orders AS SELECT n AS id, n % 9973 AS customer,
        (n % 50000 / 100.0)::numeric(8, 2) AS total,
        timestamptz '2026-01-01' + n * interval '7 seconds' AS placed_at,
        md5(n::text)::uuid AS token,
        'user' || n % 9973 || '@example.org' AS email,
        (ARRAY['new', 'paid', 'shipped'])[1 + n % 3] AS status,
        CASE WHEN n = {rows} / 2 THEN 'paid by card 4539 1488 0343 6467'
            ELSE 'leave it with the neighbour at number ' || n % 200 END AS note
    FROM generate_series(1, {rows}) n;
    ANALYZE orders
"""
_FOUND = '{ exposure(label: "CARD_NUMBER") { places { detection { matches valuesExamined } } } }'
_QUESTIONS = {
    "The counts": "{ coverage { summary } }",
    "A page": "{ coverage { entries { nodes { asset { name } examination reason } } } }",
    "A page that none fits": "{ coverage { entries(examination: SAMPLED) { nodes { rows } } } }",
}


def _cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def _timed(work: Callable[[], object], cpu: Callable[[], float]) -> tuple[float, float]:
    began, used = time.monotonic(), cpu()
    work()
    return time.monotonic() - began, cpu() - used


def time_scan(client: Client, worker: psutil.Process, rows: int) -> None:
    with start_postgres() as server:
        name = server.create_database()
        server.execute(name, _ORDERS.format(rows=rows))
        [(size,)] = server.execute(name, "SELECT sum(length(o::text)) / 1e6 FROM orders o")
        connector = PostgresConnector(Target(server.url(name)))
        [table] = [r for r in connector.scan() if isinstance(r, AssetRecord) and r.columns]

        def scan(full: bool) -> None:
            follow(client, start_scan(client, target=server.url(name), full=full))

        scan(full=False)
        timings = {
            "Reading alone": _timed(
                lambda: sum(1 for _ in connector.batches(table)), time.process_time
            ),
            "The whole scan": _timed(lambda: scan(full=True), lambda: _cpu_seconds(worker)),
        }
    [place] = client.query(_FOUND)["exposure"]["places"]
    assert place["detection"] == {"matches": 1, "valuesExamined": rows}
    print(f"{rows:,} rows, {size:.0f} MB as text")
    for title, (clock, cpu) in timings.items():
        print(f"{title}: {clock:.1f} s, {cpu:.1f} s of CPU, {float(size) / cpu:.1f} MB/s of CPU")


def time_ledger(client: Client, folder: Path, tables: int) -> None:
    with duckdb.connect(folder / "wide.duckdb") as database:
        creates = (
            f"CREATE TABLE t{number} (a int, b int, c int, d int)" for number in range(tables)
        )
        database.execute(f"BEGIN; {'; '.join(creates)}; COMMIT")
    follow(client, start_scan(client, target=str(folder / "wide.duckdb"), sample=False))
    print(f"{tables:,} tables, {5 * tables:,} assets")
    for title, query in _QUESTIONS.items():
        best = min(_timed(partial(client.query, query), float)[0] for _ in range(5))
        print(f"{title}: {best:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--tables", type=int, default=20_000)
    arguments = parser.parse_args()
    print(describe_machine())
    with temporary_stack() as (client, folder):
        state = StackState.load(Home(folder / "home"))
        worker = state and state.children["worker"].find()
        assert worker
        if arguments.rows:
            time_scan(client, worker, arguments.rows)
        if arguments.tables:
            time_ledger(client, folder, arguments.tables)


if __name__ == "__main__":
    main()
