"""Units: what a source reported, record by record, and which names each looked up.

A unit node is one version of a unit. While a revision is open, the version that it writes and the
one that it replaces are both `pending`; tidying then keeps one. `staleIn` marks a version whose
lookups must be checked again, and `staleMark` changes with every such marking.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from headwater_graph.common.times import to_optional_time
from headwater_graph.model.facts import OBSERVED
from headwater_graph.model.sightings import Sightings
from headwater_graph.model.table_patterns import any_table_name
from headwater_graph.store.db.database import Database, Row, Runner, Transaction, lock
from headwater_graph.store.facts.observations import to_sightings

_CURRENT = "u.until IS NULL"
_SUMMARY = (
    "[u.key, u.subject, u.digest, u.lastRead, u.warnings, u.sightings, u.predatesColumns, u.unset]"
)


@dataclass(frozen=True, slots=True)
class UnitSummary:
    key: str
    subject: str
    digest: str
    #: Set while scans keep the unit without being able to read it.
    last_read: datetime | None
    warnings: tuple[str, ...]
    sightings: Sightings | None = None
    predates_columns: bool = False
    unset: tuple[tuple[str, bool], ...] = ()

    @property
    def observed(self) -> bool:
        return self.key.startswith(OBSERVED)


@dataclass(frozen=True, slots=True)
class StaleUnit:
    id: str
    key: str
    mark: str
    lookups: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class StoredRecord:
    key: str
    subject: str
    digest: str
    record: str
    seen_at: int | None = None


def summaries(runner: Runner, source_id: str) -> list[UnitSummary]:
    return [_to_summary(*unit) for unit in _of_source(runner, source_id, _SUMMARY)]


def with_warnings(runner: Runner, source_id: str) -> list[UnitSummary]:
    found = _of_source(runner, source_id, _SUMMARY, "AND coalesce(u.warnings, u.unset) IS NOT NULL")
    return [_to_summary(*unit) for unit in found]


def keys_starting(runner: Runner, source_id: str, start: str) -> set[str]:
    return set(_of_source(runner, source_id, "u.key", "AND u.key STARTS WITH $start", start=start))


def records_holding(runner: Runner, source_id: str, text: str) -> list[str]:
    return _of_source(runner, source_id, "u.record", "AND u.record CONTAINS $text", text=text)


def digests_holding(runner: Runner, source_id: str, text: str) -> dict[str, str]:
    """By key, the digest of each unit that the last scan read, and whose record holds the text."""
    condition = "AND u.lastRead IS NULL AND u.record CONTAINS $text"
    return dict(_of_source(runner, source_id, "[u.key, u.digest]", condition, text=text))


def _of_source(
    runner: Runner, source_id: str, value: str, condition: str = "", **parameters: str
) -> list[Any]:
    # As one row, since the driver spends more on a row than on what it holds.
    [row] = runner.read(
        f"MATCH (u:Unit {{source: $source}}) WHERE {_CURRENT} {condition} "
        f"RETURN collect({value}) AS found",
        source=source_id,
        **parameters,
    )
    return list(row["found"])


def summaries_by_id(runner: Runner, unit_ids: Sequence[str]) -> dict[str, UnitSummary]:
    rows = runner.read(
        f"""
        UNWIND $ids AS id MATCH (u:Unit {{id: id}})
        RETURN id, {_SUMMARY} AS unit
        ORDER BY u.since DESC
        """,
        ids=list(unit_ids),
    )
    return {row["id"]: _to_summary(*row["unit"]) for row in rows}


def records(runner: Runner, unit_ids: Sequence[str]) -> list[StoredRecord]:
    rows = runner.read(
        f"""
        UNWIND $ids AS id MATCH (u:Unit {{id: id}}) WHERE {_CURRENT}
        RETURN u.key AS key, u.subject AS subject, u.digest AS digest, u.record AS record,
               u.seenAt AS seen_at
        """,
        ids=list(unit_ids),
    )
    return [StoredRecord(**row) for row in rows]


def touching(runner: Runner, source_id: str, systems: Iterable[str]) -> list[str]:
    """List the ids of the source's units that name anything in these systems, scripts last."""
    rows = runner.read(
        f"""
        MATCH (u:Unit {{source: $source}})
        WHERE {_CURRENT} AND any(system IN u.systems WHERE system IN $systems)
        RETURN u.id AS id ORDER BY u.lookups IS NOT NULL, u.key
        """,
        source=source_id,
        systems=list(systems),
    )
    return [row["id"] for row in rows]


def stale(runner: Runner, source_id: str, limit: int) -> list[StaleUnit]:
    rows = runner.read(
        f"""
        MATCH (u:Unit {{staleIn: $source}}) WHERE {_CURRENT}
        RETURN u.id AS id, u.key AS key, u.staleMark AS mark, u.lookups AS lookups LIMIT $limit
        """,
        source=source_id,
        limit=limit,
    )
    return [StaleUnit(r["id"], r["key"], r["mark"], json.loads(r["lookups"])) for r in rows]


def clear_stale(database: Database, checked: Sequence[StaleUnit]) -> None:
    """Clear these units' stale marks. One that was marked again since it was read stays stale."""
    if checked:
        database.write(
            f"""
            UNWIND $units AS unit
            MATCH (u:Unit {{id: unit.id}}) WHERE {_CURRENT}
            {lock("u")}
            WITH u, unit WHERE u.staleMark = unit.mark
            REMOVE u.staleIn, u.staleMark
            """,
            units=[{"id": unit.id, "mark": unit.mark} for unit in checked],
        )


def mark_dependents(
    tx: Transaction, names: Iterable[str], source_id: str, *, own: bool
) -> set[str]:
    """Mark the units that looked these names up: the source's own, or the other sources'.

    Returns the sources of the marked units.
    """
    changed = set(names)
    systems = {"/".join(name.split("/", 3)[:3]) for name in changed}
    rows = tx.run(
        """
        UNWIND $names AS name
        MATCH (:Name {urn: name})<-[:LOOKED_UP]-(u:Unit) WHERE (u.source = $source) = $own
        WITH DISTINCT u ORDER BY u.id
        SET u.staleIn = u.source, u.staleMark = randomUUID()
        RETURN DISTINCT u.source AS source
        """,
        names=sorted(changed.union(map(any_table_name, systems))),
        source=source_id,
        own=own,
    )
    return _sources(rows)


def unsettled_sources(runner: Runner) -> set[str]:
    """Return the sources with a unit to check again, or a revision that nobody has tidied."""
    rows = runner.read(
        """
        MATCH (u:Unit) WHERE u.staleIn IS NOT NULL RETURN DISTINCT u.staleIn AS source
        UNION
        MATCH (u:Unit) WHERE u.pending IS NOT NULL RETURN DISTINCT u.pending AS source
        """
    )
    return _sources(rows)


def _sources(rows: Iterable[Row]) -> set[str]:
    # Another writer can clear or delete a unit between our finding it and our reading it.
    return {row["source"] for row in rows} - {None}


def _to_summary(
    key: str,
    subject: str,
    digest: str,
    last_read: int | None,
    warnings: list[str] | None,
    sightings: list[int] | None,
    predates_columns: bool | None,
    unset: str | None,
) -> UnitSummary:
    return UnitSummary(
        key,
        subject,
        digest,
        to_optional_time(last_read),
        tuple(warnings or ()),
        to_sightings(sightings),
        bool(predates_columns),
        tuple(map(tuple, json.loads(unset))) if unset else (),
    )
