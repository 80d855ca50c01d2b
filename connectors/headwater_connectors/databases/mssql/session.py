"""Reads the catalog and the rows through one connection."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pymssql

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.databases.mssql import codes, queries
from headwater_connectors.databases.mssql.catalog import read_catalog
from headwater_connectors.databases.mssql.names import bracketed
from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.relational.block_sampling import BlockSamplingSession
from headwater_connectors.kit.relational.failures import (
    DENIED,
    GONE,
    LOCKED,
    RowsUnreadable,
    timed_out,
)
from headwater_connectors.kit.relational.policies import Policies
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record
from headwater_graph.model.urn import Urn

_SMALL = re.compile(r"(tiny|small|big)?int$|bit$|decimal|numeric|float|real|\w*(money|date|time)")
_BYTES = re.compile(r"(var)?binary|image")


class SqlServerSession(BlockSamplingSession):
    errors = (pymssql.Error,)
    quote = staticmethod(bracketed)
    count = "COUNT_BIG(*)"

    def __init__(self, connection: Any, system: Urn, settings: ConnectorSettings) -> None:
        super().__init__(connection, settings)
        self._system = system

    def catalog(self) -> Iterator[Record]:
        return read_catalog(self, self._system)

    def source(self, table: AssetRecord) -> str:
        schema = table.urn.segments[-2]
        return bracketed(self._schemas.get(schema, schema), table.name or table.urn.name)

    @cached_property
    def _schemas(self) -> dict[str, str]:
        """A URN is in lower case, which a case-sensitive collation would not find."""
        return {row["name"].lower(): row["name"] for row in self.rows(queries.SCHEMAS)}

    @cached_property
    def all_policies(self) -> Policies:
        return Policies(
            ((row["schema_name"], row["table_name"]), row["column_name"])
            for query in (queries.MASKED_COLUMNS, queries.FILTERED_TABLES)
            for row in self.rows_if_allowed(query)
        )

    def first_rows(self, values: Sequence[str], source: str, rows: int) -> str:
        return f"SELECT TOP ({rows}) {', '.join(values)} FROM {source}"

    def blocks(self, percent: str) -> str:
        return f"TABLESAMPLE SYSTEM ({percent} PERCENT) REPEATABLE (1)"

    def value(self, column: ColumnRecord) -> str:
        whole = self.whole_value(column)
        is_small = _SMALL.match(column.data_type or "")
        return whole if is_small else f"SUBSTRING({whole}, 1, {MAX_TEXT_LENGTH})"

    def whole_value(self, column: ColumnRecord) -> str:
        name, data_type = bracketed(column.name), column.data_type or ""
        is_plain = _SMALL.match(data_type) or _BYTES.match(data_type)
        return name if is_plain else f"CONVERT(nvarchar(max), {name})"

    def is_cut(self, value: str | bytes) -> bool:
        """SQL Server counts an emoji as two characters."""
        if isinstance(value, str):
            return len(value.encode("utf-16-le", "replace")) >= 2 * MAX_TEXT_LENGTH
        return super().is_cut(value)

    def explain(self, error: Exception) -> ScanError:
        code = codes.code_of(error)
        if code == codes.TIMED_OUT:
            return timed_out(self.settings)
        if code in codes.LOST:
            return ScanError("The connection to SQL Server was lost.")
        if code in codes.LOCKED:
            return RowsUnreadable(LOCKED)
        if code in (*codes.DENIED, codes.COLUMN_DENIED):
            return RowsUnreadable(DENIED, maybe_one_column=code == codes.COLUMN_DENIED)
        if code in (codes.NO_SUCH_OBJECT, codes.NO_SUCH_COLUMN):
            return RowsUnreadable(GONE, maybe_one_column=code == codes.NO_SUCH_COLUMN)
        reason = f"SQL Server could not read it (error {code})."
        return RowsUnreadable(reason, maybe_one_column=True)
