"""Tentative and edited edges, and traces and paths that leave edges out."""

from datetime import UTC, datetime

TRACE = """query($case: ID, $manual: Boolean! = true, $least: Method) {
    trace(name: "feed.ref", caseId: $case, includeManual: $manual, leastMethod: $least) {
        assets { name } origins { name } leftOut } }"""
PATH = """query($a: String!, $b: String!) { shortestPath(between: $a, and: $b) { to { name } } }"""
EDIT = """mutation($id: ID!, $changes: RelationshipChanges!) {
    editRelationship(id: $id, changes: $changes) { id class kind note case { title } } }"""


def reached(shop, **arguments):
    return [asset["name"] for asset in shop.query(TRACE, **arguments)["assets"]]


def test_a_tentative_edge_counts_only_in_its_case_until_it_is_confirmed(shop, case):
    other, before = shop.query('mutation { createCase(title: "Other") { id } }')["id"], shop.graph()
    edge = shop.draw("s3://inbox/in.csv#raw", "orders.card", caseId=case, tentative=True)
    assert reached(shop, case=case) == ["card", "raw"]
    assert reached(shop) == reached(shop, case=other) == ["card"]
    assert shop.graph() == before

    confirm = "mutation($id: ID!) { confirmRelationship(id: $id) { id tentative } }"
    assert shop.query(confirm, id=edge["id"]) == {"id": edge["id"], "tentative": False}
    assert reached(shop) == ["card", "raw"]
    assert len(shop.trace("feed.ref").edges) == 2
    evidence = shop.query("query($id: ID!) { case(id: $id) { evidence { status } } }", id=case)
    assert evidence == {"evidence": [{"status": "UNCHANGED"}] * 2}


def test_an_edited_edge_keeps_its_id_and_its_past(shop, case):
    edge = shop.draw("cards.pan", "orders.card", caseId=case, note="By hand")
    earlier = datetime.now(UTC).isoformat()
    assert shop.query(EDIT, id=edge["id"], changes={"class": "REFERENCE"}) == {
        "id": edge["id"],
        "class": "REFERENCE",
        "kind": None,
        "note": "By hand",
        "case": {"title": "Leak"},
    }
    assert shop.trace("feed.ref").origins == {"orders.card"}
    assert shop.trace("feed.ref", asOf=earlier).origins == {"cards.pan"}
    assert shop.error(EDIT, id=edge["id"], changes={"kind": "COPY"})["code"] == "INVALID_INPUT"


def test_another_case_keeps_a_manual_edge_as_it_was(shop, case):
    edge = shop.draw("cards.pan", "orders.card", note="First")
    shop.query('mutation($id: ID!) { addToCase(caseId: $id, name: "cards.pan") { id } }', id=case)
    shop.query(EDIT, id=edge["id"], changes={"note": "Second"})
    read = """query($id: ID!) { case(id: $id) { evidence { status relationship {
        note } today { note } } } }"""
    assert {
        "status": "CHANGED",
        "relationship": {"note": "First"},
        "today": [{"note": "Second"}],
    } in shop.query(read, id=case)["evidence"]


def test_edges_that_are_left_out_are_counted_and_make_no_false_origin(shop):
    shop.draw("cards.pan", "orders.card")
    assert shop.query(TRACE, manual=False) == {
        "assets": [{"name": "card"}],
        "origins": [],
        "leftOut": 1,
    }
    assert reached(shop, least="SQL_PARSED") == ["card", "pan"]
    assert shop.query(TRACE, least="DECLARED") == {"assets": [], "origins": [], "leftOut": 1}


def test_the_shortest_path_runs_with_the_data_whichever_way_it_is_asked(shop):
    assert shop.query(PATH, a="cards.pan", b="feed.ref") == []
    shop.draw("cards.pan", "orders.card")
    hops = [{"to": {"name": "card"}}, {"to": {"name": "ref"}}]
    assert (
        shop.query(PATH, a="cards.pan", b="feed.ref")
        == shop.query(PATH, a="feed.ref", b="cards.pan")
        == hops
    )
    shop.draw("cards.pan", "feed.ref")
    assert shop.query(PATH, a="cards.pan", b="feed.ref") == hops[1:]
