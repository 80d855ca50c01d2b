"""A routine's variables, and the pieces that it has given so far."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from headwater_analysis.sql.text.commands import Output
from headwater_analysis.sql.text.flow import Arm, Fork, ForkKind
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens
from headwater_analysis.sql.text.piece import DYNAMIC_REASON, Execution, Piece, PieceKind
from headwater_analysis.sql.text.routines.identifiers import as_execution
from headwater_analysis.sql.text.routines.source import ScriptText
from headwater_analysis.sql.text.syntax import Language
from headwater_analysis.sql.text.tokens import bare_name, closing, key_at

_NAMES = re.compile(r"[@:$]?\w[\w$#]*+")
_WHOLE_RECORD = re.compile(r"\b(\w++)\.\*")
_READS_A_TABLE = re.compile(r"(?is)\(*\s*(?:(?:SELECT|WITH)\b.*?\bFROM\b(?!\s+dual\b)|TABLE\b)")
_STORES = re.compile(r"(?i)'[^']*'|\b(INTO|UPDATE\s+\S+\s+SET|DELETE\s+FROM)\b")
_TO_A_PROGRAM = "The rows go to a program, and where that puts them is not known."
_CURSOR_ATTRIBUTES = ("ROWCOUNT", "FOUND", "NOTFOUND", "ISOPEN")
_TRIGGER_ROWS = ("NEW", "OLD")
#: A loop inside more than so many is read as a part of the one around it.
_DEEPEST_LOOP = 3


def _is_shown(sql: str) -> bool:
    """Whether a client would print rows of a table for this statement."""
    return _READS_A_TABLE.match(sql) is not None and not any(_STORES.findall(sql))


def _cursor_attribute(tokens: Tokens, index: int) -> str:
    """Spell `c%ROWCOUNT` and the like as NULL, token by token. Empty for any other token."""
    for offset, spelling in enumerate(("NULL", " ", " ")):
        if index >= offset and key_at(tokens, index - offset + 1) == "%":
            return spelling if key_at(tokens, index - offset + 2) in _CURSOR_ATTRIBUTES else ""
    return ""


@dataclass(slots=True)
class Branch:
    """An IF, a CASE or a handler."""

    #: The number of drafts at its end.
    end: int = sys.maxsize


@dataclass(slots=True)
class Loop:
    number: int
    #: The conditions under which a round has been cut short so far.
    exits: dict[str, None] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Cursor:
    query: str
    parameters: tuple[str, ...] = ()
    kind: PieceKind = PieceKind.STATEMENT
    reason: str | None = None
    #: The statement that declares or opens it.
    written: str = ""
    runs: Execution | None = None


@dataclass(slots=True)
class DraftPiece:
    """A piece whose routine has not yet declared all of its variables."""

    piece: Piece
    scope: "Scope | None" = None
    branch: Branch | None = None
    #: The variables that it mentions.
    reads: tuple[str, ...] = ()
    #: It only marks variables as unknown, which matters only if something reads them later.
    is_warning: bool = False
    #: It is a condition on variables alone, which matters only if they may hold a table's values.
    tests_variables: bool = False


@dataclass(eq=False)
class Scope:
    source: ScriptText
    language: Language
    #: Shared by all scopes of a script, so that pieces stay in order.
    drafts: list[DraftPiece]
    name: str = ""
    line: int = 0
    trigger_table: str | None = None
    #: The package or routine that it is declared in.
    parent: "Scope | None" = None
    variables: set[str] = field(default_factory=set)
    parameters: tuple[str, ...] = ()
    cursors: dict[str, Cursor] = field(default_factory=dict)
    #: A trigger's own names for its rows, in upper case, and the standard ones.
    renames: dict[str, str] = field(default_factory=dict)
    outputs: set[str] = field(default_factory=set)
    results: set[str] = field(default_factory=set)
    defaults: dict[str, str] = field(default_factory=dict)
    #: MySQL's prepared statements that no EXECUTE has run yet.
    prepared: dict[str, DraftPiece] = field(default_factory=dict)
    #: The variables that the caller or a statement has given a value.
    filled: set[str] = field(default_factory=set)
    #: The records that have been filled field by field.
    pieced: set[str] = field(default_factory=set)
    branch: Branch | None = None
    arm: Arm | None = None
    labels: int = 0
    #: For each RETURN with a value: whether that and the way to it are constant.
    returns: list[bool] = field(default_factory=list)
    #: Where the client sends the rows of the script's own queries.
    output: Output | None = None
    #: The conditions of the open IFs and WHILEs.
    guards: tuple[str, ...] = ()
    #: The conditions under which the routine may have ended by now.
    exits: dict[str, None] = field(default_factory=dict)
    loops: tuple[Loop, ...] = ()
    #: Whether a block is open at the script's own level.
    in_block: bool = False
    _last_read: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.line:
            # So that a routine is known even if none of its statements moves data.
            self.drafts.append(DraftPiece(Piece(PieceKind.TEXT, "?", self.line), self))

    def enter(self, kind: ForkKind = ForkKind.TEST, condition: Tokens = ()) -> None:
        """Go into a new fork, until the caller restores `arm`."""
        self.arm = Arm(Fork(kind, self.render(condition, expression=True)), self.arm)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def spelled(self, token: Token) -> str:
        """Spell a variable's name as statements do."""
        name = bare_name(token)
        return f":{name}" if self.language is Language.SNOWFLAKE else name

    def declare(self, token: Token) -> str:
        name = self.spelled(token)
        self.variables.add(name)
        return name

    def owner(self, name: str) -> "Scope | None":
        return next((scope for scope in self.outwards() if name in scope.variables), None)

    def knows(self, name: str) -> bool:
        return self.owner(name) is not None

    def cursor(self, name: str) -> Cursor | None:
        return next((s.cursors[name] for s in self.outwards() if name in s.cursors), None)

    def add(
        self,
        text: str,
        position: int,
        *,
        kind: PieceKind = PieceKind.STATEMENT,
        reason: str | None = None,
        assigns: Iterable[str] = (),
        partly: bool = False,
        written: str = "",
        runs: Execution | None = None,
    ) -> None:
        assigned = tuple(assigns)
        if self.pieced:
            whole = self.pieced.intersection(_WHOLE_RECORD.findall(text.lower()))
            self.lose_track(sorted(whole), position, "A record is filled field by field.")
        for name in assigned:
            root = name.partition(".")[0]
            if not self.knows(root) and not (self.trigger_table and root.upper() in _TRIGGER_ROWS):
                self.variables.add(root)
            self.filled.add(name)
            if root != name and root.upper() not in _TRIGGER_ROWS:
                self.pieced.add(root)
        read: tuple[str, ...] = ()
        if self.variables or self.parent:
            read = tuple(filter(self.knows, dict.fromkeys(_NAMES.findall(text.lower()))))
        self._last_read.update(dict.fromkeys(read, len(self.drafts)))
        guards = self.all_guards()
        if self.output and kind is PieceKind.STATEMENT and not assigned and _is_shown(text):
            text, kind, reason = self.sent_to(self.output, text)
        is_plain = kind is PieceKind.STATEMENT and self.language is Language.SNOWFLAKE
        if is_plain and (named := as_execution(text, self.source.syntax, self.knows)):
            kind, reason, runs = PieceKind.DYNAMIC, DYNAMIC_REASON, named
        piece = Piece(
            kind,
            text,
            self.source.line_at(position),
            reason=reason,
            assigns=assigned,
            conditional=partly,
            written=written or self.source.statement or text,
            guards=guards,
            loops=tuple(loop.number for loop in self.loops),
            arm=self.arm,
            labels=self.labels,
            fills_element=partly,
            runs=runs,
        )
        belongs = self.line or self.in_block or assigned or read or guards
        self.drafts.append(DraftPiece(piece, self if belongs else None, self.branch, read))

    def sent_to(self, output: Output, query: str) -> tuple[str, PieceKind, str | None]:
        """Write a query as the export to where the client sends its rows."""
        self.output = None if output.is_once else output
        if output.file is None:
            return query, PieceKind.DYNAMIC, _TO_A_PROGRAM
        # The line break ends any comment that the query ends with.
        return f"COPY ({query}\n) TO {output.file}", PieceKind.CLIENT_COPY, None

    def all_guards(self) -> tuple[str, ...]:
        exits = (name for loop in self.loops for name in loop.exits)
        return tuple(dict.fromkeys((*self.exits, *exits, *self.guards)))

    def open_loop(self) -> None:
        if len(self.loops) < _DEEPEST_LOOP:
            self.loops += (Loop(len(self.drafts)),)

    def without_subscripts(self, tokens: Tokens) -> Tokens:
        """Drop the subscript of PL/SQL's `v(i)`, so that an element counts as its collection."""
        if self.language is not Language.PLSQL or not (self.variables or self.parent):
            return tokens
        kept: list[Token] = []
        index = 0
        while index < len(tokens):
            token = tokens[index]
            kept.append(token)
            is_free = key_at(tokens, index - 1) not in (".", "INTO")
            index += 1
            while is_free and key_at(tokens, index) == "(" and self.knows(token.key.lower()):
                index = closing(tokens, index) + 1
        return kept

    def lose_track(self, names: Iterable[str], position: int, reason: str) -> None:
        if names := tuple(names):
            self.add("?", position, kind=PieceKind.DYNAMIC, reason=reason, assigns=names)
            self.drafts[-1].is_warning = True

    def is_read_from(self, name: str, draft: int) -> bool:
        """Whether that draft or a later one may read the variable."""
        root = name.partition(".")[0]
        if root.upper() in _TRIGGER_ROWS or root in self.outputs:
            return True
        return self._last_read.get(root, -1) >= draft

    def render(self, tokens: Tokens, *, expression: bool = False) -> str:
        """Write tokens as SQL in their old layout. Comments and dropped tokens leave a space."""
        text, tokens = self.source.text, self.without_subscripts(tokens)
        parts: list[str] = []
        # Snowflake writes a variable without its colon in expressions, but not in their queries.
        add_colons = expression and self.language is Language.SNOWFLAKE
        for index, token in enumerate(tokens):
            before = key_at(tokens, index - 1)
            if index:
                gap = text[tokens[index - 1].end : token.start]
                parts.append(gap if gap.isspace() or not gap else "\n" if "\n" in gap else " ")
            add_colons = add_colons and token.key != "SELECT"
            if token.key == ":" and self.language is Language.PLSQL and self.line:
                following = key_at(tokens, index + 1)
                if following in _TRIGGER_ROWS or following in self.renames:
                    continue
            if self.language is Language.PLSQL and (about := _cursor_attribute(tokens, index)):
                parts.append(about.strip())
            elif before != "." and token.key in self.renames:
                parts.append(self.renames[token.key])
            elif add_colons and token.kind is Kind.WORD and before not in (".", ":", "::"):
                name = self.spelled(token)
                is_variable = self.knows(name) and key_at(tokens, index + 1) != "("
                parts.append(f":{token.text}" if is_variable else token.text)
            else:
                parts.append(token.text)
        return "".join(parts).strip()
