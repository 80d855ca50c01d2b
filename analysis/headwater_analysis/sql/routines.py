"""What is known of a script's own routines: the tables that they read, and what they are given."""

import re
from collections.abc import Iterable, Sequence

from headwater_analysis.sql.model import Relation
from headwater_analysis.sql.query.read_set import Interim
from headwater_analysis.sql.query.values import Table
from headwater_analysis.sql.text.piece import Piece, Routine, name_parts

_WORD = re.compile(r"\w+")


class Routines:
    """A script's routines. They outlive one pass, since one may be defined after its callers."""

    def __init__(self, pieces: Sequence[Piece] = (), own: Iterable[str] = ()) -> None:
        #: The names of users' own functions, here or elsewhere, which may hide built-in ones.
        self.own = frozenset(own)
        #: Shared by all readings, since a Table is compared by identity.
        self.tables: dict[Relation, Table] = {}
        #: By the last part of their names, in lower case.
        self.callable: dict[str, dict[int, Routine]] = {}
        #: What callers pass: by the parameter's key as a variable, and by the caller's place.
        self.arguments: dict[tuple[int, str], dict[tuple[int, int], Interim]] = {}
        self._reads: dict[int, dict[Table, None]] = {}
        self._pieces = pieces
        for piece in pieces:
            if piece.routine and piece.routine.name and not piece.routine.trigger_table:
                self.define(piece.routine)
        #: The numbers of those that may store what they are given. The others only return it.
        self.storing = {
            p.routine.number
            for p in pieces
            if p.routine and not p.routine.run and self._may_store(p)
        }

    def _may_store(self, piece: Piece) -> bool:
        words = _WORD.findall(piece.text.lower())
        return (
            words[:1] != ["select"] or "into" in words or not self.callable.keys().isdisjoint(words)
        )

    def define(self, routine: Routine) -> None:
        self.callable.setdefault(name_parts(routine.name)[-1], {}).setdefault(
            routine.number, routine
        )

    def called(self, name: Sequence[str]) -> list[Routine]:
        """List the routines that a call may mean: several if the name is overloaded."""
        named = self.callable.get(name[-1].lower(), {}).values()
        return [routine for routine in named if routine.answers_to(name)]

    def note_reads(self, routine: Routine, tables: Iterable[Table]) -> None:
        self._reads.setdefault(routine.number, {}).update(dict.fromkeys(tables))

    def tables_read(self, routine: Routine) -> Iterable[Table]:
        return self._reads.get(routine.number, ())

    def all_reads(self) -> tuple[tuple[str, Relation], ...]:
        return tuple(
            (name, table.relation)
            for name, routines in self.callable.items()
            for routine in routines.values()
            if not routine.is_borrowed
            for table in self.tables_read(routine)
        )

    def facts(self) -> set[object]:
        """Collect all that could change the result of another pass over the script."""
        if not self.callable:
            return set()
        words = {
            word
            for piece in self._pieces
            for word in self.callable.keys() & _WORD.findall(piece.text.lower())
        }
        numbers = {n for word in words for n in self.callable[word]}
        found: set[object] = {(n, table) for n in numbers for table in self._reads.get(n, ())}
        for key, given in self.arguments.items():
            found.update((key, fact) for interim in given.values() for fact in interim.facts())
        return found
