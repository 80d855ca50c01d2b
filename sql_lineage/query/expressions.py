"""Finds the columns that an expression is computed from, and what it does to each."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from graph_schema.vocabulary import Derivation
from sql_lineage.query import columns, masks
from sql_lineage.query.rows import Item, Rows, value_of
from sql_lineage.query.scope import Scope, column_in
from sql_lineage.query.set_operations import merge
from sql_lineage.query.values import (
    CONSTANT,
    IN_SERIES,
    Doubt,
    Formula,
    How,
    Operand,
    Value,
    computed,
    either,
    unknown,
)
from sql_lineage.syntax.tokens import name_in

#: Functions that fetch data which their arguments do not name as a table.
_FETCHERS = frozenset(
    {"dblink", "query_to_xml", "table_to_xml", "pg_read_file", "load_file", "joinget"}
)
_XML_METHODS = frozenset({"value", "query", "exist", "nodes"})
_DATE_PARTS = frozenset(
    """year quarter month week isoweek day dayofweek dayofyear weekday hour minute second
    millisecond microsecond nanosecond yy yyyy qq mm wk dd dw hh mi ss ms""".split()  # noqa: SIM905
)
#: They hand on a struct, or an array of structs, with its fields as they are.
_KEEP_FIELDS = (
    exp.ArrayAgg,
    exp.AnyValue,
    exp.IgnoreNulls,
    exp.Order,
    exp.Limit,
    exp.HavingMax,
    exp.Explode,
    exp.Bracket,
    exp.Array,
    exp.Paren,
)
#: Most nodes are one of these, and have two operands and nothing else.
_OPERATORS = frozenset(
    {exp.And, exp.Or, exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Add, exp.Sub, exp.Mul}
)
_EXPRESSION = How.EXPRESSION
_QUERIES = (exp.Select, exp.Subquery, exp.Union, exp.Intersect, exp.Except, exp.Values)


def evaluate(node: exp.Expr, scope: Scope) -> Value:
    """The value of an expression that flows into a column."""
    while type(node) is exp.Paren:
        node = node.this
    if type(node) is exp.Column:
        return columns.resolve(node, scope)
    analysis = scope.analysis
    free = len(analysis.free_literals)
    operands = _Walk(scope).run(node)
    if not operands:
        return CONSTANT
    # Its literals are part of its SQL, which an edge will carry.
    del analysis.free_literals[free:]
    analysis.spend(sum(len(operand[1].flows) for operand in operands))
    if len(operands) == 1 and operands[0][0] is node and operands[0][2] is How.COPY:
        return operands[0][1]
    value = computed(operands, Formula(node, operands, analysis.long))
    if operands[0][1].fields is not None:
        structs = [v.fields for part, v, _ in operands if v.fields and _keeps_fields(part, node)]
        if len(structs) == len(operands):
            return value.with_fields(merge(structs))
    return value


def shape_by(node: exp.Expr | None, scope: Scope, derivation: Derivation) -> None:
    """Reads an expression that decides which rows there are, or their order."""
    if node is not None:
        trail = scope.analysis.trail
        for _, value, _ in _Walk(scope).run(node):
            trail.shape(value, derivation)


def subquery(node: exp.Expr, scope: Scope) -> Rows:
    inner = scope.child()
    inner.in_expression = True
    return scope.analysis.read(node, inner)


def _keeps_fields(operand: exp.Expr | None, root: exp.Expr) -> bool:
    while operand is not None and operand is not root:
        operand = operand.parent
        if not isinstance(operand, _KEEP_FIELDS):
            return False
    return operand is root


class _Walk:
    """Keeps a stack of its own: a long chain of operators is a very deep tree."""

    __slots__ = ("operands", "scope", "waiting")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.operands: list[Operand] = []
        self.waiting: list[tuple[exp.Expr, How]] = []

    def run(self, root: exp.Expr) -> list[Operand]:
        scope, operands, waiting = self.scope, self.operands, self.waiting
        literals = scope.analysis.free_literals
        waiting.append((root, How.COPY))
        while waiting:
            node, how = waiting.pop()
            kind: type = type(node)
            if kind is exp.Column:
                operands.append((node, columns.resolve(node, scope), how))
            elif kind is exp.Literal:
                literals.append(node)
            elif (special := _SPECIAL.get(kind)) is not None:
                special(self, node, how)
            elif kind in _OPERATORS:
                how, args = IN_SERIES[how][_EXPRESSION], node.args
                waiting += ((args["expression"], how), (args["this"], how))
            else:
                self.descend(node, how, masks.step_of_type(kind))
        return operands

    def descend(self, node: exp.Expr, how: How, step: How) -> None:
        if step is How.AGGREGATE or step is How.COUNT:
            self.scope.aggregates += 1
        how = IN_SERIES[how][step]
        waiting = self.waiting
        for child in node.iter_expressions(reverse=True):
            waiting.append((child, how))

    def push(self, node: exp.Expr | None, how: How, step: How = How.COPY) -> None:
        if node is not None:
            self.waiting.append((node, IN_SERIES[how][step]))

    def nothing(self, node: exp.Expr, how: How) -> None:
        pass

    def first_operand(self, node: exp.Expr, how: How) -> None:
        self.push(node.this, how, How.EXPRESSION)

    def query(self, node: exp.Expr, how: How) -> None:
        rows = subquery(node, self.scope)
        select = node.unnest()
        if isinstance(select, exp.Select) and select.args.get("kind") == "STRUCT":
            value = rows.whole()
        else:
            value = either([value_of(item) for item in rows.items] or [CONSTANT])
        serialised = isinstance(select, exp.Select) and select.args.get("for_")
        self.operands.append((node, value, IN_SERIES[how][How.AGGREGATE] if serialised else how))

    def exists(self, node: exp.Expr, how: How) -> None:
        if isinstance(node.this, _QUERIES):
            subquery(node.this, self.scope)
        else:
            self.descend(node, how, How.EXPRESSION)

    def membership(self, node: exp.Expr, how: How) -> None:
        table = node.args.get("field")
        if not isinstance(table, exp.Column) or self._is_value(table):
            self.descend(node, how, How.EXPRESSION)
            return
        # ClickHouse and SQLite: `x IN table`.
        analysis = self.scope.analysis
        name = tuple(columns.parts_of(table, analysis))
        cte = self.scope.cte(name[0]) if len(name) == 1 else None
        rows = analysis.read_interim(cte) if cte else analysis.read_named(name)[0]
        self.operands.append((None, rows.whole(), how))
        self.push(node.this, how, How.EXPRESSION)

    def _is_value(self, node: exp.Column) -> bool:
        scope = self.scope
        if scope.analysis.rules.name not in ("clickhouse", "sqlite"):
            return True
        if node.table:
            return scope.source([node.table]) is not None
        aliased = any(level.alias(node.name) for level in scope.outwards())
        return aliased or columns.is_known(node.name, scope)

    def case(self, node: exp.Expr, how: How) -> None:
        """CASE, and each of its branches."""
        for child in node.iter_expressions(reverse=True):
            self.push(child, how, How.TESTED if child is node.this else How.EXPRESSION)

    def window(self, node: exp.Expr, how: How) -> None:
        scope = self.scope
        scope.aggregates += 1
        self.push(node.this, how, How.EXPRESSION)
        definition: exp.Expr | None = node
        for _ in range(len(scope.windows) + 1):
            if definition is None:
                break
            args = definition.args
            for part in (*(args.get("partition_by") or ()), args.get("order"), args.get("spec")):
                shape_by(part, scope, Derivation.WINDOW)
            definition = scope.windows.get(definition.text("alias").lower())

    def filtered(self, node: exp.Expr, how: How) -> None:
        shape_by(node.expression, self.scope, Derivation.FILTER)
        self.push(node.this, how)

    def picked(self, node: exp.Expr, how: How) -> None:
        shape_by(node.expression, self.scope, Derivation.SORT)
        self.push(node.this, how)

    def ordered(self, node: exp.Expr, how: How) -> None:
        if node.this is None:
            self.descend(node, how, How.COPY)
            return
        for key in node.expressions:
            shape_by(key, self.scope, Derivation.SORT)
        self.push(node.this, how)

    def within_group(self, node: exp.Expr, how: How) -> None:
        # A percentile is taken of the column that it sorts by.
        if isinstance(node.this, exp.PercentileCont | exp.PercentileDisc | exp.Mode) or (
            not node.this.find(exp.Column)
        ):
            self.descend(node, how, How.AGGREGATE)
        else:
            self.picked(node, how)

    def star(self, node: exp.Expr, how: How) -> None:
        rows = Rows(self.scope.star())
        dropped = {column.name.lower() for column in node.args.get("except_") or ()}
        self.operands.append((node, Rows(rows.without(dropped)).whole(), how))

    def count(self, node: exp.Expr, how: How) -> None:
        if node.this is not None and node.this.is_star:
            self.scope.aggregates += 1
        else:
            self.descend(node, how, How.COUNT)

    def struct(self, node: exp.Expr, how: How) -> None:
        scope, fields = self.scope, list[Item]()
        operands: list[Operand] = []
        for member in node.expressions:
            name, inner = member.output_name, member.unalias()
            if isinstance(member, exp.PropertyEQ):
                name, inner = member.name, member.expression
            value = evaluate(inner, scope)
            operands.append((inner, value, How.EXPRESSION))
            fields += value.fields.items if inner.is_star and value.fields else [(name, value)]
        whole = computed(operands, Formula(node, operands, scope.analysis.long))
        self.operands.append((node, whole.with_fields(Rows(fields)), how))

    def dot(self, node: exp.Expr, how: How) -> None:
        scope, analysis = self.scope, self.scope.analysis
        names: list[str] = []
        base = node
        while isinstance(base, exp.Dot) and isinstance(base.expression, exp.Identifier):
            names.insert(0, analysis.name_of(base.expression))
            base = base.this
        if base is node:
            self._method(node, how)
        elif isinstance(base, exp.Column) and isinstance(base.this, exp.Identifier):
            value = columns.dotted([*columns.parts_of(base, analysis), *names], scope)
            self.operands.append((node, value, how))
        elif not isinstance(base, exp.Identifier):
            # What starts with a bare identifier is a field of a lambda's parameter.
            self.operands.append((node, columns.field(evaluate(base, scope), names, analysis), how))

    def _method(self, node: exp.Expr, how: How) -> None:
        """`a.f(x)` calls a method of the column `a`, or a function in the schema `a`."""
        scope, call = self.scope, node.expression
        self.push(call if not call.is_star else None, how, How.EXPRESSION)
        step = masks.step_of_call(call) if isinstance(call, exp.Anonymous) else How.EXPRESSION
        receiver = list(node.this.flatten()) if isinstance(node.this, exp.Dot) else [node.this]
        if not all(isinstance(part, exp.Identifier) for part in receiver):
            self.push(node.this, how, step)
            return
        parts = [scope.analysis.name_of(part) for part in receiver]
        dialect = scope.analysis.rules.name
        if dialect in ("tsql", "fabric"):
            is_column = call.name.lower() in _XML_METHODS or columns.is_known(parts[-1], scope)
        elif dialect == "duckdb":
            open_table = any(rows.rests for rows in scope.layout) and not call.expressions
            is_column = (
                open_table or columns.is_known(parts[-1], scope) or bool(scope.alias(parts[0]))
            )
        else:
            is_column = len(parts) > 1 and scope.source(parts[:1]) is not None
        if is_column:
            self.operands.append((None, columns.dotted(parts, scope), IN_SERIES[how][step]))

    def json_path(self, node: exp.Expr, how: How) -> None:
        """In Snowflake, `$1:name` is the column `name` of a staged Parquet or JSON file."""
        base, path, scope = node.this, node.expression, self.scope
        first = base.this if isinstance(base, exp.Column) else base
        keys = path.expressions[1:] if isinstance(path, exp.JSONPath) else []
        staged = len(scope.sources) == 1 and scope.sources[0].from_file
        by_key = bool(keys) and isinstance(keys[0], exp.JSONPathKey)
        if staged and by_key and isinstance(first, exp.Parameter) and first.name == "1":
            value = column_in(scope.layout, keys[0].name, scope.analysis)
            step = How.COPY if len(keys) == 1 else How.EXPRESSION
            self.operands.append((node, value, IN_SERIES[how][step]))
        else:
            self.descend(node, how, How.EXPRESSION)

    def comprehension(self, node: exp.Expr, how: How) -> None:
        inner = self.scope.child()
        names = [node.expression, node.args.get("position")]
        inner.layout = [Rows([(name.name, CONSTANT) for name in names if name])]
        self.push(node.args["iterator"], how, How.EXPRESSION)
        for part in filter(None, (node.this, node.args.get("condition"))):
            self.operands.append((None, evaluate(part, inner), IN_SERIES[how][How.EXPRESSION]))

    def alias(self, node: exp.Expr, how: How) -> None:
        """ClickHouse can name any part of an expression."""
        value = evaluate(node.this, self.scope)
        self.operands.append((node.this, value, how))
        analysis = self.scope.analysis
        if analysis.rules.aliases_first:
            self.scope.aliases[analysis.rules.key(node.alias)] = value

    def parameter(self, node: exp.Expr, how: How) -> None:
        analysis, name = self.scope.analysis, node.name
        numbered = isinstance(node, exp.Parameter) and analysis.rules.numbered_columns
        if isinstance(node, exp.PositionalColumn) or (numbered and name.isdecimal()):
            value = analysis.mention(Rows(self.scope.star()).at(int(name)))
        elif name.isdecimal() or name in ("", "?"):
            return
        else:
            marked = name if isinstance(node, exp.Placeholder) else f"@{name}"
            value = columns.variable(marked, analysis)
        if value is not CONSTANT:
            self.operands.append((node, value, how))

    def assignment(self, node: exp.Expr, how: How) -> None:
        """`name := value`, `name => value` and `{'name': value}`."""
        if not isinstance(node.this, exp.Identifier | exp.Parameter | exp.Var):
            self.push(node.this, how)
        self.push(node.expression, how)

    def dynamic_name(self, node: exp.Expr, how: How) -> None:
        if isinstance(node.this, exp.Literal):
            value = columns.dotted(name_in(node.name, self.scope.analysis.rules), self.scope)
            self.operands.append((node, value, how))
        else:
            self.opaque(node, how)

    def picked_columns(self, node: exp.Expr, how: How) -> None:
        scope = self.scope
        value = scope.bound_columns.get(id(node))
        if value is None:
            value = Rows(scope.analysis.read(node, scope).items).whole()
        self.operands.append((node, value, how))

    def opaque(self, node: exp.Expr, how: How) -> None:
        reason = "An expression reads data that the statement does not name."
        self.operands.append((None, unknown([Doubt(None, reason)]), how))

    def script(self, node: exp.Expr, how: How) -> None:
        """Hive's TRANSFORM hands the rows to a program."""
        reason = "A program turns the rows into others."
        given = either([evaluate(argument, self.scope) for argument in node.expressions])
        self.operands.append(
            (None, self.scope.analysis.unresolved(given.blurred(reason), reason), how)
        )

    def call(self, node: exp.Expr, how: How) -> None:
        scope, step = self.scope, masks.step_of_call(node)
        name = node.name.lower() if isinstance(node, exp.Anonymous) else ""
        arguments = node.expressions
        if name == "values" and len(arguments) == 1 and scope.source(["excluded"]):
            column = scope.analysis.name_of(arguments[0])
            self.operands.append((node, columns.dotted(["excluded", column], scope), how))
        elif name == "getvariable" and arguments:
            self.operands.append((node, columns.variable(arguments[0].name, scope.analysis), how))
        elif "decrypt" in name:
            self.decrypted(node, how)
        elif step is How.COUNT and arguments and arguments[0].is_star:
            scope.aggregates += 1
        elif "date" in name or "time" in name:
            for argument in arguments:
                if not _is_date_part(argument, scope):
                    self.push(argument, how, step)
        else:
            if name in _FETCHERS or name.startswith("dictget"):
                self.opaque(node, how)
            self.descend(node, how, step)

    def decrypted(self, node: exp.Expr, how: How) -> None:
        for argument in node.iter_expressions():
            value = evaluate(argument, self.scope)
            flows = {
                origin: (How.EXPRESSION, *flow[1:]) if flow[0] is How.ENCRYPTION else flow
                for origin, flow in value.flows.items()
            }
            step = IN_SERIES[how][How.EXPRESSION]
            self.operands.append((argument, Value(flows, value.doubts), step))


def _is_date_part(node: exp.Expr, scope: Scope) -> bool:
    """The parser takes the `day` in a function that it does not know for a column."""
    if not isinstance(node, exp.Column) or node.table or node.name.lower() not in _DATE_PARTS:
        return False
    return not columns.is_known(node.name, scope)


_SPECIAL: dict[type[exp.Expr], Callable[[_Walk, Any, How], None]] = {
    **dict.fromkeys(masks.BY_ARGUMENTS, _Walk.call),
    **dict.fromkeys(_QUERIES, _Walk.query),
    **dict.fromkeys(
        (exp.DataType, exp.Identifier, exp.Var, exp.Null, exp.NextValueFor, exp.SessionParameter),
        _Walk.nothing,
    ),
    **dict.fromkeys((exp.Parameter, exp.Placeholder, exp.PositionalColumn), _Walk.parameter),
    **dict.fromkeys((exp.Decrypt, exp.DecryptRaw), _Walk.decrypted),
    **dict.fromkeys((exp.Case, exp.If), _Walk.case),
    **dict.fromkeys((exp.PropertyEQ, exp.Kwarg), _Walk.assignment),
    **dict.fromkeys((exp.Table, exp.Command), _Walk.opaque),
    exp.Collate: _Walk.first_operand,
    exp.QueryTransform: _Walk.script,
    exp.Exists: _Walk.exists,
    exp.In: _Walk.membership,
    exp.Window: _Walk.window,
    exp.Filter: _Walk.filtered,
    exp.HavingMax: _Walk.picked,
    exp.Order: _Walk.ordered,
    exp.WithinGroup: _Walk.within_group,
    exp.Star: _Walk.star,
    exp.Count: _Walk.count,
    exp.Struct: _Walk.struct,
    exp.Dot: _Walk.dot,
    exp.JSONExtract: _Walk.json_path,
    exp.Comprehension: _Walk.comprehension,
    exp.Alias: _Walk.alias,
    exp.DynamicIdentifier: _Walk.dynamic_name,
    exp.Columns: _Walk.picked_columns,
}
