"""How a column writes its values, which decides what a mask by position leaves of them."""

import re
from collections.abc import Iterable
from decimal import Decimal

from headwater_graph.model.profiles import ANY_LAYOUT, DIGIT

#: What people write where they have no value.
BLANKS = frozenset({"n/a", "na", "null", "none", "unknown", "-", "\\n"})
LETTER = re.compile(r"[^\W\dxX_]")
LONGEST_WORD = len("unavailable")

_MOST_LAYOUTS = 16
_NUMBER = re.compile(r"[0-9 .,'()+/-]{1,40}")
_AS_LAYOUT = str.maketrans("0123456789", DIGIT * 10)


def layouts_of(value: object) -> tuple[str, ...]:
    """List the layouts of a value as the engine has it: spaces around it shift every position."""
    if not isinstance(value, str | int | Decimal) or not _NUMBER.fullmatch(str(value)):
        return (ANY_LAYOUT,)
    layout = str(value).translate(_AS_LAYOUT)
    # Some functions see the padding of a CHAR column, and others do not.
    return layout, layout.rstrip()


def merged_layouts(parts: Iterable[Iterable[str] | None]) -> tuple[str, ...] | None:
    """Merge the layouts of a column's parts. None if those of any part are unknown."""
    layouts: set[str] = set()
    for part in parts:
        if part is None:
            return None
        layouts.update(part)
    if ANY_LAYOUT in layouts or len(layouts) > _MOST_LAYOUTS:
        return (ANY_LAYOUT,)
    return tuple(sorted(layouts)) or None


def may_be_text(value: str) -> bool:
    """Whether a value may hide in it. A mistyped or masked one is no text, nor is a short word."""
    return (" " in value or len(value) > LONGEST_WORD) and LETTER.search(value) is not None
