"""The CREATE of a routine, up to its body."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from headwater_analysis.sql.text.keywords import STARTERS
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens
from headwater_analysis.sql.text.routines.blocks import has_label
from headwater_analysis.sql.text.syntax import Syntax
from headwater_analysis.sql.text.tokens import (
    arguments,
    closing,
    find,
    joined,
    key_at,
    name_end,
    past,
    token_at,
    top_level,
    words,
)

_KINDS = words("PROC PROCEDURE FUNCTION TRIGGER EVENT PACKAGE BODY TASK ALERT")
_MODIFIERS = words(
    """CREATE ALTER OR REPLACE REFRESH TEMP TEMPORARY SECURE CONSTRAINT EDITIONABLE NONEDITIONABLE
    AGGREGATE TYPE"""
)
_BODY_STARTS = (STARTERS - {"COMMENT"}) | words("RETURN IF WHILE LOOP REPEAT CASE")
_BEFORE_A_NAME = words("FUNCTION PROCEDURE RETURNS SETOF FROM .")
_RUNS_CODE = words("BEGIN DECLARE CALL EXECUTE")
_LONGEST_PREAMBLE = 24


@dataclass(slots=True)
class Header:
    kind: str
    name: str
    parameters: list[Tokens]
    #: The index of the first token after the name and the parameters.
    rest: int
    table: str | None = None
    #: REFERENCING: each alias in upper case, and the standard name that it stands for.
    renames: dict[str, str] = field(default_factory=dict)


def routine_kind_at(tokens: Iterable[Token]) -> int | None:
    """Find the index of PROCEDURE or the like, if the statement creates one. Reads little."""
    in_definer, before = False, ""
    code = (token for token in tokens if token.kind is not Kind.COMMENT)
    for index, token in enumerate(islice(code, _LONGEST_PREAMBLE)):
        if before == "TABLE":
            return index if token.key == "FUNCTION" else None
        if token.key in _KINDS:
            return index
        before = token.key
        in_definer = (in_definer or token.key == "DEFINER") and token.key != "VIEW"
        if not in_definer and token.key not in _MODIFIERS and token.key != "TABLE":
            break
    return None


def read_header(tokens: Tokens) -> Header | None:
    index = routine_kind_at(tokens)
    if index is None:
        return None
    kind = tokens[index].key
    index = past(tokens, index + 1, "BODY")
    if key_at(tokens, index) == "IF":  # IF NOT EXISTS
        index += 3
    rest = name_end(tokens, index)
    # BigQuery's projects have dashes in their names.
    while key_at(tokens, rest) == "-" and rest + 1 < len(tokens):
        rest = max(name_end(tokens, rest + 1), rest + 2)
    header = Header(kind, joined(tokens[index:rest]), [], rest)
    if key_at(tokens, rest) == "(":
        header.parameters = arguments(tokens, rest)
        header.rest = closing(tokens, rest) + 1
    if kind == "TRIGGER":
        _read_trigger(tokens, header)
    return header


def _read_trigger(tokens: Tokens, header: Header) -> None:
    start = find(tokens, ("ON",), header.rest) + 1
    header.rest = name_end(tokens, start)
    if key_at(tokens, start) not in ("DATABASE", "SCHEMA", "ALL"):
        header.table = joined(tokens[start : header.rest]) or None
    index = header.rest + 1
    if key_at(tokens, index - 1) != "REFERENCING":
        return
    while (row := key_at(tokens, index)) in ("NEW", "OLD"):
        is_table = key_at(tokens, index + 1) == "TABLE"
        index += 1
        while key_at(tokens, index) in ("TABLE", "ROW", "AS"):
            index += 1
        standard = {"NEW": "inserted", "OLD": "deleted"}[row] if is_table else row.lower()
        if alias := key_at(tokens, index):
            header.renames[alias] = standard
        index += 1


def language_of(tokens: Tokens, start: int) -> str | None:
    for index in top_level(tokens, start):
        key = tokens[index].key
        if key in ("SELECT", "BEGIN", "DECLARE", "IS"):
            break
        # It is also a common name for a table.
        if key == "LANGUAGE" and key_at(tokens, index - 1) not in _BEFORE_A_NAME:
            return token_at(tokens, index + 1).text.strip("'\"").lower() or None
    return None


def quoted_body(tokens: Tokens, header: Header) -> Token | None:
    for index in top_level(tokens, header.rest):
        key = tokens[index].key
        if key == "AS" and token_at(tokens, index + 1).kind is Kind.STRING:
            return tokens[index + 1]
        if key in ("BEGIN", "DECLARE", "SELECT", "RETURN", "IS"):
            break
    return None


def body_start(tokens: Tokens, header: Header, syntax: Syntax) -> tuple[int, bool] | None:
    """Find where an unquoted body starts, and whether it declares without a DECLARE."""
    kind, dialect = header.kind, syntax.name
    if kind == "EVENT":
        index = find(tokens, ("DO",), header.rest) + 1
        return (index, False) if index < len(tokens) else None
    if kind == "ALERT":
        index = find(tokens, ("THEN",), header.rest) + 1
        return (index, False) if key_at(tokens, index) in _RUNS_CODE else None
    for index in top_level(tokens, header.rest):
        key, before = tokens[index].key, key_at(tokens, index - 1)
        if kind == "TRIGGER" and key == "COMPOUND":
            return index + 2, True
        if kind == "TRIGGER" and key == "EXECUTE":
            return None
        if key in ("IS", "AS") and kind != "TRIGGER" and before not in ("EXECUTE", "SELF"):
            following = key_at(tokens, index + 1)
            if dialect == "oracle" or (not dialect and key == "IS"):
                return index + 1, True
            is_plain = kind in ("FUNCTION", "TASK") and following not in _RUNS_CODE
            is_plain = is_plain and not any(token.key == "TABLE" for token in tokens[1:4])
            return None if is_plain else (index + 1, False)
        if dialect == "oracle" and (kind != "TRIGGER" or key not in ("DECLARE", "BEGIN", "CALL")):
            continue
        if kind == "TASK" or before == "CHARACTER":
            continue
        if key == "RETURN" and not dialect and find(tokens, ("IS",), index) == index + 2:
            continue
        # SET and WITH are options of a PostgreSQL function.
        if dialect in ("postgres", "redshift") and key not in ("BEGIN", "RETURN"):
            continue
        if key in _BODY_STARTS or has_label(tokens, index):
            return index, False
    return None


def trigger_function(tokens: Tokens, header: Header) -> str | None:
    """Return the bare, lower-case name of the function that a PostgreSQL trigger runs."""
    start = find(tokens, ("EXECUTE",), header.rest) + 2
    end = name_end(tokens, start)
    return last_part(tokens[end - 1].text) if start < end else None


def last_part(name: str) -> str:
    return name.rpartition(".")[2].strip('"').lower()
