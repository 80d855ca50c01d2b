"""An upload, or a search's values, on the way to a worker. Only the broker has the key."""

from headwater_graph.store.db.database import Database, Runner, Transaction


def put(tx: Transaction, job_id: str, sealed: bytes) -> None:
    tx.run("MERGE (b:UploadBody {job: $job}) SET b.sealed = $sealed", job=job_id, sealed=sealed)


def get(runner: Runner, job_id: str) -> bytes | None:
    rows = runner.read("MATCH (b:UploadBody {job: $job}) RETURN b.sealed AS sealed", job=job_id)
    return bytes(rows[0]["sealed"]) if rows else None


def discard(database: Database, job_id: str | None = None) -> None:
    """Delete this job's file, and that of every job that has ended."""
    database.write(
        """
        MATCH (b:UploadBody) WHERE b.job = $job OR NOT EXISTS {
            MATCH (j:Job {id: b.job}) WHERE j.state IN ['QUEUED', 'RUNNING']
        }
        DELETE b
        """,
        job=job_id,
    )
