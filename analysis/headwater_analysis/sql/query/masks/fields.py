"""The keys that a JSON function or a subscript follows into a document."""

import re
from collections.abc import Sequence

from sqlglot import exp

from headwater_graph.model.steps import EMBEDDED, Action, Paths, single

#: The value stays whole, and a document keeps its structure.
SAME_DOCUMENT = single(Action.FIELD)

#: PostgreSQL's `'{card,number}'`.
_TEXT_ARRAY = re.compile(r"\{\s*\w+(\s*,\s*\w+)*\s*\}")


def extracted(node: exp.Expr, dialect: str) -> Paths:
    """Follow the path of `->`, JSON_EXTRACT, JSON_VALUE and their kin, if it is one plain path."""
    path = _uncast(node.args.get("path") or node.expression)
    if node.expressions or node.args.get("on_condition"):
        return EMBEDDED
    if isinstance(path, exp.JSONPath):
        return by_keys(path.expressions[1:])
    is_array = isinstance(node, exp.JSONBExtract | exp.JSONBExtractScalar)
    if is_array and path.is_string and _TEXT_ARRAY.fullmatch(path.name):
        return single(Action.FIELD, *re.findall(r"\w+", path.name))
    takes_a_key = isinstance(node, exp.GetExtract | exp.StructExtract) or dialect == "postgres"
    return by_keys([path]) if takes_a_key and not is_array else EMBEDDED


def by_keys(parts: Sequence[exp.Expr]) -> Paths:
    """Follow constant keys. A wildcard or a computed key may lead anywhere."""
    keys = []
    for part in map(_uncast, parts):
        key = part.this
        if isinstance(part, exp.JSONPathSubscript) and isinstance(key, int):
            continue
        is_key = isinstance(part, exp.JSONPathKey) or part.is_string
        # Anything but a plain word may be a path in some engine's own syntax.
        if not is_key or not isinstance(key, str) or not re.fullmatch(r"[\w -]+", key):
            return EMBEDDED
        keys.append(key)
    return single(Action.FIELD, *keys)


def _uncast(node: exp.Expr) -> exp.Expr:
    """PostgreSQL gives a view's keys back as `'type'::text`."""
    return node.this if isinstance(node, exp.Cast) and node.this.is_string else node
