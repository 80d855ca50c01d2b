"""Calls of the routines that the script itself defines."""

from collections.abc import Sequence

from sqlglot import exp

from headwater_analysis.sql.query.expressions.walk import evaluate
from headwater_analysis.sql.query.read_set import Interim
from headwater_analysis.sql.query.scope import Scope
from headwater_analysis.sql.query.values import Doubt, Rows, unknown
from headwater_analysis.sql.text.piece import Routine

#: A parameter's name, where the call gives it, and its value.
Argument = tuple[str | None, exp.Expr]

#: Arguments are read again here, so that nested calls would take long before reaching the limit.
_STEPS_OF_A_CALL = 500
_OVERLOADED = "It is not known which of the routines of that name is called."


def call_function(call: exp.Expr, scope: Scope) -> set[Doubt]:
    """Add the tables that a function's body reads as table-level inputs, with doubts."""
    analysis, parent = scope.analysis, call.parent
    routines, name = analysis.session.routines, [call.name]
    if isinstance(parent, exp.Dot) and parent.expression is call:
        name.insert(0, parent.this.name)
    called = routines.called(name)
    pass_arguments(called, [_argument_of(node) for node in call.expressions], scope)
    reading = [routine for routine in called if not routine.returns_constants]
    tables = [table for routine in reading for table in routines.tables_read(routine)]
    analysis.reads.inputs.update(dict.fromkeys(tables))
    return {
        Doubt(table, f"The function {call.name} reads {table} in its body.") for table in tables
    }


def _argument_of(node: exp.Expr) -> Argument:
    if isinstance(node, exp.Kwarg | exp.PropertyEQ):
        return node.this.name, node.expression
    return None, node


def pass_arguments(called: Sequence[Routine], arguments: Sequence[Argument], scope: Scope) -> None:
    """Record a call's values, with which the next pass over the script fills the parameters."""
    analysis = scope.analysis
    called = [routine for routine in called if len(routine.parameters) >= len(arguments)]
    storing = [routine for routine in called if routine.number in analysis.session.routines.storing]
    if not storing or analysis.root.piece is None:
        return
    analysis.calls += 1
    analysis.count_steps(_STEPS_OF_A_CALL)
    for position, (name, node) in enumerate(arguments):
        # The caller's conditions decide which values are passed.
        outer = analysis.reads
        with analysis.separately() as reads:
            value = evaluate(node, scope)
        if not value.flows and not value.doubts:
            continue
        reads.passed = True
        reads.uses.update({outer: None, analysis.root: None})
        if len(called) > 1:
            value = unknown(value.coarsen(_OVERLOADED))
        for routine in storing:
            parameter = (name or routine.parameters[position]).lower().lstrip(":@$")
            given = analysis.session.routines.arguments.setdefault((routine.number, parameter), {})
            given[analysis.root.piece[0], analysis.calls] = Interim(Rows([("", value)]), reads)
