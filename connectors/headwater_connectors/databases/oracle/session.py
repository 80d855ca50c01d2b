"""Reads the catalog and the rows through one connection."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import oracledb

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.databases.oracle import codes
from headwater_connectors.databases.oracle.catalog import read_catalog
from headwater_connectors.kit.base import Sample, ScanError
from headwater_connectors.kit.relational.block_sampling import BlockSamplingSession
from headwater_connectors.kit.relational.failures import GONE, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.policies import Policies
from headwater_connectors.kit.relational.sql_text import quoted
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record
from headwater_graph.model.urn import Urn

#: SQL cannot take more of a BLOB.
_MOST_BYTES = 2000
_TEXT = re.compile(r"N?(VARCHAR2?|CHAR|CLOB)\b")
_AS_IT_IS = re.compile(
    r"(NUMBER|FLOAT|BINARY_(FLOAT|DOUBLE)|DATE|TIMESTAMP|INTERVAL|RAW|LONG|U?ROWID|BOOLEAN|XMLTYPE)\b"
)
#: By the privilege that exempts an account from them.
_POLICIES = {
    "EXEMPT REDACTION POLICY": """
        SELECT object_owner, object_name, column_name FROM redaction_columns
    """,
    "EXEMPT ACCESS POLICY": """
        SELECT object_owner, object_name, NULL AS column_name FROM all_policies
        WHERE sel = 'YES' AND enable = 'YES'
    """,
}


class OracleSession(BlockSamplingSession):
    errors = (oracledb.Error,)

    def __init__(
        self, connection: Any, service: Urn, schema: str | None, settings: ConnectorSettings
    ) -> None:
        super().__init__(connection, settings)
        self._service = service
        self._schema = schema

    def catalog(self) -> Iterator[Record]:
        return read_catalog(self, self._service, self._schema)

    def source(self, table: AssetRecord) -> str:
        return quoted(*table.urn.segments[1:])

    @cached_property
    def all_policies(self) -> Policies:
        held = {row["privilege"] for row in self.rows_if_allowed("SELECT * FROM session_privs")}
        return Policies(
            ((row["object_owner"], row["object_name"]), row["column_name"])
            for exemption, query in _POLICIES.items()
            if exemption not in held
            for row in self.rows_if_allowed(query)
        )

    def first_rows(self, values: Sequence[str], source: str, rows: int) -> str:
        # FETCH FIRST refuses a LONG column, and two expressions that read alike.
        return f"SELECT {', '.join(values)} FROM {source} WHERE ROWNUM <= {rows}"

    def one_row(self, table: AssetRecord, expressions: str) -> list[Any]:
        """Run the expressions without ROWNUM, which would limit the rows that are measured."""
        query = f"SELECT {expressions} FROM {self.source(table)}"
        with self._explaining(), self._cursor(query) as cursor:
            return [tuple(row) for row in cursor.fetchmany(2)]

    def blocks(self, percent: str) -> str:
        return f"SAMPLE BLOCK ({percent}) SEED (1)"

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        objects = {column.name for column in table.columns or () if not _value(column)}
        if not (plain := [column for column in columns if column not in objects]):
            raise RowsUnreadable("Its columns hold objects.", failed=False, maybe_one_column=True)
        return super().some_rows(table, plain, rows)

    def value(self, column: ColumnRecord) -> str:
        if sql := _value(column):
            return sql
        raise RowsUnreadable(
            "It holds objects, which are not read.", failed=False, maybe_one_column=True
        )

    def whole_value(self, column: ColumnRecord) -> str:
        name = quoted(column.name)
        if column.data_type == "JSON":
            return f"JSON_SERIALIZE({name} RETURNING CLOB)"
        is_long = column.data_type == "BLOB" or _TEXT.match(column.data_type or "")
        return name if is_long else self.value(column)

    def is_cut(self, value: str | bytes) -> bool:
        return len(value) >= (_MOST_BYTES if isinstance(value, bytes) else MAX_TEXT_LENGTH)

    def explain(self, error: Exception) -> ScanError:
        found = codes.codes_of(error)
        if codes.TIMED_OUT.intersection(found):
            return timed_out(self.settings)
        if codes.LOST.intersection(found):
            return ScanError("The connection to Oracle was lost.")
        if codes.UNSEEN.intersection(found):
            return RowsUnreadable("This account may not read it, or it was dropped.")
        if codes.NO_SUCH_COLUMN in found:
            return RowsUnreadable(GONE, maybe_one_column=True)
        code = found[0] if found else "no code"
        return RowsUnreadable(f"Oracle could not read it ({code}).", maybe_one_column=True)


def _value(column: ColumnRecord) -> str | None:
    name, data_type = quoted(column.name), column.data_type or ""
    if _TEXT.match(data_type):
        return f"SUBSTR({name}, 1, {MAX_TEXT_LENGTH})"
    if data_type == "BLOB":
        return f"DBMS_LOB.SUBSTR({name}, {_MOST_BYTES}, 1)"
    if data_type == "JSON":
        return f"SUBSTR(JSON_SERIALIZE({name} RETURNING CLOB), 1, {MAX_TEXT_LENGTH})"
    return name if not data_type or _AS_IT_IS.match(data_type) else None
