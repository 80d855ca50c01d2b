"""The control flow of every procedural language that ends its statements with semicolons.

Each stretch up to a semicolon is some control flow, then at most one statement. So a stack of the
open blocks is all the state there is, and nesting costs no recursion.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from headwater_analysis.sql.text.flow import Arm, Fork, ForkKind
from headwater_analysis.sql.text.lexer import Kind, Tokens
from headwater_analysis.sql.text.piece import NOT_SQL, PieceKind
from headwater_analysis.sql.text.routines import conditions, variables
from headwater_analysis.sql.text.routines.scope import Branch, Loop, Scope
from headwater_analysis.sql.text.routines.statements import read_statement
from headwater_analysis.sql.text.syntax import Language
from headwater_analysis.sql.text.tokens import (
    arguments,
    bare_name,
    find,
    key_at,
    past,
    token_at,
    top_level,
    words,
)

_TRANSACTION = words(
    "TRANSACTION TRAN WORK NAME ISOLATION READ DEFERRED IMMEDIATE EXCLUSIVE DISTRIBUTED"
)
_LABELLED = words("BEGIN LOOP WHILE REPEAT FOR")
_CONDITION_WORDS = words("SQLSTATE VALUE NOT")
_DML = words("INSERT UPDATE DELETE MERGE EXECUTE")
_MOST_NESTED_ROUTINES = 16


def opens_block(tokens: Tokens) -> bool:
    """Whether this BEGIN opens a block rather than a transaction."""
    return len(tokens) > 1 and (tokens[1].key not in _TRANSACTION or key_at(tokens, 2) == ":=")


def has_label(tokens: Tokens, index: int = 0) -> bool:
    return key_at(tokens, index + 1) == ":" and key_at(tokens, index + 2) in _LABELLED


def is_external(tokens: Tokens, body: int) -> bool:
    """Whether a PL/SQL body only names code in another language."""
    first, second = key_at(tokens, body), key_at(tokens, body + 1)
    return first in ("LANGUAGE", "EXTERNAL") and second in ("JAVA", "C", "NAME", "LIBRARY")


@dataclass(slots=True)
class _Frame:
    #: What was current before it opened.
    scope: Scope
    branch: Branch | None
    guards: tuple[str, ...]
    loops: tuple[Loop, ...]
    arm: Arm | None
    #: Its own arm: the block's, or that of the last IF, ELSIF or WHEN.
    own: Arm | None = None
    declares: bool = False
    #: For Oracle's WITH FUNCTION: the statement's text before it, and where that starts.
    head: tuple[str, int] | None = None
    #: The names that it declares, and for each that hides an outer variable, where that is kept.
    declared: set[str] = field(default_factory=set)
    hidden: dict[str, tuple[str, int]] = field(default_factory=dict)


class BlockReader:
    def __init__(self, scope: Scope, other: Callable[[Scope, Tokens], bool]) -> None:
        """`other` is offered each statement first, and tells whether it took it."""
        self.scope = scope
        self._other = other
        self._frames: list[_Frame] = []
        #: How many of the open blocks declare each name.
        self._declared = Counter[tuple[Scope, str]]()

    @property
    def is_open(self) -> bool:
        return bool(self._frames)

    def open_declarations(self) -> None:
        self._open()
        self._frames[-1].declares = True

    def open_inline_functions(self, tokens: Tokens, index: int) -> None:
        """Read Oracle's `WITH FUNCTION ...` at `index`, then the rest of the statement."""
        self.open_declarations()
        self._frames[-1].head = self.scope.render(tokens[:index]), tokens[0].start
        self.feed(tokens[index + 1 :])

    def close_all(self) -> None:
        while self._frames:
            self._close()

    def feed(self, tokens: Tokens) -> None:
        index = 0
        while index < len(tokens):
            key = tokens[index].key
            if key == "<<" or (key == "#" and not self._frames):
                index += 3  # <<label>>, or an option such as #variable_conflict use_column
                self.scope.labels += self.scope.source.has_goto
            elif key in ("$IF", "$ELSIF"):  # Oracle's conditional compilation
                index = find(tokens, ("$THEN",), index) + 1
                # As with a GOTO, any of what stands before may be what has run.
                self.scope.labels += 1
            elif key in ("$ELSE", "$END"):
                self.scope.labels += 1
                index += 1
            elif has_label(tokens, index):
                index += 2
            elif self._declaring() and key not in ("BEGIN", "END", "DECLARE"):
                self.scope.source.quote(tokens[index:])
                index = self._declaration(tokens, index)
            elif (step := _STEPS.get(key)) and key_at(tokens, index + 1) != ":=":
                if key == "DECLARE":
                    self.scope.source.quote(tokens[index:])
                index = step(self, tokens, index)
            else:
                self.plain_statement(tokens[index:])
                return

    def plain_statement(self, tokens: Tokens) -> None:
        self.scope.source.quote(tokens)
        if not self._other(self.scope, tokens):
            read_statement(self.scope, tokens)
            conditions.note_exit(self.scope, tokens)

    def _declaring(self) -> bool:
        return bool(self._frames) and self._frames[-1].declares

    def _open(self, *, branches: bool = False, repeats: bool = False) -> None:
        scope = self.scope
        self._frames.append(_Frame(scope, scope.branch, scope.guards, scope.loops, scope.arm))
        if branches:
            scope.branch = Branch()
        if repeats:
            scope.open_loop()

    def _close(self) -> None:
        if self._frames:
            frame = self._frames.pop()
            self._declared.subtract((self.scope, name) for name in frame.declared)
            if (branch := self.scope.branch) and branch is not frame.branch:
                branch.end = len(self.scope.drafts)
            self.scope = frame.scope
            self.scope.branch = frame.branch
            self.scope.guards, self.scope.loops = frame.guards, frame.loops
            self.scope.arm = frame.arm
            for name, (kept, position) in frame.hidden.items():
                self.scope.add(f"SELECT {kept}", position, assigns=[name])

    def _variable(self, tokens: Tokens) -> None:
        """Declare a variable. One of its name in an outer block has its value again afterwards."""
        scope, name = self.scope, self.scope.spelled(token_at(tokens, 0))
        is_plain = "CURSOR" not in (t.key for t in tokens[:4]) and scope.knows(name)
        if self._frames and name not in (frame := self._frames[-1]).declared:
            is_outer = self._declared[scope, name] > 0 or name in scope.parameters
            if is_plain and is_outer and frame.scope is scope:
                kept = f"{name}_outside_block_{len(self._frames)}"
                scope.add(f"SELECT {name}", tokens[0].start, assigns=[kept])
                frame.hidden[name] = kept, tokens[0].start
            frame.declared.add(name)
            self._declared[scope, name] += 1
        variables.declare(scope, tokens)

    def _begin(self, tokens: Tokens, index: int) -> int:
        if self._declaring():
            self._frames[-1].declares = False
        elif opens_block(tokens[index : index + 3]):
            self._open()
        else:
            return len(tokens)
        self.scope.enter(ForkKind.BLOCK)
        self._frames[-1].own = self.scope.arm
        return past(tokens, past(tokens, index + 1, "NOT"), "ATOMIC")

    def _end(self, tokens: Tokens, index: int) -> int:
        self._close()
        return len(tokens)

    def _declare(self, tokens: Tokens, index: int) -> int:
        if self.scope.language is not Language.PSM:
            if not self._declaring():
                self.open_declarations()
            return index + 1
        index += 1
        if key_at(tokens, index + 1) == "HANDLER":
            return self._handler(tokens, index + 3)
        while key_at(tokens, index) in ("OR", "REPLACE", "VAR", "VARIABLE"):
            if self.scope.source.syntax.name != "spark":
                break
            index += 1
        if key_at(tokens, index + 1) != "CONDITION":
            self._variable(tokens[index:])
        return len(tokens)

    def _handler(self, tokens: Tokens, index: int) -> int:
        """Skips the conditions after HANDLER FOR; a statement or a block follows."""
        while True:
            while key_at(tokens, index) in _CONDITION_WORDS:
                index += 1
            if key_at(tokens, index + 1) != ",":
                return index + 1
            index += 2

    def _declaration(self, tokens: Tokens, index: int) -> int:
        head, source = self._frames[-1].head, self.scope.source
        if head is not None and tokens[index].key not in ("PROCEDURE", "FUNCTION"):
            self._close()
            more_ctes = "" if tokens[index].key in ("SELECT", "(") else "WITH"
            text = " ".join(filter(None, (head[0], more_ctes, self.scope.render(tokens[index:]))))
            self.scope.add(text, head[1], written=source.text[head[1] : tokens[-1].end])
            return len(tokens)
        if self.scope.language is Language.PLSQL:
            index = past(tokens, index, "MEMBER", "STATIC", "CONSTRUCTOR")
            key = key_at(tokens, index)
            if key in ("PROCEDURE", "FUNCTION"):
                return self._subprogram(tokens, index)
            if key in ("BEFORE", "AFTER", "INSTEAD"):  # a section of a compound trigger
                self.open_declarations()
                return find(tokens, ("IS",), index) + 1
        self._variable(tokens[index:])
        return len(tokens)

    def _subprogram(self, tokens: Tokens, index: int) -> int:
        outer = self.scope
        body = find(tokens, ("IS", "AS"), index) + 1
        if body > len(tokens):
            return body
        name = ".".join(filter(None, (outer.name, token_at(tokens, index + 1).text)))
        if is_external(tokens, body):
            outer.add("?", tokens[index].start, kind=PieceKind.DYNAMIC, reason=NOT_SQL)
            return len(tokens)
        self.open_declarations()
        if sum(1 for _ in outer.outwards()) < _MOST_NESTED_ROUTINES:
            line = outer.source.line_at(tokens[index].start)
            self.scope = Scope(
                outer.source, outer.language, outer.drafts, name, line, outer.trigger_table, outer
            )
        if key_at(tokens, index + 2) == "(":
            given = arguments(tokens, index + 2)
            self.scope.parameters = variables.declare_parameters(self.scope, given)
        return body

    def _exception(self, tokens: Tokens, index: int) -> int:
        if self._frames and self.scope.branch is self._frames[-1].branch:
            self.scope.branch = Branch()
        if self._frames and (block := self._frames[-1].own):
            block.fork.may_stop = True
            # It stands where the first WHEN takes the other side of it.
            self._frames[-1].own = Arm(Fork(ForkKind.HANDLER), self._frames[-1].arm)
        return index + 1

    def _if(self, tokens: Tokens, index: int) -> int:
        self._open(branches=True)
        return self._arm(tokens, index)

    def _arm(self, tokens: Tokens, index: int) -> int:
        body = self._after(tokens, index + 1, "THEN")
        self._condition(tokens, index, body)
        self._else(tokens, index)
        is_if = tokens[index].key not in ("CASE", "WHEN")
        self.scope.enter(condition=tokens[index + 1 : body - 1] if is_if else ())
        if self._frames:
            self._frames[-1].own = self.scope.arm
        return body

    def _condition(self, tokens: Tokens, index: int, body: int) -> int:
        if body <= len(tokens):
            self.scope.source.quote(tokens[index:body])
            conditions.guard(self.scope, tokens[index + 1 : body - 1])
        return body

    def _else(self, tokens: Tokens, index: int) -> int:
        if self._frames and (last := self._frames[-1].own):
            self.scope.arm = last.other()
        return index + 1

    def _loop(self, tokens: Tokens, index: int) -> int:
        self._open(repeats=True)
        self.scope.enter(ForkKind.LOOP)
        return index + 1

    def _while(self, tokens: Tokens, index: int) -> int:
        self._loop(tokens, index)
        return self._condition(tokens, index, self._after(tokens, index + 1, "LOOP", "DO"))

    def _until(self, tokens: Tokens, index: int) -> int:
        end = find(tokens, ("END",), index)
        scope, known = self.scope, len(self.scope.guards)
        self._condition(tokens, index, end + 1)
        if scope.loops and len(scope.guards) > known:
            # It decides whether the statements before it run again.
            conditions.guard_loop(scope, scope.guards[-1])
        return end

    def _forall(self, tokens: Tokens, index: int) -> int:
        self.scope.declare(token_at(tokens, index + 1))
        return find(tokens, _DML, index)

    def _for(self, tokens: Tokens, index: int) -> int:
        self._open(repeats=True)
        body = self._loop_variables(tokens, index)
        self.scope.enter(ForkKind.LOOP)
        return body

    def _loop_variables(self, tokens: Tokens, index: int) -> int:
        scope = self.scope
        body = self._after(tokens, index + 1, "LOOP", "DO")
        scope.source.quote(tokens[index:body])
        sign = next(
            (i for i in top_level(tokens, index) if i >= body or tokens[i].key in ("IN", "AS")),
            body,
        )
        names, _ = variables.targets_at(scope, tokens, index + 1)
        rows = tokens[sign + 1 : body - 1]
        if not names or not rows:
            return body
        if key_at(rows, 0) == "ARRAY":
            variables.assign(scope, names, rows[1:])
        elif any(rows[i].key in ("..", "TO") for i in top_level(rows)) and rows[0].key != "SELECT":
            scope.add("?", rows[0].start, kind=PieceKind.TEXT, assigns=names)
        elif variables.is_query(rows) or rows[0].key == "EXECUTE":
            variables.read_cursor(scope, variables.cursor_over(scope, rows), names, rows[0].start)
        elif rows[0].key in _DML:
            scope.add(scope.render(rows), rows[0].start, assigns=names)
        else:
            variables.pass_arguments(scope, rows)
            cursor = scope.cursor(scope.spelled(rows[0]))
            is_result_set = rows[0].kind is Kind.WORD and scope.knows(f":{bare_name(rows[0])}")
            if cursor is None and is_result_set:
                cursor = variables.cursor_over(scope, rows)
            variables.read_cursor(scope, cursor, names, rows[0].start)
        return body

    def _after(self, tokens: Tokens, index: int, *keys: str) -> int:
        found = find(tokens, keys, index)
        if found == len(tokens):
            # Without its THEN or LOOP, the condition has swallowed a statement.
            reason = f"A condition has no {keys[0]} after it."
            text = self.scope.render(tokens[index:]) or "?"
            self.scope.add(text, tokens[index - 1].start, kind=PieceKind.BROKEN, reason=reason)
        return found + 1


_STEPS: dict[str, Callable[[BlockReader, Tokens, int], int]] = {
    "BEGIN": BlockReader._begin,
    "CASE": BlockReader._if,
    "DECLARE": BlockReader._declare,
    "ELSE": BlockReader._else,
    "ELSEIF": BlockReader._arm,
    "ELSIF": BlockReader._arm,
    "END": BlockReader._end,
    "EXCEPTION": BlockReader._exception,
    "FOR": BlockReader._for,
    "FORALL": BlockReader._forall,
    "FOREACH": BlockReader._for,
    "IF": BlockReader._if,
    "LOOP": BlockReader._loop,
    "REPEAT": BlockReader._loop,
    "UNTIL": BlockReader._until,
    "WHEN": BlockReader._arm,
    "WHILE": BlockReader._while,
}
