"""Where did this come from, and where does it go?"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from headwater_graph.common.errors import InvalidInput, LimitExceeded
from headwater_graph.model.assets import Asset
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, Direction
from headwater_graph.store.reads import asset_reads, edge_reads, lineage_reads
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.snapshot import Revision, Snapshot
from headwater_investigation.assets import names
from headwater_investigation.lineage.gaps import (
    Gap,
    gaps_between,
    placeholders,
    unknown_writers,
    unplaced_gaps,
)
from headwater_investigation.lineage.walk import EVERY_EDGE, EdgeFilter, Walk, walk

DEFAULT_LIMIT = 5000
HIGHEST_LIMIT = 100_000
_CONTAINERS = (AssetKind.SYSTEM, AssetKind.DATABASE, AssetKind.SCHEMA)


@dataclass(frozen=True, slots=True)
class Step:
    urn: Urn
    #: The fewest hops from the root.
    distance: int
    direction: Direction


@dataclass(frozen=True, slots=True)
class Ends:
    """Where a trace stops, and why."""

    origins: Sequence[Urn]
    #: The root is not among `origins`, even then.
    root_is_origin: bool
    gaps: Sequence[Gap]
    #: Those that a gap names.
    beyond: Mapping[Urn, Asset]


@dataclass(frozen=True, slots=True)
class Trace:
    root: Urn
    walks: Sequence[Walk]
    #: Each asset once, nearest first, without the root.
    steps: Sequence[Step]
    hops: Sequence[StoredEdge]
    #: The root and the steps.
    assets: Mapping[Urn, Asset]

    @property
    def truncated(self) -> bool:
        return any(side.truncated for side in self.walks)


def trace(
    snapshot: Snapshot,
    root: Urn,
    direction: Direction = Direction.UPSTREAM,
    depth: int | None = None,
    limit: int = DEFAULT_LIMIT,
    wanted: EdgeFilter = EVERY_EDGE,
) -> Trace:
    if limit > HIGHEST_LIMIT:
        raise LimitExceeded(f"A trace's limit may be at most {HIGHEST_LIMIT}.")
    if limit < 0 or (depth is not None and depth < 0):
        raise InvalidInput("A trace's depth and limit cannot be negative.")
    walks = walk(snapshot, root, direction, depth, limit, wanted)
    assets = {u: side.assets[u] for side in walks for u in side.distances if u in side.assets}
    unread = (urn for side in walks for urn in side.distances if urn not in assets)
    assets |= asset_reads.load(snapshot, unread)
    hops = list({edge.id: edge for side in walks for edge in side.hops}.values())
    if assets[root].kind in _CONTAINERS and not hops:
        kind = assets[root].kind.lower()
        raise InvalidInput(f"{root} is a {kind}: trace a table, a file or a column in it.")
    return Trace(root, walks, _steps(walks), hops, assets)


def trace_named(snapshot: Snapshot, name: str, follow: Callable[[Urn], Trace]) -> Trace:
    """Trace from a name. A URN is tried as it is, since a trace that finds anything proves it."""
    if root := names.as_typed(snapshot, name):
        with suppress(InvalidInput):
            result = follow(root)
            if result.hops or result.assets[root].claims:
                return result
    return follow(names.require(snapshot, name))


def origins_and_gaps(snapshot: Snapshot, result: Trace) -> Ends:
    """Find where a trace stops: at an origin, or at a gap."""
    root, walks = result.root, result.walks
    between = [
        gaps_between(snapshot, side.distances, side.direction, at_columns=root.column is not None)
        for side in walks
    ]
    named = {gap.beyond for gaps in between for gap in gaps if gap.beyond}
    beyond = asset_reads.load(snapshot, named - result.assets.keys())
    assets = {**result.assets, **beyond}
    unscanned = {
        gap.urn: gap
        for side, gaps in reversed(list(zip(walks, between, strict=True)))
        for gap in placeholders(side.distances, side.direction, gaps, assets)
    }
    gaps = [*(gap for gaps in between for gap in gaps), *unscanned.values()]
    unfed = _unfed(walks, gaps, assets)
    gaps += unknown_writers(snapshot, unfed, assets)
    placed = {(gap.statement_id, gap.direction) for gap in gaps if gap.statement_id}
    anywhere = (
        gap for side in walks for gap in unplaced_gaps(snapshot, side.distances, side.direction)
    )
    gaps += [gap for gap in anywhere if (gap.statement_id, gap.direction) not in placed]
    return Ends([urn for urn in unfed if urn != root], root in unfed, gaps, beyond)


def indirect_edges(snapshot: Snapshot, result: Trace) -> list[StoredEdge]:
    """Return the filters, joins and sorts on a trace; downstream of a column, those on it too."""
    edges: list[StoredEdge] = []
    for side in result.walks:
        downstream = side.direction is Direction.DOWNSTREAM
        tables = dict.fromkeys(
            u.table for u, hops in side.distances.items() if hops or not downstream
        )
        edges += lineage_reads.indirect_edges(snapshot, tables, Direction.UPSTREAM)
        if downstream and side.root.column is not None:
            edges += lineage_reads.indirect_edges(snapshot, side.distances, Direction.DOWNSTREAM)
    unique = {edge.id: edge for edge in edges if result.walks[0].wanted.keeps(edge)}.values()
    return sorted(unique, key=lambda e: (str(e.to_urn), str(e.from_urn), e.derivation, e.id))


def duplicates(snapshot: Snapshot, result: Trace) -> list[StoredEdge]:
    """Return the edges to identical copies of the trace's files. These are not hops."""
    urns = {each for side in result.walks for urn in side.distances for each in (urn, urn.table)}
    found = edge_reads.duplicates_of(snapshot, urns).values()
    return sorted({edge for edges in found for edge in edges}, key=lambda edge: edge.id)


def checked_sources(snapshot: Snapshot, origins: Sequence[Urn]) -> dict[Urn, list[Revision]]:
    """Return, for each origin, the revisions of the sources that cover its database."""
    revisions = snapshot.revisions(snapshot.seen.items()).values() if origins else ()
    return {urn: [r for r in revisions if str(urn.database) in r.systems] for urn in origins}


def _steps(walks: Sequence[Walk]) -> list[Step]:
    steps = [
        Step(urn, hops, side.direction) for side in walks for urn, hops in side.distances.items()
    ]
    nearest: dict[Urn, Step] = {}
    for step in sorted(steps, key=lambda step: step.distance):
        nearest.setdefault(step.urn, step)
    return [step for step in nearest.values() if step.distance]


def _unfed(walks: Sequence[Walk], gaps: Sequence[Gap], assets: Mapping[Urn, Asset]) -> list[Urn]:
    doubtful = {gap.urn for gap in gaps if gap.direction is Direction.UPSTREAM}
    return [
        urn
        for side in walks
        if side.direction is Direction.UPSTREAM
        for urn in side.distances
        if assets[urn].scanned and urn not in side.continuing and urn not in doubtful
    ]
