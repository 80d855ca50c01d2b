"""Dismissals, counts, names, stated masks and origins: none may hide what can be read."""

import json
import re
from datetime import UTC, datetime

from headwater_graph.common.digests import digest
from headwater_graph.model.records import AssetRecord, ColumnPair, ColumnRecord, RelationshipRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    AssetKind,
    ClaimStrength,
    Concealment,
    Derivation,
    Method,
    RelationshipClass,
)
from tests.support.api_client import short
from tests.support.events import event, filled
from tests.support.site import write_files
from tests.support.values import card_numbers, order_numbers

CARDS = card_numbers(50)
EXPOSURE = """query($label: String, $asOf: DateTime) { exposure(label: $label, asOf: $asOf) {
    places { asset { qualifiedName } name visibility maskDoubt contradictsMask }
    dismissals { asset { qualifiedName } label note lapse }
    gaps { asset { qualifiedName } reason } } }"""


def exposure(site, label="CARD_NUMBER", **arguments):
    return site.query(EXPOSURE, label=label, **arguments)


def visibility(site, label="CARD_NUMBER", **arguments):
    places = exposure(site, label, **arguments)["places"]
    return {short(place["asset"]): place["visibility"] for place in places}


def lapses(site):
    return {
        short(each["asset"]): each["lapse"] and re.sub(r"\w+\.public\.", "", each["lapse"])
        for each in exposure(site)["dismissals"]
    }


def dismiss(site, *names):
    for name in names:
        arguments = f'name: "{name}", label: "CARD_NUMBER", note: "ok"'
        site.query(f"mutation {{ dismissLabel({arguments}) {{ urn }} }}")


def count(site, name):
    job = site.query(f'mutation {{ countMatches(name: "{name}", label: "CARD_NUMBER") {{ id }} }}')
    counts = site.query(
        "query($id: ID!) { job(id: $id) { counts { rows matches } } }",
        id=site.wait(job["id"])["id"],
    )["counts"]
    return counts["matches"], counts["rows"]


def test_a_dismissal_lapses_when_what_feeds_its_column_changes(site, postgres_server):
    database = postgres_server.create_database()

    def change(sql):
        postgres_server.execute(database, sql)
        site.scan(postgres_server.url(database))

    change(
        f"""CREATE TABLE pay AS SELECT unnest(ARRAY{CARDS}) pan, true is_test, ''::text card_no;
        CREATE FUNCTION token(text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN md5($1); END';
        CREATE VIEW near AS SELECT token(pan) AS x FROM pay;
        CREATE VIEW far AS SELECT x FROM near;
        CREATE VIEW called AS SELECT token(pan) AS x FROM pay;
        CREATE TABLE testers AS SELECT ''::text AS who;
        CREATE VIEW joined AS SELECT pan AS x FROM pay JOIN testers ON who = card_no;
        CREATE VIEW turned AS SELECT pan AS x FROM pay WHERE is_test;
        CREATE VIEW tests AS SELECT pan AS x FROM pay WHERE is_test"""
    )
    dismissed = ("near.x", "far.x", "called.x", "tests.x", "turned.x", "joined.x", "pay.card_no")
    dismiss(site, *dismissed)
    change(
        """CREATE OR REPLACE VIEW near AS SELECT token(pan) AS x, 1 AS more FROM pay;
        CREATE OR REPLACE VIEW turned AS SELECT pan AS x, 1 AS more FROM pay WHERE is_test"""
    )
    assert (visibility(site), lapses(site)) == ({"pay.pan": "CLEAR"}, dict.fromkeys(dismissed))

    before = datetime.now(UTC).isoformat()
    change(
        """CREATE OR REPLACE VIEW near AS SELECT pan AS x, 1 AS more FROM pay;
        CREATE OR REPLACE VIEW turned AS SELECT pan AS x, 1 AS more FROM pay WHERE NOT is_test;
        CREATE OR REPLACE VIEW joined AS SELECT pan AS x FROM pay;
        CREATE OR REPLACE VIEW tests AS SELECT pan AS x FROM pay;
        CREATE OR REPLACE FUNCTION token(text) RETURNS text LANGUAGE plpgsql
            AS 'BEGIN RETURN $1; END';
        UPDATE pay SET card_no = pan"""
    )
    assert visibility(site) == dict.fromkeys(("pay.pan", *dismissed), "CLEAR")
    assert lapses(site) == {
        "near.x": "What feeds near.x has changed.",
        "far.x": "What feeds near.x has changed.",
        "called.x": "The function token, which feeds called.x, has changed.",
        "tests.x": "pay.is_test no longer filters tests.",
        "turned.x": "The conditions on the rows of turned have changed.",
        "joined.x": "pay.card_no no longer filters joined.",
        "pay.card_no": "New matches were found in pay.card_no.",
    }
    assert site.asset("far.x", "labels { visibility }")["labels"] == [{"visibility": "CLEAR"}]
    assert visibility(site, asOf=before) == {"pay.pan": "CLEAR"}

    dismiss(site, "far.x")
    assert (lapses(site)["far.x"], "far.x" in visibility(site)) == (None, False)
    case = site.query('mutation { createCase(title: "Cards") { id } }')["id"]
    site.query(f'mutation {{ addToCase(caseId: "{case}", name: "far.x") {{ id }} }}')
    for form in ("HTML", "MARKDOWN", "CSV", "JSON"):
        report = site.query(
            f'mutation {{ exportCase(caseId: "{case}", format: {form}) {{ content }} }}'
        )
        assert "dismiss" in report["content"].lower() and "has changed" in report["content"]


def test_what_a_full_count_finds_wins(site, make_database, tmp_path):
    notes, hashes = ["fine"] * 5000, [digest(number) for number in range(5000)]
    notes[1:3], hashes[1:3] = [f"card {CARDS[0]}", f"order {CARDS[1]}"], CARDS[:2]
    tables = {
        "raw": {"pan": CARDS},
        "big": {"note": notes, "token": hashes, "n": order_numbers(5000)},
    }
    views = "CREATE VIEW shown AS SELECT 'see: ' || note AS x FROM big"
    database = make_database(script=views, **tables)
    site.scan(database)
    sql = write_files(tmp_path / "sql", load="INSERT INTO big (token) SELECT md5(pan) FROM raw")
    site.scan(sql, runsIn=str(database), dialect="duckdb")
    sampled = {"raw.pan": "CLEAR", "big.token": "RECOVERABLE"}
    assert visibility(site) == sampled

    before = datetime.now(UTC).isoformat()
    assert count(site, "shown.x") == (2, 5000)
    assert visibility(site) == sampled | {"shown.x": "CLEAR"}
    assert [count(site, f"big.{name}")[0] for name in ("note", "token", "n")] == [2, 2, 0]
    site.scan(database)
    assert visibility(site) == dict.fromkeys(
        ("raw.pan", "big.note", "big.token", "shown.x"), "CLEAR"
    )
    fields = "labels { contradictsMask detection { counted matches } fullCount { rows } }"
    assert site.asset("big.token", fields)["labels"] == [
        {
            "contradictsMask": True,
            "detection": {"counted": True, "matches": 2},
            "fullCount": {"rows": 5000},
        }
    ]
    assert visibility(site, asOf=before) == sampled

    hashes[1:3] = "ab", "cd"
    make_database(script=views, **tables)
    assert (count(site, "big.token"), visibility(site)["big.token"]) == ((0, 5000), "RECOVERABLE")


def test_names_are_judged_wherever_a_column_comes_from(site, make_database, tmp_path):
    database = make_database(live={"card_number": ["****1234"], "x": ["a"]})
    script = """CREATE TABLE people (customer_email text, email boolean, salary int);
        CREATE TABLE live (card_number text, x text);
        INSERT INTO tokens (t) SELECT md5(ssn) FROM elsewhere WHERE dob IS NULL;
        INSERT INTO flags (f) SELECT email FROM people"""
    sql = write_files(tmp_path / "sql", ddl=script)
    site.scan(sql, runsIn=str(database), dialect="duckdb")
    model = Urn.parse("snowflake://acme/SHOP/MARTS/LEADS")
    columns = (ColumnRecord("PHONE_NUMBER", "VARCHAR"),)
    site.report(
        "tool", [AssetRecord(model, AssetKind.TABLE, ClaimStrength.TOOL_CATALOG, None, columns)]
    )

    sent = event("COMPLETE", ["staff"], [filled("report", iban="staff.salary")])
    (tmp_path / "events.jsonl").write_text(json.dumps(sent))
    site.scan(tmp_path / "events.jsonl")

    def labels():
        places = exposure(site, None)["places"]
        return {(short(place["asset"]), place["name"], place["visibility"]) for place in places}

    by_name = {
        ("people.customer_email", "EMAIL", "CLEAR"),
        ("elsewhere.ssn", "US_SSN", "CLEAR"),
        ("elsewhere.dob", "BIRTH_DATE", "CLEAR"),
        ("report.iban", "IBAN", "CLEAR"),
        ("tokens.t", "US_SSN", "RECOVERABLE"),
        ("LEADS.PHONE_NUMBER", "PHONE", "CLEAR"),
    }
    assert labels() == by_name | {("live.card_number", "CARD_NUMBER", "CLEAR")}
    site.scan(database)
    assert labels() == by_name
    site.query('mutation { setLabelPattern(label: "PAY", columnName: "salary") { label } }')
    site.scan(sql, runsIn=str(database), dialect="duckdb")
    site.scan(tmp_path / "events.jsonl")
    paid = ("people.salary", "staff.salary", "report.iban")
    assert labels() == by_name | {(name, "PAY", "CLEAR") for name in paid}


def test_a_column_that_is_only_drawn_is_judged_by_its_name(site, make_database):
    site.scan(make_database(live={"card_number": ["****1234"], "x": ["a"]}))
    draw = "mutation($input: DrawRelationshipInput!) { drawRelationship(input: $input) { id } }"
    ends = {"from": "crm://acme/leads#customer_email", "to": "live.card_number", "class": "LINEAGE"}
    drawn = site.query(draw, input=ends)["id"]
    assert visibility(site, "EMAIL") == {
        "leads.customer_email": "CLEAR",
        "live.card_number": "CLEAR",
    }
    assert site.asset(ends["from"], "labels { name }")["labels"] == [{"name": "EMAIL"}]
    assert visibility(site) == {}

    before = datetime.now(UTC).isoformat()
    site.query("mutation($id: ID!) { removeRelationship(id: $id) }", id=drawn)
    assert visibility(site, "EMAIL") == {}
    assert len(visibility(site, "EMAIL", asOf=before)) == 2


def test_a_stated_mask_counts_only_over_bare_values_or_by_its_sql(site, make_database):
    site.scan(make_database(raw={"pan": CARDS, "note": [f"my card {card}" for card in CARDS]}))
    raw = Urn.parse(site.asset("main.raw")["urn"])
    pairs = (
        ColumnPair("pan", "stated", Derivation.MASK),
        ColumnPair("pan", "own", Derivation.MASK, "vault_token(pan)"),
        ColumnPair("pan", "half", Derivation.MASK, "right(pan, 12)"),
        ColumnPair("pan", "kept", Derivation.AGGREGATE, "max(pan)", Concealment.COUNT),
        ColumnPair("pan", "counted", Derivation.AGGREGATE, "count(pan)", Concealment.COUNT),
        ColumnPair("note", "scrubbed", Derivation.MASK, "Removes card numbers."),
        ColumnPair("note", "hashed", Derivation.MASK, "sha256(note)"),
    )
    out = raw.parent.child("out")
    stated = RelationshipRecord(raw, out, RelationshipClass.LINEAGE, Method.DECLARED, None, pairs)
    site.report("job", [stated])
    assert visibility(site) == {
        **dict.fromkeys(("raw.pan", "raw.note", "out.half", "out.kept", "out.scrubbed"), "CLEAR"),
        **{"out.stated": "MASKED", "out.own": "MASKED", "out.hashed": "RECOVERABLE"},
    }
    [system] = site.query("{ blindSpots { placeholders { clear masked recoverable } } }")
    assert system["placeholders"] == [{"clear": 3, "masked": 3, "recoverable": 1}]
    hops = site.asset(
        "raw.note", "relationships(direction: DOWNSTREAM, class: LINEAGE) { visibility }"
    )
    assert {hop["visibility"] for hop in hops["relationships"]} == {"CLEAR", "RECOVERABLE"}


def test_no_data_is_certain_to_start_in_a_file(site, make_csv, make_database, tmp_path):
    stray = make_csv("in/stray.csv", ref=CARDS)
    make_csv("in/one.csv", order_no=CARDS[:1])
    site.scan(stray.parent)
    leaks = '{ trace(name: "stray.csv.ref") { leaks { certain asset { name } } gaps { reason } } }'
    assert site.query(leaks) == {
        "leaks": [{"certain": False, "asset": {"name": "ref"}}],
        "gaps": [{"reason": "UNKNOWN_WRITER"}],
    }
    assert [gap["reason"] for gap in exposure(site)["gaps"]] == ["DOUBTFUL_VALUES"]
    [doubt] = site.asset("one.csv.order_no", "sampling { doubts }")["sampling"]["doubts"]
    assert "may hold CARD_NUMBER" in doubt
    case = site.query('mutation { createCase(title: "Cards") { id } }')["id"]
    site.query(f'mutation {{ addToCase(caseId: "{case}", name: "stray.csv.ref") {{ id }} }}')
    report = site.query(f'mutation {{ exportCase(caseId: "{case}", format: JSON) {{ content }} }}')
    reasons = [gap["reason"] for gap in json.loads(report["content"])["gaps"]]
    assert reasons == ["UNKNOWN_WRITER", "DOUBTFUL_VALUES"]
    dismiss(site, "one.csv.order_no")
    assert exposure(site)["gaps"] == []

    database = make_database(raw={"pan": CARDS})
    site.scan(database)
    export = f"COPY (SELECT pan AS ref FROM raw) TO '{stray}' (HEADER)"
    site.scan(write_files(tmp_path / "sql", out=export), runsIn=str(database), dialect="duckdb")
    assert site.query(leaks) == {"leaks": [{"certain": True, "asset": {"name": "pan"}}], "gaps": []}


def test_a_store_of_format_3_calls_nothing_clear_masked_and_a_scan_mends_it(
    site, make_database, tmp_path
):
    database = make_database(raw={"pan": CARDS, "note": [f"my card {card}" for card in CARDS]})
    sql = write_files(
        tmp_path / "sql",
        views="""CREATE VIEW v AS SELECT md5(pan) AS hashed, '****' || right(pan, 4) AS tail,
            substr(pan, 13) AS cut, substr(note, 13) AS leak, md5(note) AS counted, own(pan) AS x
            FROM raw""",
    )

    def scan():
        site.scan(database)
        return site.scan(sql, runsIn=str(database), dialect="duckdb")

    scan()
    dismiss(site, "v.x")
    first_seen = site.trace("v.cut").edges[0]["firstSeen"]
    for statement in (
        "MATCH ()-[r:COLUMN_LINEAGE]->() REMOVE r.steps",
        "MATCH ()-[r:DETECTED]->() SET r.digest = 'older' REMOVE r.layouts",
        "MATCH (r:Ruling) REMOVE r.basis",
        "MATCH (u:Unit) SET u.digest = 'older'",
    ):
        site.database.write(statement)
    # That format had no stamps, so its files were always read again.
    (sql / "views.sql").touch()
    site.database.write(
        "CREATE (:FullCount {id: $id, rows: 50, matches: 2, at: timestamp()})",
        id=digest(Urn.parse(site.asset("v.counted")["urn"]), "CARD_NUMBER"),
    )
    clear = dict.fromkeys(("raw.pan", "raw.note", "v.leak", "v.counted"), "CLEAR")
    proven = clear | {"v.hashed": "RECOVERABLE", "v.tail": "MASKED"}
    assert visibility(site) == proven | {"v.cut": "CLEAR"}
    assert (
        "until its source is scanned"
        in site.asset("v.cut", "labels { maskDoubt }")["labels"][0]["maskDoubt"]
    )

    scan()
    assert (visibility(site), lapses(site)) == (proven | {"v.cut": "MASKED"}, {"v.x": None})
    assert site.trace("v.cut").edges[0]["firstSeen"] == first_seen
    (sql / "views.sql").write_text("CREATE VIEW v AS SELECT pan AS x FROM raw")
    scan()
    assert visibility(site)["v.x"] == "CLEAR"
