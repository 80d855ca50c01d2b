"""Tells CSV, TSV and their relatives from other text, and which of them a file is."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from headwater_analysis.detection import holds_sensitive_value
from headwater_connectors.kit.formats.errors import OtherFormat
from headwater_connectors.kit.formats.file_names import Format, is_prose_or_code, was_named
from headwater_connectors.kit.formats.header import starts_with_header
from headwater_connectors.kit.formats.pieces import FileType, Piece
from headwater_connectors.kit.formats.separated_rows import Dialect, separated_pieces
from headwater_connectors.kit.formats.text import Text

_SEPARATORS = ",;\t|\x01"
#: These also stand inside values, so they need more proof.
_RARE_SEPARATORS = "~^: "
_NO_SEPARATOR = "\x1f"
_COLUMN_NAME = re.compile(r"[a-z][a-z0-9_]*")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_SINGLE_QUOTED_START = re.compile(r"'[^'\n]*'[,;\t|] ?'")
#: The small words that hold a sentence together.
_WORDS = re.compile(r"(?<!\S)(the|is|are|was|my|your|our|this|please|here) ", re.IGNORECASE)
#: Python and log4j put a comma before a time's milliseconds.
_LOG_LINE = re.compile(r"[^,]{0,40}\d:\d\d:\d\d,\d{3}[\] ]")
_SNIFFED_ROWS = 200


def read_delimited(text: Text) -> Iterator[Piece]:
    """Read separated values. Unless the file's name promises them, refuse what may be prose."""
    if _MARKUP.match(text.start) or is_prose_or_code(text.content.name):
        raise OtherFormat("it holds no rows of separated values")
    named = text.named or was_named(text.content.name)
    must_prove = named not in (Format.CSV, Format.TSV)
    # Web applications export tab-separated text under Excel's name.
    usual_separator = "\t" if named in (Format.TSV, Format.EXCEL) else ","
    stated = _SEPARATOR_LINE.match(text.start.replace("\r", "\n"))
    skipped = 1 if stated else 0
    start = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text.start)[skipped:]
    dialects = [Dialect(each) for each in (stated[1] if stated else _SEPARATORS)]
    if _SINGLE_QUOTED_START.match(text.start):
        dialects = [replace(dialect, quote="'") for dialect in dialects] + dialects
    if '\\"' in text.start:
        dialects += [replace(dialect, escape="\\") for dialect in dialects]
    fit, dialect = max((_fit(dialect, start) for dialect in dialects), key=lambda pair: pair[0])
    # The start of a long file ends in the middle of a line.
    filled = [line for line in start[:-1] or start if line.strip()][:_SNIFFED_ROWS]
    if not stated and (rare := _rare_dialect(dialect, filled)):
        dialect = rare
    elif must_prove and not _is_plainly_a_table(dialect, start):
        if not _lists_sensitive_values(filled):
            raise OtherFormat("it holds no rows of separated values")
        dialect = Dialect(_NO_SEPARATOR, width=1)
    elif not fit[0] and not stated:
        dialect = Dialect(usual_separator, width=1)
    elif not stated and _is_one_column(dialect, start):
        dialect = Dialect(_NO_SEPARATOR, width=1)
    yield FileType("TSV" if dialect.separator == "\t" else "CSV")
    yield from separated_pieces(text, dialect, skipped)


def _widths(dialect: Dialect, lines: list[str]) -> list[int]:
    """0 for a row that this dialect cannot parse."""
    widths: list[int] = []
    reader = dialect.reader(line for line in lines if line.strip())
    while len(widths) < _SNIFFED_ROWS:
        try:
            widths.append(len(next(reader)))
        except csv.Error:
            widths.append(0)
        except StopIteration:
            break
    return widths


def _fit(dialect: Dialect, lines: list[str]) -> tuple[tuple[float, float], Dialect]:
    widths = _widths(dialect, lines)
    split = Counter(width for width in widths if width > 1)
    # Under a header that it does not split, a separator is likely a part of the values.
    if not split or (split.total() * 2 < len(widths) and widths[0] < 2 and widths[-1] < 2):
        return (0, 0), dialect
    width, rows = max(split.items(), key=lambda pair: pair[::-1])
    # Commas also stand in numbers and in prose, so the others win a close contest.
    rarity = 0 if dialect.separator == "," else 1.5
    return ((rows + split.total()) / len(widths), width + rarity), replace(dialect, width=width)


def _rare_dialect(usual: Dialect, lines: list[str]) -> Dialect | None:
    """One that splits every line alike, where the usual separators do not split the first."""
    if len(lines) < 2 or _widths(usual, lines[:1]) not in ([0], [1]):
        return None
    for separator in _RARE_SEPARATORS:
        heading, width, *others = _widths(Dialect(separator), lines)
        # By default R quotes its headings, parts them with spaces, and leaves the first out.
        is_from_r = separator == " " and heading == width - 1 > 1 and lines[0].startswith('"')
        if width < 2 or set(others) - {width} or (heading != width and not is_from_r):
            continue
        dialect = Dialect(separator, width=width)
        rows = list(dialect.reader(lines, strict=False))
        if separator in "~^" or is_from_r:
            return dialect
        # `Created At` above dates with times is one column, and so is `full name` above names.
        named = all(map(_COLUMN_NAME.fullmatch, rows[0])) and starts_with_header(rows)
        if named and (separator == ":" or width > 2 or "id" in rows[0][:1] or "_" in lines[0]):
            return dialect
    return None


def _lists_sensitive_values(lines: list[str]) -> bool:
    """A single column has no separator to prove it a table. Its values can."""
    values = [
        line for line in lines if len(line.split()) < 9 and holds_sensitive_value(line.strip())
    ]
    if not values or len(values) * 2 < len(lines):
        return False
    # Any other first line would name the column, as a letter's greeting must not.
    is_letter = lines[0].rstrip().endswith((",", ".", "!", "?")) or any(map(_WORDS.search, lines))
    return lines[0] == values[0] or not is_letter


def _is_one_column(dialect: Dialect, lines: list[str]) -> bool:
    """Under a lone `tags`, the line `red|green` is a value, not a header below a title."""
    if len(lines) < 2 or not _COLUMN_NAME.fullmatch(lines[0].strip()) or not lines[1].strip():
        return False
    return not starts_with_header(list(dialect.reader(lines[1:_SNIFFED_ROWS], strict=False)))


def _is_plainly_a_table(dialect: Dialect, lines: list[str]) -> bool:
    widths = _widths(dialect, lines)
    even = widths.count(dialect.width)
    # A comma that ends a line tells nothing: a greeting has one, and so has an empty last field.
    inner = [line.rstrip().removesuffix(",") for line in lines if line.strip()]
    commas, spaced = (sum(line.count(mark) for line in inner) for mark in (",", ", "))
    is_split = sum("," in line for line in inner) > 1 or any("," in line for line in inner[:1])
    prose = dialect.separator == "," and (spaced * 2 > commas or not is_split)
    is_even = dialect.width > 1 and not prose and even >= max(2, 0.7 * len(widths))
    return is_even and not _LOG_LINE.match(lines[0])
