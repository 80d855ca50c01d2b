"""Streams a query's rows through COPY into Arrow arrays, with no Python object for each value."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from selectors import EVENT_READ, DefaultSelector
from typing import Any

import psycopg
import pyarrow
from psycopg import errors, pq
from pyarrow import csv

from headwater_analysis.detection.examiners import Values
from headwater_connectors.kit.batching import BATCH_CHARACTERS

_ARROW_TYPES = {
    **dict.fromkeys(("int2", "int4", "int8"), pyarrow.int64()),
    **dict.fromkeys(("float4", "float8"), pyarrow.float64()),
    "bool": pyarrow.bool_(),
}
_CSV = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)


def copied_batches(
    connection: psycopg.Connection[Any],
    query: str,
    type_names: Sequence[str | None],
    patience: float,
) -> Iterator[list[Values]]:
    """Yield the query's rows by column. Raises `QueryCanceled` after `patience` silent seconds."""
    names = [str(number) for number in range(len(type_names))]
    types = [_ARROW_TYPES.get(name or "", pyarrow.binary()) for name in type_names]
    converting = csv.ConvertOptions(
        column_types=dict(zip(names, types, strict=True)),
        null_values=[""],
        true_values=["t"],
        false_values=["f"],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    with closing(_blocks(connection, f"COPY ({query}) TO STDOUT (FORMAT csv)", patience)) as blocks:
        for block in blocks:
            reading = csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=names
            )
            table = csv.read_csv(pyarrow.py_buffer(block), reading, _CSV, converting)
            yield list(map(_values, table.columns, type_names))


def _blocks(
    connection: psycopg.Connection[Any], copy: str, patience: float
) -> Generator[bytearray, None, None]:
    """Whole rows, straight from libpq. The driver's loop is slower, and would wait for ever."""
    server, block = connection.pgconn, bytearray()
    selector = DefaultSelector()
    selector.register(server.socket, EVENT_READ)

    def wait() -> None:
        if not selector.select(patience):
            raise errors.QueryCanceled
        server.consume_input()

    def require(status: pq.ExecStatus) -> None:
        while server.is_busy():
            wait()
        if (result := server.get_result()) and result.status != status:
            raise errors.error_from_result(result)

    server.send_query(copy.encode())
    try:
        while server.flush():
            pass
        require(pq.ExecStatus.COPY_OUT)
        while (row := server.get_copy_data(1))[0] >= 0:
            block += row[1]
            if not row[0]:
                wait()
            elif len(block) >= BATCH_CHARACTERS:
                yield block
                block = bytearray()
        require(pq.ExecStatus.COMMAND_OK)
    except (GeneratorExit, errors.QueryCanceled):
        connection.cancel_safe()
        raise
    finally:
        selector.close()
        _drain(server)
    if block:
        yield block


def _drain(server: pq.abc.PGconn) -> None:
    """Leave the connection ready for its next statement."""
    with suppress(psycopg.OperationalError):
        while result := server.get_result():
            while result.status == pq.ExecStatus.COPY_OUT and server.get_copy_data(0)[0] > 0:
                pass


def _values(column: pyarrow.ChunkedArray, type_name: str | None) -> Values:
    if type_name == "bytea":
        return [text and bytes.fromhex(text[2:].decode()) for text in column.to_pylist()]
    if type_name in _ARROW_TYPES:
        return column
    try:
        return column.cast(pyarrow.string())
    except pyarrow.ArrowInvalid:
        # A SQL_ASCII database holds any bytes.
        return [
            None if data is None else data.decode(errors="replace") for data in column.to_pylist()
        ]
