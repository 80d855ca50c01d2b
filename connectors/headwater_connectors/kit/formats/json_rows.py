"""JSON Lines, and the one array of objects that many tools write instead."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from headwater_connectors.kit.batching import BATCH_VALUES
from headwater_connectors.kit.formats.errors import BadFile, OtherFormat
from headwater_connectors.kit.formats.file_names import PART_NAME, Format
from headwater_connectors.kit.formats.json_documents import BATCH_CHARACTERS, DECODER, walk
from headwater_connectors.kit.formats.naming import may_be_a_name, safe_names
from headwater_connectors.kit.formats.pieces import FileType, Layout, Passage, Piece, Rows
from headwater_connectors.kit.formats.text import Text, Window
from headwater_graph.model.records import ColumnRecord

#: Holds the keys that may not be names, with their values, so that detection still sees both.
OTHER_KEYS = "(other keys)"

#: Beyond so many, the keys are data themselves.
_MOST_KEYS = 2000
_SNIFFED_LINES = 100
_OBJECT = re.compile(r'\s*\{\s*"')
_ARRAY_OF_OBJECTS = re.compile(r'\s*\[\s*\{\s*["}]')

_Object = dict[str, Any]


def read_json(text: Text) -> Iterator[Piece]:
    """Read objects as rows. Unless its name says JSON Lines, refuse what is one document."""
    is_array = _ARRAY_OF_OBJECTS.match(text.start) is not None
    if not is_array and not _has_lines(text):
        if text.named is Format.JSON_LINES:
            raise BadFile("most of its lines are not JSON objects")
        raise OtherFormat("it holds neither JSON Lines nor an array of objects")
    yield FileType("JSON" if is_array else "JSON Lines")
    table = _Table()
    yield from (_items if is_array else _lines)(text, table)
    yield from table.end()


class _Table:
    def __init__(self) -> None:
        self.objects: list[_Object] = []
        self.remarks: tuple[str, ...] = ()
        #: The column of each key that may be a name.
        self._names: dict[str, str] = {}
        self._seen: set[str] = set()
        self._has_others = False

    def flush(self) -> Iterator[Rows]:
        objects, self.objects = self.objects, []
        keys = dict.fromkeys(chain.from_iterable(objects))
        new = list(islice((k for k in keys if k not in self._seen), _MOST_KEYS - len(self._seen)))
        self._seen.update(new)
        if new := list(filter(may_be_a_name, new)):
            every = safe_names([*self._names.values(), *new])
            self._names = dict(zip([*self._names, *new], every, strict=True))
        names = {key: self._names[key] for key in keys if key in self._names}
        # Rows that each have other keys would fill a wide batch with nulls.
        step = BATCH_VALUES // (len(names) + 1)
        for rows in (objects[at : at + step] for at in range(0, len(objects), step)):
            columns = {name: [row.get(key) for row in rows] for key, name in names.items()}
            if len(names) < len(keys):
                self._has_others = True
                columns[OTHER_KEYS] = [
                    {k: v for k, v in row.items() if k not in names} or None for row in rows
                ]
            yield Rows(len(rows), columns)

    def end(self) -> Iterator[Piece]:
        yield from self.flush()
        names = [*self._names.values(), OTHER_KEYS] if self._has_others else self._names.values()
        columns = {name: ColumnRecord(name) for name in names}
        yield Layout(columns, columns_complete=not self._has_others, remarks=self.remarks)


def _has_lines(text: Text) -> bool:
    is_named = text.named is Format.JSON_LINES
    if not is_named and not _OBJECT.match(text.start):
        return False
    lines = [line for line in text.start.split("\n", _SNIFFED_LINES)[:-1] if line.strip()]
    if len(lines) < 2:
        try:
            lines = list(islice(filter(str.strip, text.lines()), 2))
        except BadFile:
            if is_named:
                raise
            return False
    objects = [each for each in map(_object_in, lines) if each is not None]
    if len(lines) == len(objects) == 1 and not (is_named or PART_NAME.match(text.content.name)):
        return not any(isinstance(value, dict | list) for value in objects[0].values())
    return len(objects) * 2 >= len(lines) and (is_named or _object_in(lines[0]) is not None)


def _lines(text: Text, table: _Table) -> Iterator[Piece]:
    size = broken = 0
    for number, line in enumerate(text.lines(), 1):
        if (row := _object_in(line)) is not None:
            table.objects.append(row)
            if (size := size + len(line)) > BATCH_CHARACTERS:
                yield from table.flush()
                size = 0
        elif line.strip():
            broken += 1
            yield Passage(line, f"line {number}")
    if broken:
        table.remarks = (f"lines that are not JSON objects were examined as text ({broken:,})",)


def _object_in(line: str) -> _Object | None:
    line = line.strip().removesuffix(",")
    line = line[:-2] + "}" if line.endswith(",}") else line
    try:
        value, end = DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and end == len(line) else None


def _items(text: Text, table: _Table) -> Iterator[Piece]:
    size = 0
    with text.open() as stream:
        for each in walk(Window(stream), text.longest_row, as_rows=True):
            if isinstance(each, dict):
                table.objects.append(each)
            elif not isinstance(each, int):
                table.remarks = ("what is not a sound JSON object was examined, but is no row",)
                yield each
            elif (size := size + each) > BATCH_CHARACTERS:
                yield from table.flush()
                size = 0
