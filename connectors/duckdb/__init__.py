"""DuckDB database files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from connectors.relational.file_connector import DatabaseFileConnector
from connectors.relational.objects import CatalogObject
from connectors.relational.sampling import RowReader
from connectors.settings import ConnectorSettings
from graph_schema.records import Notice


class DuckDbConnector(DatabaseFileConnector):
    platform = "duckdb"
    engine = "DuckDB"
    magic = b"DUCK"
    magic_offset = 8

    def read_catalog(self, path: Path, settings: ConnectorSettings) -> list[CatalogObject | Notice]:
        # Every connector is loaded to recognise an address; only a scan needs the driver.
        from connectors.duckdb.catalog import fetch_catalog, to_objects
        from connectors.duckdb.connection import read_only

        with read_only(path, settings) as connection:
            catalog = fetch_catalog(connection)
        return list(to_objects(catalog))

    @contextmanager
    def row_reader(self, path: Path, settings: ConnectorSettings) -> Iterator[RowReader]:
        from connectors.duckdb.connection import read_only
        from connectors.duckdb.rows import DuckDbRows

        with read_only(path, settings) as connection:
            yield DuckDbRows(connection, settings)
