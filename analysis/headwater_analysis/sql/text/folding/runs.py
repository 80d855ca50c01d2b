"""One run of a routine or a string, and the pieces that join it to its caller."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from headwater_analysis.sql.text.folding.calls import (
    Call,
    Defined,
)
from headwater_analysis.sql.text.folding.frame import Frame, plain
from headwater_analysis.sql.text.piece import (
    RETURNED,
    Folded,
    Piece,
    PieceKind,
    Routine,
)

_DEEPEST_LOOP = 3
IS_CONSTANT = re.compile(r"(?i)N?'(?:[^']|'')*+'|[\d.]+|NULL|TRUE|FALSE|DEFAULT")
_IS_VARIABLE = re.compile(r"[@:]?[^\W\d][\w$#]*+")
_GIVES_ROWS = re.compile(r"(?i)[\s(]*+(?:SELECT|WITH|VALUES|TABLE)\b|.*\bRETURNING\b", re.DOTALL)
_RETURNS_ROWS = re.compile(r"(?i)RETURN\s+(?:QUERY|NEXT|TABLE)\b")
_INTO = re.compile(r"(?i)\bINTO\b")


@dataclass(frozen=True, slots=True)
class Site:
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
class Run:
    frame: Frame
    site: Site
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


def flat(slots: Iterable[list[Piece]]) -> Iterator[Piece]:
    return (piece for slot in slots for piece in slot)


def passing_query(at: Piece, value: str, variable: str, owner: Routine) -> Piece:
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


def gives_rows(piece: Piece) -> bool:
    is_query = piece.kind is PieceKind.STATEMENT and _GIVES_ROWS.match(piece.text) is not None
    makes_table = piece.text[:6].upper() == "SELECT" and _INTO.search(piece.text) is not None
    return is_query and not piece.assigns and not makes_table


def inserted(piece: Piece, insert: str) -> Piece:
    """Lead a statement's rows into the table of T-SQL's INSERT ... EXEC."""
    if piece.runs and not piece.runs.insert and not piece.assigns:
        return replace(piece, runs=piece.runs._replace(insert=insert))
    return replace(piece, text=f"{insert} {piece.text}") if gives_rows(piece) else piece


def result_of(frame: Frame) -> str:
    return f"{frame.sigil}hw_result"


def as_result(piece: Piece, variable: str) -> Piece:
    """Make a RETURN fill a variable, as one of the ways in which its function may end."""
    if piece.assigns != (RETURNED,):
        return piece
    return replace(
        piece, kind=PieceKind.STATEMENT, assigns=(variable,), conditional=True, is_silent=True
    )


def outputs_of(callee: Defined, call: Call) -> dict[str, str]:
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
        and not IS_CONSTANT.fullmatch(argument.value)
    }


def may_pass_data(call: Call) -> bool:
    return not all(IS_CONSTANT.fullmatch(argument.value) for argument in call.arguments)
