"""SqlRender's defaults and branches: `{DEFAULT @a = 1}`, and `{@a == 1} ? {this} : {that}`."""

import re
from collections.abc import Iterator
from functools import reduce

from headwater_analysis.sql.templates.branches import (
    Both,
    Branches,
    Condition,
    Not,
    Unknown,
    either,
)
from headwater_analysis.sql.templates.rewriting import Rewritten, Writer
from headwater_analysis.sql.templates.variables import Variables

SQLRENDER = re.compile(r"\{DEFAULT\s+@\w|\}\s*+\?\s*+\{")

_DEFAULT = r"\{DEFAULT\s+@(?P<name>\w+)\s*(?:=(?P<value>[^{}]*))?\}"
_OPENER = re.compile(rf"{_DEFAULT}|\{{(?P<condition>[^{{}}]*+)\}}\s*+\?\s*+(?=\{{)")
_OTHERWISE = re.compile(r"\s*+:\s*+(?=\{)")
_COMPARISON = re.compile(r"(.*?)(==|!=|<>|\s(?i:IN)\b)(.*)", re.DOTALL)
_VARIABLE = re.compile(r"@(\w+)")


def render(source: Rewritten, variables: Variables, branches: Branches) -> Rewritten:
    """Take out the defaults, and keep one arm of each branch."""
    text, writer = source.text, Writer(source)
    closers = dict(_pairs(text))
    for default in re.finditer(_DEFAULT, text):
        if default["value"] is not None:
            variables.set_default(default["name"], _unquoted(default["value"]))

    def write(start: int, end: int) -> None:
        while found := _OPENER.search(text, start, end):
            writer.copy(start, found.start())
            start = found.end()
            if found["name"]:
                continue
            if start not in closers:
                writer.copy(*found.span())
                continue
            arms = [start]
            other = _OTHERWISE.match(text, closers[start] + 1, end)
            if other and other.end() in closers:
                arms.append(other.end())
            condition = _condition(found["condition"], variables)
            with branches.choose(source.origin(*found.span()), condition) as taken:
                for arm in arms[:1] if taken else arms[1:]:
                    write(arm + 1, closers[arm])
            start = closers[arms[-1]] + 1
        writer.copy(start, end)

    write(0, len(text))
    return writer.result()


def _pairs(text: str) -> Iterator[tuple[int, int]]:
    opened = []
    for brace in re.finditer("[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            yield opened.pop(), brace.start()


def _condition(text: str, variables: Variables) -> Condition:
    text = text.strip()
    for operator, join in (("|", either), ("&", Both)):
        if len(parts := _split(text, operator)) > 1:
            return reduce(join, [_condition(part, variables) for part in parts])
    if text.startswith("!"):
        return Not(_condition(text[1:], variables))
    if text.startswith("(") and text.endswith(")"):
        return _condition(text[1:-1], variables)

    def filled(found: re.Match[str]) -> str:
        value = variables.get(found[1])
        return found[0] if value is None else value

    text = _VARIABLE.sub(filled, text)
    comparison = _COMPARISON.fullmatch(text)
    if not comparison:
        return Unknown(text) if "@" in text else text.lower() not in ("false", "0", "")
    left, operator, right = map(_unquoted, comparison.groups())
    is_list = operator.upper() == "IN"
    options = [_unquoted(each) for each in right.strip("()").split(",")] if is_list else [right]
    tests: list[Condition] = [
        Unknown(left, option) if "@" in left + option else left == option for option in options
    ]
    equal = reduce(either, tests)
    return Not(equal) if operator in ("!=", "<>") else equal


def _split(text: str, operator: str) -> list[str]:
    """Split at an operator, outside parentheses."""
    parts, start, depth = [], 0, 0
    for index, character in enumerate(text):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == operator and not depth:
            parts.append(text[start:index])
            start = index + 1
    return [part for part in (*parts, text[start:]) if part.strip()]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
