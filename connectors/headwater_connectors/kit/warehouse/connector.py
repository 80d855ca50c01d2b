"""The base of connectors for warehouses, which bill each query and keep a history of them."""

from abc import abstractmethod
from collections.abc import Generator, Sequence

from headwater_connectors.kit.base import Sample
from headwater_connectors.kit.relational.dbapi import DbApiSession
from headwater_connectors.kit.relational.failures import RowsUnreadable
from headwater_connectors.kit.relational.positions import sample_positions
from headwater_connectors.kit.relational.sampling import Batch, Rows
from headwater_connectors.kit.relational.server_connector import ServerConnector
from headwater_graph.model.records import AssetRecord
from headwater_graph.model.vocabulary import Method

EXTERNAL_TABLE = "external table"

_NEVER_READ = {
    EXTERNAL_TABLE: "External tables are not read: scan their files.",
    "stream": "Streams are not read: their labels come from lineage.",
}


class WarehouseConnector(ServerConnector):
    ceiling = Method.LOG_OBSERVED
    billed = True


class WarehouseSession(DbApiSession):
    @abstractmethod
    def drawn_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        """Draw somewhat more than `rows` from all over the table, the same ones each time."""

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        refuse_to_read(table)
        return super().some_rows(table, columns, rows)

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        refuse_to_read(table)
        return super().every_row(table, columns)

    def spread_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        # A warehouse returns rows in any order.
        drawn = sorted(self.drawn_rows(table, values, rows), key=repr)
        return [drawn[place] for place in sample_positions(len(drawn), rows, 0)]

    def percent_for(self, table: AssetRecord, rows: int) -> str:
        """Work out a share of the table that is all but sure to hold so many rows."""
        total = self.count_rows(table)
        return f"{min(100, 100 * (2 * rows + 20) / max(total, 1)):.12f}"


def refuse_to_read(table: AssetRecord) -> None:
    if reason := _NEVER_READ.get(table.native_type or ""):
        raise RowsUnreadable(reason, failed=False)
