"""Parquet."""

from collections.abc import Iterator
from typing import IO

import pyarrow
from pyarrow.parquet import FileMetaData, ParquetFile

from headwater_connectors.kit.formats.arrow import arrow_pieces, longest_entries, rows_in_batch
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import Opaque
from headwater_connectors.kit.formats.pieces import FileType, Piece

_BUFFER_BYTES = 1 << 20


def read_parquet(content: Content) -> Iterator[Piece]:
    yield FileType("Parquet")
    if content.start.startswith(b"PARE"):
        raise Opaque("it is encrypted")
    with content.open_for_seeking() as stream:
        try:
            file = _open(stream)
            yield from arrow_pieces(file.schema_arrow, _batches(content, stream, file))
        except OSError as error:
            if "crypt" in str(error):
                raise Opaque("some of its columns are encrypted") from None
            raise


def _open(
    stream: IO[bytes], metadata: FileMetaData = None, dictionaries: list[str] | None = None
) -> ParquetFile:
    return ParquetFile(
        stream,
        metadata=metadata,
        read_dictionary=dictionaries,
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
    )


def _batches(
    content: Content, stream: IO[bytes], file: ParquetFile
) -> Iterator[pyarrow.RecordBatch]:
    columns = map(file.schema.column, range(file.metadata.num_columns))
    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    encoded = _open(stream, file.metadata, texts)
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        if not group.num_rows:
            continue
        row_bytes = group.total_byte_size // group.num_rows
        content.check_memory(row_bytes)
        # Pages are read one at a time, so only a group that is packed too well is refused.
        most = content.limits.max_file_memory_bytes
        content.check_ratio(group.total_byte_size, content.stored_size, most)
        # The first row comes with the whole of each dictionary.
        first = next(encoded.iter_batches(1, [number], use_threads=False))
        rows = rows_in_batch(row_bytes, longest_entries(first))
        yield from file.iter_batches(rows, [number], use_threads=False)
