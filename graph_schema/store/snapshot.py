"""The graph at one moment.

Every claim and edge is a relationship that holds for its source's revisions from `since` up to,
but not including, `until`. A snapshot is each source's revision number, so whatever a scan has
written but not committed is invisible, and so is whatever is committed while a request runs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from graph_schema.store.database import Database, Row, to_milliseconds, to_optional_time, to_time
from graph_schema.store.layout import WITNESSES

#: The source of manual edges. Its revisions are timestamps, so that analysts need not take turns.
MANUAL_SOURCE = "manual"
_END_OF_TIME = 2**62


def manual_source(tentative_in: str | None) -> str:
    """A case's tentative edges have a source of their own, which only that case sees."""
    return MANUAL_SOURCE if tentative_in is None else f"{MANUAL_SOURCE}:{tentative_in}"


def visible(relationship: str) -> str:
    """A Cypher condition, for queries that are run through a snapshot."""
    seen = f"$seen[{relationship}.source]"
    until = f"{relationship}.until"
    return f"({relationship}.since <= {seen} AND ({until} IS NULL OR {until} > {seen}))"


def live(asset: str) -> str:
    """An asset exists for as long as a claim or an edge touches it."""
    return f"EXISTS {{ MATCH ({asset})-[touch:{'|'.join(WITNESSES)}]-() WHERE {visible('touch')} }}"


@dataclass(frozen=True, slots=True)
class Revision:
    source_id: str
    number: int
    at: datetime
    #: When the platform was last read. A revision that only resolves again keeps the earlier time.
    scanned_at: datetime | None
    #: The systems and databases that the source has something to say about.
    systems: frozenset[str]
    read_history: bool
    #: Statements, files and other places that could not be read, and might feed anything.
    unplaced_gaps: int


@dataclass(frozen=True, slots=True)
class Snapshot:
    database: Database
    #: Each source's revision at this moment.
    seen: Mapping[str, int]
    #: And today, which tells a committed retirement from a staged one.
    latest: Mapping[str, int]

    @classmethod
    def now(cls, database: Database) -> "Snapshot":
        query = "MATCH (s:Source) RETURN s.id AS id, s.revision AS revision"
        rows = database.read(query)
        # Every request starts here, so it reads again only where a commit has hidden a value.
        if any(None in row.values() for row in rows):
            rows = database.read_steady(query)
        seen = {row["id"]: row["revision"] for row in rows} | {MANUAL_SOURCE: _END_OF_TIME}
        return cls(database, seen, seen)

    def as_of(self, moment: datetime) -> "Snapshot":
        milliseconds = to_milliseconds(moment)
        rows = self.database.read(
            """
            UNWIND $sources AS source
            CALL (source) {
                MATCH (r:Revision) WHERE r.source = source AND r.at <= $at
                RETURN r ORDER BY r.at DESC, r.number DESC LIMIT 1
            }
            RETURN source, r.number AS number
            """,
            sources=list(self.latest),
            at=milliseconds,
        )
        seen = {row["source"]: min(row["number"], self.latest[row["source"]]) for row in rows}
        return replace(self, seen=seen | {MANUAL_SOURCE: milliseconds})

    def inside(self, case_id: str) -> "Snapshot":
        """With the case's tentative edges."""
        own = manual_source(case_id)
        seen, latest = ({**each, own: each[MANUAL_SOURCE]} for each in (self.seen, self.latest))
        return replace(self, seen=seen, latest=latest)

    def with_staged(self, source_id: str, number: int) -> "Snapshot":
        """As a writer sees it, with what it has not committed yet."""
        return replace(self, seen={**self.seen, source_id: number})

    def read(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.database.read(query, seen=dict(self.seen), **parameters)

    def revisions(self, keys: Iterable[tuple[str, int]]) -> dict[tuple[str, int], Revision]:
        rows = self.database.read(
            "UNWIND $ids AS id MATCH (r:Revision {id: id}) RETURN properties(r) AS revision",
            ids=[revision_id(*key) for key in keys],
        )
        found = (_to_revision(row["revision"]) for row in rows)
        return {(revision.source_id, revision.number): revision for revision in found}


def revision_id(source_id: str, number: int) -> str:
    return f"{source_id}:{number}"


def _to_revision(stored: Row) -> Revision:
    return Revision(
        stored["source"],
        stored["number"],
        to_time(stored["at"]),
        to_optional_time(stored.get("scannedAt")),
        frozenset(stored["systems"]),
        stored["readHistory"],
        stored["unplacedGaps"],
    )
