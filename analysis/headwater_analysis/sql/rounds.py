"""Reads a script's statements in order, and each loop until its rounds bring nothing new."""

import gc
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from headwater_analysis.sql.limits import MAX_ROUNDS
from headwater_analysis.sql.model import StatementLineage
from headwater_analysis.sql.query.read_set import Interim, ReadSet
from headwater_analysis.sql.query.set_operations import merge_by_name
from headwater_analysis.sql.query.values import Doubt, Rows
from headwater_analysis.sql.session import Session
from headwater_analysis.sql.statements.variables import either_record
from headwater_analysis.sql.text.piece import Piece, PieceKind

Key = TypeVar("Key")
Numbered = tuple[int, Piece]
Reader = Callable[[Piece, int, Session], StatementLineage | None]

#: Read twice, these would change the script's tables twice.
_ONCE = re.compile(r"(?:ALTER|RENAME|USE)\b", re.IGNORECASE)
_CALLS = re.compile(r"\b(?:EXEC|EXECUTE|CALL)\b", re.IGNORECASE)
#: Past so many read sets, what they hold is kept, but not the statements that they came from.
_LONGEST_HISTORY = 100
_TOO_MANY_ROUNDS = f"Values are passed on for more than {MAX_ROUNDS} rounds of a loop."


def read_in_order(
    pieces: Sequence[Piece], session: Session, read: Reader
) -> list[StatementLineage]:
    for key, given in session.routines.arguments.items():
        session.variables[key] = _either_variable(list(given.values()))
    script_pass = _ScriptPass(session, read)
    script_pass.run(enumerate(pieces), 0)
    # A routine that is read for each of its calls gives much the same each time.
    results = script_pass.results.items()
    unique = {each if _is_copy(pieces[n]) else n: each for n, each in results if each is not None}
    return list(unique.values())


def _is_copy(piece: Piece) -> bool:
    return piece.routine is not None and bool(piece.routine.run)


class _ScriptPass:
    def __init__(self, session: Session, read: Reader) -> None:
        self._session = session
        self._read = read
        #: The number of the routine that the last piece stood in, or 0.
        self._routine = 0
        #: By the piece's number. The last round's result covers all rounds.
        self.results: dict[int, StatementLineage | None] = {}

    def run(self, pieces: Iterable[Numbered], depth: int) -> None:
        for loop, group in groupby(pieces, lambda numbered: numbered[1].loops[depth : depth + 1]):
            if loop:
                self._repeat(list(group), depth + 1)
                continue
            for number, piece in group:
                if number not in self.results or not _ONCE.match(piece.text):
                    self.results[number] = self._read_one(piece, number)

    def _read_one(self, piece: Piece, number: int) -> StatementLineage | None:
        session = self._session
        routine = piece.routine.number if piece.routine else 0
        if session.surely_empty and (routine != self._routine or _may_run_unseen_code(piece)):
            _doubt_empty_tables(session)
        self._routine = routine
        before = dict(session.temporaries) if piece.is_optional else None
        if piece.context:
            place = session.database, session.path, session.server
            for use in piece.context:
                self._read(Piece(PieceKind.STATEMENT, use, piece.line), number, session)
        with _collector_paused():
            result = self._read(piece, number, session)
        if result and result.problem:
            _doubt_empty_tables(session)
        if piece.context:
            session.database, session.path, session.server = place
        if before:
            # Another form of the same string may be the one that filled them.
            _widen(before, session.temporaries, _either_table)
        return result

    def _repeat(self, body: list[Numbered], depth: int) -> None:
        session = self._session
        for rounds_left in range(MAX_ROUNDS, -1, -1):
            variables, temporaries = dict(session.variables), dict(session.temporaries)
            self.run(body, depth)
            changed = [
                *_widen(variables, session.variables, _either_variable),
                *_widen(temporaries, session.temporaries, _either_table),
            ]
            if not any(has_grown for _, has_grown in changed):
                return
            if rounds_left == 1:
                # One more round carries the doubt to whatever reads them.
                for interim, _ in changed:
                    interim.reads.doubts.add(Doubt(None, _TOO_MANY_ROUNDS))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Put off garbage collection until a statement's tree is no longer in use.

    A tree that outlives a collection counts as old, and so brings on passes over the whole heap.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _may_run_unseen_code(piece: Piece) -> bool:
    return bool(piece.unseen or piece.folded or piece.loops or _CALLS.search(piece.written))


def _doubt_empty_tables(session: Session) -> None:
    """From here on, a #table that the script has not filled may hold rows from elsewhere."""
    for key, made in session.surely_empty.items():
        if session.temporaries.get(key) is made:
            session.temporaries[key] = replace(made, unfilled=True)
    session.surely_empty.clear()


def _widen(
    before: dict[Key, Interim], after: dict[Key, Interim], merge: Callable[[list[Interim]], Interim]
) -> list[tuple[Interim, bool]]:
    """A round starts with what any earlier one left. Gives what was filled, and if it grew."""
    changed = []
    for key, new in after.items():
        old = before.get(key)
        if new is old:
            continue
        after[key] = merge([new] if old is None else [old, new])
        changed.append((after[key], not new.facts() <= (old.facts() if old else set())))
    return changed


def _joint_reads(interims: list[Interim]) -> ReadSet:
    reads = ReadSet()
    reads.uses = dict.fromkeys(interim.reads for interim in interims)
    if len(reached := reads.reach()) > _LONGEST_HISTORY:
        reads.absorb(reached[1:])
    return reads


def _either_variable(interims: list[Interim]) -> Interim:
    name, value = interims[-1].rows.placed()[0][0], interims[0].rows.at(1)
    for interim in interims[1:]:
        value = either_record(value, interim.rows.at(1))
    return Interim(Rows([(name, value)]), _joint_reads(interims))


def _either_table(interims: list[Interim]) -> Interim:
    last = interims[-1]
    # Where columns are not known, merging would lose those that can still be followed by name.
    rows = last.rows if last.rows.rests else merge_by_name([i.rows for i in reversed(interims)])
    return Interim(rows, _joint_reads(interims), last.automatic, last.unfilled)
