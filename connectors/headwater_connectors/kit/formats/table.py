"""One table of a file, for reading its rows again."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from headwater_analysis.detection.examiners import Values
from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.formats.assets import table_urn, urn_of
from headwater_connectors.kit.formats.examining import examine
from headwater_connectors.kit.formats.pieces import Layout, Rows, values_in
from headwater_connectors.kit.formats.readers import Event, Failure, Inside
from headwater_connectors.kit.wording import shown
from headwater_graph.model.urn import Urn


@dataclass(frozen=True, slots=True)
class Table:
    urn: Urn
    layout: Layout
    row_count: int
    _inside: Inside
    _read: Callable[[], Iterable[Event]]

    @property
    def types(self) -> dict[str, str | None]:
        """The type of each column, by its name and in order."""
        return {column.name: column.data_type for column in self.layout.columns.values()}

    def batches(self) -> Iterator[Mapping[str, Values]]:
        """Stream every row, by the columns' names."""
        for at, piece in self._read():
            if at == self._inside and isinstance(piece, Failure):
                raise _cannot_read(self.urn, piece)
            if at == self._inside and isinstance(piece, Rows) and piece.table == self.layout.table:
                nulls = [None] * piece.count
                yield {c.name: piece.columns.get(k, nulls) for k, c in self.layout.columns.items()}

    def values(self, column: str) -> Iterator[object]:
        if column not in self.types:
            raise ScanError(f"{shown(self.urn)} no longer has the column {column}.")
        for batch in self.batches():
            yield from values_in(batch[column])


def find_table(urn: Urn, file: Urn, read: Callable[[], Iterable[Event]]) -> Table | None:
    """Find a table in the file that `read` reads. Raises `ScanError` if that cannot be told."""
    for examined in examine(read(), file.name, None):
        place = urn_of(file, examined.inside)
        for table in examined.tables:
            # A workbook that has lost its other sheets goes by the file's name.
            names = [table_urn(place, examined, table)]
            names += [place.child(table.layout.table)] if table.layout.table else []
            if urn in names and not examined.failure:
                return Table(urn, table.layout, table.rows, examined.inside, read)
        # A count that left a part out would pass for a full one.
        if examined.failure and urn.within(place):
            raise _cannot_read(place, examined.failure)
    return None


def _cannot_read(urn: Urn, failure: Failure) -> ScanError:
    return ScanError(f"Cannot read {shown(urn)}: {failure.cause}.")
