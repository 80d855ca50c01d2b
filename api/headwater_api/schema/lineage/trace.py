"""Traces."""

import asyncio
from datetime import datetime
from functools import cached_property
from typing import Annotated

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info
from headwater_api.graphql.reader import Reader
from headwater_api.schema.assets.graph import (
    Asset,
    Relationship,
    load_asset,
    load_sql,
    to_assets,
    to_relationships,
)
from headwater_api.schema.assets.search import reader_at
from headwater_api.schema.sensitive.coverage import Coverage
from headwater_api.schema.sensitive.labels import Label
from headwater_api.schema.sources import Source, load_source
from headwater_graph.model.vocabulary import Direction, GapReason, Method
from headwater_graph.store.reads.snapshot import Revision
from headwater_investigation.assets import names
from headwater_investigation.lineage import gaps
from headwater_investigation.lineage import trace as tracing
from headwater_investigation.lineage.paths import shortest_path
from headwater_investigation.lineage.walk import EdgeFilter
from headwater_investigation.sensitive.exposure import leaks

CaseArgument = Annotated[
    strawberry.ID | None, strawberry.argument(description="Counts this case's tentative edges too.")
]


@strawberry.type(description="A place where the trace may have missed something.")
class Gap:
    gap: strawberry.Private[gaps.Gap]
    reader: strawberry.Private[Reader]

    @strawberry.field
    def asset(self) -> Asset:
        return load_asset(self.reader, self.gap.urn)

    @strawberry.field
    def reason(self) -> GapReason:
        return self.gap.reason

    @strawberry.field
    def direction(self) -> Direction:
        return self.gap.direction

    @strawberry.field
    def detail(self) -> str:
        return self.gap.detail

    @strawberry.field(description="The table on the far side of the gap, where it is known.")
    def beyond(self) -> Asset | None:
        return load_asset(self.reader, self.gap.beyond) if self.gap.beyond else None

    @strawberry.field
    async def source(self) -> Source | None:
        return await load_source(self.reader, self.gap.source_id) if self.gap.source_id else None

    @strawberry.field
    async def sql(self) -> str | None:
        return await load_sql(self.reader, self.gap.statement_id)


@strawberry.type
class TraceStep:
    asset: Asset
    distance: int = strawberry.field(description="The fewest hops from the root.")
    direction: Direction


@strawberry.type(description="A source that says something about an origin's database.")
class CheckedSource:
    revision: strawberry.Private[Revision]
    reader: strawberry.Private[Reader]
    scanned_at: datetime | None
    query_history: bool
    unreadable_statements: int = strawberry.field(
        description="Statements, files and other places that could not be read, and whose target "
        "is unknown, or that may use any table: any of them might feed the origin."
    )

    @strawberry.field
    async def source(self) -> Source:
        return await load_source(self.reader, self.revision.source_id)


@strawberry.type(description="What it rests on that nothing feeds an origin.")
class OriginCheck:
    asset: Asset
    sources: list[CheckedSource]
    query_history: bool = strawberry.field(description="Whether any of the sources read it.")
    coverage: Coverage = strawberry.field(
        description="How much was examined in its database, or else in its system."
    )


@strawberry.type(description="The furthest upstream column that holds a label of the root.")
class Leak:
    asset: Asset
    label: Label
    certain: bool = strawberry.field(
        description="False where a gap or more lineage lies above it, so the data may start there."
    )


@strawberry.type
class Trace:
    result: strawberry.Private[tracing.Trace]
    reader: strawberry.Private[Reader]

    @cached_property
    def _ends(self) -> "asyncio.Future[tracing.Ends]":
        """Read once, and only for a query that asks for origins or gaps."""

        async def read() -> tracing.Ends:
            ends = await off_loop(tracing.origins_and_gaps, self.reader.snapshot, self.result)
            self.reader.known |= ends.beyond
            return ends

        return asyncio.ensure_future(read())

    @strawberry.field
    def root(self) -> Asset:
        return load_asset(self.reader, self.result.root)

    @strawberry.field(description="Every asset reached, each once, without the root.")
    def assets(self, info: Info) -> list[Asset]:
        return to_assets(info, self.reader, (self.result.assets[s.urn] for s in self.result.steps))

    @strawberry.field(description="`assets`, each with its distance from the root.")
    def steps(self, info: Info) -> list[TraceStep]:
        return [
            TraceStep(
                asset=load_asset(self.reader, s.urn), distance=s.distance, direction=s.direction
            )
            for s in info.context.counted(self.result.steps)
        ]

    @strawberry.field(description="The hops: direct lineage only, at the root's grain.")
    def relationships(self, info: Info) -> list[Relationship]:
        return to_relationships(info, self.reader, self.result.hops)

    @strawberry.field(description="Upstream assets that are scanned and that nothing feeds.")
    async def origins(self, info: Info) -> list[Asset]:
        origins = (await self._ends).origins
        return to_assets(info, self.reader, (self.result.assets[urn] for urn in origins))

    @strawberry.field(description="One for each origin, and for a root that nothing feeds.")
    async def origin_checks(self, info: Info) -> list[OriginCheck]:
        reader, ends = self.reader, await self._ends
        origins = info.context.counted([self.result.root] if ends.root_is_origin else ends.origins)
        checked = await off_loop(tracing.checked_sources, reader.snapshot, origins)
        return [
            OriginCheck(
                asset=load_asset(reader, urn),
                sources=[to_checked(reader, revision) for revision in revisions],
                query_history=any(revision.read_history for revision in revisions),
                coverage=Coverage(within=urn.database, reader=reader),
            )
            for urn, revisions in checked.items()
        ]

    @strawberry.field(description="Columns that shape the rows of a table on the way.")
    async def indirect(self, info: Info) -> list[Relationship]:
        edges = await off_loop(tracing.indirect_edges, self.reader.snapshot, self.result)
        return to_relationships(info, self.reader, edges)

    @strawberry.field
    async def gaps(self, info: Info) -> list[Gap]:
        found = (await self._ends).gaps
        return info.context.counted([Gap(gap=gap, reader=self.reader) for gap in found])

    @strawberry.field(description="Where the root's sensitive data comes from, however far up.")
    async def leaks(self, info: Info) -> list[Leak]:
        reader = self.reader
        return [
            Leak(
                asset=load_asset(reader, leak.label.urn),
                label=Label(label=leak.label, reader=reader),
                certain=leak.certain,
            )
            for leak in info.context.counted(await off_loop(leaks, reader.snapshot, self.result))
        ]

    @strawberry.field(description="Identical copies of the files on the way. They are no hops.")
    async def duplicates(self, info: Info) -> list[Relationship]:
        edges = await off_loop(tracing.duplicates, self.reader.snapshot, self.result)
        return to_relationships(info, self.reader, edges)

    @strawberry.field(description="How many edges `includeManual` and `leastMethod` left out.")
    def left_out(self) -> int:
        return sum(side.left_out for side in self.result.walks)

    @strawberry.field(description="Whether `depth` or `limit` left something out.")
    def truncated(self) -> bool:
        return self.result.truncated


def to_checked(reader: Reader, revision: Revision) -> CheckedSource:
    return CheckedSource(
        revision=revision,
        reader=reader,
        scanned_at=revision.scanned_at,
        query_history=revision.read_history,
        unreadable_statements=revision.unplaced_gaps,
    )


@strawberry.type
class TraceQueries:
    @strawberry.field(
        description="No depth limit unless one is given. `limit` counts assets, and may be set as "
        f"high as {tracing.HIGHEST_LIMIT:,}."
    )
    async def trace(
        self,
        info: Info,
        name: str,
        direction: Direction = Direction.UPSTREAM,
        depth: int | None = strawberry.UNSET,
        limit: int = tracing.DEFAULT_LIMIT,
        as_of: datetime | None = strawberry.UNSET,
        include_manual: bool = True,
        least_method: Method | None = None,
        case_id: CaseArgument = None,
    ) -> Trace:
        reader = await reader_at(info, as_of, case_id)
        wanted = EdgeFilter(include_manual, least_method)
        snapshot, hops = reader.snapshot, depth if isinstance(depth, int) else None
        result = await off_loop(
            tracing.trace_named,
            snapshot,
            name,
            lambda root: tracing.trace(snapshot, root, direction, hops, limit, wanted),
        )
        reader.known |= result.assets
        return Trace(result=result, reader=reader)

    @strawberry.field(
        description="The hops of a shortest lineage path between two assets, in the order in which "
        "data flows. Empty where none is known, which a gap may cause."
    )
    async def shortest_path(
        self,
        info: Info,
        between: str,
        other: Annotated[str, strawberry.argument(name="and")],
        as_of: datetime | None = None,
        include_manual: bool = True,
        least_method: Method | None = None,
        case_id: CaseArgument = None,
    ) -> list[Relationship]:
        reader = await reader_at(info, as_of, case_id)
        wanted = EdgeFilter(include_manual, least_method)
        start, end = [await off_loop(names.require, reader.snapshot, n) for n in (between, other)]
        path = await off_loop(shortest_path, reader.snapshot, start, end, wanted)
        return to_relationships(info, reader, path)
