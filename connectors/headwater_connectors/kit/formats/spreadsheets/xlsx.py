"""Excel's workbooks since 2007. A sheet's XML is streamed, and only its strings are held."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.utils.escape import unescape

from headwater_connectors.kit.formats.archives.zips import Zip
from headwater_connectors.kit.formats.documents.parts import (
    Attributes,
    local,
    parse,
    related,
    tags,
)
from headwater_connectors.kit.formats.grid import check_width
from headwater_connectors.kit.formats.header import Cells
from headwater_connectors.kit.formats.isolated import read_isolated
from headwater_connectors.kit.formats.pieces import Passage, Piece
from headwater_connectors.kit.formats.spreadsheets.sheets import (
    PADDED,
    cell_text,
    check_rows,
    padded,
    sheet_name,
    sheet_pieces,
    trimmed,
)

#: Each row and cell states its place, so a sheet never packs very well.
_HARMLESS_BYTES = 10_000_000
_BESIDE_CELLS = re.compile(r"(odd|even|first)(Header|Footer)|formula[12]?")
#: A formula is worth examining if it has a value written into it.
_LITERAL = re.compile(r"\d{9}|@")
_column = lru_cache(None)(column_index_from_string)


def workbook_pieces(package: Zip, main: str, places: dict[str, str | None]) -> Iterator[Piece]:
    """Yield the sheets, also hidden ones. `places` is told of the parts that belong to them."""
    parts = related(package, main)
    for kind, name in parts.values():
        if kind in ("worksheet", "sharedStrings") and (member := package.parts.get(name)):
            package.content.check_ratio(member.file_size, member.compress_size, _HARMLESS_BYTES)
    if main.endswith(".bin"):
        places |= {n: None for kind, n in parts.values() if kind in ("worksheet", "sharedStrings")}
        batches = read_isolated("spreadsheets.xlsb:xlsb_rows", package.content)
        titled = (
            (title, (trimmed(list(map(cell_text, row))) for _, rows in sheet for row in rows))
            for title, sheet in groupby(batches, itemgetter(0))
        )
        yield from sheet_pieces(titled, package.content)
        return
    listed = list(tags(package, main))
    sheets = []
    for position, given in enumerate((given for tag, given in listed if tag == "sheet"), 1):
        reference = next((value for key, value in given.items() if key.endswith(":id")), "")
        kind, name = parts.get(reference, ("", ""))
        if kind == "worksheet":
            sheets.append((title := given.get("name", ""), name))
            places[name] = None
            for kind, comments in related(package, name).values():
                if "comment" in kind.lower():
                    places[comments] = f"sheet {sheet_name(title, position)}"
    by_kind = dict(parts.values())
    places[strings := by_kind.get("sharedStrings", "xl/sharedstrings.xml")] = None
    is_1904 = any(given.get("date1904") in ("1", "true") for _, given in listed)
    book = _Book(package, strings, by_kind.get("styles", "xl/styles.xml"), is_1904)
    yield from sheet_pieces(((title, book.rows(name)) for title, name in sheets), package.content)
    yield Passage("\n".join(book.beside_cells), "a formula, a header or a footer")


class _Book:
    def __init__(self, package: Zip, strings: str, styles: str, is_1904: bool) -> None:
        self._package = package
        self._epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH
        self._strings = self._read_strings(strings) if strings in package.parts else []
        self._formats = self._read_formats(styles)
        self.beside_cells: dict[str, None] = {}

    def rows(self, name: str) -> Iterator[Cells]:
        """Stream a sheet's rows. The handlers run for every cell, so they do little."""
        strings, formats = self._strings, self._formats
        ready: list[Cells] = []
        row: list[str] = []
        texts: list[str] = []
        cell: Attributes = {}
        value, number, is_phonetic = "", 0, False

        def start(tag: str, given: Attributes) -> None:
            nonlocal cell, value, number, is_phonetic
            if texts:
                texts.clear()
            if (tag := local(tag)) == "c":
                cell, value = given, ""
            elif tag == "row":
                last, number = number, int(float(given.get("r", number + 1)))
                check_rows(number)
                if number > last + 1:
                    ready.append(())
            elif tag == "rPh":
                is_phonetic = True

        def end(tag: str) -> None:
            nonlocal row, value, is_phonetic
            if (tag := local(tag)) == "v":
                value = "".join(texts)
            elif tag == "c":
                kind = cell.get("t", "n")
                if not value:
                    text = ""
                elif kind == "s":
                    text = strings[int(value)]
                elif kind == "n":
                    text = value if value.isdigit() else cell_text(float(value))
                    if shown := formats.get(cell.get("s", "0")):
                        text = shown(text)
                else:
                    text = _other_text(kind, value)
                if "r" in cell and (gap := _column(cell["r"].rstrip("0123456789")) - len(row) - 1):
                    if gap < 0:
                        row[gap] = f"{row[gap]} {text}".strip()
                        return
                    if not text:
                        return
                    row += [""] * gap
                row.append(text)
            elif tag == "t" and not is_phonetic:
                value += "".join(texts)
            elif tag == "row":
                ready.append(trimmed(row))
                row = []
            elif tag == "rPh":
                is_phonetic = False
            elif _LITERAL.search("".join(texts)) if tag == "f" else _BESIDE_CELLS.fullmatch(tag):
                self.beside_cells["".join(texts)] = None

        for _ in parse(self._package, name, start, end, texts.append):
            check_width(len(row))
            yield from ready
            ready.clear()

    def _read_strings(self, name: str) -> list[str]:
        self._package.content.check_memory(self._package.parts[name].file_size)
        strings: list[str] = []
        runs: list[str] = []
        texts: list[str] = []

        def end(tag: str) -> None:
            if (tag := local(tag)) == "t":
                runs.append("".join(texts))
            elif tag == "rPh":
                # How the text is pronounced.
                del runs[-1:]
            elif tag == "si":
                strings.append(_other_text("str", "".join(runs)))
                runs.clear()

        for _ in parse(self._package, name, lambda *_: texts.clear(), end, texts.append):
            pass
        return strings

    def _read_formats(self, name: str) -> dict[str, Callable[[str], str]]:
        """Return how each style shows a number, where that changes what the number means."""
        codes = {str(key): code for key, code in BUILTIN_FORMATS.items()}
        formats: dict[str, Callable[[str], str]] = {}
        style = None
        for tag, given in tags(self._package, name):
            if tag == "numFmt" and style is None:
                codes[given.get("numFmtId", "")] = given.get("formatCode", "")
            elif tag == "cellXfs":
                style = 0
            elif tag == "xf" and style is not None:
                code = codes.get(given.get("numFmtId", ""), "")
                if PADDED.fullmatch(code):
                    formats[str(style)] = partial(padded, shown=code)
                elif is_date_format(code):
                    formats[str(style)] = lru_cache(1000)(
                        partial(self._date, is_timedelta_format(code))
                    )
                style += 1
        return formats

    def _date(self, is_duration: bool, number: str) -> str:
        # A card number in a cell that is formatted as a date stays a number.
        with suppress(OverflowError, ValueError):
            return cell_text(from_excel(float(number), self._epoch, is_duration))
        return number


def _other_text(kind: str, value: str) -> str:
    if kind == "b":
        return str(value.strip() in ("1", "true"))
    if kind == "d":
        with suppress(ValueError):
            return cell_text(from_ISO8601(value))
    return (unescape(value) if "_x" in value else value).strip()
