"""What the analysis takes and gives.

Names are unquoted, and as the engine stores them: folded where the dialect folds unquoted names,
and in the catalog's spelling where the catalog knows the column.
"""

from dataclasses import dataclass
from typing import Protocol

from headwater_graph.model.vocabulary import AssetKind, Concealment, Derivation, LineageKind


@dataclass(frozen=True, slots=True)
class TableName:
    """A table's name, with only as many parts as the SQL and the defaults give."""

    parts: tuple[str, ...]
    #: The path or URL in the ATTACH that `parts[0]` is the alias of. Then there are three parts.
    attached: str | None = None
    #: The scheme of the attached database, such as "duckdb" or "sqlite".
    attached_platform: str | None = None
    #: The dotted name with unknown parts that was written, and that this table alone fits.
    guessed_from: str | None = None
    #: The variables in the name as written. Unless it is guessed, it is then no real table's.
    unset: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Location:
    """A file, a folder, a URL or a stage, as it is written."""

    path: str
    #: The client opens it, not the server: psql's \copy, MySQL's LOAD DATA LOCAL.
    on_client: bool = False
    #: The variables in its path, which is then no real file's.
    unset: tuple[str, ...] = ()


Relation = TableName | Location

#: The target of a bare SELECT.
RESULT = TableName(("_result",))


@dataclass(frozen=True, slots=True)
class Shape:
    #: All of its columns, in order; None where it exists but they are not proven.
    columns: tuple[str, ...] | None


class Catalog(Protocol):
    def lookup(self, relation: Relation) -> Shape | None:
        """Return a relation's columns, or None if it is unknown. Results depend only on this."""


@dataclass(frozen=True, slots=True)
class Defaults:
    database: str | None = None
    #: The schemas in which an unqualified name is looked for; new tables go into the first.
    search_path: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ColumnName:
    relation: Relation
    name: str


@dataclass(frozen=True, slots=True)
class Input:
    """A table edge."""

    relation: Relation
    #: Whether the column edges tell all that moves from this input to the target.
    complete: bool


@dataclass(frozen=True, slots=True)
class DirectEdge:
    source: ColumnName
    target_column: str
    derivation: Derivation
    #: The SQL that computes the value. Reformatting the statement does not change it.
    expression: str
    concealment: Concealment | None = None
    #: It stands behind a `*` that the catalog's columns expanded.
    expanded: bool = False
    #: What becomes of the value's characters, as `model.steps` encodes it. None for a copy,
    #: and where nothing is known.
    steps: str | None = None


@dataclass(frozen=True, slots=True)
class IndirectEdge:
    source: ColumnName
    derivation: Derivation


@dataclass(frozen=True, slots=True)
class Write:
    """What one statement does to one target."""

    target: Relation
    kind: LineageKind
    inputs: tuple[Input, ...] = ()
    direct: tuple[DirectEdge, ...] = ()
    indirect: tuple[IndirectEdge, ...] = ()
    #: Every column that is named, whether or not it has an edge: dropping it breaks the statement.
    named: tuple[ColumnName, ...] = ()
    #: Why something may feed the target that is not among the inputs, such as an opaque function.
    hidden_input: str | None = None
    #: What the engine binds a view to, though it is not named and has no edge: the columns behind
    #: a `*` that reaches no output, and tables that only serve as a type or a `regclass`.
    bound: tuple[ColumnName | TableName, ...] = ()


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a statement could not be read, and where that leaves a gap, as far as its text tells."""

    #: One sentence that quotes no literal.
    message: str
    targets: tuple[Relation, ...] = ()
    inputs: tuple[Relation, ...] = ()


@dataclass(frozen=True, slots=True)
class StatementLineage:
    #: The statement's text, after that of any statement that filled a temporary table for it.
    sql: str
    line: int
    writes: tuple[Write, ...] = ()
    problem: Problem | None = None
    #: Why the column detail is incomplete, a sentence for each cause.
    doubts: tuple[str, ...] = ()
    #: The variables without whose values its lineage is incomplete, or a guess.
    unset: tuple[str, ...] = ()
    #: What it runs is not wholly known, so it may use tables that it does not name.
    open_ended: bool = False
    #: The tables whose values it gives to something that cannot be followed.
    handed_on: tuple[Relation, ...] = ()
    #: It is one of several forms of a string, so that it replaces none of the others.
    optional: bool = False

    @property
    def complete(self) -> bool:
        return (
            not self.unset
            and self._has_no_other_gap
            and all(source.complete for write in self.writes for source in write.inputs)
        )

    @property
    def lacks_only_variables(self) -> bool:
        return bool(self.unset) and self._has_no_other_gap

    @property
    def _has_no_other_gap(self) -> bool:
        is_hidden = any(write.hidden_input for write in self.writes)
        return self.problem is None and not self.doubts and not is_hidden


@dataclass(frozen=True, slots=True)
class DefinedColumn:
    name: str
    data_type: str | None = None


@dataclass(frozen=True, slots=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: TableName
    #: Empty where the DDL leaves them to the other table's primary key, and that is not known.
    referenced_columns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Definition:
    """A permanent table or view as the script leaves it."""

    table: TableName
    kind: AssetKind
    columns: tuple[DefinedColumn, ...]
    #: False where it has other columns too: an unexpanded `*`, or an ALTER of a table that the
    #: script did not create.
    complete: bool
    foreign_keys: tuple[ForeignKey, ...] = ()


@dataclass(frozen=True, slots=True)
class ScriptLineage:
    statements: tuple[StatementLineage, ...]
    definitions: tuple[Definition, ...]
    #: Each routine that it defines, by its bare name in lower case, with a table that it reads.
    routine_reads: tuple[tuple[str, Relation], ...] = ()
