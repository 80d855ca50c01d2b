"""A file's bytes, unpacked where it is compressed, and hashed as they pass."""

import bz2
import gzip
import hashlib
import io
import lzma
import re
import shutil
import subprocess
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
#: A member up to this size is still read after a bomb beside it has used those up.
_SMALL_BYTES = 10_000_000
#: An inner archive with so many bombs in it is taken for one itself.
_MOST_BOMBS = 5
#: A larger copy is moved from memory to a file that has no name.
_SPOOLED_BYTES = 16 << 20


def open_with_arrow(codec: str, packed: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(packed, codec)


_UNPACKERS: dict[re.Pattern[bytes], Callable[[IO[bytes]], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"): bz2.open,
    re.compile(rb"\xfd7zXZ\0"): lzma.open,
    re.compile(rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18"): partial(open_with_arrow, "zstd"),
    re.compile(rb"\x04\x22\x4d\x18"): partial(open_with_arrow, "lz4"),
}


@dataclass(slots=True)
class _Total:
    """What one file has unpacked to, with everything inside it."""

    stored: int
    unpacked: int = 0
    members: int = 0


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
        self._outer: Content | None = None
        self._depth = self._layers = self._bombs = 0
        #: How many stored bytes, and how many unpacked ones, a byte of the outermost file gives.
        self._stored_ratio = self._ratio = 1.0
        #: Its size in an archive that compresses each member.
        self._packed_size: int | None = None
        self._total = _Total(stored_size)
        self._hash = hashlib.sha256()
        self._hashed = self._own_unpacked = 0
        self._is_hashed = self._has_run_ahead = False
        self._refusal: BadFile | None = None
        #: Is shown the unpacked bytes as they pass, each of them once.
        self.watcher: Callable[[bytes], None] | None = None

    def inside(
        self, name: str, open_stored: Callable[[], IO[bytes]], size: int, packed: int | None = None
    ) -> "Content":
        """Return the content of a file inside this one. It counts towards this one's limits.

        `packed` is the room that it takes in this one, if it is compressed there.
        """
        if self._outer and self._bombs >= _MOST_BOMBS:
            raise self._too_dense()
        self._total.members += 1
        self.check_members(self._total.members, OverLimit)
        inner = Content(open_stored, size, self.limits, name, is_plain=self.is_plain)
        inner._outer, inner._total, inner._packed_size = self, self._total, packed
        inner._depth = self._depth + self._layers + 1
        inner._stored_ratio = inner._ratio = self._ratio * (size / packed if packed else 1)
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
            with self._copy(tempfile.SpooledTemporaryFile(_SPOOLED_BYTES)) as copy:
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
        with _folder_that_ends_with_us() as folder:
            path = folder / "content"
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
        if unpacked > max(harmless, packed * self.limits.max_compression_ratio):
            raise self._too_dense()

    def check_members(self, count: int, error: type[BadFile] = BadFile) -> None:
        if count > (most := self.limits.max_archive_members):
            raise error(
                f"it holds more than the limit of {most:,} files (HEADWATER_MAX_ARCHIVE_MEMBERS)"
            )

    def check_memory(self, size: int) -> None:
        if size > (most := self.limits.max_file_memory_bytes):
            raise BadFile(
                f"more than the limit of {most:,} bytes of it would be in memory at once"
                " (HEADWATER_MAX_FILE_MEMORY_BYTES)"
            )

    def count_unpacked(self, size: int) -> None:
        """Count bytes that a format unpacks for itself, and raise beyond this file's limits."""
        self._own_unpacked += size
        self.check_ratio(self._own_unpacked, self.stored_size)
        ratio = self._stored_ratio * self._own_unpacked / max(self.stored_size, 1)
        self._check_nested(ratio, self._own_unpacked, size)
        self._count(size)

    def _check_nested(self, ratio: float, size: int, more: int) -> None:
        """Ratios multiply from one archive to the next, and many small bombs make a large one."""
        if ratio > self.limits.max_compression_ratio:
            harmless = _HARMLESS_BYTES * (2 if size <= _SMALL_BYTES else 1)
            self.check_ratio(self._total.unpacked + more, self._total.stored, harmless)

    def _too_dense(self) -> BadFile:
        outer = self._outer
        while outer:
            outer._bombs += 1
            outer = outer._outer
        return BadFile(
            f"it unpacks to more than the limit of {self.limits.max_compression_ratio} times its"
            " size (HEADWATER_MAX_COMPRESSION_RATIO)"
        )

    def _count(self, size: int) -> None:
        self._total.unpacked += size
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
        if self._packed_size and not self._hashed:
            self.check_ratio(self.stored_size, self._packed_size)
            self._check_nested(self._stored_ratio, self.stored_size, self.stored_size)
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
        if self._refusal:
            raise self._refusal
        self._is_hashed = self._is_hashed or not chunk
        if new := chunk[self._hashed - position :]:
            self._hash.update(new)
            self._hashed += len(new)
            if self.watcher:
                self.watcher(new)
            try:
                self._judge(len(new), stored.position)
            except BadFile as refusal:
                self._refusal = refusal
                raise

    def _judge(self, more: int, stored: int) -> None:
        if self._layers or self._packed_size:
            self._count(more)
        if self._layers:
            self._ratio = self._stored_ratio * self._hashed / stored
            self.check_ratio(self._hashed, stored)
            self._check_nested(self._ratio, self._hashed, 0)
            is_dense = self._ratio > self.limits.max_compression_ratio
            if is_dense and self._hashed > _CHUNK and not self._has_run_ahead:
                # Unpacking alone shows a bomb far sooner than examining what it unpacks to.
                self._has_run_ahead = True
                self.digest()


@contextmanager
def _folder_that_ends_with_us() -> Iterator[Path]:
    """Give a temporary folder that is removed even if this process is killed."""
    with (
        tempfile.TemporaryDirectory(prefix="headwater-") as folder,
        # Its input ends when we do. In a session of its own, it outlives our process group.
        subprocess.Popen(
            ["/bin/sh", "-c", 'trap "" TERM; read -r _; rm -rf -- "$0"', folder],
            stdin=subprocess.PIPE,
            start_new_session=True,
        ) as remover,
    ):
        try:
            yield Path(folder)
        finally:
            remover.communicate(b"\n")


class _Tap(io.RawIOBase):
    """Passes a stream on, and shows each chunk with its position to a watcher."""

    def __init__(self, stream: Any, watcher: Callable[[int, bytes], None] | None = None) -> None:
        self._stream = stream
        self._watcher = watcher
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(min(len(buffer), _CHUNK))
        buffer[: len(chunk)] = chunk
        if self._watcher:
            self._watcher(self.position, chunk)
        self.position += len(chunk)
        return len(chunk)
