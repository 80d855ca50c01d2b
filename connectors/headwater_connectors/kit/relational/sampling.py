"""Sampling, counting and measuring tables, as far as every SQL engine does it alike."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_analysis.detection.examiners import Values
from headwater_connectors.kit.base import NotSampled, PartlyRead, Sample, ScanError
from headwater_connectors.kit.relational.failures import RowsUnreadable
from headwater_connectors.kit.relational.policies import ObscuredSample, Policies
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_graph.model.records import AssetRecord

Rows = list[tuple[object, ...]]
#: Some rows, as the values of each column in turn.
Batch = Sequence[Values]

COLUMN_UNREADABLE = "This account may not read the column, or reading it failed."
#: So many rows are tried to learn which columns can be read.
_TRIAL_ROWS = 100

_NEVER_RUN = {
    "view": "Views are not sampled: their labels come from lineage.",
    "foreign table": "Foreign tables are not read: their rows are in another system.",
    "synonym": "A synonym is not read: its labels come from lineage.",
}


class RowReader(ABC):
    """Reads tables through one open connection. Its methods raise `RowsUnreadable`."""

    @abstractmethod
    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        """Sample those of the columns that exist and may be read."""

    @abstractmethod
    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        """Stream these columns of every row, uncut. Fails if one of them cannot be read."""

    @abstractmethod
    def one_row(self, table: AssetRecord, expressions: str) -> Rows:
        """Run `SELECT expressions FROM table`, which may be a view."""

    @cached_property
    def all_policies(self) -> Policies:
        return Policies()

    def policies(self, table: AssetRecord) -> Policies:
        """Return the masking and row policies that the catalog shows, on this table at least."""
        return self.all_policies

    def is_cut(self, value: str | bytes) -> bool:
        """Tell whether a sampled value is as long as the sample's query lets it be."""
        return len(value) >= MAX_TEXT_LENGTH

    def aggregate(self, asset: AssetRecord, expressions: Sequence[str]) -> Sequence[object]:
        try:
            rows = self.one_row(asset, ", ".join(expressions)) if expressions else [()]
            if len(rows) == 1:
                return tuple(rows[0])
            reason = "The expressions do not give one row."
        except RowsUnreadable as error:
            reason = str(error)
        raise ScanError(f"Cannot measure {asset.urn.qualified_name}. {reason}")

    def sample(self, assets: Iterable[AssetRecord], rows: int) -> Iterator[Sample | NotSampled]:
        for asset in assets:
            try:
                _refuse_to_run(asset)
                policies, sample = self.policies(asset), self._sample(asset, rows)
                texts = (v for row in sample.rows for v in row if isinstance(v, str | bytes))
                cut = any(map(self.is_cut, texts))
                answer: Sample | NotSampled = CountedSample.of(sample, cut=cut)
                if reasons := policies.reasons(asset, sample.columns):
                    answer = ObscuredSample.of(sample, cut=cut, reasons=reasons)
            except RowsUnreadable as error:
                answer = NotSampled(asset.urn, str(error), error.failed)
            yield answer

    def batches(self, asset: AssetRecord) -> Iterator[Mapping[str, Values]]:
        """Stream the columns that can be read. Unlike sampling, this runs a view."""
        return self._stream(asset, [column.name for column in asset.columns or ()])

    def column_values(self, asset: AssetRecord, column: str) -> Iterator[object]:
        for batch in self._stream(asset, [column], f"{asset.urn.qualified_name}.{column}"):
            values = batch[column]
            yield from values if isinstance(values, Sequence) else values.to_pylist()

    def _stream(
        self, asset: AssetRecord, columns: Sequence[str], name: str | None = None
    ) -> Iterator[Mapping[str, Values]]:
        try:
            if asset.native_type != "view" or not asset.columns:
                _refuse_to_run(asset)
            reasons = self.policies(asset).reasons(asset, columns)
            readable, batches, batch = self._open(asset, columns)
            with closing(batches):
                while batch is not None:
                    yield dict(zip(readable, batch, strict=True))
                    batch = next(batches, None)
            reasons |= {each: COLUMN_UNREADABLE for each in columns if each not in readable}
            if reasons:
                raise PartlyRead(asset.urn, reasons)
            return
        except RowsUnreadable as error:
            reason = str(error)
        # Raised out here to have no context: the driver's exception may hold a value.
        raise ScanError(f"Cannot read {name}. {reason}" if name else reason)

    def _open(
        self, asset: AssetRecord, columns: Sequence[str]
    ) -> tuple[Sequence[str], Generator[Batch, None, None], Batch | None]:
        """Start to stream. Returns the columns that can be read, the stream and its first batch."""
        try:
            batches = self.every_row(asset, columns)
            return columns, batches, next(batches, None)
        except RowsUnreadable as error:
            if len(columns) == 1 or not error.maybe_one_column:
                raise
        readable = self._sample(asset, _TRIAL_ROWS).columns
        batches = self.every_row(asset, readable)
        return readable, batches, next(batches, None)

    def _sample(self, asset: AssetRecord, rows: int) -> Sample:
        columns = [column.name for column in asset.columns or ()]
        try:
            return self.some_rows(asset, columns, rows)
        except RowsUnreadable as error:
            if not error.maybe_one_column:
                raise
            # A computed column can fail on one row.
            sound = [column for column in columns if self._is_sound(asset, column, rows)]
            if not sound:
                raise
        return self.some_rows(asset, sound, rows)

    def _is_sound(self, asset: AssetRecord, column: str, rows: int) -> bool:
        try:
            self.some_rows(asset, [column], rows)
        except RowsUnreadable as error:
            if error.maybe_one_column:
                return False
            raise
        return True


def _refuse_to_run(asset: AssetRecord) -> None:
    if reason := _NEVER_RUN.get(asset.native_type or ""):
        raise RowsUnreadable(reason, failed=False)
    if not asset.columns:
        raise RowsUnreadable("It has no known columns.", failed=False)
