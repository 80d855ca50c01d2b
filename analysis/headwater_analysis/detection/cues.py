"""One pass over a whole buffer that tells which rules are worth trying on it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

#: RE2 expressions. A row is a candidate if it matches them all, so every row matches an empty cue.
Cue = tuple[str, ...]
EVERY_ROW: Cue = ()

_AUTOMATON_BYTES = 64 * 2**20


class CueSet:
    def __init__(self, expressions: Iterable[str]) -> None:
        import re2

        self._expressions = list(dict.fromkeys(expressions))
        self._all = frozenset(self._expressions)
        self._set = re2.Set.SearchSet(_options())
        for expression in self._expressions:
            self._set.Add(_by_line(expression))
        # RE2 also finds nothing when it runs out of memory. This tells the two apart.
        self._always = self._set.Add(rb"\A")
        self._set.Compile()
        self._absent = lru_cache(maxsize=1024)(self._all_but)

    def absent_from(self, lines: bytes | memoryview) -> frozenset[str]:
        """Return the expressions that match none of these values, which line breaks part."""
        found = self._set.Match(lines)
        if not found:
            return frozenset()
        return self._absent(frozenset(found))

    def _all_but(self, found: frozenset[int]) -> frozenset[str]:
        return self._all.difference(self._expressions[at] for at in found if at != self._always)


def occurs(expression: str, lines: bytes) -> bool:
    """Whether any of these values may match."""
    return _compiled(expression).search(lines) is not None


@lru_cache(maxsize=256)
def _compiled(expression: str) -> Any:
    import re2

    return re2.compile(_by_line(expression), _options())


def _by_line(expression: str) -> bytes:
    return b"(?m)" + expression.encode(errors="replace")


def _options() -> Any:
    import re2

    options = re2.Options()
    options.max_mem = _AUTOMATON_BYTES
    options.never_capture = True
    options.log_errors = False
    return options
