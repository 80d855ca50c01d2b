import json

import pytest

from headwater_connectors.kit.base import ScanError
from headwater_graph.model.records import AssetRecord, ScriptRecord, Unread
from headwater_graph.model.urn import Urn
from tests.connectors.bi.reading import feeds, gaps, named, outside
from tests.connectors.bi.tableau_site import CONTENT, GRAPHQL, Server
from tests.connectors.scanned import scan
from tests.support.stand_in import Answer, busy


@pytest.fixture
def server():
    with Server() as server:
        yield server


def test_a_site_is_read_through_paging_a_busy_reply_and_an_expired_token(server):
    server.interrupt(GRAPHQL, busy(), after=1)
    server.interrupt(GRAPHQL, Answer(status=401), after=3)
    server.warning = lambda key, size: key == "sheets" and size > 10 and "NODE_LIMIT_EXCEEDED"
    scanned = server.scan()
    assert feeds(scanned, "D", "Total") == {"S.Total"}
    assert feeds(scanned, "S", "Total") == {"Local.Total"}
    assert feeds(scanned, "Local", "Total") == {"Local.Net"}
    assert feeds(scanned, "Local", "Net") == {"Orders_17.Amount"}
    assert outside(scanned) == {"snowflake://acme/SHOP/MART/ORDERS"}
    assert named(scanned, "Orders_17").urn.segments == ("acme", "datasources", "Orders_17")
    assert (gaps(scanned), scanned.warnings) == ("", "")
    assert (len(server.sent(".*signin")), len(server.sent(".*signout"))) == (2, 1)


def test_a_partial_reply_replaces_nothing(server):
    server.warning = lambda key, size: key == "embeddedDatasources" and "BACKFILL_RUNNING"
    scanned = server.scan()
    assert [record.urn.segments for record in scanned.of(Unread)] == [("acme",)]
    assert "Local" not in {record.urn.name for record in scanned.of(AssetRecord)}
    assert gaps(scanned) == "Tableau's reply about it was cut short."


def test_what_is_hidden_is_a_gap(server):
    server.content = CONTENT | {"databaseTables": [{"id": "t", "name": None}]}
    scanned = server.scan()
    assert "the account may not see" in gaps(scanned)
    assert [record.urn.name for record in scanned.of(Unread)] == ["Orders_17"]


def test_an_empty_site_warns(server):
    server.content = {}
    assert "Tableau lists no content" in server.scan().warnings


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(Answer(status=500), "500 Internal"), ({"errors": [{"message": "Disabled"}]}, "Disabled")],
)
def test_a_failure_half_way_fails_the_scan(server, answer, cause):
    server.interrupt(GRAPHQL, answer, after=4, times=None)
    with pytest.raises(ScanError, match=cause):
        server.scan()


def test_a_wrong_token_is_said_so(server):
    with pytest.raises(ScanError, match="401 Unauthorized: The token is invalid"):
        server.scan("wrong")


def test_saved_replies_are_one_site(shared_dir):
    folder = shared_dir / "data/tableau/metadata_api"
    scanned = scan(folder, runs_in=Urn.parse("postgres://db/dvdrental"))
    assert "postgres://db/dvdrental/public/actor" in outside(scanned)
    assert feeds(scanned, "Customer Payment Query", "amount") == {"Custom SQL Query.amount"}
    assert feeds(scanned, "Marketo", "Delivery Rate") == {
        "Marketo.Delivered Email",
        "Marketo.Sent Email",
    }
    assert len(scanned.of(ScriptRecord)) == 3
    assert scanned.platforms == {"tableau"}
    for file in folder.glob("*.json"):
        assert {record.urn.platform for record in scan(file).of(AssetRecord)} == {"tableau"}


def test_a_reply_to_a_query_of_ones_own_is_read(tmp_path):
    table = {"name": "t", "schema": "s", "database": {"name": "d", "connectionType": "postgres"}}
    field = {"name": "F", "upstreamColumns": [{"name": "c", "table": table}]}
    book = {"name": "B", "embeddedDatasources": [{"name": "DS", "fields": [field]}]}
    (tmp_path / "reply.json").write_text(json.dumps({"data": {"workbooks": [book]}}))
    scanned = scan(tmp_path / "reply.json")
    assert feeds(scanned, "DS", "F") == {"t.c"}
    assert outside(scanned) == {"postgres://unknown.invalid/d/s/t"}
