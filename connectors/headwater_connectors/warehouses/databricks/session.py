"""Reads the catalog, the lineage and the rows of one workspace."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.kit.base import ScanError, Target
from headwater_connectors.kit.hosted.client import ServiceError
from headwater_connectors.kit.relational.failures import DENIED, GONE, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.policies import Policies, Policy
from headwater_connectors.kit.relational.sampling import Rows
from headwater_connectors.kit.relational.sql_text import backticked
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.warehouse.connector import WarehouseSession
from headwater_connectors.kit.warehouse.rest import (
    QueryTimedOut,
    RestConnection,
    expecting_replies_of,
)
from headwater_connectors.warehouses.databricks.catalog import UnityCatalog
from headwater_connectors.warehouses.databricks.lineage import read_lineage
from headwater_connectors.warehouses.databricks.workspace import (
    ResultCut,
    StatementFailed,
    Workspace,
)
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record

_NUMBERS = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
_NESTED = ("struct", "array", "map", "variant")
_REASONS = {
    "INSUFFICIENT_PERMISSIONS": DENIED,
    "TABLE_OR_VIEW_NOT_FOUND": GONE,
    "UNRESOLVED_COLUMN": GONE,
}


@contextmanager
def open_session(target: Target, settings: ConnectorSettings) -> Iterator["DatabricksSession"]:
    workspace = Workspace(target, settings)
    with workspace.client, expecting_replies_of("Databricks"):
        yield DatabricksSession(workspace, settings)


class DatabricksSession(WarehouseSession):
    errors = (ServiceError,)
    quote = staticmethod(backticked)

    def __init__(self, workspace: Workspace, settings: ConnectorSettings) -> None:
        super().__init__(RestConnection(workspace.run), settings)
        self._workspace = workspace
        self._unity = UnityCatalog(workspace)
        self._policies: dict[tuple[str, ...], Policies] = {}

    def catalog(self) -> Iterator[Record]:
        return self._unity.records()

    def history(self, watermark: str | None) -> Iterator[Record]:
        return read_lineage(self._workspace, self._unity, watermark)

    def policies(self, table: AssetRecord) -> Policies:
        schema = table.urn.segments[-3:-1]
        if schema not in self._policies:
            with self._explaining():
                self._policies[schema] = Policies(self._policies_in(*schema))
        return self._policies[schema]

    def _policies_in(self, catalog: str, schema: str) -> Iterator[Policy]:
        for table in self._workspace.listed("tables", catalog_name=catalog, schema_name=schema):
            name = (catalog, schema, table["name"])
            if table.get("row_filter"):
                yield name, None
            yield from ((name, c["name"]) for c in table.get("columns", ()) if c.get("mask"))

    def value(self, column: ColumnRecord) -> str:
        whole = self.whole_value(column)
        return whole if whole == backticked(column.name) else f"LEFT({whole}, {MAX_TEXT_LENGTH})"

    def whole_value(self, column: ColumnRecord) -> str:
        name, data_type = backticked(column.name), (column.data_type or "").lower()
        if data_type.partition("(")[0] in _NUMBERS:
            return name
        return f"to_json({name})" if data_type.startswith(_NESTED) else f"CAST({name} AS STRING)"

    def drawn_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        sample = f"TABLESAMPLE ({self.percent_for(table, rows)} PERCENT) REPEATABLE (0)"
        return self.fetch(f"SELECT {', '.join(values)} FROM {self.source(table)} {sample}")

    def explain(self, error: Exception) -> ScanError:
        if isinstance(error, QueryTimedOut):
            return timed_out(self.settings)
        if isinstance(error, ResultCut):
            return RowsUnreadable(str(error))
        if isinstance(error, StatementFailed):
            otherwise = f"Databricks could not read it ({error.error_class})."
            return RowsUnreadable(_REASONS.get(error.error_class, otherwise))
        return ScanError(str(error))
