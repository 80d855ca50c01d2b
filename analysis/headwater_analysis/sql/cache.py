"""Remembers statements, so that those which differ only in their values are analysed once."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from headwater_analysis.sql.limits import CACHED_STATEMENTS, MAX_CACHED_TOKENS
from headwater_analysis.sql.model import Relation, StatementLineage, Write
from headwater_analysis.sql.query.analysis import Analysis
from headwater_analysis.sql.session import Known, Session
from headwater_analysis.sql.statements.dispatch import QUERIES
from headwater_analysis.sql.syntax.tokens import NUMBER, STRING, Tokens
from headwater_analysis.sql.text.piece import Piece

_TEXT = attrgetter("text")


@dataclass(frozen=True, slots=True)
class _Entry:
    writes: tuple[Write, ...]
    doubts: tuple[str, ...]
    #: The literals that the result may depend on or quote, by their position among the tokens.
    literals: tuple[tuple[int, str], ...]
    answers: tuple[tuple[Relation, Known | None], ...]


_entries: OrderedDict[Hashable, _Entry] = OrderedDict()
_lock = threading.Lock()


class Key(NamedTuple):
    pattern: Hashable
    #: Where the literals are among the tokens.
    literals: list[int]


def key_of(tokens: Tokens, piece: Piece, session: Session) -> Key | None:
    """Build a statement's cache key, or None if its result may depend on the session."""
    if len(tokens) > MAX_CACHED_TOKENS or tokens.peek() not in QUERIES or piece.routine:
        return None
    if session.temporaries or session.variables or session.attached or piece.assigns:
        return None
    if session.routines.callable or session.routines.own or session.server or session.has_unknowns:
        return None
    literals = tokens.positions(STRING) + tokens.positions(NUMBER)
    texts = list(map(_TEXT, tokens.items))
    for position in literals:
        texts[position] = ""
    spelled, kinds = "\0".join(texts), "\0".join(tokens.words)
    return Key((session.rules.name, session.database, session.path, spelled, kinds), literals)


def recall(key: Key, tokens: Tokens, piece: Piece, session: Session) -> StatementLineage | None:
    with _lock:
        entry = _entries.get(key.pattern)
        if entry is None:
            return None
        _entries.move_to_end(key.pattern)
    if any(tokens.text(position, position + 1) != text for position, text in entry.literals):
        return None
    if any(session.known(relation) != answer for relation, answer in entry.answers):
        return None
    named = (column for write in entry.writes for column in write.named)
    session.named_columns.note_named((session.table(c.relation), c.name) for c in named)
    return StatementLineage(piece.written, piece.line, entry.writes, None, entry.doubts)


def remember(key: Key, tokens: Tokens, lineage: StatementLineage, analysis: Analysis) -> None:
    if analysis.changes_session or analysis.session.named_columns.was_asked or not lineage.writes:
        return
    free = {node.meta.get("start") for node in analysis.free_literals}
    literals = tuple(
        (position, tokens.text(position, position + 1))
        for position in key.literals
        if tokens.items[position].start not in free
    )
    answers = tuple(analysis.session.answers.items())
    with _lock:
        _entries[key.pattern] = _Entry(lineage.writes, lineage.doubts, literals, answers)
        if len(_entries) > CACHED_STATEMENTS:
            _entries.popitem(last=False)


def clear() -> None:
    """Empty the cache, for measuring: a known statement costs much less than a new one."""
    with _lock:
        _entries.clear()
