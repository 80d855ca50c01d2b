"""JSON of any size and depth. What is not JSON in it, such as a comment, is still examined."""

import json
import re
from collections.abc import Iterator
from typing import Any

from headwater_connectors.kit.formats.errors import BadFile, OtherFormat
from headwater_connectors.kit.formats.paths import Paths
from headwater_connectors.kit.formats.pieces import FileType, Piece
from headwater_connectors.kit.formats.text import Text, Window, last_break

#: Decoded, JSON takes ten times its size.
BATCH_CHARACTERS = 1 << 20

_AHEAD = 1 << 16
#: Each attempt to decode a value whole may read far ahead, so only so many levels get one.
_DEEPEST_ATTEMPT = 16
_DEEPEST = 1000
_DOCUMENT = re.compile(
    r'(?:\s|//[^\n]*+|/\*.*?\*/)*+(?:[\[\s]*+\{\s*+["}/]|\[[\[\s]*+("|-?[\d.]++\s*+,))', re.DOTALL
)
_BETWEEN = re.compile(r"[\s,\ufeff]*+")
_STRING = re.compile(r'("(?:[^"\\\n]++|\\.)*+")(\s*+:)?')
#: A comment, a number or a word. A quote that is never closed takes the rest of its line.
_BARE = re.compile(r'(?://|")[^\n]*+|.[^,{}\[\]"\n]*+', re.DOTALL)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is repeated gets a list of all its values."""
    if len(last := dict(pairs)) == len(pairs):
        return last
    every: dict[str, list[Any]] = {}
    for key, value in pairs:
        every.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in every.items()}


# A float would round a long number.
DECODER = json.JSONDecoder(
    parse_float=str, parse_constant=str, strict=False, object_pairs_hook=_object
)


def read_document(text: Text) -> Iterator[Piece]:
    """Read one document, or several in a row, by the paths of their values."""
    if not _DOCUMENT.match(text.start):
        raise OtherFormat("it is not JSON")
    yield FileType("JSON")
    with text.open() as stream:
        for each in walk(Window(stream), text.longest_row):
            if not isinstance(each, dict | int):
                yield each


def walk(
    window: Window, longest: int, as_rows: bool = False
) -> Iterator[Piece | dict[str, Any] | int]:
    """Decode whole what fits the window, and step into the rest. Yield the values as `Fields`.

    `as_rows` yields each object of the outer array instead, and then its size.
    """
    paths = Paths()
    around, node, size = [paths.root], paths.root, 0
    while True:
        window.ensure(_AHEAD)
        text, at = window.text, window.at
        if (between := _BETWEEN.match(text, at)) and between.end() > at:
            window.at = between.end()
            continue
        if at == len(text):
            break
        first, after = text[at], around[-1]
        if first in "{[":
            is_row = as_rows and len(around) == 2 and first == "{"
            is_tried = len(around) < _DEEPEST_ATTEMPT and not (as_rows and len(around) == 1)
            try:
                value, end = DECODER.raw_decode(text, at) if is_tried else (None, at)
            except (ValueError, RecursionError) as error:
                if is_row and _is_cut_off(error, text) and window.widen(longest):
                    continue
                value = None
            if value is None:
                around.append(after := node)
                end = at + 1
                del around[_DEEPEST:]
            elif is_row:
                yield from (value, end - at)
            else:
                paths.add(node, value)
        elif first in "}]":
            del around[max(len(around) - 1, 1) :]
            after, end = around[-1], at + 1
        elif string := _STRING.match(text, at):
            end = string.end()
            if string[2]:
                after = paths.child(around[-1], _unquoted(string[1]))
            else:
                paths.add(node, _unquoted(string[1]))
        else:
            end = bare.end() if (bare := _BARE.match(text, at)) else len(text)
            if end == len(text) and window.widen(longest):
                continue
            if end == len(text) and not window.is_last:
                end = at + last_break(text[at:])
            if (word := text[at:end].strip()) != "null":
                paths.add(node, word)
        node, window.at = after, end
        if (size := size + end - at) > BATCH_CHARACTERS:
            yield from paths.take()
            size = 0
    if as_rows and len(around) > 1:
        raise BadFile("its JSON is damaged or cut short")
    yield from paths.take()


def _is_cut_off(error: Exception, text: str) -> bool:
    """Whether decoding failed only because the window ended."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or len(text) - error.pos < 20


def _unquoted(string: str) -> str:
    try:
        return str(DECODER.decode(string)) if "\\" in string else string[1:-1]
    except ValueError:
        return string[1:-1]
