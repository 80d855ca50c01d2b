"""The expressions that a query gives to variables, row by row."""

from typing import NamedTuple

from headwater_analysis.sql.text.lexer import Tokens
from headwater_analysis.sql.text.tokens import (
    NAME_KINDS,
    arguments,
    bare_name,
    closing,
    comma_separated,
    find,
    key_at,
    past,
    unwrapped,
    words,
)

_AFTER_COLUMNS = words("FROM WHERE ORDER GROUP LIMIT OPTION")


class Cell(NamedTuple):
    name: str
    value: Tokens


class Row(NamedTuple):
    cells: list[Cell]
    #: The FROM and what follows it, if the cells read a table.
    source: Tokens = ()


def rows_of(query: Tokens) -> list[Row]:
    """List the rows of a SELECT, a UNION or a list of constants. Of any other query, none."""
    rows: list[Row] = []
    while query:
        end = find(query, ("UNION",))
        if not (more := _rows_of_one(unwrapped(query[:end]))):
            return []
        rows += [_named(row, [cell.name for cell in (rows or more)[0].cells]) for row in more]
        query = query[past(query, end + 1, "ALL", "DISTINCT") :]
    return rows


def elements_of(array: Tokens) -> list[Tokens] | None:
    """List the elements of `ARRAY[...]` or `[...]`."""
    opener = past(array, 0, "ARRAY")
    is_whole = key_at(array, closing(array, opener) + 1) in ("", "::")
    return arguments(array, opener) if key_at(array, opener) == "[" and is_whole else None


def _rows_of_one(query: Tokens) -> list[Row]:
    if key_at(query, 0) == "VALUES":
        listed = (comma_separated(unwrapped(row)) for row in comma_separated(query[1:]))
        return [
            Row([Cell(f"column{n}", value) for n, value in enumerate(row, 1)]) for row in listed
        ]
    if key_at(query, 0) != "SELECT":
        return []
    start = past(query, 1, "DISTINCT", "ALL")
    if key_at(query, start) == "TOP":
        start = closing(query, start + 1) + 1
    end = find(query, _AFTER_COLUMNS, start)
    cells = [_cell(column) for column in comma_separated(query[start:end])]
    source = query[end:]
    if key_at(source, 1) == "DUAL" and len(source) == 2:
        source = ()
    if len(cells) == 1 and not source and (listed_rows := _unnested(cells[0].value, cells[0].name)):
        return listed_rows
    return _picked(cells, _constant_rows(source[1:])) or [Row(cells, source)]


def _cell(column: Tokens) -> Cell:
    last, before = column[-1], key_at(column, len(column) - 2)
    if last.kind not in NAME_KINDS or last.key in ("END", "NULL"):
        return Cell("", column)
    if before == "AS":
        return Cell(bare_name(last), column[:-2])
    is_alias = len(column) > 1 and (before in ("", ")", "END") or before.isidentifier())
    return Cell(bare_name(last), column[:-1] if is_alias else column)


def _unnested(call: Tokens, name: str) -> list[Row]:
    if key_at(call, 0) != "UNNEST" or closing(call, 1) != len(call) - 1:
        return []
    return [Row([Cell(name or "unnest", each)]) for each in elements_of(call[2:-1]) or ()]


def _constant_rows(source: Tokens) -> list[Row]:
    """The rows of `(VALUES ...) v (a, b)` or `UNNEST([...]) a`, if nothing filters them."""
    opener = past(source, 0, "UNNEST")
    if key_at(source, opener) != "(":
        return []
    end = closing(source, opener) + 1
    alias = source[past(source, end, "AS") :]
    if len(alias) > 1 and (key_at(alias, 1) != "(" or closing(alias, 1) != len(alias) - 1):
        return []
    names = [bare_name(column[0]) for column in arguments(alias, 1)]
    if opener:
        rows = _unnested(source[:end], bare_name(alias[0]) if alias else "")
    else:
        rows = _rows_of_one(source[1 : end - 1]) if key_at(source, 1) == "VALUES" else []
    return [_named(row, names) for row in rows]


def _picked(cells: list[Cell], rows: list[Row]) -> list[Row]:
    """The constant rows as a select list of a star or of bare columns gives them."""
    if not rows or [key_at(cell.value, 0) for cell in cells] == ["*"]:
        return rows
    picked = []
    for row in rows:
        values = dict(row.cells)
        if any(len(cell.value) != 1 or bare_name(cell.value[0]) not in values for cell in cells):
            return []
        picked.append(Row([Cell(cell.name, values[bare_name(cell.value[0])]) for cell in cells]))
    return picked


def _named(row: Row, names: list[str]) -> Row:
    renamed = [Cell(name, cell.value) for name, cell in zip(names, row.cells, strict=False)]
    return Row([*renamed, *row.cells[len(renamed) :]], row.source)
