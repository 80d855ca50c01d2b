"""Edges that people draw. They belong to no source, so no scan can touch them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from graph_schema.aliases import AliasRules
from graph_schema.facts import ColumnDetail, Edge
from graph_schema.store import aliases, fact_writes
from graph_schema.store.database import Database, Row, Runner, Transaction, to_time
from graph_schema.store.edge_reads import EDGE, StoredEdge, to_edges
from graph_schema.store.layout import FactRow, to_row
from graph_schema.store.singleton import lock_store
from graph_schema.store.snapshot import MANUAL_SOURCE
from graph_schema.urn import Urn
from graph_schema.vocabulary import LineageKind, Method, RelationshipClass

#: An edge with a column at an end also joins the two tables, under its id with this ending.
_TABLE_GRAIN = ".tables"


@dataclass(frozen=True, slots=True)
class Drawing:
    """With the names that it was drawn with, so that an alias can be taken back."""

    from_urn: Urn
    to_urn: Urn
    relationship_class: RelationshipClass
    kind: LineageKind | None
    note: str | None
    author: str
    case_id: str | None


@dataclass(frozen=True, slots=True)
class ManualEdge:
    id: str
    drawing: Drawing
    created_at: datetime


def draw(tx: Transaction, edge_id: str, drawing: Drawing) -> StoredEdge:
    now = lock_store(tx)
    created = tx.run(
        """
        MERGE (m:ManualEdge {id: $id}) ON CREATE SET m += $edge, m.createdAt = $now, m.anchors = []
        WITH m WHERE m.createdAt = $now RETURN properties(m) AS edge
        """,
        id=edge_id,
        now=now,
        edge={
            "from": str(drawing.from_urn),
            "to": str(drawing.to_urn),
            "class": drawing.relationship_class.value,
            "kind": drawing.kind and drawing.kind.value,
            "note": drawing.note,
            "author": drawing.author,
            "case": drawing.case_id,
        },
    )
    _place(tx, [row["edge"] for row in created], aliases.current_rules(tx), now)
    rows = tx.run(
        f"""
        MATCH (unit:ManualEdge {{id: $id}}) {fact_writes.FACTS_OF_UNIT}
        WITH r WHERE r.id = $id RETURN {EDGE} AS edge
        """,
        id=edge_id,
    )
    return to_edges(row["edge"] for row in rows)[0]


def remove(database: Database, relationship_id: str) -> bool:
    """Retire the edge, at both grains. False where no manual edge that holds has this id."""

    def work(tx: Transaction) -> bool:
        now = lock_store(tx)
        rows = tx.run(
            """
            MATCH (m:ManualEdge {id: $id}) WHERE m.removedAt IS NULL
            SET m.removedAt = $now RETURN properties(m) AS edge
            """,
            id=relationship_id.removesuffix(_TABLE_GRAIN),
            now=now,
        )
        _retire(tx, [row["edge"] for row in rows], now)
        return bool(rows)

    return database.transact(work)


def follow_aliases(tx: Transaction, before: AliasRules, after: AliasRules, now: int) -> None:
    """Move each edge whose ends go by other names under `after`."""
    rows = tx.run("MATCH (m:ManualEdge) WHERE m.removedAt IS NULL RETURN properties(m) AS edge")
    moved = [
        row["edge"]
        for row in rows
        if any(
            before.canonical(urn) != after.canonical(urn)
            for urn in (Urn.parse(row["edge"]["from"]), Urn.parse(row["edge"]["to"]))
        )
    ]
    _retire(tx, moved, now)
    _place(tx, moved, after, now)


def by_id(runner: Runner, ids: Sequence[str]) -> dict[str, ManualEdge]:
    rows = runner.read(
        "UNWIND $ids AS id MATCH (m:ManualEdge {id: id}) RETURN properties(m) AS edge",
        ids=list(ids),
    )
    return {row["edge"]["id"]: _to_manual_edge(row["edge"]) for row in rows}


def _retire(tx: Transaction, stored: Sequence[Row], now: int) -> None:
    facts = fact_writes.open_facts(tx, {edge["id"]: edge["anchors"] for edge in stored}, now)
    fact_writes.set_until(tx, [fact["element"] for fact in facts], now)


def _place(tx: Transaction, stored: Sequence[Row], rules: AliasRules, now: int) -> None:
    rows = {edge["id"]: list(_rows(_to_manual_edge(edge), rules)) for edge in stored}
    facts = [(edge_id, row) for edge_id, each in rows.items() for row in each]
    fact_writes.create_facts(tx, MANUAL_SOURCE, now, facts)
    tx.run(
        "UNWIND $edges AS edge MATCH (m:ManualEdge {id: edge[0]}) SET m.anchors = edge[1]",
        edges=[[key, list({str(row.anchor) for row in each})] for key, each in rows.items()],
    )


def _rows(manual: ManualEdge, rules: AliasRules) -> Iterator[FactRow]:
    drawing = manual.drawing
    start, end = rules.canonical(drawing.from_urn), rules.canonical(drawing.to_urn)
    drawn = Edge(start, end, drawing.relationship_class, Method.MANUAL, kind=drawing.kind)
    detail = ColumnDetail.ONE_PAIR if start.column and end.column else ColumnDetail.UNSTATED
    tables = replace(drawn, from_urn=start.table, to_urn=end.table, detail=detail)
    if start.column is None and end.column is None:
        edges = {manual.id: tables}
    elif start.table == end.table:
        edges = {manual.id: drawn}
    else:
        edges = {manual.id: drawn, manual.id + _TABLE_GRAIN: tables}
    for edge_id, edge in edges.items():
        row = to_row(MANUAL_SOURCE, edge)
        yield replace(row, properties=row.properties | {"id": edge_id})


def _to_manual_edge(stored: Row) -> ManualEdge:
    drawing = Drawing(
        Urn.parse(stored["from"]),
        Urn.parse(stored["to"]),
        RelationshipClass(stored["class"]),
        LineageKind(stored["kind"]) if "kind" in stored else None,
        stored.get("note"),
        stored["author"],
        stored.get("case"),
    )
    return ManualEdge(stored["id"], drawing, to_time(stored["createdAt"]))
