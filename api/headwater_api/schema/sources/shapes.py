"""A source and a job, as the API shows them."""

from dataclasses import fields
from datetime import datetime

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info
from headwater_api.graphql.reader import Reader
from headwater_api.schema.copying import copied
from headwater_api.schema.paging import Counted
from headwater_graph.model.queues import DEFAULT_QUEUE, no_worker_message
from headwater_graph.model.vocabulary import Method
from headwater_graph.store import jobs
from headwater_graph.store.jobs import JobKind, JobState, Trigger, worker_presence
from headwater_graph.store.sources import sources
from headwater_graph.store.sources.sources import LossKind, SourceState
from headwater_jobs import missing, refresh_policy
from headwater_jobs.refresh_policy import RefreshPolicy


@strawberry.type(description="A part that scans no longer find. What was known of it is kept.")
class MissingPart:
    urn: str
    kind: LossKind
    objects: int = strawberry.field(description="The tables, files or the like that it concerns.")
    since: datetime
    detail: str = strawberry.field(description="What is missing, in a sentence.")


@strawberry.type(description="When a source is scanned again, and whether it needs it.")
class Refresh:
    policy: RefreshPolicy
    every_minutes: int | None = strawberry.field(description="As set. `billed` suspends it.")
    watch: bool | None = strawberry.field(description="As set; null is the default.")
    watchable: bool = strawberry.field(description="Whether it is known to have files to watch.")
    next_at: datetime | None = strawberry.field(description="Its next scheduled scan.")
    stale: bool
    reason: str = strawberry.field(description="Why it is stale, or else how it is kept fresh.")
    missing: list[MissingPart] = strawberry.field(description="The largest 50 of `missingCount`.")
    missing_count: int
    kept_until: datetime | None = strawberry.field(
        description="From when a scan retires the part that has been missing longest."
    )


@strawberry.type
class Source:
    stored: strawberry.Private[sources.Source]
    id: strawberry.ID
    name: str
    platform: str
    target: str | None = strawberry.field(description="Its URL, with no credential, or its path.")
    has_password: bool = strawberry.field(description="Whether a password or a token is stored.")
    connector: str | None = strawberry.field(description="Null where it is recognised.")
    declared_in: str | None = strawberry.field(description="The headwater.yml that declares it.")
    dialect: str | None
    runs_in: str | None = strawberry.field(description="The database that its SQL files run in.")
    variables: list[str] = strawberry.field(description="For its SQL files, each as `name=value`.")
    ceiling: Method | None = strawberry.field(description="The strongest method that it may use.")
    scanned_at: datetime | None
    sample: bool | None = strawberry.field(description="Null where its connector decides.")
    full: bool = strawberry.field(description="Each scan that looks at values reads every row.")
    billed: bool = strawberry.field(description="It is queried only when someone asks.")
    queue: str = strawberry.field(description="The queue of the workers that can reach it.")
    awaits_scan: bool = strawberry.field(
        description="No scan has succeeded yet with the settings that it has now."
    )
    removed: bool
    asset_count: int
    relationship_count: int

    @classmethod
    def of(cls, source: sources.Source) -> "Source":
        config = source.next_config
        return copied(
            cls,
            source,
            stored=source,
            target=config.address if config else None,
            has_password=config is not None and config.sealed_credentials is not None,
            connector=config.connector if config else None,
            declared_in=source.declared_in or None,
            dialect=config.dialect if config else None,
            runs_in=config.runs_in if config else None,
            variables=(config.variables or []) if config else [],
            sample=config.sample if config else None,
            full=bool(config and config.full),
            awaits_scan=source.state is SourceState.NEW or source.declared is not None,
            removed=source.state is SourceState.REMOVED,
            asset_count=source.assets,
            relationship_count=source.relationships,
        )

    @strawberry.field
    async def last_job(self, info: Info) -> "Job | None":
        job = await info.reader.last_jobs.load(self.id)
        return Job.of(job) if job else None

    @strawberry.field
    async def refresh(self, info: Info) -> Refresh:
        source = self.stored
        job = await info.reader.last_jobs.load(self.id)
        staleness = refresh_policy.staleness(source, job)
        # With no worker, nothing watches its files or keeps its schedule.
        if source.queue != DEFAULT_QUEUE and (
            staleness or refresh_policy.policy_of(source) is not RefreshPolicy.MANUAL
        ):
            staleness = await _lack_of_workers(info, source.queue) or staleness
        return Refresh(
            policy=refresh_policy.policy_of(source),
            every_minutes=source.refresh.every_minutes,
            watch=source.refresh.watch,
            watchable=source.traits is not None and source.traits.watchable,
            next_at=refresh_policy.next_scan_at(source),
            stale=staleness is not None,
            reason=staleness or refresh_policy.describe_policy(source),
            missing=[
                copied(MissingPart, loss, detail=missing.describe_loss(loss))
                for loss in source.missing.losses
            ],
            missing_count=source.missing.count,
            kept_until=source.missing.until,
        )


async def _lack_of_workers(info: Info, queue: str) -> str | None:
    served = await off_loop(worker_presence.served_queues, info.database)
    return None if queue in served else no_worker_message(queue)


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
    missing: int = strawberry.field(default=0, description="Parts that are gone, and were kept.")
    assets: int = strawberry.field(default=0, description="The source's claims afterwards.")
    relationships: int = strawberry.field(default=0, description="The source's edges afterwards.")
    rows: int = strawberry.field(default=0, description="In a count: the rows that were examined.")
    matches: int = strawberry.field(default=0, description="And those that hold the label.")
    pruned: int = strawberry.field(default=0, description="Retired edges and claims, deleted.")
    pruned_jobs: int = strawberry.field(default=0, description="Old jobs, deleted.")

    @classmethod
    def of(cls, job: jobs.Job) -> "JobCounts":
        return cls(**{each.name: job.counts.get(each.name, 0) for each in fields(cls)})


@strawberry.type
class Job:
    source_id: strawberry.Private[str | None]
    id: strawberry.ID
    kind: JobKind
    state: JobState
    requested_by: str | None
    trigger: Trigger
    target: str | None = strawberry.field(description="In a connection test: what was tried.")
    connector: str | None = strawberry.field(description="And the connector that recognised it.")
    mapping_id: strawberry.ID | None = strawberry.field(
        description="The mapping that it made or undid, once it has."
    )
    queue: str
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
        return copied(
            cls,
            job,
            source_id=None if job.kind is JobKind.MAP else job.source_id,
            target=job.arguments.get("target") if job.kind is JobKind.TEST_CONNECTION else None,
            connector=job.result.get("connector"),
            mapping_id=job.result.get("mapping") or None,
            attempt=job.attempt - job.excused,
            progress=copied(JobProgress, job.progress),
            counts=JobCounts.of(job),
        )

    @strawberry.field(description="Set while it is queued and no running worker serves its queue.")
    async def stalled(self, info: Info) -> str | None:
        return await _lack_of_workers(info, self.queue) if self.state is JobState.QUEUED else None

    @strawberry.field
    async def source(self, info: Info) -> Source | None:
        return await load_source(info.reader, self.source_id) if self.source_id else None


@strawberry.type
class JobConnection(Counted):
    nodes: list[Job]
