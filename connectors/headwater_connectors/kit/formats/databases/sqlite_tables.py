"""Every stored row of a SQLite file. No view, trigger, function or module of it is run."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.batching import by_column
from headwater_connectors.kit.embedded.sqlite_file import FileChanged, read_only
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.databases.sqlite_free_space import deleted_text
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.naming import safe_names
from headwater_connectors.kit.formats.pieces import FileType, Layout, LeftOut, Passage, Piece, Rows
from headwater_connectors.kit.relational.sql_text import quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import ColumnRecord

_STORED = re.compile(r"CREATE\s+TABLE\b", re.IGNORECASE)
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_PRAGMA)
#: The value of `hidden` for a column that is computed whenever it is read.
_COMPUTED = 2


def read_sqlite(content: Content) -> Iterator[Piece]:
    yield FileType("SQLite")
    try:
        with (
            content.on_disk() as path,
            read_only(path.resolve(), ConnectorSettings(), may_lock=False) as connection,
        ):
            connection.row_factory = None
            connection.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in _ALLOWED else sqlite3.SQLITE_DENY
            )
            yield from _tables(connection)
            with path.open("rb") as file:
                yield from deleted_text(file)
    except FileChanged:
        raise BadFile("it changed while it was read") from None
    except ScanError:
        raise BadFile("no steady copy of it could be taken") from None


def read_log(content: Content) -> Iterator[Piece]:
    yield FileType("SQLite log")
    raise Opaque(
        "it is a write-ahead log, whose current rows are read only with its SQLite file,"
        " and only in a local folder"
    )


def _tables(connection: sqlite3.Connection) -> Iterator[Piece]:
    objects = connection.execute("SELECT name, sql FROM sqlite_master WHERE sql > ''").fetchall()
    yield Passage("\n".join(str(sql) for _, sql in objects), "the schema")
    # A virtual table keeps its rows in ordinary tables, or not in this file.
    tables = [n for n, sql in objects if _STORED.match(sql) and not n.startswith("sqlite_")]
    for table, name in zip(tables, safe_names(tables, "table"), strict=True):
        try:
            yield from _table(connection, table, name)
        except sqlite3.Error:
            yield LeftOut(f"its table {name} is damaged, or needs a newer SQLite")


def _table(connection: sqlite3.Connection, table: str, name: str) -> Iterator[Piece]:
    declared = connection.execute(f"PRAGMA table_xinfo({quoted(table)})").fetchall()
    types = {column: kind for _, column, kind, *_, hidden in declared if hidden != _COMPUTED}
    keys = safe_names(types)
    query = f"SELECT {', '.join(map(quoted, types))} FROM {quoted(table)} NOT INDEXED"
    with closing(connection.execute(query)) as cursor:
        for columns in by_column(cursor.fetchmany):
            yield Rows(len(columns[0]), dict(zip(keys, columns, strict=True)), name)
    # A type is free text in SQLite, so only its first word is kept.
    words = (re.match(r"[A-Za-z]*", kind) for kind in types.values())
    kinds = [word[0] if word and word[0] else None for word in words]
    yield Layout({k: ColumnRecord(k, kind) for k, kind in zip(keys, kinds, strict=True)}, name)
