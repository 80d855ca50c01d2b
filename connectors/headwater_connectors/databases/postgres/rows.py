"""Reading values. Each table has a short transaction of its own, so that no lock outlives it."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import errors
from psycopg.rows import tuple_row

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.databases.postgres.snapshot import Snapshot
from headwater_connectors.kit.base import Sample, ScanError
from headwater_connectors.kit.relational.failures import (
    DENIED,
    GONE,
    LOCKED,
    RowsUnreadable,
    timed_out,
)
from headwater_connectors.kit.relational.positions import newest_share, rows_at, sample_positions
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_connectors.kit.relational.sampling import Batch, RowReader, Rows
from headwater_connectors.kit.relational.sql_text import literal, marked_as_ours, quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord
from headwater_graph.model.vocabulary import AssetKind

#: A table of up to this many pages for each wanted row is scanned whole.
_SMALL = 2
_LAST_PAGES = 16
#: The most rows that a page of 8 kB holds.
_ROWS_IN_A_PAGE = 291

_NUMBERS = frozenset({"int2", "int4", "int8", "float4", "float8", "numeric", "bool"})

_READING = {
    # Fail, rather than show some of the rows.
    "row_security": "off",
    # Either would change the order of a scan from one time to the next.
    "synchronize_seqscans": "off",
    "max_parallel_workers_per_gather": "0",
    "enable_indexonlyscan": "off",
}
_TABLE = """
    SELECT c.oid, c.relkind IN ('r', 'p', 'm', 'v'), c.relispopulated, row_security_active(c.oid),
        has_table_privilege(c.oid, 'SELECT')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = {schema} AND c.relname = {name}
"""
_READABLE_COLUMNS = """
    SELECT attname, CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname END
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped
        AND has_column_privilege(attrelid, attnum, 'SELECT')
"""
_PARTS = """
    WITH RECURSIVE part(id) AS (
        SELECT {oid}::oid UNION SELECT inhrelid FROM pg_inherits JOIN part ON inhparent = id
    )
    SELECT id, relkind = 'f', pg_relation_size(id) / current_setting('block_size')::int,
        CASE WHEN relkind = 'p' THEN 0 WHEN reltuples > 0 THEN reltuples::bigint
            ELSE pg_stat_get_live_tuples(id) END
    FROM part JOIN pg_class c ON c.oid = id ORDER BY id
"""


@dataclass(frozen=True, slots=True)
class _Table:
    name: str
    #: By readable column, the name of its type if that is built in.
    types: dict[str, str | None]
    #: By the id of the table, and of each partition under it, oldest first.
    pages: dict[int, int]
    #: A grant of single columns does not cover `ctid`.
    shows_places: bool
    estimated_rows: int

    @property
    def values(self) -> list[str]:
        """The SQL that reads each column for a sample."""
        return [_value(column, type_name) for column, type_name in self.types.items()]


class PostgresRows(RowReader):
    def __init__(self, snapshot: Snapshot, settings: ConnectorSettings) -> None:
        self._snapshot = snapshot
        self._settings = settings

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        with self._reading() as cursor:
            found = _describe(cursor, table, columns)
            some, counted = _some_rows(cursor, found, rows)
        total = found.estimated_rows if counted is None else counted
        return CountedSample(
            table.urn, tuple(found.types), some, total=total, total_is_estimate=counted is None
        )

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        # Arrow is slow to load, and a sample does not need it.
        from headwater_connectors.databases.postgres.copying import copied_batches

        # A table takes as long as it takes, and only the wait for its next rows is limited.
        unlimited = {"statement_timeout": "0"}
        with self._reading(_READING | unlimited | self._search_path(table)) as cursor:
            found = _describe(cursor, table, columns)
            if len(found.types) < len(columns):
                raise RowsUnreadable(GONE if found.shows_places else DENIED, maybe_one_column=True)
            values = ", ".join(_copied_value(*each) for each in found.types.items())
            query = marked_as_ours(f"SELECT {values} FROM {found.name} AS t")
            patience = self._settings.statement_timeout_seconds
            yield from copied_batches(
                cursor.connection, query, list(found.types.values()), patience
            )

    def one_row(self, table: AssetRecord, expressions: str) -> Rows:
        query = f"SELECT {expressions} FROM {quoted(*table.urn.segments[-2:])} LIMIT 2"
        with self._reading({"row_security": "off"} | self._search_path(table)) as cursor:
            # Streaming uses the protocol that takes one statement only.
            return list(cursor.stream(marked_as_ours(query).encode()))

    def _search_path(self, table: AssetRecord) -> dict[str, str]:
        """The functions that a view calls look names up as they run."""
        is_view = table.kind is AssetKind.VIEW
        return {"search_path": self._snapshot.server_search_path} if is_view else {}

    @contextmanager
    def _reading(self, values: Mapping[str, str] = _READING) -> Iterator[psycopg.Cursor[Any]]:
        try:
            with self._snapshot.new_transaction(**values) as connection:
                yield connection.cursor(row_factory=tuple_row)
        except psycopg.Error as error:
            raise self._explain(error) from None

    def _explain(self, error: psycopg.Error) -> ScanError:
        match error:
            case _ if self._snapshot.lost:
                return ScanError("The connection to PostgreSQL was lost.")
            case errors.LockNotAvailable():
                return RowsUnreadable(LOCKED)
            case errors.QueryCanceled():
                return timed_out(self._settings)
            case errors.InsufficientPrivilege():
                return RowsUnreadable(DENIED)
            case errors.UndefinedTable() | errors.UndefinedColumn():
                return RowsUnreadable(GONE)
        reason = f"PostgreSQL could not read it ({type(error).__name__})."
        return RowsUnreadable(reason, maybe_one_column=isinstance(error, errors.DataError))


def _fetch(cursor: psycopg.Cursor[Any], query: str) -> list[Any]:
    # As bytes, since the driver would encode a query to a SQL_ASCII database as ASCII.
    return cursor.execute(marked_as_ours(query).encode()).fetchall()


def _describe(cursor: psycopg.Cursor[Any], asset: AssetRecord, columns: Sequence[str]) -> _Table:
    schema, name = asset.urn.segments[-2:]
    found = _fetch(cursor, _TABLE.format(schema=literal(schema), name=literal(name)))
    if not found or not found[0][1]:
        raise RowsUnreadable(GONE)
    oid, _, populated, filtered, shows_places = found[0]
    if not populated:
        raise RowsUnreadable("It has not been refreshed, so it has no rows yet.", failed=False)
    types = dict(_fetch(cursor, _READABLE_COLUMNS.format(oid=oid)))
    readable = {column: types[column] for column in columns if column in types}
    if not readable:
        raise RowsUnreadable(GONE if shows_places else DENIED)
    if filtered:
        raise RowsUnreadable("Row-level security may hide rows from this account.")
    parts = _fetch(cursor, _PARTS.format(oid=oid))
    if any(foreign for _, foreign, *_ in parts):
        raise RowsUnreadable("One of its partitions is a foreign table.", failed=False)
    pages = {part: size for part, _, size, _ in parts if size}
    estimate = sum(rows for *_, rows in parts)
    return _Table(quoted(schema, name), readable, pages, shows_places, estimate)


def _value(column: str, type_name: str | None) -> str:
    whole = _whole_value(column, type_name)
    return whole if type_name in _NUMBERS else f"substr({whole}, 1, {MAX_TEXT_LENGTH})"


def _whole_value(column: str, type_name: str | None) -> str:
    name = quoted("t", column)
    if type_name in _NUMBERS or type_name in ("text", "varchar", "bytea"):
        return name
    # A cast could run a user's function, and the driver refuses some dates; concat only prints.
    return f"nullif(concat({name}), '')"


def _copied_value(column: str, type_name: str | None) -> str:
    whole = _whole_value(column, type_name)
    if type_name != "numeric":
        return whole
    # It arrives as text, in which a long identifier must not end in ".00".
    is_identifier = f"abs({whole}) >= 1e6 AND {whole} = trunc({whole})"
    return f"CASE WHEN {is_identifier} THEN trunc({whole}) ELSE {whole} END"


def _some_rows(cursor: psycopg.Cursor[Any], table: _Table, rows: int) -> tuple[Rows, int | None]:
    """Returns a sample, and how many rows the table has if they were counted."""
    if sum(table.pages.values()) > _SMALL * rows:
        found = _from_some_pages(cursor, table, rows)
        # Otherwise most of its pages hold only deleted rows.
        if len(found) >= rows / 2:
            return found, None
    return _thinned(cursor, table.values, f"{table.name} AS t", rows, newest_share(rows))


def _from_some_pages(cursor: psycopg.Cursor[Any], table: _Table, rows: int) -> Rows:
    values = table.values
    percent = 100 * rows / sum(table.pages.values())
    source = f"{table.name} AS t TABLESAMPLE SYSTEM ({percent:.12f}) REPEATABLE (0)"
    if not table.shows_places:
        return _thinned(cursor, values, source, rows, 0)[0]
    part, pages = list(table.pages.items())[-1]
    first = max(0, pages - _LAST_PAGES)
    # A list of places, since a range of them is a full scan before PostgreSQL 14.
    last_pages = f"""ARRAY(
        SELECT format('(%s,%s)', page, line)::tid
        FROM generate_series({first}, {pages - 1}) page, generate_series(1, {_ROWS_IN_A_PAGE}) line
    )"""
    newest = _fetch(
        cursor,
        f"SELECT {', '.join(values)} FROM {table.name} AS t WHERE t.tableoid = {part}::oid"
        f" AND t.ctid = ANY({last_pages}) ORDER BY t.ctid DESC LIMIT {newest_share(rows)}",
    )
    source += f" WHERE NOT (t.tableoid = {part}::oid AND t.ctid >= '({first},0)')"
    return _thinned(cursor, values, source, rows - len(newest), 0)[0] + newest[::-1]


def _thinned(
    cursor: psycopg.Cursor[Any], values: Sequence[str], source: str, rows: int, newest: int
) -> tuple[Rows, int]:
    [(total,)] = _fetch(cursor, f"SELECT count(*) FROM {source}")
    return _fetch(cursor, rows_at(sample_positions(total, rows, newest), values, source)), total
