"""Running a job to its end, whatever happens on the way, and finding the ones that were lost."""

import logging
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from headwater_analysis.detection.blanking import blanked
from headwater_graph.common.credentials import Keyring
from headwater_graph.common.errors import HeadwaterError, TimedOut, Unavailable
from headwater_graph.store import jobs
from headwater_graph.store.cases import upload_bodies
from headwater_graph.store.db.database import Database
from headwater_graph.store.db.failures import CommitInDoubt, StoreFailed
from headwater_graph.store.jobs import (
    Attempt,
    Cancelled,
    Job,
    JobKind,
    JobState,
    Progress,
    Superseded,
    waiting,
    worker_presence,
)
from headwater_graph.store.sources import sources
from headwater_investigation.cases.matches import pin_new_matches
from headwater_jobs import logs
from headwater_jobs.queue import JobQueue
from headwater_jobs.settings import JobSettings
from headwater_workers import health
from headwater_workers.find.job import run_search
from headwater_workers.job_run import HandOver, JobRun
from headwater_workers.scan import inbox, mapping, source_jobs
from headwater_workers.scan.dependants import needs_resolve_job, settle, unsettled
from headwater_workers.scan.uploads import scan_upload
from headwater_workers.upkeep import pruning, refresh
from headwater_workers.upkeep.scheduler import Task, do_now, logging_failure

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1


@dataclass(frozen=True, slots=True)
class JobRunner:
    database: Database
    keyring: Keyring
    queue: JobQueue
    settings: JobSettings

    def run_job(self, job_id: str, upload_key: str | None = None) -> None:
        with logs.about(job_id=job_id):
            try:
                if job := jobs.start(self.database, job_id, self.settings.worker_queues):
                    self._attempt(job, upload_key)
                    self.queue.send_next(self.database, job)
            except Unavailable as error:
                log.warning("What waits is left for upkeep to send again: %s", error)

    def upkeep(self, do: Callable[[str, Task], None] = do_now) -> None:
        """Beat's work. It needs no worker, and touches no source."""
        database = self.database
        parts: dict[str, Task] = {
            "lost jobs": self._recover_jobs,
            "workers": lambda: worker_presence.forget_gone(database),
            "uploads": lambda: upload_bodies.discard(database),
            "matches of uploads": lambda: pin_new_matches(database),
            "unsettled sources": self._settle_neglected,
            "inboxes": lambda: inbox.upkeep(database, self.queue),
            "monitors": lambda: health.upkeep(database, self.queue),
            "pruning": lambda: pruning.upkeep(database, self.queue),
        }
        for subject, part in parts.items():
            do(subject, part)

    def refresh(self) -> None:
        """Start the scans that changed files and schedules call for, in this worker's queues."""
        with logging_failure("sources"):
            refresh.start_due_scans(self.database, self.queue, self.settings)

    def _recover_jobs(self) -> None:
        silence = self.settings.job_lost_seconds
        for job_id in jobs.recover_lost(self.database, silence, self.settings.job_max_attempts):
            with logs.about(job_id=job_id):
                log.warning("The job's worker was lost.")
        waiting.recall_handed_over(self.database)
        self.queue.send_missing(self.database, silence)

    def _settle_neglected(self) -> None:
        if needs_resolve_job(self.database):
            self.queue.submit(self.database, JobKind.RESOLVE, None)

    def _attempt(self, job: Job, upload_key: str | None) -> None:
        began = time.monotonic()
        about = {"kind": job.kind, "source_id": job.source_id, "attempt": job.attempt - job.excused}
        log.info("The job started.", extra=about | {"queue": job.queue})
        run = JobRun(self.database, job)
        try:
            with run:
                state, error, code = self._outcome(run, upload_key)
                run.record_findings()
                done = Progress("Done", run.progress.done, run.progress.done)
                progress = done if state is JobState.SUCCEEDED else run.progress
                if not jobs.finish(self.database, run.attempt, state, progress, error, code):
                    raise Superseded
        except Superseded:
            log.warning("The job was given up for lost, so this attempt has stopped.")
        except HandOver as onward:
            log.info("The job goes on in the queue %s.", onward.queue)
            self._release(run.attempt, upload_key, onward.queue, onward.carried)
        except Unavailable:
            log.warning("The job was cut off from Neo4j, and will start again once it is back.")
            self._release(run.attempt, upload_key)
        else:
            seconds = round(time.monotonic() - began, 3)
            outcome = {"state": state, "error_code": code, "seconds": seconds}
            log.info("The job ended.", extra=about | outcome)

    def _release(
        self,
        attempt: Attempt,
        key: str | None,
        queue: str | None = None,
        carried: str | None = None,
    ) -> None:
        """However long Neo4j is away: left as it is, the job would count as lost."""
        while True:
            try:
                job = jobs.release(self.database, attempt, queue, carried)
                break
            except Unavailable:
                time.sleep(_PAUSE_SECONDS)
        # One that has a source is sent as that source's next.
        if job and job.state is JobState.QUEUED and job.source_id is None:
            self.queue.send([job.id], key, job.queue)

    def _outcome(
        self, run: JobRun, upload_key: str | None
    ) -> tuple[JobState, str | None, str | None]:
        try:
            if run.job.kind is JobKind.UPLOAD:
                scan_upload(run, self.keyring, upload_key)
            elif run.job.kind is JobKind.FIND:
                run_search(run, self.keyring, upload_key, self.settings.worker_queues)
            elif run.job.kind is JobKind.MAP:
                mapping.run_mapping(run)
            elif run.job.kind is JobKind.TEST_CONNECTION:
                source_jobs.try_connection(run, self.keyring)
            elif run.job.kind is JobKind.PRUNE:
                pruning.prune(run)
            elif run.job.kind is JobKind.CHECK:
                health.run_check(run, self.keyring, self.settings.worker_queues)
            else:
                settle(run, self._own_work(run))
                mapping.follow_scans(run)
        except Cancelled:
            return JobState.CANCELLED, None, None
        except (Superseded, HandOver, CommitInDoubt):
            raise
        except HeadwaterError as error:
            if isinstance(error, Unavailable | TimedOut | StoreFailed) and run.met_outage():
                raise Unavailable(str(error)) from error
            return JobState.FAILED, blanked(str(error)), error.code
        except Exception as error:
            log.error("The job failed:\n%s", run.printable(traceback.format_exc()))
            message = run.printable(f"{type(error).__name__}: {error}")[:500]
            return JobState.FAILED, f"The job failed unexpectedly. {message}", "INTERNAL"
        return JobState.SUCCEEDED, None, None

    def _own_work(self, run: JobRun) -> set[str]:
        """Returns the sources that must be brought up to date before the job ends."""
        job = run.job
        if job.kind is JobKind.RESOLVE:
            mapping.follow_aliases(run)
        if job.committed or job.source_id is None:
            return unsettled(self.database)
        if job.kind is JobKind.REMOVE_SOURCE:
            return source_jobs.remove(run, job.source_id)
        source = sources.by_id(self.database, [job.source_id])[job.source_id]
        if job.kind is JobKind.COUNT:
            source_jobs.count(run, self.keyring, source)
            return set()
        return source_jobs.scan_source(run, self.keyring, source)
