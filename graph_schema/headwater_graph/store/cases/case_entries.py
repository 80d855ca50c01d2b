"""What is written into a case: notes, hypotheses and grounds, uploads, labels and exports."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from headwater_graph.common.times import to_time
from headwater_graph.store.db.database import Row, Runner, Transaction
from headwater_graph.store.db.torn_reads import having, read_whole

_IS_WHOLE = having("entry", ("id", "case", "kind", "author", "createdAt", "content"))
#: One with no kind is torn, and must be read again.
_OF_KIND = "WITH properties(e) AS entry WHERE coalesce(entry.kind, $kind) = $kind RETURN entry"


class EntryKind(StrEnum):
    NOTE = "NOTE"
    HYPOTHESIS = "HYPOTHESIS"
    GROUND = "GROUND"
    UPLOAD = "UPLOAD"
    REPORT = "REPORT"
    #: A label that one of the case's columns held.
    LABEL = "LABEL"
    #: The result of a search for values.
    SEARCH = "SEARCH"


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    case_id: str
    kind: EntryKind
    author: str
    created_at: datetime
    content: Row


def add(
    tx: Transaction, entry_id: str, case_id: str, kind: EntryKind, author: str, content: Row
) -> Entry:
    return add_all(tx, case_id, kind, author, {entry_id: content})[0]


def add_all(
    tx: Transaction, case_id: str, kind: EntryKind, author: str, contents: Mapping[str, Row]
) -> list[Entry]:
    """Add an entry for each id and its content. One that exists stays as it is."""
    rows = tx.run(
        """
        UNWIND $contents AS content MERGE (e:CaseEntry {id: content[0]})
        ON CREATE SET e += $entry, e.content = content[1], e.createdAt = timestamp()
        RETURN properties(e) AS entry
        """,
        contents=[[entry_id, json.dumps(content)] for entry_id, content in contents.items()],
        entry={"case": case_id, "kind": kind.value, "author": author},
    )
    return [_to_entry(row["entry"]) for row in rows]


def amend(tx: Transaction, entry: Entry, changes: Row) -> Entry:
    [row] = tx.run(
        "MATCH (e:CaseEntry {id: $id}) SET e.content = $content RETURN properties(e) AS entry",
        id=entry.id,
        content=json.dumps(entry.content | changes),
    )
    return _to_entry(row["entry"])


def get(runner: Runner, entry_id: str, kind: EntryKind) -> Entry | None:
    query = f"MATCH (e:CaseEntry {{id: $id}}) {_OF_KIND}"
    rows = read_whole(runner, _IS_WHOLE, query, id=entry_id, kind=kind.value)
    return _to_entry(rows[0]["entry"]) if rows else None


def of_case(runner: Runner, case_id: str, kind: EntryKind) -> list[Entry]:
    query = f"MATCH (e:CaseEntry {{case: $case}}) {_OF_KIND} ORDER BY entry.createdAt, entry.id"
    rows = read_whole(runner, _IS_WHOLE, query, case=case_id, kind=kind.value)
    return [_to_entry(row["entry"]) for row in rows]


def uploads_to_match(runner: Runner, graph_version: int) -> list[str]:
    """List the uploads never matched or, in an open case, not yet with this graph version."""
    rows = runner.read(
        """
        MATCH (e:CaseEntry {kind: 'UPLOAD'}) WHERE coalesce(e.matchedWith, -1) <> $version
        MATCH (c:Case {id: e.case}) WHERE e.matchedWith IS NULL OR c.status <> 'CLOSED'
        RETURN e.id AS id
        """,
        version=graph_version,
    )
    return [row["id"] for row in rows if row["id"]]


def note_matched(tx: Transaction, upload_id: str, graph_version: int) -> None:
    query = "MATCH (e:CaseEntry {id: $id}) SET e.matchedWith = $version"
    tx.run(query, id=upload_id, version=graph_version)


def _to_entry(stored: Row) -> Entry:
    return Entry(
        stored["id"],
        stored["case"],
        EntryKind(stored["kind"]),
        stored["author"],
        to_time(stored["createdAt"]),
        json.loads(stored["content"]),
    )
