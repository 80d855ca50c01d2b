"""Tar files, streamed whether or not they are compressed."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import count
from typing import IO, Any, Self, cast

from headwater_connectors.kit.formats.archives.members import Listed, member_pieces
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.kit.formats.pieces import FileType, Piece

_BLOCK_BYTES = 1 << 18
_KEPT_BLOCKS = 32
#: No member's name or attributes are longer, and a member is read in smaller steps.
_LONGEST_READ = 4 << 20


def read_tar(content: Content) -> Iterator[Piece]:
    yield FileType("tar")
    with ExitStack() as stack:
        stream = cast(IO[bytes], _Rewindable(content, stack))
        # Tar files that were joined have zeros between them.
        archive = stack.enter_context(_Tar(fileobj=stream, ignore_zeros=True, tarinfo=_Header))
        yield from member_pieces(_members(archive, content))
        if archive.is_damaged:
            raise BadFile("it is damaged: some of it belongs to no member")


def _members(archive: Any, content: Content) -> Iterator[Listed]:
    for number in count(1):
        if not (member := archive.next()):
            return
        content.check_members(number)
        archive.members.clear()
        if member.isreg() or (member.size and member.type not in tarfile.SUPPORTED_TYPES):
            # A sparse file's holes take no room, so it can be a bomb.
            packed = member.sparse and sum(size for _, size in member.sparse) + tarfile.BLOCKSIZE
            opener = partial(archive.extractfile, member)
            name, size = member.name, member.size
            yield name, size, partial(content.inside, name, opener, size, packed or None)


class _Tar(tarfile.TarFile):
    is_damaged = False


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: Any) -> Self:
        """Note a damaged header, which `tarfile` passes over without a word."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            archive.is_damaged |= type(error).__name__ not in ("EOFHeaderError", "EmptyHeaderError")
            raise


class _Rewindable(io.RawIOBase):
    """Seeks in a stream that only goes forward, with no copy of it.

    The latest blocks are kept. To go back further, another pass is begun, and that pass is used
    again for later members. So reading each member twice costs two passes in all.
    """

    def __init__(self, content: Content, stack: ExitStack) -> None:
        self._content = content
        self._stack = stack
        #: The number of the block that each pass gives next.
        self._passes: dict[IO[bytes], int] = {}
        self._block = lru_cache(_KEPT_BLOCKS)(self._read_block)
        stack.callback(self._block.cache_clear)
        self._position = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (self._position if whence == io.SEEK_CUR else 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        if not 0 <= size <= _LONGEST_READ:
            raise BadFile("it is damaged: a member's header is too long")
        parts = []
        while size:
            number, start = divmod(self._position, _BLOCK_BYTES)
            if not (part := self._block(number)[start : start + size]):
                break
            parts.append(part)
            self._position += len(part)
            size -= len(part)
        return b"".join(parts)

    def _read_block(self, number: int) -> bytes:
        behind = [each for each, next_block in self._passes.items() if next_block <= number]
        stream = max(behind, key=self._passes.__getitem__, default=None)
        stream = stream or self._stack.enter_context(self._content.open())
        # A pass that fails is not used again.
        for _ in range(self._passes.pop(stream, 0), number + 1):
            if not (block := stream.read(_BLOCK_BYTES)):
                break
        self._passes[stream] = number + 1
        return block
