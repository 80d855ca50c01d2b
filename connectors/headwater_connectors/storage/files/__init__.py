"""The files in a folder or a bucket, or one file."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from itertools import chain
from pathlib import Path

from headwater_analysis.detection.examiners import Values
from headwater_connectors.kit.addresses import (
    DATABASE_SUFFIXES,
    PathConnector,
    local_path,
    scheme_of,
)
from headwater_connectors.kit.base import ScanError, Target
from headwater_connectors.kit.formats.file_names import format_of
from headwater_connectors.kit.formats.table import Table
from headwater_connectors.kit.sql_scripts import holds_sql, is_sql_name, scan_scripts
from headwater_connectors.kit.walk import walk
from headwater_connectors.kit.wording import shown
from headwater_connectors.storage.files.inventory import Inventory, table_at
from headwater_connectors.storage.files.measuring import is_gone, observe
from headwater_connectors.storage.files.stores import Listing, list_local
from headwater_graph.model.health import Observation, Probe
from headwater_graph.model.records import AssetRecord, Estimate, Notice, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, Method


class FilesConnector(PathConnector):
    platform = "files"
    ceiling = Method.SYSTEM_CATALOG
    # Other tools' projects hold data files too. Above SQL files, since it reads those as well.
    priority = -5

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        #: One listing serves all that a round of measurements observes.
        self._listing: Listing | None = None

    @classmethod
    def recognises(cls, address: str) -> bool:
        path = local_path(address)
        if path is None:
            return scheme_of(address) == "s3"
        if path.is_dir():
            return any(isinstance(found, Path) for found in walk(path.resolve(), is_data_name))
        is_for_others = is_sql_name(path.name) or path.suffix.lower() in DATABASE_SUFFIXES
        return path.is_file() and not is_for_others

    def scan(self) -> Iterator[Record]:
        with_sql = holds_sql(self.target.address, self.target.left_out)
        return self._scan(scan_scripts(self.target, self.examining) if with_sql else None)

    def scan_files(self) -> Iterator[Record]:
        """Examine every file, and read none as SQL."""
        return self._scan(None)

    def _scan(self, others: Iterator[Record] | None) -> Iterator[Record]:
        """Examine every file, and then yield what other connectors make of some of them."""
        listing = self._list()
        inventory = Inventory(listing, self.examining)
        # A wrong dialect is refused before any file is read.
        first = next(others, None) if others else None
        yield Estimate(len(inventory.items) + (first.records if isinstance(first, Estimate) else 0))
        if not inventory.items and others is None:
            yield Notice(f"There are no files in {shown(listing.root)}.")
        whole = listing.files[0].urn if listing.is_single_file else listing.root
        is_all = listing.is_single_file or not listing.files
        told: set[Unread] = set()
        for record in inventory.records():
            if isinstance(record, Unread) and is_all and record.urn == whole:
                raise ScanError(record.message)
            if isinstance(record, Unread):
                told.add(record)
            yield record
        for other in filter(None, chain([first], others or ())):
            if not isinstance(other, Estimate) and not (
                isinstance(other, Unread) and other in told
            ):
                yield other

    def observe(
        self, urn: Urn, kind: AssetKind, probes: Sequence[Probe], zone: tzinfo
    ) -> Observation:
        """Measure a file, a dataset or a folder now. With no probes, nothing is opened."""
        path = local_path(self.target.address)
        if path is not None and is_gone(path):
            return Observation(present=False)
        self._listing = self._listing or self._list()
        return observe(self._listing, urn, kind, probes, zone)

    def listed(self) -> set[Urn]:
        """List every file and each folder above one, without opening any."""
        path = local_path(self.target.address)
        if path is not None and is_gone(path):
            return set()
        self._listing = self._listing or self._list()
        found: set[Urn] = set()
        for start in (self._listing.root, *(file.urn for file in self._listing.files)):
            urn: Urn | None = start
            while urn is not None and urn not in found:
                found.add(urn)
                urn = urn.parent
        return found

    def batches(self, asset: AssetRecord) -> Iterator[Mapping[str, Values]]:
        return self._table(asset.urn).batches()

    def column_values(self, asset: AssetRecord, column: str) -> Iterator[object]:
        return self._table(asset.urn).values(column)

    def _table(self, urn: Urn) -> Table:
        if table := table_at(self._list(), urn):
            return table
        raise ScanError(f"{shown(urn)} is no longer there.")

    def _list(self) -> Listing:
        if scheme_of(self.target.address) == "s3":
            # Importing the AWS libraries takes a second.
            from headwater_connectors.storage.files.buckets import list_bucket

            return list_bucket(self.target)
        path = local_path(self.target.address)
        if path is None:
            raise ScanError("The address of files is a path, or s3://bucket/prefix.")
        return list_local(path, self.target.left_out)


def is_data_name(name: str) -> bool:
    return format_of(name) is not None
