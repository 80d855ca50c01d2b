"""The state of one statement's analysis."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from headwater_analysis.sql.limits import MAX_STEPS, TooLarge
from headwater_analysis.sql.model import Location, Relation, TableName
from headwater_analysis.sql.query.formulas import FormulaWriter
from headwater_analysis.sql.query.read_set import Interim, ReadSet
from headwater_analysis.sql.query.values import (
    Doubt,
    Item,
    Rest,
    Rows,
    StoredRows,
    Table,
    Value,
    opaque,
    unknown,
)
from headwater_analysis.sql.session import Session
from headwater_analysis.sql.syntax.tokens import Name, name_in
from headwater_analysis.sql.text.piece import Piece, Routine
from headwater_analysis.sql.text.unknowns import has_marker
from headwater_graph.model.vocabulary import LineageKind

#: Takes a query and its `Scope`, which is built on this module.
QueryReader = Callable[[exp.Expr, Any], Rows]


@dataclass(frozen=True, slots=True)
class PendingWrite:
    target: Relation
    kind: LineageKind
    items: Sequence[Item]
    reads: ReadSet
    #: It changes rows where they are, so that the target is not its own input.
    in_place: bool = False


class Analysis:
    def __init__(self, session: Session, piece: Piece, number: int, read: QueryReader) -> None:
        self.session = session
        session.answers.clear()
        self.rules = session.rules
        self.piece = piece
        self.routine = piece.routine
        session.has_unknowns |= has_marker(piece.text)
        #: A table whose rows the engine copies to a place with no known name, and how.
        self.copied_unseen: tuple[Relation, str] | None = None
        #: The table that NEW and OLD stand for.
        self.trigger_table: Name | None = None
        if piece.routine and piece.routine.trigger_table:
            self.trigger_table = name_in(piece.routine.trigger_table, self.rules)
        #: Queries, expressions and statements hold each other, so the way back in is handed down.
        self.read = read
        self.root = ReadSet()
        self.root.piece = (number, piece)
        #: That of the query being read.
        self.reads = self.root
        #: Conditions on the statement as a whole, which shape all that it writes.
        self.guards: list[ReadSet] = []
        self.writes: list[PendingWrite] = []
        self.formulas = FormulaWriter(self.rules)
        #: The statement is too long to trust that its tree is shallow.
        self.long = False
        #: Literals whose values have no bearing on the result.
        self.free_literals: list[exp.Expr] = []
        #: What each `*` stands for, and the tables that are named without being read.
        self.starred: list[Sequence[Item]] = []
        self.unread_tables: list[TableName] = []
        #: It has the word COLUMNS, so that select lists have to be searched for it.
        self.picks_columns = False
        #: It has changed a temporary table or a variable.
        self.changes_session = False
        #: How many queries are being read, one inside the other.
        self.depth = 0
        #: How many calls of the script's own routines it has made.
        self.calls = 0
        self._steps = 0
        self._spellings: dict[str, str] = {}
        self._tables: dict[Name, Table] = {}
        self._rows: dict[Table, Rows] = {}

    def count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooLarge(MAX_STEPS, "steps of analysis")

    @contextmanager
    def separately(self) -> Iterator[ReadSet]:
        """Collect what is read in the block apart, so that it counts only where it is used."""
        outer, self.reads = self.reads, ReadSet()
        try:
            yield self.reads
        finally:
            self.reads = outer

    def name_of(self, node: exp.Expr) -> str:
        """Spell an identifier as the engine stores it."""
        args = node.args
        name = args.get("this")
        if type(name) is not str:
            return node.name
        if args.get("quoted") or type(node) is exp.Literal:
            return name
        return self.rules.fold(name)

    def spelling(self, column: str) -> str:
        """Keep one spelling for a column that no catalog knows, however it is written."""
        return self._spellings.setdefault(self.rules.key(column), column)

    def variable_key(self, name: str, owner: Routine | None = None) -> tuple[int, str]:
        bare = name.lower().lstrip(":@$")
        # Outside T-SQL, a name with @ or $ belongs to the session and not to one routine.
        if name.startswith(("@", "$")) and not self.rules.marked_variables and not bare.isdecimal():
            return 0, f"@{bare}"
        routine = owner or self.routine
        return (routine.run or routine.number) if routine else 0, bare

    def table(self, relation: Relation) -> Table:
        if isinstance(relation, Location):
            return self.session.table(relation)
        key = self.session.key(relation.parts)
        if key not in self._tables:
            self._tables[key] = self.session.table(relation)
        elif self.session.has_unknowns:
            first = self._tables[key].relation
            assert isinstance(first, TableName)
            # `${a}.t` and `${b}.t` are meant as two tables, of which at most one is known.
            if len(names := {first.guessed_from, relation.guessed_from}) > 1:
                self.session.refused_guesses.update(filter(None, names))
        return self._tables[key]

    def columns_of(self, relation: Relation) -> Rows:
        """Return a stored table's columns, without making it an input."""
        table = self.table(relation)
        rows = self._rows.get(table)
        if rows is None:
            known = self.session.known(table.relation)
            columns = known.columns if known is not None else None
            rows = Rows([Rest((table,))]) if columns is None else StoredRows(table, columns)
            self._rows[table] = rows
        return rows

    def forget_shapes(self) -> None:
        self._rows.clear()

    def read_stored(self, relation: Relation) -> Rows:
        self.reads.inputs[self.table(relation)] = None
        return self.columns_of(relation)

    def read_interim(self, interim: Interim) -> Rows:
        self.reads.uses[interim.reads] = None
        return interim.rows

    def read_named(self, name: Name) -> tuple[Rows, TableName | None]:
        """Read a table that is not a CTE. Its full name comes too, if it is permanent."""
        temporary = self.session.temporary(name)
        if temporary is not None:
            if temporary.unfilled:
                self.hidden(f"The temporary table {name[-1]} is read before anything fills it.")
            return self.read_interim(temporary), None
        if self.session.is_temporary_name(name):
            return self.hidden(f"The temporary table {name[-1]} is filled elsewhere."), None
        table = self.session.existing(name)
        return self.read_stored(table), table

    def hidden(self, reason: str) -> Rows:
        """Record an input that cannot be named, and return its unknown rows."""
        self.reads.doubts.add(Doubt(None, reason))
        return opaque(reason)

    def unresolved(self, doubts: frozenset[Doubt], reason: str) -> Value:
        """Record a name that cannot be resolved. It is a gap even if its value goes nowhere."""
        doubts = doubts or frozenset({Doubt(None, reason)})
        self.reads.doubts.update(doubts)
        return unknown(doubts)

    def mention(self, value: Value) -> Value:
        """Record that the statement names this column."""
        if value.bare:
            self.root.named.update(value.flows)
            if value.starred:
                return value.unstarred()
        return value
