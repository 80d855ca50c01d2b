"""Undoes what the parser does to the left side of a method call.

In `(SELECT a FROM t).value(...)` or `lower(a).trim()` it takes the left side for the name of a
function, and turns every column in it into a plain identifier.
"""

import re

from sqlglot import exp

from headwater_analysis.sql.syntax.tokens import Tokens

_HOLD_NAMES = (exp.Table, exp.TableAlias, exp.Column, exp.ColumnDef, exp.DataType, exp.Parameter)
#: A closing bracket before a dot, or before a comment that a dot may follow.
_AFTER_BRACKET = re.compile(r"[)\]}]\s*+(?:[.#]|--|/[*/])")
_PARTS = ("this", "table", "db", "catalog")


def has_method_calls(tokens: Tokens) -> bool:
    if not _AFTER_BRACKET.search(tokens.sql):
        return False
    words = tokens.words
    return any(
        words[index - 1] in (")", "]", "}") and tokens.word(index + 2) == "("
        for index in tokens.positions(".")
    )


def restore_columns(tree: exp.Expr) -> None:
    seen: set[int] = set()
    for call in list(tree.find_all(exp.Dot)):
        if id(call) in seen or not isinstance(call.expression, exp.Func):
            continue
        nodes = list(call.this.walk())
        seen.update(map(id, nodes))
        for node in nodes:
            if isinstance(node, exp.Identifier) and _was_column(node):
                _restore(node)


def _was_column(node: exp.Identifier) -> bool:
    parent, key = node.parent, node.arg_key
    if isinstance(parent, _HOLD_NAMES) or key in ("alias", "using"):
        return False
    if isinstance(parent, exp.PropertyEQ | exp.Window | exp.XMLElement) and key == "this":
        return False
    if isinstance(parent, exp.Dot | exp.Comprehension) and key == "expression":
        return False
    return not _is_lambda_parameter(node)


def _is_lambda_parameter(node: exp.Identifier) -> bool:
    function = node.find_ancestor(exp.Lambda)
    while function is not None:
        if any(parameter.name == node.name for parameter in function.expressions):
            return True
        function = function.find_ancestor(exp.Lambda)
    return False


def _restore(first: exp.Identifier) -> None:
    parts: list[exp.Expr] = [first]
    whole: exp.Expr = first
    while isinstance(dot := whole.parent, exp.Dot) and whole.arg_key == "this":
        if isinstance(dot.expression, exp.Func):
            # Whether this is a column or the function's schema is decided when it is resolved.
            return
        if len(parts) == len(_PARTS):
            break
        parts.append(dot.expression)
        whole = dot
    names = zip(_PARTS, reversed(parts), strict=False)
    whole.replace(exp.Column(**{key: part.copy() for key, part in names}))
