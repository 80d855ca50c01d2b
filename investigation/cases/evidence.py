"""A case's pinned edges, held against the graph as it is today."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from graph_schema.aliases import AliasRules
from graph_schema.store import aliases, audit, cases, edge_reads, manual_edges, pins
from graph_schema.store.database import Transaction
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.pins import Pin
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn


class EvidenceStatus(StrEnum):
    UNCHANGED = "UNCHANGED"
    #: Its source still joins the two assets, by other SQL; or someone has edited it.
    CHANGED = "CHANGED"
    GONE = "GONE"
    #: It joins two of the case's assets today, and has not been pinned.
    NEW = "NEW"


@dataclass(frozen=True, slots=True)
class Evidence:
    status: EvidenceStatus
    #: As it was pinned, under its ends' names of today; for a new one, as it is.
    edge: StoredEdge
    pin: Pin | None = None
    #: What stands in its place today.
    today: Sequence[StoredEdge] = ()


def held_assets(snapshot: Snapshot, case_id: str) -> list[Urn]:
    rules = aliases.current_rules(snapshot.database)
    return list(dict.fromkeys(map(rules.canonical, cases.assets_of(snapshot.database, case_id))))


def evidence_of(snapshot: Snapshot, case_id: str, added: Collection[Urn] = ()) -> list[Evidence]:
    """With `added`, as it will be once those assets are in the case."""
    database = snapshot.database
    rules = aliases.current_rules(database)
    live = edge_reads.among(snapshot.inside(case_id), [*held_assets(snapshot, case_id), *added])
    pinned = pins.of_case(database, case_id)
    drawings = manual_edges.by_id(database, [pin.edge.unit_id for pin in pinned if pin.edge.manual])
    by_place: dict[Hashable, list[StoredEdge]] = defaultdict(list)
    for edge in live:
        by_place[_place(edge, rules)].append(edge)

    def twins(pin: Pin) -> list[StoredEdge]:
        if pin.edge.manual and drawings[pin.edge.unit_id].drawing.note != pin.note:
            return []
        return [e for e in by_place[_place(pin.edge, rules)] if _content(e) == _content(pin.edge)]

    unchanged = {pin.id: same for pin in pinned if (same := twins(pin))}
    accounted = {edge.id for same in unchanged.values() for edge in same}
    evidence = []
    for pin in pinned:
        start, end = map(rules.canonical, (pin.edge.from_urn, pin.edge.to_urn))
        edge = replace(pin.edge, from_urn=start, to_urn=end)
        if pin.id in unchanged:
            # An alias or a renamed file may have ended the interval, but the edge stands.
            edge = replace(edge, until=None)
            evidence.append(Evidence(EvidenceStatus.UNCHANGED, edge, pin, unchanged[pin.id]))
            continue
        # Another statement that always stood beside it is no successor.
        before = {
            e.id for p in pinned if p.pinned_at <= pin.pinned_at for e in unchanged.get(p.id, ())
        }
        successors = [e for e in by_place[_place(pin.edge, rules)] if e.id not in before]
        status = EvidenceStatus.CHANGED if successors else EvidenceStatus.GONE
        evidence.append(Evidence(status, edge, pin, successors))
    return evidence + [
        Evidence(EvidenceStatus.NEW, e, None, [e]) for e in live if e.id not in accounted
    ]


def unpinned_edges(
    snapshot: Snapshot, case_id: str, added: Collection[Urn] = ()
) -> list[StoredEdge]:
    """All of them, or those that touch the assets that are being added."""
    new = (e.edge for e in evidence_of(snapshot, case_id, added) if e.status is EvidenceStatus.NEW)
    return [e for e in new if not added or e.from_urn in added or e.to_urn in added]


def edges_to_pin(
    snapshot: Snapshot, case_id: str, added: Collection[Urn] = ()
) -> Callable[[Transaction], list[StoredEdge]]:
    """`unpinned_edges`, for a transaction that holds the case.

    They are found ahead of the lock, and again under it only if a colleague came in between.
    """
    changes = audit.count(snapshot.database, case_id)
    edges = unpinned_edges(snapshot, case_id, added)

    def under_lock(tx: Transaction) -> list[StoredEdge]:
        is_current = audit.count(tx, case_id) == changes
        return edges if is_current else unpinned_edges(snapshot, case_id, added)

    return under_lock


def _place(edge: StoredEdge, rules: AliasRules) -> Hashable:
    """What stays the same when an edge is changed, or moved by an alias."""
    if edge.manual:
        return edge.id
    ends = rules.canonical(edge.from_urn), rules.canonical(edge.to_urn)
    return *ends, edge.source_id, edge.relationship_class, edge.method, edge.indirect


def _content(edge: StoredEdge) -> Hashable:
    told = (edge.statement_id, edge.derivation, edge.expression)
    return *told, edge.relationship_class, edge.kind, edge.tentative
