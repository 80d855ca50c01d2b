"""What a marker means where the parser has taken it for a column: a value, or a name."""

import re

from sqlglot import exp

from headwater_analysis.sql.query.scope import Scope
from headwater_analysis.sql.query.values import CONSTANT, Doubt, Value, coarsen, unknown
from headwater_analysis.sql.text.unknowns import MARKER, UNSET, has_marker, variables_in

#: What Airflow gives each run. These are dates and ids, and never names of columns.
_OF_THE_RUN = re.compile(
    r"(?:(?:prev_|next_|yesterday_|tomorrow_)?(?:ds|ts)(?:_nodash\w*)?|run_id|macros|logical_date"
    r"|(?:prev_|next_)?execution_date|data_interval_(?:start|end))\b"
)
_TRANSPARENT = (exp.Paren, exp.Cast, exp.Neg)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.IntDiv)
_ONLY_VALUES = (exp.Interval, exp.Limit, exp.Offset, exp.Fetch, exp.WindowSpec, exp.Bracket)
#: Any of their arguments may be the data. Other functions take settings after their first.
_COMBINING = (
    *(exp.Coalesce, exp.Concat, exp.ConcatWs, exp.Greatest, exp.Least, exp.If, exp.Case),
    *(exp.Struct, exp.Array, exp.Anonymous, exp.AggFunc),
)


def is_value(node: exp.Expr) -> bool:
    """Whether this column is a lone marker in a value's place."""
    if node.args.get("table") or not MARKER.fullmatch(node.name):
        return False
    if _OF_THE_RUN.match(variables_in(node.name)[0]):
        return True
    while isinstance(node.parent, _TRANSPARENT):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.Tuple):
        return isinstance(parent.parent, exp.Values)
    if isinstance(parent, exp.In | exp.Between):
        return node.arg_key != "this"
    if isinstance(parent, exp.Binary) and isinstance(parent, (exp.Predicate, *_ARITHMETIC)):
        is_right = node.arg_key == "expression"
        other = parent.args["this" if is_right else "expression"]
        if isinstance(parent, exp.Predicate) and is_right:
            return True
        return any(not has_marker(column.name) for column in other.find_all(exp.Column))
    if isinstance(parent, exp.Func) and not isinstance(parent, (*_COMBINING, exp.Connector)):
        return node.arg_key != "this"
    return isinstance(parent, _ONLY_VALUES)


def unknown_column(name: str, scope: Scope) -> Value:
    """Return the value of a column whose name is unknown. Any table in sight may have it."""
    reason = UNSET + name
    doubts = coarsen(scope.star(), reason)
    return unknown(doubts or [Doubt(None, reason)]) if scope.layout else CONSTANT
