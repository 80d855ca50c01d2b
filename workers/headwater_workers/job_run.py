"""One attempt at a job: its heartbeat, progress and findings, and noticing a cancellation."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextvars import copy_context
from dataclasses import replace
from types import TracebackType
from typing import TypeVar

from headwater_analysis.detection.blanking import blanked
from headwater_graph.common.errors import HeadwaterError, Unavailable
from headwater_graph.common.text import valid_text
from headwater_graph.store import jobs
from headwater_graph.store.db.database import Database
from headwater_graph.store.jobs import Attempt, Cancelled, Job, Progress, Superseded

T = TypeVar("T")

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 0.5
#: A job counts all of its warnings, and keeps the text of so many.
MOST_WARNINGS = 1000


class HandOver(Exception):
    """The job must go on in another queue, with what it has so far."""

    def __init__(self, queue: str, carried: str) -> None:
        super().__init__(queue)
        self.queue, self.carried = queue, carried


class JobRun:
    def __init__(self, database: Database, job: Job) -> None:
        self.database = database
        self.job = job
        self.attempt = Attempt(job.id, job.attempt)
        self.progress = Progress("Starting")
        self.counts = dict(job.counts)
        self._warnings = list(job.warnings) if job.committed else []
        self._warning_count = job.warning_count if job.committed else 0
        self._secrets: list[str] = []
        self._stop: type[Exception] | None = None
        self._ended = threading.Event()
        self._met_outage = False
        # In this context, so that what it logs carries the job's id.
        self._heart = threading.Thread(
            target=copy_context().run, args=[self._beat], name=f"heartbeat-{job.id}", daemon=True
        )

    def __enter__(self) -> "JobRun":
        self._heart.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._ended.set()
        self._heart.join()

    def begin(self, phase: str, total: int | None = None) -> None:
        self.progress = Progress(phase, 0, total)
        self.advance(0)

    def expect(self, total: int) -> None:
        self.progress = replace(self.progress, total=total)

    def advance(self, steps: int = 1) -> None:
        """Count progress. It raises if the job must stop, so call it between steps."""
        if self._stop:
            raise self._stop
        phase, done, total = self.progress.phase, self.progress.done + steps, self.progress.total
        self.progress = Progress(phase, done, total and max(total, done))

    def watched(self, items: Iterable[T]) -> Iterator[T]:
        """Pass items on, and raise between two of them if the job must stop."""
        for item in items:
            self.advance(0)
            yield item

    def hide(self, secret: str) -> None:
        self._secrets.append(secret)

    def printable(self, text: str) -> str:
        """Remove secrets and sensitive values from foreign text, such as a driver's error."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return valid_text(blanked(text))

    def warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            self._warning_count += 1
            if len(self._warnings) < MOST_WARNINGS:
                self._warnings.append(valid_text(blanked(message)))

    def record_findings(self) -> None:
        jobs.record_findings(
            self.database, self.attempt, self.counts, self._warnings, self._warning_count
        )

    def met_outage(self) -> bool:
        """Whether Neo4j is away, or has been during this attempt."""
        self._beat_once()
        return self._met_outage

    def _beat(self) -> None:
        was_heard = True
        while not self._ended.wait(_HEARTBEAT_SECONDS):
            failure = self._beat_once()
            if failure and was_heard:
                log.warning("The job's heartbeat is not heard: %s", failure)
            was_heard = failure is None

    def _beat_once(self) -> str | None:
        """Returns why it failed. It does not wait for Neo4j, as the next is soon due."""
        try:
            job = jobs.heartbeat(
                replace(self.database, retry_seconds=0), self.attempt, self.progress
            )
        except Exception as error:
            self._met_outage |= isinstance(error, Unavailable)
            return str(error) if isinstance(error, HeadwaterError) else type(error).__name__
        if job is None:
            self._stop = Superseded
        elif job.cancel_requested and not job.committed:
            self._stop = Cancelled
        return None
