"""Starting a case from the suspect file."""

import asyncio
import base64
from datetime import datetime
from functools import cached_property

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info, analyst_mutation
from headwater_api.graphql.reader import Reader
from headwater_api.schema.assets.graph import Asset, load_asset
from headwater_api.schema.copying import copied
from headwater_api.schema.sources import Job
from headwater_graph.common.errors import InvalidInput, LimitExceeded
from headwater_graph.store import jobs
from headwater_graph.store.cases.case_entries import Entry
from headwater_investigation.cases import matches, uploads
from headwater_investigation.cases.evidence import EvidenceStatus


@strawberry.type
class UploadedColumn:
    name: str
    rows_examined: int
    labels: list[str]


@strawberry.interface(description="A known asset that an upload matched, as it was pinned.")
class UploadMatch:
    asset: Asset
    status: EvidenceStatus = strawberry.field(
        description="GONE where it no longer matches, and CHANGED where only its columns still do."
    )
    pinned_at: datetime | None


@strawberry.type
class FileMatch(UploadMatch):
    identical: bool = strawberry.field(description="Otherwise it only has the same column names.")


@strawberry.type
class ColumnMatch(UploadMatch):
    column: str = strawberry.field(description="The upload's column.")
    overlap: float


@strawberry.type(description="The file itself is discarded. The lists fill when its job succeeds.")
class Upload:
    entry: strawberry.Private[Entry]
    reader: strawberry.Private[Reader]
    closed_at: strawberry.Private[datetime | None]
    id: strawberry.ID
    file_name: str
    size: int
    sha256: str
    author: str
    created_at: datetime
    examined: bool = strawberry.field(description="False until its job has succeeded.")
    unexamined: str | None = strawberry.field(description="Why only a part of it was examined.")
    columns: list[UploadedColumn]

    @classmethod
    def of(cls, entry: Entry, reader: Reader, closed_at: datetime | None = None) -> "Upload":
        content = entry.content
        columns = [
            UploadedColumn(
                name=each["name"],
                rows_examined=each["rows"] or 0,
                labels=[finding["label"] for finding in each["findings"]],
            )
            for each in content.get("columns", ())
        ]
        return copied(
            cls,
            entry,
            entry=entry,
            reader=reader,
            closed_at=closed_at,
            file_name=content["name"],
            size=content["size"],
            sha256=content["sha256"],
            examined="columns" in content,
            unexamined=content.get("unexamined"),
            columns=columns,
        )

    @cached_property
    def _matches(self) -> "asyncio.Future[list[matches.Match]]":
        asked = (self.reader.snapshot, self.entry, self.closed_at)
        return asyncio.ensure_future(off_loop(matches.matches_of, *asked))

    @strawberry.field
    async def job(self, info: Info) -> Job | None:
        job = await off_loop(jobs.get, info.database, self.id)
        return Job.of(job) if job else None

    @strawberry.field(
        description=f"The files and tables that match it or did, up to {matches.MOST_FILES} at "
        "any one time."
    )
    async def matching_files(self, info: Info) -> list[FileMatch]:
        return [
            copied(FileMatch, match, asset=load_asset(self.reader, match.urn))
            for match in info.context.counted([m for m in await self._matches if not m.column])
        ]

    @strawberry.field(description="The columns that share its values or did, the closest first.")
    async def matching_columns(self, info: Info) -> list[ColumnMatch]:
        return [
            ColumnMatch(
                asset=load_asset(self.reader, match.urn),
                status=match.status,
                pinned_at=match.pinned_at,
                column=match.column or "",
                overlap=match.overlap or 0,
            )
            for match in info.context.counted([m for m in await self._matches if m.column])
        ]


@strawberry.type
class UploadQueries:
    @strawberry.field
    def max_upload_bytes(self, info: Info) -> int:
        return info.services.settings.max_upload_bytes


@strawberry.type
class UploadMutations:
    @analyst_mutation("It is read as a scanned file is. Send the content as a variable.")
    async def upload_to_case(
        self, info: Info, case_id: strawberry.ID, file_name: str, content_base64: str
    ) -> Upload:
        try:
            data = base64.b64decode("".join(content_base64.split()), validate=True)
        except ValueError:
            raise InvalidInput("The content is not Base64.") from None
        if len(data) > (most := info.services.settings.max_upload_bytes):
            raise LimitExceeded(f"An upload may be at most {most} bytes long.")
        upload = (case_id, file_name, data, info.user)
        entry, key = await off_loop(uploads.receive, info.database, *upload)
        await off_loop(info.services.queue.send, [entry.id], key)
        return Upload.of(entry, info.reader)
