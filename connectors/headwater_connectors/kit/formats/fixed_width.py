"""Records whose fields stand at fixed positions. The first records show where."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from string import ascii_letters, digits

from headwater_analysis.detection.catalogue import find_values
from headwater_analysis.detection.texts import readable
from headwater_connectors.kit.formats.errors import OtherFormat
from headwater_connectors.kit.formats.file_names import Format, is_prose_or_code
from headwater_connectors.kit.formats.pieces import FileType, Layout, Passage, Piece, Rows
from headwater_connectors.kit.formats.text import Text
from headwater_graph.model.records import ColumnRecord

_FEWEST_RECORDS = 5
_SNIFFED_RECORDS = 300
_NARROWEST, _WIDEST = 17, 8000
_FEWEST_UNBROKEN = 16
_SEAM = 40
_MOST_TYPES = 10
_BATCH_CHARACTERS = 1 << 20
_CARD_WIDTHS = (16, 19, 15, 14, 13)
_SHAPES = str.maketrans(digits + ascii_letters, "9" * 10 + "a" * 52)
_LOG_LINE = re.compile(r".{0,40}\d:\d\d:\d\d|.{0,40}\b(INFO|DEBUG|WARN|WARNING|ERROR)\b|.*\x1b")
_MASKED_CARD = re.compile(r"\d{6}[*Xx#]{6}\d{4}|[*Xx#]{12}\d{4}")
_CODE_FIRST = re.compile(r"[A-Z]*\d[A-Z\d]{5}")
#: In the usual shape of a record, a field ends where each of these does.
_FIELD_END = re.compile(
    r"[ ?] (?=[9a])"  # After padding,
    r"|[9a](?=  )"  # before a field that is usually blank,
    r"|9(?=a[a?][a? ])"  # between a number and a text,
    r"|a(?=9{9})|(?<=9{8})9(?=a)"  # and around a long number.
)


def read_fixed_width(text: Text) -> Iterator[Piece]:
    """Read each type of record as a table, and header and trailer records as text."""
    length = None if is_prose_or_code(text.content.name) else _unbroken_length(text.start)
    first = (
        re.findall(f".{{{length}}}", text.start) if length else re.split(r"\r\n?|\n", text.start)
    )
    lines = [line for line in first[:-1] if line.strip()]
    tables = _tables(lines[:_SNIFFED_RECORDS]) if _may_be_records(text, lines) else {}
    main = next(iter(tables.values()), None)
    if main is None:
        raise OtherFormat("it holds no fixed-width records")
    yield FileType("fixed-width records")
    seen = {line[0] for line in lines[1:-1]}
    size = 0
    records = _unbroken(text, length) if length else text.lines()
    numbered = ((n, line.rstrip("\n")) for n, line in enumerate(records, 1) if line.strip())
    for (number, line), (_, following) in pairwise(chain(numbered, [(0, "")])):
        is_odd = (number == 1 or not following) and line[0] not in seen
        table = tables.get(line[0], main)
        if is_odd or table is None:
            yield Passage(line, f"line {number}")
            continue
        table.records.append(line)
        table.numbers.append(number)
        # Where a record's length was only inferred, a value may lie across two records.
        if length and (seam := _value_across(line, following)):
            yield Passage(seam, f"line {number}")
        is_usual = table.usual.match(line.translate(_SHAPES))
        if not is_usual and (_cut_values(line, table.cuts) or readable(line) != line):
            yield Passage(line, f"line {number}")
        if (size := size + len(line) + 8 * len(table.cuts)) > _BATCH_CHARACTERS:
            yield from (piece for each in _distinct(tables) for piece in each.flush())
            size = 0
    for table in _distinct(tables):
        yield from table.flush()
        yield Layout({key: ColumnRecord(key) for key in table.fields}, table.name, False)


def _unbroken_length(start: str) -> int | None:
    """The length of records that have no line ends: the shortest at which their shape repeats."""
    if len(start) < _FEWEST_UNBROKEN * _NARROWEST or re.search(r"[\r\n]|^\s*[<{\[]", start[:-2]):
        return None
    import numpy as np

    shape = np.frombuffer(start.translate(_SHAPES).encode("ascii", "replace"), np.uint8)
    lengths = range(_NARROWEST, min(_WIDEST, len(start) // _FEWEST_UNBROKEN) + 1)
    changes = {n: np.count_nonzero(shape[n:] != shape[:-n]) for n in lengths}
    best, usual = min(changes, key=changes.__getitem__), sum(changes.values()) / len(changes)
    return next((n for n in lengths if best % n == 0 and changes[n] * 3 < usual), None)


def _unbroken(text: Text, length: int) -> Iterator[str]:
    with text.open() as stream:
        while record := stream.read(length):
            yield record


def _value_across(record: str, following: str) -> str:
    before, after = record[-_SEAM:], following[:_SEAM]
    return before + after if _cut_values(before + after, [len(before)]) else ""


class _Table:
    def __init__(self, shape: str, cuts: list[int], name: str) -> None:
        from headwater_connectors.kit.formats.odd_fields import OddFields

        self.cuts, self.name = cuts, name
        self.records: list[str] = []
        #: The line of each record.
        self.numbers: list[int] = []
        self._odd = OddFields(len(shape))
        edges = pairwise([0, *cuts, None])
        self.fields = {f"column{at}": slice(*edge) for at, edge in enumerate(edges, 1)}
        near = {at for cut in cuts for at in range(cut - 3, cut + 3)}
        #: Matches the shape of a record that is like the others around each cut.
        self.usual = re.compile(
            "".join(
                {"?": "[^9]", "*": "."}.get(kind, re.escape(kind)) if at in near else "."
                for at, kind in enumerate(shape[: max(near, default=0) + 1])
            )
        )

    def flush(self) -> Iterator[Rows | Passage]:
        records, numbers, self.records, self.numbers = self.records, self.numbers, [], []
        columns = {key: [each[at].strip() for each in records] for key, at in self.fields.items()}
        yield Rows(len(records), columns, self.name)
        for row, start, end in self._odd.among(records):
            record = records[row]
            is_glued = (
                (at > 0 and record[at - 1 : at + 1].isalnum() and at < len(record))
                and at not in self.cuts
                for at in (start, end)
            )
            is_hidden = any(is_glued) or any(start < cut < end for cut in self.cuts)
            if is_hidden and not any(each.start == start for each in find_values(record)):
                yield Passage(record[start:end], f"line {numbers[row]}")


def _distinct(tables: dict[str, _Table | None]) -> list[_Table]:
    return list(dict.fromkeys(filter(None, tables.values())))


def _may_be_records(text: Text, lines: list[str]) -> bool:
    if len(lines) < _FEWEST_RECORDS or text.named in (Format.CSV, Format.TSV):
        return False
    lines = lines[1:-1][:_SNIFFED_RECORDS]
    most = 0.8 * len(lines)
    width, count = Counter(map(len, lines)).most_common(1)[0]
    # An editor or a transfer may have trimmed the padding at the ends.
    if count < most and sum(bool(_CODE_FIRST.match(line)) for line in lines) < most:
        return False
    if is_prose_or_code(text.content.name) or max(map(len, lines)) > _WIDEST or width < _NARROWEST:
        return False
    is_separated = any(sum(mark in line for line in lines) >= most for mark in ",;|\t\x01~^=")
    return not is_separated and sum(bool(_LOG_LINE.match(line)) for line in lines) < most / 2


def _tables(lines: list[str]) -> dict[str, _Table | None]:
    """By a record's first character, the commonest first. None for those read as text."""
    by_type = defaultdict(list)
    for line in lines:
        by_type[line[0]].append(line)
    # Where a header has a first character of its own, that character tells the type.
    if len(by_type) > _MOST_TYPES or len(by_type[lines[0][0]]) * 4 > len(lines):
        return {"": _table(lines[1:], "")}
    tables: dict[str, _Table | None] = {}
    for mark, records in sorted(by_type.items(), key=lambda pair: -len(pair[1])):
        table = _table(records, f"record type {mark}" if tables else "")
        alike = (each for each in _distinct(tables) if table and each.cuts == table.cuts)
        tables[mark] = next(alike, table)
    return tables if any(tables.values()) else {"": _table(lines[1:], "")}


def _table(records: list[str], name: str) -> _Table | None:
    if len(records) < _FEWEST_RECORDS - 1:
        return None
    width = max(map(len, records))
    records = [record.ljust(width) for record in records]
    shapes = (record.translate(_SHAPES) for record in records)
    shape = "".join(map(_usual_kind, zip(*shapes, strict=True)))
    cuts = {found.end() for found in _FIELD_END.finditer(shape)}
    sample = records[:: len(records) // 30 + 1]
    inside = Counter(cut for record in sample for cut in _cut_values(record, sorted(cuts)))
    cuts = {cut for cut in cuts if inside[cut] * 10 < len(sample)}
    masked = Counter(each.span() for record in sample for each in _MASKED_CARD.finditer(record))
    masked_fields = (span for span, count in masked.items() if count * 4 > len(sample))
    for start, end in chain(masked_fields, _card_fields(records, shape)):
        cuts = {cut for cut in cuts if not start < cut < end} | {start, end}
    cuts -= {0, width}
    return _Table(shape, sorted(cuts), name) if cuts or "9" * 25 in shape else None


def _usual_kind(kinds: Sequence[str]) -> str:
    """What nine records in ten have at a position. `?` is anything but a digit, `*` anything."""
    kind, count = Counter(kinds).most_common(1)[0]
    if count * 10 >= len(kinds) * 9:
        return kind
    return "?" if kinds.count("9") * 10 < len(kinds) else "*"


def _card_fields(records: list[str], shape: str) -> Iterator[tuple[int, int]]:
    """Find positions that hold a card in far more records than chance would give."""
    start = 0
    while start < len(shape):
        widths = _CARD_WIDTHS if re.fullmatch(r"[9* ?]{13}", shape[start : start + 13]) else ()
        width = next((w for w in widths if _holds_cards(records, start, w)), 0)
        if width:
            yield start, min(start + width, len(shape))
        start += width or 1


def _holds_cards(records: list[str], start: int, width: int) -> bool:
    filled = (record[start : start + width].rstrip() for record in records)
    cards = others = 0
    for value in dict.fromkeys(each for each in filled if each.strip("0")):
        found = find_values(value) if value[0] in "23456" and value.isdecimal() else []
        if any(each.label == "CARD_NUMBER" for each in found):
            cards += 1
        elif (others := others + 1) > 1 + cards // 4:
            return False
        if cards == 30:
            break
    return cards >= 4 + 3 * others


def _cut_values(record: str, cuts: list[int]) -> list[int]:
    """Return the cuts that would go through a sensitive value."""
    found = list(find_values(record))
    return [cut for cut in cuts if any(each.start < cut < each.end for each in found)]
