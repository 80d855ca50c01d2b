"""The assets in a case, and the relationships among them."""

from dataclasses import dataclass

from graph_schema.assets import Asset
from graph_schema.errors import InvalidInput, LimitExceeded, NotFound
from graph_schema.store import aliases, asset_reads, cases, pins
from graph_schema.store.cases import Case
from graph_schema.store.database import Transaction
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.pins import Pin
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn
from graph_schema.vocabulary import CaseStatus, Direction, RelationshipClass
from investigation import names
from investigation.cases.access import change_case, require_case
from investigation.cases.evidence import EvidenceStatus, edges_to_pin, evidence_of, held_assets
from investigation.trace import HIGHEST_LIMIT
from investigation.walk import walk


@dataclass(frozen=True, slots=True)
class CaseGraph:
    assets: list[Asset]
    #: Only the classes that occur, in the vocabulary's order.
    groups: dict[RelationshipClass, list[StoredEdge]]
    #: By edge id, for a closed case, whose edges are shown as they were pinned.
    pins: dict[str, Pin]


def add_to_case(
    snapshot: Snapshot,
    case_id: str,
    name: str,
    with_lineage: Direction | None,
    depth: int | None,
    user: str,
) -> Case:
    """Pins every edge that joins what is added to itself, or to the rest of the case."""
    if depth is not None and (depth < 0 or with_lineage is None):
        raise InvalidInput("A depth cannot be negative, and needs a direction.")
    require_case(snapshot.database, case_id, user)
    inside = snapshot.inside(case_id)
    root = names.require(inside, name)
    added = {root}
    for side in walk(inside, root, with_lineage, depth, HIGHEST_LIMIT) if with_lineage else ():
        added.update(side.distances)
    if len(added) > HIGHEST_LIMIT:
        raise LimitExceeded(f"That trace has {HIGHEST_LIMIT} assets or more: none was added.")
    new = added - set(held_assets(snapshot, case_id))
    to_pin = edges_to_pin(snapshot, case_id, added)

    def work(tx: Transaction) -> Case:
        case = change_case(tx, case_id, user)
        cases.add_assets(tx, case_id, added, user)
        pins.pin(tx, case_id, to_pin(tx), user)
        tx.about |= {"asset": str(root), "added": len(new)}
        return case

    return snapshot.database.transact(work)


def remove_from_case(snapshot: Snapshot, case_id: str, name: str, user: str) -> Case:
    """Its pinned edges go with it. An asset that no longer exists is named by its URN."""
    require_case(snapshot.database, case_id, user)
    rules = aliases.current_rules(snapshot.database)
    urn = rules.canonical(names.known_or_new(snapshot.inside(case_id), name))

    def work(tx: Transaction) -> Case:
        case = change_case(tx, case_id, user)
        held = [each for each in cases.assets_of(tx, case_id) if rules.canonical(each) == urn]
        if not held:
            raise NotFound(f"{urn} is not in the case.")
        cases.remove_assets(tx, case_id, held)
        pinned = pins.of_case(tx, case_id)
        ends = ((p, map(rules.canonical, (p.edge.from_urn, p.edge.to_urn))) for p in pinned)
        dropped = [pin for pin, urns in ends if urn in urns]
        pins.unpin(tx, dropped)
        unpinned = [f"{pin.edge.from_urn} -> {pin.edge.to_urn}" for pin in dropped]
        tx.about |= {"asset": str(urn), "unpinned": unpinned}
        return case

    return snapshot.database.transact(work)


def pin_new_edges(snapshot: Snapshot, case_id: str, user: str) -> Case:
    require_case(snapshot.database, case_id, user)
    to_pin = edges_to_pin(snapshot, case_id)

    def work(tx: Transaction) -> Case:
        case = change_case(tx, case_id, user)
        edges = to_pin(tx)
        pins.pin(tx, case_id, edges, user)
        tx.about["pinned"] = len(edges)
        return case

    return snapshot.database.transact(work)


def case_graph(snapshot: Snapshot, case: Case) -> CaseGraph:
    """Today's edges, and the pinned ones that are gone. A closed case shows only what it pinned."""
    closed = case.status is CaseStatus.CLOSED
    edges: dict[str, StoredEdge] = {}
    pinned: dict[str, Pin] = {}
    for each in evidence_of(snapshot, case.id):
        if closed:
            if each.pin:
                edges[each.edge.id], pinned[each.edge.id] = each.edge, each.pin
            continue
        # Whoever removed a manual edge meant it to go.
        if each.status is not EvidenceStatus.UNCHANGED and not each.edge.manual:
            edges.setdefault(each.edge.id, each.edge)
        edges |= {edge.id: edge for edge in each.today}
    ends: list[Urn] = [urn for edge in edges.values() for urn in (edge.from_urn, edge.to_urn)]
    assets = asset_reads.load(snapshot, [*held_assets(snapshot, case.id), *ends])
    groups = {
        c: [e for e in edges.values() if e.relationship_class is c] for c in RelationshipClass
    }
    filled = {each: found for each, found in groups.items() if found}
    return CaseGraph(list(assets.values()), filled, pinned)
