"""Finds what a name in an expression means: a column, an alias, a row, a field or a variable."""

from collections.abc import Sequence

from sqlglot import exp

from headwater_analysis.sql.query import unknown_columns
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.how import How
from headwater_analysis.sql.query.scope import (
    Aliases,
    Scope,
    Source,
    column_among,
    column_in,
    is_pseudo_column,
    known_column,
    missing,
    open_rests,
    proven,
    proven_elsewhere,
)
from headwater_analysis.sql.query.values import CONSTANT, Rest, Rows, Value, coarsen
from headwater_analysis.sql.text.unknowns import has_marker
from headwater_graph.model.steps import Action, single

_SEQUENCE_VALUES = frozenset({"nextval", "currval"})
#: Oracle calls their functions without brackets, and none gives a table's values.
_CONSTANT_PACKAGES = frozenset({"dbms_utility", "dbms_random", "dbms_transaction", "dbms_session"})
#: Stands for each of the variables that psql has filled from a `*` of unknown columns.
ANY_VARIABLE = "*"
_TRIGGER_ROWS = frozenset({"new", "old"})


def parts_of(node: exp.Expr, analysis: Analysis) -> list[str]:
    args = node.args
    return [
        analysis.name_of(part) if part else ""
        for key in ("catalog", "db", "table", "this")
        if (part := args.get(key)) is not None and type(part) is not exp.Star
    ]


def resolve(node: exp.Expr, scope: Scope) -> Value:
    """Find the value of a Column node."""
    args, analysis = node.args, scope.analysis
    this = args["this"]
    if type(this) is not exp.Identifier:
        return _resolve_unusual(node, scope)
    name, table = analysis.name_of(this), args.get("table")
    if analysis.session.has_unknowns and has_marker(name):
        if unknown_columns.is_value(node):
            return CONSTANT
        if not is_known(name, scope) and scope.alias(name) is None:
            return unknown_columns.unknown_column(name, scope)
    if table is None:
        return bare(name, scope, this.args.get("quoted", False))
    if args.get("db") is None and (source := scope.source((analysis.name_of(table),))):
        # By far the most common case, which needs none of the rules for fields and variables.
        found = source.rows.find(name, name.lower())
        if found is not None:
            return analysis.mention(found[1])
    return dotted(parts_of(node, analysis), scope)


def _resolve_unusual(node: exp.Expr, scope: Scope) -> Value:
    analysis, this = scope.analysis, node.this
    parts = parts_of(node, analysis)
    if isinstance(this, exp.Star):
        return starred_rows(parts, scope).whole()
    source = scope.source(parts[:-1]) if len(parts) > 1 else None
    if source is not None and isinstance(this, exp.Parameter) and this.name.isdecimal():
        return analysis.mention(source.rows.at(int(this.name)))
    return dotted(parts, scope)


def starred_rows(qualifier: Sequence[str], scope: Scope) -> Rows:
    """Expand `a.*` to the columns of a table, or the fields of a struct."""
    source = scope.source(qualifier)
    if source is not None and source.element is None:
        return source.rows
    if source is not None and not scope.analysis.rules.unnest_spreads_structs:
        return source.rows
    return fields_of(dotted(qualifier, scope))


def fields_of(value: Value) -> Rows:
    return value.fields or Rows([Rest(shared=value.through(How.EXPRESSION, "", ".*"))])


def field(value: Value, names: Sequence[str], analysis: Analysis) -> Value:
    """Take a struct's field: exact if the statement built the struct, or else its column."""
    for index, name in enumerate(names):
        rows = value.fields
        if rows is not None and (rows.find(name, name.lower()) or rows.rests):
            value = column_in([rows], name, analysis)
        elif name.isdecimal() and (numbered := field_at(value, int(name))):
            value = numbered
        else:
            keys = names[index:]
            # A struct that the statement built has other keys than the columns in it.
            paths = single(Action.FIELD, *keys) if rows is None else None
            return value.through(How.EXPRESSION, "", "." + ".".join(keys), paths)
    return value


def field_at(struct: Value, position: int) -> Value | None:
    """Take a field by its number, from 1. None unless the statement built this struct."""
    rows = struct.fields
    if rows is None or struct.depth or rows.rests or not 0 < position <= len(rows.items):
        return None
    return rows.at(position)


def dotted(parts: Sequence[str], scope: Scope) -> Value:
    analysis = scope.analysis
    if len(parts) == 1:
        return bare(parts[0], scope)
    for length in range(min(len(parts) - 1, 4), 0, -1):
        source = scope.source(parts[:length])
        if source is not None and (length > 1 or _qualifies(source, parts, scope)):
            return _in_source(source, parts[length:], analysis)
    nested = known_column(scope.layout, ".".join(parts), analysis)
    if nested is not None:
        return nested
    head = parts[0]
    if parts[-1].lower() in _SEQUENCE_VALUES or head.lower() in _CONSTANT_PACKAGES:
        return CONSTANT
    if head.lower() in _TRIGGER_ROWS and (analysis.routine or analysis.trigger_table):
        assigned = f"{head}.{parts[1]}"
        if analysis.variable_key(assigned) in analysis.session.variables:
            return field(variable(assigned, analysis), parts[2:], analysis)
        return field(column_in([trigger_rows(analysis)], parts[1], analysis), parts[2:], analysis)
    routine = analysis.routine
    if routine and head.lower() == routine.name.rpartition(".")[2].lower():
        return variable(parts[1], analysis)
    if analysis.variable_key(".".join(parts)) in analysis.session.variables:
        return variable(".".join(parts), analysis)
    if analysis.rules.dotted_fields or is_variable(head, analysis) or is_known(head, scope):
        return field(bare(head, scope), parts[1:], analysis)
    reason = f"No table in the statement is called {head}."
    return analysis.unresolved(coarsen(scope.star(), reason), reason)


def _qualifies(source: Source, parts: Sequence[str], scope: Scope) -> bool:
    """A table and a struct column may share a name."""
    rows = source.rows
    if not scope.analysis.rules.dotted_fields or rows.rests or source.element is not None:
        return True
    return rows.find(parts[1], parts[1].lower()) is not None or not is_known(parts[0], scope)


def _in_source(source: Source, parts: Sequence[str], analysis: Analysis) -> Value:
    rows, name = source.rows, parts[0]
    if source.element is not None and rows.find(name, name.lower()) is None:
        return field(source.element, parts, analysis)
    if len(parts) > 1 and (nested := known_column([rows], ".".join(parts), analysis)):
        return nested
    return field(column_in([rows], name, analysis), parts[1:], analysis)


def is_known(name: str, scope: Scope) -> bool:
    key = name.lower()
    return any(rows.find(name, key) for level in scope.outwards() for rows in level.layout)


def bare(name: str, scope: Scope, quoted: bool = False) -> Value:
    analysis, rule = scope.analysis, scope.alias_rule
    if rule is Aliases.FIRST and (value := scope.alias(name)) is not None:
        return value
    if (value := scope.resolved.get(name)) is not None:
        return value
    if analysis.rules.variables_first and is_variable(name, analysis):
        return variable(name, analysis)
    if (
        rule is Aliases.AFTER_COLUMNS
        and _is_ambiguous(name, scope)
        and (value := scope.alias(name))
    ):
        return value
    if (value := known_column(scope.layout, name, analysis)) is not None:
        if not value.doubts:
            scope.resolved[name] = value
        return value
    rests = open_rests(scope.layout, name)
    if rule is not Aliases.LAST and (value := _alias_unless_column(name, scope, rests)) is not None:
        return value
    if (value := _not_a_column(name, scope, rests, quoted)) is not None:
        return value
    if rests:
        return _in_open_table(name, scope, rests)
    if (value := _outside(name, scope)) is not None:
        return value
    if quoted and analysis.rules.quoted_strings:
        return CONSTANT
    return missing([rows for level in scope.outwards() for rows in level.layout], name, analysis)


def _is_ambiguous(name: str, scope: Scope) -> bool:
    key = name.lower()
    return sum(rows.find(name, key) is not None for rows in scope.layout) > 1


def _alias_unless_column(name: str, scope: Scope, rests: list[Rest]) -> Value | None:
    analysis = scope.analysis
    if rests and proven(rests, name, analysis):
        return None
    value = scope.alias(name)
    if value is not None and scope.alias_rule is Aliases.LATERAL:
        if proven_elsewhere(rests, name, analysis):
            return None
        reason = f"{name} is taken for the alias, but a table may have a column of that name."
        analysis.reads.doubts.update(coarsen([r for r in rests if not r.tentative], reason))
    return value


def _not_a_column(name: str, scope: Scope, rests: list[Rest], quoted: bool) -> Value | None:
    analysis = scope.analysis
    if is_pseudo_column(name, analysis) and (not quoted or name[0] in "$_"):
        return CONSTANT
    if is_variable(name, analysis) and (rests or not is_known(name, scope)):
        return variable(name, analysis)
    source = scope.source([name])
    if source is None and analysis.trigger_table and name.lower() in _TRIGGER_ROWS:
        return variable(name, analysis)
    if source is None or (not rests and is_known(name, scope)):
        return None
    if source.element is not None:
        return source.element
    if not analysis.rules.row_references or proven(rests, name, analysis):
        return None
    # Where the table's columns are not known this is a gap, whether the row or a column is meant.
    return source.rows.whole()


def _in_open_table(name: str, scope: Scope, rests: list[Rest]) -> Value:
    """A subquery's own table goes first, but only if it has the column."""
    analysis = scope.analysis
    if scope.own_column == name or proven(rests, name, analysis):
        return column_among(rests, name, analysis)
    key = name.lower()
    outer = [level for level in scope.outwards() if level is not scope and not level.last_resort]
    layout = [rows for level in outer for rows in level.layout]
    fields = [found for rows in layout if (found := rows.find(name, key))]
    others = [rest for rest in open_rests(layout, name) if rest not in rests]
    if not fields and (not others or not any(rest.owners or rest.tentative for rest in rests)):
        return column_among(rests, name, analysis)
    if fields and all(rest.tentative for rest in rests):
        return analysis.mention(fields[0][1])
    if proven_elsewhere(rests, name, analysis):
        return column_among(rests, name, analysis)
    reason = f"The column {name} could belong to a subquery's table or to the query around it."
    return analysis.unresolved(coarsen([*rests, *fields, *others], reason), reason)


def _outside(name: str, scope: Scope) -> Value | None:
    analysis = scope.analysis
    for level in scope.outwards():
        if level is scope:
            continue
        if (value := known_column(level.layout, name, analysis)) is not None:
            return value
        if level.alias_rule is not Aliases.LAST and (value := level.alias(name)) is not None:
            return value
        if rests := open_rests(level.layout, name):
            return _in_open_table(name, level, rests)
    return next(filter(None, (level.alias(name) for level in scope.outwards())), None)


def is_variable(name: str, analysis: Analysis) -> bool:
    routine = analysis.routine
    return routine is not None and name.lower() in routine.variables


def variable(name: str, analysis: Analysis) -> Value:
    """Return what the script put into a variable. One that it never set is the caller's."""
    variables = analysis.session.variables
    interim = variables.get(analysis.variable_key(name)) or variables.get(
        analysis.variable_key(ANY_VARIABLE)
    )
    if interim is not None:
        return analysis.read_interim(interim).at(1)
    if name.lower() in _TRIGGER_ROWS and (analysis.routine or analysis.trigger_table):
        return trigger_rows(analysis).whole()
    return CONSTANT


def trigger_rows(analysis: Analysis) -> Rows:
    if analysis.trigger_table is None:
        return analysis.hidden("The row comes from whichever table fires the trigger.")
    return analysis.read_named(analysis.trigger_table)[0]
