import subprocess
import sys

import duckdb
import pytest

from connectors.base import ScanError, Target
from connectors.duckdb import DuckDbConnector
from graph_schema.records import AssetRecord, ColumnRecord
from graph_schema.urn import Urn
from tests.connectors.scanned import contents, scan

HOLD_OPEN = (
    "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
)


@pytest.fixture
def build(tmp_path):
    def build(sql, name="it's a shop.v2.duckdb"):
        with duckdb.connect(tmp_path / name) as connection:
            connection.execute(sql)
        return tmp_path / name

    return build


def test_tables_views_comments_and_keys(build, tmp_path):
    path = build("""
        CREATE SCHEMA "Café.x";
        CREATE TABLE "Café.x"."A ""b" (id INT, "n m" TEXT, PRIMARY KEY (id, "n m"));
        CREATE TABLE "Café.x".c (x INT, y TEXT, FOREIGN KEY (x, y) REFERENCES "Café.x"."A ""b");
        CREATE VIEW "Café.x".v AS SELECT x FROM c;
        COMMENT ON TABLE "Café.x"."A ""b" IS 'a table';
        COMMENT ON COLUMN "Café.x"."A ""b".id IS 'a column';
        COMMENT ON VIEW "Café.x".v IS 'a view';
    """)
    before = contents(tmp_path)
    found = scan(path)
    database = Urn.of_database_file("duckdb", path)
    schema = database.child("café.x")

    assert {(r.urn, r.kind, r.parent, r.description) for r in found.of(AssetRecord)} == {
        (database.system, "SYSTEM", None, None),
        (database, "DATABASE", database.system, None),
        (database.child("main"), "SCHEMA", database, None),
        (schema, "SCHEMA", database, None),
        (schema.child('a "b'), "TABLE", schema, "a table"),
        (schema.child("c"), "TABLE", schema, None),
        (schema.child("v"), "VIEW", schema, "a view"),
    }
    assert found.assets['café.x/a "b'].columns == (
        ColumnRecord("id", "INTEGER", "a column", False),
        ColumnRecord("n m", "VARCHAR", None, False),
    )
    assert found.foreign_keys == {("café.x/c", 'café.x/a "b', (("x", "id"), ("y", "n m")))}
    view = found.scripts["café.x/v"]
    assert (view.search_path, view.defines) == (("Café.x", "main"), schema.child("v"))
    assert scan(path) == found
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["shop.db", "memory.duckdb", "main.duckdb", "temp.db"])
def test_a_view_has_the_columns_that_it_has_now(build, name):
    sql = "CREATE TABLE t (a INT); CREATE VIEW v AS FROM t; ALTER TABLE t ADD COLUMN b INT"
    assert scan(build(sql, name)).columns("main/v") == ["a", "b"]


def test_names_that_duckdb_made_up_are_put_in_the_definition(build):
    found = scan(build("CREATE TABLE t (a INT); CREATE VIEW v AS SELECT a, a FROM t"))
    assert found.scripts["main/v"].text.startswith('CREATE VIEW "main"."v" ("a", "a_1") AS SELECT')


def test_a_broken_view_costs_only_itself(build):
    found = scan(
        build("""
            CREATE TABLE gone (a INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone;
            CREATE TABLE t (a INT); CREATE VIEW sound AS FROM t;
        """)
    )
    assert set(found.scripts) == {"main/broken", "main/sound"}
    assert not found.assets["main/broken"].columns_complete
    assert found.assets["main/sound"].columns_complete
    assert "main.broken" in found.warnings


def test_a_file_that_a_view_names_is_not_opened(build, tmp_path):
    csv = tmp_path / "rows.csv"
    csv.write_text("a,b\n1,2\n")
    path = build(f"CREATE VIEW v AS FROM read_csv('{csv}')")
    csv.write_text("x,y\n1,2\n")
    found = scan(path)
    assert found.columns("main/v") == ["a", "b"]
    assert not found.assets["main/v"].columns_complete
    assert not found.warnings


def test_a_macro_that_reads_a_table_is_a_gap(build):
    found = scan(
        build("""
            CREATE TABLE t (a INT);
            CREATE MACRO pure(x) AS x + 1;
            CREATE MACRO "Top one"() AS (SELECT max(a) FROM t);
            CREATE MACRO wrapped() AS "top one"() + 1;
            CREATE MACRO everything() AS TABLE FROM t;
            CREATE VIEW plain AS SELECT pure(a) AS b FROM t;
            CREATE VIEW by_scalar AS SELECT wrapped() AS b;
            CREATE VIEW by_table AS FROM everything();
        """)
    )
    assert found.gaps == {"main/by_scalar", "main/by_table"}


def test_generated_columns_are_scripts(build):
    found = scan(
        build("""
            CREATE TABLE t (
                tags TEXT[] DEFAULT ['a]', 'b', 'c'],
                pair STRUCT(a INT, b INT) DEFAULT {a: 1, b: 2},
                card TEXT, first AS (tags[length(tags[1])]), tail AS (substr(card, 13))
            )
        """)
    )
    assert {name: script.text.partition(" = ")[2] for name, script in found.scripts.items()} == {
        "main/t#first": "tags[length(tags[1])]",
        "main/t#tail": "substr(card, 13)",
    }


def test_the_file_is_let_go_before_the_first_record(build):
    path = build("CREATE TABLE t (a INT)")
    records = DuckDbConnector(Target(str(path))).scan()
    next(records)
    writer = subprocess.run([sys.executable, "-c", HOLD_OPEN, path], input=b"")
    assert writer.returncode == 0


def test_a_locked_file(build, monkeypatch):
    monkeypatch.setenv("HEADWATER_LOCK_TIMEOUT_SECONDS", "0.05")
    path = build("CREATE TABLE t (a INT)")
    command = [sys.executable, "-c", HOLD_OPEN, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(ScanError, match="locked by another program"):
            scan(path)


@pytest.mark.parametrize("kept", [12, 5000, 20_000])
def test_a_file_that_is_cut_short(build, kept):
    path = build("CREATE TABLE t AS FROM range(100000)")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ScanError, match="corrupt or cut short"):
        scan(path)


def test_an_encrypted_file(tmp_path):
    path = tmp_path / "secret.duckdb"
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        # Without this, writing an encrypted file takes an extension.
        connection.execute("SET force_mbedtls_unsafe = true")
        connection.execute(f"ATTACH '{path}' (ENCRYPTION_KEY 'key'); CREATE TABLE secret.t (a INT)")
    with pytest.raises(ScanError, match="is encrypted"):
        scan(path)
