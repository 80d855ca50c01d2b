import socket
import sys
import traceback
from contextlib import closing

import pytest

from headwater_connectors.databases.mysql import MySqlConnector
from headwater_connectors.databases.mysql.grants import Grants
from headwater_connectors.kit.base import ScanError, Target
from headwater_graph.model.records import AssetRecord, ColumnRecord, ScriptRecord
from tests.connectors.conftest import MySqlDatabase
from tests.connectors.kit.test_sampling import CARD, assert_spread
from tests.connectors.scanned import Scanned, scan
from tests.support.mysql_server import start_mysql


def sampled(connector, rows=100):
    tables = [r for r in connector.scan() if isinstance(r, AssetRecord) and r.columns]
    return {answer.urn.name: answer for answer in connector.sample(tables, rows)}


def test_sakila(mysql_server, shared_dir):
    mysql_server.execute(None, "CREATE DATABASE sakila")
    mysql_server.load(shared_dir / "data/sakila/mysql-sakila-schema.sql")
    found = scan(mysql_server.address("sakila"), password=mysql_server.password)

    kinds = [asset.kind for asset in found.assets.values()]
    assert (kinds.count("TABLE"), kinds.count("VIEW"), len(found.foreign_keys)) == (16, 7, 22)
    assert (len(found.scripts), found.warnings, found.gaps) == (7 + 6 + 3, "", set())
    for script in found.scripts.values():
        for statement in found.analysed(script):
            assert statement.complete, (statement.sql, statement.problem, statement.doubts)
            for write in statement.writes:
                assert all(found.lookup(source.relation) for source in write.inputs)
    assert found.flows(found.scripts["sales_by_store"]) == {
        ("city.city", "sales_by_store.store"),
        ("country.country", "sales_by_store.store"),
        ("staff.first_name", "sales_by_store.manager"),
        ("staff.last_name", "sales_by_store.manager"),
        ("payment.amount", "sales_by_store.total_sales"),
    }
    assert ("film.title", "actor_info.film_info") in found.flows(found.scripts["actor_info"])
    assert found.flows(found.scripts["(triggers)/trigger/ins_film"]) == {
        (f"film.{column}", f"film_text.{column}") for column in ("film_id", "title", "description")
    }


def test_programs_generated_columns_and_comments(mysql):
    mysql.run(r"""
        CREATE TABLE `T ``1%` (
            card varchar(19) NOT NULL COMMENT 'it''s é', note text,
            tail text AS (concat('it''s \\', right(card, 4)))
        ) COMMENT 'cards';
        CREATE TABLE `t ``1%` (other int); CREATE TABLE copies (pan text);
        CREATE VIEW named (shown) AS SELECT concat('it''s', card) FROM `T ``1%`;
        CREATE PROCEDURE fill(n int) BEGIN
            DECLARE held text; SELECT concat('it''s', note) INTO held FROM `T ``1%` LIMIT 1;
            INSERT INTO copies VALUES (held);
        END;
        CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' COMMENT 'do it'
            DO INSERT INTO copies SELECT card FROM `T ``1%`;
        SET sql_mode = 'ANSI_QUOTES';
        CREATE PROCEDURE ansi() INSERT INTO "copies" SELECT "tail" FROM "T `1%";
    """)
    found = mysql.scan()
    table = found.assets["T `1%"]
    assert (table.description, found.columns("t `1%")) == ("cards", ["other"])
    assert table.columns[0] == ColumnRecord("card", "varchar(19)", "it's é", False)
    assert {name: found.flows(script) for name, script in found.scripts.items()} == {
        "T `1%#tail": {("T `1%.card", "T `1%.tail")},
        "named": {("T `1%.card", "named.shown")},
        "(routines)/procedure/fill": {("T `1%.note", "copies.pan")},
        "(routines)/procedure/ansi": {("T `1%.tail", "copies.pan")},
        "(events)/event/nightly": {("T `1%.card", "copies.pan")},
    }
    assert not found.gaps
    assert mysql.scan() == found


def test_views_and_keys_reach_other_databases(mysql, mysql_server):
    other = mysql_server.create_database()
    mysql.run(f"""
        CREATE TABLE {other}.people (a int, b int, PRIMARY KEY (a, b));
        CREATE TABLE people (x int, y int, FOREIGN KEY (y, x) REFERENCES {other}.people (a, b));
        CREATE FUNCTION {other}.top() RETURNS int READS SQL DATA RETURN (SELECT max(a) FROM people);
        CREATE VIEW far AS SELECT a FROM {other}.people;
        CREATE VIEW calls AS SELECT {other}.top() AS n;
        CREATE VIEW listed AS WITH c (n) AS (SELECT x FROM people) SELECT n FROM c;
        CREATE TABLE gone (a int); CREATE VIEW broken AS SELECT a FROM gone; DROP TABLE gone;
    """)
    found = mysql.scan()
    [statement] = found.analysed(found.scripts["far"])
    assert [each.relation.parts for each in statement.writes[0].inputs] == [(other, "people")]
    [key] = [r for r in found.records if getattr(r, "relationship_class", "") == "FOREIGN_KEY"]
    assert key.to_urn.segments == (other, "people")
    assert found.foreign_keys == {("people", "people", (("y", "a"), ("x", "b")))}
    assert (found.gaps - {"broken"}, "broken" in found.assets) == ({"calls"}, True)

    user = mysql.new_user(f"ALL ON {mysql.name}.*", f"ALL ON {other}.*")
    everything = scan(mysql_server.address(user=user), password=mysql_server.password)
    above = [a.urn.segments for a in everything.of(AssetRecord) if len(a.urn.segments) < 2]
    assert above == sorted([(), (mysql.name,), (other,)])


def test_what_an_account_may_not_see_is_a_gap(mysql):
    mysql.run("""
        CREATE TABLE t (a int, secret int); CREATE VIEW v AS SELECT a FROM t;
        CREATE PROCEDURE p() UPDATE t SET a = secret; INSERT INTO t VALUES (1, 2);
        CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = NEW.secret;
    """)
    user = mysql.new_user("SELECT (a) ON t", "SELECT ON v", "EXECUTE ON PROCEDURE p")
    found = mysql.scan(user)
    assert (found.gaps, found.of(ScriptRecord)) == ({"v"}, [])
    assert found.unread == {"v", "(routines)", "(routines)/procedure/p", "(triggers)", "(events)"}
    assert (found.columns("t"), found.assets["t"].columns_complete) == (["a"], False)
    assert sampled(mysql.connector(user))["t"].rows == [(1,)]


def test_grants_with_wildcards_and_partial_revokes():
    grants = Grants(
        [
            "GRANT EVENT ON *.* TO `u`@`%`",
            "REVOKE EVENT ON `pay`.* FROM `u`@`%`",
            r"GRANT SELECT, TRIGGER ON `shop\_%`.* TO `u`@`%`",
            "GRANT `reader`@`%` TO `u`@`%`",
        ]
    )
    assert [grants.has(name, "EVENT") for name in ("pay", "shop")] == [False, True]
    assert [grants.has(name, "TRIGGER") for name in ("shop_eu", "shopseu")] == [True, False]


def test_a_server_whose_names_have_no_case():
    with start_mysql("--lower-case-table-names=1") as server:
        shop = MySqlDatabase(server, server.create_database("Shop"))
        shop.run("""
            CREATE TABLE Orders (Pan text); CREATE TABLE Copies (pan text);
            CREATE PROCEDURE p() INSERT INTO SHOP.`COPIES` SELECT ORDERS.pan FROM Orders;
        """)
        found = shop.scan()
    assert found.assets["orders"].urn.segments == ("shop", "orders")
    [statement] = found.analysed(found.scripts["(routines)/procedure/p"])
    assert statement.writes[0].target.parts == ("shop", "copies")
    assert found.flows(found.scripts["(routines)/procedure/p"]) == {("orders.Pan", "copies.pan")}


def test_sampling(mysql):
    digits = " UNION ".join(f"SELECT {digit} AS d" for digit in range(10))
    mysql.run(f"""
        CREATE TABLE digits AS {digits};
        CREATE TABLE keyed (n int PRIMARY KEY) AS SELECT 1 + a.d + 10 * b.d + 100 * c.d AS n
            FROM digits a, digits b, digits c;
        CREATE TABLE bare AS SELECT n FROM keyed ORDER BY n;
        CREATE TABLE `o``%s` (t mediumtext, n bigint, b blob, d date, j json, g point);
        INSERT INTO `o``%s` VALUES
            (repeat('é', 20000), {CARD}, x'ff00', '2026-01-02', '[1]', NULL);
        CREATE VIEW v AS SELECT n FROM keyed;
    """)
    found = sampled(mysql.connector())
    assert_spread(found["keyed"], 1000)
    assert_spread(found["bare"], 1000)
    assert found["o`%s"].rows == [("é" * 10_000, int(CARD), b"\xff\0", "2026-01-02", "[1]", None)]
    assert "Views are not sampled" in found["v"].reason
    assert sampled(mysql.connector()) == found
    values = mysql.connector().column_values(mysql.scan().assets["keyed"], "n")
    assert list(values) == [*range(1, 1001)]
    totals = [
        (found[name].total > 100, found[name].total_is_estimate) for name in ("keyed", "bare")
    ]
    assert totals == [(True, True), (True, False)]
    mysql.run("CREATE VIEW endless AS SELECT a.n FROM keyed a, keyed b, keyed c, keyed d")
    tables = mysql.scan().assets
    [batch] = mysql.connector().batches(tables["o`%s"])
    assert batch["t"] == ("é" * 20_000,)
    stream = mysql.connector().batches(tables["endless"])
    assert next(stream)["n"]
    stream.close()


def test_aggregates_are_read_only_limited_and_quote_no_value(mysql, monkeypatch):
    mysql.run(f"""
        CREATE TABLE `t%` (`a%` int, pan text); INSERT INTO `t%` VALUES (1, '{CARD}'), (4, NULL);
        CREATE TABLE log (n int);
        CREATE FUNCTION writes() RETURNS int BEGIN INSERT INTO log VALUES (1); RETURN 1; END;
    """)
    table, measure = mysql.scan().assets["t%"], mysql.connector().aggregate
    assert measure(table, ["count(*)", "sum(`a%` % 3)"]) == (2, 2)
    for wrong in ("max(writes())", "max(extractvalue('<a/>', concat('~', pan)))", "1; SELECT 2"):
        with pytest.raises(ScanError, match="Cannot measure") as raised:
            measure(table, [wrong])
        assert CARD not in "".join(traceback.format_exception(raised.value))
    assert mysql.run("SELECT * FROM log") == []
    monkeypatch.setenv("HEADWATER_STATEMENT_TIMEOUT_SECONDS", "0.3")
    with closing(mysql.server.connect(mysql.name)) as other:
        other.cursor().execute("LOCK TABLES `t%` WRITE")
        with pytest.raises(ScanError, match="took over"):
            measure(table, ["count(*)"])


@pytest.mark.parametrize(
    ("rest", "password", "cause"),
    [
        ("", "wrong-é€", "refused the user name or the password"),
        ("absent", None, "has no database absent"),
        ("a/b", None, "should look like mysql://"),
        ("?local_infile=1", None, "has the parameter local_infile"),
        ("?ssl-mode=maybe", None, "must be one of"),
        ("?ssl-mode=VERIFY_IDENTITY", None, "Cannot connect.*(SSL|certificate)"),
        ("?ssl_ca=/no/such.pem", None, "certificate or key file"),
    ],
)
def test_a_failure_to_connect_names_its_cause(mysql_server, rest, password, cause):
    target = Target(mysql_server.address() + rest, password or mysql_server.password)
    with pytest.raises(ScanError, match=cause) as raised:
        MySqlConnector(target).test()
    assert target.password not in str(raised.value)


def test_a_port_that_is_closed_or_silent(monkeypatch):
    monkeypatch.setenv("HEADWATER_CONNECT_TIMEOUT_SECONDS", "1")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        connector = MySqlConnector(Target(f"mariadb://u@127.0.0.1:{ours.getsockname()[1]}/shop"))
        with pytest.raises(ScanError, match="Nothing is listening"):
            connector.test()
        ours.listen()
        with pytest.raises(ScanError, match="did not answer in 1 seconds"):
            connector.test()


def test_a_missing_driver_gets_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    with pytest.raises(ScanError, match=r"pip install.* 'pymysql\[rsa\]'$") as raised:
        Scanned(list(MySqlConnector(Target("mysql://u@db.invalid/shop")).scan()))
    assert sys.executable in str(raised.value)
