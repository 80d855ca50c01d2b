"""What people say about labels, and the counts that they ask for. No scan changes any of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from graph_schema.digests import digest
from graph_schema.errors import NotFound
from graph_schema.profiles import LabelPattern
from graph_schema.store.database import Database, Row, Runner, Transaction, to_time
from graph_schema.store.ids import new_id
from graph_schema.store.singleton import lock_store
from graph_schema.store.snapshot import MANUAL_SOURCE, Snapshot
from graph_schema.urn import Urn


@dataclass(frozen=True, slots=True)
class Ruling:
    """An analyst's word that a column holds a label, or that it does not."""

    id: str
    urn: Urn
    label: str
    holds: bool
    note: str | None
    author: str
    at: datetime


@dataclass(frozen=True, slots=True)
class FullCount:
    rows: int
    matches: int
    at: datetime


def rulings(snapshot: Snapshot) -> list[Ruling]:
    """Oldest first, under the names that they were made with."""
    rows = snapshot.read(
        """
        MATCH (r:Ruling) WHERE r.since <= $at AND coalesce(r.until > $at, true)
        RETURN properties(r) AS ruling ORDER BY r.since
        """,
        at=snapshot.seen[MANUAL_SOURCE],
    )
    return [_to_ruling(row["ruling"]) for row in rows]


def replace_rulings(database: Database, retired: Sequence[str], new: Row | None) -> None:
    """`new` has the urn, label, holds, note and author of a ruling."""
    ruling_id = new_id()

    def work(tx: Transaction) -> None:
        now = lock_store(tx)
        tx.run(
            "UNWIND $ids AS id MATCH (r:Ruling {id: id}) SET r.until = coalesce(r.until, $now)",
            ids=list(retired),
            now=now,
        )
        if new:
            query = "MERGE (r:Ruling {id: $id}) ON CREATE SET r += $ruling, r.since = $now"
            tx.run(query, id=ruling_id, ruling=new, now=now)

    database.transact(work)


def patterns(runner: Runner) -> list[LabelPattern]:
    rows = runner.read(
        """
        MATCH (p:LabelPattern)
        RETURN p.label AS label, p.values AS values, p.columnName AS column_name ORDER BY label
        """
    )
    return [LabelPattern(**row) for row in rows]


def set_pattern(database: Database, pattern: LabelPattern) -> None:
    database.write(
        "MERGE (p:LabelPattern {label: $label}) SET p.values = $values, p.columnName = $name",
        label=pattern.label,
        values=pattern.values,
        name=pattern.column_name,
    )


def remove_pattern(database: Database, label: str) -> None:
    def work(tx: Transaction) -> None:
        if not tx.run("MATCH (p:LabelPattern {label: $label}) DELETE p RETURN 1", label=label):
            raise NotFound(f"No pattern has the label {label}.")

    database.transact(work)


def store_count(database: Database, urn: Urn, label: str, rows: int, matches: int) -> None:
    database.write(
        "MERGE (c:FullCount {id: $id}) "
        "SET c.rows = $rows, c.matches = $matches, c.at = timestamp()",
        id=digest(urn, label),
        rows=rows,
        matches=matches,
    )


def counts(runner: Runner, keys: Sequence[tuple[Urn, str]]) -> dict[tuple[Urn, str], FullCount]:
    wanted = {digest(*key): key for key in keys}
    rows = runner.read(
        "UNWIND $ids AS id MATCH (c:FullCount {id: id}) RETURN id, c.rows, c.matches, c.at",
        ids=list(wanted),
    )
    return {
        wanted[r["id"]]: FullCount(r["c.rows"], r["c.matches"], to_time(r["c.at"])) for r in rows
    }


def _to_ruling(stored: Row) -> Ruling:
    return Ruling(
        stored["id"],
        Urn.parse(stored["urn"]),
        stored["label"],
        stored["holds"],
        stored.get("note"),
        stored["author"],
        to_time(stored["since"]),
    )
