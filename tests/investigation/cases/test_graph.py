"""The case graph, and the edges that people draw."""

from datetime import UTC, datetime

import pytest

from tests.support.api_client import short

GRAPH = """query($id: ID!) { case(id: $id) { graph { assets { qualifiedName }
    groups { class relationships { from { qualifiedName } to { qualifiedName } } } } } }"""
ADD = """mutation($id: ID!, $name: String!, $with: Direction) {
    addToCase(caseId: $id, name: $name, withLineage: $with) { id } }"""
DRAW = "mutation($input: DrawRelationshipInput!) { drawRelationship(input: $input) { id } }"
REMOVE = "mutation($id: ID!) { removeRelationship(id: $id) }"


def test_a_case_groups_the_relationships_among_its_assets_by_class(shop):
    case = shop.query('mutation { createCase(title: "Leak") { id } }')["id"]
    shop.query(ADD, id=case, name="feed.ref", **{"with": "UPSTREAM"})
    for name in ("cards.pan", "cards.pan", "public.feed"):
        shop.query(ADD, id=case, name=name)
    shop.draw("feed.ref", "s3://partner/drop.csv#pan", caseId=case, kind="SEND")

    graph = shop.query(GRAPH, id=case)["graph"]
    assert sorted(map(short, graph["assets"])) == [
        "cards.pan", "csv.pan", "feed.ref", "orders.card", "public.feed",
    ]  # fmt: skip
    assert {
        group["class"]: {(short(e["from"]), short(e["to"])) for e in group["relationships"]}
        for group in graph["groups"]
    } == {
        "LINEAGE": {("orders.card", "feed.ref"), ("feed.ref", "csv.pan")},
        "CONTAINMENT": {("feed.ref", "public.feed")},
        "FOREIGN_KEY": {("orders.card", "cards.pan")},
    }


def test_a_manual_edge_is_a_hop_at_both_grains_until_it_is_removed(shop):
    before = shop.graph()
    edge = shop.draw("feed.ref", "s3://partner/drop.csv#pan", note="Sent by hand")
    assert (edge["method"], edge["manual"], edge["source"]) == ("MANUAL", True, None)
    assert (edge["author"], edge["note"]) == ("bootstrap", "Sent by hand")
    trace = shop.trace("drop.csv.pan")
    assert (trace.origins, trace.gaps) == ({"orders.card"}, {("csv.pan", "NOT_SCANNED")})
    assert shop.trace("drop.csv").origins == {"public.orders"}
    earlier = datetime.now(UTC).isoformat()

    assert shop.query(REMOVE, id=edge["id"]) is True
    assert shop.graph() == before
    assert shop.error(REMOVE, id=edge["id"])["code"] == "NOT_FOUND"
    [past] = [e for e in shop.trace("drop.csv.pan", asOf=earlier).edges if e["manual"]]
    assert past["retiredAt"] > earlier


def test_an_edge_from_a_whole_file_to_a_column_ends_in_a_gap(shop):
    shop.draw("s3://inbox/cards.csv", "orders.card")
    trace = shop.trace("feed.ref")
    assert (trace.assets, trace.origins) == (["orders.card", "cards.csv"], set())
    assert ("cards.csv", "NOT_SCANNED") in trace.gaps


def test_a_reported_edge_cannot_be_removed(shop):
    [edge] = shop.trace("feed.ref").edges
    assert "cannot be removed" in shop.error(REMOVE, id=edge["id"])["message"]
    assert shop.trace("feed.ref").edges == [edge]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"to": "orders.card"}, "INVALID_INPUT"),
        ({"class": "REFERENCE", "kind": "COPY"}, "INVALID_INPUT"),
        ({"to": "no.such.name"}, "NOT_FOUND"),
        ({"caseId": "none"}, "NOT_FOUND"),
    ],
)
def test_a_refused_drawing_leaves_nothing(shop, change, code):
    before = shop.graph()
    given = {"from": "orders.card", "to": "s3://b/k#c", "class": "LINEAGE"} | change
    assert shop.error(DRAW, input=given)["code"] == code
    assert shop.graph() == before
