"""Python's regular expressions rewritten for RE2, which searches whole buffers in compiled code.

RE2 has no lookaround and no backreferences. So a rule is written once, for Python, and what RE2
searches for is derived from it here.
"""

import re
from collections.abc import Iterable
from functools import cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

BEYOND_ASCII = r"[^\x00-\x7f]"

_Node = tuple[Any, Any]
_ASCII = "".join(map(chr, range(128)))
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "IN", "ANY")
_LOOKAROUND = ("ASSERT", "ASSERT_NOT")
_ANCHORS = {"AT_BEGINNING": "^", "AT_END": "$", "AT_BOUNDARY": r"\b"}
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
#: Counting further than this makes RE2's automaton large, and rules out little.
_LONGEST_COUNT = 20


@cache
def loosened(expression: re.Pattern[str]) -> str:
    """Write an expression that matches wherever this one does, and in some more places.

    It takes in the character on either side, where the original looks at it.
    """
    nodes, writer = _parse(expression, exact=False)
    body = writer.sequence(nodes, expression.flags)
    start = writer.edge(nodes, expression.flags, direction=-1)
    return f"(?:{start}{body}{writer.edge(reversed(nodes), expression.flags, direction=1)})"


@cache
def conditions(expression: re.Pattern[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """List what an ASCII text must match, and what it must not, for `fullmatch` to be true.

    The expression may look ahead only at its start.
    """
    nodes, writer = _parse(expression, exact=True)
    ahead: dict[str, list[str]] = {kind: [] for kind in _LOOKAROUND}
    while str(nodes[0][0]) in ahead:
        kind, (_, inner) = nodes.pop(0)
        ahead[str(kind)].append(f"^(?:{writer.sequence(inner, expression.flags)})")
    whole = f"^(?:{writer.sequence(nodes, expression.flags)})$"
    return (whole, *ahead["ASSERT"]), tuple(ahead["ASSERT_NOT"])


def among_words(expression: re.Pattern[str]) -> str:
    """Loosen an expression for `words_of` a text, so that it finds them in the text itself."""
    bare = expression.pattern.replace(r"\b", "").replace("^", "").replace("$", "")
    parted = bare.replace(" ?", " ").replace(" ", "(?-i:[^a-z])*")
    return f"(?i:{parted})"


def _parse(expression: re.Pattern[str], *, exact: bool) -> tuple[list[_Node], "_Writer"]:
    return list(_parser.parse(expression.pattern, expression.flags)), _Writer(exact)


class _Writer:
    def __init__(self, exact: bool) -> None:
        self._exact = exact
        self._groups: dict[int, str] = {}

    def sequence(self, nodes: Iterable[_Node], flags: int) -> str:
        return "".join(self._node(str(kind), value, flags) for kind, value in nodes)

    def edge(self, nodes: Iterable[_Node], flags: int, direction: int) -> str:
        """What the lookarounds at one end ask of the text beside a match."""
        barred: set[str] = set()
        for kind, value in nodes:
            if str(kind) not in _LOOKAROUND:
                break
            if value[0] == direction and str(kind) == "ASSERT":
                return self.sequence(value[1], flags)
            if value[0] == direction:
                is_choice = len(value[1]) == 1 and str(value[1][0][0]) == "BRANCH"
                for choice in value[1][0][1][1] if is_choice else [value[1]]:
                    if len(choice) == 1 and str(choice[0][0]) in _ONE_CHARACTER:
                        barred |= _members(str(choice[0][0]), choice[0][1], flags)[0]
        allowed = _class(set(_ASCII) - barred, beyond_ascii=True)
        return f"(?:{'^' if direction < 0 else '$'}|{allowed})" if barred else ""

    def _node(self, kind: str, value: Any, flags: int) -> str:
        if kind in _ONE_CHARACTER:
            members, beyond_ascii = _members(kind, value, flags)
            return _class(members, beyond_ascii=beyond_ascii and not (self._exact and members))
        if kind == "BRANCH":
            return f"(?:{'|'.join(self.sequence(choice, flags) for choice in value[1])})"
        if kind == "SUBPATTERN":
            number, added, removed, inner = value
            self._groups[number] = f"(?:{self.sequence(inner, (flags | added) & ~removed)})"
            return self._groups[number]
        if kind.endswith("_REPEAT"):
            least, most, inner = value
            if most == _parser.MAXREPEAT or (most > _LONGEST_COUNT and not self._exact):
                least, most = least if self._exact else min(least, _LONGEST_COUNT), ""
            return f"(?:{self.sequence(inner, flags)}){{{least},{most}}}"
        if kind == "AT":
            return _ANCHORS[str(value)] if self._exact or str(value) == "AT_BOUNDARY" else ""
        if not self._exact and kind in (*_LOOKAROUND, "GROUPREF"):
            return self._groups[value] if kind == "GROUPREF" else ""
        raise ValueError(f"RE2 has nothing like {kind}.")


def _members(kind: str, value: Any, flags: int) -> tuple[set[str], bool]:
    """The ASCII characters that match, and whether others may."""
    if kind == "ANY":
        return set(_ASCII) - (set() if flags & re.DOTALL else {"\n"}), True
    items = [(str(k), v) for k, v in value] if kind == "IN" else [("LITERAL", value)]
    is_negated = kind == "NOT_LITERAL" or items[0][0] == "NEGATE"
    members: set[str] = set()
    beyond_ascii = is_negated
    for part, content in items:
        if part == "CATEGORY":
            category = _CATEGORIES[str(content).rpartition("_")[2]]
            is_opposite = "_NOT_" in str(content)
            escape = category.upper() if is_opposite else category
            members.update(re.findall(escape, _ASCII, flags & re.ASCII))
            beyond_ascii |= is_opposite or not flags & re.ASCII
        elif part != "NEGATE":
            first, last = content if part == "RANGE" else (content, content)
            members.update(_ASCII[first : last + 1])
            beyond_ascii |= last >= len(_ASCII)
    if flags & re.IGNORECASE:
        members |= {member.swapcase() for member in members}
    return set(_ASCII) - members if is_negated else members, beyond_ascii


def _class(members: set[str], *, beyond_ascii: bool) -> str:
    ranges: list[list[int]] = []
    for code in sorted(map(ord, members)):
        if ranges and ranges[-1][1] == code - 1:
            ranges[-1][1] = code
        else:
            ranges.append([code, code])
    written = "".join(rf"\x{first:02x}-\x{last:02x}" for first, last in ranges)
    return f"[{written}" + (r"\x{80}-\x{10ffff}]" if beyond_ascii else "]")
