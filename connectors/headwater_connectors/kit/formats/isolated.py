"""Runs a reader in a process of its own, for libraries that a crafted file can crash or hang.

The process has limits on memory and time. It asks for the file's bytes as it needs them, so nothing
is copied to disk. It is used again for the next file, and ends when its input does.
"""

import atexit
import io
import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import IO, TYPE_CHECKING, Any

from headwater_connectors.kit.formats.errors import BadFile, cause_without_content
from headwater_connectors.kit.formats.pieces import Member, Passage

if TYPE_CHECKING:
    from headwater_connectors.kit.formats.content import Content

#: What Python and the libraries take before any file is read.
_BASE_BYTES = 200_000_000
_BUFFER_BYTES = 1 << 15
_idle: list["subprocess.Popen[bytes]"] = []


@dataclass(frozen=True, slots=True)
class Embedded:
    """What such a reader yields in place of a `Member`."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class _Wanted:
    position: int
    size: int


def read_isolated(reader: str, content: "Content") -> Iterator[Any]:
    """Yield what a reader yields. It is named from this package, and takes a seekable stream."""
    with content.open_for_seeking() as stream:
        process, limits = _process(), content.limits
        size, answer = stream.seek(0, io.SEEK_END), None
        try:
            _send(
                process.stdin, (reader, size, limits.max_file_memory_bytes, limits.max_page_seconds)
            )
            while not isinstance(answer := _answer(process, content), bool | BadFile):
                if isinstance(answer, _Wanted):
                    stream.seek(answer.position)
                    _send(process.stdin, stream.read(answer.size))
                elif isinstance(answer, Embedded):
                    content.count_unpacked(len(answer.data))
                    opener = partial(io.BytesIO, answer.data)
                    name = answer.name.replace("\\", "/").rpartition("/")[2]
                    yield Member((name,), content.inside(name, opener, len(answer.data)))
                else:
                    content.count_unpacked(len(answer.text) if isinstance(answer, Passage) else 0)
                    yield answer
        finally:
            if isinstance(answer, bool | BadFile):
                _idle.append(process)
            else:
                _end(process)
    if isinstance(answer, BadFile):
        raise answer


def _process() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            _end(process)
        return process
    command = [sys.executable, "-P", "-c", f"import {__name__} as module; module.serve()"]
    # A library's messages may quote the file.
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())


os.register_at_fork(after_in_child=_idle.clear)


def _send(pipe: Any, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _answer(process: Any, content: "Content") -> Any:
    with suppress(EOFError, pickle.UnpicklingError):
        return pickle.load(process.stdout)
    if process.wait() == -signal.SIGPROF:
        raise BadFile(
            f"a part of it takes more than the limit of {content.limits.max_page_seconds} seconds"
            " to read (HEADWATER_MAX_PAGE_SECONDS)"
        )
    raise BadFile(
        f"it is damaged, or needs more than the limit of {content.limits.max_file_memory_bytes:,}"
        " bytes of memory (HEADWATER_MAX_FILE_MEMORY_BYTES)"
    )


def serve() -> None:
    """Read the files that the parent process asks for, until it closes the pipe."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # A core dump would hold the file's content.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        reader, size, memory, seconds = pickle.load(sys.stdin.buffer)
        with suppress(ValueError):
            _, hard = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(resource.RLIMIT_DATA, (_BASE_BYTES + memory, hard))
        stream = io.BufferedReader(_ParentsFile(size, answers), _BUFFER_BYTES)
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            for piece in resolve_name(f"{__package__}.{reader}")(stream):
                _send(answers, piece)
                signal.setitimer(signal.ITIMER_PROF, seconds)
        except MemoryError:
            raise
        except BadFile as error:
            _send(answers, error)
        except Exception as error:
            _send(answers, BadFile(cause_without_content(error)))
        else:
            _send(answers, True)


class _ParentsFile(io.RawIOBase):
    def __init__(self, size: int, answers: IO[bytes]) -> None:
        self._size = size
        self._answers = answers
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        _send(self._answers, _Wanted(self._position, min(len(buffer), 1 << 20)))
        data = pickle.load(sys.stdin.buffer)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
