"""The graph at one moment.

Every claim and edge is a relationship that holds for its source's revisions from `since` up to,
but not including, `until`. A snapshot is each source's revision number, so whatever a scan has
written but not committed is invisible, and so is whatever is committed while a request runs.
Manual edges and rulings are numbered by the store's clock. The aliases are read with it.

Only a restore and pruning take away what a snapshot can see. `require_intact` tells if they have.
"""

import time
from collections.abc import Hashable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from headwater_graph.common.errors import InvalidInput, Unavailable
from headwater_graph.common.times import to_milliseconds, to_optional_time, to_time
from headwater_graph.model.aliases import AliasRules
from headwater_graph.model.urn import Urn
from headwater_graph.store.curation import aliases
from headwater_graph.store.db.database import Database, Row
from headwater_graph.store.db.torn_reads import BeingChanged, may_have_nulls, read_whole
from headwater_graph.store.facts.layout import EXISTENCE_TYPES

#: The source of manual edges. Its revisions are timestamps, so that analysts need not take turns.
MANUAL_SOURCE = "manual"
#: A restore and pruning wait this long between giving notice and deleting. So a shorter request
#: need not look whether they have begun.
NOTICE_SECONDS = 0.25
_END_OF_TIME = 2**62
_TRIES = 5
# The clock is not set until the first change, and until then it has numbered nothing.
_NOW = f"""
    MATCH (h:Headwater {{id: 'store'}})
    RETURN COLLECT {{ MATCH (s:Source) RETURN [s.id, s.revision] }} AS sources,
           CASE WHEN h.clock IS NULL AND COUNT {{ (:ManualEdge) }} + COUNT {{ (:Ruling) }} = 0
                THEN 0 ELSE h.clock END AS clock,
           h.restore AS restore, {aliases.VERSION} AS aliases, timestamp() AS now
"""
_ASSETS_PER_QUERY = 250


def manual_source(tentative_in: str | None) -> str:
    """Return the source of manual edges. Tentative ones have one that only their case sees."""
    return MANUAL_SOURCE if tentative_in is None else f"{MANUAL_SOURCE}:{tentative_in}"


def visible(relationship: str) -> str:
    """Cypher: whether this relationship holds in the snapshot that runs the query."""
    seen = f"$seen[{relationship}.source]"
    until = f"{relationship}.until"
    return f"({relationship}.since <= {seen} AND ({until} IS NULL OR {until} > {seen}))"


def live(asset: str) -> str:
    """Cypher: whether this asset exists, which it does while a claim or an edge touches it."""
    types = "|".join(EXISTENCE_TYPES)
    return f"EXISTS {{ MATCH ({asset})-[touch:{types}]-() WHERE {visible('touch')} }}"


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
    #: The rules and patterns with which its last scan looked for labels.
    label_rules: frozenset[str]


@dataclass(slots=True)
class _Basis:
    """What a snapshot and those derived from it rely on."""

    #: On the monotonic clock.
    began: float
    #: The id of the last restore.
    restore: str | None
    #: The earliest moment that any of them shows, in milliseconds.
    earliest: int
    shows_the_past: bool = False


@dataclass(frozen=True, slots=True)
class Snapshot:
    database: Database
    #: Each source's revision at this moment.
    seen: Mapping[str, int]
    #: And today, which tells a committed retirement from a staged one.
    latest: Mapping[str, int]
    #: When it is, in milliseconds by Neo4j's clock.
    moment: int
    #: None where they are read anew each time.
    _aliases: AliasRules | None
    _basis: _Basis

    @classmethod
    def now(cls, database: Database) -> "Snapshot":
        began = time.monotonic()
        for _ in range(_TRIES):
            [row] = read_whole(database, _is_whole, _NOW, once=True)
            if (rules := aliases.rules_at(database, row["aliases"])) is not None:
                seen = dict(row["sources"]) | {MANUAL_SOURCE: row["clock"]}
                basis = _Basis(began, row["restore"], row["now"])
                return cls(database, seen, seen, row["now"], rules, basis)
        raise BeingChanged

    @property
    def aliases(self) -> AliasRules:
        return aliases.current_rules(self.database) if self._aliases is None else self._aliases

    def for_change(self, database: Database) -> "Snapshot":
        """Return one that sees new manual edges, rulings and aliases, as a change must."""
        seen = {**self.seen, MANUAL_SOURCE: _END_OF_TIME}
        return replace(
            self, database=database, seen=seen, latest=seen, moment=_END_OF_TIME, _aliases=None
        )

    @property
    def version(self) -> Hashable | None:
        """Equal for snapshots that see the same facts. None for one that sees new changes."""
        if self.moment == _END_OF_TIME:
            return None
        return self._basis.restore, frozenset(self.seen.items())

    @property
    def may_be_outdated(self) -> bool:
        """Whether `require_intact` could fail. A quick request can skip that query."""
        return self._basis.shows_the_past or time.monotonic() - self._basis.began > NOTICE_SECONDS

    def require_intact(self) -> None:
        """Raise if a restore or pruning may have deleted some of what has been read."""
        basis = self._basis
        store = self._read_store()
        if store["restore"] != basis.restore:
            raise Unavailable("A restore began while this was read. Try again once it has ended.")
        if store["wholeSince"] is not None and store["wholeSince"] > basis.earliest:
            raise Unavailable("History was pruned while this was read. Try again.")

    def _read_store(self) -> Row:
        query = (
            "MATCH (h:Headwater {id: 'store'}) "
            "RETURN h.restore AS restore, h.wholeSince AS wholeSince"
        )
        return read_whole(self.database, may_have_nulls, query)[0]

    def as_of(self, moment: datetime) -> "Snapshot":
        milliseconds, whole_since = to_milliseconds(moment), self._read_store()["wholeSince"]
        if whole_since is not None and milliseconds < whole_since:
            raise InvalidInput(
                f"The graph's history before {to_time(whole_since).isoformat()} has been pruned. "
                "A backup from that time still has it."
            )
        self._basis.earliest = min(self._basis.earliest, milliseconds)
        self._basis.shows_the_past = True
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
        seen[MANUAL_SOURCE] = min(milliseconds, self.latest[MANUAL_SOURCE])
        return replace(self, seen=seen, moment=milliseconds)

    def inside(self, case_id: str) -> "Snapshot":
        """Return this snapshot with a case's tentative edges added."""
        own = manual_source(case_id)
        seen, latest = ({**each, own: each[MANUAL_SOURCE]} for each in (self.seen, self.latest))
        return replace(self, seen=seen, latest=latest)

    def with_staged(self, source_id: str, number: int) -> "Snapshot":
        """Return this snapshot as a writer sees it, with its uncommitted revision."""
        return replace(self, seen={**self.seen, source_id: number})

    def read(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.database.read(query, seen=dict(self.seen), **parameters)

    def collect(self, match: str, *values: str, **parameters: Any) -> list[list[Any]]:
        """Read `values` for each match, in one row, since the driver is slow for each row."""
        named = {f"value{number}": value for number, value in enumerate(values)}
        each = ", ".join(f"{value} AS {name}" for name, value in named.items())
        query = f"{match} WITH {each} RETURN collect([{', '.join(named)}]) AS found"
        return list(self.read(query, **parameters)[0]["found"])

    def per_asset(
        self, urns: Iterable[Urn], value: str, /, **parameters: Any
    ) -> Iterator[tuple[Urn, Any]]:
        """Evaluate the Cypher `value` for each of these assets that is stored, bound as `a`."""
        wanted = {str(urn): urn for urn in urns}
        texts, match = list(wanted), "UNWIND $urns AS urn MATCH (a:Asset {urn: urn})"

        def read(start: int) -> list[list[Any]]:
            some = texts[start : start + _ASSETS_PER_QUERY]
            return self.collect(match, "urn", value, urns=some, **parameters)

        starts = range(0, len(texts), _ASSETS_PER_QUERY)
        # Neo4j reads on while the caller works through what has come.
        with ThreadPoolExecutor(2, "reading") as pool:
            for rows in pool.map(read, starts) if len(starts) > 1 else map(read, starts):
                yield from ((wanted[text], found) for text, found in rows)

    def revisions(self, keys: Iterable[tuple[str, int]]) -> dict[tuple[str, int], Revision]:
        rows = self.database.read(
            "UNWIND $ids AS id MATCH (r:Revision {id: id}) RETURN properties(r) AS revision",
            ids=[revision_id(*key) for key in keys],
        )
        found = (_to_revision(row["revision"]) for row in rows)
        return {(revision.source_id, revision.number): revision for revision in found}


def _is_whole(row: Row) -> bool:
    return row["clock"] is not None and all(None not in source for source in row["sources"])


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
        frozenset(stored.get("labelRules", ())),
    )
