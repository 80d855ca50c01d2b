"""Completes the pieces with what is known only once the whole script has been read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from headwater_analysis.sql.text.piece import Piece, PieceKind, Routine
from headwater_analysis.sql.text.routines.scope import DraftPiece, Scope

_FROM = re.compile(r"\b(?:FROM|RETURNING)\b", re.IGNORECASE)
_SHARED = "Another routine of its package may have filled its variable."

#: The scope that declares a variable, and its name.
Variable = tuple[Scope | None, str]


def finished(drafts: Sequence[DraftPiece]) -> Iterator[Piece]:
    routines: dict[Scope, Routine] = {}
    fillers = _fillers(drafts)
    settled: set[tuple[Scope, str]] = set()
    #: The conditions that no table has a part in.
    idle: set[str] = set()
    guarded: dict[str, frozenset[str]] = {}
    #: By outermost loop and variable: whether a round reads it before it fills it.
    carried: dict[tuple[int, str], bool] = {}
    for index, draft in enumerate(drafts):
        piece, scope, branch = draft.piece, draft.scope, draft.branch
        if scope is None:
            yield piece
            continue
        # In a loop, what stands before it comes after it too.
        since = piece.loops[0] if piece.loops else index
        if draft.is_warning and not any(scope.is_read_from(name, since) for name in piece.assigns):
            continue
        if draft.tests_variables and not any((scope.owner(n), n) in fillers for n in draft.reads):
            idle.update(piece.assigns)
            continue
        if scope not in routines:
            routines[scope] = _routine(scope, len(routines) + 1 if scope.line else 0, routines)
        # Values are followed within one routine, so one that crosses from another is a gap.
        for name in draft.reads if piece.kind is not PieceKind.TEXT else ():
            others = fillers.get((scope.owner(name), name), ())
            if (scope, name) not in settled and any(other is not scope for other in others):
                gap = Piece(PieceKind.DYNAMIC, "?", piece.line, routines[scope], _SHARED, (name,))
                yield replace(
                    gap, written=piece.written, loops=piece.loops, arm=piece.arm, is_silent=True
                )
        if piece.kind is not PieceKind.TEXT:
            settled.update((scope, name) for name in (*draft.reads, *piece.assigns))
        # Where nothing reads it after its branch, every reader sees this value and no earlier one.
        skippable = branch is not None and (
            not piece.assigns or any(scope.is_read_from(name, branch.end) for name in piece.assigns)
        )
        if piece.loops:
            for name in draft.reads:
                carried.setdefault((piece.loops[0], name), True)
            is_carried = [carried.setdefault((piece.loops[0], n), False) for n in piece.assigns]
            skippable |= branch is not None and any(is_carried)
        guards = [name for name in dict.fromkeys(piece.guards) if name not in idle]
        # A condition carries those that it stands under, so that they need not be read again.
        implied = guarded.get(guards[-1], ()) if guards else ()
        if guards and piece.assigns:
            guarded[piece.assigns[0]] = frozenset(guards)
        yield replace(
            piece,
            routine=routines[scope],
            is_silent=draft.is_warning,
            conditional=piece.conditional or skippable,
            guards=tuple(name for name in guards if name not in implied),
        )


def _routine(scope: Scope, number: int, earlier: dict[Scope, Routine]) -> Routine:
    variables = frozenset().union(*(outer.variables for outer in scope.outwards()))
    return Routine(
        scope.name,
        scope.line,
        variables,
        scope.trigger_table,
        scope.parameters,
        number,
        outputs=frozenset(scope.outputs),
        results=frozenset(scope.results),
        returns_constants=bool(scope.returns) and all(scope.returns),
        defaults=tuple(scope.defaults.items()),
        outer=earlier[scope.parent].number if scope.parent in earlier and scope.parent else 0,
        inherited=variables - scope.variables,
    )


def _fillers(drafts: Sequence[DraftPiece]) -> dict[Variable, set[Scope]]:
    """The routines that may put a table's value into each variable."""
    fillers: dict[Variable, set[Scope]] = {}
    for draft in drafts:
        piece, scope = draft.piece, draft.scope
        # MySQL's variables that a query fills row by row are known only by such a piece.
        is_text = piece.kind is PieceKind.TEXT and not "".join(piece.assigns).startswith("@")
        if scope is None or not piece.assigns or is_text:
            continue
        roots = [name.partition(".")[0] for name in piece.assigns]
        is_constant = piece.kind is PieceKind.STATEMENT and not _FROM.search(piece.text)
        if not is_constant or not set(draft.reads) <= set(roots):
            for root in roots:
                fillers.setdefault((scope.owner(root), root), set()).add(scope)
    return fillers
