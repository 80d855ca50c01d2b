"""Where the files are: a folder on this machine, or a bucket."""

import os
import stat
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import IO

from headwater_connectors.kit.addresses import status_of, unresolved_urn
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.file_names import Format, format_of
from headwater_connectors.kit.formats.readers import Event, read_file
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.walk import NotEntered, Unlisted, walk_everything
from headwater_connectors.kit.wording import without_values
from headwater_graph.model.urn import Urn


@dataclass(frozen=True, slots=True)
class StoredFile:
    urn: Urn
    #: The names that lead to it from the listing's root, its own last.
    path: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]
    modified: datetime | None
    #: Changes whenever its content does.
    version: str
    on_disk: Path | None = None
    #: As for `Content`.
    is_plain: bool = False

    @property
    def format(self) -> Format | None:
        return format_of(self.path[-1])

    def read(self, limits: FileLimits) -> Iterator[Event]:
        name = self.path[-1]
        return read_file(Content(self.open, self.size, limits, name, self.on_disk, self.is_plain))


@dataclass(frozen=True, slots=True)
class SkippedFolder:
    urn: Urn
    path: tuple[str, ...]
    #: A sentence for the coverage ledger.
    reason: str
    #: Set where it should have been read.
    warning: str | None = None


@dataclass(frozen=True, slots=True)
class Listing:
    #: The folder that was listed, or the one that holds the single file.
    root: Urn
    folder_urn: Callable[[tuple[str, ...]], Urn]
    is_single_file: bool = False
    files: list[StoredFile] = field(default_factory=list)
    skipped: list[SkippedFolder] = field(default_factory=list)


def list_local(path: Path, of_others: Container[Path] = ()) -> Listing:
    """List every file. `of_others` has the files and folders that another connector reads."""
    is_folder = stat.S_ISDIR(status_of(path).st_mode)
    root = (path if is_folder else path.parent).resolve()
    folder_urn = cache(lambda names: Urn.of_file(root.joinpath(*names)))
    listing = Listing(Urn.of_file(root), folder_urn, not is_folder)
    is_others = cache(lambda at: at in of_others or (at != root and is_others(at.parent)))
    home = ConnectorSettings().home
    for found in walk_everything(root, home) if is_folder else [root / path.name]:
        if isinstance(found, Path):
            names = found.parts[len(root.parts) :]
            listing.files.append(_stored(found, names, bool(of_others) and is_others(found)))
        else:
            listing.skipped.append(_skipped(found, root))
    return listing


def _stored(path: Path, names: tuple[str, ...], is_plain: bool) -> StoredFile:
    opener = partial(_open, path)
    try:
        status = path.stat()
        urn = Urn.of_file(path)
    except (OSError, RuntimeError):
        # A link to nowhere, or in a circle. Opening it will say so.
        return StoredFile(unresolved_urn(path), names, 0, opener, None, "")
    # A copy can keep a file's size and time of modification, but not its time of change.
    version = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {_log_of(path)}"
    modified = _time(status.st_mtime)
    return StoredFile(urn, names, status.st_size, opener, modified, version, path, is_plain)


def _log_of(database: Path) -> str:
    """SQLite and DuckDB keep their newest rows in a log beside the file."""
    for log in (f"{database}-wal", f"{database}.wal"):
        if os.path.isfile(log) and (status := Path(log).stat()).st_size:  # noqa: PTH113
            return f"{status.st_size} {status.st_mtime_ns}"
    return ""


def _skipped(found: Unlisted | NotEntered, root: Path) -> SkippedFolder:
    urn, names = unresolved_urn(found.folder), found.folder.relative_to(root).parts
    if isinstance(found, NotEntered):
        return SkippedFolder(urn, names, found.reason)
    return SkippedFolder(urn, names, "It cannot be listed.", without_values(found.message))


def _time(seconds: float) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (OverflowError, ValueError):
        return None


def _open(path: Path) -> IO[bytes]:
    # Opening a pipe would wait for its writer.
    if not stat.S_ISREG(path.stat().st_mode):
        raise (BadFile if format_of(path.name) else Opaque)("it is not a regular file")
    return path.open("rb")
