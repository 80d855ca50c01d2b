"""T-SQL's batches and routines, as plain SQL."""

import re
from collections.abc import Callable
from typing import NamedTuple

from headwater_analysis.sql.text.flow import Arm, Fork, ForkKind
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens
from headwater_analysis.sql.text.piece import NOT_SQL, Argument, Execution, PieceKind
from headwater_analysis.sql.text.routines import conditions, variables
from headwater_analysis.sql.text.routines.dynamic import add_execution
from headwater_analysis.sql.text.routines.header import read_header, routine_kind_at
from headwater_analysis.sql.text.routines.scope import Branch, Loop, Scope
from headwater_analysis.sql.text.routines.statements import (
    add_filled_by_call,
    inline_assignments,
    read_statement,
    without_current_of,
)
from headwater_analysis.sql.text.routines.tsql_cuts import cut
from headwater_analysis.sql.text.tokens import (
    bare_name,
    closing,
    comma_separated,
    find,
    key_at,
    name_end,
    past,
    token_at,
    top_level,
    words,
)

_MOVES_NOTHING = words(
    """BREAK CHECKPOINT CLOSE COMMIT CONTINUE DBCC DEALLOCATE GOTO OPEN PRINT RAISERROR RECONFIGURE
    REVERT ROLLBACK SAVE THROW WAITFOR"""
)
_NOT_A_BLOCK = words("TRAN TRANSACTION DISTRIBUTED DIALOG CONVERSATION")
_AFTER_COLUMNS = words("FROM WHERE ORDER GROUP UNION OPTION")
_AFTER_DEFAULT = words("OUT OUTPUT READONLY WITH AS FOR")
_ELSEWHERE = "It runs SQL on a linked server."
_DECLARED = re.compile(r"[',]\s*(@\w+)")
_OPERATORS = words("+ - * / % & | ^")


class _Place(NamedTuple):
    """Where in the control flow a statement stands."""

    branch: Branch | None = None
    guards: tuple[str, ...] = ()
    loops: tuple[Loop, ...] = ()
    arm: Arm | None = None


class BatchReader:
    def __init__(self, script: Scope) -> None:
        self.scope = self._script = script
        #: For each open BEGIN, the place to which its END goes back.
        self._blocks: list[_Place] = []
        #: The IF, ELSE or WHILE whose statement comes next.
        self._control = ""
        #: The place of the statement that the governor belongs to.
        self._outer = _Place()
        #: Where the last governed statement stood, for an ELSE.
        self._last = _Place()
        #: For each open BEGIN, and for where they stand: the IFs that an ELSE may belong to.
        self._ifs: list[list[Arm]] = [[]]

    @property
    def is_plain(self) -> bool:
        """Whether the next statement stands in no routine and under no control flow."""
        return self.scope is self._script and not self._blocks and not self._control

    def end_batch(self) -> None:
        self._blocks.clear()
        self._ifs = [[]]
        self._control = ""
        self.scope = self._script
        self.scope.exits.clear()
        self._go_to(_Place())

    def _go_to(self, place: _Place) -> None:
        scope = self.scope
        scope.branch, scope.guards, scope.loops, scope.arm = place
        scope.in_block = False

    def feed(self, tokens: Tokens) -> None:
        start = 0
        while start < len(tokens):
            start = self._statements(tokens, start)

    def _statements(self, tokens: Tokens, start: int) -> int:
        """Reads up to the body of the next routine, and returns where that starts."""
        for first, end in cut(tokens, start):
            statement = tokens[first:end]
            self.scope.source.quote(statement)
            if statement[0].key in ("CREATE", "ALTER"):
                if routine_kind_at(statement) is not None and (body := self._enter(tokens, first)):
                    return body
                # No routine may hold one, so the GO before it is missing.
                if any(token.key == "VIEW" for token in statement[1:4]):
                    self.end_batch()
            self._statement(statement)
        return len(tokens)

    def _enter(self, tokens: Tokens, start: int) -> int | None:
        body = _body_start(tokens, start)
        head = tokens[start:body]
        header = read_header(head)
        if not header or header.kind not in ("PROC", "PROCEDURE", "FUNCTION", "TRIGGER"):
            return None
        self.end_batch()
        script = self._script
        line = script.source.line_at(head[0].start)
        scope = Scope(script.source, script.language, script.drafts, header.name, line)
        scope.trigger_table = header.table
        self.scope = scope
        for index, token in enumerate(head):
            if _is_variable(token) and key_at(head, index + 1) == "TABLE":
                _declare_table(scope, head[index : closing(head, index + 2) + 1])
            elif _is_variable(token):
                scope.parameters += (scope.declare(token),)
        scope.filled.update(scope.parameters)
        _note_options(scope, head)
        if key_at(tokens, body) == "EXTERNAL":
            scope.add("?", head[0].start, kind=PieceKind.DYNAMIC, reason=NOT_SQL)
            return name_end(tokens, body + 2)
        return body

    def _statement(self, tokens: Tokens) -> None:
        scope, key = self.scope, tokens[0].key
        if not self._control:
            self._outer = _Place(scope.branch, scope.guards, scope.loops, scope.arm)
            if key not in ("ELSE", "END"):
                self._ifs[-1].clear()
        if key in ("IF", "ELSE", "WHILE"):
            self._control = key if self._control in ("", "WHILE") else self._control
            if key == "WHILE":
                scope.open_loop()
            elif key == "ELSE":
                scope.guards = self._last.guards
            conditions.guard(scope, tokens[1:])
            self._fork(tokens)
            return
        if key_at(tokens, 1) == ":":
            scope.labels += 1
            return
        outer = self._outer
        if self._control in ("IF", "ELSE") or (key == "BEGIN" and key_at(tokens, 1) == "CATCH"):
            scope.branch = Branch()
            if self._control == "ELSE" and self._last.branch:
                scope.branch = self._last.branch
        scope.in_block = bool(self._control or self._blocks)
        self._control = ""
        if key == "BEGIN" and key_at(tokens, 1) not in _NOT_A_BLOCK:
            self._blocks.append(outer)
            self._ifs.append([])
            if key_at(tokens, 1) == "TRY":
                scope.arm = Arm(Fork(ForkKind.BLOCK, may_stop=True), scope.arm)
            elif key_at(tokens, 1) == "CATCH":
                scope.enter(ForkKind.HANDLER)
                scope.enter()
            return
        if key == "END" and key_at(tokens, 1) != "CONVERSATION":
            outer = self._blocks.pop() if self._blocks else _Place()
            self._ifs = self._ifs[:-1] or [[]]
        elif key not in _MOVES_NOTHING and key not in ("BEGIN", "END"):
            _READERS.get(key, _sql)(scope, tokens)
        conditions.note_exit(scope, tokens)
        if scope.branch and scope.branch is not outer.branch:
            scope.branch.end = len(scope.drafts)
            self._last = _Place(scope.branch, scope.guards)
        self._go_to(outer)

    def _fork(self, tokens: Tokens) -> None:
        scope, key, ifs = self.scope, tokens[0].key, self._ifs[-1]
        if key == "ELSE" and ifs:
            scope.arm = ifs.pop().other()
            return
        scope.enter(ForkKind.LOOP if key == "WHILE" else ForkKind.TEST, tokens[1:])
        if key == "IF" and scope.arm:
            ifs.append(scope.arm)


def _note_options(scope: Scope, head: Tokens) -> None:
    """Note which of a routine's parameters are outputs, and their defaults."""
    first = next((index for index, token in enumerate(head) if _is_variable(token)), len(head))
    end = closing(head, first - 1) if key_at(head, first - 1) == "(" else len(head)
    for parameter in comma_separated(head[first:end]):
        name = scope.spelled(parameter[0])
        if any(token.key in ("OUT", "OUTPUT") for token in parameter):
            scope.outputs.add(name)
        sign = find(parameter, ("=",))
        if default := parameter[sign + 1 : find(parameter, _AFTER_DEFAULT, sign)]:
            scope.defaults[name] = scope.render(default)


def _body_start(tokens: Tokens, start: int) -> int:
    for index in top_level(tokens, start + 1):
        key, before = tokens[index].key, tokens[index - 1]
        if key == "AS" and before.key not in ("EXECUTE", "EXEC") and not _is_variable(before):
            return index + 1
        if key in ("BEGIN", "RETURN", "CREATE"):
            return index
    return len(tokens)


def _is_variable(token: Token) -> bool:
    return token.key.startswith("@") and not token.key.startswith("@@")


def _sql(scope: Scope, tokens: Tokens) -> None:
    position = tokens[0].start
    verb = find(tokens, ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"))
    run = find(tokens, ("EXEC", "EXECUTE")) if key_at(tokens, verb) == "INSERT" else len(tokens)
    if run < len(tokens):
        _execute(scope, tokens[run:], scope.render(tokens[:run]))
    elif key_at(tokens, verb) != "SELECT" or not _select_into_variables(scope, tokens, verb):
        kept = without_current_of(tokens)
        scope.add(scope.source.text[position : kept[-1].end] if kept else "?", position)
        if key_at(tokens, verb) == "UPDATE":
            reason = "A statement fills its variables row by row."
            scope.lose_track(inline_assignments(tokens, "="), position, reason)


def _select_into_variables(scope: Scope, tokens: Tokens, verb: int) -> bool:
    start = past(tokens, verb + 1, "DISTINCT", "ALL")
    if key_at(tokens, start) == "TOP":
        start = past(tokens, closing(tokens, start + 1) + 1, "PERCENT")
    end = find(tokens, _AFTER_COLUMNS, start)
    columns = comma_separated(tokens[start:end])
    values = [_assigned_value(column) for column in columns]
    if not columns or not all(values):
        return False
    names = [scope.spelled(column[0]) for column in columns]
    parts = (tokens[:start], *values, tokens[end:])
    head, *middle, tail = map(scope.render, parts)
    scope.add(f"{head} {', '.join(middle)} {tail}".rstrip(), tokens[0].start, assigns=names)
    return True


def _assigned_value(tokens: Tokens) -> Tokens:
    """The value of `@x = value`; that of `@x += value` is `@x + value`."""
    if not tokens or not _is_variable(tokens[0]):
        return []
    if key_at(tokens, 1) in _OPERATORS and key_at(tokens, 2) == "=":
        return [*tokens[:2], *tokens[3:]]
    return tokens[2:] if key_at(tokens, 1) == "=" else []


def _declare(scope: Scope, tokens: Tokens) -> None:
    if any(token.key == "CURSOR" for token in tokens[2:5]):
        name = scope.spelled(tokens[1])
        if (query := find(tokens, ("FOR",)) + 1) < len(tokens):
            variables.bind_cursor(scope, name, tokens[query:])
        return
    for part in comma_separated(tokens[1:]):
        if "TABLE" in (key_at(part, 1), key_at(part, 2)):
            _declare_table(scope, part)
        else:
            variables.declare(scope, part)


def _declare_table(scope: Scope, tokens: Tokens) -> None:
    name = scope.declare(tokens[0])
    scope.filled.add(name)
    columns = scope.render(tokens[find(tokens, ("(",)) :])
    scope.add(f"CREATE TEMPORARY TABLE {tokens[0].text} {columns}", tokens[0].start)


def _set(scope: Scope, tokens: Tokens) -> None:
    if value := _assigned_value(tokens[1:]):
        name = scope.spelled(tokens[1])
        if value[0].key == "CURSOR":
            variables.bind_cursor(scope, name, value[find(value, ("FOR",)) + 1 :])
        else:
            variables.assign(scope, [name], value)


def _execute(scope: Scope, tokens: Tokens, insert: str = "") -> None:
    """Read an EXEC, whose rows an INSERT may take."""
    position = tokens[0].start
    start = 3 if key_at(tokens, 2) == "=" else 1
    end = name_end(tokens, start)
    outputs = [
        scope.spelled(token)
        for index, token in enumerate(tokens)
        if _is_variable(token) and key_at(tokens, index + 1) in ("OUT", "OUTPUT")
    ]
    if key_at(tokens, start) == "(":
        end = closing(tokens, start)
        sql = tokens[start + 1 : end]
        opaque = _ELSEWHERE if key_at(tokens, end + 1) == "AT" else None
        run = Execution(scope.render(sql[: find(sql, (",",))]), insert=insert, opaque=opaque)
        add_execution(scope, run, position)
    elif end > start and bare_name(tokens[end - 1]) == "sp_executesql":
        run = _executesql(scope, comma_separated(tokens[end : find(tokens, ("WITH",), end)]))
        name = [token.text for token in tokens[start:end:2]]
        if len(name) > 3:
            run = run._replace(opaque=_ELSEWHERE)
        elif len(name) == 3 or key_at(tokens, start + 1) == "..":
            run = run._replace(context=(f"USE {name[0]}",))
        add_execution(scope, run._replace(insert=insert), position)
    elif _is_variable(token_at(tokens, start)):
        # The variable holds the procedure's name.
        given = scope.render(tokens[start + 1 :]).replace("'", "''")
        sql_text = f"'EXEC ' + {tokens[start].text} + ' {given}'"
        names = dict.fromkeys(scope.spelled(t) for t in tokens[start + 1 :] if _is_variable(t))
        binds = tuple(Argument(name, name, name in outputs) for name in names)
        add_execution(scope, Execution(sql_text, binds, insert), position)
    elif key_at(tokens, start) != "AS" and token_at(tokens, start).kind is not Kind.SYMBOL:
        call = f"{tokens[0].text} {scope.render(tokens[start : find(tokens, ('WITH',), end)])}"
        if insert:
            reason = "It inserts the rows that a procedure returns."
            run = Execution(call, insert=insert, is_call=True)
            scope.add(insert, position, kind=PieceKind.DYNAMIC, reason=reason, runs=run)
        else:
            scope.add(call, position)
        add_filled_by_call(scope, outputs, position)


def _executesql(scope: Scope, given: list[Tokens]) -> Execution:
    """Read sp_executesql's arguments: the SQL, the declarations, and then the values."""
    if not given:
        return Execution("")
    declared = (
        _DECLARED.findall(scope.render(_assigned_value(given[1]) or given[1])) if given[1:] else []
    )
    binds = []
    for position, tokens in enumerate(given[2:]):
        is_output = tokens[-1].key in ("OUT", "OUTPUT")
        tokens = tokens[:-1] if is_output else tokens
        value = _assigned_value(tokens)
        by_position = declared[position] if position < len(declared) else scope.render(tokens)
        name = tokens[0].text if value else by_position
        binds.append(Argument(name.lower(), scope.render(value or tokens), is_output))
    return Execution(scope.render(_assigned_value(given[0]) or given[0]), tuple(binds))


_READERS: dict[str, Callable[[Scope, Tokens], None]] = {
    "DECLARE": _declare,
    "EXEC": _execute,
    "EXECUTE": _execute,
    "FETCH": variables.fetch,
    "RETURN": read_statement,
    "SET": _set,
}
