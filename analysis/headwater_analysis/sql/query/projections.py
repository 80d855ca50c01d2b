"""A select list: its columns, and their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from headwater_analysis.sql.limits import MAX_COLUMNS, TooLarge
from headwater_analysis.sql.query import columns, table_functions
from headwater_analysis.sql.query.ctes import bind_macros
from headwater_analysis.sql.query.expressions import evaluate
from headwater_analysis.sql.query.how import How
from headwater_analysis.sql.query.scope import Scope
from headwater_analysis.sql.query.stars import pick_columns, star_columns
from headwater_analysis.sql.query.values import Item, Rest, Rows, unknown
from headwater_analysis.sql.text.unknowns import MARKER

_PICKED_BY_PATTERN = "Columns are picked by a pattern, and not all their names are known."
_GROUP_NUMBER = re.compile(r"\\(\d)")
_GENERATORS = (exp.Explode, exp.Inline, exp.Stack, exp.QueryTransform)


@dataclass(frozen=True, slots=True)
class Projection:
    rows: Rows
    #: What GROUP BY ALL groups by.
    unaggregated: list[Item]


def project(node: exp.Expr, scope: Scope) -> Projection:
    """Read the columns of a select list, or of a RETURNING clause."""
    analysis, expressions = scope.analysis, node.expressions
    if analysis.rules.aliases_first:
        bind_macros(scope)
    if scope.in_expression and any(rows.rests for rows in scope.layout):
        scope.own_column = _only_column(expressions, scope)
    items: list[Item] = []
    unaggregated: list[Item] = []
    for expression in expressions:
        aggregates = scope.aggregates
        new = _items_of(expression, scope, items)
        items += new
        if scope.aggregates == aggregates:
            unaggregated += new
        if len(items) > MAX_COLUMNS:
            raise TooLarge(MAX_COLUMNS, "columns")
    analysis.count_steps(len(items) + 10)
    if excluded := node.args.get("exclude"):
        items = Rows(items).without({column.name.lower() for column in excluded})
    if node.args.get("kind") == "VALUE" and not scope.in_expression:
        items = [f for item in items for f in _spread(item)]
    return Projection(Rows(items, _spread_fields(node, scope)), unaggregated)


def _spread_fields(node: exp.Expr, scope: Scope) -> list[Item]:
    """The fields that a subquery's `*` may bring from an UNNEST, if the elements are structs."""
    if not scope.analysis.rules.unnest_spreads_structs or scope.in_expression:
        return []
    if not isinstance(node.parent, exp.CTE | exp.Subquery) or not isinstance(node, exp.Select):
        return []
    stars = [each for each in node.expressions if each.is_star]
    starred = scope.layout if any(isinstance(each, exp.Star) for each in stars) else []
    return [i for rows in starred for i in rows.unlisted if isinstance(i, Rest) and i.tentative]


def _spread(item: Item) -> Sequence[Item]:
    return [item] if isinstance(item, Rest) else columns.fields_of(item[1]).items


def _only_column(expressions: list[exp.Expr], scope: Scope) -> str | None:
    found = [column for item in expressions for column in item.find_all(exp.Column)]
    if len({column.name.lower() for column in found}) != 1 or found[0].table:
        return None
    return scope.analysis.name_of(found[0].this)


def _items_of(node: exp.Expr, scope: Scope, before: list[Item]) -> Sequence[Item]:
    analysis, kind = scope.analysis, type(node)
    if kind is exp.Column and type(node.this) is exp.Identifier:
        name = analysis.name_of(node.this)
        value = columns.resolve(node, scope)
        if value.doubts and MARKER.fullmatch(name):
            # It may be a list of columns.
            return [Rest(shared=value, tentative=True)]
        scope.aliases.setdefault(analysis.rules.key(name), value)
        return [(name, value)]
    if analysis.rules.column_patterns and (picked := _with_picked_columns(node, scope)) is not None:
        return picked
    if kind is exp.EQ and analysis.rules.marked_variables and _is_text(node.this):
        # T-SQL's `'name' = value`.
        return [(node.this.name, evaluate(node.expression, scope))]
    if kind is exp.Alias:
        name = analysis.name_of(node.args["alias"])
        key, aggregates = analysis.rules.key(name), scope.aggregates
        if analysis.rules.aliases_first:
            scope.aliases.pop(key, None)
        value = scope.aliases[key] = evaluate(node.this, scope)
        if scope.aggregates > aggregates:
            scope.aggregate_aliases.add(value)
        return [(name, value)]
    if (star := star_columns(node, scope)) is not None:
        # MySQL stores the select list of an EXISTS as a constant.
        if analysis.rules.name != "mysql" or not scope.in_expression:
            analysis.starred.append(star)
        return star
    if kind is exp.Aliases:
        names = [analysis.name_of(name) for name in node.expressions]
        return table_functions.generate(node.this, names, scope).items
    if isinstance(node, _GENERATORS) and analysis.rules.generators_in_select:
        return table_functions.generate(node, [], scope).items
    value = evaluate(node, scope)
    if isinstance(node, exp.Explode) and value.fields and not node.find(exp.Array, exp.ArrayAgg):
        return value.fields.items
    return [("" if scope.in_expression else _implicit_name(node, scope, before), value)]


def _is_text(node: exp.Expr) -> bool:
    return node.is_string or isinstance(node, exp.National)


def _implicit_name(node: exp.Expr, scope: Scope, before: list[Item]) -> str:
    """What the engine calls a column that has no alias."""
    analysis, rules = scope.analysis, scope.analysis.rules
    inner = node
    while isinstance(inner, exp.Paren) or (
        rules.names_by_function
        and isinstance(inner, exp.Cast | exp.Window | exp.Filter | exp.Bracket | exp.WithinGroup)
    ):
        inner = inner.this
    if isinstance(inner, exp.Column | exp.DynamicIdentifier) and inner.name:
        return analysis.name_of(inner.this)
    if isinstance(inner, exp.Dot) and isinstance(inner.expression, exp.Identifier):
        return analysis.name_of(inner.expression)
    if rules.names_by_function:
        if isinstance(inner, exp.Subquery) and isinstance(inner.this, exp.Select):
            first = inner.this.expressions[0]
            if isinstance(first, exp.Alias):
                return analysis.name_of(first.args["alias"])
            return _implicit_name(first, scope, before)
        call = re.match(
            r"(\w+)(?:\(|\[|(?<=CASE) )", analysis.formulas.sql(inner, analysis.long, True)
        )
        if call and isinstance(inner, exp.Func):
            return call[1].lower()
    if not rules.unnamed_column:
        return rules.fold(analysis.formulas.sql(node, analysis.long, copy=True))
    if rules.name == "bigquery":
        taken = {item[0] for item in before if not isinstance(item, Rest)}
        return next(name for n in range(len(taken) + 1) if (name := f"f{n}_") not in taken)
    return rules.unnamed_column.format(len(before))


def _with_picked_columns(node: exp.Expr, scope: Scope) -> Sequence[Item] | None:
    """An expression with COLUMNS(...) in it is repeated for each of those columns."""
    if isinstance(node, exp.Apply):
        function = node.expression.name or "apply"
        return [
            Rest(shared=unknown(item.coarsen()))
            if isinstance(item, Rest)
            else (f"{function}({item[0]})", item[1].through(How.EXPRESSION, f"{function}(", ")"))
            for item in _items_of(node.this, scope, [])
        ]
    if not scope.analysis.picks_columns:
        return None
    picks = [
        found
        for found in node.walk(prune=lambda inner: isinstance(inner, exp.Query))
        if isinstance(found, exp.Columns) and not found.args.get("unpack")
    ]
    if not picks or (scope.analysis.rules.aliases_first and picks[0] is not node):
        return None
    items: list[Item] = []
    for item in pick_columns(picks[0], scope):
        if isinstance(item, Rest):
            plain = picks[0] is node
            items.append(item if plain else Rest(shared=unknown(item.coarsen(_PICKED_BY_PATTERN))))
            continue
        scope.bound_columns = {id(pick): item[1] for pick in picks}
        value = item[1] if picks[0] is node.unalias() else evaluate(node.unalias(), scope)
        items.append((_picked_name(node.alias, picks[0], item[0]), value))
    scope.bound_columns = {}
    return items


def _picked_name(alias: str, pick: exp.Expr, column: str) -> str:
    if not alias:
        return column
    match = re.search(pick.name, column) if isinstance(pick.this, exp.Literal) else None
    groups = [column, *(match.groups("") if match else ()), *[""] * 9]
    return _GROUP_NUMBER.sub(lambda number: groups[int(number[1])], alias)
