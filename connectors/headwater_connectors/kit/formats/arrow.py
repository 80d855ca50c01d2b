"""Formats that Arrow reads. Their columns go to detection as they are."""

import re
from collections.abc import Iterable, Iterator

import pyarrow

from headwater_connectors.kit.formats.naming import safe_names
from headwater_connectors.kit.formats.pieces import Layout, Piece, Rows
from headwater_graph.model.records import ColumnRecord


def arrow_pieces(
    schema: pyarrow.Schema, batches: Iterable[pyarrow.RecordBatch], table: str = ""
) -> Iterator[Piece]:
    names = safe_names(schema.names)
    for batch in batches:
        yield Rows(batch.num_rows, dict(zip(names, batch.columns, strict=True)), table)
    columns = {
        name: ColumnRecord(name, _type_name(field.type), nullable=field.nullable)
        for name, field in zip(names, schema, strict=True)
    }
    yield Layout(columns, table)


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
