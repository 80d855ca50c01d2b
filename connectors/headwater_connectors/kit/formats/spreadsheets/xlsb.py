"""Excel's binary workbooks, through calamine. It runs in a process of its own."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

from python_calamine import CalamineWorkbook, SheetTypeEnum

_ROWS_AT_ONCE = 1000


def xlsb_rows(stream: IO[bytes]) -> Iterator[tuple[str, list[list[object]]]]:
    """Yield each sheet's title with its next rows."""
    book = CalamineWorkbook.from_filelike(stream)
    for listed in book.sheets_metadata:
        yield listed.name, []
        if listed.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(listed.name)
            rows = sheet.iter_rows() if sheet.height else iter(())
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                yield listed.name, list(map(list, some))
