"""Names that an expression binds, and those that are not plain columns."""

from sqlglot import exp

from headwater_analysis.sql.query import columns
from headwater_analysis.sql.query.expressions.functions import opaque
from headwater_analysis.sql.query.expressions.walk import Walk, evaluate
from headwater_analysis.sql.query.how import IN_SERIES, How
from headwater_analysis.sql.query.read_set import Interim, ReadSet
from headwater_analysis.sql.query.values import CONSTANT, Rows, either
from headwater_analysis.sql.syntax.tokens import name_in


def comprehension(walk: Walk, node: exp.Expr, how: How) -> None:
    inner = walk.scope.child()
    names = [node.expression, node.args.get("position")]
    inner.layout = [Rows([(name.name, CONSTANT) for name in names if name])]
    walk.push(node.args["iterator"], how, How.EXPRESSION)
    for part in filter(None, (node.this, node.args.get("condition"))):
        walk.operands.append((None, evaluate(part, inner), IN_SERIES[how][How.EXPRESSION]))


def alias(walk: Walk, node: exp.Expr, how: How) -> None:
    """Walk an alias inside an expression, any part of which ClickHouse can name."""
    value = evaluate(node.this, walk.scope)
    walk.operands.append((node.this, value, how))
    analysis = walk.scope.analysis
    if analysis.rules.aliases_first:
        walk.scope.aliases[analysis.rules.key(node.alias)] = value


def parameter(walk: Walk, node: exp.Expr, how: How) -> None:
    analysis, name = walk.scope.analysis, node.name
    numbered = isinstance(node, exp.Parameter) and analysis.rules.numbered_columns
    if isinstance(node, exp.PositionalColumn) or (numbered and name.isdecimal()):
        value = analysis.mention(Rows(walk.scope.star()).at(int(name)))
    elif (
        name.isdecimal() and analysis.routine and 0 < int(name) <= len(analysis.routine.parameters)
    ):
        value = columns.variable(analysis.routine.parameters[int(name) - 1], analysis)
    elif name.isdecimal() or name in ("", "?"):
        return
    else:
        marked = name if isinstance(node, exp.Placeholder) else f"@{name}"
        value = columns.variable(marked, analysis)
    if value is not CONSTANT:
        walk.operands.append((node, value, how))


def assignment(walk: Walk, node: exp.Expr, how: How) -> None:
    """Walk `name := value`, `name => value` or `{'name': value}`."""
    if isinstance(node, exp.PropertyEQ) and isinstance(node.this, exp.Parameter):
        _fill_row_by_row(walk, node, how)
        return
    if not isinstance(node.this, exp.Identifier | exp.Parameter | exp.Var):
        walk.push(node.this, how)
    walk.push(node.expression, how)


def _fill_row_by_row(walk: Walk, node: exp.Expr, how: How) -> None:
    """Walk MySQL's `@x := value`. The statement is read as a loop, so earlier uses see it too."""
    analysis, value = walk.scope.analysis, evaluate(node.expression, walk.scope)
    walk.operands.append((node, value, how))
    key, reads = analysis.variable_key(f"@{node.this.name}"), ReadSet()
    if value.flows or value.doubts:
        reads.uses[analysis.reads] = None
        if (earlier := analysis.session.variables.get(key)) is not None:
            reads.uses[earlier.reads] = None
            value = either([earlier.rows.at(1), value])
        analysis.session.variables[key] = Interim(Rows([(node.this.name, value)]), reads)
        analysis.changes_session = True


def dynamic_name(walk: Walk, node: exp.Expr, how: How) -> None:
    if isinstance(node.this, exp.Literal):
        value = columns.dotted(name_in(node.name, walk.scope.analysis.rules), walk.scope)
        walk.operands.append((node, value, how))
    else:
        opaque(walk, node, how)


def picked_columns(walk: Walk, node: exp.Expr, how: How) -> None:
    scope = walk.scope
    value = scope.bound_columns.get(id(node))
    if value is None:
        value = Rows(scope.analysis.read(node, scope).items).whole()
    walk.operands.append((node, value, how))
