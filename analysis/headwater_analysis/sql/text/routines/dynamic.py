"""The statements that run a string, and the SQL in the strings of other languages."""

import re
from collections.abc import Iterable, Iterator

from headwater_analysis.sql.text.lexer import Tokens
from headwater_analysis.sql.text.piece import DYNAMIC_REASON, Argument, Execution, PieceKind
from headwater_analysis.sql.text.routines.scope import Scope
from headwater_analysis.sql.text.tokens import (
    bare_name,
    comma_separated,
    find,
    key_at,
    unwrapped,
    words,
)

_AFTER_STRING = words("INTO USING BULK RETURNING RETURN")
_HOLE = "\0"
_FOREIGN_HOLE = re.compile(r"\$?\{[^{}]{0,200}\}|%(?:\(\w{1,60}\)|\d+\$)?[sdIL]")
_NAME = re.compile(rf"""[\w$#@."`\[\]{_HOLE}]+(?:-[\w$#@."`\[\]{_HOLE}]+)*""")
_EMBEDDED_WRITE = re.compile(
    r"""(['"`])\s*+((?:INSERT\s+(?:INTO|OVERWRITE)|MERGE\s+INTO|UPDATE|COPY\s+INTO|CREATE)\s"""
    r"(?:(?!\1).){1,2000})",
    re.IGNORECASE | re.DOTALL,
)


def execution_of(scope: Scope, tokens: Tokens) -> Execution:
    """Read `string [INTO ...] [USING ...]`."""
    end, using = find(tokens, _AFTER_STRING), find(tokens, ("USING",))
    listed = tokens[using + 1 : find(tokens, _AFTER_STRING, using + 1)]
    binds = tuple(_bind(scope, each) for each in comma_separated(unwrapped(listed)))
    return Execution(scope.render(tokens[:end], expression=True), binds)


def _bind(scope: Scope, tokens: Tokens) -> Argument:
    modes = [token.key for token in tokens[:2] if token.key in ("IN", "OUT")]
    value, name = tokens[len(modes) :], None
    if key_at(value, len(value) - 2) == "AS":
        value, name = value[:-2], bare_name(value[-1])
    return Argument(name, scope.render(value, expression=True), "OUT" in modes)


def add_execution(
    scope: Scope, run: Execution, position: int, assigns: Iterable[str] = (), written: str = ""
) -> None:
    """Add a statement that runs a string, which is folded once the script has been read."""
    text = " ".join((run.expression, *(bind.value for bind in run.binds))).strip()
    scope.add(
        text or "?",
        position,
        kind=PieceKind.DYNAMIC,
        reason=DYNAMIC_REASON,
        assigns=(*assigns, *(bind.value.lower() for bind in run.binds if bind.is_output)),
        written=written,
        runs=run,
    )


def kept_for_later(scope: Scope, run: Execution, name: str, position: int) -> Execution:
    """Keep the string of a cursor or a prepared statement as it is now."""
    variable = f"@hw_text_of_{name.lstrip(':@')}"
    scope.add(f"SELECT {run.expression}", position, kind=PieceKind.TEXT, assigns=[variable])
    return run._replace(expression=variable)


def embedded_writes(code: str) -> Iterator[str]:
    """Find the writing statements in the strings of JavaScript, Python or the like."""
    for match in _EMBEDDED_WRITE.finditer(code):
        ends = re.match(r"""['"`]+\s{0,200}[,;)}\n]""", code[match.end() : match.end() + 210])
        yield _without_holes(_FOREIGN_HOLE.sub(_HOLE, match[2]) + ("" if ends else _HOLE))


def _without_holes(template: str) -> str:
    # Half a name, as in 'sales_' || year, would pass for another table's.
    return _NAME.sub(lambda name: "?" if _HOLE in name[0] else name[0], template).strip() or "?"
