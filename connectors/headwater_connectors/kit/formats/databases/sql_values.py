"""Rows and names as dumps write them. They are matched, since parsing is far too slow."""

import re

_NAME = r'(?:"(?:[^"\n]|"")++"|`[^`\n]++`|\[[^\]\n]++\]|\'[^\'\n]++\'|[\w$#]++)'
QUALIFIED = rf"{_NAME}(?:\.{_NAME})*+"

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": " ", "f": " ", "v": " ", "0": " ", "Z": " "}
_HEX = re.compile(r"(?:0x|[xX]'|'?\\+x|HEXTORAW\(')((?:[0-9A-Fa-f]{2})++)'?\)?(?:::bytea)?")
_COMMENT = re.compile(r"('[^']*+')|--[^\n]*+|/\*.*?\*/", re.DOTALL)
_NO_COLUMN = re.compile(
    r"(?i)(CONSTRAINT|PRIMARY\s+KEY|FOREIGN\s+KEY|UNIQUE|CHECK|FULLTEXT|SPATIAL|LIKE)\b"
    rf"|(KEY|INDEX)\s*+{_NAME}?\s*+\((?!\d)|.*\bAS\s*\("
)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPES.get(found[1], found[1]), text)


def names_in(text: str) -> list[str]:
    """Return the parts of a qualified name, or the names in a list, without their quotes."""
    return [name[1:-1] if name[0] in "\"`['" else name for name in re.findall(_NAME, text)]


def copied_value(text: str) -> str | None:
    """Read a value of `COPY` that holds a backslash."""
    return None if text == "\\N" else _from_hex(text) or unescaped(text)


def _from_hex(text: str) -> str | None:
    found = _HEX.fullmatch(text)
    return bytes.fromhex(found[1]).decode(errors="replace").replace("\0", "") if found else None


class Syntax:
    def __init__(self, has_escapes: bool) -> None:
        """With `has_escapes`, a backslash escapes a quote in every string, as in MySQL."""
        self._has_escapes = has_escapes
        escaping = r"'(?:[^'\\]++|\\.|'')*+'"
        string = escaping if has_escapes else rf"(?<=\bE){escaping}|'(?:[^']++|'')*+'"
        inner = rf"(?:[^'();]++|{string})*+"
        for _ in range(4):
            inner = rf"(?:[^'();]++|{string}|\({inner}\))*+"
        #: Parentheses, with all that is between them.
        self.group = re.compile(rf"\s*+\(({inner})\)(\s*+,)?", re.DOTALL)
        self._item = re.compile(rf"(?:[^'(),]++|{string}|\({inner}\))++", re.DOTALL)
        self._typed = re.compile(
            rf"(?:CAST\(|TO_\w+\(|_\w+ ?|[A-Z]+ )?([NE]?)({string})"
            r"(?:::[a-z ]+| AS \w+(?:\(\d\))?\)|, ?'[A-Z:./, 24-]*'\))?",
            re.DOTALL | re.IGNORECASE,
        )

    def values(self, row: str) -> list[str | None]:
        return [
            item[1:-1]
            if item[:1] == "'" == item[-1:] and item.count("'") == 2 and "\\" not in item
            else item
            if item.isdigit()
            else self._value(item)
            for item in map(str.strip, self._item.findall(row))
        ]

    def declared_columns(self, definition: str) -> list[str]:
        """Return the columns that an `INSERT` fills, from what follows a new table's name."""
        found = self.group.match(_COMMENT.sub(lambda each: each[1] or " ", definition))
        items = map(str.strip, self._item.findall(found[1]) if found else ())
        return [name for item in items if not _NO_COLUMN.match(item) for name in names_in(item)[:1]]

    def _value(self, item: str) -> str | None:
        if item in ("NULL", "null"):
            return None
        if decoded := _from_hex(item):
            return decoded
        if typed := self._typed.fullmatch(item):
            text = typed[2][1:-1].replace("''", "'")
            return unescaped(text) if self._has_escapes or typed[1] == "E" else text
        # An expression is examined as it is written.
        return unescaped(item.replace("\\u000a", "\n")) if "\\" in item else item
