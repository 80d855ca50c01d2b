"""Adding, scanning and removing sources."""

from typing import Annotated

import strawberry

from headwater_api.concurrency.threads import off_loop
from headwater_api.graphql.context import Info, admin_mutation, given_fields
from headwater_api.schema.sources.lists import find_source, submit, visible_job
from headwater_api.schema.sources.shapes import Job, Source
from headwater_graph.common.errors import InvalidInput, NotFound
from headwater_graph.store.jobs import JobKind
from headwater_jobs.missing import KEEP_MISSING, accepting
from headwater_jobs.refresh_policy import FULL, UNLESS_BILLED
from headwater_jobs.scan_requests import ScanRequest, declare, prepare, prepare_test
from headwater_jobs.source_edits import edit

# Strawberry's permission check has a parameter of this name itself.
SourceArgument = Annotated[str, strawberry.argument(name="source")]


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
    variables: list[str] | None = strawberry.field(
        default=None,
        description="Values for the variables in SQL files, each as `name=value`. They replace "
        "all that the source had, and are blanked like any text.",
    )
    sample: bool | None = strawberry.field(
        default=None, description="Whether to sample values. By default yes, unless it is billed."
    )
    full: bool | None = strawberry.field(
        default=None,
        description="Read every row of its tables: with `scan` this once, even if it is billed, "
        "and with `addSource` at every scan that looks at values.",
    )
    billed: bool | None = strawberry.field(
        default=None, description="Queries cost money, so it is read only when someone asks."
    )
    every_minutes: int | None = strawberry.field(
        default=None, description="Scan it on this schedule. 0 ends the schedule."
    )
    watch: bool | None = strawberry.field(
        default=None,
        description="Scan it when its files change. By default yes, unless it has a schedule.",
    )
    queue: str | None = strawberry.field(
        default=None, description="The queue of the workers that can reach it. At first, `default`."
    )

    password: str | None = strawberry.field(
        default=None, description="In place of one in the target, and with nothing escaped."
    )

    def request(self) -> ScanRequest:
        return ScanRequest(**vars(self))


@strawberry.input(description="What is left out stays, and null restores the default.")
class SourceChanges:
    name: str | None = strawberry.UNSET
    target: str | None = strawberry.field(
        default=strawberry.UNSET,
        description="With another server or account, the password must be given again, or be null.",
    )
    password: str | None = strawberry.UNSET
    connector: str | None = strawberry.UNSET
    dialect: str | None = strawberry.UNSET
    runs_in: str | None = strawberry.UNSET
    variables: list[str] | None = strawberry.UNSET
    sample: bool | None = strawberry.UNSET
    full: bool | None = strawberry.UNSET
    billed: bool | None = strawberry.UNSET
    every_minutes: int | None = strawberry.UNSET
    watch: bool | None = strawberry.UNSET
    queue: str | None = strawberry.UNSET


async def _edited(info: Info, key: str, changes: SourceChanges) -> Source:
    source = await find_source(info, key, configured=True)
    await off_loop(edit, info.database, info.services.keyring, source.id, given_fields(changes))
    return Source.of(await find_source(info, source.id, configured=False))


@strawberry.type
class SourceMutations:
    @admin_mutation(
        "Adds a source, or scans it again. A name that belongs to a source with "
        "another target is refused."
    )
    async def scan(self, info: Info, input: ScanInput) -> Job:
        source, config = await off_loop(
            prepare, info.database, info.services.keyring, input.request()
        )
        return await submit(info, JobKind.SCAN, source.id, config, FULL if input.full else None)

    @admin_mutation(
        "Adds a source, and makes no connection. It refuses to overwrite a target or "
        "a setting, unless `replace` is set. `file` names the headwater.yml that declares it, "
        "which may change its settings, and the target of a source of its own. In both cases "
        "what is left out goes back to its default, but for the password and `billed`."
    )
    async def add_source(
        self, info: Info, input: ScanInput, file: str | None = None, replace: bool = False
    ) -> Source:
        database, keyring = info.database, info.services.keyring
        return Source.of(await off_loop(declare, database, keyring, input.request(), file, replace))

    @admin_mutation(
        "Makes no connection. Monitors and counts use a new password or account at "
        "once. What it holds of another target is retired by its next scan."
    )
    async def edit_source(self, info: Info, key: SourceArgument, input: SourceChanges) -> Source:
        return await _edited(info, key, input)

    @admin_mutation("A worker tries whether a scan could start. No source or credential is kept.")
    async def test_connection(self, info: Info, input: ScanInput) -> Job:
        database, keyring = info.database, info.services.keyring
        config, queue = await off_loop(prepare_test, database, keyring, input.request())
        arguments = {"target": config.address}
        return await submit(info, JobKind.TEST_CONNECTION, None, config, arguments, queue)

    @admin_mutation("Makes no connection. What is left out stays, and null restores the default.")
    async def set_refresh(
        self,
        info: Info,
        key: SourceArgument,
        billed: bool | None = strawberry.UNSET,
        every_minutes: int | None = strawberry.UNSET,
        watch: bool | None = strawberry.UNSET,
        queue: str | None = strawberry.UNSET,
    ) -> Source:
        changes = SourceChanges(
            billed=billed, every_minutes=every_minutes, watch=watch, queue=queue
        )
        return await _edited(info, key, changes)

    @admin_mutation(
        "`source` is an id or a name. With `unlessBilled`, the job ends as cancelled, "
        "before any connection, if the source turns out to be billed. With that or `keepMissing`, "
        "it keeps what looks lost, as a scan does that nobody started. With `full`, it reads every "
        "row this once."
    )
    async def rescan(
        self,
        info: Info,
        key: SourceArgument,
        unless_billed: bool = False,
        keep_missing: bool = False,
        full: bool = False,
    ) -> Job:
        source = await find_source(info, key, configured=True)
        arguments = UNLESS_BILLED if unless_billed else KEEP_MISSING if keep_missing else {}
        return await submit(
            info, JobKind.SCAN, source.id, arguments=arguments | (FULL if full else {})
        )

    @admin_mutation(
        "Scans the source, and retires those of its missing parts that have not "
        "returned: the ones with these `urns`, or else all. What was lost since is kept."
    )
    async def accept_loss(
        self, info: Info, key: SourceArgument, urns: list[str] | None = None
    ) -> Job:
        source = await find_source(info, key, configured=True)
        return await submit(info, JobKind.SCAN, source.id, arguments=accepting(source, urns))

    @admin_mutation(
        "Retires its claims and edges, which `asOf` still shows, and forgets its credentials."
    )
    async def remove_source(self, info: Info, key: SourceArgument) -> Job:
        return await submit(
            info, JobKind.REMOVE_SOURCE, (await find_source(info, key, configured=True)).id
        )

    @admin_mutation("A cancelled job changes nothing. One that has committed its work goes on.")
    async def cancel_job(self, info: Info, id: strawberry.ID) -> Job:
        job = await visible_job(info, id)
        if job is None:
            raise NotFound(f"No job has the id {id!r}.")
        if job.finished_at:
            return Job.of(job)
        if job.kind is JobKind.RESOLVE:
            raise InvalidInput("That job keeps the graph consistent, and cannot be cancelled.")
        return Job.of(await off_loop(info.services.queue.cancel, info.database, job))
