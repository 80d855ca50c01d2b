"""What a job is, and how it is stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from headwater_graph.common.times import to_optional_time, to_time
from headwater_graph.model.queues import DEFAULT_QUEUE
from headwater_graph.store.db.database import Row
from headwater_graph.store.sources.sources import SourceConfig

#: Cypher that ends the job `j`. Its credentials are needed only while it can still run.
END = "j.finishedAt = timestamp(), j.config = null, j.carried = null"
#: Cypher: no other job of its source runs, or waits ahead of `j`.
HAS_ITS_TURN = """NOT EXISTS {
    MATCH (other:Job) USING INDEX other:Job(state) WHERE other.state IN ['QUEUED', 'RUNNING']
    AND other.source = j.source AND (other.state = 'RUNNING' OR other.id < j.id)
}"""


class JobKind(StrEnum):
    SCAN = "SCAN"
    REMOVE_SOURCE = "REMOVE_SOURCE"
    #: Resolve stored records again, after an alias changed or a job was cut off.
    RESOLVE = "RESOLVE"
    #: Count the rows of one column that hold a label.
    COUNT = "COUNT"
    #: Scan a file that was uploaded into a case.
    UPLOAD = "UPLOAD"
    #: Try whether a target can be read, and change nothing.
    TEST_CONNECTION = "TEST_CONNECTION"
    #: Draw the edges of a bulk mapping, or take them back.
    MAP = "MAP"
    #: Measure monitored tables.
    CHECK = "CHECK"
    #: Delete old history and old jobs.
    PRUNE = "PRUNE"
    #: Search the sources for given values.
    FIND = "FIND"


#: The kinds of a source's jobs that connect to it, and so go to its queue.
REACHING_KINDS = (JobKind.SCAN, JobKind.COUNT)


class Trigger(StrEnum):
    """What started a job."""

    REQUEST = "REQUEST"
    CHANGE = "CHANGE"
    SCHEDULE = "SCHEDULE"


class JobState(StrEnum):
    QUEUED = "QUEUED"
    RUNNING = "RUNNING"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"


class Cancelled(Exception):
    """Someone cancelled the job before its work was committed."""


class Superseded(Exception):
    """The job was given up for lost, and this attempt may change nothing more."""


@dataclass(frozen=True, slots=True)
class Attempt:
    job_id: str
    number: int


@dataclass(frozen=True, slots=True)
class Progress:
    phase: str = "Waiting"
    done: int = 0
    total: int | None = None


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    kind: JobKind
    state: JobState
    source_id: str | None
    config: SourceConfig | None
    arguments: Mapping[str, str]
    requested_by: str | None
    attempt: int
    cancel_requested: bool
    #: Its own work is visible; only other sources may still have to catch up.
    committed: bool
    progress: Progress
    counts: Mapping[str, int]
    warnings: tuple[str, ...]
    warning_count: int
    error: str | None
    error_code: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    #: What it found or made, other than counts.
    result: Mapping[str, str] = field(default_factory=dict)
    queue: str = DEFAULT_QUEUE
    #: Attempts that do not count: cut off by an outage of Neo4j, or handed to another queue.
    excused: int = 0
    #: What an attempt that handed it over left for the next.
    carried: str | None = None

    @property
    def trigger(self) -> Trigger:
        unasked = Trigger.SCHEDULE if self.requested_by is None else Trigger.REQUEST
        return Trigger(self.arguments.get("trigger", unasked))


def first_job(rows: list[Row]) -> Job | None:
    return to_job(rows[0]["job"]) if rows else None


def to_job(stored: Row) -> Job:
    phase = stored.get("phase")
    return Job(
        id=stored["id"],
        kind=JobKind(stored["kind"]),
        state=JobState(stored["state"]),
        source_id=stored.get("source"),
        config=SourceConfig.decode(stored.get("config")),
        arguments=json.loads(stored.get("arguments", "{}")),
        requested_by=stored.get("requestedBy"),
        attempt=stored["attempt"],
        cancel_requested=stored["cancelRequested"],
        committed=stored["committed"],
        progress=Progress(phase, stored["done"], stored.get("total")) if phase else Progress(),
        counts=json.loads(stored.get("counts", "{}")),
        warnings=tuple(stored.get("warnings", ())),
        warning_count=stored.get("warningCount", 0),
        error=stored.get("error"),
        error_code=stored.get("errorCode"),
        created_at=to_time(stored["createdAt"]),
        started_at=to_optional_time(stored.get("startedAt")),
        finished_at=to_optional_time(stored.get("finishedAt")),
        result=json.loads(stored.get("result", "{}")),
        queue=stored["queue"],
        excused=stored.get("excused", 0),
        carried=stored.get("carried"),
    )
