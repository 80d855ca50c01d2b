"""Where a blast radius may have missed something, and which sources it rests on."""

from collections.abc import Iterable, Iterator, Sequence

from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Direction, GapReason
from headwater_graph.store.reads import impact_reads
from headwater_graph.store.reads.impact_reads import Script
from headwater_graph.store.reads.snapshot import Revision, Snapshot
from headwater_investigation.impact.consumers import has_star, times_named
from headwater_investigation.impact.model import Hit
from headwater_investigation.impact.subgraph import Subgraph
from headwater_investigation.impact.table_rules import vague_edges
from headwater_investigation.lineage.gaps import Gap, located, table_level, unreadable_sql

_SIDE = Direction.DOWNSTREAM
_MOST_SCRIPTS = 2000
_MOST_LISTED = 20


def checked_sources(snapshot: Snapshot, urns: Iterable[Urn]) -> list[Revision]:
    """Return the revisions of the sources that say anything about these assets' databases."""
    databases = {str(urn.database) for urn in urns}
    revisions = snapshot.revisions(snapshot.seen.items()).values()
    return sorted((r for r in revisions if databases & r.systems), key=lambda r: r.source_id)


def gaps_on_the_way(hits: Sequence[Hit], graph: Subgraph) -> list[Gap]:
    """Return the gaps at the hits that were followed further downstream."""
    return located(graph.snapshot, _gaps_at(hits, graph))


def _gaps_at(hits: Sequence[Hit], graph: Subgraph) -> Iterator[Gap]:
    for hit in {hit.urn.table: hit for hit in reversed(hits)}.values():
        table = hit.urn.table
        yield from (unreadable_sql(table, mark, _SIDE) for mark in graph.tables[table].unreadable)
        if not graph.assets[table].scanned:
            yield Gap(table, GapReason.NOT_SCANNED, _SIDE, "No source has scanned it.")
    for hit in hits:
        if hit.urn.column:
            yield from (table_level(hit.urn, edge, _SIDE) for edge in vague_edges(hit, graph))


def gaps_at_the_start(altered: Sequence[Hit], graph: Subgraph) -> Iterator[Gap]:
    root, snapshot = altered[0].urn, graph.snapshot
    for hit in altered:
        yield from _scripts(hit, graph)
    if root.rules.dialect is not None:
        for reader in impact_reads.hidden_readers(snapshot, root.database, _MOST_LISTED):
            if reader.urn != root.table:
                detail = f"What fills {reader.urn.qualified_name} cannot be read, and may use it."
                found = (reader.urn, reader.source_id, reader.statement_id)
                yield Gap(root, GapReason.UNREADABLE_SQL, _SIDE, detail, *found)
    for revision in checked_sources(snapshot, [root]):
        if revision.unplaced_gaps:
            detail = (
                f"A source could not read {revision.unplaced_gaps} of its statements or files, "
                "which may use anything."
            )
            yield Gap(root, GapReason.UNREADABLE_SQL, _SIDE, detail, None, revision.source_id)


def _scripts(hit: Hit, graph: Subgraph) -> Iterator[Gap]:
    """A query or a function that writes nothing has no edges, so its text is searched."""
    scripts = impact_reads.unfollowed_scripts(graph.snapshot, hit.urn, _MOST_SCRIPTS)
    followed = {edge.unit_id for edge in graph.uses.get(hit.urn, ())}
    details = [
        (detail, script.source_id)
        for script in scripts
        if script.unit_id not in followed and (detail := _suspicion(script, hit.urn))
    ]
    if len(scripts) == _MOST_SCRIPTS:
        details.append((f"More than {_MOST_SCRIPTS} scripts use its table.", scripts[-1].source_id))
    for detail, source_id in dict.fromkeys(details):
        yield Gap(hit.urn, GapReason.TABLE_LEVEL_ONLY, _SIDE, detail, None, source_id)


def _suspicion(script: Script, urn: Urn) -> str | None:
    uses = f"{'A logged query' if script.logged else script.location.name} uses {urn.table.name}"
    if urn.column is None:
        return None if script.logged else f"{uses}."
    # The columns that a logged query names are known, and a table's definition names each once.
    expected = 1 if script.defines_table else 0
    if not script.logged and times_named(script.text, urn.column) > expected:
        return f"{uses} and mentions {urn.column}, but its columns could not be resolved."
    if has_star(script.text) and not script.defines_table:
        return f"{uses} and selects *, which may include this column."
    return None
