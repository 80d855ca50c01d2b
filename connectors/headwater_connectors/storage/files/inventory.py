"""Turns a listing of files into records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from headwater_connectors.kit.base import Examining, ScanError
from headwater_connectors.kit.formats.assets import examined_records, not_read
from headwater_connectors.kit.formats.readers import Event
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_connectors.kit.formats.table import Table, find_table
from headwater_connectors.storage.files import datasets
from headwater_connectors.storage.files.datasets import Folder
from headwater_connectors.storage.files.stores import Listing, StoredFile
from headwater_graph.model.records import AssetRecord, ProfileRecord, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind


@dataclass(frozen=True, slots=True)
class Item:
    """A file, or the parts of one dataset."""

    urn: Urn
    kind: AssetKind
    #: The folder that holds it. None where it is all that was listed.
    folder: Folder | None
    files: Sequence[StoredFile]
    #: The folder of a dataset.
    parts_in: Folder = ()

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def version(self) -> str:
        return ascii([(file.path, file.version, file.is_plain) for file in self.files])

    def read(self, limits: FileLimits) -> Iterator[Event]:
        if self.kind is AssetKind.DATASET:
            return datasets.read_parts(self.parts_in, self.files, limits)
        return self.files[0].read(limits)


def items_of(listing: Listing) -> list[Item]:
    if listing.is_single_file:
        return [Item(file.urn, AssetKind.FILE, None, [file]) for file in listing.files]
    alone, grouped = datasets.group(listing.files)
    return [
        *(
            Item(listing.folder_urn(at), AssetKind.DATASET, at[:-1] if at else None, parts, at)
            for at, parts in grouped.items()
        ),
        *(Item(file.urn, AssetKind.FILE, file.path[:-1], [file]) for file in alone),
    ]


def table_at(listing: Listing, urn: Urn) -> Table | None:
    """Find a table as it is now. Raises `ScanError` where some of it cannot be read."""
    for skipped in listing.skipped:
        if skipped.warning and (skipped.urn.within(urn) or urn.within(skipped.urn)):
            raise ScanError(skipped.warning)
    holders = [item for item in items_of(listing) if urn.within(item.urn)]
    # A file can lie in a dataset's folder and be no part of it.
    item = max(holders, key=lambda each: len(each.urn.segments), default=None)
    return find_table(urn, item.urn, partial(item.read, FileLimits())) if item else None


class Inventory:
    def __init__(self, listing: Listing, examining: Examining | None) -> None:
        self._listing = listing
        self._examining = examining
        self._limits = FileLimits()
        self.items = items_of(listing)
        self._reported = {item.urn for item in self.items if item.kind is AssetKind.DATASET}

    def records(self) -> Iterator[Record]:
        for skipped in self._listing.skipped:
            if skipped.warning:
                yield Unread(skipped.urn, skipped.warning)
            parent = skipped.path[:-1] if skipped.path else None
            yield from self._folders_down_to(parent)
            yield from not_read(self._asset(skipped.urn, AssetKind.FOLDER, parent), skipped.reason)
        for item in self.items:
            yield from self._folders_down_to(item.folder)
            yield from self._item(item, self._asset(item.urn, item.kind, item.folder))

    def _item(self, item: Item, asset: AssetRecord) -> Iterator[Record]:
        if self._examining is None:
            yield from examined_records(asset, item.read(self._limits), None)
            return
        stamp = self._examining.stamp(asset, item.version)
        if self._examining.keep_unchanged(asset, stamp):
            return
        count, is_sound = 0, True
        for record in examined_records(asset, item.read(self._limits), self._examining):
            is_sound &= not isinstance(record, Unread)
            if isinstance(record, AssetRecord | ProfileRecord):
                count += 1
                is_last = isinstance(record, AssetRecord) and record.urn == item.urn
                record = replace(
                    record, stamp=f"{stamp} {count}" if is_last and is_sound else stamp
                )
            yield record

    def _asset(self, urn: Urn, kind: AssetKind, folder: Folder | None) -> AssetRecord:
        parent = None if folder is None else self._listing.folder_urn(folder)
        return AssetRecord(urn, kind, parent=parent)

    def _folders_down_to(self, folder: Folder | None) -> Iterator[Record]:
        if folder is not None and (urn := self._listing.folder_urn(folder)) not in self._reported:
            self._reported.add(urn)
            parent = folder[:-1] if folder else None
            yield from self._folders_down_to(parent)
            yield self._asset(urn, AssetKind.FOLDER, parent)
