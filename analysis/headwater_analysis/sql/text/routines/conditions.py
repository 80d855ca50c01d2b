"""The conditions of IF, CASE and WHILE, as queries whose values decide what runs after them."""

from collections.abc import Iterator
from dataclasses import replace

from headwater_analysis.sql.text.lexer import Kind, Tokens
from headwater_analysis.sql.text.piece import ENDS, PieceKind
from headwater_analysis.sql.text.routines.scope import Scope
from headwater_analysis.sql.text.syntax import Language
from headwater_analysis.sql.text.tokens import closing, find, key_at, name_end, words

#: A statement depends on at most so many conditions, which keeps the work in line with the size.
MOST_GUARDS = 100

_TOO_MANY = f"The condition comes after {MOST_GUARDS} others that decide what runs."
_ENDS_ROUTINE = words("RETURN RAISE THROW SIGNAL RESIGNAL RAISE_APPLICATION_ERROR GOTO")
_ENDS_ROUND = words("EXIT CONTINUE LEAVE ITERATE BREAK")
#: After RAISE or RETURN, these words say that the routine goes on.
_GOES_ON = words("NOTICE INFO LOG DEBUG WARNING NEXT QUERY")


def guard(scope: Scope, condition: Tokens) -> None:
    """Make what follows depend on a condition, until the caller restores `scope.guards`."""
    condition = scope.without_subscripts(condition)
    operands = list(_operands(scope, condition))
    if not operands:
        return
    texts = dict.fromkeys(scope.render(operand, expression=True) for operand in operands)
    query = "SELECT " + ", ".join(texts)
    if len(scope.all_guards()) >= MOST_GUARDS:
        scope.add(query, condition[0].start, kind=PieceKind.DYNAMIC, reason=_TOO_MANY)
        return
    # No statement can spell this name.
    name = f"condition {len(scope.drafts)}"
    scope.add(query, condition[0].start, assigns=[name])
    scope.drafts[-1].tests_variables = not any(
        operand[-1].key == ")" or _is_trigger_row(scope, operand[0].key) for operand in operands
    )
    scope.guards += (name,)


def guard_loop(scope: Scope, name: str) -> None:
    """Make a loop's earlier statements depend on the condition that ends it."""
    for draft in scope.drafts[scope.loops[-1].number :]:
        if draft.scope is scope and name not in draft.piece.assigns:
            draft.piece = replace(draft.piece, guards=(*draft.piece.guards, name))


def note_exit(scope: Scope, tokens: Tokens) -> None:
    """If a statement skips what follows, make all of that depend on its conditions."""
    key, guards = key_at(tokens, 0), scope.guards
    if key in _ENDS_ROUND:
        guard(scope, tokens[find(tokens, ("WHEN",)) + 1 :])
        if scope.loops and scope.guards != guards and key == "EXIT":
            guard_loop(scope, scope.guards[-1])
        (scope.loops[-1].exits if scope.loops else scope.exits).update(dict.fromkeys(scope.guards))
        scope.guards = guards
    elif key in _ENDS_ROUTINE and key_at(tokens, 1) not in _GOES_ON:
        scope.exits.update(dict.fromkeys(guards))
        if scope.arm and key != "GOTO":
            scope.add(ENDS, tokens[0].start, kind=PieceKind.TEXT)


def _operands(scope: Scope, tokens: Tokens) -> Iterator[Tokens]:
    """Its subqueries and variables. The rest, such as `c%FOUND` or `UPDATE(a)`, may not be SQL."""
    index = 0
    while index < len(tokens):
        token, before = tokens[index], key_at(tokens, index - 1)
        end = max(name_end(tokens, index), index + 1)
        if token.key == "(" and key_at(tokens, index + 1) in ("SELECT", "WITH"):
            end = closing(tokens, index) + 1
            yield tokens[index - 1 : end] if before == "EXISTS" else tokens[index:end]
        elif token.kind is Kind.WORD and _holds_value(scope, tokens, index, end):
            yield tokens[index:end]
        index = end


def _holds_value(scope: Scope, tokens: Tokens, start: int, end: int) -> bool:
    head = tokens[start]
    if key_at(tokens, end) == "(":
        return False
    if _is_trigger_row(scope, head.key):
        return end > start + 1
    # The size of a collection is none of its values.
    is_method = end > start + 1 and tokens[end - 1].key in ("COUNT", "FIRST", "LAST")
    if is_method and scope.language is Language.PLSQL:
        return False
    return scope.knows(scope.spelled(head))


def _is_trigger_row(scope: Scope, key: str) -> bool:
    return scope.trigger_table is not None and (key in ("NEW", "OLD") or key in scope.renames)
