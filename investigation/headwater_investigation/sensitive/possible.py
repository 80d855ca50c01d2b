"""The tables that may hold a label, although no column of theirs is known to."""

from collections.abc import Iterable, Iterator, Sequence

from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Direction, GapReason
from headwater_graph.store.reads import edge_reads, lineage_reads
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_investigation.impact.consumers import has_star, times_named
from headwater_investigation.lineage.gaps import Gap
from headwater_investigation.sensitive.propagation import Label

_SIDE = Direction.DOWNSTREAM
#: Tables are followed on until so many may hold one label.
_MOST_TABLES = 1_000


def possible_places(snapshot: Snapshot, places: Sequence[Label], gaps: Sequence[Gap]) -> list[Gap]:
    """Return a gap at each table into which a statement may put a labelled column, and below it."""
    vague = [gap for gap in gaps if gap.reason is GapReason.TABLE_LEVEL_ONLY and gap.statement_id]
    if not vague:
        return []
    texts = edge_reads.statements(snapshot, list({gap.statement_id or "" for gap in vague}))
    leaving: dict[Urn, list[Gap]] = {}
    for gap in vague:
        sql = text.sql if (text := texts.get(gap.statement_id or "")) else "SELECT *"
        if gap.urn.column and (times_named(sql, gap.urn.column) or has_star(sql)):
            leaving.setdefault(gap.urn, []).append(gap)
    clear = [place for place in places if not place.masked]
    found: list[Gap] = []
    for label in sorted({place.name for place in clear}):
        held = [place.urn for place in clear if place.name == label]
        starts = [gap for urn in held for gap in leaving.get(urn, ())]
        found += _reached(snapshot, label, starts, {urn.table for urn in held})
    return found


def _reached(
    snapshot: Snapshot, label: str, starts: Iterable[Gap], known: set[Urn]
) -> Iterator[Gap]:
    seen = set(known)
    level = [(gap.beyond, gap.urn, gap.source_id, gap.statement_id) for gap in starts if gap.beyond]
    while level:
        tables = []
        for table, source, source_id, statement_id in level:
            if table not in seen:
                seen.add(table)
                tables.append(table)
                detail = (
                    f"{table.qualified_name} may hold {label} from {source.qualified_name}, "
                    "although the column is not known."
                )
                yield Gap(
                    table, GapReason.TABLE_LEVEL_ONLY, _SIDE, detail, None, source_id, statement_id
                )
        if tables and len(seen) - len(known) > _MOST_TABLES:
            detail = f"More than {_MOST_TABLES:,} tables may hold {label}; not all are listed."
            yield Gap(tables[-1], GapReason.TABLE_LEVEL_ONLY, _SIDE, detail)
            return
        onward = lineage_reads.table_edges(snapshot, tables, _SIDE) if tables else {}
        level = [_step(edge) for table in tables for edge in onward[table]]


def _step(edge: StoredEdge) -> tuple[Urn, Urn, str | None, str | None]:
    return edge.to_urn, edge.from_urn, None if edge.manual else edge.source_id, edge.statement_id
