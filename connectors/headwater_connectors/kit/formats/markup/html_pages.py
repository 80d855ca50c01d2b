"""An HTML page. One that is a table, as web applications export under Excel's name, has rows."""

import re
from collections.abc import Iterator

from headwater_connectors.kit.formats.errors import OtherFormat
from headwater_connectors.kit.formats.grid import Grid
from headwater_connectors.kit.formats.header import Cells
from headwater_connectors.kit.formats.markup.html_text import PageText
from headwater_connectors.kit.formats.pieces import FileType, Passage, Piece
from headwater_connectors.kit.formats.text import Text, blocks

_BLOCK = 1 << 20
_FIRST_TAG = re.compile(
    r"(?:\s++|<\?.*?>|<!--.*?-->)*+<(!doctype\s+html|[a-z][\w:.-]*)", re.I | re.S
)
_TAG = re.compile(r"<([A-Za-z][\w:.-]*)")
_HTML_TAG = re.compile(
    r"(?i)[abipu]|body|br|center|div|em|font|form|h[1-6r]|head|img|input|li|link|meta|option|pre"
    r"|script|span|strong|style|t[dhr]|table|tbody|thead|title|[ou]l"
)
#: A page with more text than this around its table is a document.
_MOST_WORDS_AROUND = 500
_LONGEST_SPAN = 100


def read_html(text: Text) -> Iterator[Piece]:
    if not _is_html(text.start):
        raise OtherFormat("it is not HTML")
    yield FileType("HTML")
    page = _TablePage(text.longest_row)
    page.add(text.start)
    is_table = page.is_one_table()
    page = _TablePage(text.longest_row, takes_rows=is_table)
    grid = None
    with text.open() as stream:
        for block in blocks(stream, _BLOCK):
            page.add(block)
            rows, page.rows = iter(page.rows), []
            if is_table and not grid:
                grid = Grid(rows)
                yield from grid.top()
            yield from grid.batches(rows) if grid else ()
            yield Passage(page.take_lines())
    page.finish()
    page.end_row()
    yield Passage(page.take())
    if grid:
        yield from grid.batches(page.rows)
        yield from grid.end()


def _is_html(start: str) -> bool:
    """XML can start with a tag of HTML's too, so a fragment is known by most of its tags."""
    if not (first := _FIRST_TAG.match(start)):
        return False
    if first[1].lower().split()[-1] == "html":
        return True
    tags = _TAG.findall(start)
    return sum(bool(_HTML_TAG.fullmatch(tag)) for tag in tags) > 0.7 * len(tags)


class _TablePage(PageText):
    """Takes the cells of the first table out of the text."""

    def __init__(self, longest_row: int, takes_rows: bool = True) -> None:
        super().__init__()
        self.rows: list[Cells] = []
        self._longest_row = longest_row
        self._takes_rows = takes_rows
        self._tables = self._around = self._size = self._filler = 0
        self._cells: list[list[str]] = []
        self._is_in_cell = False

    def is_one_table(self) -> bool:
        return self._tables == 1 and len(self.rows) > 1 and self._around < _MOST_WORDS_AROUND

    def end_row(self) -> None:
        if self._cells:
            self.rows.append([" ".join("".join(cell).split()) for cell in self._cells])
        self._cells, self._is_in_cell, self._size, self._filler = [], False, 0, 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._tables += tag == "table"
        if tag == "tr":
            self.end_row()
        elif tag in ("td", "th") and self._takes_rows and self._tables == 1:
            self._cells += [[] for _ in range(self._filler + 1)]
            span = dict(attrs).get("colspan") or ""
            self._filler = min(int(span[:4]), _LONGEST_SPAN) - 1 if span.isdecimal() else 0
            self._filler, self._is_in_cell = max(self._filler, 0), True
        elif tag in ("br", "p", "div", "li") and self._is_in_cell:
            self._cells[-1].append(" ")
        super().handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self.end_row()
        self._is_in_cell &= tag not in ("td", "th")
        super().handle_endtag(tag)

    def handle_data(self, data: str) -> None:
        if self._is_in_cell and not self.cdata_elem and self._size < self._longest_row:
            self._cells[-1].append(data)
            self._size += len(data)
            data = "\n" * data.count("\n")
        elif not self.cdata_elem:
            self._around += len(data.strip())
        if data:
            super().handle_data(data)
