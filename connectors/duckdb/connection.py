"""Opening a DuckDB file, with no way to write it or to reach anything else."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from connectors.base import ScanError
from connectors.relational.sql_text import literal, quoted
from connectors.settings import ConnectorSettings
from connectors.wording import first_line
from graph_schema.urn import Urn

_RESERVED_NAMES = ("main", "system", "temp")
_LOCK_RETRY_SECONDS = 0.1


@contextmanager
def read_only(path: Path, settings: ConnectorSettings) -> Iterator[duckdb.DuckDBPyConnection]:
    """While this is open no other process can write the file."""
    # Views may name their own database, so it gets the name that DuckDB would give it.
    name = Urn.of_database_file("duckdb", path).name
    name = quoted(f"{name}_db" if name in _RESERVED_NAMES else name)
    try:
        # Connecting to the file itself would share an instance with the rest of this process.
        with duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": "",
                "threads": 1,
            }
        ) as connection:
            # The file may be called memory.duckdb.
            connection.execute("""ATTACH ':memory:' AS "no.file"; USE "no.file"; DETACH memory""")
            attach = f"ATTACH {literal(str(path))} AS {name} (TYPE duckdb, READ_ONLY)"
            _when_unlocked(connection, attach, settings.lock_timeout_seconds)
            connection.execute(f"USE {name}")
            connection.execute("SET enable_external_access = false; SET lock_configuration = true")
            yield connection
    except duckdb.Error as error:
        raise ScanError(_explain(error, path)) from None


def _when_unlocked(connection: duckdb.DuckDBPyConnection, sql: str, patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            connection.execute(sql)
            return
        except duckdb.Error as error:
            if not _is_lock(str(error)) or time.monotonic() >= deadline:
                raise
        time.sleep(_LOCK_RETRY_SECONDS)


def _is_lock(message: str) -> bool:
    return "Could not set lock" in message or "file handle conflict" in message


def _explain(error: duckdb.Error, path: Path) -> str:
    message = first_line(error).replace(str(path), "the file")
    if _is_lock(message):
        return f"{path} is locked by another program; scan it when that has closed it."
    if "encrypted" in message:
        return f"{path} is encrypted, and Headwater reads only plain DuckDB files."
    if "version number" in message or "storage version" in message:
        return f"{path} is in a storage format that DuckDB {duckdb.__version__} cannot read."
    if any(sign in message.lower() for sign in ("corrupt", "not a valid", "could not read")):
        return f"{path} is corrupt or cut short: DuckDB cannot read its list of tables."
    return f"DuckDB cannot read {path}: {message}."
