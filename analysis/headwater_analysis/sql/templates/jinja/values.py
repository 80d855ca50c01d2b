"""The values that a template can be proven to have, and the operations that are safe on them."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from headwater_analysis.sql.text.unknowns import has_marker, marker

#: Stands for whatever only a run of the template could tell, where no variable is to blame.
UNKNOWN = marker("unknown")
MOST_ITEMS = 10_000
MOST_CHARACTERS = 2_000_000


class TooComplex(Exception):
    """The template is too involved to be read without running it."""


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """A function of ours that a template may call. Nothing else is ever called."""

    call: Callable[..., Any]


@dataclass(frozen=True, slots=True, eq=False)
class TemplateObject:
    """An object with some known attributes, such as a relation or `target`."""

    attributes: dict[str, Any] = field(default_factory=dict)
    text: str = UNKNOWN
    other_attribute: Callable[[str], Any] = lambda _: UNKNOWN

    def __str__(self) -> str:
        return self.text


def is_unknown(value: object) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(isinstance(item, str) and has_marker(item) for item in value)
    return isinstance(value, str) and has_marker(value)


def text_of(value: object) -> str:
    if isinstance(value, list | tuple):
        flat = all(isinstance(item, str | int | float) for item in value)
        return str(value) if flat and sum(len(str(v)) for v in value) < MOST_CHARACTERS else UNKNOWN
    return str(value) if isinstance(value, str | int | float | TemplateObject | None) else UNKNOWN


def bounded(value: Any) -> Any:
    if isinstance(value, str | list | tuple):
        _check_size(len(value), MOST_CHARACTERS if isinstance(value, str) else MOST_ITEMS)
    elif isinstance(value, int):
        _check_size(value.bit_length(), 256)
    return value


def _check_size(size: int, most: int = MOST_CHARACTERS) -> None:
    if size > most:
        raise TooComplex


def applied(function: Callable[..., Any] | None, *arguments: Any, **named: Any) -> Any:
    if function is None or any(map(is_unknown, (*arguments, *named.values()))):
        return UNKNOWN
    try:
        return bounded(function(*arguments, **named))
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):
        return UNKNOWN


def _join(values: Any, separator: str = "") -> str:
    parts = [text_of(value) for value in values]
    _check_size(sum(map(len, parts)) + len(parts) * len(separator))
    return separator.join(parts)


def _replace(text: object, old: str, new: str) -> str:
    _check_size((text_of(text).count(old) + 1) * len(new))
    return text_of(text).replace(old, new)


def _on_text(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *rest: applied(function, text_of(value), *rest)


def _on_numbers(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda *pair: (
        function(*pair) if all(isinstance(each, int | float) for each in pair) else UNKNOWN
    )


def counting(*bounds: int) -> list[int]:
    _check_size(len(range(*bounds)), MOST_ITEMS)
    return list(range(*bounds))


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": _on_numbers(operator.mul),
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": _on_numbers(operator.mod),
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
    "in": lambda item, all_: item in all_,
    "notin": lambda item, all_: item not in all_,
}
FILTERS: dict[str, Callable[..., Any]] = {
    "lower": _on_text(str.lower),
    "upper": _on_text(str.upper),
    "trim": _on_text(str.strip),
    "string": text_of,
    "replace": _replace,
    "join": _join,
    "length": len,
    "count": len,
    "list": list,
    "int": int,
    "first": lambda values: values[0],
    "last": lambda values: values[-1],
    "default": lambda value, other="", boolean=False: other if boolean and not value else value,
    "as_bool": lambda value: {"true": True, "false": False}[text_of(value).lower()],
    **dict.fromkeys(("as_text", "as_native", "as_number", "safe", "indent"), lambda v, *_: v),
}
TESTS: dict[str, Callable[..., Any]] = {
    "none": lambda value: value is None,
    "defined": lambda _: True,
    "undefined": lambda _: False,
    "true": lambda value: value is True,
    "false": lambda value: value is False,
    "string": lambda value: isinstance(value, str),
    "number": lambda value: isinstance(value, int | float),
    "mapping": lambda value: isinstance(value, dict),
    "iterable": lambda value: isinstance(value, str | list | tuple | dict),
}
METHODS: dict[tuple[type, str], Callable[..., Any]] = {
    **{
        (str, name): getattr(str, name)
        for name in ("lower", "upper", "strip", "split", "startswith", "endswith")
    },
    (str, "replace"): _replace,
    (str, "join"): lambda separator, values: _join(values, separator),
    (dict, "get"): dict.get,
    (dict, "keys"): list,
    (dict, "values"): lambda mapping: list(mapping.values()),
    (dict, "items"): lambda mapping: list(mapping.items()),
}
