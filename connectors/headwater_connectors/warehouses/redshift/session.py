"""Connects, and reads the catalog, the history and the rows."""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import Any

import psycopg
from psycopg import errors

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.kit.base import ScanError, Target
from headwater_connectors.kit.batching import by_column, take
from headwater_connectors.kit.relational.database import Database
from headwater_connectors.kit.relational.failures import DENIED, GONE, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.policies import Policies
from headwater_connectors.kit.relational.sampling import Batch, Rows
from headwater_connectors.kit.relational.server_address import ServerAddress
from headwater_connectors.kit.relational.sql_text import marked_as_ours, quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.warehouse.connector import WarehouseSession, refuse_to_read
from headwater_connectors.kit.wording import first_line
from headwater_connectors.warehouses.redshift.catalog import read_catalog
from headwater_connectors.warehouses.redshift.history import read_history
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record
from headwater_graph.model.urn import Urn

_EXAMPLE = "redshift://user@host:5439/database"
_PARAMETERS = ("sslmode", "sslrootcert")
_TEXT = re.compile(r"char|text|super")
#: Only superusers and sys:secadmin see these. They are also exempt from row-level security.
_MASKS = "SELECT schema_name, table_name, output_columns FROM svv_attached_masking_policy"


@contextmanager
def open_session(target: Target, settings: ConnectorSettings) -> Iterator["RedshiftSession"]:
    address = ServerAddress.parse(target.address, _EXAMPLE, _PARAMETERS)
    if not address.path:
        raise ScanError(f"The address names no database. It should look like {_EXAMPLE}.")
    with closing(_connect(address, target.password, settings)) as connection:
        try:
            limit = max(round(settings.statement_timeout_seconds * 1000), 1)
            connection.execute(f"SET statement_timeout TO {limit}")
            # So that the server spells out every schema in a definition.
            connection.execute("SET search_path TO pg_catalog")
            yield RedshiftSession(connection, address.system.child(address.path[0]), settings)
        except psycopg.Error as error:
            raise ScanError(f"Redshift's catalog could not be read: {first_line(error)}.") from None


def _connect(address: ServerAddress, password: str | None, settings: ConnectorSettings) -> Any:
    options: dict[str, Any] = {"sslmode": "prefer" if address.system.is_local else "require"}
    options |= address.parameters
    try:
        return psycopg.connect(
            host=address.host,
            port=address.port,
            dbname=address.path[0],
            user=address.user,
            password=password,
            connect_timeout=settings.connect_timeout_seconds,
            application_name="headwater",
            # Redshift calls its own UNICODE, a name that the driver may not know.
            client_encoding="utf8",
            autocommit=True,
            prepare_threshold=None,
            **options,
        )
    except psycopg.Error as error:
        cause = first_line(error).rpartition("failed: ")[2].removeprefix("FATAL:").strip()
    # Raised out here to have no context: the driver's frames hold the password.
    raise ScanError(f"Cannot connect to Redshift at {address.place}: {cause}.")


class RedshiftSession(WarehouseSession):
    errors = (psycopg.Error,)

    def __init__(self, connection: Any, database: Urn, settings: ConnectorSettings) -> None:
        super().__init__(connection, settings)
        self._database = database

    def catalog(self) -> Iterator[Record]:
        return read_catalog(self, Database(self._database))

    def history(self, watermark: str | None) -> Iterator[Record]:
        return read_history(self, self._database, watermark)

    def source(self, table: AssetRecord) -> str:
        return quoted(table.urn.segments[1], table.name or table.urn.name)

    @cached_property
    def all_policies(self) -> Policies:
        return Policies(
            # A path into a SUPER column starts with the column's name.
            ((row["schema_name"], row["table_name"]), column.partition(".")[0])
            for row in self.rows_if_allowed(_MASKS)
            for column in json.loads(row["output_columns"])
        )

    def value(self, column: ColumnRecord) -> str:
        whole = self.whole_value(column)
        return f"LEFT({whole}, {MAX_TEXT_LENGTH})" if _TEXT.match(column.data_type or "") else whole

    def whole_value(self, column: ColumnRecord) -> str:
        name = quoted(column.name)
        return f"JSON_SERIALIZE({name})" if column.data_type == "super" else name

    def drawn_rows(self, table: AssetRecord, values: Sequence[str], rows: int) -> Rows:
        drawn = f"RANDOM() * 100 < {self.percent_for(table, rows)}"
        with self._explaining():
            self.connection.execute("SET SEED TO 0.25")
        return self.fetch(f"SELECT {', '.join(values)} FROM {self.source(table)} WHERE {drawn}")

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        """Stream the rows, which the driver's usual cursor would hold whole in memory."""
        refuse_to_read(table)
        streamed = self.connection.cursor().stream(marked_as_ours(self._all_rows(table, columns)))
        with self._explaining(), closing(streamed) as rows:
            yield from by_column(partial(take, rows))

    def explain(self, error: Exception) -> ScanError:
        if self.connection.closed:
            return ScanError("The connection to Redshift was lost.")
        if isinstance(error, errors.QueryCanceled):
            return timed_out(self.settings)
        if isinstance(error, errors.InsufficientPrivilege):
            return RowsUnreadable(DENIED)
        if isinstance(error, errors.UndefinedTable | errors.UndefinedColumn):
            return RowsUnreadable(GONE)
        return RowsUnreadable(f"Redshift could not read it ({getattr(error, 'sqlstate', None)}).")
