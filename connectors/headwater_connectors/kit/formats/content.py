"""A file's bytes, unpacked where it is compressed, and hashed as they pass."""

import bz2
import gzip
import hashlib
import io
import lzma
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, cast

from headwater_connectors.kit.formats.errors import BadFile, OverLimit
from headwater_connectors.kit.formats.settings import FileLimits

#: What is enough to tell a file's format.
START_BYTES = 65_536

_CHUNK = 1 << 20
#: Small files of repeated rows pack very well, and do no harm.
_HARMLESS_BYTES = 100_000_000


def _open_with_arrow(codec: str, packed: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(packed, codec)


_UNPACKERS: dict[re.Pattern[bytes], Callable[[IO[bytes]], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"): bz2.open,
    re.compile(rb"\xfd7zXZ\0"): lzma.open,
    re.compile(rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18"): partial(_open_with_arrow, "zstd"),
    re.compile(rb"\x04\x22\x4d\x18"): partial(_open_with_arrow, "lz4"),
}


@dataclass(slots=True)
class _Total:
    """What one file has unpacked to, with everything inside it."""

    stored: int
    unpacked: int = 0


class Content:
    def __init__(
        self,
        open_stored: Callable[[], IO[bytes]],
        stored_size: int,
        limits: FileLimits,
        name: str = "",
        path: Path | None = None,
        is_plain: bool = False,
    ) -> None:
        """`name` is only a hint at the format. `path` is given for a file on this machine."""
        self._open_stored = open_stored
        self.stored_size = stored_size
        self.limits = limits
        self.name = name
        #: Another connector knows its structure, so if it is text, it is read as no more.
        self.is_plain = is_plain
        self._path = path
        self._depth = self._layers = 0
        self._total = _Total(stored_size)
        self._hash = hashlib.sha256()
        self._hashed = 0
        self._is_hashed = self._has_run_ahead = False
        self._refusal: BadFile | None = None

    def inside(self, name: str, open_stored: Callable[[], IO[bytes]], size: int) -> "Content":
        """Return the content of a file inside this one. It counts towards this one's limits."""
        inner = Content(open_stored, size, self.limits, name, is_plain=self.is_plain)
        inner._depth, inner._total = self._depth + self._layers + 1, self._total
        return inner

    @cached_property
    def start(self) -> bytes:
        """The first bytes. Where there are fewer than `START_BYTES`, they are all."""
        with self._stream() as stream:
            return stream.read(START_BYTES)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if len(self.start) < START_BYTES:
            yield io.BytesIO(self.start)
        else:
            with self._stream() as stream:
                yield stream

    @contextmanager
    def open_for_seeking(self) -> Iterator[IO[bytes]]:
        if len(self.start) < START_BYTES:
            yield io.BytesIO(self.start)
        elif self._layers or self._depth:
            with self._copy(tempfile.TemporaryFile()) as copy:
                yield copy
        else:
            with self._open_stored() as stored:
                yield stored

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Give a path to the content, for a library that takes nothing else."""
        if self.start and self._path and not self._layers:
            yield self._path
            return
        with tempfile.TemporaryDirectory(prefix="headwater-") as folder:
            path = Path(folder, "content")
            with self._copy(path.open("w+b")):
                yield path

    def digest(self) -> str:
        """Hash the unpacked content. After a pass to its end, nothing is read again."""
        if self.start and not self._is_hashed:
            with self._stream() as stream:
                while stream.read(_CHUNK):
                    pass
        return self._hash.hexdigest()

    def check_ratio(self, unpacked: int, packed: int, harmless: int = _HARMLESS_BYTES) -> None:
        ratio = self.limits.max_compression_ratio
        if unpacked > max(harmless, packed * ratio):
            raise BadFile(
                f"it unpacks to more than the limit of {ratio} times its size"
                " (HEADWATER_MAX_COMPRESSION_RATIO)"
            )

    def check_memory(self, size: int) -> None:
        if size > (most := self.limits.max_file_memory_bytes):
            raise BadFile(
                f"more than the limit of {most:,} bytes of it would be in memory at once"
                " (HEADWATER_MAX_FILE_MEMORY_BYTES)"
            )

    def count_unpacked(self, size: int) -> None:
        """Count bytes towards the outermost file's limits, and raise `OverLimit` beyond them."""
        self._total.unpacked += size
        try:
            self.check_ratio(self._total.unpacked, self._total.stored)
        except BadFile as error:
            raise OverLimit(str(error)) from None
        if self._total.unpacked > (most := self.limits.max_unpacked_bytes):
            raise OverLimit(
                f"it unpacks to more than the limit of {most:,} bytes"
                " (HEADWATER_MAX_UNPACKED_BYTES)"
            )

    @contextmanager
    def _copy(self, copy: IO[bytes]) -> Iterator[IO[bytes]]:
        with copy, self.open() as stream:
            shutil.copyfileobj(stream, copy, _CHUNK)
            copy.seek(0)
            yield copy

    @contextmanager
    def _stream(self) -> Iterator[IO[bytes]]:
        if self._refusal:
            raise self._refusal
        self._check_depth(0)
        with ExitStack() as stack:
            stored = _Tap(stack.enter_context(self._open_stored()))
            stream, layers = io.BufferedReader(stored), 0
            # Names mislead: a download can unpack a file and leave its .gz on.
            while unpack := next(
                (u for m, u in _UNPACKERS.items() if m.match(stream.peek())), None
            ):
                self._check_depth(layers := layers + 1)
                stream = io.BufferedReader(_Tap(stack.enter_context(unpack(stream))))
            self._layers = layers
            yield cast(IO[bytes], io.BufferedReader(_Tap(stream, partial(self._see, stored))))

    def _check_depth(self, layers: int) -> None:
        if self._depth + layers > (most := self.limits.max_archive_depth):
            raise BadFile(
                f"it lies inside more than the limit of {most} archives"
                " (HEADWATER_MAX_ARCHIVE_DEPTH)"
            )

    def _see(self, stored: "_Tap", position: int, chunk: bytes) -> None:
        """Each byte is hashed and counted once, however often the file is opened."""
        self._is_hashed = self._is_hashed or not chunk
        if new := chunk[self._hashed - position :]:
            self._hash.update(new)
            self._hashed += len(new)
            if self._layers:
                self.check_ratio(self._hashed, stored.position)
            if self._layers or self._depth:
                self.count_unpacked(len(new))
            is_dense = self._hashed > stored.position * self.limits.max_compression_ratio
            if is_dense and self._hashed > _CHUNK and not self._has_run_ahead:
                # Unpacking alone shows a bomb far sooner than examining what it unpacks to.
                self._has_run_ahead = True
                try:
                    self.digest()
                except BadFile as refusal:
                    self._refusal = refusal
                    raise


class _Tap(io.RawIOBase):
    """Passes a stream on, and shows each chunk with its position to a watcher."""

    def __init__(self, stream: Any, watcher: Callable[[int, bytes], None] | None = None) -> None:
        self._stream = stream
        self._watcher = watcher
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(len(buffer))
        buffer[: len(chunk)] = chunk
        if self._watcher:
            self._watcher(self.position, chunk)
        self.position += len(chunk)
        return len(chunk)
