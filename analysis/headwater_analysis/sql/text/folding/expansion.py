"""Goes through a script's routines, running their strings and reading their calls one by one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from headwater_analysis.sql.limits import (
    MAX_CALL_DEPTH,
    MAX_EXPANDED_STATEMENTS,
)
from headwater_analysis.sql.text.folding import built_ins
from headwater_analysis.sql.text.folding.calls import (
    Call,
    Defined,
    KnownRoutines,
    Library,
    call_at,
    calls_in,
    defined_in,
)
from headwater_analysis.sql.text.folding.executing import TOO_MUCH, Executor, Splitter
from headwater_analysis.sql.text.folding.expressions import Folder
from headwater_analysis.sql.text.folding.frame import Folding, Frame, Source, plain
from headwater_analysis.sql.text.folding.options import Option, OverBudget
from headwater_analysis.sql.text.folding.runs import (
    IS_CONSTANT,
    Run,
    Site,
    as_result,
    flat,
    inserted,
    may_pass_data,
    outputs_of,
    passing_query,
    result_of,
)
from headwater_analysis.sql.text.folding.strings import UNKNOWN
from headwater_analysis.sql.text.lexer import Tokens
from headwater_analysis.sql.text.piece import (
    FILLED_BY_CALL,
    RETURNED,
    Argument,
    Piece,
    PieceKind,
    Routine,
    Unseen,
)
from headwater_analysis.sql.text.syntax import Syntax

#: The pieces that each piece of a frame has become. They are lists, to be added to until the end.
Slots = list[list[Piece]]

_PREPARE = re.compile(r'(?i)PREPARE\s+"?(\w+)')
_CALLERS_GUARD = "condition of the caller"
#: A routine is expanded before its callers, down a chain of at most so many calls.
_MOST_OPEN_ROUTINES = 30


class Outside(NamedTuple):
    """What is known beyond the script."""

    #: With one, a call of a procedure that nobody defines is a gap.
    library: Library | None = None
    #: What users say that parameters and variables hold, where the script does not.
    values: Mapping[str, str] = {}


def expanded(
    pieces: Sequence[Piece], syntax: Syntax, split: Splitter, outside: Outside
) -> list[Piece]:
    """Return a script's pieces with its dynamic SQL folded, and the calls that need it read."""
    return Expansion(pieces, syntax, split, outside).pieces()


class Expansion:
    def __init__(
        self, pieces: Sequence[Piece], syntax: Syntax, split: Splitter, outside: Outside
    ) -> None:
        self._pieces = pieces
        self._folding = Folding(
            syntax, self._returned, {n.lower(): v for n, v in outside.values.items()}
        )
        self._executor = Executor(self, self._folding, split)
        self._own = defined_in(pieces)
        self._known = KnownRoutines(self._own.values(), outside.library, self._folding)
        self.runs: dict[Frame, Run] = {}
        self._borrowed: dict[Defined, None] = {}
        self._repeats: set[object] = set()
        #: The statements that are read where they are prepared.
        self._prepared = {found[1].lower() for p in pieces if (found := _PREPARE.match(p.text))}
        self._open_routines = 0
        self._statements_left = MAX_EXPANDED_STATEMENTS
        self._fillers: dict[str, set[int]] = {}
        for number, defined in self._own.items():
            for name in {plain(name) for piece in defined.pieces for name in piece.assigns}:
                self._fillers.setdefault(name, set()).add(number)

    def pieces(self) -> list[Piece]:
        if all(map(self._is_plain, self._pieces)):
            return list(self._pieces)
        slots = {number: iter(self._alone(each)) for number, each in self._own.items()}
        replaced = {number for number, each in self._own.items() if _is_replaced(each)}
        kept: list[list[Piece]] = []
        for piece in self._pieces:
            number = piece.routine.number if piece.routine else 0
            if number not in replaced:
                kept += (next(slots[number]), next(slots[number]))
        kept += (slot for each in self._borrowed for slot in each.expanded or ())
        return [piece for piece in flat(kept) if piece.kind is not PieceKind.TEXT]

    def _is_plain(self, piece: Piece) -> bool:
        """Whether a piece has nothing to fold and no call to follow, as most SQL has not."""
        if piece.kind is not PieceKind.STATEMENT or piece.routine or piece.runs or piece.assigns:
            return False
        return not calls_in(piece, self._folding, self._is_wanted)

    def _alone(self, defined: Defined, line: int | None = None) -> Slots:
        """Expand a routine with no arguments given, once."""
        if defined.frame is None and self._open_routines < _MOST_OPEN_ROUTINES:
            self._open_routines += 1
            site = Site()
            if defined.routine.is_borrowed:
                site = Site(1, line=line, context=defined.context, is_echo=True)
            run = self.start(defined.routine, defined.pieces, site, defined)
            defined.frame = run.frame
            defined.expanded = self._expand(run)
            self._open_routines -= 1
        return defined.expanded or []

    def start(
        self, routine: Routine, pieces: Sequence[Piece], site: Site, defined: Defined | None = None
    ) -> Run:
        frame = Frame(self._folding, routine, pieces)
        run = self.runs[frame] = Run(frame, site, defined)
        if defined and defined.outer:
            frame.constants = dict(self._constants(defined.outer))
        shared = [name for name in self._filled_by(pieces) if frame.is_shared(name)]
        shared = [name for name in shared if self._fillers.get(name, set()) - {routine.number}]
        for index, piece in enumerate(pieces):
            run.calls.append(calls_in(piece, self._folding, self._is_wanted))
            for call in run.calls[-1]:
                called = self._known.called(call, routine)
                filled = [*(n for each in called for n in outputs_of(each, call).values()), *shared]
                filled = [name for name in filled if name != call.fills]
                frame.outputs.update(((index, name), None) for name in filled if called)
        return run

    @staticmethod
    def _filled_by(pieces: Sequence[Piece]) -> set[str]:
        return {plain(name) for piece in pieces for name in piece.assigns}

    def _is_wanted(self, name: str) -> bool:
        return name in built_ins.FUNCTIONS or self._known.has(name)

    def _constants(self, outer: Defined) -> Iterator[tuple[str, Source]]:
        """The variables of a package that nothing but their declaration fills."""
        if outer.outer:
            yield from self._constants(outer.outer)
        frame = outer.frame or Frame(self._folding, outer.routine, outer.pieces)
        for index, piece in enumerate(outer.pieces):
            for name in piece.assigns:
                is_declared = re.match(
                    rf"(?i){re.escape(name)}\s+(CONSTANT\b)?\s*\w", piece.written
                )
                is_alone = not outer.routine.is_borrowed and len(self._fillers.get(name, ())) == 1
                once = is_alone and sum(name in each.assigns for each in outer.pieces) == 1
                if is_declared and (is_declared[1] or once):
                    yield name, partial(frame.value, name, index + 1)

    def _expand(self, run: Run) -> Slots:
        """Give two slots for each piece: what goes before it, and what it becomes."""
        frame = run.frame
        slots: Slots = []
        followed: set[str] = set()
        for index, piece in enumerate(frame.pieces):
            if piece.reason == FILLED_BY_CALL and followed:
                piece = replace(
                    piece, assigns=tuple(n for n in piece.assigns if plain(n) not in followed)
                )
                piece = piece if piece.assigns else replace(piece, kind=PieceKind.TEXT)
            followed = set()
            here: list[Piece] = []
            if piece.runs and not piece.runs.is_call and piece.kind is PieceKind.DYNAMIC:
                here += self._executor.execute(run, index, piece.runs)
            else:
                for call in run.calls[index]:
                    piece = self._call(run, index, call, here) or piece
                    if self._is_followed(call, frame.routine, here):
                        followed.update(plain(argument.value) for argument in call.arguments)
                # A function's statements run first, and a procedure's after its CALL.
                here.insert(len(here) if piece.text[:1] in "sS" else 0, run.adopt(piece))
            slots += (frame.before.setdefault(index, []), here)
        return [*slots, frame.before.setdefault(len(frame.pieces), [])]

    def _is_followed(self, call: Call, caller: Routine, pieces: list[Piece]) -> bool:
        """Whether these pieces tell all that a call does to the variables that it is given."""
        called = self._known.called(call, caller)
        if not called:
            return built_ins.only_takes(call)
        return not any(outputs_of(each, call) for each in called) or any(
            each.fills is caller for each in pieces
        )

    def _call(self, run: Run, index: int, call: Call, into: list[Piece]) -> Piece | None:
        """Add what a call runs. Returns what stands for its statement, if not that itself."""
        frame, piece = run.frame, run.frame.pieces[index]
        named = self._known.called(call, frame.routine)
        if not named:
            if call.name[-1] in self._prepared:
                return None
            if handed := built_ins.handed_over(call, partial(self._constant, frame, index)):
                into += self._executor.execute(run, index, handed, is_statements_own=False)
                if not (handed.opaque and may_pass_data(call)):
                    return None
            unseen = built_ins.why_unseen(call, is_undefined=self._known.is_exhaustive)
            return replace(piece, unseen=unseen) if unseen else None
        fitting = [each for each in named if each.is_satisfied_by(call)]
        fitting = fitting or [each for each in named if each.matched(call) is not None] or named
        for each in fitting:
            self._alone(each, run.site.line or piece.line)
        callee = fitting[0]
        is_dynamic = callee.frame is not None and callee.frame.needs_arguments
        is_clear = len(fitting) == 1 and callee.matched(call) is not None
        inserts = piece.runs is not None
        if is_clear and (is_dynamic or inserts or outputs_of(callee, call)):
            if callee in run.site.calling or not self.may_start(run, len(callee.pieces)):
                piece = replace(
                    piece, unseen=None if callee in run.site.calling else Unseen(TOO_MUCH)
                )
            else:
                into += self._copy(run, index, call, callee, is_dynamic)
                callee.is_copied = True
                is_inserted = inserts and any(each.text.startswith(piece.text) for each in into)
                is_told = is_inserted or RETURNED in outputs_of(callee, call)
                return replace(piece, kind=PieceKind.TEXT) if is_told else None
        for each in fitting:
            each.is_missed = True
            if each.routine.is_borrowed and may_pass_data(call):
                self._borrowed[each] = None
        return piece

    def may_start(self, run: Run, statements: int) -> bool:
        if run.site.depth >= MAX_CALL_DEPTH or statements > self._statements_left:
            return False
        self._statements_left -= statements
        return True

    def _constant(self, frame: Frame, index: int, expression: str) -> str | None:
        try:
            texts = {option.text for option in frame.fold(expression, index)}
        except (OverBudget, RecursionError):
            return None
        text = texts.pop() if len(texts) == 1 else None
        return None if text is None or UNKNOWN.search(text) else text

    def _copy(
        self, caller: Run, index: int, call: Call, callee: Defined, is_dynamic: bool
    ) -> list[Piece]:
        """Read a routine again for one call, so that no two calls' arguments meet."""
        piece, outputs = caller.frame.pieces[index], outputs_of(callee, call)
        if not outputs and not piece.runs and not may_pass_data(call):
            if (callee, call, caller.site.context) in self._repeats and not piece.guards:
                return []
            self._repeats.add((callee, call, caller.site.context))
        pieces: Sequence[Piece] = callee.pieces
        if RETURNED in outputs:
            pieces = [as_result(each, result_of(caller.frame)) for each in pieces]
        if piece.runs:
            pieces = [inserted(each, piece.runs.insert) for each in pieces]
        is_own = is_dynamic or piece.runs is not None
        site = replace(
            self.site(caller, piece),
            line=(caller.site.line or piece.line)
            if callee.routine.is_borrowed
            else caller.site.line,
            context=callee.context if callee.routine.is_borrowed else caller.site.context,
            is_echo=caller.site.is_echo or not is_own,
            folded=None,
            calling=(*caller.site.calling, callee),
        )
        variables = callee.routine.variables | {result_of(caller.frame)}
        routine = replace(callee.routine, variables=variables, run=next(self._folding.numbers))
        run = self.start(routine, pieces, site, callee)
        given = callee.matched(call) or {}
        entry = self.enter(caller, index, run, given, call.source)
        for name, default in routine.defaults:
            if given.get(plain(name), Argument(None, "DEFAULT")).value.upper() == "DEFAULT":
                run.frame.arguments[plain(name)] = partial(self._fold, run.frame, 0, default, "")
        return [*entry, *self.flattened(run), *self.leave(caller, index, run, outputs)]

    def flattened(self, run: Run) -> list[Piece]:
        """A run's pieces. What is to go before one of them is known once the run has ended."""
        return list(flat(self._expand(run)))

    def site(self, caller: Run, piece: Piece) -> Site:
        adopted = caller.adopt(piece)
        return replace(
            caller.site,
            depth=caller.site.depth + 1,
            guards=(_CALLERS_GUARD,) if adopted.guards else (),
            loops=adopted.loops,
            context=adopted.context,
        )

    def _fold(self, frame: Frame, index: int, expression: str, source: str) -> list[Option]:
        folder = Folder(frame, index, source=source)
        return folder.fold(self._folding.tokens(expression))

    def enter(
        self, caller: Run, index: int, run: Run, given: Mapping[str, Argument], source: str = ""
    ) -> list[Piece]:
        """Give a run its arguments and its caller's conditions."""
        values = {_CALLERS_GUARD: "NULL"} if run.site.guards else {}
        for name, argument in given.items():
            run.frame.arguments[name] = partial(
                self._fold, caller.frame, index, argument.value, source
            )
            if not IS_CONSTANT.fullmatch(argument.value) and name not in run.frame.routine.results:
                values[name] = f"{argument.value} {source}".strip()
        piece = caller.frame.pieces[index]
        return [
            caller.adopt(passing_query(piece, value, name, run.frame.routine))
            for name, value in values.items()
        ]

    def leave(
        self, caller: Run, index: int, run: Run, outputs: Mapping[str, str]
    ) -> Iterator[Piece]:
        """Give the caller's variables what a run has left in its output parameters."""
        frame, piece = run.frame, caller.frame.pieces[index]
        for parameter, variable in outputs.items():
            if not frame.exits and not run.site.folded and parameter != RETURNED:
                value = partial(
                    self._outside, frame, partial(frame.value, parameter, len(frame.pieces))
                )
                caller.frame.outputs[index, variable] = value
            name = f":{parameter}" if f":{parameter}" in frame.routine.variables else parameter
            name = result_of(caller.frame) if parameter == RETURNED else name
            query = caller.adopt(passing_query(piece, name, variable, caller.frame.routine))
            is_skippable = piece.conditional or run.site.is_optional
            yield replace(
                query,
                routine=frame.routine,
                guards=run.site.guards,
                conditional=is_skippable,
                passes=False,
            )

    def _returned(self, tokens: Tokens, folder: Folder) -> list[Option] | None:
        """Fold a call of a user's function."""
        caller, call = self.runs.get(folder.frame), call_at(tokens, 0)
        if caller is None or not call.name or not self._known.has(call.name[-1]):
            return None
        called = self._known.called(call, folder.frame.routine)
        given = called[0].matched(call) if len(called) == 1 else None
        if given is None or caller.site.depth >= MAX_CALL_DEPTH:
            return None
        callee = called[0]
        self._folding.budget.spend(len(callee.pieces))
        run = self.start(callee.routine, callee.pieces, Site(caller.site.depth + 1), callee)
        for name, default in callee.routine.defaults:
            run.frame.arguments[plain(name)] = partial(self._fold, run.frame, 0, default, "")
        for name, argument in given.items():
            run.frame.arguments[name] = partial(folder.fold, self._folding.tokens(argument.value))
        return self._outside(run.frame, run.frame.result) or None

    def _outside(self, frame: Frame, source: Source) -> list[Option]:
        """The texts that a run hands back, unless they hold what only that run could query."""
        options = source()
        parts = {part for option in options for part in UNKNOWN.findall(option.text or "")}
        is_own = any(self._folding.unknown_of(part).frame is frame for part in parts)
        return [] if is_own else options


def _is_replaced(defined: Defined) -> bool:
    """Whether the calls of a routine, each read by itself, tell all that it does."""
    if defined.is_missed or not defined.frame or not defined.frame.needs_arguments:
        return False
    executes = {
        index
        for index, piece in enumerate(defined.pieces)
        if piece.runs and piece.kind is PieceKind.DYNAMIC
    }
    return defined.is_copied and executes <= defined.ran
