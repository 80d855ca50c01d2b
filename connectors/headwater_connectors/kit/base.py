"""The interface of a connector. Built-in ones and a user's own are found by entry points."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from headwater_connectors.kit.batching import by_column, take
from headwater_connectors.kit.examiners import Examiners
from headwater_graph.common.errors import HeadwaterError
from headwater_graph.model.profiles import LabelPattern
from headwater_graph.model.records import AssetRecord, Record
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Method

if TYPE_CHECKING:
    from headwater_analysis.detection.examiners import Values

T = TypeVar("T")


class ScanError(HeadwaterError):
    """The platform could not be read. The message is one clear sentence, with no credential."""

    code = "SCAN_FAILED"


class PartlyRead(ScanError):
    """Some columns were left out, or a policy may have hidden values. Raised after the last row."""

    def __init__(self, table: Urn, reasons: Mapping[str, str]) -> None:
        column, reason = next(iter(reasons.items()))
        super().__init__(f"Cannot tell what {table.qualified_name}.{column} holds. {reason}")
        #: By column, a sentence that quotes no value.
        self.reasons = reasons


@dataclass(frozen=True, slots=True)
class Target:
    #: A connection URL without its password, or an absolute path.
    address: str
    password: str | None = field(default=None, repr=False)
    #: For SQL files: their dialect, and the database (or one schema of it) that they run in.
    dialect: str | None = None
    runs_in: Urn | None = None
    #: The position of the last `Watermark` that a successful scan of this target yielded.
    watermark: str | None = None
    #: In a folder: the files and subfolders that another connector reads.
    left_out: frozenset[Path] = frozenset()
    #: The user's own labels, for a connector that stores what people wrote, such as titles.
    label_patterns: tuple[LabelPattern, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Sample:
    """Some rows of a table or a file. They go to detection, and are never stored or logged."""

    urn: Urn
    #: As in its `AssetRecord`. A column that could not be read is left out.
    columns: tuple[str, ...]
    rows: Sequence[Sequence[object]] = field(repr=False)


@dataclass(frozen=True, slots=True)
class NotSampled:
    urn: Urn
    #: A sentence that quotes no value.
    reason: str
    #: It should have worked, so the job warns, and what an earlier sample found is kept.
    failed: bool = False


class Examining:
    """What a scan lends to a connector that reads every value anyway, such as that of files."""

    def __init__(self, detector: Examiners) -> None:
        self.detector = detector

    def stamp(self, file: AssetRecord, version: str) -> str:
        """Digest a file's version together with all else that decides what is found in it."""
        return ""

    def keep_unchanged(self, file: AssetRecord, stamp: str) -> bool:
        """Report the records that have this stamp again. If all are there, the file is not read."""
        return False

    def script_stamp(self, settings: str) -> str:
        """Digest the settings of SQL files together with all else that decides what they mean."""
        return ""

    def is_script_unchanged(self, file: Urn, stamp: str) -> bool:
        """Whether this scan found the file unchanged, and its script is stored with this stamp."""
        return False

    def keep_script(self, file: Urn, stamp: str) -> None:
        """Report an unchanged script again."""

    def watched(self, items: Iterable[T]) -> Iterator[T]:
        """Pass items on, and raise between two of them if the job was cancelled."""
        return iter(items)


class Connector(ABC):
    #: Shown as the source's platform.
    platform: ClassVar[str]
    #: The strongest method that its access justifies. The store refuses a stronger one.
    ceiling: ClassVar[Method]
    #: Each query costs money, so it is sampled only on request.
    billed: ClassVar[bool] = False
    #: Of several connectors that recognise an address, the highest is chosen.
    priority: ClassVar[int] = 0
    #: Its platform leaves out what the account may not see, with no error, so that what is hidden
    #: looks deleted. A scan is then slower to retire it.
    hides_objects: bool = False
    #: It reads events, so a `SameAs` holds even if a later scan lacks it.
    reads_events: ClassVar[bool] = False
    #: Set before `scan`, unless sampling is off. An asset for which the scan then yields a
    #: `ProfileRecord`, ahead of the asset's own record, is not sampled.
    examining: Examining | None = None

    def __init__(self, target: Target) -> None:
        self.target = target

    @classmethod
    @abstractmethod
    def recognises(cls, address: str) -> bool:
        """Tell whether this connector reads the address, without opening a connection."""

    @abstractmethod
    def scan(self) -> Iterator[Record]:
        """Yield everything that the platform holds now. What is not yielded is retired.

        The scan itself holds back where much is missing at once, so an empty part needs no care.
        Yield `Unread` for a part that cannot be read, and raise `ScanError` to fail the whole scan.
        """

    def sample(self, assets: Iterable[AssetRecord], rows: int) -> Iterator[Sample | NotSampled]:
        """Yield a `Sample` or a `NotSampled` for each of these assets from the last `scan`.

        Up to `rows` rows from all over each, and the same ones while its content stays the same.
        """
        for asset in assets:
            yield NotSampled(asset.urn, "Its connector does not sample.")

    def test(self) -> None:
        """Raise `ScanError` if a scan could not start. By default, read one record."""
        records = self.scan()
        try:
            next(records, None)
        finally:
            getattr(records, "close", lambda: None)()

    def watched_paths(self) -> Sequence[Path]:
        """List the files and folders whose changes call for a new scan, without opening any."""
        return ()

    def watches(self, name: str) -> bool:
        """Whether a file of this name, at or under a watched path, can change what a scan finds."""
        return True

    def aggregate(self, asset: AssetRecord, expressions: Sequence[str]) -> Sequence[object]:
        """Return the one row of `SELECT expressions FROM asset`, in its platform's dialect."""
        raise ScanError(f"The {self.platform} connector cannot measure tables.")

    def column_values(self, asset: AssetRecord, column: str) -> Iterator[object]:
        """Stream the column's value in every row. `asset` is from an earlier scan."""
        raise ScanError(f"The {self.platform} connector cannot read values.")

    def batches(self, asset: AssetRecord) -> Iterator[Mapping[str, "Values"]]:
        """Stream every row of a table, by column name, in batches of bounded size, uncut.

        Count rows for each column: by default a batch holds only one, from `column_values`.
        Raises `PartlyRead` after the last batch if some columns are left out or under a policy.
        """
        columns = [column.name for column in asset.columns or ()]
        reasons = {}
        for column in columns:
            try:
                rows = zip(self.column_values(asset, column))
                yield from ({column: values} for (values,) in by_column(partial(take, rows)))
            except ScanError as error:
                reasons[column] = str(error)
        if len(reasons) == len(columns):
            raise ScanError(next(iter(reasons.values()), "It has no known columns."))
        if reasons:
            raise PartlyRead(asset.urn, reasons)
