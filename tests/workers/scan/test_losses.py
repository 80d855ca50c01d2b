"""Absence is not deletion: what a scan keeps, for how long, and what it follows at once."""

import shutil

import boto3
import pytest

from headwater_graph.model.records import AssetRecord, SameAs, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind
from tests.connectors.bi.tableau_site import CONTENT, Server
from tests.connectors.collaboration.tools import Confluence, Jira, Slack
from tests.support.s3_server import start_s3
from tests.support.site import ListedRecords, stored_text, table, write_files
from tests.support.stand_in import StandIn
from tests.support.unattended import freshness, let_pass, tick, unattended

DB = "postgres://db/shop"
ROWS = "".join(f"{n},none\n" for n in range(9))
CARDS = f"id,note\n{ROWS}9,4111111111111111\n10,5500005555555559\n"
LOAD = "CREATE VIEW first AS SELECT a FROM t;\nCREATE VIEW second AS SELECT a FROM first;\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def exposed(site):
    places = site.query('{ exposure(label: "CARD_NUMBER") { places { asset { urn } } } }')["places"]
    return {place["asset"]["urn"].rpartition("/")[2] for place in places}


def test_a_share_that_is_briefly_empty_loses_nothing(site, tmp_path, run):
    files = {"top.csv": CARDS, "in/a.csv": CARDS, "in/b.csv": "x\n1\n", "etl/load.sql": LOAD}
    files["etl/table.sql"] = "CREATE TABLE t (a text)"
    share = write(tmp_path / "share", files)
    site.scan(share, name="share", runsIn=DB)
    before = site.graph(), exposed(site)
    assert before[1] == {"top.csv#note", "a.csv#note"}

    share.rename(tmp_path / "away")
    share.mkdir()
    assert unattended(site) == {"share": "EMPTIED"}
    assert f"{share} is empty or gone, and held 5 objects." in run("sources")
    case = site.query('mutation { createCase(title: "Leak") { id } }')["id"]
    for form in ("HTML", "MARKDOWN", "CSV"):
        export = f'mutation {{ exportCase(caseId: "{case}", format: {form}) {{ content }} }}'
        assert "is empty or gone, and held 5 objects" in site.query(export)["content"]
    assert "That source is stale" in run("trace second.a")
    assert "That source is stale" in site.query('{ card(name: "second") { markdown } }')["markdown"]
    assert "(stale: " in run("impact drop-column first.a")
    assert (site.graph(), exposed(site)) == before
    # A job that writes into the bare mount point does not end it.
    write(share, {"stray.csv": "x\n2\n"})
    assert unattended(site) == {"in": "EMPTIED", "etl": "EMPTIED", "share": "SHRUNK"}
    run_again = 'mutation { rescan(source: "share", keepMissing: true) { id } }'
    assert site.wait(site.query(run_again)["id"])["counts"]["retired"] == 0

    shutil.rmtree(share)
    (tmp_path / "away").rename(share)
    assert unattended(site) == {}
    assert (site.graph(), exposed(site)) == before

    # What people do to a folder every day is followed at once.
    (share / "in/b.csv").unlink()
    (share / "in").rename(share / "Renamed")
    write(share, {"top.csv": "id,note\n1,****1111", "etl/load.sql": LOAD.splitlines()[0]})
    assert unattended(site) == {}
    assert (exposed(site), site.asset("second")) == ({"a.csv#note"}, None)
    assert site.asset(f"file://{share}/in/a.csv") is None


def test_a_new_file_of_the_same_name_is_not_the_lost_ones_moved(site, tmp_path):
    days = {f"day{n}/export.csv": CARDS + f"{n + 11},none\n" for n in range(3)}
    share = write(tmp_path / "share", days | {"twin/export.csv": days["day0/export.csv"]})
    site.scan(share)
    shutil.rmtree(share)
    # The nightly job writes into the bare mount point.
    write(share, {"day3/export.csv": CARDS})
    assert unattended(site).keys() == {"day0", "day1", "day2", "twin"}
    write(share, {"archive/export.csv": days["day0/export.csv"]})
    assert unattended(site).keys() == {"day1", "day2", "twin"}


def test_a_dataset_that_is_emptied_is_a_lost_folder(site, tmp_path):
    parts = {f"sales/day={n}/part-00000.csv": CARDS for n in range(2)}
    site.scan(write(tmp_path, parts | {"top.csv": "x\n1\n"}))
    shutil.rmtree(tmp_path / "sales")
    assert (unattended(site), exposed(site)) == ({"sales": "EMPTIED"}, {"sales#note"})


def test_a_loss_ends_after_its_hours_or_when_it_is_accepted(site, tmp_path, run):
    names = ("old/a.csv", "later/b.csv", "accepted/c.csv", "asked/d.csv", "stays.csv")
    site.scan(write(tmp_path, dict.fromkeys(names, CARDS)), name="share")
    (tmp_path / "old/a.csv").unlink()
    assert unattended(site) == {"old": "EMPTIED"}
    for name in ("later", "accepted"):
        shutil.rmtree(tmp_path / name)
    assert unattended(site, minutes=23 * 60).keys() == {"old", "later", "accepted"}

    shutil.rmtree(tmp_path / "asked")
    run(f"sources accept share {tmp_path}/accepted")
    assert exposed(site) == {f"{name}.csv#note" for name in ("a", "b", "d", "stays")}
    assert unattended(site, minutes=61).keys() == {"later", "asked"}
    assert "a.csv#note" not in exposed(site)

    site.scan(tmp_path, name="share")
    assert (exposed(site), freshness(site)["stale"]) == ({"stays.csv#note"}, False)
    refusal = site.error('mutation { acceptLoss(source: "share") { id } }')
    assert "nothing to accept" in refusal["message"]
    site.remove_source("share")
    assert "notes" not in stored_text(site.database)


def test_a_file_that_is_cut_off_keeps_what_it_held(site, tmp_path, run):
    import pyarrow.parquet

    files = {"zero.csv": CARDS, "half.csv": CARDS, "header.csv": CARDS, "load.sql": LOAD}
    files["zero.sql"] = "CREATE VIEW third AS SELECT a FROM second"
    write(tmp_path, files)
    pyarrow.parquet.write_table(pyarrow.table({"n": [1]}), tmp_path / "p.parquet")
    site.scan(tmp_path, name="share", runsIn=DB)
    before = site.graph(), exposed(site)

    cut = {"zero.csv": "", "zero.sql": "", "half.csv": CARDS[:40], "load.sql": LOAD[:60]}
    write(tmp_path, cut | {"header.csv": "id,note\n"})
    lost = dict.fromkeys(cut, "CUT_OFF") | {"header.csv": "NO_ROWS"}
    assert unattended(site) == lost
    write(tmp_path, {"zero.csv": CARDS[:5]})
    assert unattended(site) == lost
    assert (site.graph(), exposed(site)) == before

    # It is whole again, and no longer has its second view.
    write(tmp_path, {"load.sql": LOAD.splitlines(keepends=True)[0]})
    assert "load.sql" not in unattended(site) and not site.asset("second", "scanned")["scanned"]
    run("sources accept share")
    assert (unattended(site), exposed(site), site.asset("third")) == ({}, set(), None)

    write(tmp_path, {"p.parquet": ""})
    tick(site)
    assert "could not read 1 place" in freshness(site)["reason"]
    assert site.asset(f"file://{tmp_path}/p.parquet#n")


def test_declarations_that_are_cut_off_are_kept_and_a_deleted_row_is_not(site, tmp_path):
    rows = ["from,to\n", *(f"crm://acme/people,app://tool{n}/contacts\n" for n in range(3))]
    file = write(tmp_path, {"edges.csv": "".join(rows)}) / "edges.csv"
    site.scan(file)
    before = site.graph()
    for length in (len("".join(rows[:3])) - 5, 0):
        file.write_text("".join(rows)[:length])
        tick(site)
        assert site.graph() == before and freshness(site)["stale"]
    file.write_text("".join(rows[:3]))
    assert (unattended(site), site.asset("app://tool2/contacts")) == ({}, None)


def test_a_scheduled_database_follows_a_dropped_table_but_not_a_lost_schema(site, postgres_server):
    database = postgres_server.create_database()
    many = "".join(f"CREATE TABLE many.t{n} (a int);" for n in range(7))
    postgres_server.execute(
        database,
        f"""CREATE SCHEMA mart; CREATE SCHEMA many; {many}
        CREATE TABLE mart.people (id int PRIMARY KEY); CREATE TABLE scratch (a int);
        CREATE FUNCTION mart.f() RETURNS void LANGUAGE sql
            AS 'INSERT INTO many.t0 SELECT id FROM mart.people';
        CREATE TABLE orders (buyer int REFERENCES mart.people, note text);
        INSERT INTO orders (note) VALUES ('4111111111111111')""",
    )
    site.scan(postgres_server.url(database), everyMinutes=1)
    postgres_server.execute(database, "DROP TABLE scratch, many.t6")
    assert (unattended(site), site.asset("scratch")) == ({}, None)
    before = site.graph()

    postgres_server.execute(
        database,
        """DROP SCHEMA mart CASCADE; TRUNCATE orders;
        DROP TABLE many.t1, many.t2, many.t3, many.t4, many.t5""",
    )
    assert unattended(site) == {"mart": "EMPTIED", "many": "SHRUNK", "orders": "NO_ROWS"}
    assert (site.graph(), exposed(site)) == (before, {"orders#note"})


def test_a_tableau_account_that_loses_sight_of_things(site):
    with Server() as server:
        address = server.address("tableau", "name:s3cret", "/acme")
        site.scan(address, everyMinutes=1)
        before = site.graph()
        server.content = CONTENT | {"workbooks": CONTENT["workbooks"][1:]}
        assert (unattended(site), site.graph()) == ({"Book%200": "GONE"}, before)
        # Who asks for a scan cannot tell an empty site from a lost grant either.
        server.content = {}
        assert site.scan(address)["counts"]["retired"] == 0
        assert (freshness(site)["stale"], site.graph()) == (True, before)
        server.content = CONTENT | {"workbooks": CONTENT["workbooks"][1:]}
        [warning] = site.scan(address)["warnings"]
        assert "Book 0 is retired: it was deleted, or is hidden" in warning


def test_a_jira_account_that_loses_sight_of_things(site):
    with StandIn() as service:
        jira = Jira(service)
        site.scan(jira.address(), everyMinutes=1)
        before = site.graph(), exposed(site)
        del jira.texts[2], jira.titles[2]
        assert unattended(site) == {"OPS-3": "GONE"}
        jira.projects.clear()
        assert set(unattended(site).values()) == {"EMPTIED"}
        assert (site.graph(), exposed(site)) == before


@pytest.mark.parametrize("kind", [Confluence, Slack])
def test_an_account_that_is_shown_no_posts(site, kind):
    with StandIn() as service:
        tool = kind(service)
        site.scan(tool.address(), everyMinutes=1)
        before = exposed(site)
        tool.texts.clear()
        tool.titles.clear()
        assert set(unattended(site).values()) == {"EMPTIED"}
        assert exposed(site) == before and "cards.csv#pan" in before


def test_a_bucket_that_loses_a_prefix_and_has_an_object_emptied(site):
    objects = dict.fromkeys(("in/a.csv", "in/b.csv", "top.csv"), CARDS.encode())
    with start_s3("exports", objects) as url:
        site.scan(f"s3://id:s@exports?endpoint_url={url}", everyMinutes=1)
        before = site.graph(), exposed(site)
        account = {"aws_access_key_id": "id", "aws_secret_access_key": "s"}
        client = boto3.client("s3", "us-east-1", endpoint_url=url, **account)
        for key in ("in/a.csv", "in/b.csv"):
            client.delete_object(Bucket="exports", Key=key)
        client.put_object(Bucket="exports", Key="top.csv", Body=b"")
        assert unattended(site) == {"in": "EMPTIED", "top.csv": "NO_ROWS"}
        assert (site.graph(), exposed(site)) == before
        client.delete_object(Bucket="exports", Key="top.csv")
        assert set(unattended(site).values()) == {"EMPTIED"}
        assert (site.graph(), exposed(site)) == before


def test_a_mysql_account_that_loses_a_grant(site, mysql_server):
    name = mysql_server.create_database()
    mysql_server.execute(
        name,
        f"""CREATE TABLE kept (a int); CREATE TABLE hidden (note text);
        INSERT INTO hidden VALUES ('4111111111111111');
        CREATE USER {name} IDENTIFIED BY '{mysql_server.password}';
        GRANT SELECT ON kept TO {name}; GRANT SELECT ON hidden TO {name}""",
    )
    site.scan(mysql_server.url(name, name), everyMinutes=1)
    before = site.graph()
    mysql_server.execute(name, f"REVOKE SELECT ON hidden FROM {name}")
    assert unattended(site) == {"hidden": "GONE"}
    assert (site.graph(), exposed(site)) == (before, {"hidden#note"})


def test_a_billed_source_is_not_scanned_to_end_a_loss(site, monkeypatch):
    monkeypatch.setattr(ListedRecords, "hides_objects", True)
    schema = AssetRecord(Urn.parse(f"{DB}/mart"), AssetKind.SCHEMA)
    site.report("house", [schema, table(f"{DB}/mart/t", "a")], billed=True)
    site.report("house", [schema])
    let_pass(site, 25 * 60)
    tick(site)
    assert "until its first scan after" in freshness(site)["reason"] and site.asset("t")
    site.report("house", [schema])
    assert (site.asset("t"), freshness(site)["stale"]) == (None, False)


@pytest.mark.parametrize("name", [f"{DB}/far/t", "snowflake://acme/SHOP/RAW/@LANDING"])
def test_an_alias_follows_a_link_that_is_pointed_elsewhere(site, tmp_path, name):
    link, local = Urn.parse(name), table(f"{DB}/public/v", "a")
    below = "" if "far" in name else "/cards.csv"
    (tmp_path / "edges.csv").write_text(f"from,to\n{name}{below},{local.urn}\n")
    site.scan(tmp_path / "edges.csv")

    def feeds(*records):
        site.report("server", [local, *records])
        return [edge["from"]["urn"].removesuffix(below) for edge in site.trace("v").edges]

    for place in ("s3://old/in", "s3://new/in"):
        assert feeds(SameAs(link, Urn.parse(place))) == [place]
    assert feeds(Unread(link.database, "The links were not read.")) == ["s3://new/in"]
    assert feeds() == [str(link)]


PROJECT = {
    "dbt_project.yml": "name: shop\n",
    "models/paid.sql": "select id, note from {{ ref('orders') }}\n",
    "models/orders.sql": "select id, note from raw.orders\n",
    "seeds/testers.csv": CARDS,
}


@pytest.mark.parametrize("at", ["", "analytics/"])
def test_a_folder_that_gains_a_dbt_project_reads_both(site, tmp_path, at):
    write_files(tmp_path / "etl", load=LOAD)
    site.scan(tmp_path, runsIn=f"{DB}/public")
    write(tmp_path, {f"{at}{name}": text for name, text in PROJECT.items()})
    write(tmp_path, {"out.csv": CARDS})
    assert unattended(site) == {}
    assert site.trace("paid.note").assets == ["orders.note", "orders.note"]
    assert site.trace("second.a").assets == ["first.a", "t.a"]
    assert exposed(site) == {"out.csv#note", "testers.csv#note", "testers#note"}
    before = site.graph()

    write(tmp_path, {f"{at}models/orders.sql": ""})
    assert (unattended(site), site.graph()) == ({"orders.sql": "CUT_OFF"}, before)
    if at:
        shutil.rmtree(tmp_path / at)
        assert (unattended(site).keys(), site.graph()) == ({"analytics", "shop"}, before)
        write(tmp_path / at, PROJECT | {"dbt_project.yml": "name: [shop, unclosed\n"})
        tick(site)
        assert "could not read 1 place" in freshness(site)["reason"] and site.graph() == before


def test_a_readme_that_is_left_does_not_prove_a_folder_whole(site, tmp_path):
    write(tmp_path, {"a.csv": CARDS, "README": "Exports.", ".gitkeep": ""})
    site.scan(tmp_path)
    (tmp_path / "a.csv").unlink()
    assert (unattended(site), exposed(site)) == ({tmp_path.name: "EMPTIED"}, {"a.csv#note"})
