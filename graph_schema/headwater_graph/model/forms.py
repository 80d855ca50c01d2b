"""The form in which a column holds a sensitive value, and what a hop's steps leave of it.

A value is masked once nothing of it is left but the few first and last characters that its label
allows. Those are the same on every path, so masked values never add up to a clear one.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from string import ascii_letters
from typing import Any, NamedTuple

from headwater_graph.model.paths import Inside
from headwater_graph.model.profiles import ANY_LAYOUT, DIGIT
from headwater_graph.model.steps import Action, Path, Paths, Step
from headwater_graph.model.vocabulary import Concealment


class Allowance(NamedTuple):
    """How many characters a mask may leave at each end of a value."""

    first: int = 0
    last: int = 4
    #: Without its digits, the value says nothing.
    numeric: bool = False


CARD_ALLOWANCE = Allowance(first=6, last=4, numeric=True)


class Clear(Enum):
    """A readable value whose layout is not known."""

    #: It is alone in its cell.
    BARE = auto()
    #: Only its column's name says that it is there. It is whole, and its cell is short.
    NAMED = auto()
    #: It is whole, somewhere in its cell.
    IN_TEXT = auto()
    #: Any part of it may be anywhere.
    IN_PIECES = auto()
    #: It may also be written in other characters, as in Base64, so erasing digits hides nothing.
    RECODED = auto()


#: A stand-in for each known layout, in which a digit tells which part of the value it is from.
Specimens = tuple[str, ...]
Form = Concealment | Clear | Specimens | Inside

_FIRST, _MIDDLE, _LAST = "1", "5", "9"
_LONGEST_SPECIMEN = 40
#: Fewer digits may well stand twice in a value, and covering both shows what they are.
_FEWEST_SOUGHT = 5
_CIPHERS = {
    Action.HASH: Concealment.HASH,
    Action.KEYED_HASH: Concealment.KEYED_HASH,
    Action.ENCRYPT: Concealment.ENCRYPTION,
    Action.ERASE: Concealment.REDACTION,
}
_ONE_CHARACTER = re.compile(r"(\\.|\[(?:\\.|[^\]\\])+\]|[^\\\[()^$])[+*]?")
_ALL_BUT_THE_LAST = re.compile(r"\.\(\?=\.\{(\d+),?\}\)")


def form_of(layouts: Iterable[str] | None, allowance: Allowance) -> Form:
    """The form of a finding with these layouts."""
    listed = sorted(layouts or ())
    if not listed:
        return Clear.IN_TEXT
    if ANY_LAYOUT in listed:
        return Clear.BARE
    return tuple(_specimen(layout, allowance) for layout in listed)


def is_masked(form: Form) -> bool:
    return isinstance(form, Concealment)


@lru_cache(maxsize=4096)
def after(form: Form, paths: Paths, allowance: Allowance) -> tuple[Form, ...]:
    """Return each form in which a value comes out of these paths."""
    found = {each for path in paths for each in _along(form, path, allowance)}
    return tuple(sorted(found, key=repr))


def _specimen(layout: str, allowance: Allowance) -> str:
    count = layout.count(DIGIT)
    middle = count - allowance.first - allowance.last
    parts = _FIRST * allowance.first + _MIDDLE * middle + _LAST * allowance.last
    digits = iter(parts if middle > 1 else _MIDDLE * count)
    return "".join(next(digits) if character == DIGIT else character for character in layout)


def _along(form: Form, path: Path, allowance: Allowance) -> set[Form]:
    forms = {form}
    for step in path:
        forms = {new for old in forms for new in _after_step(old, step, allowance)}
    return forms


def _after_step(form: Form, step: Step, allowance: Allowance) -> set[Form]:
    if isinstance(form, Inside):
        if step.action is not Action.FIELD:
            return _after_step(Clear.IN_TEXT, step, allowance)
        part = form.under(map(str, step.arguments))
        if () in part.paths:
            return {Clear.IN_TEXT}
        return {part} if part.paths else set()
    if step.action is Action.FIELD:
        step = Step(Action.EMBED)
    if isinstance(form, Concealment):
        return {_of_masked(form, step, allowance)}
    if step.action in _CIPHERS:
        return {_CIPHERS[step.action]}
    if step.action in (Action.OTHER, Action.CALL):
        return {Clear.RECODED}
    if form is Clear.RECODED:
        left = _of_any_layout(Clear.IN_PIECES, step, Allowance())
        return {left if is_masked(left) else form}
    if step.action is Action.STATED_MASK:
        is_bare = form is Clear.BARE or not isinstance(form, Clear)
        return {Concealment.REDACTION if is_bare else Clear.IN_PIECES}
    if isinstance(form, Clear):
        return {_of_any_layout(form, step, allowance)}
    outcomes = [_of_specimen(specimen, step, allowance) for specimen in form]
    readable = tuple(sorted({each for each in outcomes if type(each) is str}))
    others: set[Form] = {each for each in outcomes if isinstance(each, Concealment | Clear)}
    return others | {readable} if readable else others


def _of_masked(mask: Concealment, step: Step, allowance: Allowance) -> Form:
    # A stated mask, which counts as a redaction, may have been an encryption.
    if step.action is Action.DECRYPT and mask in (Concealment.ENCRYPTION, Concealment.REDACTION):
        return Clear.IN_TEXT
    if step.action is Action.CALL and mask is Concealment.ENCRYPTION:
        return Clear.IN_PIECES
    if mask is not Concealment.HASH:
        return mask
    # Only a plain hash can be hidden better. Its letters tell as much as its digits.
    hidden = _CIPHERS.get(step.action) or _of_any_layout(
        Clear.IN_TEXT, step, Allowance(last=allowance.last)
    )
    return hidden if isinstance(hidden, Concealment) else mask


def _of_any_layout(form: Clear, step: Step, allowance: Allowance) -> Concealment | Clear:
    """Only what hides the value wherever it stands is a mask here."""
    arguments: Any = step.arguments
    whole = Clear.IN_PIECES if form is Clear.IN_PIECES else Clear.IN_TEXT
    match step.action:
        case Action.EMBED | Action.DECRYPT:
            return whole
        case Action.TRIM | Action.SEEK:
            return form
        # Longer text may be cut in the middle of the value.
        case Action.FIT if form is not Clear.IN_TEXT and arguments[0] >= len("0000 0000 0000 0000"):
            return form
        case Action.SLICE if form is not Clear.IN_PIECES:
            start, stop = arguments
            if -allowance.last <= start < 0:
                return Concealment.LAST_DIGITS
            if stop is not None and 0 <= start <= stop <= allowance.first:
                return Concealment.TRUNCATION
        case Action.REPLACE:
            return _replaced_anywhere(whole, allowance, *arguments)
    return Clear.IN_PIECES


def _replaced_anywhere(
    whole: Clear, allowance: Allowance, pattern: str, replacement: str, count: int
) -> Concealment | Clear:
    if "\\" in replacement:
        return Clear.IN_PIECES
    if one := _ONE_CHARACTER.fullmatch(pattern):
        telling = _MIDDLE if allowance.numeric else _MIDDLE + ascii_letters
        matched = re.findall(one[1], telling)
        if not matched:
            return whole
        if len(matched) == len(telling) and not count:
            return Concealment.REDACTION
    spared = _ALL_BUT_THE_LAST.fullmatch(pattern)
    if spared and not count and whole is Clear.IN_TEXT and int(spared[1]) <= allowance.last:
        return Concealment.LAST_DIGITS
    return Clear.IN_PIECES


def _of_specimen(specimen: str, step: Step, allowance: Allowance) -> str | Concealment | Clear:
    arguments: Any = step.arguments
    match step.action:
        case Action.FIT if len(specimen) <= arguments[0]:
            return specimen
        case Action.SEEK if sum(map(str.isdigit, specimen[slice(*arguments)])) >= _FEWEST_SOUGHT:
            return specimen
        case Action.SLICE if _lies_within(specimen, *arguments):
            left = specimen[slice(*arguments)]
        case Action.SPLIT:
            fields, index = specimen.split(arguments[0]), arguments[1]
            left = fields[index] if -len(fields) <= index < len(fields) else ""
        case Action.REPLACE:
            left = re.sub(arguments[0], arguments[1], specimen, count=arguments[2])
        case Action.TRIM:
            left = specimen.strip()
        case Action.REVERSE:
            left = specimen[::-1]
        case Action.EMBED | Action.DECRYPT if _has_its_ends(specimen, allowance):
            return Clear.IN_TEXT
        case _:
            return Clear.IN_PIECES
    if _MIDDLE in left:
        return left if len(left) <= _LONGEST_SPECIMEN else Clear.IN_PIECES
    if _FIRST in left:
        return Concealment.TRUNCATION
    return Concealment.LAST_DIGITS if _LAST in left else Concealment.REDACTION


def _lies_within(specimen: str, start: int, stop: int | None) -> bool:
    """Outside it engines differ: `left(x, length(x) - 17)` may keep fifteen of sixteen digits."""
    return max(abs(start), -(stop or 0)) <= len(specimen)


def _has_its_ends(specimen: str, allowance: Allowance) -> bool:
    """Otherwise the last digits of the text would be others than the value's own."""
    digits = re.sub(r"[^1-9]", "", specimen)
    return digits.startswith(_FIRST * allowance.first) and digits.endswith(_LAST * allowance.last)
