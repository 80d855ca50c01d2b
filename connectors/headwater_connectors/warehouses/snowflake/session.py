"""Reads the catalog, the history and the rows through one connection."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.relational.failures import GONE, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.policies import Policies
from headwater_connectors.kit.relational.sampling import Rows
from headwater_connectors.kit.relational.sql_text import quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.warehouse.connector import WarehouseSession
from headwater_connectors.warehouses.snowflake import failures
from headwater_connectors.warehouses.snowflake.account import Account
from headwater_connectors.warehouses.snowflake.catalog import read_catalog
from headwater_connectors.warehouses.snowflake.history import read_history
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record
from headwater_graph.model.urn import Urn

_AS_THEY_ARE = ("NUMBER", "FLOAT", "BOOLEAN", "DATE", "VECTOR", "FILE", "MAP")
_SHAPES = ("GEOGRAPHY", "GEOMETRY")
#: The function of the same name shows only what the role owns or may apply.
_POLICIES = """
    SELECT ref_database_name, ref_schema_name, ref_entity_name, ref_column_name
    FROM snowflake.account_usage.policy_references
    WHERE policy_kind IN ('MASKING_POLICY', 'ROW_ACCESS_POLICY')
"""


class SnowflakeSession(WarehouseSession):
    errors = (failures.DriverError,)

    def __init__(
        self, connection: Any, system: Urn, database: str | None, settings: ConnectorSettings
    ) -> None:
        super().__init__(connection, settings)
        self._account = Account(self, system, database)

    def catalog(self) -> Iterator[Record]:
        return read_catalog(self._account)

    def history(self, watermark: str | None) -> Iterator[Record]:
        return read_history(self._account, watermark)

    @cached_property
    def all_policies(self) -> Policies:
        rows = (list(row.values()) for row in self.rows_if_allowed(_POLICIES))
        return Policies((table, column) for *table, column in rows)

    def value(self, column: ColumnRecord) -> str:
        whole = self.whole_value(column)
        return whole if column.data_type in _AS_THEY_ARE else f"LEFT({whole}, {MAX_TEXT_LENGTH})"

    def whole_value(self, column: ColumnRecord) -> str:
        name = quoted(column.name)
        if column.data_type in (*_AS_THEY_ARE, "BINARY"):
            return name
        return f"ST_ASWKT({name})" if column.data_type in _SHAPES else f"{name}::VARCHAR"

    def drawn_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        # Only a plain table takes a seed.
        seed = " SEED (0)" if table.native_type == "table" else ""
        sample = f"SAMPLE BERNOULLI ({self.percent_for(table, rows)}){seed}"
        return self.fetch(f"SELECT {', '.join(values)} FROM {self.source(table)} {sample}")

    def explain(self, error: Exception) -> ScanError:
        code = failures.code_of(error)
        if code == failures.NO_WAREHOUSE:
            return ScanError(f"Snowflake cannot read rows: {failures.message_of(error)}.")
        if not failures.is_query_error(error):
            return ScanError("The connection to Snowflake was lost.")
        if code in failures.TIMED_OUT:
            return timed_out(self.settings)
        if failures.is_denied(error):
            return RowsUnreadable("It is gone, or this role may not read it.")
        if code == failures.NO_SUCH_COLUMN:
            return RowsUnreadable(GONE)
        return RowsUnreadable(f"Snowflake could not read it (error {code}).")
