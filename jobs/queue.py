"""Starting jobs."""

import logging
from collections.abc import Iterable, Mapping

from celery import Celery

from graph_schema.store import jobs
from graph_schema.store.database import Database
from graph_schema.store.jobs import Job, JobKind
from graph_schema.store.sources import SourceConfig
from jobs.app import RUN_JOB

log = logging.getLogger(__name__)


class JobQueue:
    def __init__(self, app: Celery) -> None:
        self._app = app

    def submit(
        self,
        database: Database,
        kind: JobKind,
        requested_by: str | None,
        source_id: str | None = None,
        config: SourceConfig | None = None,
        arguments: Mapping[str, str] | None = None,
    ) -> Job:
        job = jobs.create(database, kind, requested_by, source_id, config, arguments)
        self.send([job.id])
        return job

    def cancel(self, database: Database, job: Job) -> Job:
        cancelled = jobs.request_cancel(database, job.id) or job
        self.send_next(database, job)
        return cancelled

    def send_next(self, database: Database, ended: Job) -> None:
        """Jobs of one source run in turn, and a message that came too early was dropped."""
        if ended.source_id:
            self.send(jobs.due_for_sending(database, 0, ended.source_id)[:1])

    def send(self, job_ids: Iterable[str], upload_key: str | None = None) -> None:
        """The job is in the store already: if the broker is away, upkeep sends it later."""
        for job_id in job_ids:
            try:
                self._app.send_task(RUN_JOB, args=[job_id, upload_key], argsrepr=repr([job_id]))
            except Exception as error:  # Each transport raises its own.
                log.warning("Job %s waits for the broker (%s).", job_id, type(error).__name__)
                return
