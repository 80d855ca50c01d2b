"""The columns that a table of unknown shape must have, because other statements name them.

An engine refuses a bare column that two tables have. So once one table is known to have it, the
column is that table's.
"""

from collections.abc import Callable, Iterable
from typing import Protocol, runtime_checkable

from headwater_analysis.sql.model import Relation, TableName
from headwater_analysis.sql.patterns import tells_something
from headwater_analysis.sql.query.values import Origin
from headwater_analysis.sql.syntax.tokens import Name

#: The keys of a table and of one of its columns.
ColumnKey = tuple[Name, str]


@runtime_checkable
class NamingCatalog(Protocol):
    def is_named(self, table: TableName, column: str) -> bool:
        """Whether another script names this column of a table that no script makes or alters."""

    def note_shaped(self, table: TableName) -> None:
        """Record that the script which is being read makes, alters or drops a table."""


class NamedColumns:
    """Collects what one reading of a script names. The next reading may rely on it."""

    def __init__(self, table_key: Callable[[Name], Name], column_key: Callable[[str], str]) -> None:
        self._table_key = table_key
        self._column_key = column_key
        #: What the reading before this one has proven.
        self.proven: set[ColumnKey] = set()
        #: A column has been asked about, so that results depend on other statements.
        self.was_asked = False
        self._wanted: set[ColumnKey] = set()
        self._named: list[Iterable[Origin]] = []
        self._used: set[Name] = set()
        self._shaped: set[Name] = set()
        #: These were made, altered or dropped after a use, so a column may have come or gone.
        self._reshaped: set[Name] = set()

    def note_named(self, columns: Iterable[Origin]) -> None:
        self._named.append(columns)

    def note_used(self, table: Relation) -> None:
        if name := _certain_name(table):
            self._used.add(self._table_key(name.parts))

    def note_shaped(self, table: TableName) -> None:
        """Record that the script makes, alters or drops a table."""
        key = self._table_key(table.parts)
        self._shaped.add(key)
        if key in self._used:
            self._reshaped.add(key)

    def has(
        self, table: Relation, column: str, elsewhere: Callable[[TableName, str], bool]
    ) -> bool:
        """Whether this script or another proves that the table has the column."""
        self.was_asked = True
        name = _certain_name(table)
        if name is None:
            return False
        key = self._table_key(name.parts), self._column_key(column)
        self._wanted.add(key)
        return key in self.proven or (key[0] not in self._shaped and elsewhere(name, column))

    def answers(self) -> set[ColumnKey]:
        """Return the columns that were asked about, and that some statement names."""
        if not self._wanted:
            return set()
        named = {
            (self._table_key(name.parts), self._column_key(column))
            for table, column in {origin for columns in self._named for origin in columns}
            if (name := _certain_name(table.relation))
        }
        return {key for key in named & self._wanted if key[0] not in self._reshaped}


def _certain_name(name: Relation) -> TableName | None:
    """A guess proves nothing, and a name that is only a variable may differ from use to use."""
    if isinstance(name, TableName) and not name.guessed_from and tells_something(name.parts[-1:]):
        return name
    return None
