"""The daily job that deletes old history and old jobs."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field

from headwater_graph.common.settings import EnvironmentSettings, load_settings
from headwater_graph.store.access import originals
from headwater_graph.store.backup import marker
from headwater_graph.store.db.database import Database
from headwater_graph.store.facts import pruning
from headwater_graph.store.jobs import JobKind, value_searches
from headwater_investigation.cases.graph import release_removed_pins
from headwater_jobs.queue import JobQueue
from headwater_workers.job_run import JobRun

Days = Annotated[float, Field(ge=0, le=pruning.LONGEST_DAYS)]


class PruningSettings(EnvironmentSettings):
    keep_retired_days: Days = 365
    keep_jobs_days: Days = 90


def upkeep(database: Database, queue: JobQueue) -> None:
    if pruning.claim_turn(database):
        queue.submit(database, JobKind.PRUNE, None)


def prune(run: JobRun) -> None:
    """Delete old history and old jobs. The job's arguments override the settings."""
    settings, database = load_settings(PruningSettings), marker.until_next_restore(run.database)

    def before(argument: str, days: float) -> datetime:
        return datetime.now(UTC) - timedelta(days=float(run.job.arguments.get(argument, days)))

    retired = before("retiredDays", settings.keep_retired_days)
    ended = before("jobsDays", settings.keep_jobs_days)
    run.begin("Pruning")
    originals.forget_unused(database)
    release_removed_pins(database, retired)
    for counted_as, batches in (
        ("pruned", pruning.facts(database, retired)),
        (None, pruning.statements(database)),
        (None, pruning.assets(database)),
        ("pruned_jobs", pruning.jobs(database, ended)),
    ):
        for deleted in batches:
            if counted_as:
                run.counts[counted_as] = run.counts.get(counted_as, 0) + deleted
            run.advance(deleted)
    value_searches.delete_jobless(database)
