"""Analyses a script one statement at a time, so that a bad one costs only itself."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlglot._version import __version__ as sqlglot_version

from headwater_analysis.sql import cache
from headwater_analysis.sql.called_names import defined_functions
from headwater_analysis.sql.dialects import check_dialect, rules_of, sqlglot_dialect
from headwater_analysis.sql.limits import MAX_ROUNDS, Unreadable
from headwater_analysis.sql.model import Catalog, Defaults, Problem, ScriptLineage, StatementLineage
from headwater_analysis.sql.named_columns import ColumnKey
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.query.read_set import ReadSet
from headwater_analysis.sql.query.values import Doubt
from headwater_analysis.sql.rounds import read_in_order
from headwater_analysis.sql.routines import Routines
from headwater_analysis.sql.session import CatalogFailed, Session
from headwater_analysis.sql.statements.dispatch import dispatch
from headwater_analysis.sql.statements.dml import read_any
from headwater_analysis.sql.statements.inert import moves_no_rows, moves_nothing
from headwater_analysis.sql.statements.lineage import lineage_of
from headwater_analysis.sql.statements.salvage import problem_of, tables_given
from headwater_analysis.sql.statements.variables import apply_guards
from headwater_analysis.sql.syntax.bulk_rows import without_bulk_rows
from headwater_analysis.sql.syntax.fragments import drop_fragments
from headwater_analysis.sql.syntax.tokens import tokenise
from headwater_analysis.sql.templates.merging import merged
from headwater_analysis.sql.templates.variants import Definers, variants_of
from headwater_analysis.sql.text.piece import (
    Folded,
    Piece,
    PieceKind,
    Routine,
    unknown_parts_reason,
)
from headwater_analysis.sql.text.unknowns import (
    FROM_A_FILE,
    UNSET,
    has_marker,
    marker,
    shown,
    variables_in,
)
from headwater_analysis.sql.unset import without_markers

#: Raise the first number with every change that can alter a result: stored results depend on it.
PARSER_VERSION = f"9+sqlglot{sqlglot_version}"

_NO_DEFAULTS = Defaults()
_log = logging.getLogger(__name__)


def analyse_script(
    text: str,
    *,
    dialect: str = "",
    catalog: Catalog | None = None,
    defaults: Defaults = _NO_DEFAULTS,
    own_functions: Iterable[str] = (),
    variables: Mapping[str, str] | None = None,
    definers: Definers | None = None,
) -> ScriptLineage:
    """Work out a script's lineage. Bad SQL never raises, and what moves no data is left out.

    `own_functions` are defined elsewhere by users, and so are never taken for built-in masks.
    With `variables`, even none, the script is read as a template that a client would fill in.
    With `definers`, calls are followed into other scripts, and one that none answers is a gap.
    """
    dialect = check_dialect(dialect)
    variants = variants_of(text, dialect, variables, definers)
    own = {*own_functions, *(name for name, _ in defined_functions(text, dialect))}
    results = [_analyse_pieces(each.pieces, dialect, catalog, defaults, own) for each in variants]
    return merged(variants, results)


def _analyse_pieces(
    pieces: list[Piece], dialect: str, catalog: Catalog | None, defaults: Defaults, own: set[str]
) -> ScriptLineage:
    refused: set[str] = set()
    proven: set[ColumnKey] = set()
    routines, known = Routines(pieces, own), set[object]()
    # Each reading carries values one call further, in either direction.
    for _ in range(MAX_ROUNDS):
        session = Session(rules_of(dialect), catalog, defaults, routines)
        session.refused_guesses = refused
        session.named_columns.proven = proven
        try:
            statements = read_in_order(pieces, session, _analyse_piece)
        except CatalogFailed as failure:
            raise failure.error from None
        proven |= session.named_columns.answers()
        if (facts := routines.facts() | refused | proven) <= known:
            break
        known |= facts
    else:
        problem = Problem(f"Values are passed on through {MAX_ROUNDS} or more calls in a row.")
        statements.append(StatementLineage(pieces[0].written, pieces[0].line, problem=problem))
    lineage = ScriptLineage(tuple(statements), session.definitions(), routines.all_reads())
    return without_markers(lineage) if session.has_unknowns else lineage


def _analyse_piece(piece: Piece, number: int, session: Session) -> StatementLineage | None:
    lineage = _read_piece(piece, number, session)
    if piece.is_silent or (piece.is_echo and lineage and lineage.problem):
        return None
    if piece.unseen and not piece.is_echo:
        lineage = lineage or StatementLineage(piece.written, piece.line)
        return replace(
            lineage,
            doubts=(*lineage.doubts, piece.unseen.reason),
            open_ended=piece.unseen.open_ended,
            handed_on=tables_given(Analysis(session, piece, number, read_any)),
        )
    if lineage and piece.folded:
        is_partial = bool(piece.folded.lacks or piece.folded.doubt) or has_marker(piece.text)
        return replace(lineage, open_ended=is_partial, optional=piece.is_optional)
    return lineage


def _read_piece(piece: Piece, number: int, session: Session) -> StatementLineage | None:
    message = piece.reason or "The statement could not be read."
    if piece.kind not in (PieceKind.DYNAMIC, PieceKind.BROKEN):
        if moves_nothing(piece.text):
            return None
        try:
            return _analyse_statement(Analysis(session, piece, number, read_any))
        except Unreadable as error:
            message = str(error)
        except RecursionError:
            message = "The statement is nested too deeply."
        except CatalogFailed:
            raise
        except Exception as error:
            # The parser accepts much that no engine would, and gives odd trees for it.
            _log.debug("Line %d of a script raised %s.", piece.line, type(error).__name__)
            message = "The statement has a form that is not understood."
        if piece.folded and (unknown := [*variables_in(piece.text), *piece.folded.lacks]):
            if moves_no_rows(piece.text):
                return None
            message = unknown_parts_reason(dict.fromkeys(unknown))
    problem = problem_of(message, Analysis(session, piece, number, read_any))
    if piece.routine:
        session.routines.note_reads(piece.routine, map(session.table, problem.inputs))
    unset = tuple(variables_in(piece.text))
    is_open = piece.kind is PieceKind.DYNAMIC
    return StatementLineage(
        piece.written, piece.line, problem=problem, unset=unset, open_ended=is_open
    )


def _analyse_statement(analysis: Analysis) -> StatementLineage | None:
    piece, session = analysis.piece, analysis.session
    text = piece.text
    if piece.routine is None:
        escapes = sqlglot_dialect(session.rules.name).tokenizer_class.STRING_ESCAPES
        text = without_bulk_rows(text, "\\" in escapes)
    tokens = tokenise(text, session.rules)
    if session.has_unknowns and (dropped := drop_fragments(tokens)):
        if not tokens:
            raise Unreadable("The whole statement comes from a variable, a macro or another file.")
        _add_doubts([UNSET + word for word in dropped], analysis)
    if session.has_unknowns:
        included = (w for w in tokens.words if shown(w).startswith("${" + FROM_A_FILE))
        _add_doubts([UNSET + word for word in included], analysis)
    if piece.folded:
        _add_folding_doubts(piece.folded, analysis)
    key = cache.key_of(tokens, piece, session)
    lineage = cache.recall(key, tokens, piece, session) if key else None
    if lineage is None:
        dispatch(tokens.rest(), analysis)
        if analysis.copied_unseen:
            lineage, (table, reason) = lineage_of(analysis), analysis.copied_unseen
            return replace(lineage, doubts=(*lineage.doubts, reason), handed_on=(table,))
        is_idle = not analysis.writes and not analysis.root.inputs and not analysis.root.uses
        if piece.guards:
            apply_guards(analysis)
        if piece.routine and piece.routine.name:
            _note_reads(piece.routine, analysis)
        if is_idle or (piece.is_echo and not _takes_arguments(analysis)):
            return None
        lineage = lineage_of(analysis)
        if key:
            cache.remember(key, tokens, lineage, analysis)
    if session.drafts:
        for write in lineage.writes:
            session.note_written(write.target)
    return lineage


def _add_folding_doubts(folded: Folded, analysis: Analysis) -> None:
    analysis.session.has_unknowns |= bool(folded.lacks)
    reasons = [*(UNSET + marker(name) for name in folded.lacks), *filter(None, [folded.doubt])]
    _add_doubts(reasons, analysis)


def _add_doubts(reasons: list[str], analysis: Analysis) -> None:
    """Put in doubt all that a statement writes, to a table or to a variable."""
    if reasons:
        reads = ReadSet()
        reads.doubts.update(Doubt(None, reason) for reason in reasons)
        analysis.root.doubts.update(reads.doubts)
        analysis.guards.append(reads)


def _takes_arguments(analysis: Analysis) -> bool:
    return any(reads.passed for write in analysis.writes for reads in write.reads.reach())


def _note_reads(routine: Routine, analysis: Analysis) -> None:
    """What may reach a function's result: not what it only writes, nor what its callers pass."""
    read_sets = analysis.root.reach(lambda reads: not reads.passed)
    analysis.session.routines.note_reads(routine, (t for reads in read_sets for t in reads.inputs))
