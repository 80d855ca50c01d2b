"""Opening a SQLite file without changing it, or leaving anything beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from headwater_connectors.kit.addresses import read_start
from headwater_connectors.kit.embedded.private_copy import copy_when_unchanged
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.wording import first_line

#: Where the header says that the database uses a write-ahead log.
_FORMAT_OFFSET, _WAL_FORMAT = 18, b"\x02"
_LOG_SUFFIXES = ("-wal", "-journal")


class FileChanged(Exception):
    """The file was written while we read it without a lock."""


@contextmanager
def read_only(
    path: Path, settings: ConnectorSettings, may_lock: bool = True
) -> Iterator[sqlite3.Connection]:
    """Open a read-only connection, in one transaction. A reader's lock can hold up a writer."""
    with ExitStack() as stack:
        uri = _uri(path, stack, settings) if may_lock else _unlocked_uri(path, stack, settings)
        connection = sqlite3.connect(uri, uri=True, timeout=settings.lock_timeout_seconds)
        stack.enter_context(closing(connection))
        connection.text_factory = lambda text: text.decode(errors="replace")
        connection.row_factory = sqlite3.Row
        _tolerate_unknown_syntax(connection)
        connection.execute("BEGIN")
        yield connection


def _uri(path: Path, stack: ExitStack, settings: ConnectorSettings) -> str:
    """In WAL mode even a read-only connection creates the log and its index, and leaves them."""
    log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    if read_start(path, _FORMAT_OFFSET + 1)[_FORMAT_OFFSET:] != _WAL_FORMAT:
        return f"{path.as_uri()}?mode=ro"
    if log.exists() and index.exists():
        return f"{path.as_uri()}?mode=ro&readonly_shm=1"
    return _unlocked_uri(path, stack, settings)


def _unlocked_uri(path: Path, stack: ExitStack, settings: ConnectorSettings) -> str:
    if not any(Path(f"{path}{suffix}").exists() for suffix in _LOG_SUFFIXES):
        stack.enter_context(_unchanged(path))
        return f"{path.as_uri()}?immutable=1"
    # The log may hold the newest rows, and reading it takes an index.
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="headwater-")))
    return copy_when_unchanged(path, folder, settings.lock_timeout_seconds, _LOG_SUFFIXES).as_uri()


@contextmanager
def _unchanged(path: Path) -> Iterator[None]:
    before = path.stat()
    try:
        yield
    finally:
        after = path.stat()
        if (before.st_mtime_ns, before.st_size) != (after.st_mtime_ns, after.st_size):
            raise FileChanged


def _tolerate_unknown_syntax(connection: sqlite3.Connection) -> None:
    """One definition that this SQLite cannot parse would otherwise hide all the others."""
    try:
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except sqlite3.DatabaseError as error:
        if "malformed database schema" not in str(error):
            raise
        # Despite its name it writes nothing: the file is open for reading alone.
        connection.execute("PRAGMA writable_schema = ON")


def explain(error: sqlite3.Error, path: Path) -> str:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return f"{path} is locked by another program; scan it when that has finished writing."
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return f"{path} is corrupt or encrypted: SQLite cannot read its list of tables."
    if code == "SQLITE_READONLY_ROLLBACK":
        return f"{path} was left in mid-write; open it once with SQLite, which will repair it."
    return f"SQLite cannot read {path}: {first_line(error)}."
