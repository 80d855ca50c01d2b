"""Scanning files, and reading their rows, in one step."""

from dataclasses import dataclass

from headwater_analysis.detection import Detector
from headwater_connectors.kit.base import Connector, Examining, Target
from headwater_connectors.kit.formats.pieces import values_in
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.model.profiles import Extent
from headwater_graph.model.records import AssetRecord, ProfileRecord
from tests.connectors.scanned import Scanned

CARD = "4111111111111111"
OTHER_CARD = "5555555555554444"


@dataclass(frozen=True)
class Read(Scanned):
    connector: Connector

    @property
    def assets(self) -> dict[str, AssetRecord]:
        return {record.urn.name: record for record in self.of(AssetRecord)}

    @property
    def tables(self) -> set[str]:
        return {name for name, asset in self.assets.items() if asset.columns}

    @property
    def extents(self) -> dict[str, Extent]:
        return {record.urn.name: record.extent for record in self.of(ProfileRecord)}

    @property
    def findings(self) -> dict[tuple[str, str, str], object]:
        """By the asset's name, the column's (empty for text) and the label."""
        return {
            (record.urn.name, column.name, finding.label): finding
            for record in self.of(ProfileRecord)
            for column in record.columns
            for finding in column.findings
        }

    def rows(self, name: str) -> list[list]:
        return [
            [None if value == "" else value for value in row]
            for batch in self.connector.batches(self.assets[name])
            for row in zip(*map(values_in, batch.values()), strict=True)
        ]


def read(address, password=None) -> Read:
    connector = FilesConnector(Target(str(address), password))
    connector.examining = Examining(Detector(b"key"))
    return Read(list(connector.scan()), connector)
