"""One procedural statement that is not control flow, as plain SQL."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from headwater_analysis.sql.text.keywords import STARTERS
from headwater_analysis.sql.text.lexer import Tokens
from headwater_analysis.sql.text.piece import FILLED_BY_CALL, RETURNED, PieceKind
from headwater_analysis.sql.text.routines import variables
from headwater_analysis.sql.text.routines.dynamic import add_execution, execution_of, kept_for_later
from headwater_analysis.sql.text.routines.scope import Scope
from headwater_analysis.sql.text.syntax import Language
from headwater_analysis.sql.text.tokens import (
    NAME_KINDS,
    arguments,
    bare_name,
    find,
    key_at,
    name_end,
    past,
    top_level,
    unwrapped,
    words,
)

_MOVES_NOTHING = words(
    """ASSERT BREAK CLOSE COMMIT CONTINUE DEALLOCATE EXIT GOTO ITERATE LEAVE MOVE NULL PIPE
    PRAGMA RAISE RELEASE RESIGNAL ROLLBACK SAVEPOINT SIGNAL START"""
)
_SILENT_PACKAGES = words("DBMS_OUTPUT DBMS_STATS DBMS_APPLICATION_INFO RAISE_APPLICATION_ERROR")
_INTO_A_TABLE = words("INSERT MERGE REPLACE IGNORE ALL OVERWRITE ERRORS")
_NOT_A_VARIABLE = words("OUTFILE DUMPFILE TEMP TEMPORARY UNLOGGED TABLE")
_CONSTANTS = words("NULL TRUE FALSE")
_WRITES = words("INSERT UPDATE DELETE MERGE")


def read_statement(scope: Scope, tokens: Tokens) -> None:
    if not tokens:
        return
    name, end, subscripted = variables.target_at(scope, tokens, 0)
    sign = key_at(tokens, end)
    is_keyword = tokens[0].key in STARTERS or tokens[0].key in _READERS
    if name and (sign == ":=" or (sign == "=" and not (is_keyword and subscripted))):
        variables.assign(scope, [name], tokens[end + 1 :], partly=subscripted)
    elif reader := _READERS.get(tokens[0].key):
        reader(scope, tokens)
    elif tokens[0].key in _MOVES_NOTHING:
        return
    elif scope.language is Language.PLSQL and not is_keyword and name and end == len(tokens):
        _implicit_call(scope, tokens)
    else:
        _sql(scope, tokens)


def add_filled_by_call(scope: Scope, names: Iterable[str], position: int) -> None:
    scope.lose_track(names, position, FILLED_BY_CALL)


def inline_assignments(tokens: Tokens, sign: str) -> list[str]:
    """List the variables set by MySQL's `@x := v` or T-SQL's `SET @x = v`."""
    return [
        token.text.lower()
        for index, token in enumerate(tokens)
        if token.key.startswith("@")
        and key_at(tokens, index + 1) == sign
        and (sign == ":=" or key_at(tokens, index - 1) in ("SET", ","))
    ]


def without_current_of(tokens: Tokens) -> Tokens:
    for index in range(max(len(tokens) - 5, 0), len(tokens)):
        if [token.key for token in tokens[index : index + 3]] == ["WHERE", "CURRENT", "OF"]:
            return tokens[:index]
    return tokens


def _sql(scope: Scope, tokens: Tokens) -> None:
    position = tokens[0].start
    tokens, names, partly = _without_into(scope, tokens)
    tokens = scope.without_subscripts(without_current_of(tokens))
    record = len(tokens) - 1
    if key_at(tokens, record - 1) == "VALUES" and tokens[record].kind in NAME_KINDS:
        text = f"{scope.render(tokens[:record])} ({tokens[record].text}.*)"
    else:
        text = scope.render(tokens)
    loops = scope.loops
    if running := inline_assignments(tokens, ":="):
        # One row sees what the row before has put into them.
        scope.open_loop()
    if scope.language is Language.PLSQL and _sets_whole_row(tokens):
        scope.add(text, position, kind=PieceKind.DYNAMIC, reason="It sets a row from a record.")
    else:
        scope.add(text, position, assigns=names, partly=partly)
    scope.loops = loops
    if running:
        scope.add("?", position, kind=PieceKind.TEXT, assigns=running)


def _sets_whole_row(tokens: Tokens) -> bool:
    return key_at(tokens, find(tokens, ("SET",)) + 1) == "ROW"


def _without_into(scope: Scope, tokens: Tokens) -> tuple[Tokens, list[str], bool]:
    if variables.is_query(tokens):
        start = 0
        if tokens[0].key == "WITH" and key_at(tokens, _main_verb(tokens)) in _WRITES:
            start = find(tokens, ("RETURNING",))
    elif tokens[0].key in _WRITES:
        start = find(tokens, ("RETURNING", "RETURN"))
    else:
        return tokens, [], False
    for into in top_level(tokens, start):
        if tokens[into].key != "INTO" or key_at(tokens, into - 1) in _INTO_A_TABLE:
            continue
        first = past(tokens, into + 1, "STRICT")
        is_table = key_at(tokens, first) in _NOT_A_VARIABLE and key_at(tokens, first + 1) != ","
        if is_table and not scope.knows(scope.spelled(tokens[first])):
            break
        names, end = variables.targets_at(scope, tokens, first)
        if names:
            partly = variables.target_at(scope, tokens, first)[2]
            clause = into - 2 if key_at(tokens, into - 1) == "COLLECT" else into
            return [*tokens[:clause], *tokens[end:]], names, partly
    return tokens, [], False


def _main_verb(tokens: Tokens) -> int:
    return find(tokens, _WRITES | {"SELECT"})


def _perform(scope: Scope, tokens: Tokens) -> None:
    scope.add("SELECT " + scope.render(tokens[1:]), tokens[0].start)


def _return(scope: Scope, tokens: Tokens) -> None:
    rest = tokens[past(tokens, 1, "QUERY", "NEXT") :]
    if key_at(rest, 0) == "EXECUTE":
        _execute(scope, rest)
    elif key_at(tokens, 1) == "QUERY" or key_at(unwrapped(rest), 0) in ("SELECT", "WITH"):
        if rest := unwrapped(rest):
            scope.add(scope.render(rest), tokens[0].start)
    elif any(token.key in ("SELECT", "FROM") for token in rest):
        scope.add("SELECT " + scope.render(rest, expression=True), tokens[0].start)
    if rest:
        is_constant = all(token.kind not in NAME_KINDS or token.key in _CONSTANTS for token in rest)
        scope.returns.append(is_constant and not scope.all_guards())
    if rest and key_at(tokens, 1) not in ("QUERY", "NEXT"):
        value = "SELECT " + scope.render(rest, expression=True)
        scope.add(value, tokens[0].start, kind=PieceKind.TEXT, assigns=[RETURNED])


def _execute(scope: Scope, tokens: Tokens) -> None:
    if key_at(tokens, 1) == "IMMEDIATE" or scope.language is Language.PLPGSQL:
        rest = tokens[past(tokens, 1, "IMMEDIATE") :]
        first = past(rest, find(rest, ("INTO",)) + 1, "STRICT")
        names = variables.targets_at(scope, rest, first)[0]
        if key_at(rest, 0) == "FROM":
            reason = "It runs the SQL in a file on a stage."
            scope.add("?", tokens[0].start, kind=PieceKind.DYNAMIC, reason=reason)
        else:
            add_execution(scope, execution_of(scope, rest), tokens[0].start, names)
    elif len(tokens) > 1 and (prepared := scope.prepared.get(bare_name(tokens[1]))):
        # It is read here, where its placeholders get their values, and not where it is prepared.
        prepared.piece = replace(prepared.piece, kind=PieceKind.TEXT)
        if run := prepared.piece.runs:
            run = run._replace(binds=execution_of(scope, tokens[1:]).binds)
            add_execution(scope, run, tokens[0].start, written=prepared.piece.written)
    elif scope.source.syntax.name != "mysql":
        # Snowflake executes tasks.
        _sql(scope, tokens)


def _prepare(scope: Scope, tokens: Tokens) -> None:
    if key_at(tokens, 2) == "FROM" and key_at(tokens, 3) not in STARTERS:
        name, position = bare_name(tokens[1]), tokens[0].start
        run = kept_for_later(scope, execution_of(scope, tokens[3:]), name, position)
        add_execution(scope, run, position)
        scope.prepared[name] = scope.drafts[-1]
    else:
        _sql(scope, tokens)


def _open(scope: Scope, tokens: Tokens) -> None:
    start = past(tokens, 1, ":")
    if start >= len(tokens):
        return
    sign = find(tokens, ("FOR",))
    if sign + 1 < len(tokens):
        name = scope.spelled(tokens[start])
        variables.bind_cursor(scope, name, tokens[sign + 1 :])
        # The caller may be the one to fetch from it.
        variables.read_cursor(scope, scope.cursor(name), [name], tokens[0].start)
    else:
        variables.pass_arguments(scope, tokens[start:])


def _set(scope: Scope, tokens: Tokens) -> None:
    if scope.language is Language.PLPGSQL or not variables.set_variables(scope, tokens):
        _sql(scope, tokens)


def _get(scope: Scope, tokens: Tokens) -> None:
    """GET DIAGNOSTICS replaces the text that its variables held."""
    before = (tokens[index - 1] for index, token in enumerate(tokens) if token.key in ("=", ":="))
    if names := [name for name in map(scope.spelled, before) if scope.knows(name)]:
        scope.add("?", tokens[0].start, kind=PieceKind.TEXT, assigns=names)


def _let(scope: Scope, tokens: Tokens) -> None:
    variables.declare(scope, tokens[1:])


def _call(scope: Scope, tokens: Tokens) -> None:
    into = find(tokens, ("INTO",))
    scope.add(scope.render(tokens[:into]), tokens[0].start)
    filled = variables.targets_at(scope, tokens, into + 1)[0]
    add_filled_by_call(scope, filled + variables.unfilled_arguments(scope, tokens), tokens[0].start)


def _implicit_call(scope: Scope, tokens: Tokens) -> None:
    """PL/SQL calls a procedure by its name alone."""
    opener = name_end(tokens, 0)
    given = arguments(tokens, opener) if tokens[0].key == "DBMS_LOB" else []
    if len(given) > 1 and key_at(tokens, 2) in ("APPEND", "WRITEAPPEND"):
        name = variables.target_at(scope, given[0], 0)[0]
        value = f"SELECT {scope.render(given[0])} || {scope.render(given[-1])}"
        scope.add(value, tokens[0].start, assigns=[name])
    elif scope.output and (tokens[0].key, key_at(tokens, 2)[:3]) == ("DBMS_OUTPUT", "PUT"):
        # SQL*Plus spools what a block prints.
        query = f"SELECT {scope.render(tokens[opener:])} AS line"
        text, kind, reason = scope.sent_to(scope.output, query)
        scope.add(text, tokens[0].start, kind=kind, reason=reason)
    elif tokens[0].key not in _SILENT_PACKAGES and not scope.knows(scope.spelled(tokens[0])):
        brackets = "()" if opener == len(tokens) else ""
        scope.add(f"CALL {scope.render(tokens)}{brackets}", tokens[0].start)
        add_filled_by_call(scope, variables.unfilled_arguments(scope, tokens), tokens[0].start)


_READERS: dict[str, Callable[[Scope, Tokens], None]] = {
    "CALL": _call,
    "EXECUTE": _execute,
    "FETCH": variables.fetch,
    "GET": _get,
    "LET": _let,
    "OPEN": _open,
    "PERFORM": _perform,
    "PREPARE": _prepare,
    "RETURN": _return,
    "SET": _set,
}
