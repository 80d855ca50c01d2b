"""The free space of a SQLite file, where deleted rows stay until they are overwritten."""

from collections.abc import Iterator
from struct import unpack_from
from typing import IO

from headwater_connectors.kit.formats.opaque import strings_in
from headwater_connectors.kit.formats.pieces import Passage

_TABLE_LEAF = 13


def deleted_text(file: IO[bytes]) -> Iterator[Passage]:
    """Yield the text in free pages, and between the rows of other pages."""
    header = file.read(100)
    (size,), (trunk,) = unpack_from(">H", header, 16), unpack_from(">I", header, 32)
    size = 65_536 if size == 1 else max(size, 512)
    is_free = _free_pages(file, size, trunk)
    file.seek(size)
    for number in range(2, len(is_free)):
        page = file.read(size)
        free = page if is_free[number] else b"\n".join(_gaps(page))
        if free.strip(b"\0\n") and (text := strings_in(free)):
            yield Passage(text + b"\n", "deleted rows")


def _free_pages(file: IO[bytes], size: int, trunk: int) -> bytearray:
    """Mark them by their numbers. Each trunk page lists some, and names the next trunk."""
    is_free = bytearray(file.seek(0, 2) // size + 1)
    while 0 < trunk < len(is_free) and not is_free[trunk]:
        is_free[trunk] = True
        file.seek((trunk - 1) * size)
        trunk, count, *leaves = unpack_from(f">{size // 4}I", file.read(size))
        for leaf in leaves[:count]:
            if leaf < len(is_free):
                is_free[leaf] = True
    return is_free


def _gaps(page: bytes) -> Iterator[bytes]:
    """The room before a page's rows, and the chain of blocks that were freed among them."""
    kind, block, cells, rows_start = unpack_from(">BHHH", page)
    if kind != _TABLE_LEAF:
        return
    yield page[8 + 2 * cells : rows_start or None]
    while 0 < block <= len(page) - 4:
        following, size = unpack_from(">HH", page, block)
        yield page[block + 4 : block + size]
        block = following if following >= block + max(size, 4) else 0
