"""The functions that a script calls or defines, picked out of its text."""

import re
from collections.abc import Iterator

from sqlglot import Parser, Tokenizer

from headwater_analysis.sql.query.masks.built_ins import MASK_NAMES
from headwater_analysis.sql.text.keys import statement_key
from headwater_analysis.sql.text.segments import segments
from headwater_analysis.sql.text.syntax import syntax_of

_CALL = re.compile(r"""(?<!\w)(\w++)["`\]]?\s*+\(""")
_BUILT_IN = frozenset(name.lower() for name in (*Parser.FUNCTIONS, *Tokenizer.KEYWORDS))
_DEFINES = re.compile(
    r"""(?isx) (?:CREATE|ALTER) \s (?:[^\s;(]++\s++){0,6}?
    (FUNCTION|MACRO|PROCEDURE|PROC|VIEW|TABLE)
    \s++ (?:IF\s+NOT\s+EXISTS\s+)? (?:["`\[]?[\w-]++["`\]]?\.)*+ ["`\[]?(\w++)"""
)
_DEFINES_ROUTINE = re.compile(
    r"""(?ix) \b(?:FUNCTION|PROCEDURE|PROC) \s++ (?:IF\s+NOT\s+EXISTS\s+)?
    (?:(?:"[^"\n]++"|\[[^]\n]++\]|`[^`.\n]++`|`?[\w${}@&-]++)\.)*+ ["`\[]?([\w$]++)"""
)


def is_built_in(name: str) -> bool:
    return name in _BUILT_IN


def routine_names(script: str) -> set[str]:
    """Collect the bare, lower-case names of the routines that a script may define."""
    return {name.lower() for name in _DEFINES_ROUTINE.findall(script)}


def called_names(sql: str) -> set[str]:
    """Collect the bare, lower-case names that SQL calls. A table before its columns counts too."""
    return {name.lower() for name in _CALL.findall(sql)} - _BUILT_IN


def called_mask_names(sql: str) -> set[str]:
    """Collect the called names that a built-in mask has too."""
    return {name.lower() for name in _CALL.findall(sql)} & MASK_NAMES


def defined_functions(script: str, dialect: str) -> Iterator[tuple[str, str]]:
    """Yield each function's bare lower-case name, and a key that changes with its definition."""
    lower = script.lower()
    if "function" not in lower and "macro" not in lower:
        return
    # A body that is not quoted holds semicolons, so a definition runs up to the next one.
    starts = [
        head
        for segment in segments(script, syntax_of(dialect))
        if (head := _DEFINES.match(script, segment.start, segment.end))
    ]
    for head, following in zip(starts, [*starts[1:], None], strict=False):
        if head[1].upper() in ("FUNCTION", "MACRO") and script[head.start()] in "cC":
            text = script[head.start() : following.start() if following else None]
            yield head[2].lower(), statement_key(text, dialect)
