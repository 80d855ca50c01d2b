"""Where a walk may have missed something."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from graph_schema.assets import Asset
from graph_schema.facts import ColumnDetail
from graph_schema.store import edge_reads, lineage_reads
from graph_schema.store.edge_reads import StoredEdge
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn
from graph_schema.vocabulary import Direction, GapReason
from investigation.walk import Walk


@dataclass(frozen=True, slots=True)
class Gap:
    urn: Urn
    reason: GapReason
    direction: Direction
    detail: str
    #: The table on the far side of the gap, where it is known.
    beyond: Urn | None = None
    source_id: str | None = None
    statement_id: str | None = None


def gaps_between(snapshot: Snapshot, walk: Walk) -> list[Gap]:
    """The gaps beside the assets that were reached, placeholders apart."""
    tables = list(dict.fromkeys(urn.table for urn in walk.distances))
    side = walk.direction
    unreadable = edge_reads.unreadable_beside(snapshot, tables, side)
    relatives = lineage_reads.relatives_with_lineage(snapshot, tables, side)
    at_columns = walk.root.column is not None
    uncovered = _uncovered(snapshot, tables, side) if at_columns else {}
    gaps = []
    for urn in walk.distances:
        gaps += [
            Gap(urn, GapReason.UNREADABLE_SQL, side, m.detail, None, m.source_id, m.statement_id)
            for m in unreadable.get(urn.table, ())
        ]
        gaps += [_table_level(urn, edge, side) for edge in uncovered.get(urn.table, ())]
        gaps += [
            Gap(urn, GapReason.OTHER_PARTITION, side, _shared_rows(relative), relative)
            for relative in relatives.get(urn.table, ())
            if (relative if urn.column is None else relative.with_column(urn.column))
            not in walk.distances
        ]
        if at_columns and urn.column is None:
            detail = "The edge that leads here names no column."
            gaps.append(Gap(urn, GapReason.TABLE_LEVEL_ONLY, side, detail))
    return gaps


def placeholders(walk: Walk, gaps: list[Gap], assets: Mapping[Urn, Asset]) -> Iterator[Gap]:
    """Those that were reached, and those that lie just beyond another gap."""
    beyond = (gap.beyond for gap in gaps if gap.beyond)
    for urn in dict.fromkeys((*walk.distances, *beyond)):
        if not assets[urn].scanned:
            yield Gap(urn, GapReason.NOT_SCANNED, walk.direction, "No source has scanned it.")


def _uncovered(
    snapshot: Snapshot, tables: list[Urn], side: Direction
) -> dict[Urn, list[StoredEdge]]:
    """For each table, an edge to each neighbour that no complete statement joins it to."""
    uncovered: dict[Urn, list[StoredEdge]] = defaultdict(list)
    for table, edges in lineage_reads.table_edges(snapshot, tables, side).items():
        settled = {edge.far_end(side) for edge in edges if edge.detail is ColumnDetail.COMPLETE}
        for edge in sorted(edges, key=lambda e: (str(e.far_end(side)), e.doubt is None)):
            if edge.detail is ColumnDetail.INCOMPLETE and edge.far_end(side) not in settled:
                settled.add(edge.far_end(side))
                uncovered[table].append(edge)
    return uncovered


def _table_level(urn: Urn, edge: StoredEdge, side: Direction) -> Gap:
    moved = f"{edge.from_urn.qualified_name} feeds {edge.to_urn.qualified_name}"
    detail = f"{moved}, but not all of the columns are known. {edge.doubt or ''}".strip()
    source_id = None if edge.manual else edge.source_id
    beyond = edge.far_end(side)
    return Gap(urn, GapReason.TABLE_LEVEL_ONLY, side, detail, beyond, source_id, edge.statement_id)


def _shared_rows(relative: Urn) -> str:
    return f"It shares rows with {relative.qualified_name}, which has lineage of its own."
