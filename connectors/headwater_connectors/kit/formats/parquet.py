"""Parquet."""

from collections.abc import Iterator

import pyarrow.parquet

from headwater_connectors.kit.formats.arrow import arrow_pieces
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import BATCH_BYTES, FileType, Piece

_MOST_BATCH_ROWS = 65_536
_BUFFER_BYTES = 1 << 20


def read_parquet(content: Content) -> Iterator[Piece]:
    yield FileType("Parquet")
    with content.open_for_seeking() as stream:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        widest_row = 1
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            widest_row = max(widest_row, group.total_byte_size // max(group.num_rows, 1))
            for chunk in map(group.column, range(group.num_columns)):
                content.check_memory(chunk.total_uncompressed_size)
        rows = min(_MOST_BATCH_ROWS, BATCH_BYTES // widest_row + 1)
        yield from arrow_pieces(file.schema_arrow, file.iter_batches(rows, use_threads=False))
