"""The assets in a case, and the relationships among them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from headwater_graph.common.errors import InvalidInput, LimitExceeded, NotFound
from headwater_graph.model.assets import Asset
from headwater_graph.model.urn import Urn, is_urn
from headwater_graph.model.vocabulary import CaseStatus, Direction, RelationshipClass
from headwater_graph.store.cases import cases, pins
from headwater_graph.store.cases.cases import Case
from headwater_graph.store.cases.pins import Pin
from headwater_graph.store.curation import aliases
from headwater_graph.store.db.changes import atomic
from headwater_graph.store.db.database import Transaction
from headwater_graph.store.reads import asset_reads
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.assets import names
from headwater_investigation.cases.access import change_case, require_case
from headwater_investigation.cases.evidence import (
    EvidenceStatus,
    edges_to_pin,
    ends_of,
    held_assets,
    removed_assets,
    shown_evidence,
)
from headwater_investigation.cases.labels import labels_to_pin
from headwater_investigation.cases.matches import matches_to_pin
from headwater_investigation.lineage.trace import HIGHEST_LIMIT
from headwater_investigation.lineage.walk import walk


@dataclass(frozen=True, slots=True)
class CaseGraph:
    assets: list[Asset]
    #: Only the classes that occur, in the vocabulary's order.
    groups: dict[RelationshipClass, list[StoredEdge]]
    #: By edge id, for the edges that are shown as they were pinned.
    pins: dict[str, Pin]
    #: The assets of which the graph knows nothing any more.
    gone: list[Urn]


def add_to_case(
    snapshot: Snapshot,
    case_id: str,
    name: str,
    with_lineage: Direction | None,
    depth: int | None,
    user: str,
) -> Case:
    """Add an asset, and perhaps its lineage, and pin the edges that join them to the case."""
    if depth is not None and (depth < 0 or with_lineage is None):
        raise InvalidInput("A depth cannot be negative, and needs a direction.")
    require_case(snapshot.database, case_id, user)
    inside = snapshot.inside(case_id)
    root = _removed_earlier(inside, case_id, name) or names.require(inside, name)
    added = {root}
    for side in walk(inside, root, with_lineage, depth, HIGHEST_LIMIT) if with_lineage else ():
        added.update(side.distances)
    if len(added) > HIGHEST_LIMIT:
        raise LimitExceeded(f"That trace has {HIGHEST_LIMIT} assets or more: none was added.")
    return add_assets(snapshot, case_id, added, user, lambda tx: tx.about.update(asset=str(root)))


def add_assets(
    snapshot: Snapshot,
    case_id: str,
    added: set[Urn],
    user: str,
    also: Callable[[Transaction], None],
) -> Case:
    """Add assets with their evidence and labels. `also` runs in the same transaction."""
    new = added - set(held_assets(snapshot, case_id))
    to_pin = edges_to_pin(snapshot, case_id, added)
    pin_labels = labels_to_pin(snapshot.inside(case_id), case_id, added, user)

    @atomic
    def add(tx: Transaction) -> Case:
        case = change_case(tx, case_id, user)
        cases.add_assets(tx, case_id, added, user)
        pins.pin(tx, case_id, to_pin(tx), user)
        pin_labels(tx)
        also(tx)
        tx.about["added"] = len(new)
        return case

    return add(snapshot.database)


def _removed_earlier(snapshot: Snapshot, case_id: str, name: str) -> Urn | None:
    """An asset that was taken out can be put back by its URN, even if it no longer exists."""
    if not is_urn(name):
        return None
    rules = snapshot.aliases
    urn = rules.canonical(Urn.parse(name))
    return urn if urn in removed_assets(snapshot.database, case_id, rules) else None


def remove_from_case(snapshot: Snapshot, case_id: str, name: str, user: str) -> Case:
    """Take an asset out. Its pins go with it, and come back if it is added again.

    An asset that no longer exists is named by its URN.
    """
    require_case(snapshot.database, case_id, user)
    rules = snapshot.aliases
    urn = rules.canonical(names.known_or_new(snapshot.inside(case_id), name))

    @atomic
    def remove(tx: Transaction) -> Case:
        case = change_case(tx, case_id, user)
        held = [each for each in cases.assets_of(tx, case_id) if rules.canonical(each) == urn]
        removed = removed_assets(tx, case_id, rules)
        pinned = (ends_of(pin.edge, rules) for pin in pins.of_case(tx, case_id))
        dropped = [ends for ends in pinned if urn in ends and removed.isdisjoint(ends)]
        if not held and not dropped:
            raise NotFound(f"{urn} is not in the case.")
        cases.remove_assets(tx, case_id, [*held, urn], user)
        unpinned = [f"{start} -> {end}" for start, end in dropped]
        tx.about |= {"asset": str(urn), "unpinned": unpinned}
        return case

    return remove(snapshot.database)


@atomic
def release_removed_pins(tx: Transaction, removed_before: datetime) -> None:
    """Delete the pins of assets that left their case before this time, so pruning can go on."""
    rules = aliases.current_rules(tx)
    for case_id, urns in cases.forget_removed(tx, removed_before).items():
        held = map(rules.canonical, cases.assets_of(tx, case_id))
        out = set(map(rules.canonical, urns)).difference(held)
        pinned = pins.of_case(tx, case_id)
        pins.unpin(tx, [p for p in pinned if not out.isdisjoint(ends_of(p.edge, rules))])


def pin_new_evidence(snapshot: Snapshot, case_id: str, user: str) -> Case:
    pin_all = everything_to_pin(snapshot, require_case(snapshot.database, case_id, user), user)

    @atomic
    def pin(tx: Transaction) -> Case:
        case = change_case(tx, case_id, user)
        tx.about["pinned"] = pin_all(tx)
        return case

    return pin(snapshot.database)


def everything_to_pin(snapshot: Snapshot, case: Case, user: str) -> Callable[[Transaction], int]:
    """Find what the case shows and has not pinned. The result pins it, and counts the edges."""
    new_edges, pin_matches = edges_to_pin(snapshot, case.id), matches_to_pin(snapshot, case)
    pin_labels = labels_to_pin(snapshot, case.id, held_assets(snapshot, case.id), user)

    def pin_all(tx: Transaction) -> int:
        edges = new_edges(tx)
        pins.pin(tx, case.id, edges, user)
        pin_matches(tx)
        pin_labels(tx)
        return len(edges)

    return pin_all


def case_graph(snapshot: Snapshot, case: Case) -> CaseGraph:
    """Return today's edges and the pinned ones that are gone; for a closed case, only its pins."""
    closed = case.status is CaseStatus.CLOSED
    edges: dict[str, StoredEdge] = {}
    pinned: dict[str, Pin] = {}
    for each in shown_evidence(snapshot, case):
        if each.pin and (closed or each.status is not EvidenceStatus.UNCHANGED):
            edges[each.edge.id], pinned[each.edge.id] = each.edge, each.pin
        for edge in () if closed else each.today:
            edges[edge.id] = edge
            pinned.pop(edge.id, None)
    ends: list[Urn] = [urn for edge in edges.values() for urn in (edge.from_urn, edge.to_urn)]
    assets = asset_reads.load(snapshot, [*held_assets(snapshot, case.id), *ends])
    unclaimed = [urn for urn, asset in assets.items() if not asset.claims]
    present = asset_reads.existing(snapshot, unclaimed)
    groups = {
        c: [e for e in edges.values() if e.relationship_class is c] for c in RelationshipClass
    }
    filled = {each: found for each, found in groups.items() if found}
    gone = [urn for urn in unclaimed if urn not in present]
    return CaseGraph(list(assets.values()), filled, pinned, gone)
