"""What the resolve stage hands to the store: claims and edges between canonical names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from headwater_graph.common.digests import digest
from headwater_graph.model.profiles import Extent, Finding
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    AssetKind,
    ClaimStrength,
    Concealment,
    Derivation,
    Direction,
    LineageKind,
    Method,
    RelationshipClass,
)

CONTENT = "x-content"
ROUTINE = "x-routine"
#: Starts the key of each unit that comes from a log or an event.
OBSERVED = "observed "


class ColumnDetail(StrEnum):
    """What a table edge's statement tells about the columns."""

    #: Its column edges tell all that moves: it covers the pair of tables.
    COMPLETE = "COMPLETE"
    #: Its SQL was read, and moves more than its column edges tell: always a gap.
    INCOMPLETE = "INCOMPLETE"
    #: Someone only says that the tables are joined: a gap, unless a statement covers the pair.
    UNSTATED = "UNSTATED"
    #: It only stands for one drawn column edge: it neither covers the pair nor leaves a gap.
    ONE_PAIR = "ONE_PAIR"


@dataclass(frozen=True, slots=True)
class Statement:
    key: str
    sql: str
    dialect: str


@dataclass(frozen=True, slots=True)
class Claim:
    """One source's statement that an asset exists, and what it is like."""

    urn: Urn
    strength: ClaimStrength
    kind: AssetKind
    name: str | None = None
    columns: tuple[str, ...] = ()
    columns_complete: bool = False
    description: str | None = None
    owner: str | None = None
    native_type: str | None = None
    nullable: bool | None = None
    #: For a file: a keyed digest of what it holds.
    content: str | None = None


@dataclass(frozen=True, slots=True)
class Edge:
    from_urn: Urn
    to_urn: Urn
    relationship_class: RelationshipClass
    method: Method
    statement: Statement | None = None
    kind: LineageKind | None = None
    derivation: Derivation | None = None
    expression: str | None = None
    concealment: Concealment | None = None
    expanded: bool = False
    #: Set between tables, and not between columns.
    detail: ColumnDetail | None = None
    #: Why the detail is incomplete, where that is known.
    doubt: str | None = None
    #: For containment: the child is a partition, so the two share rows.
    partition: bool = False
    #: What it does to the value's characters, as `steps.encode` writes it. None where that is not
    #: known, and for a copy.
    steps: str | None = None


@dataclass(frozen=True, slots=True)
class Mention:
    """A statement that writes `target` names `column`, or the catalog says it depends on it."""

    #: From a catalog, it may be a whole table.
    column: Urn
    target: Urn
    method: Method
    statement: Statement | None
    #: From a catalog: VIEW where the target itself depends on it, and WRITE where a part does.
    kind: LineageKind | None = None


@dataclass(frozen=True, slots=True)
class Unreadable:
    """Something that could not be read lies on this side of an asset."""

    urn: Urn
    side: Direction
    detail: str
    statement: Statement | None = None


@dataclass(frozen=True, slots=True)
class Profile:
    """How many rows of a column were examined, or why none of its own or its table's were."""

    urn: Urn
    rows: int | None = None
    not_sampled: str | None = None
    fingerprint: tuple[int, ...] = ()
    #: For a table or a file.
    extent: Extent | None = None


@dataclass(frozen=True, slots=True)
class Detected:
    urn: Urn
    finding: Finding
    filled: int
    #: The values may be the label, but more speaks against it. It is a gap, and no label.
    doubtful: bool = False
    #: Where only a name was judged, by a source that cannot read values: the strength of its claim
    #: on the column, or 0 for none. A stronger claim overrules it.
    strength: int | None = None


@dataclass(frozen=True, slots=True)
class RoutineRead:
    """A routine reads this table, so whatever calls the routine may take data from it.

    One with the empty name stands for statements that read it, or this column, and write nothing.
    Under a `definitions_name`, `urn` is no table but a `definition_name`.
    """

    urn: Urn
    routine: Urn


#: The facts that can come from SQL.
StatementFact = Edge | Mention | Unreadable
Fact = Claim | Profile | Detected | RoutineRead | StatementFact


@dataclass(frozen=True, slots=True)
class Unit:
    """One record of a source with all that follows from it. It is written and retired whole."""

    key: str
    #: The URN under which it lies, as reported.
    subject: str
    #: Of the record as it was read, and of the code that resolves it.
    digest: str
    #: The record as JSON, with the names that it was reported with and no credential.
    record: str
    facts: tuple[Fact, ...]
    #: Every system and database that one of its names passed through, so that an alias finds it.
    systems: frozenset[str]
    #: Each name that it looked up, misses too, with a digest of what the name meant.
    lookups: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    #: Statements that could not be read, and that name no target or may use any table.
    unplaced_gaps: int = 0
    #: For an observed record: when it last happened, in milliseconds.
    seen_at: int | None = None
    #: A `*` in it was not expanded, since it ran before the table's columns were known.
    predates_columns: bool = False
    #: The file and line of each statement that has a gap, by its key. It is no part of a fact,
    #: so that a statement which moves down its file retires nothing.
    gap_places: Mapping[str, str] = field(default_factory=dict)
    #: For each statement and variable that it lacks: the name, and whether it lacks only variables.
    unset: tuple[tuple[str, bool], ...] = ()


def content_name(content: str) -> Urn:
    """Return the pseudo-URN under which files with this content find each other."""
    return Urn(CONTENT, "", (content,))


def routine_name(database: Urn, name: str) -> Urn:
    """Return the pseudo-URN under which callers look a routine up."""
    return Urn(ROUTINE, "", (digest(database, name),))


def definitions_name(database: Urn, function: str) -> Urn:
    """Return the pseudo-URN under which the definitions of a user's function are looked up."""
    return routine_name(database, f"definitions of {function}")


def definition_name(key: str) -> Urn:
    """Return the pseudo-URN of one definition of a function, by the key of its text."""
    return Urn(ROUTINE, "", (key,))
