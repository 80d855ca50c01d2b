"""The jobs that wait for a worker: in which queue, and since when."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwater_graph.model.queues import DEFAULT_QUEUE
from headwater_graph.store.db.database import Database, Transaction
from headwater_graph.store.jobs.model import HAS_ITS_TURN, REACHING_KINDS
from headwater_graph.store.jobs.worker_presence import is_served

#: Cypher: the job `j` waits in a named queue that no worker serves, perhaps for days.
IS_STRANDED = (
    f"(j.state = 'QUEUED' AND j.queue <> '{DEFAULT_QUEUE}' AND NOT {is_served('j.queue')})"
)


@dataclass(frozen=True, slots=True)
class Startable:
    """A queued job whose turn has come."""

    id: str
    queue: str
    #: None where it has been queued anew, and no message is on its way.
    seconds_since_sent: float | None


def startable(database: Database, source_id: str | None = None) -> list[Startable]:
    """List the queued jobs whose turn has come, oldest first."""
    rows = database.read(
        f"""
        MATCH (j:Job {{state: 'QUEUED'}}) WHERE ($source IS NULL OR j.source = $source)
        AND {HAS_ITS_TURN}
        RETURN j.id AS id, j.queue AS queue,
               CASE WHEN j.sentAt > 0 THEN (timestamp() - j.sentAt) / 1000.0 END AS age
        """,
        source=source_id,
    )
    # Filtered and sorted here, or Neo4j would walk the index of every job's id.
    whole = (Startable(row["id"], row["queue"], row["age"]) for row in rows if row["id"])
    return sorted(whole, key=lambda job: job.id)


def note_sent(database: Database, job_ids: Sequence[str]) -> None:
    database.write(
        "UNWIND $ids AS id MATCH (j:Job {id: id}) SET j.sentAt = timestamp()", ids=list(job_ids)
    )


def stranded(database: Database, source_id: str) -> list[str]:
    rows = database.read(
        f"MATCH (j:Job {{source: $source}}) WHERE {IS_STRANDED} RETURN j.id AS id", source=source_id
    )
    return [row["id"] for row in rows]


def follow_source(tx: Transaction, source_id: str, queue: str) -> None:
    """Move a source's unfinished jobs to its new queue. An attempt under way goes on."""
    tx.run(
        """
        MATCH (j:Job) WHERE j.state IN ['QUEUED', 'RUNNING'] AND j.source = $source
        AND j.kind IN $kinds AND j.queue <> $queue
        SET j.queue = $queue, j.sentAt = 0
        """,
        source=source_id,
        kinds=[kind.value for kind in REACHING_KINDS],
        queue=queue,
    )


def recall_handed_over(database: Database) -> None:
    """Move checks and searches back to the default queue if their queue's last worker has left."""
    database.write(
        f"""
        MATCH (j:Job {{state: 'QUEUED'}}) WHERE j.kind IN ['CHECK', 'FIND'] AND {IS_STRANDED}
        SET j.queue = '{DEFAULT_QUEUE}', j.sentAt = 0
        """
    )


def is_settling(database: Database) -> bool:
    """Whether a job is bringing sources up to date with each other, or is about to."""
    [row] = database.read(
        f"""
        RETURN EXISTS {{
            MATCH (j:Job) WHERE j.state IN ['QUEUED', 'RUNNING'] AND NOT {IS_STRANDED}
            AND (j.committed OR j.kind IN ['RESOLVE', 'MAP'])
        }} AS settling
        """
    )
    return bool(row["settling"])


def sources_being_written(database: Database) -> set[str]:
    rows = database.read(
        """
        MATCH (s:Source) WHERE s.writer IS NOT NULL
        MATCH (j:Job {id: s.writer}) WHERE j.state = 'RUNNING' AND j.attempt = s.writerAttempt
        RETURN s.id AS id
        """
    )
    return {row["id"] for row in rows}
