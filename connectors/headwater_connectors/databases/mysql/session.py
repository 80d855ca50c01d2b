"""Reads the catalog and the rows through one connection."""

import re
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import pymysql

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.databases.mysql import codes
from headwater_connectors.databases.mysql.catalog import read_catalog
from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.batching import by_column
from headwater_connectors.kit.relational.dbapi import DbApiSession
from headwater_connectors.kit.relational.failures import (
    DENIED,
    GONE,
    LOCKED,
    RowsUnreadable,
    timed_out,
)
from headwater_connectors.kit.relational.positions import newest_share, sample_positions
from headwater_connectors.kit.relational.sampling import Batch, Rows
from headwater_connectors.kit.relational.sql_text import backticked, marked_as_ours
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record
from headwater_graph.model.urn import Urn

_RUNS = 100
_INTEGER = re.compile(r"(tiny|small|medium|big)?int\b")
_NUMBER = re.compile(rf"{_INTEGER.pattern}|decimal|float|double")
_BYTES = re.compile(r"\w*(binary|blob)\b|bit\b|geom|(multi)?(point|linestring|polygon)|vector")


def time_limit(connection: Any, seconds: float) -> str:
    """Write the setting that limits a statement's time. Zero is no limit."""
    if "mariadb" in connection.get_server_info().lower():
        return f"max_statement_time = {seconds:f}"
    return f"max_execution_time = {round(seconds * 1000)}"


class MySqlSession(DbApiSession):
    errors = (pymysql.Error,)
    quote = staticmethod(backticked)

    def __init__(self, connection: Any, system: Urn, settings: ConnectorSettings) -> None:
        super().__init__(connection, settings)
        self._system = system

    def catalog(self) -> Iterator[Record]:
        return read_catalog(self, self._system)

    def value(self, column: ColumnRecord) -> str:
        whole = self.whole_value(column)
        is_number = _NUMBER.match(column.data_type or "")
        return whole if is_number else f"LEFT({whole}, {MAX_TEXT_LENGTH})"

    def whole_value(self, column: ColumnRecord) -> str:
        name, data_type = backticked(column.name), column.data_type or ""
        if _NUMBER.match(data_type):
            return name
        return f"CAST({name} AS {'BINARY' if _BYTES.match(data_type) else 'CHAR'})"

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        """Stream for as long as it takes. The connection still fails if the server is silent."""
        with self._explaining():
            cursor = self.connection.cursor()
            cursor.execute(f"SET SESSION {time_limit(self.connection, 0)}")
            cursor.execute(marked_as_ours(self._all_rows(table, columns)))
            try:
                yield from by_column(cursor.fetchmany)
            except GeneratorExit:
                # Closing the cursor would first read all the rows that are left.
                cursor._result.unbuffered_active = False
                raise

    def estimate_rows(self, table: AssetRecord) -> int | None:
        query = (
            "SELECT table_rows FROM information_schema.tables"
            " WHERE table_schema = %s AND table_name = %s"
        )
        with self._explaining():
            found = self.rows(query, (table.urn.segments[-2], table.name or table.urn.name))
        return found[0]["table_rows"] if found else None

    def explain(self, error: Exception) -> ScanError:
        code = codes.code_of(error)
        if not self.connection.open:
            return ScanError("The connection to MySQL was lost.")
        if code in codes.TIMED_OUT:
            return timed_out(self.settings)
        if code == codes.LOCKED:
            return RowsUnreadable(LOCKED)
        if code in codes.DENIED:
            return RowsUnreadable(DENIED, maybe_one_column=code == 1143)
        if code in codes.GONE or code == codes.NO_SUCH_COLUMN:
            return RowsUnreadable(GONE, maybe_one_column=code == codes.NO_SUCH_COLUMN)
        return RowsUnreadable(f"MySQL could not read it (error {code}).", maybe_one_column=True)

    def spread_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        key = self._integer_key(table)
        found = self._runs(self.source(table), key, values, rows) if key else []
        # Runs overlap where the keys are bunched.
        return found if len(found) >= 0.9 * rows else self._by_scanning(table, values, rows)

    def _integer_key(self, table: AssetRecord) -> str | None:
        try:
            keys = self.rows(f"SHOW KEYS FROM {self.source(table)} WHERE Key_name = 'PRIMARY'")
        except pymysql.Error:
            return None
        types = {column.name: column.data_type or "" for column in table.columns or ()}
        name = keys[0]["column_name"] if len(keys) == 1 else ""
        return backticked(name) if _INTEGER.match(types.get(name, "")) else None

    def _runs(self, source: str, key: str, values: Sequence[str], rows: int) -> Rows:
        select = f"SELECT {key}, {', '.join(values)} FROM {source}"
        newest = self.fetch(f"{select} ORDER BY {key} DESC LIMIT {newest_share(rows)}")
        [(first,)] = self.fetch(f"SELECT min({key}) FROM {source}")
        if not newest or first is None:
            return []
        end, length = newest[-1][0], -(-rows // _RUNS)
        found = {row[0]: row[1:] for row in newest}
        for block in sample_positions((end - first) // length, (rows - len(newest)) // length, 0):
            between = f"{key} >= {first + block * length} AND {key} < {end}"
            run = self.fetch(f"{select} WHERE {between} ORDER BY {key} LIMIT {length}")
            found |= {row[0]: row[1:] for row in run}
        return [found[place] for place in sorted(found)]

    def _by_scanning(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        """Numbering the rows would make the server copy the table."""
        source = self.source(table)
        total = self.count_rows(table)
        last = min(newest_share(rows), total)
        select = f"SELECT {', '.join(values)} FROM {source} USE INDEX ()"
        newest = self.fetch(f"{select} LIMIT {total - last}, {last}")
        drawn = self.fetch(f"{select} WHERE RAND(0) < {2 * rows / max(total, 1):.12f}")
        taken = set(newest)
        older = [row for row in drawn if row not in taken] or drawn
        return [older[place] for place in sample_positions(len(older), rows - last, 0)] + newest
