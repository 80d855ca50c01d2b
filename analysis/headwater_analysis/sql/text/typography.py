"""Undoing what word processors, wikis and chats do to SQL that is pasted through them."""

import re
from functools import cache
from unicodedata import normalize

from headwater_analysis.sql.text import lexer
from headwater_analysis.sql.text.notebooks import with_sql_cells
from headwater_analysis.sql.text.segments import SegmentKind, segments
from headwater_analysis.sql.text.syntax import Syntax
from headwater_graph.common.text import normalise_text

_SINGLE, _DOUBLE = "\u2018\u2019\u201a\u201b", "\u201c\u201d\u201e\u201f"
_ZERO_WIDTH = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
#: Between letters, the two joiners are part of Persian and Indian words.
_JOINERS = "\u200c\u200d"
#: macOS can save a letter and its accent as two characters.
_ACCENTS = "\u0300-\u036f"
_ANY = re.compile(f"[{_SINGLE}{_DOUBLE}{_ZERO_WIDTH}{_JOINERS}{_ACCENTS}]")
_INVISIBLE = rf"[{_ZERO_WIDTH}]|(?<![^\x00-\x7f])[{_JOINERS}]"
_STRAIGHT = {
    "single": str.maketrans(dict.fromkeys(_SINGLE, "'")),
    "double": str.maketrans(dict.fromkeys(_DOUBLE, '"')),
}


def plain_sql(text: str, syntax: Syntax) -> str:
    """Straighten a script's quotes, drop invisible characters, and make its line ends LF.

    What stands in strings, quoted names, comments, a client's commands and rows of data stays.
    """
    text = normalise_text(text)
    if syntax.name in ("spark", ""):
        text = with_sql_cells(text)
    if text.isascii() or not _ANY.search(text):
        return text
    parts: list[str] = []
    done = 0
    for other in segments(text, syntax):
        if other.kind in (SegmentKind.DATA, SegmentKind.COMMAND):
            parts += (_plain(text[done : other.start], syntax), text[other.start : other.end])
            done = other.end
    return "".join(parts) + _plain(text[done:], syntax)


def _plain(code: str, syntax: Syntax) -> str:
    def mended(match: re.Match[str]) -> str:
        if match["tag"]:
            # It may be a routine's body, but nothing in it reaches past its end.
            return match["tag"] + _plain(match["body"], syntax) + match["end"]
        if match.lastgroup in _STRAIGHT:
            return match[0].translate(_STRAIGHT[match.lastgroup])
        if match["accented"]:
            return normalize("NFC", match[0])
        return "" if match["invisible"] else match[0]

    return _pattern(syntax).sub(mended, code) if _ANY.search(code) else code


@cache
def _pattern(syntax: Syntax) -> re.Pattern[str]:
    # A quote that is followed by a letter is an apostrophe, and two in a row are one quote.
    single = rf"[{_SINGLE}](?:[^{_SINGLE}'\n]|[{_SINGLE}']{{2}}|[{_SINGLE}](?=\w))*+[{_SINGLE}']?"
    return re.compile(
        rf"{lexer.comment_pattern(syntax)}|{lexer.string_pattern(syntax)}"
        rf"|{lexer.name_pattern(syntax)}"
        rf"|(?P<tag>{lexer.dollar_pattern(syntax)})(?P<body>.*?)(?P<end>(?P=tag)|\Z)"
        rf'|(?P<single>{single})|(?P<double>[{_DOUBLE}][^{_DOUBLE}"\n]*+[{_DOUBLE}"]?)'
        # A comment that is left open is passed over once, and not again from each `/*` in it.
        r"|/\*.*?(?:\*/|\Z)"
        rf"|(?P<invisible>{_INVISIBLE})|(?P<accented>\w[{_ACCENTS}]++)",
        re.DOTALL,
    )
