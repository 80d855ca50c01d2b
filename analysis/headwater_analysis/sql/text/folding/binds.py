"""The placeholders that USING or sp_executesql fills, as variables of the SQL that is run."""

import re
from collections.abc import Sequence

from headwater_analysis.sql.text.folding.frame import Folding
from headwater_analysis.sql.text.lexer import Kind
from headwater_analysis.sql.text.piece import Argument
from headwater_analysis.sql.text.tokens import key_at, token_at

_NUMBERED = re.compile(r"\$\d+")


def with_named_binds(
    text: str, binds: Sequence[Argument], sigil: str, folding: Folding
) -> tuple[str, dict[str, Argument]]:
    """Write each placeholder as a variable, and return the argument of each variable."""
    if sigil == "@" or not binds:
        return text, {bind.name: bind for bind in binds if bind.name}
    names = [f"{sigil}bind_{number}" for number in range(1, len(binds) + 1)]
    by_name = {f"@{bind.name}".upper(): number for number, bind in enumerate(binds) if bind.name}
    tokens, dialect = folding.tokens(text), folding.syntax.name
    # Oracle fills a statement's placeholders in order, and a block's by name.
    is_block = key_at(tokens, 0) in ("BEGIN", "DECLARE", "CALL")
    seen: dict[str | int, int] = {}
    parts, done = list[str](), 0
    for index, token in enumerate(tokens):
        following, end = token_at(tokens, index + 1), token.end
        if token.key == "?" and dialect not in ("postgres", "redshift"):
            number = seen.setdefault(index, len(seen))
        elif _NUMBERED.fullmatch(token.key) and dialect != "snowflake":
            number = int(token.key[1:]) - 1
        elif token.key in by_name:
            number = by_name[token.key]
        elif token.key != ":" or following.start != end:
            continue
        elif dialect == "oracle":
            number = seen.setdefault(following.text.lower() if is_block else index, len(seen))
            end = following.end
        elif following.kind is Kind.NUMBER and following.text.isdecimal():
            number, end = int(following.text) - 1, following.end
        else:
            continue
        if 0 <= number < len(names):
            parts += (text[done : token.start], names[number])
            done = end
    return "".join(parts) + text[done:], dict(zip(names, binds, strict=True))
