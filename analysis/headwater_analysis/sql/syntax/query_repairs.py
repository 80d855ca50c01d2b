"""Repairs of what may stand in any query. Each is given the position of the word that calls it."""

import re

from sqlglot.tokenizer_core import TokenType

from headwater_analysis.sql.syntax.tokens import NUMBER, STRING, Tokens

_NAME = re.compile(r"""(?:[\w.$]|"[^"]*"|`[^`]*`)+""")
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
_SYSTEM_TYPES = (TokenType.OBJECT_IDENTIFIER, TokenType.PSEUDO_TYPE)
_COMPARISONS = frozenset("<>=~")


def bulk(tokens: Tokens, index: int) -> None:
    """Rewrite OPENROWSET(BULK 'path', ...) as a call with the path alone."""
    if not tokens.has(index + 1, "(", "BULK", STRING):
        return
    end = tokens.closing(index + 1)
    if tokens.has(end + 1, "WITH", "("):
        tokens.splice(end + 1, tokens.closing(end + 2) + 1)
    tokens.splice(index + 4, end)
    tokens.splice(index, index + 3, "OPENROWSET_BULK(")


def identifier(tokens: Tokens, index: int) -> None:
    """Rewrite IDENTIFIER('a.b') as the name itself."""
    if tokens.has(index + 1, "(", STRING, ")") and _NAME.fullmatch(tokens.items[index + 2].text):
        tokens.splice(index, index + 4, tokens.items[index + 2].text)


def stream(tokens: Tokens, index: int) -> None:
    """Rewrite Databricks' `FROM STREAM(t)` and `FROM STREAM t` as `FROM t`."""
    if not tokens.rules.generators_in_select or tokens.word(index - 1) not in ("FROM", "JOIN"):
        return
    if tokens.word(index + 1) == "(":
        end = tokens.closing(index + 1)
        tokens.splice(end, end + 1)
        tokens.splice(index, index + 2)
    elif tokens.word(index + 2) in (".", "(") and tokens.items[index + 1].token_type in _NAMES:
        tokens.splice(index, index + 1)


def operator(tokens: Tokens, index: int) -> None:
    """Replace an extension's operator, which pg_dump writes as OPERATOR(public.=)."""
    if tokens.word(index + 1) == "(" and tokens.word(index + 3) == ".":
        end = tokens.closing(index + 1)
        if tokens.word(index + 4) != NUMBER and not tokens.word(index + 4)[:1].isalpha():
            tokens.splice(index, end + 1, "||")


def system_array(tokens: Tokens, index: int) -> None:
    """Drop the brackets of a type such as `regclass[]`, which sqlglot takes only without them."""
    is_system_type = tokens.items[index - 1].token_type in _SYSTEM_TYPES
    if is_system_type and tokens.word(index + 1) == "]":
        tokens.splice(index, index + 2)


def top(tokens: Tokens, index: int) -> None:
    """Drop T-SQL's `TOP 10` from generic SQL."""
    if tokens.rules.name or tokens.word(index - 1) not in ("SELECT", "DISTINCT", "ALL"):
        return
    end = tokens.closing(index + 1) + 1 if tokens.word(index + 1) == "(" else index + 2
    if tokens.word(index + 1) in (NUMBER, "(") and tokens.word(end) not in ("FROM", ",", "AS", ""):
        end = tokens.past(end, "PERCENT")
        tokens.splice(index, end + 2 if tokens.has(end, "WITH", "TIES") else end)


def sort_operator(tokens: Tokens, index: int) -> None:
    """Drop the operator from PostgreSQL's `ORDER BY a USING >`."""
    end = index + 1
    while tokens.word(end) and _COMPARISONS.issuperset(tokens.word(end)):
        end += 1
    if end > index + 1:
        tokens.splice(index, end)


def join_alias(tokens: Tokens, index: int) -> None:
    """Drop the alias in PostgreSQL's `USING (a) AS j`, where `j.a` is the merged `a`."""
    if tokens.word(0) in ("MERGE", "DELETE") or tokens.word(index + 1) != "(":
        return
    end = tokens.closing(index + 1) + 1
    if tokens.rules.name == "postgres" and tokens.word(end) == "AS" and "JOIN" in tokens.words:
        alias = tokens.word(end + 1)
        uses = tokens.positions(alias)
        if alias.isidentifier() and all(i == end + 1 or tokens.word(i + 1) == "." for i in uses):
            for position in reversed(uses):
                start = end if position == end + 1 else position
                tokens.splice(start, start + 2)


def inline_functions(tokens: Tokens, index: int) -> None:
    """Drop Trino's `WITH FUNCTION ... RETURN x` before a query. It reads no table."""
    if tokens.word(index - 1) == "WITH" and tokens.word(index + 2) == "(":
        body = tokens.find("RETURN", start=index)
        if body is not None and "BEGIN" not in tokens.words[index:body]:
            end = tokens.find_any(("SELECT", "WITH"), body)
            while tokens.has(end, "WITH", "TIME", "ZONE"):
                end = tokens.find_any(("SELECT", "WITH"), end + 1)
            tokens.splice(index - 1, end)


def bare_exclusions(tokens: Tokens, index: int) -> None:
    """Put brackets around Redshift's EXCLUDE list, which runs up to FROM without them."""
    if tokens.rules.name == "redshift" and tokens.word(index - 1) == "*":
        end = tokens.find_any(("FROM", "INTO"), index)
        if tokens.word(index + 1) != "(":
            tokens.splice(end, end, ")")
            tokens.splice(index + 1, index + 1, "(")


def quoted_variable(tokens: Tokens, index: int) -> None:
    """Rewrite psql's `:'name'` as the variable `:name`."""
    if tokens.rules.name in ("postgres", "redshift") and tokens.word(index + 1) == STRING:
        colon, name = tokens.items[index : index + 2]
        before = tokens.items[index - 1]
        # As in JSON_OBJECT(a:'b') and in a slice.
        is_key = before.token_type in _NAMES and before.end + 1 == colon.start
        is_key |= tokens.word(index - 1) in (STRING, NUMBER)
        if name.start == colon.end + 1 and name.text.isidentifier() and not is_key:
            tokens.splice(index + 1, index + 2, name.text)
