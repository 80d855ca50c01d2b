"""Manual edges: what a person knows, and no system reports."""

from dataclasses import dataclass

from graph_schema.errors import InvalidInput, NotFound
from graph_schema.store import aliases, cases, manual_edges
from graph_schema.store.database import Database, Transaction
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.ids import new_id
from graph_schema.store.manual_edges import Drawing
from graph_schema.store.snapshot import Snapshot
from graph_schema.vocabulary import LineageKind, RelationshipClass
from investigation import names
from investigation.cases import require_case

LONGEST_NOTE = 10_000


@dataclass(frozen=True, slots=True)
class DrawRequest:
    #: Each end is a known asset's name, or any URN: an unknown one becomes a placeholder.
    start: str
    end: str
    relationship_class: RelationshipClass
    kind: LineageKind | None = None
    note: str | None = None
    case_id: str | None = None


def check_note(note: str | None) -> None:
    if len(note or "") > LONGEST_NOTE:
        raise InvalidInput(f"A note may be at most {LONGEST_NOTE} characters long.")


def draw(snapshot: Snapshot, request: DrawRequest, author: str) -> StoredEdge:
    database = snapshot.database
    lineage = request.relationship_class is RelationshipClass.LINEAGE
    if request.kind and not lineage:
        raise InvalidInput("Only a LINEAGE relationship has a kind.")
    check_note(request.note)
    if request.case_id is not None:
        require_case(database, request.case_id)
    start, end = (names.known_or_new(snapshot, name) for name in (request.start, request.end))
    rules = aliases.current_rules(database)
    if rules.canonical(start) == rules.canonical(end):
        raise InvalidInput("A relationship needs two different assets.")
    kind = (request.kind or LineageKind.DERIVED) if lineage else None
    drawing = Drawing(
        start, end, request.relationship_class, kind, request.note, author, request.case_id
    )
    edge_id = new_id()

    def work(tx: Transaction) -> StoredEdge:
        if request.case_id is not None:
            cases.add_assets(tx, request.case_id, [start, end], author)
        return manual_edges.draw(tx, edge_id, drawing)

    return database.transact(work)


def erase(database: Database, relationship_id: str) -> None:
    if not manual_edges.remove(database, relationship_id):
        raise NotFound(
            f"No manual edge has the id {relationship_id!r}. An edge that a source reported "
            "cannot be removed: it is retired when the source stops reporting it."
        )
