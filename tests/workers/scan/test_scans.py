"""What a scan may change, and what it may not."""

from datetime import UTC, datetime

import pytest

from headwater_connectors.kit.base import ScanError
from headwater_graph.model.records import ColumnPair, GapRecord, RelationshipRecord, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import ClaimStrength, Derivation, Method, RelationshipClass
from headwater_graph.store.facts.writer import SourceWriter
from tests.support.site import ListedRecords, stored_text, table, write_files

DB = "postgres://db.example.com/shop"
RAW, MART = f"{DB}/public/raw", f"{DB}/public/mart"
LOAD = "INSERT INTO mart (pan) SELECT card FROM raw"


def feeds(method=Method.SYSTEM_CATALOG):
    pairs = (ColumnPair("card", "pan", Derivation.RENAME),)
    ends = Urn.parse(RAW), Urn.parse(MART)
    return RelationshipRecord(
        *ends, RelationshipClass.LINEAGE, method, columns=pairs, columns_complete=True
    )


@pytest.fixture
def shop(site):
    site.report("shop", [table(RAW, "id", "card"), table(MART, "pan")])
    return site


def stored_counts(site):
    [row] = site.database.read(
        "RETURN COUNT { (:Asset)-[:!PROFILE]->() } AS facts, COUNT { (:Unit) } AS units"
    )
    return row


def now():
    return datetime.now(UTC).isoformat()


def test_two_sources_that_report_one_pair_give_two_edges_each_with_its_sql(shop, tmp_path):
    other = "INSERT INTO mart (pan) SELECT upper(card) FROM raw"
    shop.scan(write_files(tmp_path / "a", load=LOAD), name="a", runsIn=DB)
    shop.scan(write_files(tmp_path / "b", load=other), name="b", runsIn=DB)
    manual = shop.draw("raw.card", "mart.pan")

    def edges():
        return {(e["source"] or {}).get("name"): e for e in shop.trace("mart.pan").edges}

    before = edges()
    assert {name: edge["sql"] for name, edge in before.items()} == {
        "a": LOAD,
        "b": other,
        None: None,
    }

    shop.scan(write_files(tmp_path / "a", load="SELECT 1"), name="a")
    assert edges() == {"b": before["b"], None: before[None]}

    shop.remove_source("b")
    assert [edge["id"] for edge in shop.trace("mart.pan").edges] == [manual["id"]]
    assert [source["name"] for source in shop.query("{ sources { name } }")] == ["a", "shop"]


def test_the_same_statement_in_two_files_is_one_edge_until_both_are_gone(shop, tmp_path):
    shop.scan(write_files(tmp_path, one=LOAD, two=LOAD), runsIn=DB)
    assert len(shop.trace("mart.pan").edges) == 1
    shop.scan(write_files(tmp_path, two=LOAD))
    assert len(shop.trace("mart.pan").edges) == 1
    shop.scan(write_files(tmp_path, two="SELECT 1"))
    assert shop.trace("mart.pan").edges == []


def test_an_unchanged_rescan_writes_no_fact_and_moves_last_seen(shop, tmp_path):
    shop.scan(write_files(tmp_path, load=LOAD), runsIn=DB)
    [before], counts = shop.trace("mart.pan").edges, stored_counts(shop)

    job = shop.scan(tmp_path)

    [after] = shop.trace("mart.pan").edges
    assert (job["counts"]["records"], job["counts"]["changed"]) == (4, 0)
    assert stored_counts(shop) == counts
    assert (after["id"], after["firstSeen"]) == (before["id"], before["firstSeen"])
    assert after["lastSeen"] > before["lastSeen"]


def test_reformatting_changes_no_edge(shop, tmp_path):
    shop.scan(write_files(tmp_path, load=LOAD), runsIn=DB)
    [before], counts = shop.trace("mart.pan").edges, stored_counts(shop)
    shop.scan(
        write_files(tmp_path, load="-- nightly\ninsert into MART(pan)\n  select card from raw;")
    )
    [after] = shop.trace("mart.pan").edges
    assert (after["id"], after["firstSeen"]) == (before["id"], before["firstSeen"])
    assert stored_counts(shop) == counts


def test_an_edge_that_comes_back_starts_a_new_interval(shop, tmp_path):
    at_first = now()
    shop.scan(write_files(tmp_path, load=LOAD), runsIn=DB)
    while_there = now()
    shop.scan(write_files(tmp_path, load="SELECT 1"))
    while_gone = now()
    shop.scan(write_files(tmp_path, load=LOAD))

    [old], [new] = shop.trace("mart.pan", asOf=while_there).edges, shop.trace("mart.pan").edges
    assert shop.trace("mart.pan", asOf=at_first).edges == []
    assert shop.trace("mart.pan", asOf=while_gone).edges == []
    assert old["sql"] == LOAD
    assert old["firstSeen"] == old["lastSeen"] < while_there < old["retiredAt"] < while_gone
    assert (new["firstSeen"] > while_gone, new["retiredAt"]) == (True, None)


def test_a_dropped_table_is_gone_today_and_there_in_the_past(shop):
    earlier = now()
    shop.report("shop", [table(RAW, "id")])
    assert shop.asset("mart") is None
    assert shop.asset("raw", "columns { name }") == {"columns": [{"name": "id"}]}
    past = 'query($t: DateTime) { asset(name: "raw", asOf: $t) { columns { name scanned } } }'
    assert shop.query(past, t=earlier)["columns"] == [
        {"name": "id", "scanned": True},
        {"name": "card", "scanned": True},
    ]


def test_a_scan_that_fails_while_reading_changes_nothing(shop):
    before = shop.graph()

    def half():
        yield table(f"{DB}/public/new", "x")
        raise ScanError("The connection was lost.")

    job = shop.report("shop", half, expect="FAILED")
    assert (job["error"], job["errorCode"]) == ("The connection was lost.", "SCAN_FAILED")
    assert shop.graph() == before


def test_a_scan_that_fails_while_writing_is_never_seen_and_is_undone(shop, monkeypatch):
    before, counts, meanwhile = shop.graph(), stored_counts(shop), []
    changed = [table(RAW, "id", "other"), table(f"{DB}/public/new", "x")]

    def fail(*_):
        meanwhile.append((shop.graph(), stored_counts(shop)))
        raise RuntimeError("out of disk")

    with monkeypatch.context() as patch:
        patch.setattr(SourceWriter, "commit", fail)
        shop.report("shop", changed, expect="FAILED")

    [(graph, staged)] = meanwhile
    assert staged["facts"] > counts["facts"]
    assert graph == before == shop.graph()
    assert stored_counts(shop) == counts
    shop.report("shop", changed)
    assert (shop.asset("raw.other")["scanned"], shop.asset("mart")) == (True, None)


def test_a_partial_scan_keeps_what_it_could_not_read_and_says_when_it_last_did(site):
    other = table(f"{DB}/other/t", "x")
    site.report("shop", [table(RAW, "card"), table(MART, "pan"), feeds(), other])
    [first] = site.trace("mart.pan").edges

    job = site.report("shop", [Unread(Urn.parse(f"{DB}/public"), "No access to public.")])
    assert job["warnings"] == ["No access to public."]
    assert site.asset("other.t") is None
    assert site.trace("mart.pan").edges == [first]

    site.report("shop", [table(RAW, "card"), table(MART, "pan"), feeds()])
    assert site.trace("mart.pan").edges[0]["lastSeen"] > first["lastSeen"]


@pytest.mark.parametrize("method", [Method.LOG_OBSERVED, Method.MANUAL])
def test_the_store_refuses_a_method_that_the_connector_has_not_earned(shop, method):
    assert ListedRecords.ceiling is Method.SYSTEM_CATALOG
    job = shop.report("eager", [feeds(method)], expect="FAILED")
    assert job["errorCode"] == "METHOD_ABOVE_CEILING"
    assert shop.trace("mart.pan").edges == []


def test_the_strongest_live_claim_is_shown(site):
    def shown():
        found = site.asset("raw", "scanned description columns { name }")
        return found["scanned"], found["description"], [c["name"] for c in found["columns"]]

    site.report("events", [table(RAW, "a", strength=ClaimStrength.EVENT, description="Told")])
    assert shown() == (False, "Told", ["a"])
    site.report("live", [table(RAW, "c", "b", description="Seen")])
    site.report("ddl", [table(RAW, "b", strength=ClaimStrength.DDL, description="Written")])
    assert shown() == (True, "Seen", ["c", "b"])
    site.remove_source("live")
    assert shown() == (True, "Written", ["b"])


def test_one_bad_statement_costs_only_itself_and_leaves_a_gap(shop, tmp_path):
    script = f"INSERT INTO raw (card) SELEC FROM WHERE;\n{LOAD};"
    for _ in range(2):  # The warning stands for as long as the statement does.
        job = shop.scan(write_files(tmp_path, load=script), runsIn=DB)
        [warning] = job["warnings"]
        assert "load.sql, line 1" in warning
    trace = shop.trace("mart.pan")
    assert trace.hops == {("raw.card", "mart.pan")}
    assert (trace.origins, trace.gaps) == (set(), {("raw.card", "UNREADABLE_SQL")})


def test_a_hidden_definition_is_a_gap_and_no_origin(site):
    gap = GapRecord(Urn.parse(RAW), "Its definition is hidden.")
    site.report("shop", [table(RAW, "card"), table(MART, "pan"), feeds(), gap])
    trace = site.trace("mart.pan")
    assert (trace.origins, trace.gaps) == (set(), {("raw.card", "UNREADABLE_SQL")})


def test_a_name_too_long_to_store_costs_only_its_record(site):
    job = site.report("shop", [table(f"{DB}/public/{'é' * 4000}", "x"), table(RAW, "card")])
    assert "bytes long" in job["warnings"][0]
    assert site.asset("raw.card")["scanned"]


def test_odd_names_stay_text(site):
    name = 'a\'}) DETACH DELETE n // "b" `c` #d/e%41?'
    urn = Urn.parse(f"{DB}/public").child(name)
    site.report("shop", [table(str(urn), name)])
    found = site.asset(f"{name}.{name}", "urn name")
    assert found == {"urn": str(urn.with_column(name)), "name": name}
    assert site.asset(found["urn"], "name") == {"name": name}


def test_deleting_a_folders_last_file_retires_its_edges(shop, tmp_path):
    shop.scan(write_files(tmp_path, load=LOAD), runsIn=DB)
    shop.scan(write_files(tmp_path))
    assert shop.trace("mart.pan").edges == []


def test_names_that_are_not_utf8_break_no_scan_and_no_reply(shop, tmp_path):
    job = shop.scan(write_files(tmp_path, **{"caf\udce9": f"WITH (((;{LOAD}"}), runsIn=DB)
    assert job["warningCount"] == 1
    shop.draw("s3://b/%ED%A0%80", "raw.card")
    assert shop.trace("mart.pan").assets == ["raw.card", "?"]


def test_a_description_is_stored_without_secrets(site):
    told = "Loaded from postgresql://etl:hunter2@db/x\nby the nightly job"
    site.report("shop", [table(RAW, "card", description=told)])
    assert site.asset("raw", "description")["description"].endswith("@db/x\nby the nightly job")
    assert "hunter2" not in stored_text(site.database)
