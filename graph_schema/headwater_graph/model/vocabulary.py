"""The words of the graph. Their values are stored, so a member is never renamed."""

from enum import IntEnum, StrEnum


class AssetKind(StrEnum):
    SYSTEM = "SYSTEM"
    DATABASE = "DATABASE"
    SCHEMA = "SCHEMA"
    TABLE = "TABLE"
    VIEW = "VIEW"
    COLUMN = "COLUMN"
    FOLDER = "FOLDER"
    FILE = "FILE"
    DATASET = "DATASET"
    DASHBOARD = "DASHBOARD"
    UNKNOWN = "UNKNOWN"
    #: What holds a tool's objects: a dbt project, a workspace, a space or a channel.
    PROJECT = "PROJECT"
    WORKBOOK = "WORKBOOK"
    CHART = "CHART"
    #: Something else that consumes data, such as a notebook or a service.
    APPLICATION = "APPLICATION"
    #: A data test. It has a REFERENCE edge to each table or column that it checks.
    TEST = "TEST"
    #: An account that reads data: the end of a USAGE edge.
    USER = "USER"
    PAGE = "PAGE"
    ISSUE = "ISSUE"
    COMMENT = "COMMENT"
    MESSAGE = "MESSAGE"


#: The kinds of asset that only hold others.
CONTAINER_KINDS = frozenset(
    {AssetKind.SYSTEM, AssetKind.DATABASE, AssetKind.SCHEMA, AssetKind.FOLDER, AssetKind.PROJECT}
)


class RelationshipClass(StrEnum):
    """What an edge means. Only LINEAGE is ever a hop in a path."""

    LINEAGE = "LINEAGE"
    CONTAINMENT = "CONTAINMENT"
    DUPLICATE = "DUPLICATE"
    FOREIGN_KEY = "FOREIGN_KEY"
    REFERENCE = "REFERENCE"
    USAGE = "USAGE"


class LineageKind(StrEnum):
    DERIVED = "DERIVED"
    VIEW = "VIEW"
    COPY = "COPY"
    WRITE = "WRITE"
    EXPORT = "EXPORT"
    SEND = "SEND"


class Method(StrEnum):
    """How an edge is known, from strongest to weakest. MANUAL stands apart."""

    LOG_OBSERVED = "LOG_OBSERVED"
    SYSTEM_CATALOG = "SYSTEM_CATALOG"
    DECLARED = "DECLARED"
    SQL_PARSED = "SQL_PARSED"
    HEURISTIC = "HEURISTIC"
    MANUAL = "MANUAL"

    @property
    def rank(self) -> int:
        """0 for the strongest."""
        return _METHOD_RANKS[self]

    def within(self, ceiling: "Method") -> bool:
        """Whether a connector with this ceiling may stamp this method."""
        return self is not Method.MANUAL and self.rank >= ceiling.rank


_METHOD_RANKS = {method: rank for rank, method in enumerate(Method)}


class Derivation(StrEnum):
    COPY = "COPY"
    RENAME = "RENAME"
    CAST = "CAST"
    EXPRESSION = "EXPRESSION"
    AGGREGATE = "AGGREGATE"
    MASK = "MASK"
    FILTER = "FILTER"
    JOIN_KEY = "JOIN_KEY"
    GROUP_BY = "GROUP_BY"
    SORT = "SORT"
    WINDOW = "WINDOW"

    @property
    def indirect(self) -> bool:
        """The column shapes the rows, and its value does not flow."""
        return self in _INDIRECT


_INDIRECT = frozenset(
    {
        Derivation.FILTER,
        Derivation.JOIN_KEY,
        Derivation.GROUP_BY,
        Derivation.SORT,
        Derivation.WINDOW,
    }
)


class Concealment(StrEnum):
    """How a hop hides a value. All but COUNT and TEST go with MASK."""

    HASH = "HASH"
    KEYED_HASH = "KEYED_HASH"
    ENCRYPTION = "ENCRYPTION"
    REDACTION = "REDACTION"
    LAST_DIGITS = "LAST_DIGITS"
    #: The first six digits of a card number are left, and perhaps its last four.
    TRUNCATION = "TRUNCATION"
    COUNT = "COUNT"
    #: It is only tested or measured, as in `card IS NULL` or `length(card)`.
    TEST = "TEST"


class ClaimStrength(IntEnum):
    """How directly a source knows an asset. The strongest live claim is the one shown."""

    EVENT = 1
    DDL = 2
    TOOL_CATALOG = 3
    LIVE = 4

    @property
    def scanned(self) -> bool:
        return self > ClaimStrength.EVENT


class Direction(StrEnum):
    UPSTREAM = "UPSTREAM"
    DOWNSTREAM = "DOWNSTREAM"
    BOTH = "BOTH"


class GapReason(StrEnum):
    NOT_SCANNED = "NOT_SCANNED"
    TABLE_LEVEL_ONLY = "TABLE_LEVEL_ONLY"
    UNREADABLE_SQL = "UNREADABLE_SQL"
    SHARED_ROWS = "SHARED_ROWS"
    SEVERAL_DEFINITIONS = "SEVERAL_DEFINITIONS"
    UNKNOWN_WRITER = "UNKNOWN_WRITER"
    DOUBTFUL_VALUES = "DOUBTFUL_VALUES"


class Visibility(StrEnum):
    """Whether a sensitive value can be read in a column, from worst to best."""

    CLEAR = "CLEAR"
    #: It is hashed without a key, and trying every value undoes that.
    RECOVERABLE = "RECOVERABLE"
    MASKED = "MASKED"

    @property
    def rank(self) -> int:
        """0 for the worst."""
        return _VISIBILITY_RANKS[self]


_VISIBILITY_RANKS = {visibility: rank for rank, visibility in enumerate(Visibility)}


class LabelOrigin(StrEnum):
    DETECTED = "DETECTED"
    DECLARED = "DECLARED"
    INHERITED = "INHERITED"


class Evidence(StrEnum):
    """What a detected label rests on."""

    VALUES = "VALUES"
    NAME = "NAME"


class Examination(StrEnum):
    """How far a table's or a file's values were looked at."""

    WHOLE = "WHOLE"
    SAMPLED = "SAMPLED"
    NAMES_ONLY = "NAMES_ONLY"
    NOT_READ = "NOT_READ"


class CaseStatus(StrEnum):
    OPEN = "OPEN"
    IN_PROGRESS = "IN_PROGRESS"
    #: Locked, until it is reopened.
    CLOSED = "CLOSED"


class Severity(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"
    CRITICAL = "CRITICAL"


class HypothesisStatus(StrEnum):
    OPEN = "OPEN"
    SUPPORTED = "SUPPORTED"
    REFUTED = "REFUTED"


class Stance(StrEnum):
    FOR = "FOR"
    AGAINST = "AGAINST"


class ReportFormat(StrEnum):
    HTML = "HTML"
    MARKDOWN = "MARKDOWN"
    JSON = "JSON"
    CSV = "CSV"


class Change(StrEnum):
    DROP_COLUMN = "DROP_COLUMN"
    RENAME_COLUMN = "RENAME_COLUMN"
    RETYPE_COLUMN = "RETYPE_COLUMN"
    DROP_TABLE = "DROP_TABLE"


class Verdict(StrEnum):
    """Whether an asset survives a change, from worst to best."""

    BREAKING = "BREAKING"
    POTENTIALLY_BREAKING = "POTENTIALLY_BREAKING"
    NON_BREAKING = "NON_BREAKING"


class Signal(StrEnum):
    FRESHNESS = "FRESHNESS"
    VOLUME = "VOLUME"
    SCHEMA = "SCHEMA"
    VALUES = "VALUES"


class Role(StrEnum):
    """What a user may do. Each role may do all that the ones before it may."""

    VIEWER = "VIEWER"
    ANALYST = "ANALYST"
    ADMIN = "ADMIN"

    def includes(self, other: "Role") -> bool:
        roles = list(Role)
        return roles.index(self) >= roles.index(other)
