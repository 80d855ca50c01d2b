"""Reading edges."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from operator import attrgetter
from typing import Any, TypeVar

from headwater_graph.model.facts import ColumnDetail
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    Concealment,
    Derivation,
    Direction,
    LineageKind,
    Method,
    RelationshipClass,
)
from headwater_graph.store.db.database import Runner
from headwater_graph.store.facts.layout import CLASS_OF_TYPE, TYPES_OF_CLASS, UNREADABLE
from headwater_graph.store.reads.snapshot import MANUAL_SOURCE, Snapshot, visible

_PROPERTIES = (
    *("id", "method", "kind", "derivation", "expression", "concealment", "expanded", "detail"),
    *("doubt", "statement", "source", "unit", "since", "until", "steps"),
)


def edge_value(name: str, start: str, end: str, properties: str) -> str:
    """Cypher for an edge, as `to_edges` takes it: a list, which is quicker to read than a map."""
    return f"[{name}, {start}, {end}, {', '.join(f'{properties}.{key}' for key in _PROPERTIES)}]"


#: For the relationship `r`.
EDGE = edge_value("type(r)", "startNode(r).urn", "endNode(r).urn", "r")

E = TypeVar("E", bound=StrEnum)


def _members(kind: type[E]) -> dict[str | None, E | None]:
    """Far quicker than calling the enum."""
    return {None: None} | {each.value: each for each in kind}


_METHODS = {each.value: each for each in Method}
_KINDS, _DERIVATIONS = _members(LineageKind), _members(Derivation)
_CONCEALMENTS, _DETAILS = _members(Concealment), _members(ColumnDetail)


# Never changed, though not frozen: a trace makes many, and a frozen one takes four times as long.
@dataclass(slots=True, unsafe_hash=True)
class StoredEdge:
    id: str
    from_urn: Urn
    to_urn: Urn
    relationship_class: RelationshipClass
    method: Method
    kind: LineageKind | None
    derivation: Derivation | None
    expression: str | None
    concealment: Concealment | None
    expanded: bool
    detail: ColumnDetail | None
    doubt: str | None
    statement_id: str | None
    source_id: str
    #: For a manual edge, the id of its drawing.
    unit_id: str
    since: int
    until: int | None
    steps: str | None = None
    #: The source's other units that hold the same statement.
    other_unit_ids: tuple[str, ...] = ()

    @property
    def manual(self) -> bool:
        return self.source_id.partition(":")[0] == MANUAL_SOURCE

    @property
    def tentative_in(self) -> str | None:
        """The id of the one case in which it counts."""
        return self.source_id.partition(":")[2] or None

    @property
    def tentative(self) -> bool:
        return self.tentative_in is not None

    @property
    def indirect(self) -> bool:
        return self.derivation is not None and self.derivation.indirect

    @property
    def has_column_detail(self) -> bool:
        if self.detail is not None:
            return self.detail in (ColumnDetail.COMPLETE, ColumnDetail.ONE_PAIR)
        return self.indirect or bool(self.from_urn.column and self.to_urn.column)

    def far_end(self, direction: Direction) -> Urn:
        return self.from_urn if direction is Direction.UPSTREAM else self.to_urn


@dataclass(frozen=True, slots=True)
class UnreadableMark:
    detail: str
    source_id: str
    statement_id: str | None
    unit_id: str


@dataclass(frozen=True, slots=True)
class StatementText:
    sql: str
    dialect: str


def arrow(types: Iterable[str], direction: Direction, variable: str = "r") -> str:
    """The pattern that leads from an asset to its edges on that side."""
    body = f"-[{variable}:{'|'.join(types)}]-"
    return {Direction.UPSTREAM: f"<{body}", Direction.DOWNSTREAM: f"{body}>"}.get(direction, body)


def edges_beside(types: Iterable[str], direction: Direction) -> str:
    """Cypher for the edges on that side of `a`, as `to_edges` takes them."""
    ends = {Direction.UPSTREAM: "b.urn, a.urn", Direction.DOWNSTREAM: "a.urn, b.urn"}
    found = f"[type(r), {ends.get(direction, 'startNode(r).urn, endNode(r).urn')}, properties(r)]"
    # All at once, since Neo4j goes through an edge's properties anew for each one that is named.
    return f"""[e IN [(a){arrow(types, direction)}(b) | {found}] WHERE {visible("e[3]")}
                | {edge_value("e[0]", "e[1]", "e[2]", "e[3]")}]"""


def to_edges(rows: Iterable[Sequence[Any]]) -> list[StoredEdge]:
    """Build one edge for each id, in order of id: two files of a source can hold one statement."""
    edges: dict[str, StoredEdge] = {}
    for edge in sorted(map(_to_edge, rows), key=attrgetter("id", "since")):
        if (first := edges.setdefault(edge.id, edge)) is not edge:
            edges[edge.id] = replace(first, other_unit_ids=(*first.other_unit_ids, edge.unit_id))
    return list(edges.values())


def of_types(
    snapshot: Snapshot, urns: Iterable[Urn], types: Iterable[str], direction: Direction
) -> dict[Urn, list[StoredEdge]]:
    return _by_asset(snapshot, urns, edges_beside(types, direction))


def duplicates_of(snapshot: Snapshot, urns: Iterable[Urn]) -> dict[Urn, list[StoredEdge]]:
    return of_types(snapshot, urns, _types(RelationshipClass.DUPLICATE), Direction.BOTH)


def page_of(
    snapshot: Snapshot,
    urns: Iterable[Urn],
    wanted: RelationshipClass | None,
    direction: Direction,
    after: str | None,
    limit: int,
) -> dict[Urn, list[StoredEdge]]:
    page = f"""COLLECT {{
        MATCH (a){arrow(_types(wanted), direction)}() WHERE {visible("r")} AND r.id > $after
        WITH r.id AS id, collect(r) AS alike ORDER BY id LIMIT $limit
        UNWIND alike AS r RETURN {EDGE}
    }}"""
    return _by_asset(snapshot, urns, page, after=after or "", limit=limit)


def counts_of(
    snapshot: Snapshot, urns: Iterable[Urn], wanted: RelationshipClass | None, direction: Direction
) -> dict[Urn, int]:
    rows = snapshot.read(
        f"""
        UNWIND $urns AS urn
        MATCH (a:Asset {{urn: urn}}){arrow(_types(wanted), direction)}() WHERE {visible("r")}
        RETURN urn, count(DISTINCT r.id) AS total
        """,
        urns=[str(urn) for urn in urns],
    )
    return {Urn.parse(row["urn"]): row["total"] for row in rows}


def among(snapshot: Snapshot, urns: Iterable[Urn]) -> list[StoredEdge]:
    """Read the edges, of every class, that have both ends among these assets."""
    members = {str(urn): True for urn in urns}
    rows = snapshot.read(
        f"""
        UNWIND keys($members) AS urn
        MATCH (:Asset {{urn: urn}}){arrow(_types(None), Direction.DOWNSTREAM)}(b)
        WHERE {visible("r")} AND $members[b.urn]
        RETURN {EDGE} AS edge
        """,
        members=members,
    )
    return to_edges(row["edge"] for row in rows)


def unreadable_beside(
    snapshot: Snapshot, urns: Iterable[Urn], side: Direction
) -> dict[Urn, list[UnreadableMark]]:
    rows = snapshot.read(
        f"""
        UNWIND $urns AS urn
        MATCH (:Asset {{urn: urn}})-[r:{UNREADABLE} {{side: $side}}]->() WHERE {visible("r")}
        RETURN urn, r.detail AS detail, r.source AS source, r.statement AS statement,
               min(r.unit) AS unit
        ORDER BY detail, source, statement
        """,
        urns=[str(urn) for urn in urns],
        side=side.value,
    )
    marks: dict[Urn, list[UnreadableMark]] = defaultdict(list)
    for row in rows:
        marks[Urn.parse(row["urn"])].append(
            UnreadableMark(row["detail"], row["source"], row["statement"], row["unit"])
        )
    return marks


def gap_places(snapshot: Snapshot, unit_ids: Iterable[str]) -> dict[str, str]:
    """Read the file and line of each statement of these units that has a gap, by its id."""
    rows = snapshot.read(
        f"""
        UNWIND $ids AS id MATCH (u:Unit {{id: id}}) WHERE {visible("u")}
        RETURN u.gapPlaces AS places
        """,
        ids=sorted(unit_ids),
    )
    return {key: place for row in rows for key, place in json.loads(row["places"] or "{}").items()}


def statements(runner: Runner, ids: Sequence[str]) -> dict[str, StatementText]:
    rows = runner.read(
        "UNWIND $ids AS id MATCH (s:Statement {id: id}) "
        "RETURN id, s.sql AS sql, s.dialect AS dialect",
        ids=list(ids),
    )
    return {row["id"]: StatementText(row["sql"], row["dialect"]) for row in rows}


def _types(wanted: RelationshipClass | None) -> Iterable[str]:
    return TYPES_OF_CLASS[wanted] if wanted else CLASS_OF_TYPE


def _by_asset(
    snapshot: Snapshot, urns: Iterable[Urn], edges: str, **parameters: object
) -> dict[Urn, list[StoredEdge]]:
    found: dict[Urn, list[StoredEdge]] = {urn: [] for urn in urns}
    stored = snapshot.per_asset(found, edges, **parameters)
    return found | {urn: to_edges(rows) for urn, rows in stored}


def _to_edge(row: Sequence[Any]) -> StoredEdge:
    name, start, end, own, method, kind, derivation, expression, concealment = row[:9]
    expanded, detail, doubt, statement, source, unit, since, until, steps = row[9:]
    return StoredEdge(
        own,
        Urn.parse(start),
        Urn.parse(end),
        CLASS_OF_TYPE[name],
        _METHODS[method],
        _KINDS[kind],
        _DERIVATIONS[derivation],
        expression,
        _CONCEALMENTS[concealment],
        bool(expanded),
        _DETAILS[detail],
        doubt,
        statement,
        source,
        unit,
        since,
        until,
        steps,
    )
