"""The statements in history files, from where the last scan stopped."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from headwater_analysis.detection.blanking import blanked
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.kit.history.logged import LoggedStatement
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.wording import printable
from headwater_connectors.pipelines.query_history import export_columns
from headwater_connectors.pipelines.query_history.history_files import (
    FILE_ERRORS,
    HistoryFile,
    failure,
)
from headwater_connectors.pipelines.query_history.log_entries import LogEntry, read_stderr
from headwater_connectors.pipelines.query_history.log_statements import LogStatements
from headwater_graph.common.digests import digest

#: A log that has left the folder is remembered for a while, since it may come back packed.
_MOST_REMEMBERED = 5000


class HistoryReader:
    def __init__(self, watermark: str | None) -> None:
        self.warnings: list[str] = []
        self.failures: list[str] = []
        self.statements_met = 0
        earlier: dict[str, Any] = json.loads(watermark or "{}")
        #: By path, the size and the time of change with which it was read.
        self._earlier_stamps: dict[str, str] = earlier.get("stamps", {})
        self._stamps: dict[str, str] = {}
        #: By a log's first entry, which survives renaming and packing: how many were read.
        self._entries: dict[str, int] = earlier.get("entries", {})
        #: The first and the last time in the exports that were read.
        self._period: list[float] = earlier.get("period", [])

    @property
    def watermark(self) -> str:
        entries = dict(list(self._entries.items())[-_MOST_REMEMBERED:])
        return json.dumps({"stamps": self._stamps, "entries": entries, "period": self._period})

    def logs(self, files: Sequence[HistoryFile]) -> Iterator[LoggedStatement]:
        ordered = sorted(
            _without_duplicates(files), key=lambda file: (_start_of(file), file.changed_at)
        )
        changed = [not self._is_unchanged(file) for file in ordered]
        statements = LogStatements()
        for number, file in enumerate(ordered):
            # The file before a changed one is read again for the sessions that it began.
            if any(changed[number : number + 2]):
                with self._reading(file):
                    yield from self._log(file, statements)
        yield from statements.end()

    def exports(self, files: Sequence[HistoryFile], dialect: str) -> list[LoggedStatement]:
        found: dict[LoggedStatement, int] = {}
        for file in files:
            if not self._is_unchanged(file):
                with self._reading(file):
                    # Two exports may overlap, while one may hold the same row twice.
                    for logged, count in self._export(file, dialect).items():
                        found[logged] = max(found.get(logged, 0), count)
        first, last = self._period or (1.0, 0.0)
        times = [*self._period, *(logged.at.timestamp() for logged in found)]
        self._period = [min(times), max(times)] if times else []
        # A row that comes late still gives its edges, but cannot be told from one that was counted.
        return [
            replace(each, times=0 if first <= each.at.timestamp() <= last else each.times * count)
            for each, count in sorted(found.items(), key=lambda pair: pair[0].at)
        ]

    def _is_unchanged(self, file: HistoryFile) -> bool:
        name = _remembered_as(file)
        if unchanged := self._earlier_stamps.get(name) == file.stamp:
            self._stamps[name] = file.stamp
        return unchanged

    @contextmanager
    def _reading(self, file: HistoryFile) -> Iterator[None]:
        try:
            file.content.digest()  # It refuses a gzip bomb.
            yield
        except FILE_ERRORS as error:
            self.failures.append(failure(file.path, error))
        else:
            self._stamps[_remembered_as(file)] = file.stamp

    def _log(self, file: HistoryFile, statements: LogStatements) -> Iterator[LoggedStatement]:
        identity, earlier, number, unreadable = "", 0, 0, 0
        for entry in _entries_of(file):
            if entry is None:
                unreadable += 1
                continue
            if not identity:
                identity = _identity(entry, file)
                earlier = self._entries.pop(identity, 0)
            number += 1
            self._entries[identity] = max(number, earlier)
            if "statement: " in entry.message or "execute " in entry.message:
                self.statements_met += 1
            yield from statements.take(entry, entry.at or file.changed_at, number <= earlier)
        self._warn(file, unreadable, "are cut off or malformed, and were left out")

    def _export(self, file: HistoryFile, dialect: str) -> dict[LoggedStatement, int]:
        assert file.export_reader
        found: dict[LoggedStatement, int] = {}
        unreadable = untimed = 0
        for row in file.export_reader(_limited(file.lines())):
            if row is None:
                unreadable += 1
            elif row and (logged := export_columns.statement_of(row, dialect, file.changed_at)):
                found[logged] = found.get(logged, 0) + 1
                written = export_columns.first(row, export_columns.TIME)
                if written and not export_columns.time_of(row):
                    untimed += 1
        if unreadable and not found:
            raise BadFile("its rows are cut off or malformed")
        self.statements_met += len(found)
        self._warn(file, unreadable, "are cut off or malformed, and were left out")
        self._warn(file, untimed, "have a time unlike 2026-01-31 23:59:00, so the file's is used")
        # Warehouses list the newest first, and times may tie.
        is_reversed = bool(found) and next(iter(found)).at > next(reversed(found)).at
        return dict(reversed(found.items())) if is_reversed else found

    def _warn(self, file: HistoryFile, count: int, what: str) -> None:
        if count:
            self.warnings.append(f"Some entries of {printable(file.path)} {what} ({count:,}).")


def _entries_of(file: HistoryFile) -> Iterator[LogEntry | None]:
    assert file.log_reader
    return file.log_reader(file.lines())


def _identity(first: LogEntry, file: HistoryFile) -> str:
    # Of the message only its length, since a digest of it would let a value be guessed.
    name = "" if first.at else printable(file.path)
    return digest(first.at, first.session, len(first.message), name)


def _start_of(file: HistoryFile) -> float:
    try:
        first = next(filter(None, _entries_of(file)), None)
    except FILE_ERRORS:
        first = None
    return (first.at if first and first.at else file.changed_at).timestamp()


def _remembered_as(file: HistoryFile) -> str:
    """The watermark is stored. Files whose names are blanked alike differ in their stamps."""
    path = printable(file.path)
    return path if blanked(path) == path else f"{blanked(path)} {file.stamp}"


def _without_duplicates(files: Sequence[HistoryFile]) -> list[HistoryFile]:
    """With several destinations the server writes each entry to x.log, x.csv and x.json."""
    best: dict[str, HistoryFile] = {}
    for file in sorted(files, key=lambda file: file.log_reader is read_stderr):
        best.setdefault(re.sub(r"\.(log|csv|json)(\.gz)?$", "", str(file.path)), file)
    return list(best.values())


def _limited(lines: Iterator[str]) -> Iterator[str]:
    """An export is held in memory, to be put in order."""
    most, size = ConnectorSettings().max_history_export_bytes, 0
    for line in lines:
        if (size := size + len(line)) > most:
            raise BadFile(
                f"it is larger than the limit of {most:,} bytes"
                " (HEADWATER_MAX_HISTORY_EXPORT_BYTES)"
            )
        yield line
