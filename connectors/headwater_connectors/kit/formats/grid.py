"""From rows of cells, as a CSV file or a sheet has them, to a table's pieces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, zip_longest
from typing import Any

from headwater_analysis.detection import holds_sensitive_value
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.kit.formats.header import Cells, find_header, repeats
from headwater_connectors.kit.formats.naming import may_be_a_name, safe_names
from headwater_connectors.kit.formats.pieces import BATCH_BYTES, Layout, Passage, Piece, Rows
from headwater_connectors.kit.formats.settings import MOST_COLUMNS
from headwater_graph.model.records import ColumnRecord

_FIRST_ROWS = 100
_FIRST_CHARACTERS = 2_000_000
_LONGEST_CELL_COMPARED = 1000
#: What Python spends on holding one cell, in the characters that would take as much.
_CELL_COST = 8
_ROW_NAMES = "its header is one cell short, so the first column is taken for R's row names"
_ROW_NUMBER = re.compile(r"(.*[_ ])?(id|no|nr|row|index)|#", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?([$€£¥%]|°[CF]|[kcm]m|[km]g|ms)[)\]]?")
_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|gesamt):?", re.IGNORECASE)


def grid_pieces(rows: Iterable[Cells], table: str = "") -> Iterator[Piece]:
    """Find the header among rows of stripped cells, and yield the table in batches."""
    rest = iter(rows)
    grid = Grid(rest, table)
    yield from grid.top()
    yield from grid.batches(rest)
    yield from grid.end()


class Grid:
    """Follows a table's shape as its rows pass."""

    def __init__(self, rows: Iterator[Cells], table: str = "") -> None:
        """Takes the first rows, which show the header."""
        self._table = table
        self._first = _first_rows(dropwhile(lambda row: not any(row), rows))
        first = [[cell[:_LONGEST_CELL_COMPARED] for cell in row] for row in self._first]
        self._header_at, self._start = find_header(first)
        #: As it is written, and so as it may be repeated.
        self.header: Cells = () if self._header_at is None else first[self._header_at]
        if self.header and self._start < len(first) and _holds_units(first[self._start]):
            self._start += 1
        self._headings: Cells = self.header
        self._remarks: tuple[str, ...] = ()
        below = [row for row in first[self._start :] if any(row)]
        if self.header and _lacks_first_name(self.header, below):
            self._headings, self._remarks = ("", *self.header), (_ROW_NAMES,)
        self._keys = safe_names(self._headings)
        self._empty = {at for at, cell in enumerate(self._headings) if not cell}
        #: The latest row waits, since a table's last row may be its totals.
        self._held: list[Cells] = []
        self._size = 0

    def top(self) -> Iterator[Piece]:
        """Yield the titles, the headings that can be no names, and the first rows."""
        above = [
            [cell for cell in row if at != self._header_at or not may_be_a_name(cell)]
            for at, row in enumerate(self._first[: self._start])
        ]
        if any(map(any, above)):
            place = f"the top of {self._table}" if self._table else "the top of the table"
            yield Passage("\n".join(map("\t".join, above)), place)
        self._held = [row for row in self._first[self._start :] if self._is_data(row)]
        self._first = []

    def batches(self, rows: Iterable[Cells]) -> Iterator[Rows]:
        for row in filter(self._is_data, rows):
            if self._size >= BATCH_BYTES:
                yield from self._flush()
            self._held.append(row)
            self._size += _CELL_COST * len(self._keys or row) + len("".join(row))

    def columns(self, arrays: list[Any]) -> Iterator[Rows]:
        """Yield Arrow's columns of stripped text, in which each row is data."""
        from pyarrow import compute

        yield from self._flush()
        self._widen(len(arrays))
        filled = (at for at in self._empty if at < len(arrays))
        self._empty -= {at for at in filled if compute.max(arrays[at]).as_py()}
        self._held = [[array[-1].as_py() for array in arrays]]
        columns = {key: array[:-1] for key, array in zip(self._keys, arrays, strict=False)}
        yield Rows(len(arrays[0]) - 1, columns, self._table)

    def end(self) -> Iterator[Piece]:
        if self._held and _is_total(self._held[-1]):
            self._held.pop()
        yield from self._flush()
        # Without a header, only its position identifies a column, so the empty ones count too.
        kept = [at for at in range(len(self._keys)) if not self.header or at not in self._empty]
        headings = self._headings
        names = self._keys
        if len(kept) < len(names):
            names = safe_names(headings[at] if at < len(headings) else "" for at in kept)
        # SQL is matched to columns by their position, and takes `column2` for one without a name.
        positions_hold = kept == list(range(len(kept))) and not any(
            cell == f"column{position}" for position, cell in enumerate(headings, 1)
        )
        columns = {self._keys[at]: ColumnRecord(name) for at, name in zip(kept, names, strict=True)}
        yield Layout(columns, self._table, positions_hold, self._remarks)

    def _is_data(self, row: Cells) -> bool:
        return any(row) and not repeats(row, self.header)

    def _flush(self) -> Iterator[Rows]:
        rows, self._held, self._size = self._held, [], 0
        if rows:
            self._widen(max(map(len, rows)))
            columns = list(zip_longest(*rows, fillvalue=""))
            self._empty -= {at for at in self._empty if at < len(columns) and any(columns[at])}
            yield Rows(len(rows), dict(zip(self._keys, columns, strict=False)), self._table)

    def _widen(self, width: int) -> None:
        if (known := len(self._keys)) < check_width(width):
            self._empty.update(range(known, width))
            self._keys = safe_names(islice(chain(self._keys, [""] * width), width))


def _lacks_first_name(header: Cells, rows: Sequence[Cells]) -> bool:
    """R's `write.table` starts each row with a unique name, and gives that column no heading."""
    if any(len(row) != len(header) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    first_is_named = (
        _ROW_NUMBER.fullmatch(header[0])
        and all(row[0].isdecimal() for row in rows)
        and not all(any(map(str.isdigit, row[1])) for row in rows)
    )
    return len({row[0] for row in rows}) == len(rows) and not first_is_named


def _holds_units(row: Cells) -> bool:
    return any(row) and all(_UNIT.fullmatch(cell) for cell in row if cell)


def _first_rows(rows: Iterator[Cells]) -> list[Cells]:
    first: list[Cells] = []
    characters = 0
    for row in islice(rows, _FIRST_ROWS):
        first.append(row)
        characters += check_width(len(row)) + sum(map(len, row))
        if characters > _FIRST_CHARACTERS:
            break
    return first


def check_width(width: int) -> int:
    if width > MOST_COLUMNS:
        raise BadFile(f"it has more than the limit of {MOST_COLUMNS:,} columns")
    return width


def _is_total(row: Cells) -> bool:
    is_labelled = _TOTAL.fullmatch(next(filter(None, row)))
    return bool(is_labelled) and not any(map(holds_sensitive_value, row))
