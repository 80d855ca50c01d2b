"""Starting a case from the suspect file."""

import base64
from datetime import datetime

import strawberry

from api.context import Info, IsAnalyst
from api.schema.graph import Asset, load_asset
from api.schema.sources import Job
from api.threads import off_loop
from graph_schema.errors import InvalidInput, LimitExceeded
from graph_schema.store import jobs
from graph_schema.store.case_entries import Entry
from investigation.cases import uploads


@strawberry.type
class UploadedColumn:
    name: str
    rows_examined: int
    labels: list[str]


@strawberry.type
class FileMatch:
    asset: Asset
    identical: bool = strawberry.field(description="Otherwise it only has the same column names.")


@strawberry.type
class ColumnMatch:
    column: str = strawberry.field(description="The upload's column.")
    asset: Asset
    overlap: float


@strawberry.type(description="The file itself is discarded. The lists fill when its job succeeds.")
class Upload:
    entry: strawberry.Private[Entry]
    id: strawberry.ID
    file_name: str
    size: int
    sha256: str
    author: str
    created_at: datetime
    columns: list[UploadedColumn]

    @classmethod
    def of(cls, entry: Entry) -> "Upload":
        content = entry.content
        columns = [
            UploadedColumn(
                name=each["name"],
                rows_examined=each["rows"] or 0,
                labels=[finding["label"] for finding in each["findings"]],
            )
            for each in content.get("columns", ())
        ]
        return cls(
            entry=entry,
            id=strawberry.ID(entry.id),
            file_name=content["name"],
            size=content["size"],
            sha256=content["sha256"],
            author=entry.author,
            created_at=entry.created_at,
            columns=columns,
        )

    @strawberry.field
    async def job(self, info: Info) -> Job | None:
        job = await off_loop(jobs.get, info.context.database, self.id)
        return Job.of(job) if job else None

    @strawberry.field(
        description=f"Up to {uploads.MOST_FILES} known files and tables that match it."
    )
    async def matching_files(self, info: Info) -> list[FileMatch]:
        reader = info.context.reader
        found = await off_loop(uploads.matching_files, reader.snapshot, self.entry)
        return [FileMatch(asset=load_asset(reader, m.urn), identical=m.identical) for m in found]

    @strawberry.field(description="The known columns that share its values, the closest first.")
    async def matching_columns(self, info: Info) -> list[ColumnMatch]:
        reader = info.context.reader
        found = await off_loop(uploads.matching_columns, reader.snapshot, self.entry)
        return [
            ColumnMatch(
                column=match.column, asset=load_asset(reader, match.urn), overlap=match.overlap
            )
            for match in info.context.counted(found)
        ]


@strawberry.type
class UploadQueries:
    @strawberry.field
    def max_upload_bytes(self, info: Info) -> int:
        return info.context.services.settings.max_upload_bytes


@strawberry.type
class UploadMutations:
    @strawberry.mutation(
        permission_classes=[IsAnalyst],
        description="The name's ending tells the format. Send the content as a variable.",
    )
    async def upload_to_case(
        self, info: Info, case_id: strawberry.ID, file_name: str, content_base64: str
    ) -> Upload:
        context = info.context
        try:
            data = base64.b64decode("".join(content_base64.split()), validate=True)
        except ValueError:
            raise InvalidInput("The content is not Base64.") from None
        if len(data) > (most := context.services.settings.max_upload_bytes):
            raise LimitExceeded(f"An upload may be at most {most} bytes long.")
        upload = (case_id, context.blank(file_name), data, context.user)
        entry, key = await off_loop(uploads.receive, context.database, *upload)
        await off_loop(context.services.queue.send, [entry.id], key)
        return Upload.of(entry)
