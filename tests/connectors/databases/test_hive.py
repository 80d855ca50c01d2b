import socket

import pytest

from headwater_analysis.sql import Location, Shape, analyse_script
from headwater_connectors.databases.hive import HiveConnector
from headwater_connectors.kit.base import ScanError, Target
from tests.connectors.databases.hive import DENIED, NEVER_ENDS
from tests.connectors.databases.replay import PASSWORD, closed_port
from tests.connectors.pipelines.dbt.resolved import Resolved
from tests.connectors.scanned import scan

PARQUET = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"
KEYS = """
# Constraints

# Foreign Keys
Table:              \tshop.orders
Constraint Name:    \tfk
Parent Column Name:crm.people.id\tColumn Name:buyer\tKey Sequence:1
"""


@pytest.mark.parametrize("escapes", [True, False])
def test_tables_keys_and_views(hive, escapes):
    hive.table("orders", "buyer amount", keys="day", more=KEYS, comment=r"Caf\u00E9 orders")
    query = "select `orders`.`amount` * 2, -- doubled\n`orders`.`day`\nfrom `shop`.`orders`"
    hive.view("v", "_c0 day", query, escapes)
    hive.view("by_spark", "id", "SELECT id FROM people", **{"view.default.database": "crm"})
    found = Resolved(hive.url.replace("/shop", ""))
    assert found.columns == {
        ("orders.amount", "v._c0"),
        ("orders.day", "v.day"),
        ("people.id", "by_spark.id"),
    }
    assert {edge.from_urn.segments for edge in found.edges()} == {
        ("shop", "orders"),
        ("crm", "people"),
    }
    assert found.columns_of("orders") == ("buyer", "amount", "day")
    orders = found.assets["orders"]
    assert (orders.description, orders.owner) == ("Café orders", "etl")
    assert found.scanned.foreign_keys == {("orders", "people", (("buyer", "id"),))}
    assert (found.gaps, found.scanned.warnings, hive.sessions) == ({}, "", 0)


def test_an_external_table_reads_its_files_by_name(hive):
    place = {"location": "s3a://lake/orders", "serde": PARQUET}
    hive.table("orders", "b a", "EXTERNAL_TABLE", **place)
    hive.table("own", "a", "EXTERNAL_TABLE", TRANSLATED_TO_EXTERNAL="TRUE", **place)
    found = Resolved(hive.url)
    assert {str(edge.from_urn.table) for edge in found.edges()} == {"s3://lake/orders"}

    class Files:
        def lookup(self, relation):
            return Shape(("a", "b")) if isinstance(relation, Location) else None

    (script,) = found.scanned.scripts.values()
    (statement,) = analyse_script(script.text, dialect="hive", catalog=Files()).statements
    pairs = {(edge.source.name, edge.target_column) for edge in statement.writes[0].direct}
    assert pairs == {("a", "a"), ("b", "b")}


def test_what_cannot_be_read_is_a_gap(hive):
    tabbed = "select `t`.`a` from `shop`.`t`\n\t\t\tjoin `shop`.`u`\nwhere true"
    hive.view("whole", "a", tabbed)
    hive.view("cut", "a", tabbed, escapes=False)
    hive.view("trino", "a", "/* Presto View */", presto_view="true")
    hive.table("hbase", "a", "EXTERNAL_TABLE", storage_handler="org.x.HBaseStorageHandler")
    hive.table("logs", "a", "EXTERNAL_TABLE", location="/logs", serde="org.x.RegexSerDe")
    hive.table("secret", "a")
    hive.replies["DESCRIBE FORMATTED `shop`.`secret`"] = DENIED
    found = Resolved(hive.url)
    assert set(found.gaps) == {"cut", "trino", "hbase", "logs", "secret"}
    assert found.tables == {("t", "whole"), ("u", "whole")}
    assert found.scanned.unread == {"cut", "trino", "secret"}


def test_an_empty_reply_warns(hive):
    assert "No table is visible in shop" in scan(hive.url).warnings
    hive.replies["SHOW DATABASES"] = []
    assert "sees no database" in scan(hive.url.replace("/shop", "")).warnings
    with pytest.raises(ScanError, match="no database shop, or this account may not see it"):
        scan(hive.url)


def test_rows(hive, monkeypatch):
    hive.table("cards", "card")
    select = "SELECT SUBSTR(`card`, 1, 10000) FROM `shop`.`cards`"
    rows = [(f"{n:04}",) for n in range(20)]
    count = "SELECT COUNT(*) FROM `shop`.`cards` LIMIT 2"
    hive.replies |= {
        "SELECT `card` FROM `shop`.`cards`": rows,
        f"{select} LIMIT 5": rows[:5],
        count: [("20",)],
    }
    target = Target(hive.url, PASSWORD)
    connector, cards = HiveConnector(target), scan(hive.url).assets["cards"]
    assert [sample.rows for sample in connector.sample([cards], 5)] == [rows[:5]]
    assert list(connector.column_values(cards, "card")) == [value for (value,) in rows]
    assert connector.aggregate(cards, ["COUNT(*)"]) == ("20",)
    hive.replies[f"{select} LIMIT 5"] = DENIED
    assert [each.reason for each in connector.sample([cards], 5)] == [
        "This account may not read it."
    ]

    monkeypatch.setenv("HEADWATER_STATEMENT_TIMEOUT_SECONDS", "0.05")
    hive.replies[count] = NEVER_ENDS
    with pytest.raises(ScanError, match=r"took over 0\.05 seconds"):
        connector.aggregate(cards, ["COUNT(*)"])
    assert (hive.cancelled, hive.sessions) == (1, 0)


@pytest.mark.parametrize("settings", ["", "?auth=ldap&ssl=true", "?http_path=cliservice"])
def test_a_server_that_is_down(settings):
    with closed_port() as port, pytest.raises(ScanError, match="Nothing answers at"):
        HiveConnector(Target(f"hive://u@127.0.0.1:{port}{settings}", PASSWORD)).test()


def test_a_wrong_password(hive):
    with pytest.raises(ScanError, match="refused the user name or the password"):
        scan(f"{hive.url}?auth=LDAP", password="wrong")


def test_a_server_that_stops_answering_over_http_is_given_up(monkeypatch):
    for name in ("STATEMENT", "CONNECT"):
        monkeypatch.setenv(
            f"HEADWATER_{name}_TIMEOUT_SECONDS", "1" if name == "CONNECT" else "0.01"
        )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"hive://u@127.0.0.1:{silent.getsockname()[1]}?http_path=cliservice"
        with pytest.raises(ScanError, match="timed out"):
            HiveConnector(Target(url, PASSWORD)).test()
