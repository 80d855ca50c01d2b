"""Opening a zip file's members, whatever their method, without trusting what it states."""

import bz2
import copy
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO, Any, cast

from headwater_connectors.kit.formats.content import Content, open_with_arrow
from headwater_connectors.kit.formats.errors import BadFile, Opaque

_CHUNK = 1 << 16
_HEADER_BYTES = 30
_ENCRYPTED, _UTF8 = 0x1, 0x800
#: More than a member's entry in the directory takes on average.
_ENTRY_BYTES = 1000


class Zip:
    def __init__(self, content: Content, archive: zipfile.ZipFile) -> None:
        self.content = content
        self.comment = archive.comment
        self._archive = archive
        #: The files, in the order in which they are stored.
        self.members: list[zipfile.ZipInfo] = []
        #: Some were left out since they share their bytes with another, as those of a bomb do.
        self.has_overlaps = False
        end = 0
        for member in sorted(archive.infolist(), key=lambda each: each.header_offset):
            if member.header_offset < end:
                self.has_overlaps = True
            elif member.file_size or not member.filename.endswith("/"):
                self.members.append(member)
                end = member.header_offset + _HEADER_BYTES + member.compress_size
        self.prefix_bytes = min((each.header_offset for each in archive.infolist()), default=0)
        #: Office ignores the case of a part's name.
        self.parts = {name_of(member).lower(): member for member in self.members}

    def inside(self, member: zipfile.ZipInfo) -> Content:
        """Return a member as a file of its own."""
        packed = member.compress_size + _HEADER_BYTES
        opener = partial(self.open, member)
        return self.content.inside(name_of(member), opener, member.file_size, packed)

    def open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        """Stream a member. It never gives more than its stated size."""
        if member.flag_bits & _ENCRYPTED:
            raise Opaque("it is encrypted")
        if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return self._archive.open(member)
        if not (unpack := _METHODS.get(member.compress_type)):
            raise Opaque(f"it is packed by a method that cannot be read ({member.compress_type})")
        # `zipfile` would unpack these without a bound on memory, so it only finds their bytes.
        raw = copy.copy(member)
        raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
        del raw.CRC
        return cast(IO[bytes], _Checked(unpack(self._archive.open(raw)), member))


@contextmanager
def open_zip(content: Content) -> Iterator[Zip]:
    with ExitStack() as stack:
        stream = _Watched(stack.enter_context(content.open_for_seeking()), content)
        archive = stack.enter_context(zipfile.ZipFile(cast(IO[bytes], stream)))
        stream.is_listed = True
        yield Zip(content, archive)


def name_of(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & _UTF8:
        # macOS and Linux write UTF-8 without saying so.
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


class _Watched:
    """Refuses too long a directory, which `zipfile` reads at once and turns into objects."""

    def __init__(self, stream: IO[bytes], content: Content) -> None:
        self._stream = stream
        self._content = content
        self.is_listed = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def read(self, size: int = -1) -> bytes:
        if self.is_listed or size < 0:
            return self._stream.read(size)
        self._content.check_members(size // _ENTRY_BYTES)
        data = self._stream.read(size)
        self._content.check_members(data.count(b"PK\x01\x02"))
        return data


class _Checked(io.RawIOBase):
    """Ends at a member's stated size, and checks its checksum."""

    def __init__(self, chunks: Iterator[bytes], member: zipfile.ZipInfo) -> None:
        self._chunks = chunks
        self._left, self._stated = member.file_size, member.CRC
        self._held = b""
        self._checksum = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._left and not self._held:
            self._held = next(self._chunks, b"")[: self._left]
            self._left -= len(self._held)
            self._checksum = zlib.crc32(self._held, self._checksum)
            if not self._held or (not self._left and self._checksum != self._stated):
                raise BadFile("it is damaged: its checksum is wrong")
        chunk, self._held = self._held[: len(buffer)], self._held[len(buffer) :]
        buffer[: len(chunk)] = chunk
        return len(chunk)


def _chunks(stream: Any) -> Iterator[bytes]:
    return iter(partial(stream.read, _CHUNK), b"")


def _deflate64(raw: IO[bytes]) -> Iterator[bytes]:
    """Windows packs large files so."""
    from stream_inflate import stream_inflate64

    yield from stream_inflate64()[0](_chunks(raw))


def _lzma(raw: IO[bytes]) -> Iterator[bytes]:
    # A version and a length, then the properties with which an .lzma file starts.
    packed = raw.read(9)[4:] + b"\xff" * 8
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
    while not unpacker.eof and (packed or not unpacker.needs_input):
        if chunk := unpacker.decompress(packed, _CHUNK):
            yield chunk
        packed = raw.read(_CHUNK) if unpacker.needs_input else b""


_METHODS: dict[int, Callable[[IO[bytes]], Iterator[bytes]]] = {
    9: _deflate64,
    12: lambda raw: _chunks(bz2.BZ2File(raw)),
    14: _lzma,
    93: lambda raw: _chunks(open_with_arrow("zstd", raw)),
    95: lambda raw: _chunks(lzma.LZMAFile(raw)),  # noqa: SIM115
}
