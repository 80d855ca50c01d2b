"""Which conditions of a routine go together, and which its arguments decide."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from headwater_analysis.sql.text.folding.options import Choices, Option
from headwater_analysis.sql.text.folding.strings import UNKNOWN
from headwater_analysis.sql.text.lexer import Kind, Tokens
from headwater_analysis.sql.text.literals import content_of
from headwater_analysis.sql.text.tokens import key_at, past, unwrapped, words

if TYPE_CHECKING:
    from headwater_analysis.sql.text.folding.frame import Frame

_LOGIC = words("AND OR NOT IS NULL IN LIKE BETWEEN TRUE FALSE")
_NEGATES = {"=": False, "IS": False, "<>": True, "!=": True, "ISNOT": True}
_TRUTHS = {"true": "1", "t": "1", "false": "0", "f": "0"}
#: A variable's name, and the last statement before the condition that may fill it.
Version = tuple[int, str, int]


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
        names = [t.text.lower() for t in condition if t.kind is Kind.WORD and t.key not in _LOGIC]
        if not names or not all(map(frame.is_variable, names)):
            return Test((frame.number, place))
        versions = tuple((frame.number, name, frame.last_filled(name, index)) for name in names)
        if len(names) > 1 or (compared := self._compared(condition)) is None:
            return Test(Formula(versions, " ".join(token.text.lower() for token in condition)))
        value, negated = compared
        outcome = None
        if frame.is_given(names[0]):
            outcome = _equals(frame.arguments[names[0]](), value)
        return Test(Equality(versions[0], value and value.lower()), negated, outcome)

    def _compared(self, condition: Tokens) -> tuple[str | None, bool] | None:
        """The constant that a variable is compared with, and whether it must differ from it."""
        start = past(condition, past(condition, 0, "NOT"), ":")
        rest, negated = condition[start + 1 :], key_at(condition, 0) == "NOT"
        if not rest:
            return "0", not negated
        sign, last = "".join(token.key for token in rest[:-1]), rest[-1]
        if sign not in _NEGATES or key_at(condition, start) in _LOGIC:
            return None
        negated ^= _NEGATES[sign]
        if last.kind is Kind.STRING:
            return content_of(last, self._frame.syntax).value, negated
        if last.kind is Kind.NUMBER or last.key in ("TRUE", "FALSE"):
            return _TRUTHS.get(last.text.lower(), last.text), negated
        return (None, negated) if last.key == "NULL" and sign.startswith("IS") else None


def _equals(options: list[Option], value: str | None) -> bool | None:
    texts = {option.text for option in options}
    if len(texts) != 1:
        return None
    text = texts.pop()
    if text is None:
        # Any other comparison with NULL is neither true nor false.
        return True if value is None else None
    if UNKNOWN.search(text) or not text:
        return None
    if value in ("0", "1"):
        text = _TRUTHS.get(text.lower(), text)
        return text == value if text.isdecimal() else None
    if text == value or value is None:
        return text == value
    # The collation may ignore case, and a number has many spellings.
    is_plain = text.isdecimal() == value.isdecimal() and not text.startswith("0")
    return False if is_plain and text.lower().strip() != value.lower().strip() else None


def are_tangled(options: list[Option]) -> bool:
    """Whether the options rest on different conditions of one variable, which may not both hold."""
    sides: dict[Hashable, set[Hashable]] = {}
    for option in options:
        for key, value in option.choices.items():
            sides.setdefault(key, set()).add(value)
    deciding = [key for key, values in sides.items() if len(values) > 1]
    used = [*{key.variable for key in deciding if isinstance(key, Equality)}]
    used += [each for key in deciding if isinstance(key, Formula) for each in set(key.variables)]
    return len(used) > len(set(used))
