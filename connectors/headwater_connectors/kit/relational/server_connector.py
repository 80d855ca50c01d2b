"""A database on a server. A platform states its driver, and how to open a session."""

import shlex
import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import ClassVar

from headwater_analysis.detection.examiners import Values
from headwater_connectors.kit.addresses import scheme_of
from headwater_connectors.kit.base import Connector, NotSampled, Sample, ScanError
from headwater_connectors.kit.relational.sampling import RowReader
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.wording import first_line
from headwater_graph.model.records import AssetRecord, Record
from headwater_graph.model.vocabulary import Method


@dataclass(frozen=True, slots=True)
class Driver:
    """A vendor's client library, which is an optional extra."""

    module: str
    #: As pip takes it.
    package: str

    def require(self, engine: str) -> None:
        try:
            import_module(self.module)
        except ImportError as error:
            # An environment that uv has made has no pip.
            python = shlex.quote(sys.executable)
            pip = (
                f"{python} -m pip install"
                if find_spec("pip")
                else f"uv pip install --python {python}"
            )
            raise ScanError(
                f"The worker cannot load the driver for {engine} ({first_line(error)})."
                f" Install it with: {pip} {shlex.quote(self.package)}"
            ) from None


class Session(RowReader):
    """One read-only connection."""

    @abstractmethod
    def catalog(self) -> Iterator[Record]:
        """Read the catalog, usually by passing its objects to `Database.records`."""

    def history(self, watermark: str | None) -> Iterator[Record]:
        """Yield `Observed` records and a `Watermark` after the catalog, or a `Notice` of why not.

        `kit/history/observe.py` makes them. The connector's ceiling must allow them.
        """
        return iter(())


class ServerConnector(Connector):
    ceiling = Method.SYSTEM_CATALOG
    hides_objects = True

    #: Its name in a sentence.
    engine: ClassVar[str]
    driver: ClassVar[Driver]

    @abstractmethod
    def connect(self, settings: ConnectorSettings) -> AbstractContextManager[Session]:
        """Open a session. Turn every failure of the driver, in the block too, into `ScanError`.

        Import the driver in here: every connector is loaded to recognise an address.
        """

    @classmethod
    def recognises(cls, address: str) -> bool:
        return scheme_of(address) == cls.platform

    def scan(self) -> Iterator[Record]:
        with self._session() as session:
            yield from session.catalog()
            yield from session.history(self.target.watermark)

    def sample(self, assets: Iterable[AssetRecord], rows: int) -> Iterator[Sample | NotSampled]:
        with self._session() as session:
            yield from session.sample(assets, rows)

    def column_values(self, asset: AssetRecord, column: str) -> Iterator[object]:
        with self._session() as session:
            yield from session.column_values(asset, column)

    def batches(self, asset: AssetRecord) -> Iterator[Mapping[str, Values]]:
        with self._session() as session:
            yield from session.batches(asset)

    def aggregate(self, asset: AssetRecord, expressions: Sequence[str]) -> Sequence[object]:
        with self._session() as session:
            return session.aggregate(asset, expressions)

    def test(self) -> None:
        with self._session():
            pass

    def _session(self) -> AbstractContextManager[Session]:
        self.driver.require(self.engine)
        return self.connect(ConnectorSettings())
