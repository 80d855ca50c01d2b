"""ORC, and Arrow's own files, which are also called Feather."""

from collections.abc import Iterable, Iterator

import pyarrow
from pyarrow import feather, ipc, orc

from headwater_connectors.kit.formats.arrow import arrow_pieces
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.pieces import FileType, Piece


def read_orc(content: Content) -> Iterator[Piece]:
    yield FileType("ORC")
    with content.open_for_seeking() as stream:
        file = orc.ORCFile(stream)
        stripes = map(file.read_stripe, range(file.nstripes))
        yield from arrow_pieces(file.schema, _checked(content, stripes))


def read_arrow(content: Content) -> Iterator[Piece]:
    yield FileType("Arrow")
    with content.open_for_seeking() as stream:
        if content.start.startswith(b"ARROW1"):
            file = ipc.open_file(stream)
            batches = map(file.get_batch, range(file.num_record_batches))
        elif content.start.startswith(b"FEA1"):
            content.check_memory(content.stored_size)
            file = feather.read_table(stream)
            batches = file.to_batches()
        else:
            file = batches = ipc.open_stream(stream)
        yield from arrow_pieces(file.schema, _checked(content, batches))


def _checked(
    content: Content, batches: Iterable[pyarrow.RecordBatch]
) -> Iterator[pyarrow.RecordBatch]:
    for batch in batches:
        # Arrow trusts the offsets in a file, and a wrong one would end the process.
        batch.validate(full=True)
        content.check_memory(batch.nbytes)
        yield batch
