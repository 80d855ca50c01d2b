"""Files of events, and what events mean."""

import gzip
import json
import re

import pytest

from headwater_connectors.kit.base import ScanError
from headwater_connectors.registry import connector_for
from headwater_graph.model.openlineage_events import parse_event
from headwater_graph.model.openlineage_names import from_openlineage
from headwater_graph.model.records import Observed, RelationshipRecord, SameAs, ScriptRecord, Unread
from tests.connectors.scanned import Scanned, scan
from tests.support.events import dataset, event, filled

LOAD = event("COMPLETE", ["raw"], [filled("mart", pan="raw.card")])


def plain(scanned):
    return Scanned([r.record if isinstance(r, Observed) else r for r in scanned.records])


def edges(scanned):
    return {(edge.from_urn.name, edge.to_urn.name) for edge in plain(scanned).lineage}


def pairs(scanned, target):
    return {
        (f"{edge.from_urn.name}.{pair.from_column}", pair.to_column, pair.derivation)
        for edge in plain(scanned).lineage
        for pair in edge.columns
        if edge.to_urn.name == target
    }


@pytest.fixture
def read(tmp_path):
    def read(*events):
        path = tmp_path / "events.jsonl"
        path.write_text("".join(json.dumps(each) + "\n" for each in events))
        return scan(path)

    return read


def test_every_shared_file_is_read_alone_and_with_the_others(shared_dir):
    folder = shared_dir / "data/openlineage/events"
    for path in (*folder.rglob("*.json*"), *filter(lambda p: p.is_dir(), folder.iterdir())):
        assert connector_for(str(path)).platform == "openlineage"
        assert scan(path).warnings == "" or scan(path).warnings.endswith("/LICENSE.txt.")
    found = scan(folder.parent)
    assert edges(found) == {
        ("copied.csv", "upload"),
        ("test.csv", "upload"),
        ("upload", "upload_cp"),
        ("upload_cp", "result.csv"),
        ("top_delivery_times", "popular_orders_day_of_week"),
        ("source_table", "target_table"),
        ("cll_source1", "tbl1"),
        ("cll_source2", "tbl1"),
        ("t1", "t2"),
        # From the path that was written to its table, until an alias joins them.
        ("t2", "t2"),
    }
    assert pairs(found, "tbl1") == {
        ("cll_source1.a", "ident", "RENAME"),
        ("cll_source1.b", "trans", "EXPRESSION"),
        ("cll_source2.c", "agg", "AGGREGATE"),
        ("cll_source1.a", "", "GROUP_BY"),
        ("cll_source1.b", "", "GROUP_BY"),
        *((f"cll_source{n}.a", "", how) for n in (1, 2) for how in ("JOIN_KEY", "FILTER")),
    }
    # Each of these runs that has SQL has column lineage too.
    assert plain(found).scripts == {}
    assert sum(edge.sql is not None for edge in plain(found).lineage) == 3
    assert {link.preferred.qualified_name for link in found.of(SameAs)} == {
        "default.t1",
        "default.t2",
    }


def test_each_output_takes_only_the_inputs_that_its_facet_or_the_sql_gives_it(read):
    outputs = [filled("x", v="a.v"), filled("y", v="b.v")]
    assert edges(read(event("COMPLETE", "ab", outputs))) == {("a", "x"), ("b", "y")}
    assert edges(read(event("COMPLETE", "abc", outputs))) >= {("c", "x"), ("c", "y")}
    query = "INSERT INTO x (v) SELECT v FROM a; INSERT INTO y (v) SELECT v FROM b"
    assert edges(read(event("COMPLETE", "ab", "xy", sql={"query": query}))) == {
        ("a", "x"),
        ("b", "y"),
    }
    for outputs, methods in (("xy", ["HEURISTIC"] * 4), ("x", ["DECLARED"] * 2)):
        assert [e.method for e in plain(read(event("COMPLETE", "ab", outputs))).lineage] == methods


@pytest.mark.parametrize(
    ("given", "schema", "complete"),
    [
        ({}, "vw", True),
        ({"name": "public.a"}, "vw", True),
        ({"namespace": None}, "vw", True),
        ({}, "vwz", False),
        ({"field": "*"}, "vw", False),
        ({"name": None}, "vw", False),
    ],
)
def test_a_facet_that_leaves_something_out_is_not_complete(read, given, schema, complete):
    output = filled("x", v="a.v", w="a.w")
    output["facets"]["schema"] = {"fields": [{"name": name} for name in schema]}
    output["facets"]["columnLineage"]["fields"]["w"]["inputFields"][0] |= given
    [edge] = plain(read(event("COMPLETE", "a", [output]))).lineage
    assert (edge.from_urn.qualified_name, edge.columns_complete) == ("shop.public.a", complete)


def test_an_exported_guess_comes_back_as_a_guess(read):
    output = dataset("x", headwater_provenance={"method": "HEURISTIC"})
    assert [e.method for e in plain(read(event("COMPLETE", "a", [output]))).lineage] == [
        "HEURISTIC"
    ]


def test_sql_is_analysed_only_where_it_names_the_runs_own_datasets(read):
    def scripts(query):
        found = plain(read(event("COMPLETE", ["shop.raw.a"], "x", sql={"query": query})))
        assert edges(found) == {("a", "x")}
        return [
            (each.search_path, each.fills and each.fills.name) for each in found.of(ScriptRecord)
        ]

    assert scripts("INSERT INTO x (v) SELECT v FROM a") == [(("public", "raw"), None)]
    assert scripts("SELECT v FROM raw.a") == [(("public", "raw"), "x")]
    assert scripts("INSERT INTO x (v) SELECT v FROM elsewhere") == []
    assert scripts("INSERT INTO x SELECT {{ params.what }} FROM") == []


def test_a_parent_does_not_join_what_its_children_keep_apart(read):
    children = [event("COMPLETE", i, o, run=i, job=i, parent="p") for i, o in ("ax", "by")]
    assert edges(read(event("COMPLETE", "ab", "xy", run="p"), *children)) == {
        ("a", "x"),
        ("b", "y"),
    }
    assert edges(read(event("COMPLETE", "ab", "xy", jobType={"jobType": "DAG"}))) == set()


@pytest.mark.parametrize("end", ["FAIL", "abort"])
def test_a_run_that_failed_gives_a_reference_and_no_lineage(read, end):
    [edge] = plain(read(event("START", "a", "x"), event(end, second=1))).of(RelationshipRecord)
    assert (edge.from_urn.name, edge.relationship_class, edge.to_urn.name) == (
        "x",
        "REFERENCE",
        "a",
    )
    streaming = event("START", "a", "x", jobType={"processingType": "STREAMING"})
    assert edges(read(streaming, event(end, second=1))) == {("a", "x")}


def test_job_events_dataset_events_and_masks(read):
    masked = filled("x", hashed="a.card", counted="a.card", starred="b.*")
    for name, subtype in (("hashed", "TRANSFORMATION"), ("counted", "AGGREGATION")):
        [given] = masked["facets"]["columnLineage"]["fields"][name]["inputFields"]
        given["transformations"] = [{"type": "DIRECT", "subtype": subtype, "masking": True}]
    static = event(None, "ab", [masked]) | {"run": None}
    schema = {"fields": [{"name": "id", "type": "int"}, {"type": "nameless"}, "odd"]}
    found = read(
        static, {"eventTime": "2026-03-01T09:30:00", "dataset": dataset("d", schema=schema)}
    )
    assert pairs(found, "x") == {("a.card", "hashed", "MASK"), ("a.card", "counted", "AGGREGATE")}
    assert [e.columns_complete for e in plain(found).lineage] == [False, False]
    assert plain(found).columns("public/d") == ["id"]


@pytest.mark.parametrize(
    ("namespace", "name", "urn"),
    [
        (
            "jdbc:postgresql://me:pw@db:5432/shop?password=pw",
            "public.t",
            "postgres://db/shop/public/t",
        ),
        ("postgres://db:5432/shop", "shop.public.t", "postgres://db/shop/public/t"),
        ("sqlserver://db:1433;password=pw", "Shop.dbo.T", "mssql://db/shop/dbo/t"),
        ("s3a://bucket/raw", "/t", "s3://bucket/raw/t"),
        ("s3://bucket", "s3://bucket/raw/t", "s3://bucket/raw/t"),
        ("file", "file:/tmp/t.csv", "file:///tmp/t.csv"),
        ("file:/tmp", "t.csv", "file:///tmp/t.csv"),
        ("abfss://raw@lake.dfs.core.windows.net", "t", "abfss://raw%40lake.dfs.core.windows.net/t"),
        ("arn:aws:glue:eu-west-1:123", "table/raw/t", "glue://eu-west-1.123/raw/t"),
        ("food_delivery", "public.t", "openlineage://food_delivery/public/t"),
        ("warehouse", "t", "openlineage://warehouse/t"),
        ("postgres://db:None", "shop.public.t", "postgres://db/shop/public/t"),
        ("oracle://db:1521", r"shop\.example\.com.S.T", "oracle://db/SHOP.EXAMPLE.COM/S/T"),
        ("jdbc:oracle:thin:me/pw@db:1521", "T", "openlineage://oracle:thin:db:1521/T"),
        ("sqlserver://db;databaseName=Shop", "[dbo].[A.B]", "mssql://db/shop/dbo/a.b"),
        ("bigquery", "`p.d.t`", "bigquery:///p/d/t"),
        ("snowflake://a-b.snowflakecomputing.com", "D.S.T", "snowflake://a-b/D/S/T"),
        ("kafka://broker:9092", "shop.orders.v2", "kafka://broker:9092/shop.orders.v2"),
        ("duckdb:///d/w.duckdb", "raw.t", "duckdb://%2Fd%2Fw.duckdb/w/raw/t"),
        ("https://host", "/t.csv?sig=secret", "https://host/t.csv"),
        ("s3://bucket", "t.csv?X-Amz-Signature=secret", "s3://bucket/t.csv"),
        ("default", "s3://me:pw@bucket/t.csv", "s3://bucket/t.csv"),
    ],
)
def test_names_as_producers_write_them(namespace, name, urn):
    assert str(from_openlineage(namespace, name)) == urn


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.json", json.dumps([LOAD], indent=2).encode("utf-16")),
        ("joined.json", (json.dumps(LOAD, indent=1) * 2).encode("utf-8-sig")),
        ("events.jsonl.gz", gzip.compress(json.dumps(LOAD).encode())),
        ("no_ending", json.dumps(LOAD).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_events_are_known_by_their_content(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert edges(scan(tmp_path / name)) == edges(scan(tmp_path)) == {("raw", "mart")}
    for other in ("a.csv", "b.json"):
        (tmp_path / other).write_text('{"eventTime": "2026-03-01", "dataset": {"id": 1}}')
    assert {connector_for(str(p)).platform for p in (tmp_path, tmp_path / "b.json")} == {"files"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(LOAD)[:-40].encode(), "is cut off"),
        (gzip.compress(json.dumps(LOAD).encode())[:-6], "is cut off"),
        (json.dumps(LOAD).encode() + b"\n{oops: 1}", "not valid JSON at line 2"),
        (json.dumps(LOAD | {"pad": "x" * 5000}).encode(), "HEADWATER_MAX_EVENT_FILE_BYTES"),
        (
            json.dumps(LOAD | {"schemaURL": "/spec/3-0-0/OpenLineage.json"}).encode(),
            "version 3-0-0",
        ),
        (json.dumps(LOAD | {"eventTime": "noon"}).encode(), "line 1: The event needs an eventTime"),
    ],
    ids=["cut", "cut gzip", "invalid", "oversized", "version", "time"],
)
def test_a_bad_file_fails_alone_and_is_unread_in_a_folder(tmp_path, monkeypatch, content, message):
    monkeypatch.setenv("HEADWATER_MAX_EVENT_FILE_BYTES", "4000")
    (tmp_path / "bad.json").write_bytes(content)
    (tmp_path / "good.json").write_text(json.dumps(LOAD))
    with pytest.raises(ScanError, match=re.escape(message)):
        scan(tmp_path / "bad.json")
    found = scan(tmp_path)
    assert [message in each.message for each in found.of(Unread)].count(True) == 1
    assert edges(found) == {("raw", "mart")}


def test_neither_deep_nesting_nor_an_owners_password_is_kept(read):
    deep = dataset("a", schema={"fields": json.loads("[" * 500 + "]" * 500)})
    assert "[" * 10 not in json.dumps(parse_event(event("COMPLETE", [deep])).as_json())
    owned = dataset("a", ownership={"owners": [{"name": "https://me:hunter2@host"}]})
    assert "hunter2" not in repr(read(event("COMPLETE", [owned])))


def test_a_bad_event_costs_only_itself(read):
    nameless, empty = event("COMPLETE", [{"name": "a"}]), event("COMPLETE", ["."], "x", run="2")
    no_port = event("COMPLETE", [dataset("a", "mysql://db:" + "9" * 5000)], "x", run="3")
    found = read(LOAD, nameless, empty, no_port)
    assert edges(found) == {("raw", "mart")}
    assert "line 2: The event is not whole" in found.warnings
    assert "has an empty name" in found.warnings
