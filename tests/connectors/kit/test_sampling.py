"""Sampling and counting, on each engine."""

import sqlite3
import traceback
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import duckdb
import psycopg
import pytest

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.databases.duckdb import DuckDbConnector
from headwater_connectors.databases.postgres import PostgresConnector
from headwater_connectors.databases.sqlite import SqliteConnector
from headwater_connectors.kit.base import (
    Connector,
    NotSampled,
    PartlyRead,
    Sample,
    ScanError,
    Target,
)
from headwater_connectors.kit.batching import BATCH_CHARACTERS
from headwater_graph.model.records import AssetRecord
from tests.connectors.scanned import contents

CARD = "4539148803436467"


@dataclass
class Engine:
    connector: Connector
    run: Callable[[str], object]

    def tables(self) -> dict[str, AssetRecord]:
        assets = [r for r in self.connector.scan() if isinstance(r, AssetRecord) and r.columns]
        return {asset.name or asset.urn.name: asset for asset in assets}

    def sample(self, rows=100, tables=None) -> dict[str, Sample | NotSampled]:
        tables = tables or self.tables()
        return dict(zip(tables, self.connector.sample(tables.values(), rows), strict=True))

    def fill(self, table: str, count: int) -> None:
        if isinstance(self.connector, SqliteConnector):
            numbers = f"""(WITH RECURSIVE s(n) AS
                (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) SELECT n FROM s)"""
        else:
            numbers = f"generate_series(1, {count}) AS s(n)"
        self.run(f"INSERT INTO {table} SELECT n FROM {numbers}")


def on_postgres(postgres, user=None) -> Engine:
    server = postgres.server
    address = f"postgresql://{user or 'postgres'}@{server.host}:{server.port}/{postgres.name}"
    return Engine(PostgresConnector(Target(address, server.password)), postgres.run)


@pytest.fixture
def pg(postgres):
    return on_postgres(postgres)


@pytest.fixture
def lite(tmp_path):
    def run(sql):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            connection.executescript(sql)

    return Engine(SqliteConnector(Target(str(tmp_path / "shop.db"))), run)


@pytest.fixture
def duck(tmp_path):
    def run(sql):
        with duckdb.connect(tmp_path / "shop.duckdb") as connection:
            connection.execute(sql)

    return Engine(DuckDbConnector(Target(str(tmp_path / "shop.duckdb"))), run)


@pytest.fixture(params=["pg", "lite", "duck"])
def engine(request):
    return request.getfixturevalue(request.param)


def assert_spread(sample: Sample, total: int, rows=100):
    numbers = [row[0] for row in sample.rows]
    assert 0.9 * rows <= len(numbers) == len(set(numbers)) <= rows
    assert total in numbers
    assert {(number - 1) * 5 // total for number in numbers} == set(range(5))
    assert len({number % 10 for number in numbers}) == 10


def test_a_small_table_is_read_whole_and_a_view_is_not_run(engine):
    name = '"Odd""; DROP TABLE empty; --%s {x}\'"'
    engine.run(f"""
        CREATE TABLE empty (a int); CREATE TABLE {name} ("A ""b"";%" text, t bigint, place text);
        INSERT INTO {name} VALUES ('é', {CARD}, '{"x" * 30_000}'), (NULL, NULL, 'y');
        CREATE VIEW shown AS SELECT * FROM empty;
    """)
    found = engine.sample()
    odd = found["Odd\"; DROP TABLE empty; --%s {x}'"]
    assert odd.columns == ('A "b";%', "t", "place")
    assert odd.rows == [("é", int(CARD), "x" * MAX_TEXT_LENGTH), (None, None, "y")]
    assert (odd.total, odd.cut, found["empty"].total, found["empty"].cut) == (2, True, 0, False)
    assert found["empty"].rows == []
    assert (found["shown"].failed, "lineage" in found["shown"].reason) == (False, True)
    assert list(engine.connector.column_values(engine.tables()["shown"], "a")) == []


@pytest.mark.parametrize("total", [1000, 210_000])
def test_rows_come_from_all_over_and_repeat(engine, total):
    engine.run("CREATE TABLE big (n int)")
    engine.fill("big", total)
    assert_spread(engine.sample()["big"], total)
    assert engine.sample() == engine.sample()
    sample = engine.sample()["big"]
    assert sample.total == total or sample.total_is_estimate


def test_a_mostly_deleted_table_still_gives_a_full_sample(engine):
    engine.run("CREATE TABLE big (n int)")
    engine.fill("big", 100_000)
    engine.run("DELETE FROM big WHERE n BETWEEN 200 AND 99990")
    assert len(engine.sample()["big"].rows) >= 50


def test_every_value_is_streamed(engine):
    engine.run("CREATE TABLE big (n int)")
    engine.fill("big", 5000)
    assert list(engine.connector.column_values(engine.tables()["big"], "n")) == [*range(1, 5001)]
    with pytest.raises(ScanError, match=r"big\.missing"):
        list(engine.connector.column_values(engine.tables()["big"], "missing"))


def streamed(batches):
    found = {}
    for batch in batches:
        for name, values in batch.items():
            listed = values.to_pylist() if hasattr(values, "to_pylist") else values
            found.setdefault(name, []).extend(listed)
    return found


def test_batches_are_bounded_and_cut_nothing(engine):
    long = "x" * 100_000 + CARD
    engine.run("CREATE TABLE n (n int); CREATE TABLE wide (n int, body text)")
    engine.fill("n", 130)
    engine.run(f"INSERT INTO wide SELECT n, '{long}' FROM n")
    wide = engine.tables()["wide"]
    batches = list(engine.connector.batches(wide))
    assert streamed(batches) == {"n": [*range(1, 131)], "body": [long] * 130}
    assert max(len(batch["body"]) for batch in batches) * len(long) < 2.1 * BATCH_CHARACTERS
    # What a user's own connector gets, from `column_values` alone.
    assert streamed(Connector.batches(engine.connector, wide)) == streamed(batches)

    engine.run("ALTER TABLE wide DROP COLUMN body")
    connector = type(engine.connector)(engine.connector.target)
    for stream in (connector.batches(wide), Connector.batches(connector, wide)):
        assert streamed([next(stream)]) == {"n": [*range(1, 131)]}
        with pytest.raises(PartlyRead) as raised:
            next(stream)
        assert list(raised.value.reasons) == ["body"]


def test_what_was_dropped_after_the_scan_costs_only_itself(engine):
    engine.run("CREATE TABLE gone (a int); CREATE TABLE kept (a int, b int)")
    tables = engine.tables()
    engine.run("DROP TABLE gone; ALTER TABLE kept DROP COLUMN b")
    engine.connector = type(engine.connector)(engine.connector.target)
    found = engine.sample(tables=tables)
    assert (found["gone"].failed, "dropped" in found["gone"].reason) == (True, True)
    assert found["kept"].columns == ("a",)


def test_aggregates_of_a_table_and_a_view(engine):
    engine.run("""
        CREATE TABLE "T %s" ("a%""b" int, t text); CREATE VIEW v AS SELECT t FROM "T %s";
        INSERT INTO "T %s" VALUES (1, 'x"y'), (4, NULL);
    """)
    tables, measure = engine.tables(), engine.connector.aggregate
    expressions = ["count(*)", 'sum("a%""b" % 3)', """min(t) LIKE '%"y'"""]
    assert measure(tables["T %s"], expressions) == (2, 2, True)
    assert measure(tables["v"], ['count("t")']) == (1,)
    for wrong in ('count("missing")', "t", "1; COMMIT; DROP VIEW v; SELECT 1"):
        with pytest.raises(ScanError, match="Cannot measure"):
            measure(tables["T %s"], [wrong])
    assert "v" in engine.tables()


def test_a_failed_aggregate_quotes_no_value(engine):
    engine.run(f"CREATE TABLE t (pan text); INSERT INTO t VALUES ('x{CARD}')")
    failing = "json_extract('{}', pan)" if engine.connector.platform == "sqlite" else "pan::int"
    with pytest.raises(ScanError) as raised:
        engine.connector.aggregate(engine.tables()["t"], [f"max({failing})"])
    assert CARD not in "".join(traceback.format_exception(raised.value))


def test_an_aggregate_neither_writes_nor_runs_on(pg, monkeypatch):
    pg.run("CREATE TABLE t (a int); CREATE SEQUENCE s")
    table = pg.tables()["t"]
    with pytest.raises(ScanError, match="ReadOnly"):
        pg.connector.aggregate(table, ["count(*)", "nextval('public.s')"])
    monkeypatch.setenv("HEADWATER_STATEMENT_TIMEOUT_SECONDS", "0.3")
    with pytest.raises(ScanError, match="took over"):
        pg.connector.aggregate(table, ["count(*)", "pg_sleep(30)"])


def test_a_connection_is_tested_without_a_scan(engine):
    engine.run("CREATE TABLE t (a int)")
    engine.connector.test()
    target = engine.connector.target
    with pytest.raises(ScanError, match=r"no file|no database"):
        type(engine.connector)(Target(target.address + "x", target.password)).test()


def test_a_timeout_costs_only_its_table(lite, monkeypatch):
    lite.run("CREATE TABLE big (n int PRIMARY KEY) WITHOUT ROWID; CREATE TABLE small (n int)")
    lite.fill("big", 20_000)
    monkeypatch.setenv("HEADWATER_STATEMENT_TIMEOUT_SECONDS", "0.000001")
    found = lite.sample()
    assert "took over" in found["big"].reason
    assert found["small"].rows == []


def test_sqlite_tables_with_no_usable_rowid(lite):
    lite.run("""
        CREATE TABLE keyed (n int PRIMARY KEY) WITHOUT ROWID; CREATE TABLE shadowed (rowid int);
        CREATE VIRTUAL TABLE searched USING fts5(n);
    """)
    for table in ("keyed", "shadowed", "searched"):
        lite.fill(table, 3000)
        assert_spread(lite.sample()[table], 3000)


def test_sampling_leaves_a_sqlite_file_as_it_was(lite, tmp_path):
    lite.run("PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (x'ff00')")
    before = contents(tmp_path)
    assert lite.sample()["t"].rows == [(b"\xff\0",)]
    assert contents(tmp_path) == before


def test_a_failing_column_costs_only_itself_and_its_error_quotes_nothing(lite):
    lite.run(f"""
        CREATE TABLE t (pan text); INSERT INTO t VALUES ('{CARD}');
        ALTER TABLE t ADD COLUMN broken AS (json_extract('{{}}', pan));
    """)
    assert lite.sample()["t"].columns == ("pan",)
    with pytest.raises(ScanError) as raised:
        list(lite.connector.column_values(lite.tables()["t"], "broken"))
    assert raised.value.__context__ is None
    assert CARD not in "".join(traceback.format_exception(raised.value))


def test_duckdb_types_and_macros(duck):
    duck.run(f"""
        CREATE SCHEMA "Raw";
        CREATE TABLE "Raw".t AS SELECT {{'pan': '{CARD}'}} AS a, 'ab'::BLOB AS b,
            'infinity'::TIMESTAMPTZ AS c, [1, 2] AS d, 7 AS rowid;
        CREATE MACRO substr(a, b, c) AS 'hidden';
    """)
    assert duck.sample()["t"].rows == [(f"{{'pan': {CARD}}}", b"ab", "infinity", "[1, 2]", 7)]


def test_postgres_streams_every_kind_of_value_and_stops_when_it_must(pg, monkeypatch):
    pg.run(f"""
        CREATE TABLE t (a text, b bytea, c numeric(20, 2), d float8, e bool, f jsonb);
        INSERT INTO t VALUES (E'é,"\\r\\n', 'ab', {CARD}, 'Infinity', true, '{{"k": 1}}'),
            ('', '', 1.5, 0.1, false, 'null'), (NULL, NULL, NULL, NULL, NULL, NULL);
        CREATE VIEW failing AS SELECT 1 / (3 - n) AS a FROM generate_series(1, 5) n;
        CREATE VIEW silent AS SELECT pg_sleep(60)::text AS a;
        CREATE VIEW endless AS SELECT generate_series(1, 1e15::bigint) AS a, repeat('x', 999) AS b;
    """)
    tables, batches = pg.tables(), pg.connector.batches
    assert streamed(batches(tables["t"])) == {
        "a": ['é,"\r\n', "", None],
        "b": [b"ab", b"", None],
        "c": [CARD, "1.50", None],
        "d": [float("inf"), 0.1, None],
        "e": [True, False, None],
        "f": ['{"k": 1}', "null", None],
    }
    assert list(pg.connector.column_values(tables["t"], "a")) == ['é,"\r\n', "", None]
    with pytest.raises(ScanError, match="DivisionByZero"):
        list(batches(tables["failing"]))
    with closing(batches(tables["endless"])) as endless:
        assert len(next(endless)["a"]) > 1000
    monkeypatch.setenv("HEADWATER_STATEMENT_TIMEOUT_SECONDS", "0.5")
    with pytest.raises(ScanError, match="took over"):
        list(batches(tables["silent"]))


def test_postgres_kinds_of_relation(pg):
    pg.run("""
        CREATE TABLE parent (n int) PARTITION BY RANGE (n);
        CREATE TABLE old PARTITION OF parent FOR VALUES FROM (0) TO (50000);
        CREATE TABLE new PARTITION OF parent FOR VALUES FROM (50000) TO (200000);
        CREATE MATERIALIZED VIEW stored AS SELECT 'infinity'::date AS a, '10.0.0.1'::inet AS b,
            '{"k": 1}'::jsonb AS c, NULL::uuid AS d, 'ab'::bytea AS e;
        CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS a WITH NO DATA;
        CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w;
        CREATE TABLE mixed (n int); CREATE FOREIGN TABLE remote () INHERITS (mixed) SERVER s;
    """)
    pg.fill("parent", 100_000)
    found = pg.sample()
    assert_spread(found["parent"], 100_000)
    assert found["stored"].rows == [("infinity", "10.0.0.1", '{"k": 1}', None, b"ab")]
    assert [found[name].failed for name in ("unfilled", "remote", "mixed")] == [False] * 3


def test_postgres_grants_and_row_security(postgres):
    user = postgres.new_user()
    postgres.run(f"""
        CREATE TABLE denied (a int); CREATE TABLE filtered (a int);
        CREATE TABLE partly AS SELECT n AS a, n AS b FROM generate_series(1, 100000) n;
        ALTER TABLE filtered ENABLE ROW LEVEL SECURITY;
        GRANT SELECT ON filtered TO {user}; GRANT SELECT (b) ON partly TO {user};
    """)
    engine = on_postgres(postgres, user)
    found = engine.sample()
    assert "may not read" in found["denied"].reason
    assert "Row-level security" in found["filtered"].reason
    assert (found["partly"].columns, len(found["partly"].rows)) == (("b",), 100)
    with pytest.raises(ScanError, match="Row-level security"):
        list(engine.connector.column_values(engine.tables()["filtered"], "a"))


@pytest.mark.parametrize(("limit", "reason"), [("LOCK", "locked"), ("STATEMENT", "took over")])
def test_a_locked_postgres_table_costs_only_itself(pg, postgres, monkeypatch, limit, reason):
    pg.run("CREATE TABLE busy (a int); CREATE TABLE calm AS SELECT 1 AS a")
    tables = pg.tables()
    monkeypatch.setenv(f"HEADWATER_{limit}_TIMEOUT_SECONDS", "1")
    with psycopg.connect(postgres.server.url(postgres.name)) as other:
        other.execute("LOCK busy")
        found = pg.sample(tables=tables)
    assert reason in found["busy"].reason
    assert found["calm"].rows == [(1,)]


def test_no_postgres_lock_is_held_between_tables(pg):
    pg.run("CREATE TABLE a (n int); CREATE TABLE b (n int)")
    answers = pg.connector.sample(pg.tables().values(), 10)
    next(answers)
    assert pg.run("SELECT count(*) FROM pg_locks WHERE relation = 'a'::regclass") == [(0,)]
    answers.close()
