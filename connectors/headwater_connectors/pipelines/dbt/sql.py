"""Small changes to a model's SQL, made on its tokens, so that it says what dbt does with it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from headwater_analysis.sql.templates.jinja.values import UNKNOWN, is_unknown
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens, scan, tokenize
from headwater_analysis.sql.text.syntax import syntax_of
from headwater_analysis.sql.text.tokens import NAME_KINDS, bare_name, closing, key_at, name_end
from headwater_connectors.pipelines.dbt.files import items, mapping

EPHEMERAL_PREFIX = "__dbt__cte__"

_COMPARISONS = frozenset("=<>")
_ARGUMENT_STARTS = frozenset({",", "(", "SELECT", "DISTINCT"})


@lru_cache(maxsize=16)
def _tokens(sql: str, dialect: str) -> Tokens:
    return tokenize(sql, syntax_of(dialect))


def _spliced(sql: str, changes: Iterable[tuple[int, int, str]]) -> str:
    parts, at = [], 0
    for start, end, text in changes:
        if start >= at:
            parts += [sql[at:start], text]
            at = end
    return "".join(parts) + sql[at:]


def _ctes(tokens: Tokens) -> Iterable[int]:
    return (
        at
        for at, token in enumerate(tokens)
        if token.kind in NAME_KINDS
        and key_at(tokens, at + 1) == "AS"
        and key_at(tokens, at + 2) == "("
    )


def reading_ephemerals(sql: str, dialect: str, relations: Mapping[str, str]) -> str:
    """Make each CTE that dbt pasted in for an ephemeral model read that model's own node."""
    if EPHEMERAL_PREFIX not in sql:
        return sql
    tokens, changes = _tokens(sql, dialect), []
    for at in _ctes(tokens):
        relation = relations.get(bare_name(tokens[at]))
        if relation and (end := closing(tokens, at + 2)) < len(tokens):
            changes.append((tokens[at + 2].end, tokens[end].start, f"select * from {relation}"))
    return _spliced(sql, changes)


def in_database(sql: str, dialect: str, old: str, new: str) -> str:
    """Replace the database `old` in three-part names. `new` must be quoted already."""
    tokens = _tokens(sql, dialect)
    return _spliced(
        sql,
        (
            (token.start, token.end, new)
            for at, token in enumerate(tokens)
            if token.kind in NAME_KINDS
            and bare_name(token) == old.lower()
            and key_at(tokens, at - 1) != "."
            and name_end(tokens, at) >= at + 5
        ),
    )


def names_in(sql: str, dialect: str) -> set[str]:
    """Collect the dotted names outside comments and strings, in lower case and unquoted."""
    tokens = _tokens(sql, dialect)
    return {
        ".".join(map(bare_name, tokens[at : name_end(tokens, at) : 2]))
        for at, token in enumerate(tokens)
        if token.kind in NAME_KINDS and key_at(tokens, at - 1) != "."
    }


def is_same(one: str, other: str, dialect: str) -> bool:
    """Whether they differ only in layout and comments."""
    return _spelled(one, dialect) == _spelled(other, dialect)


def only_adds_filters(before: str, after: str, dialect: str) -> bool:
    """Whether `after` is `before` with more conditions, as most incremental runs are."""
    old, new = _spelled(before, dialect), _spelled(after, dialect)
    return all(
        change == "equal" or (change == "insert" and new[start] in ("WHERE", "AND"))
        for change, _, _, start, _ in SequenceMatcher(None, old, new).get_opcodes()
    )


def _spelled(sql: str, dialect: str) -> list[str]:
    return [token.key or token.text for token in _tokens(sql, dialect)]


def may_have_unused_cte(sql: str, dialect: str) -> bool:
    tokens = _tokens(sql, dialect)
    read = Counter(
        bare_name(token)
        for at, token in enumerate(tokens)
        if key_at(tokens, at - 1) in ("FROM", "JOIN")
    )
    return any(not read[bare_name(tokens[at])] for at in _ctes(tokens))


def without_unknowns(sql: str, dialect: str) -> tuple[str | None, bool]:
    """Return SQL that can be analysed, or None, and whether it is all of the model."""
    if UNKNOWN not in sql:
        return sql, True
    every = list(scan(sql, syntax_of(dialect)))
    tokens = [token for token in every if token.kind is not Kind.COMMENT]
    changes = []
    for at, token in enumerate(tokens):
        if UNKNOWN not in token.text or _is_plain_value(tokens, at):
            continue
        before, after = key_at(tokens, at - 1), key_at(tokens, at + 1)
        is_value = before in _COMPARISONS or (before in _ARGUMENT_STARTS and after == "AS")
        if token.text != UNKNOWN or not is_value:
            return None, False
        changes.append((token.start, token.end, "NULL /* not read */"))
    return _spliced(sql, changes).replace(UNKNOWN, "..."), not changes


def _is_plain_value(tokens: list[Token], at: int) -> bool:
    """A string, unless it may be the path of a file."""
    opens_file = key_at(tokens, at - 1) in ("FROM", "JOIN", "[") or (
        key_at(tokens, at - 1) == "(" and key_at(tokens, at - 2).startswith("READ_")
    )
    return tokens[at].kind is Kind.STRING and not opens_file


def as_snapshot(sql: str, config: Mapping[str, Any], name: Callable[[str], str]) -> str:
    """Wrap a snapshot's query to select the columns that dbt adds."""
    renamed = mapping(config.get("snapshot_meta_column_names"))
    keys = [str(key) for key in items(config.get("unique_key"))]
    updated = str(config.get("updated_at") or "current_timestamp")
    if is_unknown([*keys, updated]):
        keys, updated = [], "current_timestamp"
    added = {
        "dbt_scd_id": f"md5(concat({', '.join([*keys, updated])}))",
        "dbt_updated_at": updated,
        "dbt_valid_from": updated,
        "dbt_valid_to": f"nullif({updated}, {updated})",
    }
    if config.get("hard_deletes") == "new_record":
        added["dbt_is_deleted"] = "'False'"
    columns = (f"{value} as {name(str(renamed.get(key) or key))}" for key, value in added.items())
    return f"select *, {', '.join(columns)}\nfrom (\n{sql.strip().rstrip(';')}\n) sbq"
