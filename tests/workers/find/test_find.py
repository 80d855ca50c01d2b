"""A search for values, from the request to the case's report."""

import json
import logging
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from headwater.sdk.finding import fetch_search, start_search
from headwater_graph.store.jobs import Cancelled, worker_presence
from headwater_jobs.settings import JobSettings
from headwater_workers.find.recording import Recorder
from tests.connectors.collaboration import tools
from tests.support.backups import back_up, key_file_of, restore, text_of
from tests.support.people import token_for
from tests.support.site import stored_text
from tests.support.stand_in import StandIn
from tests.support.values import card_numbers

CARD, EMAIL, NAME = "4539578763621486", "ann.lee@customer.example.org", "Zxleeson"
OTHERS = card_numbers(20)
SET = """mutation($name: String!, $billed: Boolean, $queue: String) {
    setRefresh(source: $name, billed: $billed, queue: $queue) { id } }"""
SEARCH = "query($id: ID!) { valueSearch(id: $id) { summary } }"
ADD = "mutation($case: ID!, $id: ID!) { addSearchToCase(caseId: $case, searchId: $id) { id } }"
CASE = """query($id: ID!) { case(id: $id) { graph { assets { name } }
    searches { summary found { totalCount } } timeline { nodes { action details } } } }"""
EXPORT = """mutation($id: ID!, $format: ReportFormat!) {
    exportCase(caseId: $id, format: $format) { content } }"""


class AsClient:
    def __init__(self, site, token):
        self.query = lambda text, **given: site.post(text, token, **given).json()["data"]


def find(site, *values, everywhere=False, sources=(), billed=False, token=None):
    client = AsClient(site, token)
    return fetch_search(client, start_search(client, values, everywhere, sources, billed)["id"])


def named(listed, field="reason"):
    return {(e["urn"] or e["source"]).rpartition("/")[2]: e[field] for e in listed["nodes"]}


def sqlite_at(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@pytest.fixture
def exports(site, tmp_path):
    folder = tmp_path / "exports"
    folder.mkdir()
    cards = [*OTHERS, "4539 5787 6362 1486", CARD]
    (folder / "feed.csv").write_text("id,pan\n" + "".join(f"7,{card}\n" for card in cards))
    (folder / "totals.csv").write_text("day,total\n1,10\n2,20\n")
    (folder / "changed.csv").write_text("id,note\n1,none\n")
    (folder / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    with zipfile.ZipFile(folder / "logs.zip", "w") as archive:
        line = f"GET /pay?card={CARD}&to={EMAIL.upper().replace('@', '%40')} for {NAME}"
        archive.writestr("app.log", f"started\n{line}\n")
    site.scan(folder, name="exports")
    (folder / "changed.csv").write_text(f"id,note\n1,none\n2,paid by {CARD}\n")
    (folder / f"{NAME} {CARD}.txt").write_text(f"ticket 9{CARD} is open\n")
    return folder


def test_a_search_says_what_it_found_left_out_and_could_not_read_and_keeps_no_value(
    site, exports, postgres_server, tmp_path, caplog
):
    shop = postgres_server.create_database()
    rows = ", ".join(f"('{card}')" for card in (*OTHERS, CARD))
    postgres_server.execute(
        shop,
        f"""CREATE TABLE payments (card text); INSERT INTO payments VALUES {rows};
        CREATE VIEW paid AS SELECT card::numeric AS ref FROM payments;
        CREATE TABLE notes (body jsonb); INSERT INTO notes VALUES ('{{"a": "none"}}')""",
    )
    site.scan(postgres_server.url(shop), name="shop")
    postgres_server.execute(shop, f"""INSERT INTO notes VALUES ('{{"pan": {CARD}}}')""")
    site.draw("payments.card", "postgres://elsewhere/copy/public/cards#pan")
    caplog.set_level(logging.INFO)

    narrowed = find(site, "4539-5787-6362-1486", "", "4111111111111111")
    assert named(narrowed["found"], "places") == {
        "feed.csv#pan": ["row 21", "row 22"],
        "changed.csv#note": ["row 2"],
        "app.log": ["line 2"],
        "payments#card": ["row 21"],
        "paid#ref": ["row 21"],
        narrowed["possible"]["nodes"][0]["urn"].rpartition("/")[2]: ["its name"],
    }
    assert [(v["position"], v["masked"], v["found"]) for v in narrowed["values"]] == [
        (1, "************1486", True),
        (3, "************1111", False),
    ]
    assert set(named(narrowed["leftOut"])) == {"totals.csv", "notes"}
    assert set(named(narrowed["notSearched"])) == {"photo.png", "cards"}
    assert narrowed["summary"].endswith(
        "Left out: 2 places. Could not be searched: 2 places. It may be there too."
    )

    (exports / "totals.csv").unlink()
    everywhere = find(site, CARD, EMAIL, everywhere=True)
    assert set(named(everywhere["notSearched"])) == {"photo.png", "cards", "totals.csv"}
    assert named(everywhere["found"], "positions")["app.log"] == [1, 2]
    assert named(everywhere["found"], "rows")["notes#body"] == 1
    assert (everywhere["leftOut"]["totalCount"], everywhere["complete"]) == (0, False)
    text = find(site, NAME)
    assert (text["narrowed"], set(named(text["found"], "rows"))) == (
        False,
        {"app.log", "(withheld)"},
    )
    absent = find(site, "4111111111111111", everywhere=True, sources=["shop"])
    assert absent["summary"].startswith(
        "Not found in the 3 tables and files searched. Left out: 1 source."
    )

    audit = site.query("{ auditLog(first: 2) { nodes { actor action details } } }")["nodes"]
    assert [each["details"]["kinds"] for each in audit] == ["1 CARD_NUMBER", "1 other"]
    kept = (
        stored_text(site.database) + caplog.text + text_of(back_up(site, tmp_path / "b"))
    ).lower()
    assert [each for each in (CARD, "5787-6362", "ann.lee") if each in kept] == []
    assert NAME not in json.dumps(text) + json.dumps(audit)
    assert site.database.read("MATCH (b:UploadBody) RETURN b") == []


def test_a_result_is_its_authors_until_a_case_keeps_it_past_pruning_and_a_restore(
    site, exports, tmp_path
):
    ana, bob = token_for(site, "ana"), token_for(site, "bob")
    search = find(site, CARD, token=ana)
    case = site.query('mutation { createCase(title: "Leak") { id } }', ana)["id"]
    assert site.query(SEARCH, bob, id=search["id"]) is None
    assert site.query("{ valueSearches { id } }", bob) == []
    assert site.error(ADD, bob, case=case, id=search["id"])["code"] == "NOT_FOUND"
    site.query(ADD, ana, case=case, id=search["id"])

    keys, backup = key_file_of(site), back_up(site, tmp_path / "backup")
    site.reset()
    restore(site, backup, keys)
    assert site.query(SEARCH, id=search["id"]) == {"summary": search["summary"]}
    site.wait(site.query("mutation { prune(jobsDays: 0) { id } }")["id"])
    assert site.query(SEARCH, id=search["id"]) is None

    seen = site.query(CASE, bob, id=case)
    assert {each["name"] for each in seen["graph"]["assets"]} == {"pan", "note", "app.log"}
    assert seen["searches"] == [{"summary": search["summary"], "found": {"totalCount": 4}}]
    assert seen["timeline"]["nodes"][0]["details"]["result"] == search["summary"]
    for kind in ("HTML", "MARKDOWN", "CSV", "JSON"):
        report = site.query(EXPORT, bob, id=case, format=kind)["content"]
        assert all(each in report for each in ("row 21", "photo.png", "totals.csv", "1486")), kind


def test_sources_that_are_billed_far_away_or_gone_and_a_search_that_ends_early(
    site, tmp_path, monkeypatch
):
    for name in ("billed", "far", "gone", "near", "stranded"):
        script = f"CREATE TABLE t_{name} (card); INSERT INTO t_{name} VALUES ({CARD})"
        site.scan(sqlite_at(tmp_path / f"{name}.sqlite", script), name=name)
    (tmp_path / "gone.sqlite").unlink()
    site.query(SET, name="billed", billed=True)
    site.query(SET, name="far", queue="dmz")
    site.query(SET, name="stranded", queue="nowhere")
    site.queue.others["dmz"] = replace(site.runner, settings=JobSettings(worker_queues="dmz"))
    worker_presence.report(site.database, "dmz", ["dmz"], 1, "1", "key")

    search = find(site, CARD, everywhere=True)
    assert set(named(search["found"], "rows")) == {"t_far#card", "t_near#card"}
    reasons = named(search["notSearched"])
    assert set(reasons) == {"billed", "gone", "stranded"}
    assert "costs money" in reasons["billed"] and "'nowhere'" in reasons["stranded"]
    for asked in ({"billed": True}, {"sources": ["billed"]}):
        assert "t_billed#card" in named(find(site, CARD, everywhere=True, **asked)["found"], "rows")

    # The far worker is lost, and with it the message that has the key.
    del site.queue.others["dmz"]
    waiting = find(site, CARD, everywhere=True)["id"]
    assert CARD not in stored_text(site.database)
    worker_presence.leave(site.database, "dmz")
    replace(site.runner, settings=JobSettings(job_lost_seconds=0.001)).upkeep()
    lost = fetch_search(AsClient(site, None), waiting)
    assert "search again" in lost["job"]["error"]
    assert "far" in named(lost["notSearched"]) and lost["found"]["totalCount"] == 1

    def cancel(*_):
        raise Cancelled

    monkeypatch.setattr(Recorder, "name", cancel)
    cancelled = find(site, CARD, everywhere=True, sources=["near"])
    assert (cancelled["job"]["state"], cancelled["complete"]) == ("CANCELLED", False)
    assert "near" in named(cancelled["notSearched"])


@pytest.mark.parametrize("values", [[], [" "], [CARD, "ab"], [f"{CARD}\0"], [CARD] * 1001])
def test_what_is_no_list_of_values_is_refused_without_being_quoted(site, values):
    error = site.error("mutation($v: [String!]!) { findValues(lookFor: $v) { id } }", v=values)
    assert error["code"] in ("INVALID_INPUT", "LIMIT_EXCEEDED") and CARD not in error["message"]


def test_posts_and_attachments_are_searched_and_a_hidden_channel_is_a_gap(site):
    with StandIn() as service:
        slack = tools.Slack(service)
        site.scan(slack.address(f"?channels={slack.place},C99"), name="chat")
        search = find(site, tools.CARD, tools.CARDS[3])
    columns = {each["column"]: each["positions"] for each in search["found"]["nodes"]}
    assert 1 in columns["text"] and 2 in columns["pan"]
    [hidden] = search["notSearched"]["nodes"]
    assert "C99" in hidden["reason"]


def test_a_column_that_no_sample_could_read_is_not_left_out_as_clean(site, postgres_server):
    shop = postgres_server.create_database()
    postgres_server.execute(
        shop,
        f"""CREATE TABLE people AS SELECT 1 AS id, '{CARD}' AS remark;
        CREATE ROLE {shop} LOGIN PASSWORD 'reader'; GRANT SELECT (id) ON people TO {shop}""",
    )
    site.scan(postgres_server.url(shop, shop, "reader"))
    search = find(site, CARD)
    assert (set(named(search["notSearched"])), named(search["leftOut"])) == ({"people#remark"}, {})
