"""Which workers are alive, and when upkeep last ran. Times are by Neo4j's clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from graph_schema.store.database import Database, to_optional_time, to_time

#: How often a worker reports itself.
REPORT_SECONDS = 3
#: A worker that has been silent for this long counts as gone.
_GONE_MILLISECONDS = 20_000
#: Cypher: whether the worker `w` is alive.
IS_ALIVE = f"w.seenAt > timestamp() - {_GONE_MILLISECONDS}"


@dataclass(frozen=True, slots=True)
class Worker:
    name: str
    queues: tuple[str, ...]
    concurrency: int
    version: str
    #: `Keyring.id`: equal on all workers that share their keys.
    key_id: str
    seen_at: datetime


def report(
    database: Database,
    name: str,
    queues: Sequence[str],
    concurrency: int,
    version: str,
    key_id: str,
) -> None:
    database.write(
        "MERGE (w:Worker {name: $name}) SET w += $worker, w.seenAt = timestamp()",
        name=name,
        worker={
            "queues": list(queues),
            "concurrency": concurrency,
            "version": version,
            "keyId": key_id,
        },
    )


def leave(database: Database, name: str) -> None:
    database.write("MATCH (w:Worker {name: $name}) DELETE w", name=name)


def forget_gone(database: Database) -> None:
    database.write(f"MATCH (w:Worker) WHERE NOT {IS_ALIVE} DELETE w")


def present(database: Database) -> list[Worker]:
    """The live ones, by name."""
    rows = database.read_steady(
        f"MATCH (w:Worker) WHERE {IS_ALIVE} RETURN properties(w) AS worker ORDER BY w.name"
    )
    return [
        Worker(
            stored["name"],
            tuple(stored["queues"]),
            stored["concurrency"],
            stored["version"],
            stored["keyId"],
            to_time(stored["seenAt"]),
        )
        for stored in (row["worker"] for row in rows)
    ]


def note_upkeep(database: Database) -> None:
    database.write("MATCH (h:Headwater {id: 'store'}) SET h.upkeepAt = timestamp()")


def last_upkeep(database: Database) -> datetime | None:
    """When a worker last did the upkeep that beat calls for. None if none ever has."""
    rows = database.read_steady("MATCH (h:Headwater {id: 'store'}) RETURN h.upkeepAt AS at")
    return to_optional_time(rows[0]["at"]) if rows else None
