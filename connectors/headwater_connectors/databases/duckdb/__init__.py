"""DuckDB database files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from headwater_connectors.kit.relational.database import CatalogObject
from headwater_connectors.kit.relational.file_connector import DatabaseFileConnector
from headwater_connectors.kit.relational.sampling import RowReader
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import Notice

if TYPE_CHECKING:
    from headwater_connectors.kit.embedded.duckdb_file import OpenCopy


class DuckDbConnector(DatabaseFileConnector):
    platform = "duckdb"
    engine = "DuckDB"
    magic = b"DUCK"
    magic_offset = 8
    log_suffix = ".wal"

    #: Taken by a scan for its sampling too, or else by the first reading of rows.
    _copy: "OpenCopy | None" = None

    def read_catalog(self, path: Path, settings: ConnectorSettings) -> list[CatalogObject | Notice]:
        # Every connector is loaded to recognise an address; only a scan needs the driver.
        from headwater_connectors.databases.duckdb.catalog import fetch_catalog, to_objects
        from headwater_connectors.kit.embedded.duckdb_file import OpenCopy

        self._copy = OpenCopy(path, settings)
        with self._copy.connect() as connection:
            catalog = fetch_catalog(connection)
        return list(to_objects(catalog))

    @contextmanager
    def row_reader(self, path: Path, settings: ConnectorSettings) -> Iterator[RowReader]:
        from headwater_connectors.databases.duckdb.rows import DuckDbRows
        from headwater_connectors.kit.embedded.duckdb_file import OpenCopy

        self._copy = self._copy or OpenCopy(path, settings)
        with self._copy.connect() as connection:
            yield DuckDbRows(connection, settings)
