"""Splits separated values into cells: with Arrow where a block is regular, and else in Python."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from headwater_analysis.detection.cues import occurs
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.kit.formats.grid import Grid
from headwater_connectors.kit.formats.header import Cells, repeats
from headwater_connectors.kit.formats.pieces import BATCH_BYTES, Piece
from headwater_connectors.kit.formats.text import Text

#: A smaller block is split sooner than Arrow is set up.
_LEAST_FOR_ARROW = 50_000
#: How PostgreSQL, MySQL and Hive write a null.
_NULL = "\\N"

# The module's limit is the whole process's. Ours is on the row.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True, slots=True)
class Dialect:
    separator: str
    escape: str | None = None
    #: The usual number of fields, by which a row with stray quotes is put right.
    width: int = 0
    quote: str = '"'

    def reader(self, lines: Iterable[str], strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            escapechar=self.escape,
            quotechar=self.quote,
            skipinitialspace=self.separator != " ",
            strict=strict,
        )


def separated_pieces(text: Text, dialect: Dialect, skipped_lines: int) -> Iterator[Piece]:
    with text.open() as stream:
        lines = text.lines_from(stream)
        splitter = _Splitter(dialect, text)
        grid = Grid(splitter.rows(islice(lines, skipped_lines, None)))
        yield from grid.top()
        while block := "".join((splitter.unsplit(), stream.read(BATCH_BYTES), next(lines, ""))):
            last = block.rfind("\n") + 1
            if arrays := _arrow_columns(block[:last], dialect, grid.header):
                yield from grid.columns(arrays)
                block = block[last:]
            yield from grid.batches(splitter.rows(text.lines_from(io.StringIO(block)), lines))
        yield from grid.end()


def _arrow_columns(block: str, dialect: Dialect, header: Cells) -> list[Any] | None:
    """Split a block into the columns of its rows of data. None where only Python can."""
    oddities = (f"{dialect.separator} {dialect.quote}", "\ufeff", "\x1a", "```")
    if len(block) < _LEAST_FOR_ARROW or any(_holds(block, each) for each in oddities):
        return None
    import numpy
    import pyarrow.csv
    from pyarrow import compute

    from headwater_analysis.detection.batches import trimmed

    data = block.encode()
    names = [str(at) for at in range(dialect.width or 1)]
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data)),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote if dialect.quote in block else False,
                escape_char=dialect.escape or False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pyarrow.large_string()), check_utf8=False
            ),
        )
    except ValueError:
        return None
    lines = numpy.count_nonzero(numpy.frombuffer(data, numpy.uint8) == ord("\n"))
    is_line_by_line = table.num_rows == lines and "\n" not in table[-1][-1].as_py()
    if not (is_line_by_line or _is_well_quoted(data, dialect)):
        return None
    arrays = [trimmed(column.chunk(0)) for column in table.combine_chunks().columns]
    if _holds(block, _NULL):
        arrays = [compute.if_else(compute.equal(each, _NULL), "", each) for each in arrays]
    arrays = _without(arrays, [""] * len(arrays))
    if len(header) == len(arrays) and repeats(header, header):
        arrays = _without(arrays, header)
    return arrays if len(arrays[0]) else None


def _is_well_quoted(data: bytes, dialect: Dialect) -> bool:
    """Whether each quote that opens a cell also closes it, so that every parser reads it alike."""
    quote, separator = (f"\\x{{{ord(each):x}}}" for each in (dialect.quote, dialect.separator))
    quoted = f"{quote}(?:[^{quote}]|{quote}{quote})*{quote}"
    cell = f"(?:{quoted}| *(?:[^{quote}{separator}\\n ][^{separator}\\n]*)?)"
    return not dialect.escape and occurs(f"\\A(?:{cell}[{separator}\\n])*\\z", data)


def _holds(block: str, text: str) -> bool:
    """One character is found many times faster than several."""
    return all(character in block for character in text) and text in block


def _without(arrays: list[Any], row: Cells) -> list[Any]:
    """Leave out each copy of a row."""
    from pyarrow import compute

    alike = True
    for array, cell in zip(arrays, row, strict=True):
        alike = compute.and_(alike, compute.equal(array, cell))
        if not compute.any(alike).as_py():
            return arrays
    return [array.filter(compute.invert(alike)) for array in arrays]


class _Splitter:
    """A stray quote spoils only its own row, where a lenient parser would swallow the next ones."""

    def __init__(self, dialect: Dialect, text: Text) -> None:
        self._dialect = dialect
        self._longest_row = text.longest_row
        self._again: deque[str] = deque()
        self._read_again = 0

    def unsplit(self) -> str:
        """Take back the lines that were read ahead."""
        lines = "".join(self._again)
        self._again.clear()
        return lines

    def rows(self, lines: Iterator[str], more: Iterable[str] = ()) -> Iterator[Cells]:
        """Split all of `lines`. Only a row that they leave open goes on in `more`."""
        for row in self._split(lines, more):
            cells = list(map(str.strip, row))
            yield ["" if cell == _NULL else cell for cell in cells] if _NULL in cells else cells

    def _split(self, lines: Iterator[str], more: Iterable[str]) -> Iterator[list[str]]:
        again, all_lines = self._again, chain(lines, more)
        taken: list[str] = []
        length = 0

        def feed() -> Iterator[str]:
            nonlocal length
            while line := again.popleft() if again else next(all_lines if taken else lines, ""):
                taken.append(line)
                length += len(line)
                if length > self._longest_row:
                    return
                yield line

        while True:
            try:
                for row in self._dialect.reader(feed()):
                    taken.clear()
                    length = 0
                    yield row
                return
            except csv.Error:
                row, rest = _repaired_row(taken, self._dialect)
            self._read_again += sum(map(len, rest))
            if self._read_again > 3 * self._longest_row:
                raise BadFile("too many of its quotes are never closed")
            again.extendleft(reversed(rest))
            taken.clear()
            length = 0
            yield row


def _repaired_row(lines: list[str], dialect: Dialect) -> tuple[list[str], list[str]]:
    """The first row in lines that break the rules for quotes, and the lines that are left."""
    lenient = next(dialect.reader(lines, strict=False), [])
    paired = sum(line.count(dialect.quote) for line in lines) % 2 == 0
    if len(lenient) == dialect.width and paired:
        return lenient, []
    alone = next(dialect.reader(lines[:1], strict=False), [])
    return alone if len(alone) == dialect.width else lines[0].split(dialect.separator), lines[1:]
