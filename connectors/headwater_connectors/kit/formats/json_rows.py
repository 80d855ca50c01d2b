"""JSON Lines, and the one array of objects that many tools write instead."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from headwater_connectors.kit.formats.errors import BadFile, OtherFormat
from headwater_connectors.kit.formats.file_names import Format
from headwater_connectors.kit.formats.naming import may_be_a_name, safe_names
from headwater_connectors.kit.formats.pieces import FileType, Layout, Piece, Rows
from headwater_connectors.kit.formats.text import Text
from headwater_graph.model.records import ColumnRecord

#: Holds the keys that may not be names, with their values, so that detection still sees both.
OTHER_KEYS = "(other keys)"

#: Beyond so many, the keys are data themselves.
_MOST_KEYS = 2000
_CHUNK = 1 << 16
_BATCH_ROWS = 5000
_OBJECT = re.compile(r'\s*\{\s*"')
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
# A float would round a long number.
_DECODER = json.JSONDecoder(parse_float=str, parse_constant=str, strict=False)

_Object = dict[str, object]


def read_json(text: Text) -> Iterator[Piece]:
    """Read objects as rows. Unless its name says JSON Lines, refuse what may be settings."""
    is_array = _ARRAY_OF_OBJECTS.match(text.start) is not None
    if text.named is not Format.JSON_LINES and not is_array:
        first = next(filter(str.strip, text.lines()), "") if _OBJECT.match(text.start) else ""
        if _object_in(first) is None:
            raise OtherFormat("it holds neither JSON Lines nor an array of objects")
    yield FileType("JSON" if is_array else "JSON Lines")
    #: The column of each key that may be a name.
    names: dict[str, str] = {}
    seen: set[str] = set()
    row_count = broken = 0
    has_others = False
    items = _items(text) if is_array else _lines(text)
    while batch := list(islice(items, _BATCH_ROWS)):
        objects = [each for each in batch if each is not None]
        row_count, broken = row_count + len(objects), broken + len(batch) - len(objects)
        new = dict.fromkeys(key for each in objects for key in each if key not in seen)
        taken = list(islice(new, _MOST_KEYS - len(seen)))
        seen.update(taken)
        keys = [*names, *filter(may_be_a_name, taken)]
        names = dict(zip(keys, safe_names(keys), strict=True))
        columns = {name: [each.get(key) for each in objects] for key, name in names.items()}
        others = [{k: v for k, v in each.items() if k not in names} or None for each in objects]
        if any(others):
            columns[OTHER_KEYS], has_others = list(others), True
        yield Rows(len(objects), columns)
    if broken > row_count:
        raise BadFile("most of its lines are not JSON objects")
    every = [*names.values(), OTHER_KEYS] if has_others else names.values()
    yield Layout(
        {name: ColumnRecord(name) for name in every},
        columns_complete=not has_others,
        remarks=(f"lines that are not JSON objects were left out ({broken:,})",) if broken else (),
    )


def _lines(text: Text) -> Iterator[_Object | None]:
    return (_object_in(line) for line in text.lines() if line.strip())


def _object_in(line: str) -> _Object | None:
    line = line.strip().removesuffix(",")
    try:
        value = _DECODER.decode(line[:-2] + "}" if line.endswith(",}") else line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _items(text: Text) -> Iterator[_Object | None]:
    with text.open() as stream:
        pending, at = stream.read(_CHUNK).partition("[")[2], 0
        while True:
            at = between.end() if (between := _BETWEEN_ITEMS.match(pending, at)) else at
            if pending.startswith("]", at):
                if pending[at + 1 :].strip() or stream.read(_CHUNK).strip():
                    raise BadFile("something follows its JSON array")
                return
            try:
                value, at = _DECODER.raw_decode(pending, at)
            except ValueError:
                text.check_length(len(pending) - at)
                more = stream.read(max(_CHUNK, len(pending) - at))
                if not more:
                    raise BadFile("its JSON is damaged or cut short") from None
                pending, at = pending[at:] + more, 0
            else:
                yield value if isinstance(value, dict) else None
