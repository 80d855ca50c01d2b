"""Cases: the assets of one investigation, and the relationships among them."""

from dataclasses import dataclass

from graph_schema.assets import Asset
from graph_schema.errors import InvalidInput, LimitExceeded, NotFound
from graph_schema.store import aliases, asset_reads, cases, edge_reads
from graph_schema.store.cases import Case
from graph_schema.store.database import Database
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.snapshot import Snapshot
from graph_schema.vocabulary import Direction, RelationshipClass
from investigation import names
from investigation.trace import HIGHEST_LIMIT
from investigation.walk import walk

LONGEST_TITLE = 500


@dataclass(frozen=True, slots=True)
class CaseGraph:
    assets: list[Asset]
    #: Only the classes that occur, in the vocabulary's order.
    groups: dict[RelationshipClass, list[StoredEdge]]


def create_case(database: Database, title: str, author: str) -> Case:
    if not 0 < len(title.strip()) <= LONGEST_TITLE:
        raise InvalidInput(f"A case needs a title of at most {LONGEST_TITLE} characters.")
    return cases.create(database, title.strip(), author)


def require_case(database: Database, case_id: str) -> Case:
    case = cases.get(database, case_id)
    if case is None:
        raise NotFound(f"No case has the id {case_id!r}.")
    return case


def add_to_case(
    snapshot: Snapshot, case_id: str, name: str, with_lineage: Direction | None, author: str
) -> Case:
    case = require_case(snapshot.database, case_id)
    root = names.require(snapshot, name)
    urns = {root}
    for side in walk(snapshot, root, with_lineage, None, HIGHEST_LIMIT) if with_lineage else ():
        if side.truncated:
            raise LimitExceeded(f"That trace has more than {HIGHEST_LIMIT} assets: none was added.")
        urns.update(side.distances)
    snapshot.database.transact(lambda tx: cases.add_assets(tx, case_id, urns, author))
    return case


def case_graph(snapshot: Snapshot, case_id: str) -> CaseGraph:
    rules = aliases.current_rules(snapshot.database)
    urns = [rules.canonical(urn) for urn in cases.assets_of(snapshot.database, case_id)]
    edges = edge_reads.among(snapshot, urns)
    groups = {
        c: [edge for edge in edges if edge.relationship_class is c] for c in RelationshipClass
    }
    assets = list(asset_reads.load(snapshot, urns).values())
    return CaseGraph(assets, {each: edges for each, edges in groups.items() if edges})
