"""Opening a copy of a DuckDB file, with no way to write it or to reach anything else."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.embedded.private_copy import copy_when_unchanged
from headwater_connectors.kit.relational.sql_text import literal, quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.wording import first_line
from headwater_graph.model.urn import Urn

_RESERVED_NAMES = ("main", "system", "temp")
#: The write-ahead log, and those that DuckDB keeps during a checkpoint and a recovery.
_LOG_SUFFIXES = (".wal", ".wal.checkpoint", ".wal.recovery")


class OpenCopy:
    """An open copy of a DuckDB file. Even a reader's lock on the file would fail its writer.

    The copy is unlinked once it is open, so it goes with this object, or with a killed worker.
    """

    def __init__(self, path: Path, settings: ConnectorSettings, memory: int | None = None) -> None:
        # Views may name their own database, so it gets the name that DuckDB would give it.
        name = Urn.of_database_file("duckdb", path).name
        self._name = quoted(f"{name}_db" if name in _RESERVED_NAMES else name)
        self._path = path
        with TemporaryDirectory(prefix="headwater-") as folder:
            self._copy = copy_when_unchanged(
                path, Path(folder), settings.lock_timeout_seconds, _LOG_SUFFIXES
            )
            with self._explaining():
                self._database = self._attach(memory)

    @contextmanager
    def connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._explaining(), self._database.cursor() as connection:
            connection.execute(f"USE {self._name}")
            yield connection

    def _attach(self, memory: int | None) -> duckdb.DuckDBPyConnection:
        database = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": "",
                "threads": 1,
            }
        )
        if memory:
            database.execute(f"SET memory_limit = '{memory}B'")
        # The file may be called memory.duckdb.
        database.execute("""ATTACH ':memory:' AS "no.file"; USE "no.file"; DETACH memory""")
        copy = literal(str(self._copy))
        database.execute(f"ATTACH {copy} AS {self._name} (TYPE duckdb, READ_ONLY)")
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        return database

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            message = first_line(error).replace(str(self._copy), "the file")
            raise ScanError(_explain(message, self._path)) from None


def _explain(message: str, path: Path) -> str:
    if "encrypted" in message:
        return f"{path} is encrypted, and Headwater reads only plain DuckDB files."
    if "version number" in message or "storage version" in message:
        return f"{path} is in a storage format that DuckDB {duckdb.__version__} cannot read."
    if any(sign in message.lower() for sign in ("corrupt", "not a valid", "could not read")):
        return f"{path} is corrupt or cut short: DuckDB cannot read its list of tables."
    return f"DuckDB cannot read {path}: {message}."
