"""Remembers statements, so that those which differ only in their values are analysed once."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, replace

from sql_lineage.limits import CACHED_STATEMENTS, MAX_CACHED_TOKENS
from sql_lineage.model import Relation, StatementLineage
from sql_lineage.query.analysis import Analysis
from sql_lineage.session import Known, Session
from sql_lineage.statements.dispatch import QUERIES
from sql_lineage.syntax.tokens import NUMBER, STRING, Tokens
from sql_lineage.text.piece import Piece

_LITERALS = (STRING, NUMBER)


@dataclass(frozen=True, slots=True)
class _Entry:
    lineage: StatementLineage
    #: The literals that the result may depend on or quote, by their position among the tokens.
    literals: tuple[tuple[int, str], ...]
    answers: tuple[tuple[Relation, Known | None], ...]


_entries: OrderedDict[Hashable, _Entry] = OrderedDict()
_lock = threading.Lock()


def key_of(tokens: Tokens, piece: Piece, session: Session) -> Hashable | None:
    """None where the result may depend on more than the tokens, the defaults and the catalog."""
    if len(tokens) > MAX_CACHED_TOKENS or tokens.peek() not in QUERIES or piece.routine:
        return None
    if session.temporaries or session.variables or session.attached or piece.assigns:
        return None
    pairs = zip(tokens.words, tokens.items, strict=True)
    texts = "\0".join([word if word in _LITERALS else token.text for word, token in pairs])
    return session.rules.name, session.database, session.path, texts, "\0".join(tokens.words)


def recall(
    key: Hashable, tokens: Tokens, piece: Piece, session: Session
) -> StatementLineage | None:
    with _lock:
        entry = _entries.get(key)
        if entry is None:
            return None
        _entries.move_to_end(key)
    if any(_literal(tokens, position) != text for position, text in entry.literals):
        return None
    if any(session.known(relation) != answer for relation, answer in entry.answers):
        return None
    return replace(entry.lineage, sql=piece.text, line=piece.line)


def remember(key: Hashable, tokens: Tokens, lineage: StatementLineage, analysis: Analysis) -> None:
    if analysis.changes_session or not lineage.writes:
        return
    free = {node.meta.get("start") for node in analysis.free_literals}
    literals = tuple(
        (position, _literal(tokens, position))
        for position, word in enumerate(tokens.words)
        if word in _LITERALS and tokens.items[position].start not in free
    )
    entry = _Entry(replace(lineage, sql=""), literals, tuple(analysis.session.answers.items()))
    with _lock:
        _entries[key] = entry
        if len(_entries) > CACHED_STATEMENTS:
            _entries.popitem(last=False)


def clear() -> None:
    """For measuring: a statement that was seen before costs much less than a new one."""
    with _lock:
        _entries.clear()


def _literal(tokens: Tokens, position: int) -> str:
    return tokens.text(position, position + 1)
