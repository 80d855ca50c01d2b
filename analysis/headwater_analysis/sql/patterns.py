"""A table's name with unknown parts, and the known tables that it may stand for."""

import re
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from headwater_analysis.sql.model import Location, Relation, TableName
from headwater_analysis.sql.text.unknowns import MARKER, marker

_SHOWN = re.compile(r"\$\{(.*?)\}")


class NamePattern:
    """A dotted name whose parts may hold markers. Each stands for any text within its part."""

    def __init__(self, parts: Sequence[str]) -> None:
        self.parts = tuple(parts)
        self._known = [MARKER.split(part.lower())[::2] for part in parts]

    @property
    def table(self) -> str | None:
        """The table's own name in lower case, if no part of that is unknown."""
        return self._known[-1][0] if len(self._known[-1]) == 1 else None

    def fits(self, parts: Sequence[str]) -> bool:
        """Whether a name fits, in any letter case. Either may leave out leading parts."""
        pairs = zip(reversed(self._known), reversed(parts), strict=False)
        return all(_fits(known, part.lower()) for known, part in pairs) and tells_something(
            self.parts[-len(parts) :]
        )


@runtime_checkable
class SearchableCatalog(Protocol):
    def fitting(self, pattern: NamePattern) -> list[tuple[str, ...]]:
        """List the known tables that fit. Two are enough to show that there are several."""


def tells_something(name: Sequence[str]) -> bool:
    """Whether a name holds more than variables. One that does not would fit any table."""
    return re.search(r"[^\W_]", MARKER.sub("", "".join(name))) is not None


def is_private(relation: Relation) -> bool:
    """Whether a result's name ends in variables alone, and so means nothing to another script."""
    last = relation.path if isinstance(relation, Location) else relation.parts[-1]
    return bool(relation.unset) and not re.search(r"[^\W_]", _SHOWN.sub("", last))


def pattern_of(table: TableName) -> NamePattern:
    """Return the pattern behind a name in a result, where variables are written as `${name}`."""
    return NamePattern([_SHOWN.sub(lambda found: marker(found[1]), part) for part in table.parts])


def _fits(known: list[str], name: str) -> bool:
    if len(known) == 1:
        return name == known[0]
    first, *middle, last = known
    position, end = len(first), len(name) - len(last)
    for text in middle:
        position = name.find(text, position, end)
        if position < 0:
            return False
        position += len(text)
    return position <= end and name.startswith(first) and name.endswith(last)
