"""A select list: its stars, its generators and the names of its columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from sql_lineage.limits import MAX_COLUMNS, TooLarge, Unreadable
from sql_lineage.query import columns, table_functions
from sql_lineage.query.ctes import bind_macros
from sql_lineage.query.expressions import evaluate
from sql_lineage.query.patterns import like_matcher, regex_matcher
from sql_lineage.query.rows import Item, Rest, Rows, blurred
from sql_lineage.query.scope import Scope, column_in
from sql_lineage.query.values import How, Value, unknown

_PICKED_BY_PATTERN = "Columns are picked by a pattern, and not all their names are known."
_GROUP_NUMBER = re.compile(r"\\(\d)")
_GENERATORS = (exp.Explode, exp.Inline, exp.Stack, exp.QueryTransform)


@dataclass(frozen=True, slots=True)
class Projection:
    rows: Rows
    #: What GROUP BY ALL groups by.
    unaggregated: list[Item]


def project(node: exp.Expr, scope: Scope) -> Projection:
    """The columns of a select list, or of a RETURNING clause."""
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
    analysis.spend(len(items) + 10)
    if excluded := node.args.get("exclude"):
        items = Rows(items).without({column.name.lower() for column in excluded})
    if node.args.get("kind") == "VALUE" and not scope.in_expression:
        items = [f for item in items for f in _spread(item)]
    return Projection(Rows(items), unaggregated)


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
        scope.aliases.setdefault(analysis.rules.key(name), value)
        return [(name, value)]
    if analysis.rules.column_patterns and (picked := _with_picked_columns(node, scope)) is not None:
        return picked
    if kind is exp.Alias:
        name = analysis.name_of(node.args["alias"])
        key, aggregates = analysis.rules.key(name), scope.aggregates
        if analysis.rules.aliases_first:
            scope.aliases.pop(key, None)
        value = scope.aliases[key] = evaluate(node.this, scope)
        if scope.aggregates > aggregates:
            scope.aggregate_aliases.add(value)
        return [(name, value)]
    if (star := _star(node, scope)) is not None:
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


def _star(node: exp.Expr, scope: Scope) -> Sequence[Item] | None:
    if isinstance(node, exp.Star):
        if not scope.layout:
            raise Unreadable("The statement has a * without a table.")
        return _modified(scope.star(), node, scope)
    if isinstance(node, exp.Column) and isinstance(node.this, exp.Star):
        rows = columns.starred_rows(columns.parts_of(node, scope.analysis), scope)
        return _modified(rows.items, node.this, scope)
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Star):
        rows = columns.fields_of(evaluate(node.this, scope))
        return _modified(rows.items, node.expression, scope)
    if isinstance(node, exp.Like | exp.ILike | exp.SimilarTo | exp.RegexpFullMatch | exp.Glob):
        starred = _star(node.this, scope)
        return None if starred is None else _matching(starred, _name_test(node))
    if isinstance(node, exp.Not) and not isinstance(node.this, exp.Not) and node.find(exp.Star):
        starred = _star(node.this.this, scope) if isinstance(node.this, exp.Binary) else None
        return None if starred is None else _matching(starred, _name_test(node))
    return None


def _modified(items: Sequence[Item], star: exp.Expr, scope: Scope) -> Sequence[Item]:
    analysis, args = scope.analysis, star.args
    if pattern := args.get("ilike"):
        items = _matching(items, like_matcher(pattern.name, ignore_case=True))
    for column in args.get("except_") or ():
        items = _without(items, column, scope)
    for alias in args.get("replace") or ():
        name = analysis.name_of(alias.args["alias"])
        column_in([Rows(items)], name, analysis)
        items = _replaced(items, name, None, evaluate(alias.this, scope))
    for alias in args.get("rename") or ():
        old = analysis.name_of(alias.this.this)
        value = column_in([Rows(items)], old, analysis)
        items = _replaced(items, old, analysis.name_of(alias.args["alias"]), value)
    return items


def _without(items: Sequence[Item], column: exp.Expr, scope: Scope) -> Sequence[Item]:
    analysis, key = scope.analysis, column.name.lower()
    if not column.text("table"):
        # It goes from every table of the star that has it, so that it is never ambiguous.
        rows = Rows(items)
        if rows.find(column.name, key) or len(rows.rests) < 2:
            column_in([rows], analysis.name_of(column.this), analysis)
        return rows.without({key})
    value = evaluate(column, scope)
    if scope.source([column.text("table")]) is None:
        # One field is taken out of a struct, and the column stays.
        return items
    owners = {table for table, _ in value.flows}
    return [
        (item.without({key}) if owners.issuperset(item.owners) else item)
        if isinstance(item, Rest)
        else item
        for item in items
        if isinstance(item, Rest)
        or item[0].lower() != key
        or item[1].flows.keys() != value.flows.keys()
    ]


def _replaced(items: Sequence[Item], old: str, new: str | None, value: Value) -> list[Item]:
    key = old.lower()
    for position, item in enumerate(items):
        if not isinstance(item, Rest) and item[0].lower() == key:
            return [*items[:position], (new or item[0], value), *items[position + 1 :]]
    # It stands somewhere among the unknown columns, so no position after them is known anyway.
    return [*Rows(items).without({key}), (new or old, value)]


def _matching(items: Sequence[Item], matches: Callable[[str], bool] | None) -> list[Item]:
    if matches is None:
        return [
            Rest(shared=unknown(blurred(items, "Columns are picked in a way that is not read.")))
        ]
    return [item for item in items if isinstance(item, Rest) or matches(item[0])]


def _name_test(node: exp.Expr) -> Callable[[str], bool] | None:
    if isinstance(node, exp.Not):
        inner = _name_test(node.this)
        return None if inner is None else lambda name: not inner(name)
    if not isinstance(node, exp.Binary) or not isinstance(node.expression, exp.Literal):
        return None
    if not isinstance(node.this, exp.Identifier) and not node.this.is_star:
        return None
    pattern, test = node.expression.name, None
    if isinstance(node, exp.Like | exp.ILike):
        test = like_matcher(pattern, ignore_case=isinstance(node, exp.ILike))
    elif isinstance(node, exp.SimilarTo | exp.RegexpFullMatch):
        test = regex_matcher(f"^(?:{pattern})$")
    if test is not None and node.args.get("negate"):
        return lambda name: not test(name)
    return test


def pick_columns(node: exp.Expr, scope: Scope) -> Sequence[Item]:
    """What COLUMNS(...) stands for."""
    pick, analysis = node.this, scope.analysis
    if (starred := _star(pick, scope)) is not None:
        return starred
    if isinstance(pick, exp.Array) and all(isinstance(n, exp.Literal) for n in pick.expressions):
        return [(n.name, column_in(scope.layout, n.name, analysis)) for n in pick.expressions]
    if isinstance(pick, exp.Literal):
        return _matching(scope.star(), regex_matcher(pick.name))
    return _matching(scope.star(), _name_test(pick.this) if isinstance(pick, exp.Lambda) else None)


def _with_picked_columns(node: exp.Expr, scope: Scope) -> Sequence[Item] | None:
    """An expression with COLUMNS(...) in it is repeated for each of those columns."""
    if isinstance(node, exp.Apply):
        function = node.expression.name or "apply"
        return [
            Rest(shared=unknown(item.blurred()))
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
            items.append(item if plain else Rest(shared=unknown(item.blurred(_PICKED_BY_PATTERN))))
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
