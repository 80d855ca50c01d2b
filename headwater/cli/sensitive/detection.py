"""Examines files on this machine as a scan does, on all cores."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from headwater.client import Json
from headwater_analysis.detection import Detector
from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_connectors.kit.base import Examining, ScanError
from headwater_connectors.kit.formats.assets import examined_records, not_read
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_connectors.storage.files.inventory import Item, items_of
from headwater_connectors.storage.files.stores import StoredFile, list_local
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.profiles import ColumnProfile, Finding
from headwater_graph.model.records import AssetRecord, ProfileRecord, Record
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, Examination
from headwater_workers.scan.named_values import NamedValues

T = TypeVar("T")

#: Small files go to a process together, up to so many or so large.
_CHUNK_FILES, _CHUNK_BYTES = 200, 4_000_000
_REFRESH_SECONDS = 0.1
_CRASHED = "Reading it ended the process, perhaps for want of memory."

#: In each process that examines, the count of the bytes that all of them have read.
_bytes_read: Any = None


def examine_paths(
    paths: Sequence[Path], labels: Collection[str], show_progress: Callable[[int, int], None]
) -> Json:
    """Return the findings, and what was not examined whole."""
    items: dict[Urn, Item] = {}
    records: list[Record] = []
    roots: dict[Urn, Path] = {}
    for path in paths:
        try:
            listing = list_local(path)
        except ScanError as error:
            raise InvalidInput(str(error)) from None
        roots[listing.root] = path.parent if listing.is_single_file else path
        items |= {item.urn: item for item in items_of(listing)}
        for skipped in listing.skipped:
            records += not_read(AssetRecord(skipped.urn, AssetKind.FOLDER), skipped.reason)
    records += _on_all_cores(list(items.values()), show_progress)
    return _report(records, roots, labels)


def _on_all_cores(items: list[Item], show_progress: Callable[[int, int], None]) -> Iterator[Record]:
    total, done = sum(item.size for item in items), multiprocessing.Value("q", 0)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

    def run(chunks: list[list[Item]], processes: int) -> Iterator[Record]:
        pool = ProcessPoolExecutor(processes, initializer=_start, initargs=(done,))
        try:
            futures = [pool.submit(_examine, chunk) for chunk in chunks]
            while wait(futures, _REFRESH_SECONDS).not_done:
                show_progress(min(done.value, total), total)
        except BaseException:
            for process in multiprocessing.active_children():
                process.kill()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        broken = []
        for chunk, future in zip(chunks, futures, strict=True):
            try:
                yield from future.result()
            except BrokenProcessPool:
                broken += chunk
        # A file that crashes a library fails all that waited, so halve them until it is alone.
        if len(broken) == 1:
            yield from not_read(AssetRecord(broken[0].urn, broken[0].kind), _CRASHED)
        elif broken:
            for half in (broken[::2], broken[1::2]):
                yield from run(list(_chunks(half)), processes)

    chunks = list(_chunks(items))
    return run(chunks, min(cores or 1, len(chunks))) if chunks else iter(())


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The largest come first, so that no core is left with one at the end."""
    chunk: list[Item] = []
    size = 0
    for item in sorted(items, key=lambda each: -each.size):
        chunk.append(item)
        size += item.size
        if size >= _CHUNK_BYTES or len(chunk) >= _CHUNK_FILES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _start(bytes_read: Any) -> None:
    global _bytes_read
    _bytes_read = bytes_read
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _examine(items: list[Item]) -> list[Record]:
    examining, limits = _Following(Detector(b"")), FileLimits()
    records: list[Record] = []
    for item in items:
        files = [replace(file, open=partial(examining.open, file)) for file in item.files]
        events = replace(item, files=files).read(limits)
        records += examined_records(AssetRecord(item.urn, item.kind), events, examining)
    examining.reach(sum(item.size for item in items))
    return records


class _Following(Examining):
    """Tells the progress bar how far the reading has come."""

    def __init__(self, detector: Detector) -> None:
        super().__init__(detector)
        self._file: StoredFile | None = None
        self._stream: IO[bytes] | None = None
        self._before = self._told = 0

    def open(self, file: StoredFile) -> IO[bytes]:
        if self._file and self._file is not file:
            self._before += self._file.size
        self._file, self._stream = file, file.open()
        return self._stream

    def watched(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            with suppress(ValueError):
                self.reach(self._before + self._stream.tell() if self._stream else 0)
            yield item

    def reach(self, position: int) -> None:
        if position > self._told:
            with _bytes_read.get_lock():
                _bytes_read.value += position - self._told
            self._told = position


def _report(records: list[Record], roots: dict[Urn, Path], labels: Collection[str]) -> Json:
    assets = {record.urn: record for record in records if isinstance(record, AssetRecord)}
    named = NamedValues(Pseudonyms(b""))
    for asset in assets.values():
        named.add(asset)
    profiles = [record for record in records if isinstance(record, ProfileRecord)]
    report: Json = {"findings": [], "doubts": [], "notRead": [], "examined": 0}
    for profile in sorted([*profiles, *named.profiles()], key=lambda each: each.urn.segments):
        asset, extent = assets[profile.urn], profile.extent
        file = asset.parent if asset.kind is AssetKind.TABLE and asset.parent else asset.urn
        where = {"path": _path(file, roots), "table": None if file is asset.urn else asset.urn.name}
        for column in profile.columns:
            for kind, found in (("findings", column.findings), ("doubts", column.doubts or ())):
                report[kind] += (where | _finding(column, f) for f in found if f.label in labels)
        if not extent or where["table"]:
            continue
        if extent.examination is Examination.WHOLE:
            report["examined"] += 1
        else:
            how_far = {"examination": extent.examination, "reason": extent.reason}
            report["notRead"].append({"path": where["path"]} | how_far)
    return report


def _path(urn: Urn, roots: dict[Urn, Path]) -> str:
    """As the user wrote it. A member of an archive goes on from the archive's path."""
    root = next((root for root in roots if urn.within(root)), None)
    start, names = (
        (roots[root], urn.segments[len(root.segments) :]) if root else ("/", urn.segments)
    )
    return str(Path(start, *names))


def _finding(column: ColumnProfile, finding: Finding) -> Json:
    return {
        "column": column.name or None,
        "label": finding.label,
        "matches": finding.matches,
        "rows": column.rows,
        "evidence": finding.evidence,
        "example": finding.example,
        "places": list(finding.places or ()),
        "keys": list(finding.paths or ()),
    }
