"""Sources, and the jobs that scan them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated

import strawberry

from api.context import Info, IsAdmin
from api.reader import Reader, off_loop
from api.schema.paging import Counted, id_after, page
from graph_schema.errors import InvalidInput, NotFound
from graph_schema.store import case_entries, jobs, sources
from graph_schema.store.case_entries import EntryKind
from graph_schema.store.jobs import JobKind, JobState
from graph_schema.store.sources import SourceConfig, SourceState
from graph_schema.vocabulary import Method
from jobs.scan_requests import ScanRequest, prepare

# Strawberry's permission check has a parameter of this name itself.
SourceArgument = Annotated[str, strawberry.argument(name="source")]


@strawberry.type
class Source:
    id: strawberry.ID
    name: str
    platform: str
    target: str | None = strawberry.field(description="Its URL, with no credential, or its path.")
    dialect: str | None
    runs_in: str | None = strawberry.field(description="The database that its SQL files run in.")
    ceiling: Method | None = strawberry.field(description="The strongest method that it may use.")
    scanned_at: datetime | None
    sample: bool | None = strawberry.field(description="Null where its connector decides.")
    removed: bool
    asset_count: int
    relationship_count: int

    @classmethod
    def of(cls, source: sources.Source) -> "Source":
        config = source.config
        return cls(
            id=strawberry.ID(source.id),
            name=source.name,
            platform=source.platform,
            target=config.address if config else None,
            dialect=config.dialect if config else None,
            runs_in=config.runs_in if config else None,
            ceiling=source.ceiling,
            scanned_at=source.scanned_at,
            sample=config.sample if config else None,
            removed=source.state is SourceState.REMOVED,
            asset_count=source.assets,
            relationship_count=source.relationships,
        )

    @strawberry.field
    async def last_job(self, info: Info) -> "Job | None":
        job = await info.context.reader.last_jobs.load(self.id)
        return Job.of(job) if job else None


async def load_source(reader: Reader, source_id: str) -> Source:
    return Source.of(await reader.sources.load(source_id))


@strawberry.type
class JobProgress:
    phase: str
    done: int
    total: int | None


@strawberry.type(description="A record is one table, script, relationship or sample, as reported.")
class JobCounts:
    records: int = strawberry.field(default=0, description="Records that were read.")
    changed: int = strawberry.field(default=0, description="Records that are new or different.")
    retired: int = strawberry.field(default=0, description="Records that are gone.")
    unread: int = strawberry.field(default=0, description="Places that could not be read.")
    assets: int = strawberry.field(default=0, description="The source's claims afterwards.")
    relationships: int = strawberry.field(default=0, description="The source's edges afterwards.")
    rows: int = strawberry.field(default=0, description="In a count: the rows that were examined.")
    matches: int = strawberry.field(default=0, description="And those that hold the label.")


@strawberry.type
class Job:
    source_id: strawberry.Private[str | None]
    id: strawberry.ID
    kind: JobKind
    state: JobState
    requested_by: str | None
    attempt: int
    cancel_requested: bool
    progress: JobProgress
    counts: JobCounts
    warnings: list[str] = strawberry.field(description="The first 1,000 of `warningCount`.")
    warning_count: int
    error: str | None
    error_code: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, job: jobs.Job) -> "Job":
        progress = job.progress
        return cls(
            source_id=job.source_id,
            id=strawberry.ID(job.id),
            kind=job.kind,
            state=job.state,
            requested_by=job.requested_by,
            attempt=job.attempt,
            cancel_requested=job.cancel_requested,
            progress=JobProgress(phase=progress.phase, done=progress.done, total=progress.total),
            counts=JobCounts(**job.counts),
            warnings=list(job.warnings),
            warning_count=job.warning_count,
            error=job.error,
            error_code=job.error_code,
            created_at=job.created_at,
            started_at=job.started_at,
            finished_at=job.finished_at,
        )

    @strawberry.field
    async def source(self, info: Info) -> Source | None:
        return await load_source(info.context.reader, self.source_id) if self.source_id else None


@strawberry.type
class JobConnection(Counted):
    nodes: list[Job]


@strawberry.input(description="What is left out is kept from the last scan of the same target.")
class ScanInput:
    target: str = strawberry.field(
        description="A connection URL, whose password may be `${VARIABLE}` of the worker's "
        "environment, or an absolute path on the worker's machine."
    )
    name: str | None = strawberry.field(default=None, description="By default, the target.")
    connector: str | None = strawberry.field(default=None, description="By default, recognised.")
    dialect: str | None = None
    runs_in: str | None = strawberry.field(
        default=None, description="The URN or connection URL of the database that SQL files run in."
    )
    sample: bool | None = strawberry.field(
        default=None, description="Whether to sample values. By default yes, unless it is billed."
    )


async def submit(
    info: Info,
    kind: JobKind,
    source_id: str | None = None,
    config: SourceConfig | None = None,
    arguments: Mapping[str, str] | None = None,
) -> Job:
    context = info.context
    job = (kind, context.user, source_id, config, arguments)
    return Job.of(await off_loop(context.services.queue.submit, context.database, *job))


async def _visible_job(info: Info, job_id: str) -> jobs.Job | None:
    database = info.context.database
    job = await off_loop(jobs.get, database, job_id)
    if job and job.kind is JobKind.UPLOAD:
        upload = await off_loop(case_entries.get, database, job_id, EntryKind.UPLOAD)
        return job if upload and await info.context.reader.cases.load(upload.case_id) else None
    return job


async def _find(info: Info, id_or_name: str, *, active: bool) -> sources.Source:
    source = await off_loop(sources.find, info.context.database, id_or_name)
    if source is None or (active and source.state is not SourceState.ACTIVE):
        raise NotFound(f"No source has the id or the name {id_or_name!r}.")
    return source


@strawberry.type
class SourceQueries:
    @strawberry.field(description="Those that have been scanned, and not removed.")
    async def sources(self, info: Info) -> list[Source]:
        return [Source.of(each) for each in await off_loop(sources.active, info.context.database)]

    @strawberry.field
    async def job(self, info: Info, id: strawberry.ID) -> Job | None:
        job = await _visible_job(info, id)
        return Job.of(job) if job else None

    @strawberry.field(description="Newest first. `source` is an id or a name.")
    async def jobs(
        self,
        info: Info,
        source: str | None = None,
        state: JobState | None = None,
        first: int = 50,
        after: str | None = None,
    ) -> JobConnection:
        database, limit = info.context.database, info.context.page_size(first) + 1
        source_id = (await _find(info, source, active=False)).id if source else None
        found = await off_loop(
            jobs.newest,
            database,
            source_id=source_id,
            state=state,
            before=id_after(after),
            limit=limit,
        )
        shown, page_info = page(found, first, lambda job: [job.id])
        return JobConnection(
            nodes=[Job.of(job) for job in shown],
            page_info=page_info,
            count=lambda: off_loop(jobs.count, database, source_id, state),
        )


@strawberry.type
class SourceMutations:
    @strawberry.mutation(permission_classes=[IsAdmin], description="Adds or refreshes a source.")
    async def scan(self, info: Info, input: ScanInput) -> Job:
        context = info.context
        request = ScanRequest(
            input.target, input.name, input.connector, input.dialect, input.runs_in, input.sample
        )
        source, config = await off_loop(
            prepare, context.database, context.services.keyring, request
        )
        return await submit(info, JobKind.SCAN, source.id, config)

    @strawberry.mutation(permission_classes=[IsAdmin], description="`source` is an id or a name.")
    async def rescan(self, info: Info, key: SourceArgument) -> Job:
        return await submit(info, JobKind.SCAN, (await _find(info, key, active=True)).id)

    @strawberry.mutation(
        permission_classes=[IsAdmin],
        description="Retires its claims and edges, which `asOf` still shows, and forgets its "
        "credentials.",
    )
    async def remove_source(self, info: Info, key: SourceArgument) -> Job:
        return await submit(info, JobKind.REMOVE_SOURCE, (await _find(info, key, active=True)).id)

    @strawberry.mutation(
        permission_classes=[IsAdmin],
        description="A cancelled job changes nothing. One that has committed its work goes on.",
    )
    async def cancel_job(self, info: Info, id: strawberry.ID) -> Job:
        context = info.context
        job = await _visible_job(info, id)
        if job is None:
            raise NotFound(f"No job has the id {id!r}.")
        if job.finished_at:
            return Job.of(job)
        if job.kind is JobKind.RESOLVE:
            raise InvalidInput("That job keeps the graph consistent, and cannot be cancelled.")
        return Job.of(await off_loop(context.services.queue.cancel, context.database, job))
