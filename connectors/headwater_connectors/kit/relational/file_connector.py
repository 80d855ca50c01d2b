"""The base of connectors for a database that is one file."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar

from headwater_analysis.detection.examiners import Values
from headwater_connectors.kit.addresses import local_path, read_start
from headwater_connectors.kit.base import Connector, NotSampled, Sample, ScanError
from headwater_connectors.kit.relational.database import CatalogObject, Database
from headwater_connectors.kit.relational.sampling import RowReader
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_graph.model.records import AssetRecord, Estimate, Notice, Record
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Method


class DatabaseFileConnector(Connector):
    ceiling = Method.SYSTEM_CATALOG
    # What a file holds counts for more than what it is called.
    priority = 10

    #: The engine's name in a sentence.
    engine: ClassVar[str]
    magic: ClassVar[bytes]
    magic_offset: ClassVar[int] = 0
    #: What the name of its write-ahead log adds to the name of the file.
    log_suffix: ClassVar[str]

    @abstractmethod
    def read_catalog(self, path: Path, settings: ConnectorSettings) -> list[CatalogObject | Notice]:
        """Read the whole catalog, so that the file is released before any record is stored."""

    @abstractmethod
    def row_reader(
        self, path: Path, settings: ConnectorSettings
    ) -> AbstractContextManager[RowReader]: ...

    @classmethod
    def recognises(cls, address: str) -> bool:
        try:
            cls._database_file(address)
        except ScanError:
            return False
        return True

    def scan(self) -> Iterator[Record]:
        path = self._database_file(self.target.address)
        objects = self.read_catalog(path, ConnectorSettings())
        yield Estimate(len(objects))
        yield from Database(Urn.of_database_file(self.platform, path)).records(objects)

    def sample(self, assets: Iterable[AssetRecord], rows: int) -> Iterator[Sample | NotSampled]:
        path = self._database_file(self.target.address)
        with self.row_reader(path, ConnectorSettings()) as reader:
            yield from reader.sample(assets, rows)

    def column_values(self, asset: AssetRecord, column: str) -> Iterator[object]:
        path = self._database_file(self.target.address)
        with self.row_reader(path, ConnectorSettings()) as reader:
            yield from reader.column_values(asset, column)

    def batches(self, asset: AssetRecord) -> Iterator[Mapping[str, Values]]:
        path = self._database_file(self.target.address)
        with self.row_reader(path, ConnectorSettings()) as reader:
            yield from reader.batches(asset)

    def aggregate(self, asset: AssetRecord, expressions: Sequence[str]) -> Sequence[object]:
        path = self._database_file(self.target.address)
        with self.row_reader(path, ConnectorSettings()) as reader:
            return reader.aggregate(asset, expressions)

    def test(self) -> None:
        self._database_file(self.target.address)

    def watched_paths(self) -> Sequence[Path]:
        path = local_path(self.target.address, self.platform)
        return (path.resolve(), Path(f"{path.resolve()}{self.log_suffix}")) if path else ()

    @classmethod
    def _database_file(cls, address: str) -> Path:
        path = local_path(address, cls.platform)
        if path is None:
            raise ScanError(f"A {cls.engine} address is a path, or {cls.platform}:///path/to/file.")
        if read_start(path, cls.magic_offset + len(cls.magic))[cls.magic_offset :] != cls.magic:
            raise ScanError(f"{path} is not a {cls.engine} database, or it is encrypted.")
        return path.resolve()
