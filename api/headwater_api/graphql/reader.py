"""Reads of one snapshot, batched: a list of a thousand assets asks each question once."""

from collections.abc import Awaitable, Callable, Hashable, Mapping
from datetime import datetime
from typing import Any, TypeVar

from strawberry.dataloader import DataLoader

from headwater_api.concurrency.threads import off_loop
from headwater_graph.model.assets import Asset
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Direction, RelationshipClass
from headwater_graph.store import jobs
from headwater_graph.store.cases import cases
from headwater_graph.store.curation import manual_edges
from headwater_graph.store.curation.labels import FullCount
from headwater_graph.store.facts import units
from headwater_graph.store.reads import asset_reads, edge_reads, label_reads
from headwater_graph.store.reads.edge_reads import StoredEdge
from headwater_graph.store.reads.label_reads import Detection
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_graph.store.sources import sources
from headwater_investigation.assets.columns import columns_of
from headwater_investigation.sensitive.counts import Counts, Key
from headwater_investigation.sensitive.coverage import Tally, tally
from headwater_investigation.sensitive.labels import labels_of

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_BATCH = 5000


def _loader(read: Callable[[list[K]], Mapping[K, V]], default: Any = None) -> DataLoader[K, V]:
    async def load(keys: list[K]) -> list[V]:
        found = await off_loop(read, keys)
        return [found.get(key, default) for key in keys]

    return DataLoader(load, max_batch_size=_BATCH)


def _full_counts(snapshot: Snapshot, keys: list[Key]) -> dict[Key, FullCount | None]:
    counts = Counts(snapshot)
    return {key: counts.of(key) for key in keys}


def _doubts(snapshot: Snapshot, urns: list[Urn]) -> dict[Urn, list[Detection]]:
    found: dict[Urn, list[Detection]] = {}
    for each in label_reads.detected_in(snapshot, urns, doubtful=True):
        found.setdefault(each.urn, []).append(each)
    return found


class Reader:
    def __init__(self, snapshot: Snapshot, user: str) -> None:
        self.snapshot = snapshot
        self.user = user
        #: Assets that a trace or a search has read already.
        self.known: dict[Urn, Asset] = {}
        database = snapshot.database
        self.assets = _loader(lambda urns: asset_reads.load(snapshot, urns))
        self.columns = _loader(lambda tables: columns_of(snapshot, tables))
        self.revisions = _loader(snapshot.revisions)
        self.sources = _loader(lambda ids: sources.by_id(database, ids))
        self.statements = _loader(lambda ids: edge_reads.statements(database, ids))
        self.units = _loader(lambda ids: units.summaries_by_id(database, ids))
        self.drawings = _loader(lambda ids: manual_edges.by_id(database, ids))
        self.last_jobs = _loader(lambda ids: jobs.last_of_sources(database, ids))
        #: None for a case that is closed to the user.
        self.cases = _loader(lambda ids: cases.by_id(database, ids, user))
        self.labels = _loader(lambda urns: labels_of(snapshot, urns), {})
        self.profiles = _loader(lambda urns: label_reads.profiles(snapshot, urns))
        self.doubts = _loader(lambda urns: _doubts(snapshot, urns), [])
        self.full_counts = _loader(lambda keys: _full_counts(snapshot, keys))
        #: By scope, and by None for the whole estate.
        self.coverage: DataLoader[Urn | None, Tally] = _loader(
            lambda scopes: {scope: tally(snapshot, scope) for scope in scopes}
        )
        self._by_arguments: dict[Hashable, DataLoader[Urn, Any]] = {}

    def inside(self, case_id: str) -> "Reader":
        """Return a reader with a case's tentative edges. The caller has checked the access."""
        return Reader(self.snapshot.inside(case_id), self.user)

    async def last_read(self, source_id: str, number: int, unit_id: str | None) -> datetime | None:
        """Return when a source had last read a unit, as of one of its revisions."""
        scanned_at = (await self.revisions.load((source_id, number))).scanned_at
        unit = await self.units.load(unit_id) if unit_id else None
        return min(filter(None, (scanned_at, unit.last_read if unit else None)), default=None)

    def edges(
        self,
        urn: Urn,
        wanted: RelationshipClass | None,
        direction: Direction,
        after: str | None,
        limit: int,
    ) -> Awaitable[list[StoredEdge]]:
        return self._load(edge_reads.page_of, urn, [], wanted, direction, after, limit)

    def edge_count(
        self, urn: Urn, wanted: RelationshipClass | None, direction: Direction
    ) -> Awaitable[int]:
        return self._load(edge_reads.counts_of, urn, 0, wanted, direction)

    def _load(
        self, read: Callable[..., Mapping[Urn, V]], urn: Urn, default: V, *arguments: Hashable
    ) -> Awaitable[V]:
        key = (read, *arguments)
        if key not in self._by_arguments:
            self._by_arguments[key] = _loader(
                lambda urns: read(self.snapshot, urns, *arguments), default
            )
        return self._by_arguments[key].load(urn)
