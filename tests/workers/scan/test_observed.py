"""Logs and events only add."""

from datetime import UTC, datetime, timedelta

import pytest

from headwater_graph.model.records import Observed, ScriptRecord, Watermark
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, LineageKind, Method
from tests.support.api_client import short
from tests.support.site import ListedRecords, stored_text, table

DB = "postgres://db.example.com/shop"
RAW, MART = f"{DB}/public/raw", f"{DB}/public/mart"
LOAD = "INSERT INTO mart (pan) SELECT card FROM raw"
MAY = datetime(2020, 5, 1, tzinfo=UTC)
DAY = timedelta(days=1)


def script(text, **fields):
    return ScriptRecord(Urn.parse(DB), text, "postgres", Urn.parse(DB), ("public",), **fields)


def ran(text, at=MAY, account="etl", times=1):
    reader = Urn.of("user", "db.example.com", account)
    return Observed(script(text, method=Method.LOG_OBSERVED, reader=reader), at, times)


@pytest.fixture
def shop(site, monkeypatch):
    monkeypatch.setattr(ListedRecords, "ceiling", Method.LOG_OBSERVED)
    site.report("shop", [table(RAW, "id", "card"), table(MART, "id", "pan")])
    return site


def seen(site, name, wanted):
    fields = f"relationships(class: {wanted}) {{ to {{ name }} uses firstSeen lastSeen }}"
    return {
        edge["to"]["name"]: (edge["uses"], edge["firstSeen"][:10], edge["lastSeen"][:10])
        for edge in site.asset(name, fields)["relationships"]
    }


def test_sightings_add_up_once_in_any_order_and_outlast_their_scan(shop):
    batches = [
        [ran(LOAD, MAY + DAY, times=2), ran(LOAD.lower(), account="ops")],
        [ran(LOAD, MAY + DAY, times=2), ran(LOAD, MAY + 2 * DAY)],
        [ran(LOAD, MAY - DAY)],
        [],
    ]
    changed = [shop.report("log", batch)["counts"]["changed"] for batch in batches]
    assert changed == [2, 0, 0, 0]
    assert seen(shop, "raw.card", "LINEAGE") == {"pan": (5, "2020-04-30", "2020-05-03")}
    assert seen(shop, "raw", "USAGE") == {
        "etl": (4, "2020-04-30", "2020-05-03"),
        "ops": (1, "2020-05-01", "2020-05-01"),
    }
    shop.remove_source("log")
    assert shop.trace("mart.pan").edges == []


def test_a_jobs_latest_script_stands_whichever_comes_first(shop):
    old = Observed(script("INSERT INTO mart (pan) SELECT id FROM raw"), MAY, by="load")
    for record in (old, Observed(script(LOAD), MAY + DAY, by="load"), old):
        shop.report("events", [record])
    assert shop.trace("mart.pan").hops == {("raw.card", "mart.pan")}


def test_queries_give_usage_of_known_tables_and_leave_no_litter(shop):
    before = shop.graph()
    idle = ["SELECT relname FROM pg_catalog.pg_class", "SELECT a FROM later", "SELECT FROM WHERE ("]
    assert shop.report("log", [ran(text) for text in idle])["warnings"] == []
    assert shop.graph() == before

    shop.report("log", [ran("SELECT nope FROM raw WHERE card = '4111111111111111'", account="bo")])
    assert "4111111111111111" not in stored_text(shop.database)
    assert shop.asset("raw.nope") is None
    assert shop.asset("user://db.example.com/bo", "kind scanned") == {
        "kind": "USER",
        "scanned": True,
    }
    shop.report("other", [table(f"{DB}/public/later", "a")])
    assert list(seen(shop, "later", "USAGE")) == ["etl"]
    assert shop.query("{ assets(scanned: false) { nodes { urn } } }")["nodes"] == []


def test_a_star_is_expanded_only_by_columns_that_were_known_when_it_ran(shop):
    copy = "INSERT INTO mart SELECT * FROM raw"
    shop.report("log", [ran(copy)])
    assert shop.trace("mart").hops == {("public.raw", "public.mart")}
    assert shop.trace("mart.pan").gaps == {("mart.pan", "TABLE_LEVEL_ONLY")}

    shop.report("log", [ran(copy, datetime.now(UTC))])
    assert shop.trace("mart.pan").hops == {("raw.card", "mart.pan")}

    shop.report("shop", [table(RAW, "card", "id"), table(MART, "id", "pan")])
    assert shop.trace("mart.pan").hops == set()


def test_a_watermark_comes_back_to_its_target_after_a_scan_that_succeeded(shop, monkeypatch):
    given = []
    scan = ListedRecords.scan
    monkeypatch.setattr(
        ListedRecords, "scan", lambda self: given.append(self.target.watermark) or scan(self)
    )

    def history_was_read():
        query = '{ trace(name: "mart.pan") { originChecks { queryHistory } } }'
        return shop.query(query)["originChecks"][0]["queryHistory"]

    assert not history_was_read()
    shop.report("log", [ran(LOAD), Watermark("1")])
    assert history_was_read()
    unobserved = script(LOAD, method=Method.LOG_OBSERVED)
    job = shop.report("log", [unobserved, Watermark("2")], expect="FAILED")
    assert job["errorCode"] == "METHOD_ABOVE_CEILING"
    shop.report("log", [])
    assert not history_was_read()
    shop.query('mutation { editSource(source: "log", input: {target: "listed://shop"}) { id } }')
    shop.scan("listed://shop", name="log")
    assert given == [None, "1", "1", None]


def test_a_query_fills_what_holds_its_result(shop):
    def filling(name, text):
        urn = Urn.parse(f"tableau://bi/{name}")
        record = ScriptRecord(
            urn, text, "postgres", Urn.parse(DB), ("public",), fills=urn, fills_as=LineageKind.VIEW
        )
        return [table(str(urn), kind=AssetKind.DATASET), record]

    texts = {
        "cards": 'SELECT r.*, card AS "Pan", count(*) OVER () FROM raw r',
        "constant": "SELECT 1 AS one",
        "broken": "SELECT card FROM raw WHERE (",
        "empty": "-- nothing",
    }
    shop.report("bi", [record for item in texts.items() for record in filling(*item)])
    [edge] = shop.trace("cards.Pan").edges
    assert (short(edge["from"]), edge["kind"]) == ("raw.card", "VIEW")
    assert shop.trace("cards.id").hops == {("raw.id", "cards.id")}
    gaps = {name: {reason for _, reason in shop.trace(name).gaps} for name in texts}
    unreadable = {"UNREADABLE_SQL"}
    assert gaps == {"cards": set(), "constant": set(), "broken": unreadable, "empty": unreadable}


def test_a_logged_call_is_a_gap_until_a_script_defines_its_procedure(shop):
    def gaps():
        found = shop.query('{ trace(name: "mart.pan") { gaps { detail } } }')["gaps"]
        return " ".join(gap["detail"] for gap in found)

    shop.report("log", [ran("CALL load_mart(7)")])
    assert "It calls load_mart, which none of the SQL that was read defines." in gaps()
    body = f"CREATE PROCEDURE load_mart(n int) LANGUAGE sql AS $$ {LOAD} $$"
    shop.report("routines", [script(body)])
    assert not gaps()
