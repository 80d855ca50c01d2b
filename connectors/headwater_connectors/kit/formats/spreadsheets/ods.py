"""OpenDocument's sheets."""

import re
from collections.abc import Iterator
from itertools import groupby, repeat
from operator import itemgetter

from openpyxl.utils.cell import get_column_letter

from headwater_connectors.kit.formats.archives.zips import Zip
from headwater_connectors.kit.formats.documents.parts import Attributes, local
from headwater_connectors.kit.formats.documents.xml_text import XmlText
from headwater_connectors.kit.formats.grid import check_width
from headwater_connectors.kit.formats.header import Cells
from headwater_connectors.kit.formats.pieces import Piece
from headwater_connectors.kit.formats.spreadsheets.sheets import (
    cell_text,
    check_rows,
    sheet_name,
    sheet_pieces,
)

_CELLS = ("table-cell", "covered-table-cell")
_PADDED = re.compile(r"0\d+|\d+([ -]\d+){2,}|\d{5}-\d{4}")
#: What a repeated cell counts as, besides its text, towards the limits on unpacking.
_CELL_BYTES = 20


def ods_pieces(package: Zip, name: str) -> Iterator[Piece]:
    """Yield the sheets, and then their comments and drawings."""
    sheets = _Sheets(package)
    titled = (
        (title, map(itemgetter(1), rows))
        for (_, title), rows in groupby(sheets.rows(name), itemgetter(0))
    )
    yield from sheet_pieces(titled, package.content)
    yield from sheets.passages


class _Sheets(XmlText):
    """Takes the cells' paragraphs for itself, and leaves all others as text."""

    def __init__(self, package: Zip) -> None:
        super().__init__(package, "its settings", is_open_document=True)
        self._ready: list[tuple[tuple[int, str], Cells, int]] = []
        #: Its position and its title.
        self._sheet, self._shown = (0, ""), ""
        self._row: list[str] = []
        self._cell: Attributes = {}
        self._lines: list[str] = []
        self._tables = self._number = self._repeats = self._gap = 0

    def rows(self, name: str) -> Iterator[tuple[tuple[int, str], Cells]]:
        for _ in self.steps(name):
            for sheet, row, repeats in self._ready:
                yield from repeat((sheet, row), repeats)
            self._ready.clear()

    def start(self, name: str, attributes: Attributes) -> None:
        tag = local(name)
        self._tables += tag == "table"
        if self._tables != 1 or tag not in ("table", "table-row", *_CELLS):
            if tag == "annotation":
                column = get_column_letter(len(self._row) + self._gap + 1)
                self.move_to(f"the comment on {column}{self._number + 1} in {self._shown}")
            super().start(name, attributes)
            return
        given = {local(key): value for key, value in attributes.items()}
        self._tags.append("own cell" if tag in _CELLS else "own")
        if tag == "table":
            self._sheet, self._number = (self._sheet[0] + 1, given.get("name", "")), 0
            self._shown = f"sheet {sheet_name(self._sheet[1], self._sheet[0])}"
            self._ready.append((self._sheet, (), 1))
            self.move_to(self._shown)
        elif tag == "table-row":
            self._repeats = max(int(given.get("number-rows-repeated", 1)), 1)
            self._row, self._gap = [], 0
        else:
            self._cell, self._lines = given, []

    def paragraph(self, text: str) -> None:
        if self._tags[-1] == "own cell":
            self._lines.append(text)
            self._held = 0
        else:
            super().paragraph(text)

    def end(self, name: str) -> None:
        tag = local(name)
        self._tables -= tag == "table"
        is_own = self._tags[-1] in ("own", "own cell")
        super().end(name)
        if tag == "annotation":
            self.move_to(self._shown)
        elif is_own and tag in _CELLS:
            self._end_cell()
        elif is_own and tag == "table-row":
            # The empty rows that fill a sheet to its end are one row, repeated a million times.
            self._number += self._repeats
            if self._row:
                check_rows(self._number)
                self._count(self._row, self._repeats)
            self._ready.append((self._sheet, self._row, self._repeats if self._row else 1))

    def _end_cell(self) -> None:
        repeats = max(int(self._cell.get("number-columns-repeated", 1)), 1)
        if not (text := _text(self._cell, "\n".join(self._lines).strip())):
            self._gap += repeats
            return
        check_width(len(self._row) + self._gap + repeats)
        self._count([text], repeats)
        self._row += [""] * self._gap + [text] * repeats
        self._gap = 0

    def _count(self, cells: Cells, repeats: int) -> None:
        if repeats > 1:
            size = sum(map(len, cells)) + _CELL_BYTES * len(cells)
            self._package.content.count_unpacked(size * (repeats - 1))


def _text(cell: Attributes, shown: str) -> str:
    """A number is shown rounded or in a local spelling, so its stored value is preferred."""
    if "date-value" in cell:
        return cell["date-value"].removesuffix("T00:00:00").replace("T", " ")
    if "boolean-value" in cell:
        return cell["boolean-value"].capitalize()
    if (value := cell.get("value")) and not _PADDED.fullmatch(shown):
        return value if value.isdigit() else cell_text(float(value))
    return shown or cell.get("string-value", "").strip()
