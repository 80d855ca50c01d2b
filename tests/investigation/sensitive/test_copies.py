"""Identical files, and columns whose values overlap."""

import pytest

from tests.support.api_client import short
from tests.support.site import write_files
from tests.support.values import card_numbers

CARDS = card_numbers(400)
LEADS = """query($name: String) { leads(name: $name) {
    asset { qualifiedName } other { qualifiedName } overlap } }"""
ACCEPT = 'mutation { acceptLead(original: "raw.pan", copy: "stray.csv.ref") { manual kind } }'


def leads(site, name=None):
    return {
        frozenset((short(each["asset"]), short(each["other"])))
        for each in site.query(LEADS, name=name)
    }


@pytest.mark.parametrize("order", [1, -1])
def test_identical_files_are_duplicates_across_sources_until_one_changes(site, make_csv, order):
    files = [make_csv(name, ref=CARDS) for name in ("a/one.csv", "b/two.csv")]
    make_csv("a/other.csv", ref=CARDS[1:])
    for path in files[::order]:
        site.scan(path.parent)
    [edge] = site.relationships("one.csv", "class: DUPLICATE")
    assert {short(edge["from"]), short(edge["to"])} == {"one.csv", "two.csv"}
    trace = site.query('{ trace(name: "one.csv.ref") { assets { urn } duplicates { id } } }')
    assert trace == {"assets": [], "duplicates": [{"id": edge["id"]}]}

    site.scan(make_csv("a/one.csv", ref=CARDS[2:]).parent)
    assert site.relationships("two.csv", "class: DUPLICATE") == []


def test_an_overlap_is_a_lead_and_no_lineage_until_it_is_accepted(site, make_database, make_csv):
    ids = list(range(400))
    site.scan(
        make_database(raw={"id": ids, "pan": CARDS}, others={"pan": card_numbers(400, seed=9)})
    )
    spaced = [" ".join(card[at : at + 4] for at in range(0, 16, 4)) for card in CARDS[:200]]
    site.scan(make_csv("out/stray.csv", id=ids[:200], ref=spaced).parent)

    assert leads(site) == leads(site, "stray.csv") == {frozenset({"raw.pan", "csv.ref"})}
    assert site.trace("stray.csv.ref").assets == []

    assert site.query(ACCEPT) == {"manual": True, "kind": "COPY"}
    assert (site.trace("stray.csv.ref").origins, leads(site)) == ({"raw.pan"}, set())
    assert site.error(ACCEPT)["code"] == "NOT_FOUND"


def test_siblings_and_foreign_keys_are_no_leads(site, make_database, tmp_path):
    keyed = """CREATE TABLE keyed (pan REFERENCES raw (pan)); INSERT INTO keyed SELECT * FROM raw"""
    database = make_database(script=keyed, raw={"pan": CARDS}, a={"pan": CARDS}, b={"pan": CARDS})
    site.scan(database)
    assert frozenset({"a.pan", "b.pan"}) in leads(site)
    loads = "INSERT INTO a SELECT pan FROM raw; INSERT INTO b SELECT pan FROM raw"
    site.scan(write_files(tmp_path / "sql", loads=loads), runsIn=str(database))
    assert leads(site) == set()


def test_a_stray_copy_is_one_lead_to_the_top_of_a_family(site, make_database, make_csv, tmp_path):
    database = make_database(raw={"pan": CARDS}, a={"pan": CARDS}, b={"pan": CARDS})
    site.scan(database)
    loads = "INSERT INTO a SELECT pan FROM raw; INSERT INTO b SELECT pan FROM a"
    site.scan(write_files(tmp_path / "sql", loads=loads), runsIn=str(database))
    make_csv("out/twin.csv", ref=CARDS)
    site.scan(make_csv("out/stray.csv", ref=CARDS).parent)
    [lead] = site.query(LEADS)
    assert {short(lead["asset"]), short(lead["other"])} == {"raw.pan", "csv.ref"}
