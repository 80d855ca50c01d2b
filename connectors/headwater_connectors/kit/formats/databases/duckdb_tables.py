"""Every stored row of a DuckDB file. No view, macro or extension of it is run."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.embedded.duckdb_file import OpenCopy
from headwater_connectors.kit.formats.arrow import arrow_pieces
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.naming import safe_names
from headwater_connectors.kit.formats.pieces import FileType, LeftOut, Passage, Piece
from headwater_connectors.kit.relational.sql_text import generated_columns, quoted
from headwater_connectors.kit.settings import ConnectorSettings

_BATCH_ROWS = 8192
# Functions are qualified, since a macro in the file could take their names.
_TABLES = """
    SELECT database_name, schema_name, table_name, sql FROM system.main.duckdb_tables()
    ORDER BY ALL
"""
_DEFINITIONS = """
    SELECT sql, comment FROM system.main.duckdb_tables()
    UNION ALL SELECT sql, comment FROM system.main.duckdb_views() WHERE NOT internal
    UNION ALL SELECT NULL, comment FROM system.main.duckdb_columns() WHERE comment IS NOT NULL
"""


def read_duckdb(content: Content) -> Iterator[Piece]:
    yield FileType("DuckDB")
    with content.on_disk() as path:
        if _is_held(path):
            raise BadFile("another program has it open for writing")
        try:
            copy = OpenCopy(path, ConnectorSettings(), content.limits.max_file_memory_bytes)
        except ScanError as error:
            if "is encrypted" in str(error):
                raise Opaque("it is encrypted") from None
            raise BadFile("it is damaged, still changing, or from a newer DuckDB") from None
    with copy.connect() as connection:
        definitions = connection.execute(_DEFINITIONS).fetchall()
        yield Passage("\n".join(each for row in definitions for each in row if each), "the schema")
        tables = connection.execute(_TABLES).fetchall()
        shown = [name if schema == "main" else f"{schema}.{name}" for _, schema, name, _ in tables]
        for (*full, sql), name in zip(tables, safe_names(shown, "table"), strict=True):
            computed = ", ".join(quoted(c) for c in _computed(connection, full, sql))
            columns = f"* EXCLUDE ({computed})" if computed else "*"
            try:
                rows = connection.sql(f"SELECT {columns} FROM {'.'.join(map(quoted, full))}")
                batches: Any = rows.to_arrow_reader(_BATCH_ROWS)
                yield from arrow_pieces(batches.schema, batches, name)
            except (duckdb.Error, OSError):
                yield LeftOut(f"its table {name} is damaged, too wide, or needs an extension")


def _computed(connection: duckdb.DuckDBPyConnection, table: list[str], sql: str) -> list[str]:
    """Reading a generated column would run its expression."""
    if "GENERATED ALWAYS" not in sql:
        return []
    names = connection.execute(
        "SELECT column_name FROM system.main.duckdb_columns()"
        " WHERE database_name = ? AND schema_name = ? AND table_name = ? ORDER BY column_index",
        table,
    ).fetchall()
    return [names[position][0] for position, _, _ in generated_columns(sql, "duckdb")]


def _is_held(path: Path) -> bool:
    """Test for another process's lock, without taking one."""
    with path.open("rb") as file:
        try:
            os.lockf(file.fileno(), os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            return True
    return False
