"""Excel workbooks: a table for each sheet that holds anything."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import chain, dropwhile, islice
from typing import IO, Any

import openpyxl
import xlrd

from headwater_analysis.detection import holds_sensitive_value
from headwater_connectors.kit.formats.content import Content
from headwater_connectors.kit.formats.errors import BadFile, Opaque
from headwater_connectors.kit.formats.grid import grid_pieces
from headwater_connectors.kit.formats.header import Cells
from headwater_connectors.kit.formats.naming import safe_names
from headwater_connectors.kit.formats.pieces import FileType, Passage, Piece

_MOST_ROWS = 1_048_576
_LONGEST_NOTE = 6
_NOTE_ROWS = 100
_HARMLESS_BYTES = 10_000_000
_CHUNK = 1 << 20
_PADDED = re.compile(r"0[0 \\-]*0")
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_xlsx(content: Content) -> Iterator[Piece]:
    yield FileType("Excel", "sheet")
    with content.open_for_seeking() as stream:
        _check_archive(stream, content)
    with _xlsx(content) as book:
        sheets = book.worksheets
        yield from _sheets([sheet.title for sheet in sheets], map(_xlsx_rows, sheets))


def read_xls(content: Content) -> Iterator[Piece]:
    yield FileType("Excel", "sheet")
    with _xls(content) as book:

        def rows(index: int) -> Iterator[Cells]:
            for row in book.sheet_by_index(index).get_rows():
                yield _trimmed([_xls_text(cell, book.datemode) for cell in row])
            book.unload_sheet(index)

        yield from _sheets(book.sheet_names(), map(rows, range(book.nsheets)))


def _sheets(titles: list[str], sheets: Iterable[Iterator[Cells]]) -> Iterator[Piece]:
    """Yield each sheet that holds anything. Beside a table, a note is only text."""
    notes: list[tuple[str, list[Cells]]] = []
    has_table = False
    for name, rows in zip(safe_names(titles, "sheet"), sheets, strict=True):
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


def _is_note(rows: list[Cells]) -> bool:
    """A lone cell, or a few lines of prose with nothing sensitive in them."""
    lines = [cell for row in rows for cell in row if cell]
    if len(lines) < 2:
        return not any(map(holds_sensitive_value, lines))
    if len({len(row) for row in rows if row}) > 1 or len(lines) > sum(map(any, rows)):
        return False
    is_prose = lines[0].count(" ") > 1 and all(" " in line for line in lines)
    return is_prose and len(lines) <= _LONGEST_NOTE and not any(map(holds_sensitive_value, lines))


def _check_archive(stream: IO[bytes], content: Content) -> None:
    """`zipfile` never unpacks more than a member's stated size, so that size can be trusted."""
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        content.check_ratio(unpacked, content.stored_size, _HARMLESS_BYTES)
        for member in members:
            content.check_ratio(member.file_size, member.compress_size, _HARMLESS_BYTES)
            if "worksheets/" not in member.filename:
                content.check_memory(member.file_size)
            # openpyxl refuses them too, but only through whichever parser is installed.
            if member.filename.endswith((".xml", ".rels")):
                with archive.open(member) as part:
                    if b"<!ENTITY" in part.read(_CHUNK).replace(b"\0", b""):
                        raise BadFile("its XML declares entities, which no workbook needs")


@contextmanager
def _xlsx(content: Content) -> Iterator[openpyxl.Workbook]:
    # Its warnings quote cells.
    warnings.filterwarnings("ignore", module="openpyxl")
    with (
        content.open_for_seeking() as stream,
        closing(
            openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        ) as book,
    ):
        yield book


def _xlsx_rows(sheet: Any) -> Iterator[Cells]:
    # Many programs state a size that is wrong.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _MOST_ROWS:
            raise BadFile(f"a sheet has more than the limit of {_MOST_ROWS:,} rows")
        yield _trimmed([_xlsx_text(cell) for cell in row])


def _xlsx_text(cell: Any) -> str:
    text = _text(cell.value)
    # A postcode or an SSN is often a number, whose format gives it its zeros and dashes.
    if text.isdigit() and cell.data_type == "n" and _PADDED.fullmatch(shown := cell.number_format):
        places = shown.count("0")
        if len(text) <= places:
            return str(shown.replace("\\", "").replace("0", "{}").format(*text.zfill(places)))
    return text


@contextmanager
def _xls(content: Content) -> Iterator[Any]:
    """The format cannot be streamed."""
    data = bytearray()
    with content.open() as stream:
        while chunk := stream.read(_CHUNK):
            data += chunk
            content.check_memory(len(data))
    if _ENCRYPTED in data:
        raise Opaque("it is encrypted")
    # Its log quotes the file, and would go to standard output.
    with xlrd.open_workbook(
        file_contents=bytes(data), on_demand=True, ragged_rows=True, logfile=io.StringIO()
    ) as book:
        yield book


def _xls_text(cell: Any, date_mode: int) -> str:
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
        return _text(xlrd.xldate_as_datetime(cell.value, date_mode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return _text(bool(cell.value))
    return "" if cell.ctype == xlrd.XL_CELL_ERROR else _text(cell.value)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value).strip()


def _trimmed(cells: list[str]) -> list[str]:
    """Formatting alone makes cells exist."""
    while cells and not cells[-1]:
        cells.pop()
    return cells
