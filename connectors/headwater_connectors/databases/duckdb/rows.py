"""Reading values. Functions are qualified, since a macro in the file could take their names."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from threading import Timer
from typing import Any

import duckdb

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.kit.base import Sample
from headwater_connectors.kit.batching import by_column
from headwater_connectors.kit.relational.failures import GONE, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.positions import newest_share, rows_at, sample_positions
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_connectors.kit.relational.sampling import Batch, RowReader, Rows
from headwater_connectors.kit.relational.sql_text import quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord

#: Above this many rows a table is read in short runs: DuckDB decodes 2,048 rows to get at one.
_LARGE = 200_000
_RUNS = 100
_NUMBER = re.compile(
    r"BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)"
)


class DuckDbRows(RowReader):
    def __init__(self, connection: duckdb.DuckDBPyConnection, settings: ConnectorSettings) -> None:
        self._connection = connection
        self._settings = settings

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        values = [_value(table, column) for column in columns]
        has_rowid = all(column.name.lower() != "rowid" for column in table.columns or ())
        with self._reading():
            source = self._source(table)
            [(total,)] = self._fetch(f"SELECT system.main.count_star() FROM {source}")
            found = self._runs(source, values, rows) if has_rowid and total > _LARGE else []
            # Runs come back short where many rows were deleted.
            if len(found) < rows / 2:
                found = self._fetch(
                    rows_at(sample_positions(total, rows, newest_share(rows)), values, source)
                )
        return CountedSample(table.urn, tuple(columns), found, total=total)

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        values = ", ".join(_whole_value(table, column) for column in columns)
        with self._reading():
            self._connection.execute(f"SELECT {values} FROM {self._source(table)}")
        batches = by_column(self._connection.fetchmany)
        while True:
            with self._reading():
                batch = next(batches, None)
            if batch is None:
                return
            yield batch

    def one_row(self, table: AssetRecord, expressions: str) -> Rows:
        with self._reading():
            return self._fetch(f"SELECT {expressions} FROM {self._source(table)}")

    def _runs(self, source: str, values: Sequence[str], rows: int) -> Rows:
        [(last,)] = self._fetch(f"SELECT system.main.max(t.rowid) FROM {source}")
        length = -(-rows // _RUNS)
        runs = rows // length
        blocks = (last + 1) // length
        found: Rows = []
        for block in sample_positions(blocks, runs, newest_share(runs)):
            # Counted from the end, so that the last run ends at the last row.
            start = last + 1 - (blocks - block) * length
            found += self._fetch(
                f"SELECT {', '.join(values)} FROM {source}"
                f" WHERE t.rowid >= {start} AND t.rowid < {start + length}"
            )
        return found

    def _source(self, table: AssetRecord) -> str:
        [(database,)] = self._fetch("SELECT system.main.current_database()")
        schemas = table.urn.segments[1:-1]
        return f"{quoted(database, *schemas, table.name or table.urn.name)} AS t"

    def _fetch(self, query: str) -> list[Any]:
        return self._connection.execute(query).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        clock = Timer(self._settings.statement_timeout_seconds, self._connection.interrupt)
        clock.start()
        try:
            yield
        except duckdb.InterruptException:
            raise timed_out(self._settings) from None
        except duckdb.CatalogException:
            raise RowsUnreadable(GONE, maybe_one_column=True) from None
        except duckdb.PermissionException:
            raise RowsUnreadable("It reads other files, which are not opened.") from None
        except duckdb.Error as error:
            reason = f"DuckDB could not read it ({type(error).__name__})."
            raise RowsUnreadable(reason, maybe_one_column=True) from None
        finally:
            clock.cancel()


def _value(table: AssetRecord, column: str) -> str:
    whole, data_type = _whole_value(table, column), _type(table, column)
    if _NUMBER.fullmatch(data_type):
        return whole
    cut = "array_slice" if data_type == "BLOB" else "substr"
    return f"system.main.{cut}({whole}, 1, {MAX_TEXT_LENGTH})"


def _whole_value(table: AssetRecord, column: str) -> str:
    name, data_type = quoted("t", column), _type(table, column)
    is_plain = data_type == "BLOB" or _NUMBER.fullmatch(data_type)
    return name if is_plain else f"CAST({name} AS VARCHAR)"


def _type(table: AssetRecord, column: str) -> str:
    return next((each.data_type for each in table.columns or () if each.name == column), "") or ""
