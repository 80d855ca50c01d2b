"""The references and settings of a Python model, from its syntax tree."""

import ast
import warnings
from typing import Any

from headwater_analysis.sql.templates.jinja.values import UNKNOWN
from headwater_connectors.pipelines.dbt.templates.reader import ParsedCode


def read_python(code: str) -> ParsedCode:
    parsed = ParsedCode(UNKNOWN)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        parsed.problem = "its Python has a syntax error"
        return parsed
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id="dbt"), attr=function)):
                named = {each.arg: _constant(each.value) for each in node.keywords if each.arg}
                if function == "config":
                    parsed.config |= named
                elif function in ("ref", "source"):
                    parsed.note(function, list(map(_constant, node.args)), named, sure=True)
    return parsed


def _constant(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return UNKNOWN
