"""One database on a PostgreSQL server."""

from collections.abc import Iterator

from connectors.addresses import scheme_of
from connectors.base import Connector
from connectors.settings import ConnectorSettings
from graph_schema.records import Record
from graph_schema.vocabulary import Method


class PostgresConnector(Connector):
    platform = "postgres"
    ceiling = Method.SYSTEM_CATALOG

    @classmethod
    def recognises(cls, address: str) -> bool:
        return scheme_of(address) == cls.platform

    def scan(self) -> Iterator[Record]:
        # Every connector is loaded to recognise an address; only a scan needs the driver.
        from connectors.postgres.catalog import read_catalog
        from connectors.postgres.connection import open_snapshot

        with open_snapshot(self.target, ConnectorSettings()) as snapshot:
            yield from read_catalog(snapshot)
