"""The coverage ledger, and reading every row."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from headwater_connectors.kit.base import Sample, ScanError
from headwater_graph.model.profiles import ColumnProfile, Extent
from headwater_graph.model.records import ProfileRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Examination
from headwater_graph.store import jobs
from headwater_workers.job_run import JobRun
from tests.connectors.conftest import PostgresDatabase
from tests.support.site import ListedRecords, table, write_files

CARD = "4539148803436467"
LEDGER = """query($name: String, $how: Examination, $first: Int! = 100, $after: String) {
  coverage(name: $name) {
    summary counts { examination count } reasons { examination reason count }
    entries(examination: $how, first: $first, after: $after) {
      totalCount pageInfo { hasNextPage endCursor }
      nodes { asset { urn name } examination rowsExamined rows rowsEstimated reason examinedAt }
} } }"""
CARDS = """{ exposure(label: "CARD_NUMBER") {
  places { asset { name } detection { matches valuesExamined } }
  gaps { asset { name } reason beyond { name } } } }"""


def ledger(site, name=None):
    nodes = site.query(LEDGER, name=name)["entries"]["nodes"]
    return {each["asset"]["name"]: each for each in nodes}


def extents(site, name=None):
    return {
        name: (each["examination"], each["rowsExamined"], each["rows"])
        for name, each in ledger(site, name).items()
    }


def cards(site):
    places = site.query(CARDS)["places"]
    return {each["asset"]["name"]: tuple(each["detection"].values()) for each in places}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A card in one of 300 rows, and another far into a long value. A sample has 20 rows."""
    monkeypatch.setenv("HEADWATER_SAMPLE_ROWS", "20")

    def run(sql):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            connection.executescript(sql)

    run(f"""
        CREATE TABLE tickets AS
            WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT 300)
            SELECT n, iif(n = 150, 'paid by card {CARD}', 'thanks') AS note FROM s;
        CREATE TABLE letters AS SELECT 'my card is {CARD}' AS body;
        UPDATE letters SET body = '{"dear sir " * 2000}' || body;
        CREATE TABLE small AS SELECT 1 AS a; CREATE TABLE empty (a);
        CREATE VIEW shown AS SELECT a FROM small;
    """)
    run.path = tmp_path / "shop.db"
    return run


def test_what_a_full_scan_found_outlasts_samples_until_every_row_is_read_again(site, run, shop):
    site.scan(shop.path, name="shop")
    sampled = {
        "tickets": ("SAMPLED", 20, 300),
        "letters": ("SAMPLED", 1, 1),
        "small": ("WHOLE", 1, 1),
        "empty": ("WHOLE", 0, 0),
        "shown": ("NAMES_ONLY", None, None),
    }
    assert (extents(site), cards(site)) == (sampled, {})
    assert "long values" in ledger(site)["letters"]["reason"]
    assert "3 of 5 tables and files were not examined whole" in run("exposure CARD_NUMBER")
    assert "(2 only sampled, 1 judged by names only)" in run("trace small.a")

    run("scan shop --full")
    whole = sampled | {"tickets": ("WHOLE", 300, 300), "letters": ("WHOLE", 1, 1)}
    found = {"note": (1, 300), "body": (1, 1)}
    assert (extents(site), cards(site)) == (whole, found)

    shop("INSERT INTO tickets VALUES (301, 'new')")
    for _ in range(2):
        site.scan(shop.path, name="shop")
        assert (extents(site)["tickets"], cards(site)) == (("SAMPLED", 20, 301), found)
    assert "keeps the labels" in ledger(site)["tickets"]["reason"]
    site.scan(shop.path, name="shop", sample=False)
    assert {each[0] for each in extents(site).values()} == {"NAMES_ONLY"}
    assert cards(site) == found

    shop("UPDATE tickets SET note = 'removed' WHERE n = 150")
    run("sources edit shop --full --sample")
    run("scan shop")
    assert (extents(site)["tickets"], cards(site)) == (("WHOLE", 301, 301), {"body": (1, 1)})
    assert (
        "off"
        in site.error(
            "mutation($i: ScanInput!) { scan(input: $i) { id } }",
            i={"target": str(shop.path), "full": True, "sample": False},
        )["message"]
    )


def test_a_billed_source_is_read_in_full_only_when_asked_and_a_cancel_keeps_nothing(
    site, run, shop, monkeypatch, tmp_path
):
    project = tmp_path / "headwater.yml"
    project.write_text(f"sources:\n  shop: {{target: {shop.path}, full: true, billed: true}}\n")
    run(f"apply {project}")
    run("scan shop")
    assert site.query("{ sources { full } }") == [{"full": True}]
    assert {each[0] for each in extents(site).values()} == {"NAMES_ONLY"}

    advance, progress = JobRun.advance, []

    def cancel_while_reading(self, steps=1):
        if self.progress.phase == "Reading every row" and steps:
            progress.append((steps, self.progress.total))
            jobs.request_cancel(site.database, self.job.id)
            self.met_outage()
        advance(self, steps)

    with monkeypatch.context() as patched:
        patched.setattr(JobRun, "advance", cancel_while_reading)
        site.scan(shop.path, "CANCELLED", name="shop", full=True)
    assert (progress, cards(site)) == ([(1, 301)], {})
    run("scan shop --full")
    assert extents(site)["tickets"] == ("WHOLE", 300, 300)


def test_a_users_own_connector_is_whole_only_after_a_full_scan(site, monkeypatch):
    def sample(self, assets, rows):
        return (Sample(each.urn, ("note",), [("hello",)]) for each in assets)

    def column_values(self, asset, column):
        if column == "secret":
            raise ScanError("No grant.")
        yield from ["hello", f"card {CARD}"]
        if asset.urn.name == "broken":
            raise ValueError(CARD)

    monkeypatch.setattr(ListedRecords, "sample", sample)
    monkeypatch.setattr(ListedRecords, "column_values", column_values)
    tables = [table(f"postgres://h/d/s/{name}", "note") for name in ("broken", "sound")]
    tables.append(table("postgres://h/d/s/partly", "note", "secret"))
    site.report("own", tables)
    assert set(extents(site).values()) == {("SAMPLED", 1, None)}

    job = site.report("own", tables, full=True)
    assert extents(site) == {
        "broken": ("SAMPLED", 1, None),
        "partly": ("SAMPLED", 2, 2),
        "sound": ("WHOLE", 2, 2),
    }
    assert "columns could not be read" in ledger(site)["partly"]["reason"]
    [warning] = job["warnings"]
    assert "broken was not examined whole" in warning
    assert CARD not in warning


def test_postgres_grants_estimates_and_a_failure_after_a_whole_read(
    site, postgres_server, monkeypatch
):
    monkeypatch.setenv("HEADWATER_SAMPLE_ROWS", "20")
    server = postgres_server
    postgres = PostgresDatabase(server, server.create_database())
    user = postgres.new_user()
    postgres.run(f"""
        CREATE TABLE big AS SELECT n, CASE n WHEN 7777 THEN 'card {CARD}' ELSE 'fine' END AS note,
            CASE WHEN n > 1 THEN date '2026-01-01' END AS day FROM generate_series(1, 20000) n;
        CREATE TABLE partly AS SELECT n AS a, n AS b FROM generate_series(1, 50) n;
        CREATE TABLE denied (a int); ANALYZE big;
        GRANT SELECT ON big TO {user}; GRANT SELECT (a) ON partly TO {user};
    """)
    url = f"postgresql://{user}@{server.host}:{server.port}/{postgres.name}"
    site.scan(url, password=server.password)
    big = ledger(site)["big"]
    assert (big["examination"], big["rows"], big["rowsEstimated"]) == ("SAMPLED", 20000, True)

    site.scan(url, full=True)
    assert extents(site, "public") == {
        "big": ("WHOLE", 20000, 20000),
        "partly": ("SAMPLED", 50, 50),
        "denied": ("NOT_READ", None, None),
    }
    postgres.run(f"REVOKE SELECT ON big FROM {user}")
    site.scan(url)
    assert (extents(site)["big"][0], cards(site)) == ("NOT_READ", {"note": (1, 20000)})
    assert ledger(site, "big.note")["big"]["reason"] == "This account may not read it."


def test_every_kind_of_entry_by_name_and_by_page(site, run, tmp_path):
    folder = tmp_path / "share"
    (folder / "logs").mkdir(parents=True)
    (folder / "logs" / "app.log").write_text(f"started\npaid with card {CARD}\nstopped\n")
    (folder / "logs.csv").write_text("a,b\n1,2\n")
    with zipfile.ZipFile(folder / "old.zip", "w") as archive:
        archive.writestr("one.csv", "a,b\n1,2\n3,4\n")
    site.scan(folder)
    ddl = "CREATE TABLE planned (a int); INSERT INTO planned SELECT a FROM elsewhere;"
    site.scan(write_files(tmp_path / "sql", ddl=ddl), runsIn="postgres://h/d")
    found = ledger(site, "postgres://h")
    assert {name: each["examination"] for name, each in found.items()} == {
        "planned": "NAMES_ONLY",
        "elsewhere": "NOT_READ",
    }
    assert "only from SQL" in found["planned"]["reason"]
    assert "placeholder" in found["elsewhere"]["reason"]
    assert extents(site, str(folder / "logs")) == {"app.log": ("WHOLE", 3, 3)}
    assert extents(site, "old.zip").keys() == {"old.zip", "one.csv"}
    assert site.error(LEDGER, name="nothing")["code"] == "NOT_FOUND"

    whole, paged, after = site.query(LEDGER, name=str(tmp_path)), [], None
    for _ in range(0, whole["entries"]["totalCount"], 2):
        page = site.query(LEDGER, name=str(tmp_path), first=2, after=after)["entries"]
        paged, after = paged + page["nodes"], page["pageInfo"]["endCursor"]
    assert (paged, page["pageInfo"]["hasNextPage"]) == (whole["entries"]["nodes"], False)
    listed = json.loads(run("coverage --json --limit 2"))["entries"]
    assert [each["examination"] for each in listed["nodes"]] == ["NOT_READ", "NAMES_ONLY"]
    assert "placeholder" in run("coverage --examination not_read")

    site.draw(f"file://{folder}/logs/app.log", "d.public.planned")
    assert site.query(CARDS)["gaps"] == [
        {"asset": {"name": "app.log"}, "reason": "TABLE_LEVEL_ONLY", "beyond": {"name": "planned"}}
    ]
    assert "in 1 of 3 lines, such as ************6467 (line 2)" in run("exposure CARD_NUMBER")
    assert "in 1 of 3 lines" in run("label show app.log")
    run("label dismiss app.log CARD_NUMBER --note test")
    assert cards(site) == {}


def test_the_best_source_counts_and_a_profile_of_format_3_is_never_whole(site):
    orders = table("postgres://h/d/s/orders", "a", "b")
    columns = (ColumnProfile("a", 7), ColumnProfile("b", 7))
    site.report("old", [ProfileRecord(orders.urn, columns), orders])
    site.report("blind", [orders], sample=False)
    assert extents(site) == {"orders": ("SAMPLED", 7, None)}

    huge = Extent(Examination.SAMPLED, 9, 5 * 10**9, f"It is in {CARD}.")
    site.report("new", [ProfileRecord(orders.urn, (), extent=huge), orders])
    entry = ledger(site, str(Urn.parse("postgres://h/d")))["orders"]
    assert (entry["rowsExamined"], entry["rows"], entry["rowsEstimated"]) == (9, 2**31 - 1, True)
    assert CARD not in entry["reason"]
