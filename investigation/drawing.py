"""Manual edges: what a person knows, and no system reports."""

from dataclasses import dataclass, replace

from graph_schema.errors import Conflict, Forbidden, InvalidInput, NotFound
from graph_schema.store import aliases, cases, manual_edges, mappings, pins
from graph_schema.store.database import Database, Row, Transaction
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.ids import new_id
from graph_schema.store.manual_edges import Drawing, ManualEdge
from graph_schema.store.singleton import lock_store
from graph_schema.store.snapshot import Snapshot
from graph_schema.vocabulary import CaseStatus, LineageKind, RelationshipClass
from investigation import names
from investigation.cases.access import change_case, find_case, require_case
from investigation.cases.evidence import edges_to_pin


@dataclass(frozen=True, slots=True)
class DrawRequest:
    #: Each end is a known asset's name, or any URN: an unknown one becomes a placeholder.
    start: str
    end: str
    relationship_class: RelationshipClass
    kind: LineageKind | None = None
    note: str | None = None
    case_id: str | None = None
    #: It counts only inside its case, until it is confirmed.
    tentative: bool = False


def draw(snapshot: Snapshot, request: DrawRequest, user: str) -> StoredEdge:
    database, case_id = snapshot.database, request.case_id
    if case_id is not None:
        require_case(database, case_id, user)
        snapshot = snapshot.inside(case_id)
    elif request.tentative:
        raise InvalidInput("A tentative edge needs a case.")
    start, end = (names.known_or_new(snapshot, name) for name in (request.start, request.end))
    rules = aliases.current_rules(database)
    if rules.canonical(start) == rules.canonical(end):
        raise InvalidInput("A relationship needs two different assets.")
    kind = _kind(request.relationship_class, request.kind)
    drawing = Drawing(
        start, end, request.relationship_class, kind, request.note, user, case_id, request.tentative
    )
    edge_id = new_id()
    ends = {rules.canonical(start), rules.canonical(end)}
    beside = edges_to_pin(snapshot, case_id, ends) if case_id is not None else None

    def work(tx: Transaction) -> StoredEdge:
        tx.about["id"] = edge_id
        edge = manual_edges.draw(tx, edge_id, drawing)
        if case_id is not None and beside:
            change_case(tx, case_id, user)
            cases.add_assets(tx, case_id, [start, end], user)
            pins.pin(tx, case_id, [edge, *beside(tx)], user)
        return edge

    return database.transact(work)


def edit(database: Database, relationship_id: str, changes: Row, user: str) -> StoredEdge:
    """`changes` may hold relationship_class, kind, note, and tentative as False to confirm it."""

    def work(tx: Transaction) -> StoredEdge:
        manual, open_case = _changeable(tx, relationship_id, user)
        if "tentative" in changes and not manual.drawing.tentative:
            raise Conflict("The edge is not tentative.")
        drawing = replace(manual.drawing, edited_by=user, **changes)
        lineage = drawing.relationship_class is RelationshipClass.LINEAGE
        kind = _kind(drawing.relationship_class, drawing.kind if lineage else changes.get("kind"))
        edge = manual_edges.redraw(tx, manual.id, replace(drawing, kind=kind))
        # Its own case means the edge as it is now; to any other, it has changed.
        if open_case and _unpin(tx, open_case, manual):
            pins.pin(tx, open_case, [edge], user)
        return edge

    return database.transact(work)


def erase(database: Database, relationship_id: str, user: str) -> None:
    def work(tx: Transaction) -> None:
        manual, open_case = _changeable(tx, relationship_id, user)
        manual_edges.remove(tx, manual.id)
        if open_case:
            _unpin(tx, open_case, manual)

    database.transact(work)


def _changeable(tx: Transaction, relationship_id: str, user: str) -> tuple[ManualEdge, str | None]:
    """The edge, and its case if that is open. Only a tentative edge is locked with its case."""
    lock_store(tx)
    manual = manual_edges.standing(tx, relationship_id)
    if manual is None and (mapping_id := mappings.owner_of(tx, relationship_id)):
        raise Conflict(
            f"The mapping {mapping_id} drew this edge, so it cannot be changed alone: "
            "undo the mapping."
        )
    case_id = manual.drawing.case_id if manual else None
    case = find_case(tx, case_id, user) if case_id else None
    if manual is None or (manual.drawing.tentative and case is None):
        raise NotFound(
            f"No manual edge has the id {relationship_id!r}. An edge that a source reported "
            "cannot be removed or edited: it is retired when the source stops reporting it."
        )
    tx.about |= {"from": str(manual.drawing.from_urn), "to": str(manual.drawing.to_urn)}
    if case is None:
        if case_id:
            raise Forbidden("Only those who work with its author can change this edge.")
        return manual, None
    change_case(tx, case.id, user, even_closed=not manual.drawing.tentative)
    return manual, None if case.status is CaseStatus.CLOSED else case.id


def _unpin(tx: Transaction, case_id: str, manual: ManualEdge) -> bool:
    own = [pin for pin in pins.of_case(tx, case_id) if pin.edge.unit_id == manual.id]
    pins.unpin(tx, own)
    return bool(own)


def _kind(relationship_class: RelationshipClass, kind: LineageKind | None) -> LineageKind | None:
    if relationship_class is RelationshipClass.LINEAGE:
        return kind or LineageKind.DERIVED
    if kind:
        raise InvalidInput("Only a LINEAGE relationship has a kind.")
    return None
