"""A file of OpenLineage events, or a folder of them."""

import stat
from collections.abc import Container, Generator, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from headwater_connectors.kit.addresses import PathConnector, local_path, status_of
from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.formats.file_names import format_of
from headwater_connectors.kit.sql_scripts import is_sql_name
from headwater_connectors.kit.walk import Unlisted, walk
from headwater_connectors.kit.wording import listed, printable
from headwater_connectors.pipelines.openlineage.event_files import (
    holds_events,
    is_cut_short,
    is_named_json,
    values_in,
)
from headwater_connectors.pipelines.openlineage.runs import runs_of
from headwater_connectors.pipelines.openlineage.translation import records_of, withdrawals
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.openlineage_events import Event, parse_event
from headwater_graph.model.records import Notice, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Method

#: A run that has had no end for so long is taken at its word.
ABANDONED_AFTER = timedelta(days=7)

_FILES_LOOKED_AT = 200


class OpenLineageConnector(PathConnector):
    platform = "openlineage"
    ceiling = Method.DECLARED
    # Above data files. Below other tools' projects, which may hold some events too.
    priority = -1
    reads_events = True

    @classmethod
    def recognises(cls, address: str) -> bool:
        path = local_path(address)
        if path is None or not path.is_dir():
            return path is not None and holds_events(path)
        found = walk(path.resolve(), lambda name: _may_hold_events(name) or _is_data(name))
        files = [each for each in islice(found, _FILES_LOOKED_AT) if isinstance(each, Path)]
        others = [file for file in files if not holds_events(file)]
        # A stray file of events does not make an export folder ours.
        return len(files) - len(others) >= max(sum(_is_data(file.name) for file in others), 1)

    @classmethod
    def own_files(cls, folder: Path) -> list[Path]:
        """List a folder's event files. If there are any, a damaged file counts as one."""
        files = [each for each in walk(folder, _may_hold_events) if isinstance(each, Path)]
        return list(filter(_is_of_events, files)) if any(map(holds_events, files)) else []

    def scan(self) -> Iterator[Record]:
        root = local_path(self.target.address)
        if root is None:
            raise ScanError("The address of OpenLineage events is a file or a folder.")
        is_folder = stat.S_ISDIR(status_of(root).st_mode)
        if is_folder:
            events, whole = yield from _read_folder(root.resolve(), self.target.left_out)
        else:
            events, whole = (yield from _read_file(root)), True
        parents = {event.parent_run_id for event in events if event.outputs} - {None}
        long_ago = datetime.now(UTC) - ABANDONED_AFTER
        runs = runs_of(events)
        if whole:
            # An earlier scan may have come before the rest of a run, or before its children.
            yield from withdrawals(part for run in runs for part in run.endings())
            yield from withdrawals(run for run in runs if run.id in parents)
        yield from records_of(runs, parents, lambda run: run.at < long_ago)


def _may_hold_events(name: str) -> bool:
    """The clients' file transports add no ending to the name that they are given."""
    return is_named_json(name) or "." not in name


def _is_of_events(file: Path) -> bool:
    return holds_events(file) or (is_named_json(file.name) and is_cut_short(file))


def _is_data(name: str) -> bool:
    return is_sql_name(name) or format_of(name) is not None


def _read_folder(
    root: Path, left_out: Container[Path]
) -> Generator[Record, None, tuple[list[Event], bool]]:
    """Returns its events, and whether all of it could be read."""
    events, others, faults = [], [], []
    for found in walk(root, _may_hold_events, left_out):
        if isinstance(found, Unlisted):
            faults.append(found.message)
        elif _is_of_events(found):
            try:
                events += yield from _read_file(found)
            except ScanError as error:
                faults.append(str(error))
        elif is_named_json(found.name):
            others.append(printable(found.relative_to(root)))
    yield from (Unread(Urn.of_file(root), fault) for fault in faults)
    if others:
        yield Notice(f"These files hold no OpenLineage events: {listed(others)}.")
    return events, not faults


def _read_file(path: Path) -> Generator[Record, None, list[Event]]:
    events, faults = [], []
    for place, value in values_in(path):
        try:
            events.append(parse_event(value))
        except InvalidInput as error:
            faults.append(f"{printable(path)}, {place}: {error}")
    if not events:
        raise ScanError(faults[0] if faults else f"{printable(path)} holds no events.")
    yield from map(Notice, faults)
    return events
