"""Declarations, assignments and cursors, as the queries that fill variables."""

from collections.abc import Iterable
from dataclasses import replace

from headwater_analysis.sql.text.keywords import QUERY_STARTERS
from headwater_analysis.sql.text.lexer import Kind, Tokens
from headwater_analysis.sql.text.piece import PieceKind
from headwater_analysis.sql.text.routines.dynamic import add_execution, execution_of, kept_for_later
from headwater_analysis.sql.text.routines.scope import Cursor, Scope
from headwater_analysis.sql.text.syntax import Language
from headwater_analysis.sql.text.tokens import (
    NAME_KINDS,
    arguments,
    bare_name,
    closing,
    comma_separated,
    find,
    key_at,
    name_end,
    past,
    token_at,
    unwrapped,
    words,
)

_MODES = words("IN OUT INOUT VARIADIC")
#: PostgreSQL's parameters may have a type and no name.
_TYPES_OF_TWO_WORDS = words("PRECISION VARYING WITH WITHOUT DEFAULT ( [ . %")
_NOT_VARIABLES = words("TYPE SUBTYPE PRAGMA")


def is_query(tokens: Tokens) -> bool:
    return next((token.key for token in tokens if token.key != "("), "") in QUERY_STARTERS


def target_at(scope: Scope, tokens: Tokens, start: int) -> tuple[str, int, bool]:
    """Read a variable or field at `start`: its name, its end, and whether it is subscripted."""
    first = past(tokens, start, ":")
    end = name_end(tokens, first)
    if end == first:
        return "", start, False
    head = tokens[first]
    root = scope.renames.get(head.key) or scope.spelled(head)
    name = ".".join([root, *map(bare_name, tokens[first + 2 : end : 2])])
    openers = ("[", "(") if scope.language is Language.PLSQL else ("[",)
    subscripted = False
    while key_at(tokens, end) in openers:
        subscripted = True
        end = closing(tokens, end) + 1
        if key_at(tokens, end) == ".":
            field, end = end + 1, name_end(tokens, end + 1)
            name = ".".join([name, *map(bare_name, tokens[field:end:2])])
    return name, end, subscripted


def targets_at(scope: Scope, tokens: Tokens, start: int) -> tuple[list[str], int]:
    """Read the list of variables at `start`, and return it with the index after it."""
    names: list[str] = []
    while True:
        name, end, _ = target_at(scope, tokens, start)
        if not name:
            return names, start
        names.append(name)
        if key_at(tokens, end) != ",":
            return names, end
        start = end + 1


def declare_parameters(scope: Scope, parameters: Iterable[Tokens]) -> tuple[str, ...]:
    names = []
    for position, parameter in enumerate(parameters, 1):
        rest = [token for token in parameter[:4] if token.key not in _MODES]
        if len(rest) > 1 and rest[0].kind in NAME_KINDS and rest[1].key not in _TYPES_OF_TWO_WORDS:
            names.append(scope.declare(rest[0]))
        else:
            names.append(f"${position}")
        modes = {token.key for token in parameter[:4]}
        if modes & {"OUT", "INOUT"}:
            scope.outputs.add(names[-1].lstrip(":"))
        if "OUT" in modes and "IN" not in modes:
            scope.results.add(names[-1].lstrip(":"))
        if default := parameter[find(parameter, (":=", "=", "DEFAULT")) + 1 :]:
            scope.defaults[names[-1]] = scope.render(default)
    scope.filled.update(names)
    return tuple(names)


def assign(scope: Scope, names: Iterable[str], value: Tokens, *, partly: bool = False) -> None:
    names = tuple(names)
    if not value or not names:
        return
    inner = unwrapped(value)
    if key_at(inner, 0) == "EXECUTE" and key_at(inner, 1) == "IMMEDIATE":
        add_execution(scope, execution_of(scope, inner[2:]), value[0].start, names)
        return
    if is_query(inner) and inner[0].key != "(":
        as_struct = len(names) > 1 and (key_at(inner, 1), key_at(inner, 2)) == ("AS", "STRUCT")
        text = scope.render([inner[0], *inner[3:]] if as_struct else inner)
    else:
        text = "SELECT " + scope.render(inner if len(names) > 1 else value, expression=True)
    scope.add(text, value[0].start, assigns=names, partly=partly)


def declare(scope: Scope, tokens: Tokens) -> None:
    """Declare `name [, name] type [:= value]`, or a cursor."""
    if not tokens or (tokens[0].key in _NOT_VARIABLES and scope.language is Language.PLSQL):
        return
    if tokens[0].key == "CURSOR" or any(token.key == "CURSOR" for token in tokens[1:4]):
        _declare_cursor(scope, tokens)
        return
    end = 1
    while key_at(tokens, end) == ",":
        end += 2
    names = [scope.declare(token) for token in tokens[:end:2] if token.kind in NAME_KINDS]
    sign = end + 1 if key_at(tokens, end) == "ALIAS" else find(tokens, (":=", "=", "DEFAULT"), end)
    for name in names:
        if sign + 1 < len(tokens):
            assign(scope, [name], tokens[sign + 1 :])
        elif name in scope.filled:
            # Declared again, in another batch or block: it no longer holds what it did.
            scope.add("SELECT NULL", tokens[0].start, assigns=[name])
        scope.filled.discard(name)


def _declare_cursor(scope: Scope, tokens: Tokens) -> None:
    name = scope.spelled(token_at(tokens, past(tokens, 0, "CURSOR")))
    sign = find(tokens, ("IS", "FOR"))
    opener = find(tokens[:sign], ("(",))
    parameters = declare_parameters(scope, arguments(tokens, opener)) if opener < sign else ()
    if sign + 1 < len(tokens):
        bind_cursor(scope, name, tokens[sign + 1 :], parameters)


def bind_cursor(scope: Scope, name: str, query: Tokens, parameters: tuple[str, ...] = ()) -> None:
    cursor = cursor_over(scope, query, parameters)
    if cursor.runs and query:
        cursor = replace(cursor, runs=kept_for_later(scope, cursor.runs, name, query[0].start))
    scope.cursors[name] = replace(cursor, written=scope.source.statement)


def cursor_over(scope: Scope, query: Tokens, parameters: tuple[str, ...] = ()) -> Cursor:
    query = unwrapped(query)
    if is_query(query):
        return Cursor(scope.render(_without_lock(query)), parameters)
    if scope.language is Language.SNOWFLAKE and len(query) == 1:
        return Cursor(f"SELECT {scope.spelled(query[0])}")
    return Cursor("?", runs=execution_of(scope, query[past(query, 0, "EXECUTE") :]))


def _without_lock(query: Tokens) -> Tokens:
    lock = find(query, ("FOR",))
    return query[:lock] if key_at(query, lock + 1) in ("UPDATE", "READ") else query


def pass_arguments(scope: Scope, tokens: Tokens) -> None:
    """Give a cursor's parameters their values from `cursor(a, b)`."""
    cursor = scope.cursor(scope.spelled(tokens[0]))
    if cursor and key_at(tokens, 1) == "(":
        for name, given in zip(cursor.parameters, arguments(tokens, 1), strict=False):
            if key_at(given, 1) in ("=>", ":="):
                assign(scope, [scope.spelled(given[0])], given[2:])
            else:
                assign(scope, [name], given)


def read_cursor(scope: Scope, cursor: Cursor | None, names: Iterable[str], position: int) -> None:
    if cursor is None:
        reason = "It reads a cursor that is opened elsewhere."
        cursor = Cursor("?", (), PieceKind.DYNAMIC, reason)
    written = ";\n".join(dict.fromkeys(filter(None, (cursor.written, scope.source.statement))))
    if cursor.runs:
        add_execution(scope, cursor.runs, position, names, written)
        return
    scope.add(
        cursor.query,
        position,
        kind=cursor.kind,
        reason=cursor.reason,
        assigns=names,
        written=written,
    )


def fetch(scope: Scope, tokens: Tokens) -> None:
    into = find(tokens, ("INTO",))
    name = token_at(tokens, find(tokens[:into], ("BULK",)) - 1)
    names, _ = targets_at(scope, tokens, into + 1)
    if names:
        read_cursor(scope, scope.cursor(scope.spelled(name)), names, tokens[0].start)


def set_variables(scope: Scope, tokens: Tokens) -> bool:
    """Read `SET a = x, b = y` or `SET (a, b) = ...`. False if it sets an option instead."""
    dialect = scope.source.syntax.name
    explicit = key_at(tokens, 1) in ("VAR", "VARIABLE") and key_at(tokens, 2) != "="
    sigil = "$" if dialect == "snowflake" else ""
    found = False
    for part in comma_separated(tokens[2:] if explicit else tokens[1:]):
        sign = find(part, ("=", ":="))
        targets = unwrapped(part[:sign])
        names, end = targets_at(scope, targets, 0)
        if not names or end < len(targets) or sign + 1 >= len(part):
            continue
        if explicit or sigil or all(_is_variable(scope, name) for name in names):
            found = True
            assign(scope, [sigil + name.lstrip(":") for name in names], part[sign + 1 :])
    return found


def _is_variable(scope: Scope, name: str) -> bool:
    user_variable = name.startswith("@") and not name.startswith("@@")
    return user_variable or name.startswith("new.") or scope.knows(name.partition(".")[0])


def unfilled_arguments(scope: Scope, tokens: Tokens) -> list[str]:
    """List the empty variables that a call is given, which it must be meant to fill."""
    opener = find(tokens, ("(",))
    names = []
    for given in arguments(tokens, opener) if opener < len(tokens) else ():
        last = given[-1]
        if last.kind is Kind.WORD and key_at(given, len(given) - 2) in ("", "=>", ":"):
            name = scope.spelled(last)
            if name not in scope.filled and (name in scope.variables or name[0] == "@"):
                names.append(name)
    return names
