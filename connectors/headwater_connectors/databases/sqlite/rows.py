"""Reading values. Each table has a transaction of its own, so that a writer waits for one only."""

import sqlite3
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.kit.base import Sample
from headwater_connectors.kit.batching import by_column
from headwater_connectors.kit.relational.failures import GONE, LOCKED, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.positions import newest_share, rows_at, sample_positions
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_connectors.kit.relational.sampling import Batch, RowReader, Rows
from headwater_connectors.kit.relational.sql_text import quoted, with_backticks
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord

_STEPS_BETWEEN_CHECKS = 10_000


class SqliteRows(RowReader):
    def __init__(self, connection: sqlite3.Connection, settings: ConnectorSettings) -> None:
        self._connection = connection
        self._settings = settings
        connection.row_factory = None
        connection.rollback()

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        source, values = _source(table), [_value(column) for column in columns]
        with self._reading():
            [(total,)] = self._fetch(f"SELECT count(*) FROM {source}")
            if total <= rows:
                found = self._fetch(f"SELECT {', '.join(values)} FROM {source}")
            elif rowid := self._rowid(table):
                ids = ", ".join(map(str, self._some_ids(source, rowid, rows)))
                query = f"SELECT {', '.join(values)} FROM {source} WHERE {rowid} IN ({ids})"
                found = self._fetch(f"{query} ORDER BY {rowid}")
            else:
                found = self._by_scanning(source, values, rows)
        return CountedSample(table.urn, tuple(columns), found, total=total)

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        values = ", ".join(quoted("t", column) for column in columns)
        with self._reading():
            cursor = self._connection.execute(f"SELECT {values} FROM {_source(table)}")
            for batch in by_column(cursor.fetchmany):
                yield batch
                self._start_clock()

    def one_row(self, table: AssetRecord, expressions: str) -> Rows:
        # SQLite takes an unknown name in double quotes for a string, and would count that.
        source = quoted("main", table.name or table.urn.name)
        with self._reading():
            return self._fetch(f"SELECT {with_backticks(expressions)} FROM {source}")

    def _rowid(self, table: AssetRecord) -> str | None:
        """None for a table WITHOUT ROWID, or one whose columns have taken all of its names."""
        taken = {column.name.lower() for column in table.columns or ()}
        for name in ("rowid", "_rowid_", "oid"):
            if name not in taken:
                try:
                    self._fetch(f"SELECT t.{name} FROM {_source(table)} LIMIT 0")
                except sqlite3.OperationalError:
                    return None
                return f"t.{name}"
        return None

    def _some_ids(self, source: str, rowid: str, rows: int) -> set[int]:
        ids = f"SELECT {rowid} FROM {source}"
        [(first,)] = self._fetch(f"{ids} ORDER BY 1 LIMIT 1")
        newest = [n for (n,) in self._fetch(f"{ids} ORDER BY 1 DESC LIMIT {newest_share(rows)}")]
        found = set(newest)
        for place in sample_positions(newest[-1] - first, rows - len(newest), 0):
            found.add(
                self._fetch(f"{ids} WHERE {rowid} >= ? ORDER BY 1 LIMIT 1", first + place)[0][0]
            )
        if len(found) >= 0.9 * rows:
            return found
        # The ids are bunched, so that many probes met the same row.
        return {row[0] for row in self._by_scanning(source, [rowid], rows)}

    def _by_scanning(self, source: str, values: Sequence[str], rows: int) -> list[Any]:
        [(total,)] = self._fetch(f"SELECT count(*) FROM {source}")
        return self._fetch(
            rows_at(sample_positions(total, rows, newest_share(rows)), values, source)
        )

    def _fetch(self, query: str, *parameters: object) -> list[Any]:
        return self._connection.execute(query, parameters).fetchall()

    def _start_clock(self) -> None:
        deadline = time.monotonic() + self._settings.statement_timeout_seconds
        self._connection.set_progress_handler(
            lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            self._connection.execute("BEGIN")
            self._start_clock()
            yield
        except sqlite3.Error as error:
            raise self._explain(error) from None
        finally:
            self._connection.set_progress_handler(None, 0)
            self._connection.rollback()

    def _explain(self, error: sqlite3.Error) -> RowsUnreadable:
        code = getattr(error, "sqlite_errorname", type(error).__name__)
        if code == "SQLITE_INTERRUPT":
            return timed_out(self._settings)
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return RowsUnreadable(LOCKED)
        if str(error).startswith("no such table"):
            return RowsUnreadable(GONE)
        return RowsUnreadable(f"SQLite could not read it ({code}).", maybe_one_column=True)


def _source(table: AssetRecord) -> str:
    # An index would give the rows in its own order, and only for some choices of columns.
    return f"{quoted('main', table.name or table.urn.name)} AS t NOT INDEXED"


def _value(column: str) -> str:
    # Qualified, since SQLite takes a lone unknown name for a string.
    name = quoted("t", column)
    cut = f"substr({name}, 1, {MAX_TEXT_LENGTH})"
    # A short text is not given to substr, which would end it at a zero byte.
    return f"CASE WHEN length({name}) > {MAX_TEXT_LENGTH} THEN {cut} ELSE {name} END"
