"""Functions and operators that do more than compute from their arguments."""

from sqlglot import exp

from headwater_analysis.sql.query import columns
from headwater_analysis.sql.query.expressions.routine_calls import call_function
from headwater_analysis.sql.query.expressions.structs import extracted, struct
from headwater_analysis.sql.query.expressions.walk import Walk, evaluate
from headwater_analysis.sql.query.how import How
from headwater_analysis.sql.query.masks.built_ins import how_of_call
from headwater_analysis.sql.query.scope import Scope, column_in
from headwater_analysis.sql.query.values import Doubt, Value, either, unknown
from headwater_analysis.sql.syntax.tokens import name_in

#: Functions that fetch data which their arguments do not name as a table.
_FETCHERS = frozenset({"dblink", "query_to_xml", "table_to_xml", "pg_read_file", "load_file"})
#: ClickHouse's functions that take a table, its column and a key.
_LOOKUPS = ("dictget", "joinget")

_DATE_PARTS = frozenset(
    """year quarter month week isoweek day dayofweek dayofyear weekday hour minute second
    millisecond microsecond nanosecond yy yyyy qq mm wk dd dw hh mi ss ms""".split()  # noqa: SIM905
)


def nothing(walk: Walk, node: exp.Expr, how: How) -> None:
    pass


def first_operand(walk: Walk, node: exp.Expr, how: How) -> None:
    walk.push(node.this, how, How.EXPRESSION)


def case(walk: Walk, node: exp.Expr, how: How) -> None:
    """Walk a CASE or one of its branches, whose condition is only tested."""
    for child in node.iter_expressions(reverse=True):
        walk.push(child, how, How.TESTED if child is node.this else How.EXPRESSION)


def opaque(walk: Walk, node: exp.Expr, how: How) -> None:
    reason = "An expression reads data that the statement does not name."
    walk.operands.append((None, unknown([Doubt(None, reason)]), how))


def script(walk: Walk, node: exp.Expr, how: How) -> None:
    """Leave a gap for Hive's TRANSFORM, which hands the rows to a program."""
    reason = "A program turns the rows into others."
    given = either([evaluate(argument, walk.scope) for argument in node.expressions])
    walk.operands.append((None, walk.scope.analysis.unresolved(given.coarsen(reason), reason), how))


def call(walk: Walk, node: exp.Expr, how: How) -> None:
    scope, step = walk.scope, how_of_call(node, walk.scope.analysis.session)
    name = node.name.lower() if isinstance(node, exp.Anonymous) else ""
    arguments = node.expressions
    if name in scope.analysis.session.routines.callable and (doubts := call_function(node, scope)):
        walk.operands.append((None, unknown(doubts), how))
    if name == "values" and len(arguments) == 1 and scope.source(["excluded"]):
        column = scope.analysis.name_of(arguments[0])
        walk.operands.append((node, columns.dotted(["excluded", column], scope), how))
    elif name == "row":
        struct(walk, node, how)
    elif name == "tupleelement":
        extracted(walk, node, how)
    elif name == "getvariable" and arguments:
        walk.operands.append((node, columns.variable(arguments[0].name, scope.analysis), how))
    elif name.startswith(_LOOKUPS) and (found := _looked_up(arguments, scope)) is not None:
        walk.operands.append((node, found, how))
        walk.push(arguments[2], how, How.TESTED)
        for default in arguments[3:]:
            walk.push(default, how, How.EXPRESSION)
    elif name == "dicthas" and len(arguments) == 2 and arguments[0].is_string:
        scope.analysis.read_named(name_in(arguments[0].name, scope.analysis.rules))
        walk.push(arguments[1], how, How.TESTED)
    elif step is How.COUNT and arguments and arguments[0].is_star:
        scope.aggregates += 1
    elif "date" in name or "time" in name:
        for argument in arguments:
            if not _is_date_part(argument, scope):
                walk.push(argument, how, step)
    else:
        if name in _FETCHERS or name.startswith(_LOOKUPS):
            opaque(walk, node, how)
        walk.descend(node, how, step)


def _looked_up(arguments: list[exp.Expr], scope: Scope) -> Value | None:
    if len(arguments) < 3 or not isinstance(arguments[0], exp.Literal | exp.Column):
        return None
    analysis, (table, wanted, *_) = scope.analysis, arguments
    names = wanted.expressions if isinstance(wanted, exp.Tuple) else [wanted]
    if not all(each.is_string for each in names):
        return None
    written = table.name if table.is_string else ".".join(columns.parts_of(table, analysis))
    rows = analysis.read_named(name_in(written, analysis.rules))[0]
    return either([column_in([rows], each.name, analysis) for each in names])


def _is_date_part(node: exp.Expr, scope: Scope) -> bool:
    """The parser takes the `day` in a function that it does not know for a column."""
    if not isinstance(node, exp.Column) or node.table or node.name.lower() not in _DATE_PARTS:
        return False
    return not columns.is_known(node.name, scope)
