"""What all workbooks share: which sheets are tables, and how a cell reads as text."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import chain, dropwhile, islice

from headwater_analysis.detection import holds_sensitive_value
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.kit.formats.grid import grid_pieces
from headwater_connectors.kit.formats.header import Cells
from headwater_connectors.kit.formats.naming import may_be_a_name, tidy
from headwater_connectors.kit.formats.pieces import Passage, Piece

#: A number format that gives a postcode or an SSN its zeros and dashes.
PADDED = re.compile(r"0[0 \\-]*0")

_MOST_ROWS = 1_048_576
_LONGEST_NOTE = 6
_NOTE_ROWS = 100
_LONG_ROW = 2000


def sheet_pieces(
    sheets: Iterable[tuple[str, Iterator[Cells]]], content: Content
) -> Iterator[Piece]:
    """Yield each titled sheet that holds anything. Beside a table, a note is only text."""
    notes: list[tuple[str, list[Cells]]] = []
    names: set[str] = set()
    has_table = False
    for position, (title, given) in enumerate(sheets, 1):
        rows = _counted(given, content)
        if (name := sheet_name(title, position)) != tidy(title):
            yield Passage(title, f"the name of {name}")
        names.add(name := f"{name}_{position}" if name in names else name)
        first = list(islice(dropwhile(lambda row: not any(row), rows), _NOTE_ROWS))
        if len(first) < _NOTE_ROWS and _is_note(first):
            notes += [(name, first)] if first else []
        else:
            has_table = True
            yield from grid_pieces(chain(first, rows), name)
    for name, first in notes:
        if has_table:
            yield Passage("\n".join(map("".join, first)), f"sheet {name}")
        else:
            yield from grid_pieces(first, name)


def _counted(rows: Iterator[Cells], content: Content) -> Iterator[Cells]:
    """A workbook stores a string once, so a long one in every cell makes a bomb."""
    for row in rows:
        if (size := sum(map(len, row))) > _LONG_ROW:
            content.count_unpacked(size)
        yield row


def sheet_name(title: str, position: int) -> str:
    """Return a name for a sheet that is safe to store."""
    return tidy(title) if may_be_a_name(title) else f"sheet{position}"


def check_rows(count: int) -> None:
    if count > _MOST_ROWS:
        raise BadFile(f"a sheet has more than the limit of {_MOST_ROWS:,} rows")


def padded(digits: str, shown: str) -> str:
    """Return a number as a format that matches `PADDED` shows it."""
    places = shown.count("0")
    if not digits.isdigit() or len(digits) > places:
        return digits
    return shown.replace("\\", "").replace("0", "{}").format(*digits.zfill(places))


def _is_note(rows: list[Cells]) -> bool:
    """A lone cell, or a few lines of prose with nothing sensitive in them."""
    lines = [cell for row in rows for cell in row if cell]
    if len(lines) < 2:
        return not any(map(holds_sensitive_value, lines))
    if len({len(row) for row in rows if row}) > 1 or len(lines) > sum(map(any, rows)):
        return False
    is_prose = lines[0].count(" ") > 1 and all(" " in line for line in lines)
    return is_prose and len(lines) <= _LONGEST_NOTE and not any(map(holds_sensitive_value, lines))


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value).strip()


def trimmed(cells: list[str]) -> list[str]:
    """Formatting alone makes cells exist."""
    while cells and not cells[-1]:
        cells.pop()
    return cells
