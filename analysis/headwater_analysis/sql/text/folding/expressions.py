"""Folds an expression into the texts that it may have."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater_analysis.detection.catalogue import BLANK
from headwater_analysis.sql.text.folding import strings
from headwater_analysis.sql.text.folding.options import (
    Choices,
    Option,
    applied,
    both,
    limited,
    under,
)
from headwater_analysis.sql.text.folding.strings import NotFoldable, Text, Texts
from headwater_analysis.sql.text.keywords import STARTER
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens
from headwater_analysis.sql.text.literals import content_of
from headwater_analysis.sql.text.tokens import (
    NAME_KINDS,
    arguments,
    bare_name,
    closing,
    find,
    key_at,
    name_end,
    past,
    top_level,
    unwrapped,
    words,
)

if TYPE_CHECKING:
    from headwater_analysis.sql.text.folding.frame import Frame

STARTS_STATEMENT = re.compile(rf"[\s;]*+{STARTER}")

_TEXT_TYPES = words(
    """TEXT VARCHAR NVARCHAR VARCHAR2 NVARCHAR2 CHAR NCHAR CHARACTER STRING CLOB NAME SYSNAME
    REGCLASS REGNAMESPACE"""
)
_EQUALS = Token(Kind.SYMBOL, "=", 0, 0, "=")
_AGGREGATES = words("STRING_AGG GROUP_CONCAT LISTAGG")


@dataclass(frozen=True, slots=True)
class Folder:
    """Folds expressions as they stand at one statement of a routine."""

    frame: "Frame"
    index: int
    #: The variable that is being filled. An unknown part without a name of its own takes its name.
    filling: str = "sql"
    #: The FROM of the query that the expression stands in.
    source: str = ""
    #: Variables whose value is taken as given.
    given: tuple[tuple[str, tuple[Option, ...]], ...] = ()

    def fold(self, expression: Tokens) -> list[Option]:
        expression, syntax = unwrapped(expression), self.frame.syntax
        self.frame.folding.budget.spend(1)
        is_text = self.frame.is_tsql or any(token.kind is Kind.STRING for token in expression)
        adds = is_text and syntax.name in ("tsql", "redshift", "")
        signs = [
            index
            for index in top_level(expression)
            if expression[index].key == "||" or (adds and expression[index].key == "+")
        ]
        if not signs:
            return self._term(expression)
        bounds = zip([-1, *signs], [*signs, len(expression)], strict=True)
        terms = [expression[left + 1 : right] for left, right in bounds if right > left + 1]
        sums = any(expression[index].key == "+" for index in signs)
        if sums and any(len(term) == 1 and term[0].kind is Kind.NUMBER for term in terms):
            return self._unknown(expression)

        def joined(texts: Texts) -> Text:
            if sums and all(text and text.isdecimal() for text in texts):
                raise NotFoldable
            return strings.concatenated(texts, syntax)

        with suppress(NotFoldable):
            return applied(joined, [self.fold(term) for term in terms], self.frame.folding.budget)
        return self._unknown(expression)

    def _term(self, term: Tokens) -> list[Option]:
        if term and all(token.kind is Kind.STRING for token in term):
            return [Option("".join(self._literal(term[i : i + 1]) for i in range(len(term))), {})]
        if len(term) == 1 and (term[0].kind is Kind.NUMBER or term[0].key in ("TRUE", "FALSE")):
            return [Option(term[0].text, {})]
        if len(term) == 1 and term[0].key == "NULL":
            return [Option(None, {})]
        cast = find(term, ("::",))
        if cast < len(term):
            is_text = key_at(term, cast + 1) in _TEXT_TYPES and key_at(term, len(term) - 1) != "]"
            return self.fold(term[:cast]) if is_text else self._unknown(term)
        start = past(term, 0, ":")
        end = name_end(term, start)
        if key_at(term, 0) == "CASE" and key_at(term, len(term) - 1) == "END":
            return self._case(term[1:-1])
        if start < end == len(term):
            return self._name(term, ".".join(map(bare_name, term[start:end:2])))
        if start < end and key_at(term, end) == "(" and closing(term, end) == len(term) - 1:
            with suppress(NotFoldable, IndexError):
                return self._call(term, end)
        return self._unknown(term)

    def _literal(self, token: Tokens) -> str:
        value = content_of(token[0], self.frame.syntax).value
        if value == BLANK:
            # What was blanked may have been a name.
            return self._unknown(token)[0].text or ""
        # These characters stand for unknown parts.
        return strings.UNKNOWN.sub("?", value)

    def _name(self, term: Tokens, name: str) -> list[Option]:
        if (given := dict(self.given).get(name)) is not None:
            return list(given)
        if self.source and not self.frame.is_variable(name):
            return self._unknown(term, name)
        return self.frame.value(name, self.index)

    def _call(self, term: Tokens, opener: int) -> list[Option]:
        name, given, frame = term[opener - 1].key, arguments(term, opener), self.frame
        if name in ("CAST", "TRY_CAST", "SAFE_CAST"):
            sign = find(given[0], ("AS",))
            if key_at(given[0], sign + 1) in _TEXT_TYPES:
                return self.fold(given[0][:sign])
        elif name == "CONVERT" and len(given) == 2 and given[0][0].key in _TEXT_TYPES:
            return self.fold(given[1])
        elif name in ("IF", "IIF", "IFF") and len(given) == 3:
            return self._arms([(given[0], given[1])], given[2])
        elif name in _AGGREGATES:
            options = self.fold(given[0][: find(given[0], ("ORDER", "SEPARATOR"))])
            # Whole statements are alike however many there are.
            if all(STARTS_STATEMENT.match(option.text or "") for option in options):
                return options
        elif (returned := frame.returned_by(term, self)) is not None:
            return returned
        elif (function := strings.FUNCTIONS.get(name)) and given:
            folded = [self.fold(argument) for argument in given]
            return applied(lambda each: function(each, frame.syntax), folded, frame.folding.budget)
        raise NotFoldable

    def _case(self, tokens: Tokens) -> list[Option]:
        start = find(tokens, ("WHEN",))
        subject, arms = tokens[:start], []
        while key_at(tokens, start) == "WHEN":
            then = find(tokens, ("THEN",), start)
            end = find(tokens, ("WHEN", "ELSE"), then)
            condition = tokens[start + 1 : then]
            if subject:
                condition = [*subject, _EQUALS, *condition]
            arms.append((condition, tokens[then + 1 : end]))
            start = end
        return self._arms(arms, tokens[start + 1 :])

    def _arms(self, arms: Sequence[tuple[Tokens, Tokens]], otherwise: Tokens) -> list[Option]:
        options: list[Option] = []
        rest: Choices | None = {}
        for condition, value in arms:
            if rest is None:
                break
            test = self.frame.tests.of(condition, self.index, (self.index, *map(id, condition[:1])))
            if (taken := test.side(True)) is not None and (joint := both(rest, taken)) is not None:
                options += under(joint, self.fold(value))
            rest = None if (passed := test.side(False)) is None else both(rest, passed)
        if rest is not None:
            options += under(rest, self.fold(otherwise) if otherwise else [Option(None, {})])
        return limited(options)

    def _unknown(self, term: Tokens, name: str = "") -> list[Option]:
        names = (bare_name(token) for token in term if token.kind in NAME_KINDS)
        name = name or next(filter(self.frame.is_variable, names), self.filling)
        value = f"{written(term)} {self.source}".strip()
        return self.frame.unknown(name, self.index, value)


def written(tokens: Tokens) -> str:
    """Write tokens as SQL again, with a space wherever they had anything between them."""
    return "".join(
        f" {token.text}" if index and token.start != tokens[index - 1].end else token.text
        for index, token in enumerate(tokens)
    )
