"""Addresses, and the files on this machine that they name."""

import gzip
import os
import re
import stat
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

from headwater_connectors.kit.base import Connector, ScanError
from headwater_connectors.kit.wording import cause_of, printable
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.platforms import platform_of
from headwater_graph.model.urn import Urn

GZIP_MARK = b"\x1f\x8b"
DATABASE_SUFFIXES = (".db", ".db3", ".ddb", ".duckdb", ".s3db", ".sqlite", ".sqlite3")
_CHUNK = 1 << 22
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+._-]*)://")


def scheme_of(address: str) -> str | None:
    """Return an address's main scheme, as `postgres` for `postgresql://`, or None for a path."""
    found = _SCHEME.match(address)
    return platform_of(found[1]).scheme if found else None


def local_path(address: str, scheme: str = "file") -> Path | None:
    """Return the path in a plain address, a `file:///` URL, or such a URL of this scheme."""
    found = scheme_of(address)
    if found is None:
        return Path(address)
    rest = address.partition("://")[2]
    if found not in (scheme, "file") or not rest.startswith("/"):
        return None
    # SQLAlchemy writes a fourth slash, and few people escape the path that they paste.
    as_typed = "/" + rest.lstrip("/")
    return Path(as_typed if os.path.lexists(as_typed) else unquote(as_typed.partition("?")[0]))


class PathConnector(Connector):
    """A connector that watches its address for changes, if that is a local path."""

    def watched_paths(self) -> Sequence[Path]:
        path = local_path(self.target.address)
        return () if path is None else (path,)


def unresolved_urn(path: Path) -> Urn:
    """Name a file where it was found, without following links, which may lead nowhere."""
    return Urn.of("file", "", *path.parts[1:])


def status_of(path: Path) -> os.stat_result:
    try:
        return path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise ScanError(f"There is no file or folder at {printable(path)}.") from None
    except OSError as error:
        raise ScanError(f"Cannot read {printable(path)}: {cause_of(error)}.") from None


def read_start(path: Path, size: int) -> bytes:
    """Read up to `size` bytes of a regular file. Raise `ScanError` for anything else."""
    # Opening a pipe would wait for its writer.
    if not stat.S_ISREG(status_of(path).st_mode):
        raise ScanError(f"{printable(path)} is not a regular file.")
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise ScanError(f"Cannot read {printable(path)}: {cause_of(error)}.") from None


def unpacked_start(path: Path, size: int) -> bytes:
    """Read up to `size` bytes of a file that may be gzipped."""
    chunks = []
    try:
        with gzip.open(path) if read_start(path, 2) == GZIP_MARK else path.open("rb") as file:
            while size and (chunk := file.read(min(size, _CHUNK))):
                chunks.append(chunk)
                size -= len(chunk)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ScanError(f"{printable(path)} is cut off or damaged: its gzip is broken.") from None
    except OSError as error:
        raise ScanError(f"Cannot read {printable(path)}: {cause_of(error)}.") from None
    return b"".join(chunks)


def too_large(path: Path, most_bytes: int, variable: str) -> ScanError:
    limit = f"{most_bytes:,} bytes ({variable})"
    return ScanError(f"{printable(path)} is larger than the limit of {limit}.")


def read_source(path: Path, most_bytes: int, decode: Callable[[bytes], str]) -> str:
    """Read a SQL file or a project's file as text, or raise `ScanError`."""
    if (size := status_of(path).st_size) > most_bytes:
        raise too_large(path, most_bytes, "HEADWATER_MAX_SQL_FILE_BYTES")
    try:
        return decode(read_start(path, size))
    except InvalidInput as not_text:
        raise ScanError(f"{printable(path)}: {not_text}") from None
