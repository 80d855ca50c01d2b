"""Snowflake's `IDENTIFIER(:name)`, which makes its statement dynamic SQL."""

import re
from collections.abc import Callable

from headwater_analysis.sql.text.folding.strings import literal
from headwater_analysis.sql.text.lexer import Kind, scan
from headwater_analysis.sql.text.piece import Argument, Execution
from headwater_analysis.sql.text.syntax import Syntax
from headwater_analysis.sql.text.tokens import NAME_KINDS, key_at, token_at

NAMED_BY_VARIABLE = re.compile(r"(?i)\bIDENTIFIER\s*+\(\s*+:\w++\s*+\)")


def as_execution(text: str, syntax: Syntax, is_variable: Callable[[str], bool]) -> Execution | None:
    """Write a statement as the string that it stands for, if a variable gives one of its names."""
    if not NAMED_BY_VARIABLE.search(text):
        return None
    tokens = [token for token in scan(text, syntax, 0, len(text)) if token.kind is not Kind.COMMENT]
    terms, binds, constant, done = list[str](), list[Argument](), "", 0
    for index, token in enumerate(tokens):
        name = token_at(tokens, index + 1)
        if token.key != ":" or name.kind is not Kind.WORD:
            continue
        before, variable = token_at(tokens, index - 1), f":{name.text.lower()}"
        around = key_at(tokens, index - 2), before.key, key_at(tokens, index + 2)
        # Directly after an operand, the colon starts a path into a document.
        is_path = before.end == token.start and (before.kind in NAME_KINDS or before.key in ")]")
        if around == ("IDENTIFIER", "(", ")"):
            terms += (literal(constant + text[done : tokens[index - 2].start], syntax), variable)
            constant, done = "", tokens[index + 2].end
        elif is_variable(variable) and not is_path:
            binds.append(Argument(None, variable))
            constant, done = f"{constant}{text[done : token.start]}:{len(binds)}", name.end
    if not terms:
        return None
    return Execution(" || ".join([*terms, literal(constant + text[done:], syntax)]), tuple(binds))
