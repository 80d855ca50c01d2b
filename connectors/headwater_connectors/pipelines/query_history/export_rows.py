"""The rows of an exported query history: CSV, JSON Lines or a JSON array."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice

from headwater_analysis.sql.text.keywords import STARTER
from headwater_connectors.kit.formats.errors import BadFile
from headwater_connectors.pipelines.query_history.export_columns import (
    TEXT,
    Row,
    column_key,
    first,
    is_history,
)

#: None stands for a row that cannot be read.
Reader = Callable[[Iterable[str]], Iterator[Row | None]]

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 10
_SQL = re.compile(
    rf"(?:[\s(]|--[^\n]*+|/\*.*?\*/)*+(?:{STARTER}|(?i:SHOW|DESC|DESCRIBE|EXPLAIN|PUT|LIST|DO)\b)",
    re.DOTALL,
)
#: People search for "create account" and "update password" too.
_PLAINLY_SQL = re.compile(
    r"(?is)\bSELECT\b(.*\bFROM\b|\s*[\d*]|\s+\w+\()|\b(INSERT|MERGE|COPY)\s+(INTO|OVERWRITE)\b"
    r"|\bUPDATE\b.*\bSET\b|\bDELETE\s+FROM\b|\b(TABLE|VIEW)\b.*(\bAS\b|\()|\b(FROM|TO)\s+'"
)
_JSON_KEY = re.compile(r'"([^"\\]{1,60})"\s*:')
_key = lru_cache(maxsize=4096)(column_key)


def reader_for(start: str) -> Reader | None:
    """Choose the reader for a file that starts so. None if it is not a query history."""
    start = start.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    lines = start.splitlines(keepends=True)
    start = re.sub(r"\A(?:(?:```|#|//).*\n(?=\s*[{\[#/])|```\w*\n)+", "", start)
    if re.match(r"\s*(\[\s*)?\{", start):
        rows = list(islice(_first_objects(start), 50))
        # A first row that is cut off, or longer than the start, shows only its names.
        names = {_key(name) for name in _JSON_KEY.findall(start[:5000])}
        is_ours = is_history(rows[0]) and _holds_sql(rows) if rows else _is_vendors(names)
        if not is_ours:
            return None
        return read_json_array if start.lstrip().startswith("[") else read_json_lines
    for skipped, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for separator in _SEPARATORS:
            header = [_key(name) for name in next(csv.reader([line], delimiter=separator), [])]
            if is_history([name for name in header if name]):
                reader = partial(read_delimited, separator=separator, skipped=skipped)
                rows = [row for row in islice(reader(lines), 50) if row]
                if _holds_sql(rows) or _is_vendors(set(header)):
                    return reader
    return None


def _is_vendors(columns: set[str]) -> bool:
    signs = {"queryid", "statementid", "xid", "executionstatus"}
    return bool(columns & {"querytext", "querytxt", "statementtext"}) and len(columns & signs) > 1


def _holds_sql(rows: Iterable[Row]) -> bool:
    texts = [text[:5000] for row in rows if (text := first(row, TEXT))]
    statements = [text for text in texts if _SQL.match(text)]
    return len(statements) * 2 >= len(texts) and any(map(_PLAINLY_SQL.search, statements))


def _first_objects(start: str) -> Iterator[Row]:
    decoder, end = json.JSONDecoder(), 0
    with suppress(ValueError, RecursionError):
        while (opener := start.find("{", end)) >= 0:
            found, end = decoder.raw_decode(start, opener)
            yield _flat(found)


def read_delimited(lines: Iterable[str], separator: str, skipped: int) -> Iterator[Row | None]:
    rows = csv.reader(
        islice(lines, skipped, None), delimiter=separator, strict=True, skipinitialspace=True
    )
    header: list[str] = []
    while True:
        try:
            row = next(rows, None)
        except csv.Error:
            yield None
            continue
        if row is None:
            return
        if not header:
            header = [_key(name) for name in row]
        elif len(row) >= len(header) and not any(row[len(header) :]):
            yield dict(zip(header, row, strict=False))
        elif any(map(str.strip, row)):
            # With a field too many or too few, the text may be only a part of the statement.
            yield None


def read_json_lines(lines: Iterable[str]) -> Iterator[Row | None]:
    """Read an object from each line, or spread over lines as jq prints it."""
    spread: list[str] = []
    for line in filter(str.strip, lines):
        if line.startswith(("#", "//")):
            continue
        if spread or line.rstrip() == "{":
            spread.append(line)
            if not line.startswith("}"):
                continue
            line, spread = "".join(spread), []
        try:
            found = json.loads(line.strip().removesuffix(","))
        except (ValueError, RecursionError):
            found = None
        yield _flat(found) if isinstance(found, dict) else None
    if spread:
        yield None


def read_json_array(lines: Iterable[str]) -> Iterator[Row | None]:
    try:
        rows = json.loads("".join(lines))
    except json.JSONDecodeError as error:
        raise BadFile(f"its JSON is cut off or malformed at line {error.lineno}") from None
    except (ValueError, RecursionError):
        raise BadFile("its JSON is nested too deeply, or holds too long a number") from None
    return (_flat(row) if isinstance(row, dict) else None for row in rows)


def _flat(found: dict[str, object], prefix: str = "", depth: int = 2) -> dict[str, str]:
    row: dict[str, str] = {}
    for name, value in found.items():
        if isinstance(value, dict):
            row |= _flat(value, prefix + _key(name), depth - 1) if depth else {}
        elif not isinstance(value, list):
            row[prefix + _key(name)] = "" if value is None else str(value)
    return row
