"""The one stage that fills in a script's templates and variables, before it is split."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from headwater_analysis.sql.limits import MAX_READINGS
from headwater_analysis.sql.templates import references, sqlrender
from headwater_analysis.sql.templates.branches import Branches
from headwater_analysis.sql.templates.jinja.values import TooComplex
from headwater_analysis.sql.templates.rewriting import Rewritten
from headwater_analysis.sql.templates.variables import Variables
from headwater_analysis.sql.text.folding.expansion import Outside
from headwater_analysis.sql.text.piece import Piece, PieceKind
from headwater_analysis.sql.text.split import split_script, unfolded_pieces
from headwater_analysis.sql.text.syntax import syntax_of
from headwater_analysis.sql.text.typography import plain_sql

#: Gives the text of each other script that may define a routine of this bare, lower-case name.
Definers = Callable[[str], Iterable[str]]

_MAY_HAVE_VARIABLES = re.compile(
    r"[{$&@:\[<%](?:(?<![<%])|(?<=%)[(>]|(?<=[\"`\[]%)[A-Za-z]|(?<=<)[\w-]++[>,])"
)
_JINJA = re.compile(r"\{[{%#]")
_WORD = re.compile(r"\w+")
_TOO_MANY_BRANCHES = (
    f"The template's branches need more than {MAX_READINGS} readings, so some arms, or some"
    " combinations of them, were not read."
)


@dataclass(slots=True)
class Variant:
    """A script with one arm of each unknown branch. Its pieces quote the script's own text."""

    pieces: list[Piece]
    #: By the line of a statement: its words, each with its place in the script.
    words: dict[int, set[tuple[int, str]]] = field(default_factory=dict)


def variants_of(
    text: str, dialect: str, given: Mapping[str, str] | None, definers: Definers | None = None
) -> list[Variant]:
    """Split a script once for each reading that its branches need. None means it is no template."""
    values = None if given is None else tuple(given.items())

    def library(name: str) -> list[list[Piece]]:
        return [_unfolded(other, dialect, values) for other in definers(name)] if definers else []

    outside = Outside(library if definers else None, given or {})
    may_have = _MAY_HAVE_VARIABLES.search(text) or "__" in text or "IDENTIFIER" in text.upper()
    if given is None or not may_have:
        return [Variant(list(split_script(text, dialect, outside)))]
    script, branches = _template(text, dialect), Branches()
    render = _jinja_of(script)
    texts: dict[str, Rewritten] = {}
    for _ in range(MAX_READINGS):
        reading = _read(script, render, dialect, Variables(given, dialect), branches)
        texts.setdefault(reading.text, reading)
        if not (has_more := branches.next_reading()):
            break
    variants = [_split(script, each, dialect, outside, len(texts) > 1) for each in texts.values()]
    if has_more or branches.are_too_many:
        variants[0].pieces.append(Piece(PieceKind.BROKEN, "?", 1, reason=_TOO_MANY_BRANCHES))
    return variants


def _template(text: str, dialect: str) -> Rewritten:
    # PostgreSQL's CREATE EXTENSION fills this variable in.
    return Rewritten(plain_sql(text, syntax_of(dialect)).replace("@extschema@", "${extschema}"))


@lru_cache(maxsize=128)
def _unfolded(text: str, dialect: str, given: tuple[tuple[str, str], ...] | None) -> list[Piece]:
    """The pieces of another script, whose routines are called. Many scripts call the same."""
    if given is not None:
        script = _template(text, dialect)
        variables = Variables(dict(given), dialect)
        text = _read(script, _jinja_of(script), dialect, variables, Branches()).text
    return unfolded_pieces(text, dialect)


_Render = Callable[[Variables, Branches], Rewritten]


def _jinja_of(script: Rewritten) -> _Render | None:
    if not _JINJA.search(script.text):
        return None
    # Jinja takes a while to import, and most SQL has none.
    from headwater_analysis.sql.templates.jinja import rendering, tags

    with suppress(RecursionError):
        if template := tags.template_of(script.text):
            return partial(rendering.render, script, template)
    return None


def _read(
    script: Rewritten,
    render: _Render | None,
    dialect: str,
    variables: Variables,
    branches: Branches,
) -> Rewritten:
    # A template that cannot be folded keeps its tags, which make gaps of their statements.
    with suppress(TooComplex, RecursionError):
        script = render(variables, branches) if render else script
    is_sqlrender = sqlrender.SQLRENDER.search(script.text) is not None
    with suppress(RecursionError):
        script = sqlrender.render(script, variables, branches) if is_sqlrender else script
    return references.substitute(script, syntax_of(dialect), variables, is_sqlrender)


def _split(
    script: Rewritten, reading: Rewritten, dialect: str, outside: Outside, with_words: bool
) -> Variant:
    pieces = split_script(reading.text, dialect, outside)
    if reading is script:
        return Variant(list(pieces))
    text, variant = reading.text, Variant([])
    own_lines, lines = list(_line_starts(script.text)), [*_line_starts(text), len(text)]
    for piece in pieces:
        line_start, line_end = _line(lines, piece.line)
        length = len(piece.written)
        start = text.find(piece.written, max(line_start - length + 1, 0), line_end + length)
        indent = len(text[line_start:line_end]) - len(text[line_start:line_end].lstrip(" \t"))
        position = max(start, line_start + indent)
        line = bisect_right(own_lines, reading.origin(position, position + 1)[0])
        first, last = reading.origin(max(start, 0), max(start, 0) + length)
        # What stands in a quoted body is not spelled as the script spells it.
        written = script.text[first:last] if start >= 0 and first < last else piece.written
        variant.pieces.append(replace(piece, line=line, written=written))
        if with_words:
            found = _WORD.finditer(
                text, *((start, start + length) if start >= 0 else (line_start, line_end))
            )
            words = variant.words.setdefault(line, set())
            words.update((reading.origin(*word.span())[0], word[0]) for word in found)
    return variant


def _line(starts: list[int], number: int) -> tuple[int, int]:
    number = min(number, len(starts) - 1)
    return starts[number - 1], starts[number]


def _line_starts(text: str) -> Iterator[int]:
    yield 0
    yield from (found.end() for found in re.finditer("\n", text))
