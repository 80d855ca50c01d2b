"""What a connector is. Ours and a user's own are found alike, through entry points."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from graph_schema.errors import HeadwaterError
from graph_schema.records import Record
from graph_schema.urn import Urn
from graph_schema.vocabulary import Method


class ScanError(HeadwaterError):
    """The platform could not be read. The message is one clear sentence, with no credential."""

    code = "SCAN_FAILED"


@dataclass(frozen=True, slots=True)
class Target:
    #: A connection URL without its password, or an absolute path.
    address: str
    password: str | None = field(default=None, repr=False)
    #: For SQL files: their dialect, and the database (or one schema of it) that they run in.
    dialect: str | None = None
    runs_in: Urn | None = None


class Connector(ABC):
    #: Shown as the source's platform.
    platform: ClassVar[str]
    #: The strongest method that its access justifies. The store refuses a stronger one.
    ceiling: ClassVar[Method]
    #: Of several connectors that recognise an address, the highest is chosen.
    priority: ClassVar[int] = 0

    def __init__(self, target: Target) -> None:
        self.target = target

    @classmethod
    @abstractmethod
    def recognises(cls, address: str) -> bool:
        """Whether the address is this connector's. It opens no connection."""

    @abstractmethod
    def scan(self) -> Iterator[Record]:
        """Everything that the platform holds now: what is not yielded is retired.

        Yield `Unread` for a part that cannot be read, and raise `ScanError` to fail the whole scan.
        """
