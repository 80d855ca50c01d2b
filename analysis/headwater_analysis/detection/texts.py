"""Whatever a driver or a file reader gives, as text."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal

from headwater_analysis.detection.re2_syntax import loosened

#: Where a sample's query cuts a value, and the longest text that a person may write.
MAX_TEXT_LENGTH = 10_000

_LARGEST_NUMBER = 10**40
#: A URL's punctuation. Its authority is left, where a password's marks must stay encoded, and so is
#: a long number after a percent sign, as in SQL's `LIKE`.
_PERCENT_ENCODED = re.compile(
    r"%(?![0-9]{15,16}(?![0-9]))(?:25)?(0[9ADad]|2[0-46-9A-Fa-f]|3[A-Fa-f]|40|5[BDbd]|7[B-Db-d])"
)
_LOGIN = re.compile(r"(://[^/\s\0@]*%[^/\s\0@]*@)")
#: A form writes a space as a plus.
_PLUS_IN_NUMBER = re.compile(r"\+(?<=[0-9]{2}\+)[0-9A-Z]{2,6}(?:\+[0-9A-Z]{1,6})+\b")
#: Line breaks as JSON writes them would glue a value to a word.
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
#: So would a terminal's colours, which a log keeps raw or escaped.
_COLOUR = re.compile(r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|#033)\[[0-9;]{0,20}[mK]")
_ODD_CHARACTERS = {
    **dict.fromkeys("\u00a0\u2007\u2009\u202f", " "),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
    **{chr(0xFF10 + digit): str(digit) for digit in range(10)},
}
#: An RE2 expression for all the text that `readable` changes.
ENCODED = "|".join(
    (
        *map(loosened, (_PERCENT_ENCODED, _ESCAPED_SPACE, _COLOUR)),
        f"[0-9]{loosened(_PLUS_IN_NUMBER)}|[{''.join(_ODD_CHARACTERS)}]",
    )
)


def to_text(value: object) -> str:
    """Convert any value to text. Empty for one that is null or blank."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, int):
        return str(value) if abs(value) < _LARGEST_NUMBER else "huge"
    if isinstance(value, float | Decimal):
        return _number(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _legible(bytes(value))
    if isinstance(value, Mapping | list | tuple):
        return _nested(value) if value else ""
    return str(value).strip()


def readable(text: str) -> str:
    """Undo what hides a value's form: URL encoding, escapes, colours and unusual separators."""
    if "%" in text:
        parts = _LOGIN.split(text)
        parts[::2] = (_PERCENT_ENCODED.sub(_decoded, part) for part in parts[::2])
        text = "".join(parts)
    if "+" in text:
        text = _PLUS_IN_NUMBER.sub(lambda match: match[0].replace("+", " "), text)
    if "[" in text:
        text = _COLOUR.sub("", text)
    if "\\" in text:
        text = _ESCAPED_SPACE.sub("  ", text)
    if not text.isascii():
        for odd, plain in _ODD_CHARACTERS.items():
            text = text.replace(odd, plain)
    return text


def _decoded(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    # A double quote would end the JSON string that the URL stands in.
    return " " if character.isspace() else character.replace('"', "'")


def _number(value: float | Decimal) -> str:
    text = str(value)
    if "n" in text or "N" in text:
        return "" if "nan" in text.lower() else text
    # Spreadsheets and NUMERIC columns hold long identifiers as 4.5e+15, or with ".00".
    if 10**6 <= abs(float(value)) < _LARGEST_NUMBER and value == int(value):
        return str(int(value))
    return text


def _legible(data: bytes) -> str:
    """What can be read in a binary value. Padding parts its texts, and UTF-16 loses its zeros."""
    return data.replace(b"\0\0", b" ").replace(b"\0", b"").decode(errors="replace").strip()


def _nested(value: object) -> str:
    try:
        return json.dumps(value, default=to_text, ensure_ascii=False)
    except (TypeError, ValueError):
        # Keys that JSON does not allow, or a cycle.
        return str(value)
    except RecursionError:
        return "deeply nested"
