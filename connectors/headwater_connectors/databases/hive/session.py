"""Reads the catalog and the rows through one connection."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.databases.hive import errors
from headwater_connectors.databases.hive.catalog import read_catalog
from headwater_connectors.kit.base import Sample, ScanError
from headwater_connectors.kit.relational.dbapi import DbApiSession
from headwater_connectors.kit.relational.failures import DENIED, GONE, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_connectors.kit.relational.sql_text import backticked
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record
from headwater_graph.model.urn import Urn

_LONG = re.compile(r"string|varchar|binary")


class HiveSession(DbApiSession):
    errors = errors.ALL
    quote = staticmethod(backticked)

    def __init__(
        self, connection: Any, system: Urn, database: str, settings: ConnectorSettings
    ) -> None:
        super().__init__(connection, settings)
        self._system = system
        self._database = database

    def catalog(self) -> Iterator[Record]:
        return read_catalog(self, self._system, self._database)

    def value(self, column: ColumnRecord) -> str:
        """Select a column. An array, a map or a struct comes whole: Hive cannot cast it."""
        name = backticked(column.name)
        is_long = _LONG.match(column.data_type or "")
        return f"SUBSTR({name}, 1, {MAX_TEXT_LENGTH})" if is_long else name

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        """Read the first rows, since any other choice would start a job on the cluster."""
        query = self.first_rows(self._values(table, columns), self.source(table), rows)
        found = self.fetch(query)
        total = len(found) if len(found) < rows else None
        return CountedSample(table.urn, tuple(columns), found, total=total)

    def explain(self, error: Exception) -> ScanError:
        if isinstance(error, errors.TookTooLong):
            return timed_out(self.settings)
        if isinstance(error, errors.BROKEN):
            return ScanError("The connection to Hive was lost.")
        if errors.DENIED.search(str(error)):
            return RowsUnreadable(DENIED, maybe_one_column=True)
        if errors.NO_SUCH_COLUMN.search(str(error)):
            return RowsUnreadable(GONE, maybe_one_column=True)
        return RowsUnreadable(GONE if errors.GONE.search(str(error)) else "Hive could not read it.")
