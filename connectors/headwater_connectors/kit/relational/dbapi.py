"""A session through any DB-API driver. A platform overrides the SQL that it writes otherwise."""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, ClassVar

from headwater_connectors.kit.base import Sample, ScanError
from headwater_connectors.kit.batching import by_column
from headwater_connectors.kit.relational.failures import RowsUnreadable
from headwater_connectors.kit.relational.positions import newest_share, rows_at, sample_positions
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_connectors.kit.relational.sampling import Batch, Rows
from headwater_connectors.kit.relational.server_connector import Session
from headwater_connectors.kit.relational.sql_text import marked_as_ours, quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord, ColumnRecord
from headwater_graph.model.urn import Urn

Row = dict[str, Any]


class DbApiSession(Session):
    #: What the driver raises.
    errors: ClassVar[tuple[type[Exception], ...]]
    quote = staticmethod(quoted)
    count: ClassVar[str] = "count(*)"

    def __init__(self, connection: Any, settings: ConnectorSettings) -> None:
        self.connection = connection
        self.settings = settings
        self._counted: dict[Urn, int] = {}

    @abstractmethod
    def explain(self, error: Exception) -> ScanError:
        """Translate a driver's error, quoting no value: `RowsUnreadable` if one table fails."""

    @abstractmethod
    def value(self, column: ColumnRecord) -> str:
        """Write the SQL that reads a column, cut to `MAX_TEXT_LENGTH` characters."""

    def whole_value(self, column: ColumnRecord) -> str:
        """Write the SQL that reads a column uncut."""
        return self.quote(column.name)

    def source(self, table: AssetRecord) -> str:
        return self.quote(*table.urn.segments[:-1], table.name or table.urn.name)

    def first_rows(self, values: Sequence[str], source: str, rows: int) -> str:
        return f"SELECT {', '.join(values)} FROM {source} LIMIT {rows}"

    def spread_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        """Sample from all over a large table. This scans it, so override it where you can."""
        places = sample_positions(self.count_rows(table), rows, newest_share(rows))
        return self.fetch(rows_at(places, values, self.source(table)))

    def count_rows(self, table: AssetRecord) -> int:
        """Count a table's rows. Its sample then says how many it has."""
        [(total,)] = self.fetch(f"SELECT {self.count} FROM {self.source(table)}")
        self._counted[table.urn] = int(total)
        return int(total)

    def estimate_rows(self, table: AssetRecord) -> int | None:
        """Return the catalog's estimate, for a table that was sampled without a count."""
        return None

    def rows(self, query: str, parameters: object = None) -> list[Row]:
        """Run a catalog query, keying rows by lower-case names. Raises the driver's errors."""
        with self._cursor(query, parameters) as cursor:
            names = [column[0].lower() for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def rows_if_allowed(self, query: str) -> list[Row]:
        """Run a catalog query, giving no rows if it is denied or the server lacks the view."""
        try:
            return self.rows(query)
        except self.errors as error:
            if isinstance(explained := self.explain(error), RowsUnreadable):
                return []
            raise explained from None

    def fetch(self, query: str) -> list[Any]:
        """Run a query on a user's table. Raises what `explain` returns."""
        with self._explaining(), self._cursor(query) as cursor:
            return [tuple(row) for row in cursor.fetchall()]

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        values = self._values(table, columns)
        found = self.fetch(self.first_rows(values, self.source(table), rows + 1))
        if len(found) <= rows:
            return CountedSample(table.urn, tuple(columns), found, total=len(found))
        found = self.spread_rows(table, values, rows)
        counted = self._counted.pop(table.urn, None)
        total = counted or self.estimate_rows(table)
        return CountedSample(
            table.urn, tuple(columns), found, total=total, total_is_estimate=not counted
        )

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        with self._explaining(), self._cursor(self._all_rows(table, columns)) as cursor:
            yield from by_column(cursor.fetchmany)

    def one_row(self, table: AssetRecord, expressions: str) -> Rows:
        return self.fetch(self.first_rows([expressions], self.source(table), 2))

    def _values(self, table: AssetRecord, columns: Sequence[str]) -> list[str]:
        return [self.value(column) for column in _named(table, columns)]

    def _all_rows(self, table: AssetRecord, columns: Sequence[str]) -> str:
        values = map(self.whole_value, _named(table, columns))
        return f"SELECT {', '.join(values)} FROM {self.source(table)}"

    @contextmanager
    def _cursor(self, query: str, parameters: object = None) -> Iterator[Any]:
        with closing(self.connection.cursor()) as cursor:
            # Without parameters, no driver takes a % for a placeholder.
            cursor.execute(marked_as_ours(query), *(() if parameters is None else (parameters,)))
            yield cursor

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            raise self.explain(error) from None


def _named(table: AssetRecord, columns: Sequence[str]) -> list[ColumnRecord]:
    known = {column.name: column for column in table.columns or ()}
    return [known.get(name) or ColumnRecord(name) for name in columns]
