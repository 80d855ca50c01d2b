"""CALL and EXEC, and the functions whose whole body is one expression or query."""

from contextlib import suppress

from headwater_analysis.sql.limits import Unreadable
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.expressions.routine_calls import Argument, pass_arguments
from headwater_analysis.sql.query.scope import Scope
from headwater_analysis.sql.statements.salvage import tables_read
from headwater_analysis.sql.syntax.parsing import parse_expressions
from headwater_analysis.sql.syntax.tokens import Tokens
from headwater_analysis.sql.text.piece import Routine


def call_procedure(tokens: Tokens, analysis: Analysis) -> None:
    """Pass a call's arguments to its procedure. The cursor stands before the name."""
    routines, called = analysis.session.routines, list[Routine]()
    if routines.callable:
        with suppress(Unreadable):
            called = routines.called(tokens.take_name())
    if not called:
        return
    listed = tokens.take_group()
    parts = (tokens.rest() if listed is None else listed).split()
    pass_arguments(called, [_argument(part) for part in parts], Scope(analysis))


def _argument(tokens: Tokens) -> Argument:
    if tokens.word(len(tokens) - 1) in ("OUT", "OUTPUT") and tokens.word(len(tokens) - 2) != "@":
        tokens = tokens.slice(0, len(tokens) - 1)
    if tokens.rules.marked_variables and tokens.word(0) == "@" and tokens.word(2) == "=":
        return tokens.items[1].text, parse_expressions(tokens.slice(3))[0]
    if tokens.word(1) in ("=>", ":="):
        return tokens.items[0].text, parse_expressions(tokens.slice(2))[0]
    return None, parse_expressions(tokens)[0]


def define_function(tokens: Tokens, analysis: Analysis) -> None:
    """Note the tables that a macro or a one-expression function reads for its callers."""
    if "FROM" not in tokens.words:
        return
    tokens.take("FUNCTION")
    tokens.take("IF", "NOT", "EXISTS")
    with suppress(Unreadable):
        # Below zero, where no routine with statements has its number.
        number = analysis.root.piece[0] if analysis.root.piece else 0
        routine = Routine(".".join(tokens.take_name()), analysis.piece.line, number=-1 - number)
        routines = analysis.session.routines
        routines.define(routine)
        routines.note_reads(routine, map(analysis.table, tables_read(tokens.rest(), analysis)))
