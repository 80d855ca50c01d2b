"""The calls in a statement, and the routines that they may mean."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from headwater_analysis.sql.called_names import is_built_in
from headwater_analysis.sql.text.folding.expressions import written
from headwater_analysis.sql.text.folding.frame import Folding, Frame, plain
from headwater_analysis.sql.text.lexer import Tokens
from headwater_analysis.sql.text.piece import Argument, Piece, PieceKind, Routine, name_parts
from headwater_analysis.sql.text.tokens import (
    NAME_KINDS,
    arguments,
    bare_name,
    closing,
    comma_separated,
    find,
    key_at,
    name_end,
    token_at,
    words,
)

#: Gives the pieces of each other script that defines a routine of this bare, lower-case name.
Library = Callable[[str], Iterable[Sequence[Piece]]]

SETS_CONTEXT = re.compile(
    r"(?i)USE\s|SET\s+(?:SESSION\s+|LOCAL\s+)?(?:search_path|SCHEMA)\b"
    r"|ALTER\s+SESSION\s+SET\s+CURRENT_SCHEMA\b"
)
_RUNS = re.compile(r"(?i)(?:CALL|EXEC|EXECUTE(?!\s+(?:TASK|ALERT)\s+[a-z\"]))\s")
_MAY_CALL = re.compile(r"(?i)[\s(]*+(?:SELECT|WITH|INSERT|UPDATE|DELETE|MERGE)\b")
#: For text that is read backwards, since a pattern that starts at the bracket is far quicker.
_BEFORE_BRACKET = re.compile(r"""\(\s*+["`\]]?([\w$]++)""")
_NOT_A_CALL = words("INTO INSERT AS WITH")


class Call(NamedTuple):
    #: In lower case, and without quotes.
    name: tuple[str, ...]
    arguments: tuple[Argument, ...]
    #: It is a statement of its own, and no part of an expression.
    stands_alone: bool = False
    #: The FROM of the query that it stands in.
    source: str = ""
    #: The variable that takes its result, if the statement does nothing else.
    fills: str | None = None


def argument_of(tokens: Tokens) -> Argument:
    """Read `value`, `name => value` or `@name = value`, which OUTPUT may follow."""
    is_output = len(tokens) > 1 and tokens[-1].key in ("OUT", "OUTPUT")
    tokens = tokens[:-1] if is_output else tokens
    sign = key_at(tokens, 1)
    if sign in ("=>", ":=") or (sign == "=" and tokens[0].key.startswith("@")):
        return Argument(bare_name(tokens[0]), written(tokens[2:]), is_output)
    return Argument(None, written(tokens), is_output)


def call_at(tokens: Tokens, start: int) -> Call:
    """Read the call whose name starts here. A procedure's needs no brackets."""
    end = name_end(tokens, start)
    name = tuple(part for token in tokens[start:end:2] for part in name_parts(token.text))
    bracketed = key_at(tokens, end) == "(" and (
        start != 1 or closing(tokens, end) == len(tokens) - 1
    )
    given = arguments(tokens, end) if bracketed else comma_separated(tokens[end:])
    return Call(name, tuple(map(argument_of, given)))


def calls_in(piece: Piece, folding: Folding, is_wanted: Callable[[str], bool]) -> list[Call]:
    """List the procedure that a statement runs, or else its calls of the wanted functions."""
    text = piece.runs.expression if piece.runs and piece.runs.is_call else piece.text
    if piece.kind is not PieceKind.STATEMENT and text is piece.text:
        return []
    if _RUNS.match(text):
        call = call_at(folding.tokens(text), 1)
        return [call._replace(stands_alone=True)] if call.name else []
    if not _MAY_CALL.match(text):
        return []
    wanted = set(
        filter(is_wanted, {name[::-1].lower() for name in _BEFORE_BRACKET.findall(text[::-1])})
    )
    if not wanted:
        return []
    tokens = folding.tokens(text)
    calls = list(_function_calls(tokens, wanted))
    opener = name_end(tokens, 1)
    is_alone = key_at(tokens, opener) == "(" and closing(tokens, opener) == len(tokens) - 1
    if len(calls) == len(piece.assigns) == 1 and is_alone and not piece.fills:
        is_outermost = bare_name(tokens[opener - 1]) == calls[0].name[-1]
        if is_outermost and "." not in piece.assigns[0]:
            return [calls[0]._replace(fills=plain(piece.assigns[0]))]
    return calls


def _function_calls(tokens: Tokens, wanted: set[str]) -> Iterator[Call]:
    clause = find(tokens, ("FROM",))
    for index, token in enumerate(tokens):
        if token.kind in NAME_KINDS and key_at(tokens, index + 1) == "(":
            start = index
            while (
                key_at(tokens, start - 1) == "." and token_at(tokens, start - 2).kind in NAME_KINDS
            ):
                start -= 2
            if bare_name(token) in wanted and key_at(tokens, start - 1) not in _NOT_A_CALL:
                call = call_at(tokens[start : closing(tokens, index + 1) + 1], 0)
                is_first = start == clause + 1
                yield call._replace(source="" if is_first else written(tokens[clause:]))


@dataclass(eq=False)
class Defined:
    """A routine whose statements are known."""

    routine: Routine
    pieces: list[Piece] = field(default_factory=list)
    #: The routine or package that it is declared in.
    outer: "Defined | None" = None
    #: The USE statements before it.
    context: tuple[str, ...] = ()
    #: Its run with no arguments given, and the pieces of that once it has ended.
    frame: Frame | None = None
    expanded: list[list[Piece]] | None = None
    #: The places of the dynamic SQL that some call has run.
    ran: set[int] = field(default_factory=set)
    #: Some call of it was not read by itself.
    is_missed: bool = False
    is_copied: bool = False

    def matched(self, call: Call) -> dict[str, Argument] | None:
        """Give each parameter its argument, or return None if the call does not fit."""
        names = [plain(name) for name in self.routine.parameters]
        if not call.stands_alone:
            names = [name for name in names if name not in self.routine.results]
        if len(call.arguments) > len(names):
            return None
        given = {each.name or name: each for name, each in zip(names, call.arguments, strict=False)}
        return given if given.keys() <= set(names) else None

    def is_satisfied_by(self, call: Call) -> bool:
        """Whether the call fits, and leaves out only parameters that it may."""
        given, routine = self.matched(call), self.routine
        optional = {*(plain(name) for name, _ in routine.defaults), *routine.results}
        return given is not None and set(map(plain, routine.parameters)) <= {*given, *optional}


def defined_in(pieces: Iterable[Piece]) -> dict[int, Defined]:
    """Gather a script's pieces by their routine's number. The script's own have the number 0."""
    found = {0: Defined(Routine("", 0))}
    context: tuple[str, ...] = ()
    for piece in pieces:
        routine = piece.routine or found[0].routine
        if routine.number not in found:
            outer = found.get(routine.outer) if routine.outer else None
            found[routine.number] = Defined(routine, outer=outer, context=context)
        elif not routine.number:
            found[0].routine = routine
            if SETS_CONTEXT.match(piece.text):
                context = (*context[-1:], piece.text)
        found[routine.number].pieces.append(piece)
    return found


class KnownRoutines:
    """The routines of a script, and behind them those of other scripts."""

    def __init__(self, own: Iterable[Defined], library: Library | None, folding: Folding) -> None:
        self._library = library
        self._folding = folding
        self._own: dict[str, list[Defined]] = {}
        self._others: dict[str, list[Defined]] = {}
        self._scripts: dict[int, tuple[Sequence[Piece], list[Defined]]] = {}
        for each in filter(_is_callable, own):
            self._own.setdefault(name_parts(each.routine.name)[-1], []).append(each)

    @property
    def is_exhaustive(self) -> bool:
        """Whether the other scripts are known too, so that an unknown routine is a gap."""
        return self._library is not None

    def has(self, name: str) -> bool:
        return name in self._own or (not is_built_in(name) and bool(self._borrowed(name)))

    def called(self, call: Call, caller: Routine) -> list[Defined]:
        """List the routines of the call's name: the script's own, or else other scripts'."""
        named = [d for d in self._own.get(call.name[-1], ()) if d.routine.answers_to(call.name)]
        named = named or [
            d for d in self._borrowed(call.name[-1]) if d.routine.answers_to(call.name)
        ]
        beside = [*name_parts(caller.name)[:-1], *call.name]
        return [each for each in named if name_parts(each.routine.name) == beside] or named

    def _borrowed(self, name: str) -> list[Defined]:
        if name not in self._others:
            scripts = self._library(name) if self._library else ()
            found = (each for pieces in scripts for each in self._routines_of(pieces))
            alike = {
                (each.routine.name.lower(), *(piece.text for piece in each.pieces)): each
                for each in found
                if name_parts(each.routine.name)[-1] == name
            }
            self._others[name] = list(alike.values())
        return self._others[name]

    def _routines_of(self, pieces: Sequence[Piece]) -> list[Defined]:
        if id(pieces) not in self._scripts:
            found = list(defined_in(pieces).values())
            for each in found:
                each.routine = replace(
                    each.routine, number=next(self._folding.numbers), is_borrowed=True
                )
            self._scripts[id(pieces)] = pieces, list(filter(_is_callable, found))
        return self._scripts[id(pieces)][1]


def _is_callable(defined: Defined) -> bool:
    return bool(defined.routine.name) and not defined.routine.trigger_table
