"""The engines' string functions, on text that may have unknown parts. None is NULL."""

import re
from collections.abc import Callable, Sequence
from itertools import count

from headwater_analysis.sql.text.syntax import Syntax

Text = str | None
Texts = Sequence[Text]

#: While a text is folded, each unknown part is one character of a private-use plane.
FIRST_UNKNOWN = 0xF0000
MOST_UNKNOWNS = 0xFFFD
UNKNOWN = re.compile("[\U000f0000-\U000ffffd]")

_FORMAT = re.compile(r"%(?:(\d+)\$)?([-+0 #']*\d*(?:\.\d+)?)(.?)", re.DOTALL)
_LONGEST_REPEAT = 1_000


class NotFoldable(Exception):
    """The function's result cannot be told from what is known of its arguments."""


class _Fails(Exception):
    """The engine raises an error for these arguments, so nothing is run."""


def concatenated(parts: Texts, syntax: Syntax) -> Text:
    """Join texts as the dialect's operator does."""
    if None in parts and syntax.name != "oracle":
        return None
    return "".join(filter(None, parts))


def literal(text: str, syntax: Syntax) -> str:
    if syntax.backslash_escapes:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "'" + text.replace("'", "''") + "'"


def _known(text: Text) -> str:
    if text is None or UNKNOWN.search(text):
        raise NotFoldable
    return text


def _number(text: Text) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", _known(text)):
        raise NotFoldable
    return int(_known(text))


def _identifier(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _concat(given: Texts, syntax: Syntax) -> Text:
    skips_nulls = syntax.name in ("postgres", "tsql", "duckdb")
    return "".join(filter(None, given)) if skips_nulls else concatenated(given, syntax)


def _concat_ws(given: Texts, syntax: Syntax) -> Text:
    return _known(given[0]).join(text for text in given[1:] if text is not None)


def _format(given: Texts, syntax: Syntax) -> Text:
    template, positions = given[0], count(1)
    if template is None or "%" not in template:
        if len(given) > 1:
            raise NotFoldable
        return template

    def filled(found: re.Match[str]) -> str:
        nonlocal positions
        if found[3] == "%":
            return "%"
        if found[1]:
            positions = count(int(found[1]))
        value = given[next(positions)]
        if found[2] or found[3] not in tuple("sdiILtT"):
            raise NotFoldable
        if found[3] in "LT":
            return "NULL" if value is None else literal(value, syntax)
        if found[3] == "I" and value is None:
            raise _Fails
        return _identifier(value or "") if found[3] == "I" else value or ""

    try:
        return _FORMAT.sub(filled, template)
    except _Fails:
        return None


def _replace(given: Texts, syntax: Syntax) -> Text:
    text, old, new = given[0], _known(given[1]), given[2] if len(given) > 2 else ""
    if text is None or (new is None and syntax.name != "oracle"):
        return None
    if not old:
        return text
    if text.count(old) * len(new or "") > _LONGEST_REPEAT**2:
        raise NotFoldable
    if syntax.name == "tsql":
        # SQL Server's usual collations ignore case.
        return re.sub(re.escape(old), lambda _: new or "", text, flags=re.IGNORECASE)
    return text.replace(old, new or "")


def _quotename(given: Texts, syntax: Syntax) -> Text:
    mark = _known(given[1]) if len(given) > 1 else "["
    left, right = ("[", "]") if mark in ("[", "]") else (mark, mark)
    return None if given[0] is None else left + given[0].replace(right, right * 2) + right


def _quote_literal(given: Texts, syntax: Syntax) -> Text:
    return None if given[0] is None else literal(given[0], syntax)


def _coalesce(given: Texts, syntax: Syntax) -> Text:
    return next((text for text in given if text is not None), None)


def _substring(given: Texts, syntax: Syntax) -> Text:
    start = _number(given[1]) - 1
    if start < 0:
        raise NotFoldable
    return _known(given[0])[start : start + _number(given[2]) if len(given) > 2 else None]


def _stuff(given: Texts, syntax: Syntax) -> Text:
    text, start = given[0] or "", _number(given[1]) - 1
    end = start + _number(given[2])
    if not 0 <= start < len(_known(text[:end] or None)):
        raise NotFoldable
    return text[:start] + (given[3] or "") + text[end:]


def _repeat(given: Texts, syntax: Syntax) -> Text:
    if len(_known(given[0])) * _number(given[1]) > _LONGEST_REPEAT:
        raise NotFoldable
    return _known(given[0]) * _number(given[1])


def _character(given: Texts, syntax: Syntax) -> Text:
    if any(_number(code) > 127 for code in given):
        raise NotFoldable
    return "".join(chr(_number(code)) for code in given).replace("\r", " ")


Function = Callable[[Texts, Syntax], Text]


def _of_one(change: Callable[[str], str]) -> Function:
    def function(given: Texts, syntax: Syntax) -> Text:
        if len(given) > 1:
            raise NotFoldable
        return None if given[0] is None else change(given[0])

    return function


_BY_NAMES: dict[str, Function] = {
    "CONCAT": _concat,
    "CONCAT_WS": _concat_ws,
    "FORMAT FORMATMESSAGE FORMAT_STRING FORMAT_MESSAGE": _format,
    "REPLACE": _replace,
    "QUOTENAME": _quotename,
    "QUOTE_IDENT": _of_one(_identifier),
    "QUOTE_IDENTIFIER": _of_one(lambda text: "`" + text.replace("`", "``") + "`"),
    "QUOTE_LITERAL QUOTE ENQUOTE_LITERAL": _quote_literal,
    "QUOTE_NULLABLE": lambda given, syntax: _quote_literal(given, syntax) or "NULL",
    "COALESCE ISNULL IFNULL NVL": _coalesce,
    "UPPER UCASE": _of_one(str.upper),
    "LOWER LCASE": _of_one(str.lower),
    "TRIM BTRIM": _of_one(lambda text: text.strip(" ")),
    "LTRIM": _of_one(lambda text: text.lstrip(" ")),
    "RTRIM": _of_one(lambda text: text.rstrip(" ")),
    "TO_CHAR TO_CLOB TO_VARCHAR SIMPLE_SQL_NAME QUALIFIED_SQL_NAME SQL_OBJECT_NAME ENQUOTE_NAME"
    " NOOP": _of_one(str),
    "SUBSTR SUBSTRING": _substring,
    "STUFF": _stuff,
    "LEFT": lambda given, syntax: _known(given[0])[: _number(given[1])],
    "REPEAT REPLICATE": _repeat,
    "SPACE": lambda given, syntax: _repeat((" ", given[0]), syntax),
    "CHR CHAR NCHAR": _character,
}
FUNCTIONS = {name: function for names, function in _BY_NAMES.items() for name in names.split()}
