"""A script in, its lineage out: one statement after another, each at its own risk."""

import logging

from sqlglot._version import __version__ as sqlglot_version

from sql_lineage import cache
from sql_lineage.dialects import check_dialect, rules_of, sqlglot_dialect
from sql_lineage.limits import Unreadable
from sql_lineage.model import Catalog, Defaults, Problem, ScriptLineage, StatementLineage
from sql_lineage.query.analysis import Analysis
from sql_lineage.session import CatalogFailed, Session
from sql_lineage.statements.dispatch import dispatch, moves_nothing
from sql_lineage.statements.dml import read_any
from sql_lineage.statements.salvage import salvage
from sql_lineage.statements.writes import conclude
from sql_lineage.syntax.bulk_rows import without_bulk_rows
from sql_lineage.syntax.tokens import tokenise
from sql_lineage.text.piece import Piece, PieceKind
from sql_lineage.text.split import split_script

#: Raise the first number with every change that can alter a result: stored results depend on it.
PARSER_VERSION = f"2+sqlglot{sqlglot_version}"

_NO_DEFAULTS = Defaults()
_log = logging.getLogger(__name__)


def analyse_script(
    text: str,
    *,
    dialect: str = "",
    catalog: Catalog | None = None,
    defaults: Defaults = _NO_DEFAULTS,
) -> ScriptLineage:
    """Never raises on bad SQL. Statements that move no data are left out of the result."""
    dialect = check_dialect(dialect)
    session = Session(rules_of(dialect), catalog, defaults)
    statements = []
    try:
        for number, piece in enumerate(split_script(text, dialect)):
            if (statement := _analyse_piece(piece, number, session)) is not None:
                statements.append(statement)
    except CatalogFailed as failure:
        raise failure.error from None
    return ScriptLineage(tuple(statements), session.definitions())


def _analyse_piece(piece: Piece, number: int, session: Session) -> StatementLineage | None:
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
    problem: Problem = salvage(message, Analysis(session, piece, number, read_any))
    return StatementLineage(piece.text, piece.line, problem=problem)


def _analyse_statement(analysis: Analysis) -> StatementLineage | None:
    piece, session = analysis.piece, analysis.session
    text = piece.text
    if piece.routine is None:
        escapes = sqlglot_dialect(session.rules.name).tokenizer_class.STRING_ESCAPES
        text = without_bulk_rows(text, "\\" in escapes)
    tokens = tokenise(text, session.rules)
    key = cache.key_of(tokens, piece, session)
    lineage = cache.recall(key, tokens, piece, session) if key else None
    if lineage is None:
        dispatch(tokens.rest(), analysis)
        if not analysis.writes and not analysis.root.inputs and not analysis.root.uses:
            return None
        lineage = conclude(analysis)
        if key:
            cache.remember(key, tokens, lineage, analysis)
    if session.drafts:
        for write in lineage.writes:
            session.note_written(write.target)
    return lineage
