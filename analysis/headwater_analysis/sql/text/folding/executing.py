"""Reads the statements that a folded string holds, at the place where it is run."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from headwater_analysis.sql.limits import (
    MAX_FOLDED_TEXTS,
)
from headwater_analysis.sql.text.folding import built_ins
from headwater_analysis.sql.text.folding.binds import with_named_binds
from headwater_analysis.sql.text.folding.calls import (
    SETS_CONTEXT,
)
from headwater_analysis.sql.text.folding.conditions import are_tangled
from headwater_analysis.sql.text.folding.frame import Folding, Unknown, plain
from headwater_analysis.sql.text.folding.options import CUT, Option, OverBudget
from headwater_analysis.sql.text.folding.placing import placed
from headwater_analysis.sql.text.folding.runs import (
    Run,
    gives_rows,
    inserted,
    passing_query,
)
from headwater_analysis.sql.text.folding.strings import FIRST_UNKNOWN, UNKNOWN
from headwater_analysis.sql.text.piece import (
    DYNAMIC_REASON,
    Execution,
    Folded,
    Piece,
    PieceKind,
    Routine,
    unknown_parts_reason,
)
from headwater_analysis.sql.text.redact import redact
from headwater_analysis.sql.text.unknowns import MARKER, shown, variables_in

if TYPE_CHECKING:
    from headwater_analysis.sql.text.folding.expansion import Expansion

#: Splits the SQL that a routine runs, whose text may use these variables.
Splitter = Callable[[str, Iterable[str]], list[Piece]]

TOO_MUCH = "Folding was cut short at its limit, so the SQL that runs here is not known."
_TOO_MANY = f"The SQL has more than {MAX_FOLDED_TEXTS} forms, and only some of them were read."
_TANGLED = "The SQL has several forms, and it is not known which of its parts go together."
_NO_ROWS = "The SQL that fills its variables gives no rows that can be followed."
_BIND = re.compile(r"[@:]?hwbind(\d+)")
_NAME = re.compile(r"""[\w$#@."`\[\]]+(?:-[\w$#@."`\[\]]+)*""")


@dataclass(frozen=True, slots=True)
class _Form:
    """One of the texts that a statement may run."""

    run: Run
    index: int
    piece: Piece
    execution: Execution
    doubt: str | None
    is_one_of_several: bool
    follows_another: bool


def _parts_shown(text: str) -> str:
    return UNKNOWN.sub("hwpart", text)


class Executor:
    def __init__(self, script: "Expansion", folding: Folding, split: Splitter) -> None:
        self._script = script
        self._folding = folding
        self._split = split

    def execute(
        self, run: Run, index: int, execution: Execution, *, is_statements_own: bool = True
    ) -> list[Piece]:
        """Fold SQL that runs at a statement, and read each form that it may have."""
        piece = run.frame.pieces[index]
        piece = piece if is_statements_own else replace(piece, assigns=())
        try:
            options = run.frame.fold(execution.expression, index)
        except (OverBudget, RecursionError):
            return [self._gap(run, piece, execution, "?", TOO_MUCH)]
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

    def _gap(self, run: Run, piece: Piece, execution: Execution, text: str, reason: str) -> Piece:
        text = _NAME.sub(lambda name: "?" if "hwpart" in name[0] else name[0], _parts_shown(text))
        text = f"{execution.insert} {text}".strip()
        return run.adopt(
            replace(piece, kind=PieceKind.DYNAMIC, text=text, reason=reason, runs=None)
        )

    def _read(self, text: str, form: _Form) -> list[Piece]:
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
        if not self._script.may_start(caller, len(inner)):
            return [self._gap(caller, piece, execution, "?", TOO_MUCH)]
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
            self._script.site(caller, piece),
            line=adopted.line,
            written=adopted.written,
            context=(*adopted.context, *execution.context),
            folded=Folded(lacks, doubt),
            is_optional=caller.site.is_optional or form.is_one_of_several,
        )
        outputs = {plain(name): plain(a.value) for name, a in given.items() if a.is_output}
        run = self._script.start(
            routine, list(self._own_pieces(inner, form, routine, outputs)), site
        )
        entry = self._script.enter(caller, form.index, run, {plain(n): a for n, a in given.items()})
        for name, unknown in bound.items():
            part = chr(FIRST_UNKNOWN + unknown.number)
            run.frame.arguments[plain(name)] = partial(list, [Option(part, {})])
            entry += self._bound(unknown, name, routine, caller, form.index)
        pieces = [
            *entry,
            *self._script.flattened(run),
            *self._script.leave(caller, form.index, run, outputs),
        ]
        filled = {name for each in pieces if each.fills is host for name in each.assigns}
        if lost := tuple(name for name in piece.assigns if plain(name) not in map(plain, filled)):
            pieces.append(
                self._gap(
                    caller, replace(piece, assigns=lost, is_silent=True), execution, "?", _NO_ROWS
                )
            )
        return pieces

    def _own_pieces(
        self, inner: list[Piece], form: _Form, routine: Routine, outputs: Mapping[str, str]
    ) -> Iterator[Piece]:
        """The statements of folded SQL, with its rows led to where the routine takes them."""
        piece, execution, host = form.piece, form.execution, form.run.frame
        takers = tuple(name for name in piece.assigns if plain(name) not in outputs.values())
        queries = [each for each in inner if gives_rows(each)]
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
                each = inserted(each, execution.insert)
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
        self, unknown: Unknown, name: str, routine: Routine, caller: Run, index: int
    ) -> list[Piece]:
        """Query an unknown value where it was put into the text, since its variable may change."""
        owner = self._script.runs.get(unknown.frame)
        if owner is None or not unknown.frame.pieces:
            return []
        at = unknown.frame.pieces[min(unknown.index, len(unknown.frame.pieces) - 1)]
        query = owner.adopt(replace(passing_query(at, unknown.value, name, routine), guards=()))
        if owner is caller and unknown.index == index:
            return [query]
        unknown.frame.before.setdefault(unknown.index, []).append(query)
        return []
