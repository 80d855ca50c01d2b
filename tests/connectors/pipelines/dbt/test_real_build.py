"""A project before and after the real dbt has built it in DuckDB."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from headwater_connectors.kit.base import Target
from headwater_connectors.pipelines.dbt import DbtConnector
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength, RelationshipClass
from tests.connectors.pipelines.dbt.resolved import Resolved, is_dbts, write
from tests.connectors.pipelines.dbt.shop import SHOP
from tests.connectors.scanned import scan
from tests.support.programs import REPOSITORY

BUILD = """
from dbt.cli.main import dbtRunner
for command in ("deps", "build", "docs generate"):
    assert dbtRunner().invoke(command.split()).success
"""
TABLES = {
    ("countries.csv", "countries"),
    ("orders", "stg_orders"),
    ("refunds.csv", "stg_refunds"),
    ("stg_orders", "paid"),
    ("paid", "recent"),
    ("recent", "payments_fact"),
    ("payments_fact", "audit"),
    ("stg_orders", "totals"),
    ("rates", "totals"),
    ("contacts", "customers_v1"),
    ("contacts", "customers_v2"),
    ("customers_v1", "mailing"),
    ("customers_v2", "mailing"),
    ("stg_orders", "cards"),
    ("totals", "scores"),
    ("orders", "order_history"),
    ("totals", "revenue"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("shop"), SHOP)
    with closing(duckdb.connect(folder / "crm.duckdb")) as crm:
        crm.execute("CREATE TABLE contacts AS SELECT 7 AS id, 'a@example.com' AS email")
    with closing(duckdb.connect(folder / "shop.duckdb")) as shop:
        shop.execute("""
            CREATE SCHEMA raw;
            CREATE TABLE raw.audit (card text);
            CREATE TABLE raw.orders AS SELECT 1 AS id, 7 AS customer_id, 'x' AS card_no,
                'card' AS method, 250 AS cents, TIMESTAMP '2026-01-01' AS updated_at""")
    python = REPOSITORY / ".tools/dbt/bin/python"
    assert python.exists(), "The tests need dbt: `make tools` installs it."
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "DO_NOT_TRACK": "1"}
    done = subprocess.run(
        [python, "-c", BUILD], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture
def copy(built, tmp_path):
    return Path(shutil.copytree(built, tmp_path / "shop"))


@pytest.fixture(scope="module")
def compiled(built):
    return Resolved(built)


def test_what_dbt_built(built, compiled):
    assert compiled.tables == TABLES
    assert compiled.gaps.keys() == {"scores", "revenue"}
    assert (compiled.scanned.warnings, compiled.warnings) == ("", [])
    assert compiled.columns >= {
        ("orders.card_no", "stg_orders.card_no"),
        ("stg_orders.card_no", "paid.card_no"),
        ("paid.card_no", "recent.pan"),
        ("recent.pan", "payments_fact.pan"),
        ("payments_fact.pan", "audit.card"),
        ("orders.updated_at", "order_history.dbt_valid_from"),
        ("countries.csv.Country Name", "countries.country name"),
        ("refunds.csv.reason", "stg_refunds.reason"),
    }
    assert compiled.pairs(RelationshipClass.FOREIGN_KEY) == {
        ("payments_fact", "customers_v2"),
        ("payments_fact.customer_id", "customers_v2.id"),
        ("cards", "customers_v1"),
        ("cards.customer_id", "customers_v1.id"),
    }
    assert compiled.pairs(RelationshipClass.REFERENCE) >= {
        ("source_unique_raw_orders_id", "orders"),
        ("source_unique_raw_orders_id", "orders.id"),
        ("no_negative_totals", "totals"),
    }
    assets = compiled.assets
    payments = assets["payments_fact"]
    assert (payments.native_type, payments.strength) == (
        "dbt incremental",
        ClaimStrength.TOOL_CATALOG,
    )
    assert payments.owner == "Finance <finance@example.com>"
    assert payments.description == "One row for each paid order."
    assert assets["cards"].owner == "risk@example.com"
    assert (assets["revenue"].kind, assets["revenue"].owner) == (AssetKind.DASHBOARD, "Sales")
    assert assets["contacts"].urn.database == Urn.of_database_file("duckdb", built / "crm.duckdb")


@pytest.mark.parametrize("inside", ["target", "target/manifest.json", "dbt_project.yml"])
def test_every_address_of_a_project_gives_the_same(built, inside):
    records, alone = scan(built / inside).records, list(DbtConnector(Target(str(built))).scan())
    assert records[-len(alone) :] == alone
    assert not any(map(is_dbts, records[: -len(alone)]))


def test_reading_the_files_agrees_with_dbt(copy):
    compiled = Resolved(copy)
    shutil.rmtree(copy / "target")
    shutil.rmtree(copy / "dbt_packages")
    static = Resolved(copy)
    for relationship_class in ("LINEAGE", "FOREIGN_KEY", "REFERENCE"):
        ours, dbts = (
            {
                (edge.from_urn, edge.to_urn)
                for edge in each.edges(RelationshipClass(relationship_class))
            }
            for each in (static, compiled)
        )
        assert ours == dbts
    assert {a.urn for a in static.assets.values()} == {a.urn for a in compiled.assets.values()}
    assert static.gaps.keys() == {"scores", "revenue"}
    for table in ("countries", "totals", "order_history"):
        assert static.columns_of(table) == compiled.columns_of(table)


def test_times_alone_change_no_edge(copy, compiled):
    for name in SHOP:
        (copy / name).touch()
    touched = Resolved(copy)
    assert (touched.tables, touched.columns) == (compiled.tables, compiled.columns)
    for kind in (RelationshipClass.REFERENCE, RelationshipClass.FOREIGN_KEY):
        assert touched.pairs(kind) == compiled.pairs(kind)
    assert touched.scanned.warnings == ""


def test_edited_new_and_deleted_files_are_believed(copy):
    recent = SHOP["models/recent.sql"].replace("card_no as pan", "method as pan")
    extra = "select * from {{ ref('cards') }}"
    write(copy, {"models/recent.sql": recent, "models/staging/extra.sql": extra})
    (copy / "models/mailing.sql").unlink()
    (copy / "tests/no_negative_totals.sql").unlink()
    edited = Resolved(copy)
    assert ("paid.method", "recent.pan") in edited.columns
    assert ("paid.card_no", "recent.pan") not in edited.columns
    assert ("recent.pan", "payments_fact.pan") in edited.columns
    assert edited.assets["extra"].urn.segments == ("shop", "main_staging", "extra")
    assert edited.columns_of("extra") == ("customer_id", "card")
    assert edited.tables == {pair for pair in TABLES if pair[1] != "mailing"} | {("cards", "extra")}
    assert not edited.assets.keys() & {"mailing", "no_negative_totals"}
    assert "read from their files: extra, recent." in edited.scanned.warnings


def test_an_edited_macro_source_or_alias_reaches_the_models_that_use_it(copy):
    macros = SHOP["money/macros/units.sql"].replace("{{ column }} / 100", "id")
    schema = SHOP["models/schema.yml"].replace(
        "{name: contacts}", "{name: contacts, identifier: leads}"
    )
    totals = "{{ config(alias='sums') }}" + SHOP["models/totals.sql"]
    write(copy, {"dbt_packages/money/macros/units.sql": macros, "models/schema.yml": schema})
    edited = Resolved(write(copy, {"models/totals.sql": totals}))
    assert {start for start, end in edited.columns if end == "stg_orders.amount"} == {"orders.id"}
    assert edited.into("customers_v1") == {
        ("leads.id", "customers_v1.id"),
        ("leads.email", "customers_v1.email"),
    }
    assert ("sums", "scores") in edited.tables
    assert not [pair for pair in edited.tables if {"contacts", "totals"} & set(pair)]


def test_a_catalog_from_before_the_last_build_does_not_speak_for_a_changed_model(copy):
    catalog = copy / "target/catalog.json"
    old = json.loads(catalog.read_text().replace('"card"', '"dropped"'))
    old["metadata"]["generated_at"] = "2020-01-01T00:00:00Z"
    catalog.write_text(json.dumps(old))
    assert Resolved(copy).columns_of("cards") == ("customer_id", "dropped")
    later = catalog.stat().st_mtime + 1
    os.utime(copy / "models/cards.sql", (later, later))
    assert Resolved(copy).columns_of("cards") == ("customer_id", "card")


def test_the_watched_paths_leave_out_what_dbt_keeps_writing(built):
    watched = DbtConnector(Target(str(built))).watched_paths()

    def is_watched(name):
        return any((built / name).is_relative_to(path) for path in watched)

    assert all(map(is_watched, ["models/new.sql", "target/catalog.json", "dbt_project.yml"]))
    assert not any(map(is_watched, ["shop.duckdb", "logs/dbt.log", "target/run_results.json"]))


def test_dbt_and_duckdb_meet_and_an_edit_retires_an_edge(site, copy):
    for target in (copy, copy / "shop.duckdb", copy / "crm.duckdb"):
        site.scan(target)
    trace = site.trace("payments_fact.pan")
    assert trace.assets == ["recent.pan", "paid.card_no", "stg_orders.card_no", "orders.card_no"]
    assert (trace.origins, trace.gaps) == ({"orders.card_no"}, set())
    assert site.trace("mailing.email_hash").origins == {"contacts.email"}
    live = {asset.urn for asset in scan(copy / "shop.duckdb").assets.values()}
    ours = Resolved(copy).assets.values()
    assert {a.urn.name for a in ours if a.urn not in live and a.kind is AssetKind.TABLE} == {
        "contacts"
    }
    assert site.asset("payments_fact", "owner nativeType")["owner"].startswith("Finance")

    write(
        copy,
        {"models/cards.sql": "select 1 as customer_id, email as card from {{ ref('mailing') }}"},
    )
    site.scan(copy)
    assert site.trace("cards.card").origins == {"contacts.email"}

    before, manifest = site.graph(), copy / "target/manifest.json"
    manifest.write_bytes(manifest.read_bytes()[:5000])
    assert "manifest.json is cut off" in site.scan(copy, expect="FAILED")["error"]
    assert site.graph() == before
