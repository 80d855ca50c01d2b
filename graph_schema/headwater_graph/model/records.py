"""What a connector reports. Records keep the names that the platform gave, before any alias."""

from dataclasses import dataclass
from datetime import datetime

from headwater_graph.model.profiles import ColumnProfile, Extent
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    AssetKind,
    ClaimStrength,
    Concealment,
    Derivation,
    LineageKind,
    Method,
    RelationshipClass,
)

#: The native type of the rows that a SQL dump holds for a table.
DUMPED_TABLE = "dumped table"


@dataclass(frozen=True, slots=True)
class ColumnRecord:
    name: str
    data_type: str | None = None
    description: str | None = None
    nullable: bool | None = None


@dataclass(frozen=True, slots=True)
class AssetRecord:
    """A claim that an asset exists. Its columns and its containment follow from it."""

    urn: Urn
    kind: AssetKind
    strength: ClaimStrength = ClaimStrength.LIVE
    #: The platform's spelling, where the URN folds its case.
    name: str | None = None
    #: In order. None means unknown, not "no columns".
    columns: tuple[ColumnRecord, ...] | None = None
    #: False where there may be other columns, or another order.
    columns_complete: bool = True
    description: str | None = None
    owner: str | None = None
    #: The platform's own word for it, such as "materialized view".
    native_type: str | None = None
    parent: Urn | None = None
    partition_of: Urn | None = None
    #: A hash of a file's content, equal for identical files. None for one with no rows.
    content_digest: str | None = None
    #: Marks the records of one version of a file, so that the file is not read again. The file's
    #: own asset adds how many they are, after a space.
    stamp: str | None = None


@dataclass(frozen=True, slots=True)
class ColumnPair:
    from_column: str
    to_column: str
    derivation: Derivation | None = None
    expression: str | None = None
    concealment: Concealment | None = None


@dataclass(frozen=True, slots=True)
class RelationshipRecord:
    """An edge between two tables, files or the like, and between their columns where known.

    Data moves from `from_urn` to `to_urn`; a foreign key points from the referencing table, and
    usage from what is read to its reader. Only outside lineage may an end be a column.

    A REFERENCE from the SYSTEM_CATALOG that has a `kind` is the engine's word that one object
    needs another. It is kept for impact alone, and is no relationship.
    """

    from_urn: Urn
    to_urn: Urn
    relationship_class: RelationshipClass
    method: Method
    kind: LineageKind | None = None
    columns: tuple[ColumnPair, ...] = ()
    #: Whether `columns` tells all that moves between the two.
    columns_complete: bool = False
    sql: str | None = None
    dialect: str = ""
    #: How many of the target's columns the report accounts for, where it cannot tell whether those
    #: are all. If a scan finds more, it is not complete after all.
    columns_covered: int | None = None


@dataclass(frozen=True, slots=True)
class ScriptRecord:
    """SQL text, which the resolve stage turns into edges against the catalog of all sources."""

    #: Where the text is kept: the file, the view or the routine. One script for each.
    location: Urn
    text: str
    dialect: str
    #: The database that it runs in, or only the system where there is no default database.
    database: Urn
    #: The schemas in which an unqualified name is looked for; new tables go into the first.
    search_path: tuple[str, ...] = ()
    #: The folder against which a relative path is read.
    working_directory: str | None = None
    #: The view whose definition this is: it gets the gap if the text cannot be read.
    defines: Urn | None = None
    #: Whether its CREATE statements are claims. False where a live catalog reports the same.
    declares_tables: bool = True
    method: Method = Method.SQL_PARSED
    #: What holds the result of a bare SELECT, such as a model or a workbook's custom query.
    fills: Urn | None = None
    fills_as: LineageKind | None = None
    #: The account that ran it. Each table that it reads gets a USAGE edge to this one.
    reader: Urn | None = None
    #: For a file that may be a template: the values that were given, each as `name=value`.
    variables: tuple[str, ...] | None = None
    #: For a file that includes no other: a digest of all else that decides what it means.
    read_with: str | None = None


@dataclass(frozen=True, slots=True)
class GapRecord:
    """Something feeds this asset that cannot be read, such as a hidden view definition."""

    urn: Urn
    #: A sentence for the trace.
    detail: str


@dataclass(frozen=True, slots=True)
class ProfileRecord:
    """What detection made of a table or a file."""

    urn: Urn
    columns: tuple[ColumnProfile, ...]
    #: Why no sample was taken.
    not_sampled: str | None = None
    extent: Extent | None = None
    stamp: str | None = None


@dataclass(frozen=True, slots=True)
class SameAs:
    """Two names of one table or dataset. Unless both are scanned, one becomes an alias."""

    urn: Urn
    #: The name to keep, where neither is scanned.
    preferred: Urn


@dataclass(frozen=True, slots=True)
class Unread:
    """This scan could not read `urn`, so what earlier scans reported at or under it is kept.

    An asset and a gap lie at their URN, a script at its location, lineage at its target, and any
    other relationship at its start. Everything lies under the file or folder that is scanned.
    """

    urn: Urn
    #: Becomes a warning of the job.
    message: str
    #: It describes things elsewhere, as a dbt project does, so all that lies in no file is kept.
    describes_others: bool = False


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning for the job, which changes nothing in the graph."""

    message: str


@dataclass(frozen=True, slots=True)
class Estimate:
    """About how many records the scan will yield in all, for its progress bar."""

    records: int


GraphRecord = AssetRecord | RelationshipRecord | ScriptRecord | GapRecord | ProfileRecord


@dataclass(frozen=True, slots=True)
class Observed:
    """A record from a log or an event. These only add: a later scan that lacks it keeps it.

    Of several with one identity the latest stands, in whatever order they come.
    """

    record: AssetRecord | RelationshipRecord | ScriptRecord | GapRecord
    #: When it last happened, which becomes its edges' `lastSeen`.
    at: datetime
    #: How often, since the watermark. What a later scan reports for the same `at` is not added.
    times: int = 1
    #: The job that did it, if any. Two jobs' records do not replace each other, and a job's script
    #: replaces its earlier one at the same location.
    by: str = ""


@dataclass(frozen=True, slots=True)
class Withdrawn:
    """Takes back what part of a run's events seemed to say, unless the scan observes it again.

    A record that was observed at no other moment is retired.
    """

    observed: Observed


@dataclass(frozen=True, slots=True)
class Watermark:
    """Says that query history was read, and how far. The next scan's target holds `position`."""

    position: str


Record = GraphRecord | Observed | Withdrawn | Watermark | SameAs | Unread | Notice | Estimate
