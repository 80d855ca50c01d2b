"""Starting a search for given values, and deciding where it must look."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from headwater_analysis.detection.search.values import recognise
from headwater_graph.common.credentials import seal_once
from headwater_graph.common.errors import InvalidInput, LimitExceeded, NotFound
from headwater_graph.model.urn import Urn
from headwater_graph.model.value_searches import GivenValue, ValueSearch, kinds_of
from headwater_graph.model.vocabulary import AssetKind, Direction
from headwater_graph.store import jobs
from headwater_graph.store.cases import upload_bodies
from headwater_graph.store.db.changes import atomic
from headwater_graph.store.db.database import Database, Transaction
from headwater_graph.store.db.ids import new_id
from headwater_graph.store.jobs import JobKind, value_searches
from headwater_graph.store.reads import asset_reads, lineage_reads
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_graph.store.sources import sources
from headwater_investigation.lineage.walk import closure
from headwater_investigation.sensitive.exposure import exposure

MOST_VALUES = 1000
_SHORTEST_VALUE, _LONGEST_VALUE = 3, 200
_HOLD_ROWS = (AssetKind.TABLE, AssetKind.VIEW, AssetKind.FILE, AssetKind.DATASET, AssetKind.UNKNOWN)


@dataclass(frozen=True, slots=True)
class Request:
    lines: Sequence[str] = field(repr=False)
    everywhere: bool
    #: The ids or names of the only sources to search, if any.
    sources: Sequence[str]
    billed: bool


@dataclass(frozen=True, slots=True)
class Reach:
    """The tables and files that have some labels, or that lineage says may hold such values."""

    tables: set[Urn]
    #: Those among them that no source reads.
    unreadable: list[Urn]


def start(database: Database, request: Request, user: str) -> tuple[ValueSearch, str]:
    """Store a search and create its job. Returns it, and the key for the job's message."""
    values = _checked(request.lines)
    recognised = {position: recognise(text) for position, text in values.items()}
    known = {source.id: source.name for source in sources.configured(database)}
    search = ValueSearch(
        new_id(),
        user,
        datetime.now(UTC),
        tuple(GivenValue(at, each.label, each.masked) for at, each in recognised.items()),
        request.everywhere,
        known,
        tuple(_source_id(known, name) for name in request.sources),
        request.billed,
    )
    sealed, key = seal_once(json.dumps(list(values.items())).encode())

    @atomic
    def add(tx: Transaction) -> None:
        jobs.create(tx, JobKind.FIND, user, job_id=search.id)
        upload_bodies.put(tx, search.id, sealed)
        value_searches.create(tx, search)
        tx.about |= {"search": search.id, "kinds": kinds_of(search.values)}

    add(database)
    return search, key


def reach_of(snapshot: Snapshot, labels: Collection[str]) -> Reach:
    """Find where these labels are, what feeds those places, and all that lies beyond a gap."""
    tables: set[Urn] = set()
    beyond: set[Urn] = set()
    for found in (exposure(snapshot, label) for label in labels):
        holders = [place.urn for place in found.places] + [gap.urn for gap in found.gaps]
        # A sample can miss in a column's source what it found in the column.
        feeders = closure(snapshot, (urn for urn in holders if urn.column), Direction.UPSTREAM)
        tables.update(urn.table for urn in (*holders, *(edge.from_urn for edge in feeders)))
        beyond.update(gap.beyond.table for gap in found.gaps if gap.beyond)
    frontier = list(beyond)
    while frontier:
        edges = lineage_reads.table_edges(snapshot, frontier, Direction.DOWNSTREAM)
        frontier = list({edge.to_urn.table for own in edges.values() for edge in own} - beyond)
        beyond.update(frontier)
    assets = asset_reads.load(snapshot, tables | beyond)
    unreadable = [
        u for u, each in assets.items() if each.kind in _HOLD_ROWS and not each.live_sources
    ]
    return Reach(set(assets), sorted(unreadable, key=str))


def _checked(lines: Sequence[str]) -> dict[int, str]:
    """Blank lines are passed over and still counted, so that a position is a line's number."""
    values = {at: line.strip() for at, line in enumerate(lines, 1) if line.strip()}
    if not values:
        raise InvalidInput("There is no value to look for: give one to a line.")
    if len(values) > MOST_VALUES:
        raise LimitExceeded(f"A search takes at most {MOST_VALUES:,} values: split the list.")
    for position, text in values.items():
        if not _SHORTEST_VALUE <= len(text) <= _LONGEST_VALUE:
            raise InvalidInput(
                f"Value {position} must have {_SHORTEST_VALUE} to {_LONGEST_VALUE} characters."
            )
        if any(each < " " or "\ud800" <= each <= "\udfff" for each in text.expandtabs()):
            raise InvalidInput(f"Value {position} is not one line of text. Is the list UTF-8?")
    return values


def _source_id(known: dict[str, str], name: str) -> str:
    found = next((each for each in known if name in (each, known[each])), None)
    if found is None:
        raise NotFound(f"No source is called {name!r}: `headwater sources` lists them.")
    return found
