"""Pinned evidence, locking, and what people write."""

import pytest

from tests.support.people import token_for
from tests.support.site import stored_text
from tests.support.values import card_numbers

READ = """query($id: ID!) { case(id: $id) {
    evidence { status relationship { sql note retiredAt } today { sql } }
    graph { assets { name } groups { relationships { sql retiredAt } } } } }"""
UPDATE = """mutation($id: ID!, $changes: CaseChanges!, $version: Int) {
    updateCase(id: $id, changes: $changes, expectedVersion: $version) {
        status severity assignee conclusion version } }"""
NOTE = "mutation($id: ID!, $text: String!) { addNote(caseId: $id, text: $text) { text } }"
FIRST = "CREATE VIEW feed AS SELECT card AS ref FROM orders"


def statuses(shop, case):
    return [each["status"] for each in shop.query(READ, id=case)["evidence"]]


def test_evidence_shows_what_has_changed_since_it_was_pinned(shop, case, define_feed):
    assert statuses(shop, case) == ["UNCHANGED"]

    define_feed("md5(card)")
    changed, new = shop.query(READ, id=case)["evidence"]
    assert (changed["status"], changed["relationship"]["sql"]) == ("CHANGED", FIRST)
    assert ("md5" in changed["today"][0]["sql"], new["status"]) == (True, "NEW")
    shop.query("mutation($id: ID!) { pinEvidence(caseId: $id) { id } }", id=case)
    assert statuses(shop, case) == ["CHANGED", "UNCHANGED"]

    define_feed(None)
    assert statuses(shop, case) == ["GONE", "GONE"]
    define_feed("card")
    assert statuses(shop, case) == ["UNCHANGED", "GONE"]


def test_the_end_of_a_drawn_edge_brings_its_own_edges_in_pinned(shop, define_feed):
    case = shop.query('mutation { createCase(title: "Ends") { id } }')["id"]
    shop.draw("s3://in/a.csv#x", "orders.card", caseId=case)
    shop.draw("feed.ref", "s3://out/b.csv#x", caseId=case)
    define_feed(None)
    assert sorted(statuses(shop, case)) == ["GONE", "UNCHANGED", "UNCHANGED"]


def test_a_closed_case_keeps_the_note_that_someone_edits_later(shop, case):
    edge = shop.draw("cards.pan", "orders.card", caseId=case, note="First")
    shop.query(UPDATE, id=case, changes={"status": "CLOSED"})
    edit = """mutation($id: ID!) {
        editRelationship(id: $id, changes: {note: "Second"}) { author editedBy } }"""
    edited = shop.query(edit, token_for(shop, "bob"), id=edge["id"])
    assert edited == {"author": "bootstrap", "editedBy": "bob"}
    read = "query($id: ID!) { case(id: $id) { graph { groups { relationships { note } } } } }"
    assert {"note": "First"} in shop.query(read, id=case)["graph"]["groups"][0]["relationships"]


def test_nobody_takes_a_case_over_or_puts_a_card_into_a_name(shop, case):
    [card] = card_numbers(1)
    takeover = shop.error(UPDATE, token_for(shop, "bob"), id=case, changes={"restricted": True})
    assert takeover["code"] == "FORBIDDEN"
    assert "CARD_NUMBER" in shop.error(UPDATE, id=case, changes={"members": [card]})["message"]
    draw = """mutation($to: String!) {
        drawRelationship(input: {from: "feed.ref", to: $to, class: LINEAGE}) { id } }"""
    assert "CARD_NUMBER" in shop.error(draw, to=f"s3://b/card_{card}.csv")["message"]
    assert card not in stored_text(shop.database)


def test_an_alias_changes_no_evidence(shop, case):
    shop.query(UPDATE, id=case, changes={"status": "CLOSED"})
    before = shop.query(READ, id=case)
    shop.add_alias("postgres://db.example.com", "postgres://other.example.com")
    assert shop.query(READ, id=case) == before


def test_a_case_grows_a_hop_at_a_time_and_shrinks(shop):
    shop.draw("cards.pan", "orders.card")
    case = shop.query('mutation { createCase(title: "Hops") { id } }')["id"]
    hop = """mutation($id: ID!, $name: String!) {
        addToCase(caseId: $id, name: $name, withLineage: UPSTREAM, depth: 1) {
            graph { assets { name } } } }"""
    sizes = [
        len(shop.query(hop, id=case, name=n)["graph"]["assets"])
        for n in ("feed.ref", "orders.card")
    ]
    assert sizes == [2, 3]
    shop.query(
        'mutation($id: ID!) { removeFromCase(caseId: $id, name: "cards.pan") { id } }', id=case
    )
    assert statuses(shop, case) == ["UNCHANGED"]


def test_closing_locks_a_case_and_its_graph(shop, case, define_feed):
    closed = shop.query(UPDATE, id=case, changes={"status": "CLOSED", "conclusion": "The view"})
    assert (closed["status"], closed["conclusion"]) == ("CLOSED", "The view")
    for mutation in (
        'updateCase(id: $id, changes: {title: "Other"})',
        'addNote(caseId: $id, text: "Late")',
        'addHypothesis(caseId: $id, text: "Late")',
        'addToCase(caseId: $id, name: "cards.pan")',
        'removeFromCase(caseId: $id, name: "feed.ref")',
        "pinEvidence(caseId: $id)",
        'uploadToCase(caseId: $id, fileName: "a.csv", contentBase64: "YQ==")',
        'drawRelationship(input: {caseId: $id, from: "cards.pan", to: "feed.ref", class: LINEAGE})',
    ):
        assert (
            shop.error(f"mutation($id: ID!) {{ {mutation} {{ id }} }}", id=case)["code"]
            == "CONFLICT"
        )
    assert shop.trace("feed.ref").assets == ["orders.card"]

    define_feed("md5(card)")
    [group] = shop.query(READ, id=case)["graph"]["groups"]
    assert [(edge["sql"], bool(edge["retiredAt"])) for edge in group["relationships"]] == [
        (FIRST, True)
    ]
    shop.query("mutation($id: ID!) { reopenCase(id: $id) { id } }", id=case)
    assert shop.query(NOTE, id=case, text="Again") == {"text": "Again"}


def test_edits_of_different_fields_both_stand_and_a_stale_one_is_refused(shop, case):
    shop.query(UPDATE, id=case, changes={"severity": "HIGH", "assignee": "ana"})
    both = shop.query(UPDATE, id=case, changes={"assignee": None, "status": "IN_PROGRESS"})
    assert (both["severity"], both["assignee"], both["version"]) == ("HIGH", None, 3)
    assert shop.error(UPDATE, id=case, changes={"severity": "LOW"}, version=2)["code"] == "CONFLICT"
    assert shop.error(UPDATE, id=case, changes={"title": None})["code"] == "INVALID_INPUT"


def test_a_hypothesis_gathers_grounds_for_and_against(shop, case):
    new = shop.query(
        'mutation($id: ID!) { addHypothesis(caseId: $id, text: "The view") { id } }', id=case
    )
    argue = """mutation($id: ID!, $stance: Stance!, $edge: ID) {
        addGround(hypothesisId: $id, stance: $stance, text: "So", relationshipId: $edge) { id } }"""
    [edge] = shop.trace("feed.ref").edges
    shop.query(argue, **new, stance="FOR", edge=edge["id"])
    shop.query(argue, **new, stance="AGAINST")
    assert shop.error(argue, **new, stance="FOR", edge="unpinned")["code"] == "NOT_FOUND"
    judged = shop.query(
        """mutation($id: ID!) { judgeHypothesis(id: $id, status: SUPPORTED) {
            status grounds { stance relationshipId } } }""",
        **new,
    )
    assert judged["status"] == "SUPPORTED"
    assert [tuple(each.values()) for each in judged["grounds"]] == [
        ("FOR", edge["id"]),
        ("AGAINST", None),
    ]


@pytest.mark.parametrize(
    "mutation",
    [
        "addNote(caseId: $id, text: $text) { id }",
        "addHypothesis(caseId: $id, text: $text) { id }",
        "updateCase(id: $id, changes: {title: $text, conclusion: $text}) { id }",
        """drawRelationship(input: {caseId: $id, from: "cards.pan", to: "feed.ref",
            class: REFERENCE, note: $text}) { id }""",
        """declareLabel(name: "cards.pan", label: "X", note: $text) {
            urn } pinEvidence(caseId: $id) { id }""",
    ],
)
def test_a_pasted_card_or_secret_is_blanked_and_the_writer_is_told(shop, case, mutation):
    [card] = card_numbers(1)
    text = f"  Order {card[:4]} {card[4:8]} {card[8:12]} {card[12:]}, password=hunter2hunter2"
    reply = shop.post(
        f"mutation($id: ID!, $text: String!) {{ {mutation} }}", id=case, text=text
    ).json()
    assert reply["extensions"] == {"blanked": ["CARD_NUMBER", "SECRET"]}
    stored = stored_text(shop.database)
    assert "Order [CARD_NUMBER blanked], password=[SECRET blanked]" in stored
    assert (card[8:12] + " " + card[12:] in stored, "hunter2" in stored) == (False, False)
