"""Telling that files have changed, without opening any."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from headwater_connectors.kit.base import Connector
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.walk import walk_names
from headwater_graph.store.db.database import Database
from headwater_graph.store.sources import refresh
from headwater_graph.store.sources.sources import ConnectorTraits, Source

#: A check that takes longer is not made every time.
QUICK_SECONDS = 0.2
#: The stamp of a path that is missing or unreadable, or holds nothing that a connector knows.
UNRECOGNISED = "unrecognised"


@dataclass(frozen=True, slots=True)
class FileCheck:
    traits: ConnectorTraits
    stamp: str | None
    seconds: float = 0


def check_files(connector: Connector, source: Source) -> FileCheck:
    if source.refresh.billed is not False and connector.billed:
        return FileCheck(ConnectorTraits(billed=True, watchable=False), None)
    began = time.monotonic()
    stamp = stamp_of(connector) if connector.watched_paths() else None
    return FileCheck(
        ConnectorTraits(connector.billed, bool(stamp)), stamp, time.monotonic() - began
    )


def record(database: Database, source: Source, check: FileCheck) -> Source:
    if check.traits != source.traits:
        refresh.note_traits(database, source.id, check.traits)
    if check.stamp and max(check.seconds, source.watch.seconds) > QUICK_SECONDS:
        refresh.note_cost(database, source.id, check.seconds)
    return replace(source, traits=check.traits)


def watched_files(connector: Connector) -> Iterator[tuple[str, os.stat_result]]:
    """Yield each file whose change calls for a new scan, with its status."""
    home = ConnectorSettings().home
    is_home = {str(home.resolve()) if home else None}.__contains__
    for root in sorted(set(connector.watched_paths())):
        found: Iterable[object] = [str(root)] if connector.watches(root.name) else []
        if os.path.isdir(root):  # noqa: PTH112 - Path.is_dir raises where access is denied.
            found = walk_names(root.resolve(), connector.watches, is_home)
        for path in found:
            if isinstance(path, str) and (status := _status(path)):
                yield path, status


def stamp_of(connector: Connector) -> str:
    """Digest the name, size, times and mode of each watched file."""
    digest = hashlib.blake2b(digest_size=12)
    for path, status in watched_files(connector):
        # A copy can keep a file's size and time of modification, but not its time of change.
        # SQLite renews that of its log even for a reader, if the reader is root.
        changed = 0 if path.endswith("-wal") else status.st_ctime_ns
        told = f"\0{status.st_size} {status.st_mtime_ns} {changed} {status.st_mode}\0"
        digest.update(os.fsencode(path + told))
    return digest.hexdigest()


def _status(path: str) -> os.stat_result | None:
    """The status of a plain file, unless it is gone or only a reader has left it there."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    # Merely reading a SQLite database makes these, so that one scan would call for the next.
    is_empty_log = path.endswith(("-wal", ".wal")) and status.st_size == 0
    is_read = stat.S_ISREG(status.st_mode) and not (is_empty_log or path.endswith("-shm"))
    return status if is_read else None
