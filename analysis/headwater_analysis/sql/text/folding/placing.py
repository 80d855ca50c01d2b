"""Writes a folded text for the parser, each unknown part according to the place that it has."""

import re
from collections.abc import Callable
from typing import NamedTuple

from headwater_analysis.sql.text.folding.frame import Folding, Unknown
from headwater_analysis.sql.text.folding.strings import FIRST_UNKNOWN, UNKNOWN, literal
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens
from headwater_analysis.sql.text.literals import content_of
from headwater_analysis.sql.text.tokens import key_at, words
from headwater_analysis.sql.text.unknowns import marker

_PART = re.compile(r"hwpart(\d+)x")
#: A word that is nothing but unknown parts, or a constant to which they were appended.
_ONLY_PARTS = re.compile(rf"(?i)(\d+|NULL|TRUE|FALSE|ASC|DESC)?(?:{_PART.pattern})+")
_CLAUSES = words("SELECT FROM JOIN ON WHERE HAVING BY SET VALUES LIMIT OFFSET INTO CALL EXEC")
_CLAUSES_OF_VALUES = words("ON WHERE HAVING VALUES LIMIT OFFSET CALL EXEC")
_OPERATORS = words("= < > ! + - / % || LIKE ILIKE BETWEEN")
_BEFORE_VALUE = _OPERATORS | words("( , LIMIT OFFSET THEN ELSE")
_BEFORE_CONDITION = words("WHERE AND OR NOT HAVING ON WHEN")
_AFTER_OPERAND = _OPERATORS | words("* IS IN NOT :: (")


class Placed(NamedTuple):
    text: str
    #: The unknown parts that were whole clauses or conditions, and so were left out.
    left_out: list[Unknown]


def placed(text: str, folding: Folding, bind: Callable[[Unknown], str]) -> Placed:
    """Write each unknown value as the variable that `bind` names, and each name as a marker."""
    if not UNKNOWN.search(text):
        return Placed(text, [])
    text = UNKNOWN.sub(lambda found: f"hwpart{ord(found[0]) - FIRST_UNKNOWN}x", text)
    return _Writer(text, folding, bind).write()


class _Writer:
    def __init__(self, text: str, folding: Folding, bind: Callable[[Unknown], str]) -> None:
        self._text = text
        self._folding = folding
        self._bind = bind
        self._left_out: list[Unknown] = []

    def write(self) -> Placed:
        tokens, parts, done = self._folding.tokens(self._text), list[str](), 0
        clauses, in_between = [""], False
        for index, token in enumerate(tokens):
            if key_at(tokens, index - 1) == ";":
                clauses = [""]
            if token.key == "(":
                clauses.append(clauses[-1])
            elif token.key == ")" and len(clauses) > 1:
                clauses.pop()
            elif token.key in _CLAUSES and (token.key != "ON" or clauses[-1]):
                clauses[-1] = token.key
            elif token.key in ("BETWEEN", "AND"):
                # The AND of a BETWEEN stands before a value.
                token.key, in_between = "BETWEEN" if in_between else token.key, token.key != "AND"
            elif _PART.search(token.text):
                parts += (self._text[done : token.start], self._new(tokens, index, clauses[-1]))
                done = token.end
        text = "".join(parts) + self._text[done:]
        return Placed(
            _PART.sub(lambda part: marker(self._part(part[1]).name), text), self._left_out
        )

    def _part(self, number: str) -> Unknown:
        return self._folding.unknowns[int(number)]

    def _new(self, tokens: Tokens, index: int, clause: str) -> str:
        token = tokens[index]
        before, after = key_at(tokens, index - 1), key_at(tokens, index + 1)
        if token.kind is Kind.STRING:
            is_value = before in _BEFORE_VALUE or before == "SELECT"
            return self._string(token) if is_value and clause not in ("", "FROM") else token.text
        whole = _ONLY_PARTS.fullmatch(token.text)
        if not whole or "." in (before, after) or not index or before == ";":
            return token.text
        parts = [self._part(number) for number in _PART.findall(token.text)]
        opens = before == "(" and key_at(tokens, index - 2) in (*_BEFORE_CONDITION, "EXISTS")
        if clause and (opens or before in _BEFORE_CONDITION) and not whole[1]:
            if after in _AFTER_OPERAND:
                return token.text
            self._left_out += parts
            return "SELECT 1" if key_at(tokens, index - 2) == "EXISTS" else "1 = 1"
        if whole[1]:
            self._left_out += parts
            return whole[1]
        is_value = before in _BEFORE_VALUE and clause in _CLAUSES_OF_VALUES and len(parts) == 1
        return self._bind(parts[0]) if is_value else token.text

    def _string(self, token: Token) -> str:
        syntax = self._folding.syntax
        terms = [
            self._bind(self._part(piece)) if number % 2 else literal(piece, syntax)
            for number, piece in enumerate(_PART.split(content_of(token, syntax).value))
            if piece
        ]
        return terms[0] if len(terms) == 1 else f"CONCAT({', '.join(terms)})"
