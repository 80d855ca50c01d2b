"""Follows values through the variables and cursor records of a routine."""

import re
from collections.abc import Sequence

from headwater_analysis.sql.model import Relation
from headwater_analysis.sql.query import columns
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.columns import ANY_VARIABLE
from headwater_analysis.sql.query.read_set import Interim, ReadSet
from headwater_analysis.sql.query.set_operations import merge_by_name
from headwater_analysis.sql.query.values import Rest, Rows, Value, coarsen, either, unknown
from headwater_analysis.sql.statements.writes import Target
from headwater_graph.model.vocabulary import Derivation, LineageKind

_VARIABLE = re.compile(r"[@$]?\w++")
_UNNAMED = "Variables are filled from a * whose columns are not known."


def assign(rows: Rows, analysis: Analysis) -> None:
    """Give the statement's rows to the variables that it fills."""
    names, variables = analysis.piece.assigns, analysis.session.variables
    for name, value in _matched(names, rows):
        row, _, column = name.lstrip(":").partition(".")
        if row == "new" and column and analysis.trigger_table is not None:
            target = Target(analysis.trigger_table, analysis)
            target.write([target.assign(analysis.rules.fold(column), value)], in_place=True)
            continue
        key, reads = analysis.variable_key(name, analysis.piece.fills), ReadSet()
        reads.passed = analysis.piece.passes and bool(value.flows or value.doubts)
        reads.uses[analysis.root] = None
        if analysis.piece.conditional and (earlier := variables.get(key)) is not None:
            reads.uses[earlier.reads] = None
            value = either_record(earlier.rows.at(1), value)
        elif analysis.piece.conditional and column:
            record = columns.variable(row, analysis)
            value = either_record(columns.field(record, [column], analysis), value)
        variables[key] = Interim(Rows([(name, value)]), reads)
    analysis.changes_session = True


def apply_guards(analysis: Analysis) -> None:
    """Make the conditions under which a statement runs filter what it writes, unless a view."""
    if any(write.kind is LineageKind.VIEW for write in analysis.writes):
        return
    with analysis.separately() as reads:
        for name in analysis.piece.guards:
            reads.shape(columns.variable(name, analysis), Derivation.FILTER)
    analysis.root.uses[reads] = None
    analysis.guards += reads.reach()


def tables_behind_variables(analysis: Analysis) -> list[Relation]:
    """List the tables whose values are in the variables that a statement's text names."""
    keys = map(analysis.variable_key, _VARIABLE.findall(analysis.piece.text))
    values = [held.rows.at(1) for key in keys if (held := analysis.session.variables.get(key))]
    tables = [table for value in values for table, _ in value.flows]
    tables += [doubt.table for value in values for doubt in value.doubts if doubt.table]
    return list(dict.fromkeys(table.relation for table in tables))


def _matched(names: Sequence[str], rows: Rows) -> list[tuple[str, Value]]:
    if names[0].endswith("*"):
        prefix = names[0][:-1]
        found = [(prefix + item[0], item[1]) for item in rows.items if not isinstance(item, Rest)]
        if rows.rests:
            found.append((ANY_VARIABLE, unknown(coarsen(rows.rests, _UNNAMED))))
        return found
    if len(names) == 1:
        return [(names[0], _record(rows))]
    return [(name, rows.at(position)) for position, name in enumerate(names, 1)]


def _record(rows: Rows) -> Value:
    """A single name may be a plain variable, or a record that takes the whole row."""
    if len(rows.items) == 1 and not rows.rests:
        value = rows.at(1)
        return value if value.fields else value.with_fields(rows)
    return rows.whole()


def either_record(earlier: Value, later: Value) -> Value:
    if not earlier.flows and not earlier.doubts:
        return later
    both = either([earlier, later])
    if earlier.fields is None or later.fields is None:
        return both
    return both.with_fields(merge_by_name([earlier.fields, later.fields]), later.depth)
