"""Formats that Arrow reads. Their columns go to detection as they are."""

import re
from collections.abc import Iterable, Iterator

import pyarrow
from pyarrow import compute

from headwater_connectors.kit.formats.naming import safe_names, unstored_names
from headwater_connectors.kit.formats.pieces import BATCH_BYTES, Layout, Passage, Piece, Rows
from headwater_graph.model.records import ColumnRecord

_MOST_ROWS = 65_536
#: A batch may be so many times its usual size, where every row has the longest entries.
_WORST_CASE = 16
_TEXT = ("string", "binary")


def arrow_pieces(
    schema: pyarrow.Schema, batches: Iterable[pyarrow.RecordBatch], table: str = ""
) -> Iterator[Piece]:
    names = safe_names(schema.names)
    yield from unstored_names(schema.names)
    metadata = (value for key, value in (schema.metadata or {}).items() if key != b"ARROW:schema")
    if text := b"\n".join(metadata).decode(errors="replace"):
        yield Passage(text, "the metadata")
    for batch in batches:
        step = rows_in_batch(batch.nbytes // max(batch.num_rows, 1), longest_entries(batch))
        for part in (batch.slice(at, step) for at in range(0, batch.num_rows, step)):
            yield Rows(part.num_rows, dict(zip(names, part.columns, strict=True)), table)
    columns = {
        name: ColumnRecord(name, _type_name(field.type), nullable=field.nullable)
        for name, field in zip(names, schema, strict=True)
    }
    yield Layout(columns, table)


def rows_in_batch(row_bytes: int, entry_bytes: int) -> int:
    """Return how many rows make a batch, even if each has its dictionaries' longest entries."""
    return min(_MOST_ROWS, BATCH_BYTES // (row_bytes + entry_bytes // _WORST_CASE + 1) + 1)


def longest_entries(batch: pyarrow.RecordBatch) -> int:
    """Add up the longest entry of each dictionary, which any number of rows may stand for."""
    return sum(map(_longest_entry, batch.columns))


def _longest_entry(array: pyarrow.Array) -> int:
    if isinstance(array, pyarrow.StructArray):
        return sum(map(_longest_entry, array.flatten()))
    if isinstance(array, pyarrow.ListArray | pyarrow.LargeListArray):
        return _longest_entry(array.values) * (len(array.values) // max(len(array), 1) + 1)
    if isinstance(array, pyarrow.DictionaryArray) and _type_name(array.type) in _TEXT:
        return int(compute.max(compute.binary_length(array.dictionary)).as_py() or 0)
    return 0


def _type_name(arrow_type: pyarrow.DataType) -> str:
    if pyarrow.types.is_dictionary(arrow_type):
        return _type_name(arrow_type.value_type)
    # The fields of a struct are named by the file, and have not been checked.
    return re.split(r"[<\[]", str(arrow_type))[0].replace("large_", "")


def python_values(column: pyarrow.Array) -> list[object]:
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError):
        # Python has no nanoseconds, and no years beyond 9999.
        return [_value(scalar) for scalar in column]


def _value(scalar: pyarrow.Scalar) -> object:
    try:
        return scalar.as_py()
    except (ValueError, OverflowError):
        if isinstance(scalar, pyarrow.StructScalar):
            return {key: _value(scalar[key]) for key in scalar}
        if isinstance(scalar, pyarrow.ListScalar):
            return python_values(scalar.values)
        if pyarrow.types.is_string(scalar.type):
            return scalar.as_buffer().to_pybytes().decode(errors="replace")
        return scalar.cast(pyarrow.string()).as_py()
