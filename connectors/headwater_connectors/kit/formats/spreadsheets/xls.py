"""Excel's workbooks until 2007. The format cannot be streamed."""

import io
from collections.abc import Iterator
from struct import unpack_from
from typing import Any

import xlrd

from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.documents.gaps import ENCRYPTED
from headwater_connectors.kit.formats.errors import Opaque
from headwater_connectors.kit.formats.header import Cells
from headwater_connectors.kit.formats.opaque import strings_in
from headwater_connectors.kit.formats.pieces import FileType, Passage, Piece
from headwater_connectors.kit.formats.spreadsheets.sheets import (
    PADDED,
    cell_text,
    padded,
    sheet_pieces,
    trimmed,
)

_PASSWORD, _TEXT_BOX, _CONTINUED = 0x2F, 0x1B6, 0x3C
#: Headers, footers, links, a chart's titles, and the values kept from a linked workbook.
_WORDED = (0x14, 0x15, 0x1B8, 0x100D, 0x5A)


def read_records(content: Content) -> Iterator[Piece]:
    """Read a workbook that is in no compound file, as the oldest and the embedded ones are."""
    with content.open() as stream:
        data = stream.read(content.limits.max_file_memory_bytes + 1)
    content.check_memory(len(data))
    yield from xls_pieces(data, content)


def xls_pieces(data: bytes, content: Content) -> Iterator[Piece]:
    yield FileType("Excel", "sheet")
    beside = list(_beside_cells(data))
    with _open(data) as book:
        shown = {
            xf.xf_index: found.format_str
            for xf in book.xf_list
            if (found := book.format_map.get(xf.format_key))
            and PADDED.fullmatch(found.format_str or "")
        }

        def rows(index: int) -> Iterator[Cells]:
            for row in book.sheet_by_index(index).get_rows():
                yield trimmed([_text(cell, book.datemode, shown) for cell in row])
            book.unload_sheet(index)

        sheets = map(rows, range(book.nsheets))
        yield from sheet_pieces(zip(book.sheet_names(), sheets, strict=True), content)
    yield from beside


def _open(data: bytes) -> Any:
    # Its log quotes the file, and would go to standard output.
    options = {"on_demand": True, "ragged_rows": True, "logfile": io.StringIO()}
    try:
        return xlrd.open_workbook(file_contents=data, formatting_info=True, **options)
    except Exception:
        # Many programs write formats that xlrd refuses.
        return xlrd.open_workbook(file_contents=data, **options)


def _text(cell: Any, date_mode: int, shown: dict[int, str]) -> str:
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
        return cell_text(xlrd.xldate_as_datetime(cell.value, date_mode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return cell_text(bool(cell.value))
    if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in shown:
        return padded(cell_text(cell.value), shown[cell.xf_index])
    return "" if cell.ctype == xlrd.XL_CELL_ERROR else cell_text(cell.value)


def _beside_cells(data: bytes) -> Iterator[Passage]:
    """Yield the text that xlrd passes over."""
    boxes, others = [], []
    at = awaited = 0
    while at + 4 <= len(data):
        kind, size = unpack_from("<HH", data, at)
        start, at = at + 4, at + 4 + size
        if kind == _PASSWORD:
            raise Opaque(ENCRYPTED)
        if kind == _TEXT_BOX:
            awaited = int.from_bytes(data[start + 10 : start + 12], "little")
            boxes.append("\n")
        elif kind == _CONTINUED and awaited > 0:
            encoding = "utf-16-le" if data[start : start + 1] == b"\x01" else "latin-1"
            boxes.append(data[start + 1 : at].decode(encoding, "replace")[:awaited])
            awaited -= len(boxes[-1])
        elif kind in _WORDED:
            others.append(strings_in(data[start:at]))
    yield Passage("".join(boxes), "a comment or a text box")
    yield Passage(b"\n".join(others), "a header, a link or a chart")
