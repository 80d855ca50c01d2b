"""A script, cut into statements."""

import re
from collections.abc import Iterator

from sql_lineage.text.decode import normalise_text
from sql_lineage.text.piece import Piece, PieceKind

_STATEMENT = re.compile(
    r"""(?:\s|--[^\n]*|/\*.*?\*/)*+((?:--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|(\$\w*\$).*?\2|[^;])*)""",
    re.S,
)


def split_script(text: str, dialect: str) -> Iterator[Piece]:
    text = normalise_text(text)
    for match in _STATEMENT.finditer(text):
        if match[1].strip():
            line = text.count("\n", 0, match.start(1)) + 1
            yield Piece(PieceKind.STATEMENT, match[1].strip(), line)
