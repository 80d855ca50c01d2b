"""The audit log. An entry is written in the transaction of the change that it tells of.

Nothing here alters or deletes an entry, and each holds the hash of the one before, so that an edit
made behind the API's back shows.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from graph_schema.store.database import Database, Row, Runner, Transaction, to_time
from graph_schema.store.ids import new_id
from graph_schema.store.singleton import lock_store

_HASHED = ("number", "at", "actor", "action", "case", "details")
_PAGE = 5000


@dataclass(frozen=True, slots=True)
class AuditEntry:
    number: int
    at: datetime
    actor: str
    action: str
    case_id: str | None
    #: JSON.
    details: str
    hash: str


def audited(database: Database, actor: str, action: str, details: Row) -> Database:
    """A database whose first committed write also logs this change."""
    entry_id = new_id()

    def with_entry(tx: Transaction, work: Callable[[Transaction], Any]) -> Any:
        now = lock_store(tx)
        result = work(tx)
        if not tx.run("MATCH (e:AuditEntry {id: $id}) RETURN e.id", id=entry_id):
            told = details | tx.about
            entry = {"at": now, "actor": actor, "action": action, "case": told.pop("caseId", None)}
            _append(tx, entry | {"id": entry_id, "details": json.dumps(told, default=str)})
        return result

    return replace(database, around_write=with_entry)


def newest(runner: Runner, case_id: str | None, before: int | None, limit: int) -> list[AuditEntry]:
    rows = runner.read(
        f"""
        MATCH (e:AuditEntry) WHERE e.number < $before {_of_case(case_id)}
        RETURN properties(e) AS entry ORDER BY e.number DESC LIMIT $limit
        """,
        case=case_id,
        before=before or 2**62,
        limit=limit,
    )
    return [_to_entry(row["entry"]) for row in rows]


def count(runner: Runner, case_id: str | None) -> int:
    query = f"MATCH (e:AuditEntry) WHERE true {_of_case(case_id)} RETURN count(e) AS total"
    return int(runner.read(query, case=case_id)[0]["total"])


def first_broken(runner: Runner) -> int | None:
    """The number of the first entry that was altered or removed; None if the chain is whole."""
    [head] = runner.read("MATCH (h:Headwater) RETURN h.auditCount AS n, h.auditHash AS hash")
    total, previous, expected = head["n"] or 0, "", 1
    for entry in _entries_up_to(runner, total):
        previous = _hash(previous, entry)
        if entry["number"] != expected or entry.get("hash") != previous:
            return expected
        expected += 1
    return None if expected > total and previous == (head["hash"] or "") else min(expected, total)


def _entries_up_to(runner: Runner, total: int) -> Iterable[Row]:
    for start in range(0, total, _PAGE):
        rows = runner.read(
            """
            MATCH (e:AuditEntry) WHERE $start < e.number <= $end
            RETURN properties(e) AS entry ORDER BY e.number
            """,
            start=start,
            end=min(start + _PAGE, total),
        )
        yield from (row["entry"] for row in rows)


def _append(tx: Transaction, entry: Row) -> None:
    [head] = tx.run("MATCH (h:Headwater) RETURN h.auditCount AS n, h.auditHash AS hash")
    entry["number"] = (head["n"] or 0) + 1
    entry["hash"] = _hash(head["hash"] or "", entry)
    tx.run(
        """
        MATCH (h:Headwater) SET h.auditCount = $entry.number, h.auditHash = $entry.hash
        CREATE (e:AuditEntry) SET e = $entry
        """,
        entry=entry,
    )


def _hash(previous: str, entry: Row) -> str:
    text = json.dumps([previous, *(entry.get(key) for key in _HASHED)])
    return hashlib.sha256(text.encode()).hexdigest()


def _of_case(case_id: str | None) -> str:
    return "AND e.case = $case" if case_id else ""


def _to_entry(stored: Row) -> AuditEntry:
    return AuditEntry(
        stored["number"],
        to_time(stored["at"]),
        stored["actor"],
        stored["action"],
        stored.get("case"),
        stored["details"],
        stored["hash"],
    )
