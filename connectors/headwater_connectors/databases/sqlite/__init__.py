"""SQLite database files."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headwater_connectors.databases.sqlite.catalog import read_objects
from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.embedded.sqlite_file import FileChanged, explain, read_only
from headwater_connectors.kit.relational.database import CatalogObject
from headwater_connectors.kit.relational.file_connector import DatabaseFileConnector
from headwater_connectors.kit.relational.sampling import RowReader
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.wording import cause_of
from headwater_graph.model.records import Notice

_ATTEMPTS = 3


class SqliteConnector(DatabaseFileConnector):
    platform = "sqlite"
    engine = "SQLite"
    magic = b"SQLite format 3\0"
    log_suffix = "-wal"

    def read_catalog(self, path: Path, settings: ConnectorSettings) -> list[CatalogObject | Notice]:
        for _ in range(_ATTEMPTS):
            try:
                with read_only(path, settings) as connection:
                    return list(read_objects(connection))
            except FileChanged:
                continue
            except sqlite3.Error as error:
                raise ScanError(explain(error, path)) from None
            except OSError as error:
                raise ScanError(f"Cannot read {path}: {cause_of(error)}.") from None
        raise ScanError(f"{path} kept changing while it was read; scan it again.")

    @contextmanager
    def row_reader(self, path: Path, settings: ConnectorSettings) -> Iterator[RowReader]:
        from headwater_connectors.databases.sqlite.rows import SqliteRows

        try:
            with read_only(path, settings) as connection:
                yield SqliteRows(connection, settings)
        except FileChanged:
            raise ScanError(f"{path} changed while its rows were read; try again.") from None
        except sqlite3.Error as error:
            raise ScanError(explain(error, path)) from None
        except OSError as error:
            raise ScanError(f"Cannot read {path}: {cause_of(error)}.") from None
