"""Where a walk may have missed something."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from headwater_graph.model.assets import Asset
from headwater_graph.model.facts import ColumnDetail
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, Direction, GapReason, LineageKind, Method
from headwater_graph.store.reads import asset_reads, edge_reads, lineage_reads
from headwater_graph.store.reads.edge_reads import StoredEdge, UnreadableMark
from headwater_graph.store.reads.snapshot import Snapshot

_MOST_UNPLACED = 20
_POSTED = (AssetKind.FILE, AssetKind.PAGE, AssetKind.ISSUE, AssetKind.COMMENT, AssetKind.MESSAGE)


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
    #: The script that holds the statement.
    unit_id: str | None = field(default=None, compare=False)


def gaps_between(
    snapshot: Snapshot, reached: Collection[Urn], side: Direction, *, at_columns: bool
) -> list[Gap]:
    """Return the gaps on one side of the reached assets, other than placeholders."""
    tables = list(dict.fromkeys(urn.table for urn in reached))
    unreadable = edge_reads.unreadable_beside(snapshot, tables, side)
    relatives = lineage_reads.relatives_with_lineage(snapshot, tables, side)
    through_views = lineage_reads.written_through_views(snapshot, tables, side)
    table_edges = lineage_reads.table_edges(snapshot, tables, side)
    vague = {t: uncovered(table_edges[t], side) for t in tables if at_columns}
    redefined = {t for t in tables if side is Direction.UPSTREAM and _redefined(table_edges[t])}
    gaps, within = [], set(reached)
    for urn in reached:
        gaps += [unreadable_sql(urn, mark, side) for mark in unreadable.get(urn.table, ())]
        gaps += [table_level(urn, edge, side) for edge in vague.get(urn.table, ())]
        gaps += [
            Gap(urn, GapReason.SHARED_ROWS, side, _shared_rows(relative), relative)
            for relative in relatives.get(urn.table, ())
            if (relative if urn.column is None else relative.with_column(urn.column)) not in within
        ]
        gaps += [
            Gap(urn, GapReason.SHARED_ROWS, side, _written_through(urn.table, other, side), other)
            for other in through_views.get(urn.table, ())
        ]
        if urn.table in redefined:
            detail = "One source defines this view in several ways, and all of them are shown."
            gaps.append(Gap(urn, GapReason.SEVERAL_DEFINITIONS, side, detail))
        if at_columns and urn.column is None:
            detail = "The edge that leads here joins whole tables, so the column is not known."
            gaps.append(Gap(urn, GapReason.TABLE_LEVEL_ONLY, side, detail))
    return located(snapshot, gaps)


def unplaced_gaps(snapshot: Snapshot, reached: Collection[Urn], side: Direction) -> list[Gap]:
    """Return the statements that may use any table of a database, at its first reached asset."""
    first: dict[Urn, Urn] = {}
    for urn in reached:
        if urn.rules.dialect is not None:
            first.setdefault(urn.database, urn)
    for database, urn in list(first.items()):
        first.setdefault(database.system, urn)
    gaps: list[Gap] = []
    for database, marks in (
        edge_reads.unreadable_beside(snapshot, first, side).items() if first else ()
    ):
        # What a connector could not list has no statement, and is shown with its source.
        statements = [mark for mark in marks if mark.statement_id]
        gaps += [
            unreadable_sql(first[database], mark, side) for mark in statements[:_MOST_UNPLACED]
        ]
        if (more := len(statements) - _MOST_UNPLACED) > 0:
            detail = f"{more:,} more statements may use any table of {database}."
            gaps.append(Gap(first[database], GapReason.UNREADABLE_SQL, side, detail))
    return located(snapshot, gaps)


def unreadable_sql(urn: Urn, mark: UnreadableMark, side: Direction) -> Gap:
    found = mark.source_id, mark.statement_id, mark.unit_id
    return Gap(urn, GapReason.UNREADABLE_SQL, side, mark.detail, None, *found)


def located(snapshot: Snapshot, gaps: Iterable[Gap]) -> list[Gap]:
    """Add to each gap of a script the file and the line of its statement."""
    gaps = list(gaps)
    units = {gap.unit_id for gap in gaps if gap.unit_id and gap.statement_id}
    places = edge_reads.gap_places(snapshot, units) if units else {}
    return [
        replace(gap, detail=f"{gap.detail} It is in {place}.", unit_id=None)
        if gap.unit_id and (place := places.get(gap.statement_id or ""))
        else gap
        for gap in gaps
    ]


def placeholders(
    reached: Collection[Urn], side: Direction, gaps: list[Gap], assets: Mapping[Urn, Asset]
) -> Iterator[Gap]:
    """Yield a gap for each placeholder that was reached, or lies just beyond another gap."""
    beyond = (gap.beyond for gap in gaps if gap.beyond)
    for urn in dict.fromkeys((*reached, *beyond)):
        if not assets[urn].scanned:
            yield Gap(urn, GapReason.NOT_SCANNED, side, "No source has scanned it.")


def unknown_writers(
    snapshot: Snapshot, reached: Collection[Urn], assets: Mapping[Urn, Asset]
) -> list[Gap]:
    """Return a gap for each scanned file that nothing known writes: no data starts in a file."""
    outside = [urn for urn in reached if not urn.rules.dialect and assets[urn].scanned]
    holders = asset_reads.load(snapshot, (urn.table for urn in outside)).values()
    files = {each.urn for each in holders if _is_written_from_outside(each)}
    if not files:
        return []
    written = lineage_reads.table_edges(snapshot, list(files), Direction.UPSTREAM)
    unreadable = edge_reads.unreadable_beside(snapshot, files, Direction.UPSTREAM)
    detail = "Nothing that has been scanned writes it, so its data may start elsewhere."
    return [
        Gap(urn, GapReason.UNKNOWN_WRITER, Direction.UPSTREAM, detail)
        for urn in outside
        if urn.table in files and not written[urn.table] and not unreadable.get(urn.table)
    ]


def _is_written_from_outside(asset: Asset) -> bool:
    """A file, a sheet, a folder of parts, or what people post. A workbook's own query is none."""
    return asset.kind in _POSTED or (asset.urn.rules.holds_files and bool(asset.live_sources))


def uncovered(edges: list[StoredEdge], side: Direction) -> list[StoredEdge]:
    """Return one edge for each neighbouring table whose column lineage is not complete."""
    covered = {edge.far_end(side) for edge in edges if edge.detail is ColumnDetail.COMPLETE}
    found: dict[Urn, StoredEdge] = {}
    for edge in sorted(edges, key=lambda e: (str(e.far_end(side)), e.doubt is None)):
        unstated = edge.detail is ColumnDetail.UNSTATED and edge.far_end(side) not in covered
        if unstated or edge.detail is ColumnDetail.INCOMPLETE:
            found.setdefault(edge.far_end(side), edge)
    return list(found.values())


def _redefined(edges_in: list[StoredEdge]) -> bool:
    """Whether one source defines the view several times, as a folder of migrations does."""
    definitions = {
        (edge.source_id, edge.unit_id)
        for edge in edges_in
        if edge.kind is LineageKind.VIEW and edge.method is Method.SQL_PARSED
    }
    return len(definitions) > len({source_id for source_id, _ in definitions})


def table_level(urn: Urn, edge: StoredEdge, side: Direction) -> Gap:
    moved = f"{edge.from_urn.qualified_name} feeds {edge.to_urn.qualified_name}"
    detail = f"{moved}, but not all of the columns are known. {edge.doubt or ''}".strip()
    source_id = None if edge.manual else edge.source_id
    beyond = edge.far_end(side)
    found = source_id, edge.statement_id, edge.unit_id
    return Gap(urn, GapReason.TABLE_LEVEL_ONLY, side, detail, beyond, *found)


def _shared_rows(relative: Urn) -> str:
    return f"It shares rows with {relative.qualified_name}, which has lineage of its own."


def _written_through(table: Urn, other: Urn, side: Direction) -> str:
    view, base = (other, table) if side is Direction.UPSTREAM else (table, other)
    return f"What is written to the view {view.qualified_name} may land in {base.qualified_name}."
