"""Whole scans, into Neo4j."""

import pytest

from headwater import lineage
from headwater_graph.model.records import SameAs
from headwater_graph.model.urn import Urn
from tests.connectors.bi.reading import calculated, data_source, write_workbook
from tests.connectors.pipelines.dbt.resolved import write
from tests.connectors.warehouses import bigquery_project, databricks_workspace
from tests.connectors.warehouses.snowflake_account import PASSWORD, QUERIES, SnowflakeAccount
from tests.support.s3_server import start_s3
from tests.support.site import stored_text, table, write_files
from tests.support.stand_in import Answer

SHOP = "snowflake://acme-prod/SHOP"
DBT = {
    "dbt_project.yml": "{name: shop, profile: shop}",
    "models/sources.yml": "{version: 2, sources: [{name: raw, tables: [{name: cards}]}]}",
    "models/payments.sql": "select id, pan as card_no from {{ source('raw', 'cards') }}",
}
CARDS_SHOWN = data_source(
    "class='snowflake' server='ACME-PROD.snowflakecomputing.com' dbname='shop' schema='MARTS'",
    "<relation connection='c' name='r' table='[MARTS].[REPORT]' type='table'/>",
    ["r.CARD"],
    calculated("c", "RIGHT([CARD], 4)", "Last four"),
)


@pytest.fixture(scope="module")
def lake():
    with start_s3("lake", {"in/cards.csv": b"id,number\n1,a\n"}) as endpoint:
        yield f"s3://id:secret@lake/in?endpoint_url={endpoint}"


@pytest.mark.parametrize("order", [1, -1])
def test_a_tableau_field_is_traced_through_a_view_and_dbt_to_s3(
    site, fakesnow, lake, tmp_path, order
):
    book = write_workbook(tmp_path, CARDS_SHOWN)
    with SnowflakeAccount(fakesnow) as account:
        account.ran("copy into copies from @raw.landing/old.csv credentials=(aws_secret_key='k3y')")

        def scan_tableau():
            site.scan(book)
            if order == 1:
                before = site.trace("Sales.Last four")
                assert (before.origins, before.gaps) == (set(), {("REPORT.CARD", "NOT_SCANNED")})

        scans = [
            scan_tableau,
            lambda: site.scan(f"{account.url()}&password={PASSWORD}"),
            lambda: site.scan(write(tmp_path / "dbt", DBT), runsIn=f"{SHOP}/MARTS"),
            lambda: site.scan(lake),
        ]
        for scan in scans[::order]:
            scan()

    trace = site.trace("Sales.Last four")
    assert trace.hops == {
        ("Sales.CARD", "Sales.Last four"),
        ("REPORT.CARD", "Sales.CARD"),
        ("PAYMENTS.CARD_NO", "REPORT.CARD"),
        ("CARDS.PAN", "PAYMENTS.CARD_NO"),
        ("csv.number", "CARDS.PAN"),
    }
    # The account has a procedure in Python, which may write anywhere.
    gaps = {("csv.number", "UNKNOWN_WRITER"), ("REPORT.CARD", "UNREADABLE_SQL")}
    assert (trace.origins, trace.gaps) == ({"csv.number"}, gaps)
    details = site.query('{ trace(name: "Sales.Last four") { gaps { detail } } }')["gaps"]
    assert "SEND" in str(details), details
    loaded = site.relationships("s3://lake/in/old.csv", "direction: DOWNSTREAM")
    assert {(edge["class"], edge["method"]) for edge in loaded} == {
        ("LINEAGE", "LOG_OBSERVED"),
        ("USAGE", "LOG_OBSERVED"),
    }
    assert not any('"CARDS"' in query for query in account.queries), "it sampled unasked"
    stored = stored_text(site.database)
    assert PASSWORD not in stored and "k3y" not in stored


def test_a_stage_in_a_script_of_another_source_leads_to_its_bucket(site, tmp_path):
    stage = SameAs(Urn.parse(f"{SHOP}/RAW/@LANDING"), Urn.parse("s3://lake/in"))
    site.report("account", [table(f"{SHOP}/MARTS/FRESH", "ID"), stage])
    script = write_files(tmp_path, unload="copy into @raw.landing/out.csv from marts.fresh")
    site.scan(script, runsIn=SHOP)

    [edge] = site.trace(f"{SHOP}/MARTS/FRESH", direction="DOWNSTREAM").edges
    assert edge["to"]["urn"] == "s3://lake/in/out.csv"


@pytest.mark.parametrize("platform", ["snowflake", "databricks", "bigquery"])
def test_a_failure_half_way_retires_nothing(site, fakesnow, platform):
    if platform == "snowflake":
        service, path = SnowflakeAccount(fakesnow), QUERIES
        url = f"{service.url()}&password={PASSWORD}"
    elif platform == "databricks":
        service, path = databricks_workspace.DatabricksWorkspace(), ".*/tables"
        url = service.url(account=f"token:{databricks_workspace.TOKEN}")
    else:
        service, path = bigquery_project.BigQueryProject(), ".*/queries"
        url = f"{service.url()}&token={bigquery_project.TOKEN}"
    with service:
        assert site.scan(url)["counts"]["relationships"]
        before = site.graph()
        service.interrupt(path, Answer({"message": "Internal error"}, 500), after=4, times=None)
        site.scan(url, expect="FAILED")

    assert site.graph() == before


def test_each_databricks_workspace_has_a_dbfs_of_its_own(site, tmp_path):
    write = "INSERT OVERWRITE DIRECTORY 'dbfs:/tmp/x' USING parquet SELECT pan FROM sales.orders"
    read = "CREATE TABLE sales.copies AS SELECT pan FROM parquet.`/tmp/x`"
    for host, scripts in {"a": {"w": write, "r": read}, "b": {"r": read}}.items():
        folder = write_files(tmp_path / host, **scripts)
        site.scan(str(folder), name=host, runsIn=f"databricks://{host}.example.com/shop")

    def upstream(host):
        query = "query($n: String!) { trace(name: $n) { assets { urn } } }"
        found = site.query(query, n=f"databricks://{host}.example.com/shop/sales/copies")
        return {asset["urn"] for asset in found["assets"]}

    orders = "databricks://a.example.com/shop/sales/orders"
    assert upstream("a") == {"dbfs://a.example.com/tmp/x", orders}
    assert upstream("b") == {"dbfs://b.example.com/tmp/x"}

    # Events name no workspace.
    cards, unplaced = Urn.parse("s3://lake/cards"), Urn.parse("dbfs:///tmp/x")
    site.report("events", [lineage(cards, unplaced)])
    site.add_alias("dbfs:///", "dbfs://b.example.com/")
    assert upstream("b") == {"dbfs://b.example.com/tmp/x", str(cards)}
