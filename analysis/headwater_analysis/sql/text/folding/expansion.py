"""Puts in the place of dynamic SQL the statements that it runs, and reads calls one by one."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from headwater_analysis.sql.limits import (
    MAX_CALL_DEPTH,
    MAX_EXPANDED_STATEMENTS,
    MAX_FOLDED_TEXTS,
)
from headwater_analysis.sql.text.folding import built_ins
from headwater_analysis.sql.text.folding.binds import with_named_binds
from headwater_analysis.sql.text.folding.calls import (
    SETS_CONTEXT,
    Call,
    Defined,
    KnownRoutines,
    Library,
    call_at,
    calls_in,
    defined_in,
)
from headwater_analysis.sql.text.folding.conditions import are_tangled
from headwater_analysis.sql.text.folding.expressions import Folder
from headwater_analysis.sql.text.folding.frame import Folding, Frame, Source, Unknown, plain
from headwater_analysis.sql.text.folding.options import CUT, Option, OverBudget
from headwater_analysis.sql.text.folding.placing import placed
from headwater_analysis.sql.text.folding.strings import FIRST_UNKNOWN, UNKNOWN
from headwater_analysis.sql.text.lexer import Tokens
from headwater_analysis.sql.text.piece import (
    DYNAMIC_REASON,
    FILLED_BY_CALL,
    RETURNED,
    Argument,
    Execution,
    Folded,
    Piece,
    PieceKind,
    Routine,
    Unseen,
    unknown_parts_reason,
)
from headwater_analysis.sql.text.redact import redact
from headwater_analysis.sql.text.syntax import Syntax
from headwater_analysis.sql.text.unknowns import MARKER, shown, variables_in

#: Splits the SQL that a routine runs, whose text may use these variables.
Splitter = Callable[[str, Iterable[str]], list[Piece]]
#: The pieces that each piece of a frame has become. They are lists, to be added to until the end.
Slots = list[list[Piece]]

_TOO_MUCH = "Folding was cut short at its limit, so the SQL that runs here is not known."
_TOO_MANY = f"The SQL has more than {MAX_FOLDED_TEXTS} forms, and only some of them were read."
_TANGLED = "The SQL has several forms, and it is not known which of its parts go together."
_NO_ROWS = "The SQL that fills its variables gives no rows that can be followed."
_CALLERS_GUARD = "condition of the caller"
#: A routine is expanded before its callers, down a chain of at most so many calls.
_MOST_OPEN_ROUTINES = 30
_DEEPEST_LOOP = 3
_BIND = re.compile(r"[@:]?hwbind(\d+)")
_IS_CONSTANT = re.compile(r"(?i)N?'(?:[^']|'')*+'|[\d.]+|NULL|TRUE|FALSE|DEFAULT")
_IS_VARIABLE = re.compile(r"[@:]?[^\W\d][\w$#]*+")
_GIVES_ROWS = re.compile(r"(?i)[\s(]*+(?:SELECT|WITH|VALUES|TABLE)\b|.*\bRETURNING\b", re.DOTALL)
_RETURNS_ROWS = re.compile(r"(?i)RETURN\s+(?:QUERY|NEXT|TABLE)\b")
_INTO = re.compile(r"(?i)\bINTO\b")
_NAME = re.compile(r"""[\w$#@."`\[\]]+(?:-[\w$#@."`\[\]]+)*""")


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
    return _Expansion(pieces, syntax, split, outside).pieces()


@dataclass(frozen=True, slots=True)
class _Site:
    """What holds for all the pieces of one run, because of where it is started."""

    depth: int = 0
    guards: tuple[str, ...] = ()
    loops: tuple[int, ...] = ()
    #: The line at which they are reported, if not their own.
    line: int | None = None
    #: The statement that they are quoted after.
    written: str = ""
    context: tuple[str, ...] = ()
    folded: Folded | None = None
    is_echo: bool = False
    is_optional: bool = False
    #: The routines that are running.
    calling: tuple[Defined, ...] = ()


@dataclass(eq=False)
class _Run:
    frame: Frame
    site: _Site
    defined: Defined | None = None
    calls: list[list[Call]] = field(default_factory=list)

    def adopt(self, piece: Piece) -> Piece:
        """Make one of the frame's pieces a piece of the script."""
        site, frame = self.site, self.frame
        if not site.depth:
            return piece
        own_loops = (frame.number * 1_000_000 + loop for loop in piece.loops)
        return replace(
            piece,
            routine=frame.routine,
            line=site.line or piece.line,
            written=";\n".join(filter(None, (site.written, piece.written))),
            guards=(*site.guards, *piece.guards),
            loops=(*site.loops, *own_loops)[:_DEEPEST_LOOP],
            context=(*site.context, *piece.context),
            folded=site.folded,
            is_echo=site.is_echo,
            is_optional=site.is_optional,
        )


class _Expansion:
    def __init__(
        self, pieces: Sequence[Piece], syntax: Syntax, split: Splitter, outside: Outside
    ) -> None:
        self._pieces = pieces
        self._split = split
        self._folding = Folding(
            syntax, self._returned, {n.lower(): v for n, v in outside.values.items()}
        )
        self._own = defined_in(pieces)
        self._known = KnownRoutines(self._own.values(), outside.library, self._folding)
        self._runs: dict[Frame, _Run] = {}
        self._borrowed: dict[Defined, None] = {}
        self._repeats: set[object] = set()
        self._open_routines = 0
        self._statements_left = MAX_EXPANDED_STATEMENTS
        self._fillers: dict[str, set[int]] = {}
        for number, defined in self._own.items():
            for name in {plain(name) for piece in defined.pieces for name in piece.assigns}:
                self._fillers.setdefault(name, set()).add(number)

    def pieces(self) -> list[Piece]:
        slots = {number: iter(self._alone(each)) for number, each in self._own.items()}
        replaced = {number for number, each in self._own.items() if _is_replaced(each)}
        kept: list[list[Piece]] = []
        for piece in self._pieces:
            number = piece.routine.number if piece.routine else 0
            if number not in replaced:
                kept += (next(slots[number]), next(slots[number]))
        kept += (slot for each in self._borrowed for slot in each.expanded or ())
        return [piece for piece in _flat(kept) if piece.kind is not PieceKind.TEXT]

    def _alone(self, defined: Defined, line: int | None = None) -> Slots:
        """Expand a routine with no arguments given, once."""
        if defined.frame is None and self._open_routines < _MOST_OPEN_ROUTINES:
            self._open_routines += 1
            site = _Site()
            if defined.routine.is_borrowed:
                site = _Site(1, line=line, context=defined.context, is_echo=True)
            run = self._start(defined.routine, defined.pieces, site, defined)
            defined.frame = run.frame
            defined.expanded = self._expand(run)
            self._open_routines -= 1
        return defined.expanded or []

    def _start(
        self, routine: Routine, pieces: Sequence[Piece], site: _Site, defined: Defined | None = None
    ) -> _Run:
        frame = Frame(self._folding, routine, pieces)
        run = self._runs[frame] = _Run(frame, site, defined)
        if defined and defined.outer:
            frame.constants = dict(self._constants(defined.outer))
        shared = [name for name in self._filled_by(pieces) if frame.is_shared(name)]
        shared = [name for name in shared if self._fillers.get(name, set()) - {routine.number}]
        for index, piece in enumerate(pieces):
            run.calls.append(calls_in(piece, self._folding, self._is_wanted))
            for call in run.calls[-1]:
                called = self._known.called(call, routine)
                filled = [*(n for each in called for n in _outputs(each, call).values()), *shared]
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

    def _expand(self, run: _Run) -> Slots:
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
                here += self._execute(run, index, piece.runs)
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
        return not any(_outputs(each, call) for each in called) or any(
            each.fills is caller for each in pieces
        )

    def _call(self, run: _Run, index: int, call: Call, into: list[Piece]) -> Piece | None:
        """Add what a call runs. Returns what stands for its statement, if not that itself."""
        frame, piece = run.frame, run.frame.pieces[index]
        named = self._known.called(call, frame.routine)
        if not named:
            if handed := built_ins.handed_over(call, partial(self._constant, frame, index)):
                into += self._execute(run, index, handed, is_statements_own=False)
                if not (handed.opaque and _may_pass_data(call)):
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
        if is_clear and (is_dynamic or inserts or _outputs(callee, call)):
            if callee in run.site.calling or not self._may_start(run, len(callee.pieces)):
                piece = replace(
                    piece, unseen=None if callee in run.site.calling else Unseen(_TOO_MUCH)
                )
            else:
                into += self._copy(run, index, call, callee, is_dynamic)
                callee.is_copied = True
                is_inserted = inserts and any(each.text.startswith(piece.text) for each in into)
                is_told = is_inserted or RETURNED in _outputs(callee, call)
                return replace(piece, kind=PieceKind.TEXT) if is_told else None
        for each in fitting:
            each.is_missed = True
            if each.routine.is_borrowed and _may_pass_data(call):
                self._borrowed[each] = None
        return piece

    def _may_start(self, run: _Run, statements: int) -> bool:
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
        self, caller: _Run, index: int, call: Call, callee: Defined, is_dynamic: bool
    ) -> list[Piece]:
        """Read a routine again for one call, so that no two calls' arguments meet."""
        piece, outputs = caller.frame.pieces[index], _outputs(callee, call)
        if not outputs and not piece.runs and not _may_pass_data(call):
            if (callee, call, caller.site.context) in self._repeats and not piece.guards:
                return []
            self._repeats.add((callee, call, caller.site.context))
        pieces: Sequence[Piece] = callee.pieces
        if RETURNED in outputs:
            pieces = [_as_result(each, _result_of(caller.frame)) for each in pieces]
        if piece.runs:
            pieces = [_inserted(each, piece.runs.insert) for each in pieces]
        is_own = is_dynamic or piece.runs is not None
        site = replace(
            self._site(caller, piece),
            line=(caller.site.line or piece.line)
            if callee.routine.is_borrowed
            else caller.site.line,
            context=callee.context if callee.routine.is_borrowed else caller.site.context,
            is_echo=caller.site.is_echo or not is_own,
            folded=None,
            calling=(*caller.site.calling, callee),
        )
        variables = callee.routine.variables | {_result_of(caller.frame)}
        routine = replace(callee.routine, variables=variables, run=next(self._folding.numbers))
        run = self._start(routine, pieces, site, callee)
        given = callee.matched(call) or {}
        entry = self._enter(caller, index, run, given, call.source)
        for name, default in routine.defaults:
            if given.get(plain(name), Argument(None, "DEFAULT")).value.upper() == "DEFAULT":
                run.frame.arguments[plain(name)] = partial(self._fold, run.frame, 0, default, "")
        return [*entry, *self._flattened(run), *self._leave(caller, index, run, outputs)]

    def _flattened(self, run: _Run) -> list[Piece]:
        """A run's pieces. What is to go before one of them is known once the run has ended."""
        return list(_flat(self._expand(run)))

    def _site(self, caller: _Run, piece: Piece) -> _Site:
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

    def _enter(
        self, caller: _Run, index: int, run: _Run, given: Mapping[str, Argument], source: str = ""
    ) -> list[Piece]:
        """Give a run its arguments and its caller's conditions."""
        values = {_CALLERS_GUARD: "NULL"} if run.site.guards else {}
        for name, argument in given.items():
            run.frame.arguments[name] = partial(
                self._fold, caller.frame, index, argument.value, source
            )
            if not _IS_CONSTANT.fullmatch(argument.value) and name not in run.frame.routine.results:
                values[name] = f"{argument.value} {source}".strip()
        piece = caller.frame.pieces[index]
        return [
            caller.adopt(_query(piece, value, name, run.frame.routine))
            for name, value in values.items()
        ]

    def _leave(
        self, caller: _Run, index: int, run: _Run, outputs: Mapping[str, str]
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
            name = _result_of(caller.frame) if parameter == RETURNED else name
            query = caller.adopt(_query(piece, name, variable, caller.frame.routine))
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
        caller, call = self._runs.get(folder.frame), call_at(tokens, 0)
        if caller is None or not call.name or not self._known.has(call.name[-1]):
            return None
        called = self._known.called(call, folder.frame.routine)
        given = called[0].matched(call) if len(called) == 1 else None
        if given is None or caller.site.depth >= MAX_CALL_DEPTH:
            return None
        callee = called[0]
        self._folding.budget.spend(len(callee.pieces))
        run = self._start(callee.routine, callee.pieces, _Site(caller.site.depth + 1), callee)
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

    def _execute(
        self, run: _Run, index: int, execution: Execution, *, is_statements_own: bool = True
    ) -> list[Piece]:
        """Fold SQL that runs at a statement, and read each form that it may have."""
        piece = run.frame.pieces[index]
        piece = piece if is_statements_own else replace(piece, assigns=())
        try:
            options = run.frame.fold(execution.expression, index)
        except (OverBudget, RecursionError):
            return [self._gap(run, piece, execution, "?", _TOO_MUCH)]
        if options and run.defined and run.frame is not run.defined.frame:
            run.defined.ran.add(index)
        texts = list(dict.fromkeys(o.text for o in options if o.text and o.text.strip()))
        if not texts:
            is_unreached = not options and run.frame.arguments
            return [] if is_unreached else [self._gap(run, piece, execution, "?", DYNAMIC_REASON)]
        doubt = _TOO_MANY if any(CUT in option.choices for option in options) else None
        is_tangled = len(texts) > 1 and are_tangled(options)
        pieces: list[Piece] = []
        for text in texts:
            sql = built_ins.shell_sql(text) if execution.is_shell else text
            reason = _TANGLED if is_tangled else execution.opaque
            if sql is None or (reason and (is_tangled or not execution.is_shell)):
                pieces.append(self._gap(run, piece, execution, text, reason or DYNAMIC_REASON))
            else:
                form = _Form(run, index, piece, execution, doubt, len(texts) > 1, bool(pieces))
                pieces += self._read(sql, form)
        return pieces

    def _gap(self, run: _Run, piece: Piece, execution: Execution, text: str, reason: str) -> Piece:
        text = _NAME.sub(lambda name: "?" if "hwpart" in name[0] else name[0], _parts_shown(text))
        text = f"{execution.insert} {text}".strip()
        return run.adopt(
            replace(piece, kind=PieceKind.DYNAMIC, text=text, reason=reason, runs=None)
        )

    def _read(self, text: str, form: "_Form") -> list[Piece]:
        caller, piece, execution = form.run, form.piece, form.execution
        host, number = caller.frame.routine, next(self._folding.numbers)
        sigil = caller.frame.sigil
        bound: dict[str, Unknown] = {}

        def bind(unknown: Unknown) -> str:
            bound[name := f"{sigil}hwbind{unknown.number}"] = unknown
            return name

        parts = [self._folding.unknown_of(part) for part in UNKNOWN.findall(text)]
        text, left_out = placed(text, self._folding, bind)
        text, given = with_named_binds(text, execution.binds, sigil, self._folding)
        # Joined literals may spell a secret that none of them did.
        inner = self._split(redact(text, caller.frame.syntax.name, None), [*bound, *given])
        if not self._may_start(caller, len(inner)):
            return [self._gap(caller, piece, execution, "?", _TOO_MUCH)]
        names = {name for each in inner if each.routine for name in each.routine.variables}
        variables = frozenset((*names, *bound, *given))
        table = next(filter(None, (e.routine.trigger_table for e in inner if e.routine)), None)
        routine = Routine(
            host.name,
            host.line,
            variables,
            table,
            number=host.number,
            run=number,
            is_borrowed=host.is_borrowed,
        )
        grown = next(
            (unknown.name for unknown in parts if unknown.grows and unknown not in bound.values()),
            None,
        )
        doubt = form.doubt or (grown and f"A loop puts a part of the SQL together, in {grown}.")
        lacks = tuple(dict.fromkeys(unknown.name for unknown in left_out if not unknown.grows))
        adopted = caller.adopt(piece)
        site = replace(
            self._site(caller, piece),
            line=adopted.line,
            written=adopted.written,
            context=(*adopted.context, *execution.context),
            folded=Folded(lacks, doubt),
            is_optional=caller.site.is_optional or form.is_one_of_several,
        )
        outputs = {plain(name): plain(a.value) for name, a in given.items() if a.is_output}
        run = self._start(routine, list(self._own_pieces(inner, form, routine, outputs)), site)
        entry = self._enter(caller, form.index, run, {plain(n): a for n, a in given.items()})
        for name, unknown in bound.items():
            part = chr(FIRST_UNKNOWN + unknown.number)
            run.frame.arguments[plain(name)] = partial(list, [Option(part, {})])
            entry += self._bound(unknown, name, routine, caller, form.index)
        pieces = [*entry, *self._flattened(run), *self._leave(caller, form.index, run, outputs)]
        filled = {name for each in pieces if each.fills is host for name in each.assigns}
        if lost := tuple(name for name in piece.assigns if plain(name) not in map(plain, filled)):
            pieces.append(
                self._gap(
                    caller, replace(piece, assigns=lost, is_silent=True), execution, "?", _NO_ROWS
                )
            )
        return pieces

    def _own_pieces(
        self, inner: list[Piece], form: "_Form", routine: Routine, outputs: Mapping[str, str]
    ) -> Iterator[Piece]:
        """The statements of folded SQL, with its rows led to where the routine takes them."""
        piece, execution, host = form.piece, form.execution, form.run.frame
        takers = tuple(name for name in piece.assigns if plain(name) not in outputs.values())
        queries = [each for each in inner if _gives_rows(each)]
        context: tuple[str, ...] = ()
        for each in inner:
            each = replace(each, context=context, written=self._shown(each.written))
            if MARKER.match(each.text):
                reason = unknown_parts_reason(variables_in(each.text)[:1])
                text = _NAME.sub(lambda name: "?" if MARKER.search(name[0]) else name[0], each.text)
                text = f"{execution.insert} {text}".strip()
                each = replace(each, kind=PieceKind.DYNAMIC, text=text, reason=reason)
            elif SETS_CONTEXT.match(each.text) and host.is_tsql:
                # It holds only until the end of this text.
                context += (each.text,)
                continue
            elif execution.insert:
                each = _inserted(each, execution.insert)
            elif not outputs.keys().isdisjoint(each.assigns):
                each = replace(each, conditional=True)
            if takers and (each.text == queries[-1].text if queries else each.reason):
                is_skippable = piece.conditional or form.follows_another
                each = replace(each, assigns=takers, fills=host.routine, conditional=is_skippable)
            yield each

    def _shown(self, text: str) -> str:
        unknowns = self._folding.unknowns
        return _BIND.sub(lambda bind: f"${{{unknowns[int(bind[1])].name}}}", shown(text))

    def _bound(
        self, unknown: Unknown, name: str, routine: Routine, caller: _Run, index: int
    ) -> list[Piece]:
        """Query an unknown value where it was put into the text, since its variable may change."""
        owner = self._runs.get(unknown.frame)
        if owner is None or not unknown.frame.pieces:
            return []
        at = unknown.frame.pieces[min(unknown.index, len(unknown.frame.pieces) - 1)]
        query = owner.adopt(replace(_query(at, unknown.value, name, routine), guards=()))
        if owner is caller and unknown.index == index:
            return [query]
        unknown.frame.before.setdefault(unknown.index, []).append(query)
        return []


@dataclass(frozen=True, slots=True)
class _Form:
    """One of the texts that a statement may run."""

    run: _Run
    index: int
    piece: Piece
    execution: Execution
    doubt: str | None
    is_one_of_several: bool
    follows_another: bool


def _parts_shown(text: str) -> str:
    return UNKNOWN.sub("hwpart", text)


def _flat(slots: Iterable[list[Piece]]) -> Iterator[Piece]:
    return (piece for slot in slots for piece in slot)


def _query(at: Piece, value: str, variable: str, owner: Routine) -> Piece:
    """A query at a statement's place, which fills a variable of another routine."""
    return Piece(
        PieceKind.STATEMENT,
        f"SELECT {value}",
        at.line,
        at.routine,
        assigns=(variable,),
        written=at.written,
        guards=at.guards,
        loops=at.loops,
        fills=owner,
        is_silent=True,
        passes=True,
    )


def _gives_rows(piece: Piece) -> bool:
    is_query = piece.kind is PieceKind.STATEMENT and _GIVES_ROWS.match(piece.text) is not None
    makes_table = piece.text[:6].upper() == "SELECT" and _INTO.search(piece.text) is not None
    return is_query and not piece.assigns and not makes_table


def _inserted(piece: Piece, insert: str) -> Piece:
    """Lead a statement's rows into the table of T-SQL's INSERT ... EXEC."""
    if piece.runs and not piece.runs.insert and not piece.assigns:
        return replace(piece, runs=piece.runs._replace(insert=insert))
    return replace(piece, text=f"{insert} {piece.text}") if _gives_rows(piece) else piece


def _result_of(frame: Frame) -> str:
    return f"{frame.sigil}hw_result"


def _as_result(piece: Piece, variable: str) -> Piece:
    """Make a RETURN fill a variable, as one of the ways in which its function may end."""
    if piece.assigns != (RETURNED,):
        return piece
    return replace(
        piece, kind=PieceKind.STATEMENT, assigns=(variable,), conditional=True, is_silent=True
    )


def _outputs(callee: Defined, call: Call) -> dict[str, str]:
    """The variable that takes each output parameter."""
    routine = callee.routine
    if call.fills and not routine.outputs and not routine.returns_constants:
        returns = [piece for piece in callee.pieces if piece.assigns == (RETURNED,)]
        if returns and not any(_RETURNS_ROWS.match(piece.written) for piece in callee.pieces):
            return {RETURNED: call.fills}
    given = (callee.matched(call) or {}).items()
    return {
        name: plain(argument.value)
        for name, argument in given
        if name in callee.routine.outputs and _IS_VARIABLE.fullmatch(argument.value)
        if (argument.is_output or not name.startswith("@"))
        and not _IS_CONSTANT.fullmatch(argument.value)
    }


def _may_pass_data(call: Call) -> bool:
    return not all(_IS_CONSTANT.fullmatch(argument.value) for argument in call.arguments)


def _is_replaced(defined: Defined) -> bool:
    """Whether the calls of a routine, each read by itself, tell all that it does."""
    if defined.is_missed or not defined.frame or not defined.frame.needs_arguments:
        return False
    executes = {index for index, piece in enumerate(defined.pieces) if piece.runs}
    return defined.is_copied and executes <= defined.ran
