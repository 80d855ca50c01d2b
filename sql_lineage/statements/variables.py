"""Follows values through the variables and cursor records of a routine."""

from sql_lineage.query.analysis import Analysis
from sql_lineage.query.rows import Rows
from sql_lineage.query.set_operations import merge_by_name
from sql_lineage.query.trail import Interim, Trail
from sql_lineage.query.values import Value, either
from sql_lineage.statements.writes import Target


def assign(rows: Rows, analysis: Analysis) -> None:
    """Gives the statement's rows to the variables that it fills."""
    names, variables = analysis.piece.assigns, analysis.session.variables
    for position, name in enumerate(names, 1):
        value = _record(rows) if len(names) == 1 else rows.at(position)
        row, _, column = name.lstrip(":").partition(".")
        if row == "new" and column and analysis.trigger_table is not None:
            target = Target(analysis.trigger_table, analysis)
            target.write([target.assign(analysis.rules.fold(column), value)], in_place=True)
            continue
        key, trail = analysis.variable_key(name), Trail()
        trail.uses[analysis.root] = None
        if analysis.piece.conditional and (earlier := variables.get(key)) is not None:
            trail.uses[earlier.trail] = None
            value = _either_record(earlier.rows.at(1), value)
        variables[key] = Interim(Rows([(name, value)]), trail)
    analysis.changes_session = True


def _record(rows: Rows) -> Value:
    """A single name may be a plain variable, or a record that takes the whole row."""
    if len(rows.items) == 1 and not rows.rests:
        value = rows.at(1)
        return value if value.fields else value.with_fields(rows)
    return rows.whole()


def _either_record(earlier: Value, later: Value) -> Value:
    if not earlier.flows and not earlier.doubts:
        return later
    both = either([earlier, later])
    if earlier.fields is None or later.fields is None:
        return both
    return both.with_fields(merge_by_name([earlier.fields, later.fields]))
