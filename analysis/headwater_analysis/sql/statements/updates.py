"""UPDATE, DELETE and MERGE, and how values are matched to a target's columns."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.query import columns, files, sources
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.expressions import evaluate, shape_by
from headwater_analysis.sql.query.how import How
from headwater_analysis.sql.query.projections import project
from headwater_analysis.sql.query.queries import cells_of
from headwater_analysis.sql.query.scope import Scope, Source, column_in
from headwater_analysis.sql.query.values import Item, Rest, Rows, Value
from headwater_analysis.sql.statements.writes import Target, by_position
from headwater_analysis.sql.syntax.repairs import EVERY_COLUMN
from headwater_graph.model.vocabulary import Derivation

_TOP = re.compile(r"\bTOP\b|\bCURRENT\s+OF\b", re.IGNORECASE)


class Assigned(NamedTuple):
    """The left side of an assignment."""

    qualifier: Sequence[str]
    name: str


def column_name(node: exp.Expr, analysis: Analysis) -> str:
    while isinstance(node, exp.Column | exp.ColumnDef | exp.Bracket | exp.Paren):
        node = node.this
    return analysis.name_of(node)


def into_columns(rows: Rows, names: Sequence[str], target: Target) -> list[Item]:
    for name in names:
        target.column(name)
    matched = by_position(rows, names)
    return [item if isinstance(item, Rest) else target.assign(*item) for item in matched]


def into_all_columns(
    rows: Rows,
    target: Target,
    analysis: Analysis,
    partition_keys: Collection[str] = (),
    dynamic_keys: Sequence[str] = (),
) -> list[Item]:
    """Match values with no column list. Hive's partition keys without a value come last."""
    shape = target.rows
    if shape.rests or not rows.items:
        return by_position(rows, None)
    names = [name for name, _ in shape.placed() if name.lower() not in partition_keys]
    names += [target.column(key) or key for key in dynamic_keys]
    if target.automatic and len(rows.items) != len(names):
        names = [name for name in names if name not in target.automatic]
    return by_position(rows, names, analysis.rules.short_inserts)


def by_name(rows: Rows, target: Target, spare_columns: bool = False) -> list[Item]:
    """Match values by name. With `spare_columns`, the source may have more than the target."""
    shape = target.rows
    items: list[Item] = []
    for item in rows.items:
        if isinstance(item, Rest):
            items.append(item)
        elif not spare_columns or shape.rests or shape.find(item[0], item[0].lower()):
            items.append(target.assign(*item))
    return items


def assignments(node: exp.Expr, scope: Scope) -> Iterator[tuple[Assigned, Value]]:
    analysis = scope.analysis
    for assignment in node.expressions:
        if not isinstance(assignment, exp.EQ):
            raise Unreadable("An assignment in the statement is not understood.")
        left, right = assignment.this, assignment.expression
        if isinstance(left, exp.Parameter):
            if not isinstance(right, exp.EQ):
                continue
            left, right = right.this, right.expression
        lefts = left.expressions if isinstance(left, exp.Tuple) else [left.unnest()]
        if len(lefts) == 1:
            values = [evaluate(right, scope)]
        elif isinstance(right, exp.Subquery):
            rows = analysis.read(right, scope.child())
            values = [rows.at(position + 1) for position in range(len(lefts))]
        else:
            values = [evaluate(cell, scope) for cell in cells_of(right)]
        for column, value in zip(lefts, values, strict=True):
            while isinstance(column, exp.Bracket | exp.JSONExtract | exp.Dot):
                column, value = column.this, value.through(How.EXPRESSION, "", "")
            *qualifier, name = columns.parts_of(column, analysis)
            if qualifier and scope.source(qualifier) is None:
                # A field of a struct column is set.
                skip = 0 if scope.source(qualifier[:1]) is None else 1
                qualifier, name = qualifier[:skip], qualifier[skip]
                value = value.through(How.EXPRESSION, "", "")
            yield Assigned(qualifier, name), value


def returned(node: exp.Expr, alias: str, target: Target, scope: Scope) -> Rows:
    """Read RETURNING. It gives a permanent target's own columns, not what filled them."""
    clause = node.args.get("returning")
    if clause is None:
        return Rows([])
    rows = target.refreshed().read()
    if not scope.sources:
        scope.add(Source(alias, rows))
    for name in ("inserted", "deleted", "old", "new"):
        if scope.source([name]) is None:
            scope.add(Source(name, rows), listed=False)
    return project(clause, scope).rows


def change(node: exp.Expr, outer: Scope) -> Rows:
    analysis, scope = outer.analysis, outer.child()
    with analysis.separately() as reads:
        if isinstance(node, exp.Merge):
            target = _merge(node, scope)
        elif isinstance(node, exp.Update):
            target = _update(node, scope)
        else:
            target = _delete(node, scope)
    analysis.reads.uses[reads] = None
    return returned(node, "", target, scope)


def _add_tables(target: exp.Expr, others: Sequence[exp.Expr], scope: Scope) -> Source:
    """Adds the target and the other tables, and gives the target's source."""
    rules = scope.analysis.rules
    repeats = rules.marked_variables or rules.has_dual or rules.name == "teradata"
    if others and repeats and not target.args.get("joins"):
        # These dialects may name the target again among the other tables, or only its alias.
        tables = [table for other in others for table in _joined_tables(other)]
        if (same := _same_table(target, tables, scope.analysis)) is not None:
            for other in others:
                sources.add_source(other, scope)
            return next(source for source in scope.sources if source.node is same)
    for table in (target, *others):
        sources.add_source(table, scope)
    return scope.sources[0]


def _joined_tables(node: exp.Expr) -> list[exp.Expr]:
    is_group = isinstance(node, exp.Subquery) and not node.alias
    tables = _joined_tables(node.this) if is_group else [node]
    for join in node.args.get("joins") or ():
        tables += _joined_tables(join.this)
    return tables


def _same_table(target: exp.Expr, tables: list[exp.Expr], analysis: Analysis) -> exp.Expr | None:
    if target.alias:
        return None
    name = [part.lower() for part in sources.target_name(target, analysis)]
    by_alias = [t for t in tables if len(name) == 1 and t.alias.lower() == name[0]]
    by_name = [
        table
        for table in tables
        if isinstance(table, exp.Table)
        and (other := sources.table_name(table, analysis))
        and all(a == b.lower() for a, b in zip(name[::-1], other[::-1], strict=False))
    ]
    candidates = by_alias or [table for table in by_name if not table.alias] or by_name
    return candidates[0] if candidates else None


class _Changed:
    """The table behind a source that is changed, which may be a CTE or a subquery over it."""

    def __init__(self, source: Source, scope: Scope) -> None:
        analysis, node = scope.analysis, source.node
        self._source, self._analysis = source, analysis
        self._indirect = False
        for _ in range(len(scope.sources) + 20):
            query = node.unnest() if isinstance(node, exp.Subquery) else _cte_body(node)
            if query is None:
                break
            self._indirect = True
            simple = isinstance(query, exp.Select) and query.args.get("from_")
            node = query.args["from_"].this if simple else None
        if node is None:
            raise Unreadable("The statement's target is not a table that it names.")
        path = files.path_of_table(node, scope) if isinstance(node, exp.Table) else None
        self.target = Target(sources.target_name(node, analysis), analysis, path)

    def assign(self, name: str, value: Value) -> Item:
        if not self._indirect or self.target.table is None:
            return self.target.assign(name, value)
        flows = column_in([self._source.rows], name, self._analysis).flows
        stored = [column for table, column in flows if table.relation == self.target.table]
        if len(stored) != 1:
            raise Unreadable("The statement changes a table through a query that is not followed.")
        return self.target.assign(stored[0], value)


def _cte_body(node: exp.Expr | None) -> exp.Expr | None:
    if not isinstance(node, exp.Table) or node.args.get("db"):
        return None
    clause = node.root().args.get("with_")
    holder = node.find_ancestor(exp.CTE)
    for cte in clause.expressions if clause else ():
        if cte is holder:
            break
        if cte.alias.lower() == node.name.lower():
            return cte.this.unnest()  # type: ignore[no-any-return]
    return None


def _conditions(node: exp.Expr, scope: Scope) -> None:
    shape_by(node.args.get("where"), scope, Derivation.FILTER)
    shape_by(node.args.get("order"), scope, Derivation.SORT)


def _takes_every_row(node: exp.Expr, scope: Scope) -> bool:
    piece = scope.analysis.piece
    if len(scope.sources) > 1 or any(map(node.args.get, ("where", "limit", "with_", "returning"))):
        return False
    # TOP is dropped before the statement is parsed.
    return not piece.conditional and not _TOP.search(piece.text)


def _update(node: exp.Update, scope: Scope) -> Target:
    tables = node.args.get("from_")
    first = _add_tables(node.this, [tables.this] if tables else [], scope)
    _conditions(node, scope)
    changed: dict[int, tuple[_Changed, list[Item]]] = {}
    for column, value in assignments(node, scope):
        # MySQL can change any of the tables that it joins.
        source = _owner(column, scope) if node.this.args.get("joins") else first
        if id(source) not in changed:
            changed[id(source)] = (_Changed(source, scope), [])
        table, items = changed[id(source)]
        items.append(table.assign(column.name, value))
    for table, items in changed.values():
        table.target.write(items, in_place=True, replaces=_takes_every_row(node, scope))
    return _Changed(first, scope).target


def _owner(column: Assigned, scope: Scope) -> Source:
    if column.qualifier and (source := scope.source(column.qualifier)) is not None:
        return source
    tables = [source for source in scope.sources if isinstance(source.node, exp.Table)]
    owners = [s for s in tables if s.rows.find(column.name, column.name.lower())]
    owners = owners or [source for source in tables if source.rows.rests]
    if len(owners) != 1:
        raise Unreadable(f"It is not known which table has the column {column.name} that is set.")
    return owners[0]


def _delete(node: exp.Expr, scope: Scope) -> Target:
    named, using = node.args.get("tables") or [], node.args.get("using") or []
    if named and node.this:
        targets = [_add_tables(named[0], [node.this], scope)]
        targets += filter(None, (scope.source([table.name]) for table in named[1:]))
    else:
        targets = [_add_tables(node.this or named[0], using, scope)]
    _conditions(node, scope)
    tables = [_Changed(source, scope).target for source in targets]
    for table in tables:
        if table.table is None and _takes_every_row(node, scope):
            table.empty()
        else:
            table.write([], in_place=True)
    return tables[0]


def _merge(node: exp.Merge, scope: Scope) -> Target:
    analysis = scope.analysis
    sources.add_source(node.this, scope)
    changed = _Changed(scope.sources[0], scope)
    target, own = changed.target, scope.sources[0]
    # Where no row matched, only the source's columns are there to be named.
    unmatched = scope.parent.child() if scope.parent else Scope(analysis)
    sources.add_source(node.args["using"], unmatched)
    for source in unmatched.sources:
        scope.add(source, listed=False)
    scope.arrange(1, unmatched.layout)
    unmatched.add(own, listed=False)
    incoming = Rows(unmatched.star())
    shape_by(node.args.get("on") or None, scope, Derivation.JOIN_KEY)
    for key in node.args.get("using_cond") or ():
        for rows in (own.rows, incoming):
            value = column_in([rows], column_name(key, analysis), analysis)
            analysis.reads.shape(value, Derivation.JOIN_KEY)

    only_target = scope.parent.child() if scope.parent else Scope(analysis)
    only_target.add(own)
    items: list[Item] = []
    for when in node.args["whens"].expressions:
        action = when.args["then"]
        by_source = when.args.get("source")
        visible = scope if when.args.get("matched") else only_target if by_source else unmatched
        shape_by(when.args.get("condition"), visible, Derivation.FILTER)
        shape_by(action.args.get("where"), visible, Derivation.FILTER)
        if isinstance(action, exp.Insert):
            items += _merge_insert(action, incoming, target, visible)
        elif isinstance(action, exp.Update) and not action.expressions:
            items += into_all_columns(incoming, target, analysis)
        elif isinstance(action, exp.Update) and action.expressions[0].is_star:
            items += _merge_star(action.expressions[0], incoming, target)
        elif isinstance(action, exp.Update):
            items += [changed.assign(c.name, value) for c, value in assignments(action, visible)]
    target.write(items, in_place=True)
    return target


def _merge_star(star: exp.Expr, incoming: Rows, target: Target) -> list[Item]:
    dropped = {column.name.lower() for column in star.args.get("except_") or ()}
    return by_name(Rows(incoming.without(dropped)), target, spare_columns=True)


def _merge_insert(action: exp.Insert, incoming: Rows, target: Target, scope: Scope) -> list[Item]:
    analysis, listed, values = scope.analysis, action.this, action.expression
    if listed is not None and listed.is_star:
        return _merge_star(listed, incoming, target)
    rows = incoming
    if values:
        rows = Rows([("", evaluate(cell, scope)) for cell in cells_of(values)])
    if isinstance(listed, exp.Tuple) and listed.expressions[0].name != EVERY_COLUMN:
        return into_columns(rows, [column_name(c, analysis) for c in listed.expressions], target)
    return into_all_columns(rows, target, analysis)
