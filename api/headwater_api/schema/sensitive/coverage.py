"""The coverage ledger."""

from datetime import datetime

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info
from headwater_api.graphql.reader import Reader
from headwater_api.schema.assets.graph import Asset, load_asset
from headwater_api.schema.assets.search import reader_at
from headwater_api.schema.paging import Counted, id_after, page
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Examination
from headwater_graph.store.reads import coverage_reads
from headwater_investigation.sensitive.coverage import scope_named

_LARGEST_INT = 2**31 - 1


@strawberry.type(description="How far one table or file was examined. A text's rows are its lines.")
class CoverageEntry:
    entry: strawberry.Private[coverage_reads.Entry]
    reader: strawberry.Private[Reader]

    @strawberry.field
    def asset(self) -> Asset:
        return load_asset(self.reader, self.entry.urn)

    @strawberry.field
    def examination(self) -> Examination:
        return self.entry.extent.examination

    @strawberry.field
    def rows_examined(self) -> int | None:
        return _as_int(self.entry.extent.rows_examined)

    @strawberry.field(description=f"All that it has, if known, and at most {_LARGEST_INT:,}.")
    def rows(self) -> int | None:
        return _as_int(self.entry.extent.rows)

    @strawberry.field(description="`rows` is the catalog's estimate, or more than an Int holds.")
    def rows_estimated(self) -> bool:
        extent = self.entry.extent
        return bool(extent.rows_estimated) or (extent.rows or 0) > _LARGEST_INT

    @strawberry.field(description="Why it was not examined whole.")
    def reason(self) -> str | None:
        return self.entry.extent.reason

    @strawberry.field(description="When a source last read it, or tried to.")
    async def examined_at(self) -> datetime | None:
        if (source := self.entry.source_id) is None:
            return None
        revision = self.reader.snapshot.seen[source]
        return await self.reader.last_read(source, revision, self.entry.unit_id)


def _as_int(rows: int | None) -> int | None:
    return rows and min(rows, _LARGEST_INT)


@strawberry.type
class CoverageConnection(Counted):
    nodes: list[CoverageEntry]


@strawberry.type
class ExaminationCount:
    examination: Examination
    count: int


@strawberry.type
class ReasonCount:
    examination: Examination
    reason: str | None
    count: int


@strawberry.type(description="One entry for each table and file.")
class Coverage:
    within: strawberry.Private[Urn | None]
    reader: strawberry.Private[Reader]

    @strawberry.field(description="The URN of what it covers; null for the whole estate.")
    def scope(self) -> strawberry.ID | None:
        return strawberry.ID(str(self.within)) if self.within else None

    @strawberry.field(description="In the order of their URNs.")
    async def entries(
        self,
        info: Info,
        examination: Examination | None = None,
        first: int = 100,
        after: str | None = None,
    ) -> CoverageConnection:
        reader, limit = self.reader, info.context.page_size(first) + 1
        found = await off_loop(
            coverage_reads.entries,
            reader.snapshot,
            self.within,
            examination,
            id_after(after),
            limit,
        )
        shown, page_info = page(found, first, lambda entry: [str(entry.urn)])

        async def count() -> int:
            return (await reader.coverage.load(self.within)).count(examination)

        nodes = [CoverageEntry(entry=each, reader=reader) for each in info.context.counted(shown)]
        return CoverageConnection(nodes=nodes, page_info=page_info, count=count)

    @strawberry.field(description="How many entries have each examination, from best to worst.")
    async def counts(self) -> list[ExaminationCount]:
        tally = await self.reader.coverage.load(self.within)
        return [ExaminationCount(examination=each, count=tally.count(each)) for each in Examination]

    @strawberry.field(description="Why entries were not examined whole, the commonest first.")
    async def reasons(self, info: Info, first: int = 100) -> list[ReasonCount]:
        tally = await self.reader.coverage.load(self.within)
        short = [each for each in tally.reasons if each.examination is not Examination.WHOLE]
        return [
            ReasonCount(examination=each.examination, reason=each.reason, count=each.entries)
            for each in info.context.counted(short[: info.context.page_size(first)])
        ]

    @strawberry.field(description="How many entries were not examined whole.")
    async def unexamined(self) -> int:
        return (await self.reader.coverage.load(self.within)).unexamined

    @strawberry.field(description="How much lies unexamined, in a sentence.")
    async def summary(self) -> str:
        return (await self.reader.coverage.load(self.within)).summary


@strawberry.type
class CoverageQueries:
    @strawberry.field(
        description="How far each table and file was examined, in a system, a schema, a folder, an "
        "archive, a table or a file. Without a name, the whole estate."
    )
    async def coverage(
        self, info: Info, name: str | None = None, as_of: datetime | None = None
    ) -> Coverage:
        reader = await reader_at(info, as_of)
        scope = None if name is None else await off_loop(scope_named, reader.snapshot, name)
        return Coverage(within=scope, reader=reader)
