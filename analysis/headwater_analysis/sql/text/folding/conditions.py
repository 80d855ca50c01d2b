"""Which conditions of a routine go together, and which its arguments decide."""

import re
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from headwater_analysis.detection.catalogue import BLANK
from headwater_analysis.sql.text.folding.options import Choices, Option, under
from headwater_analysis.sql.text.folding.strings import UNKNOWN
from headwater_analysis.sql.text.lexer import Kind, Token, Tokens
from headwater_analysis.sql.text.literals import content_of
from headwater_analysis.sql.text.tokens import (
    NAME_KINDS,
    arguments,
    find,
    joined,
    key_at,
    name_end,
    past,
    unwrapped,
    words,
)

if TYPE_CHECKING:
    from headwater_analysis.sql.text.folding.frame import Frame

_LOGIC = words("AND OR NOT IS NULL IN LIKE BETWEEN TRUE FALSE")
_PARTS = re.compile(r"(?i)\b(?:SELECT|VALUES|SET|FROM|WHERE)\b")
_TABLE = re.compile(r"(?i)\bFROM\s+(\S+)")
_NEGATES = {"=": False, "IS": False, "<>": True, "!=": True, "ISNOT": True}
_TRUTHS = {"true": "1", "t": "1", "false": "0", "f": "0"}
#: A variable's name, and the last statement before the condition that may fill it.
Version = tuple[int, str, int]
#: Gives the texts that a variable may hold.
Values = Callable[[str], list[Option]]


class Equality(NamedTuple):
    variable: Version
    #: In lower case. None is NULL.
    value: str | None


class Formula(NamedTuple):
    """Any other condition on variables. Written twice, it comes out the same twice."""

    variables: tuple[Version, ...]
    text: str


class Test(NamedTuple):
    key: Hashable
    negated: bool = False
    #: What the routine's arguments make of its key.
    outcome: bool | None = None

    def side(self, taken: bool) -> Choices | None:
        """Return the choices that lead to one side, or None if nothing does."""
        holds = taken != self.negated
        if self.outcome is not None:
            return {} if holds == self.outcome else None
        if holds and isinstance(self.key, Equality):
            # A variable has one value at a time.
            return {self.key: True, self.key.variable: self.key.value}
        return {self.key: holds}


class Tests:
    def __init__(self, frame: "Frame") -> None:
        self._frame = frame

    def of(self, condition: Tokens, index: int, place: Hashable) -> Test:
        """Read a condition. One that rests on more than variables is known only by its `place`."""
        frame, condition = self._frame, unwrapped(condition)
        names = _names(condition)
        if not names or not all(map(frame.is_variable, names)):
            return Test((frame.number, place))
        versions = tuple((frame.number, name, frame.last_filled(name, index)) for name in names)
        key: Hashable = Formula(versions, " ".join(token.text.lower() for token in condition))
        negated = False
        if len(names) == 1 and (compared := self._compared(condition)) is not None:
            value, negated = compared
            key = Equality(versions[0], value and value.lower())

        def outcome(values: Values) -> bool | None:
            holds = self._decided(condition, values)
            return None if holds is None else holds != negated

        def under_choices(choices: Choices) -> bool | None:
            own = (key, *versions)
            others = {other: side for other, side in choices.items() if other not in own}
            return outcome(lambda name: under(others, frame.value(name, index)))

        frame.folding.outcomes.setdefault(key, under_choices)
        given = outcome(lambda name: frame.arguments[name]() if frame.is_given(name) else [])
        return Test(key, negated, given)

    def _decided(self, condition: Tokens, values: Values) -> bool | None:
        """Work out a condition from what its variables hold. None if it may go either way."""
        condition = unwrapped(condition)
        for sign, settling in (("OR", True), ("AND", False)):
            if (at := find(condition, (sign,))) < len(condition):
                sides = {self._decided(s, values) for s in (condition[:at], condition[at + 1 :])}
                return settling if settling in sides else None if None in sides else not settling
        if len(names := _names(condition)) != 1:
            return None
        if (at := find(condition, ("IN",))) < len(condition):
            listed = [
                self._constant(each[0]) for each in arguments(condition, at + 1) if not each[1:]
            ]
            if not listed or len(listed) < len(arguments(condition, at + 1)) or None in listed:
                return None
            found = {_equals(values(names[0]), each) for each in listed}
            holds = True if True in found else None if None in found else False
            negated = "NOT" in (key_at(condition, 0), key_at(condition, at - 1))
        elif compared := self._compared(condition):
            holds, negated = _equals(values(names[0]), compared[0]), compared[1]
        else:
            return None
        return None if holds is None else holds != negated

    def _constant(self, token: Token) -> str | None:
        if token.kind is Kind.STRING:
            return content_of(token, self._frame.syntax).value
        is_constant = token.kind is Kind.NUMBER or token.key in ("TRUE", "FALSE")
        return _TRUTHS.get(token.text.lower(), token.text) if is_constant else None

    def _compared(self, condition: Tokens) -> tuple[str | None, bool] | None:
        """The constant that a variable is compared with, and whether it must differ from it."""
        start = past(condition, past(condition, 0, "NOT"), ":")
        rest, negated = condition[name_end(condition, start) :], key_at(condition, 0) == "NOT"
        if not rest:
            return "0", not negated
        sign, last = "".join(token.key for token in rest[:-1]), rest[-1]
        if sign not in _NEGATES or key_at(condition, start) in _LOGIC:
            return None
        negated ^= _NEGATES[sign]
        if (value := self._constant(last)) is not None:
            return value, negated
        return (None, negated) if last.key == "NULL" and sign.startswith("IS") else None


def _names(condition: Tokens) -> list[str]:
    return [
        joined(condition[index : name_end(condition, index)]).lower()
        for index, token in enumerate(condition)
        if token.kind in NAME_KINDS
        and token.key not in _LOGIC
        and key_at(condition, index - 1) != "."
    ]


def _equals(options: list[Option], value: str | None) -> bool | None:
    texts = {option.text for option in options}
    if len(texts) != 1:
        return None
    text = texts.pop()
    if text is None:
        # Any other comparison with NULL is neither true nor false.
        return True if value is None else None
    if UNKNOWN.search(text) or not text or value == BLANK:
        return None
    if value in ("0", "1"):
        text = _TRUTHS.get(text.lower(), text)
        return text == value if text.isdecimal() else None
    if text == value or value is None:
        return text == value
    # The collation may ignore case, and a number has many spellings.
    is_plain = text.isdecimal() == value.isdecimal() and not text.startswith("0")
    return False if is_plain and text.lower().strip() != value.lower().strip() else None


def _shape(sql: str) -> tuple[str, str, tuple[str, ...]]:
    """The parts of a statement that meet in an edge: its target, its columns and its tables."""
    target, columns, *_ = *_PARTS.split(sql, 2), ""
    return target, columns, tuple(_TABLE.findall(sql)[:1])


def are_tangled(options: list[Option]) -> bool:
    """Whether the options rest on different conditions of one variable, which may not both hold."""
    shapes = {_shape(option.text) for option in options if option.text}
    # With only one part varying, every edge of any mixture is an edge of some real form.
    if sum(len(set(part)) > 1 for part in zip(*shapes, strict=True)) < 2:
        return False
    sides: dict[Hashable, set[Hashable]] = {}
    for option in options:
        for key, value in option.choices.items():
            sides.setdefault(key, set()).add(value)
    deciding = [key for key, values in sides.items() if len(values) > 1]
    used = [*{key.variable for key in deciding if isinstance(key, Equality)}]
    used += [each for key in deciding if isinstance(key, Formula) for each in set(key.variables)]
    return len(used) > len(set(used))
