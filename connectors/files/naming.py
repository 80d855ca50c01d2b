"""Names that come from a file's content. Names are stored, so none may be a sensitive value."""

import re
import unicodedata
from collections.abc import Iterable

from detection import holds_sensitive_value

_LONGEST_NAME = 300
#: As long as a card's, and no timestamp.
_LONG_NUMBER = re.compile(r"(?<!\d)(?!20)[2-9]\d{3}(\d{9}|([ .-]\d{4}){3}|[ .-]\d{6}[ .-]\d{4})")


def may_be_sensitive(text: str) -> bool:
    """Wider than detection, which lets `order 4111...` pass: a doubt costs only a name."""
    return _LONG_NUMBER.search(text) is not None or holds_sensitive_value(text)


def tidy(text: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


def may_be_a_name(text: str) -> bool:
    name = tidy(text) if len(text) <= _LONGEST_NAME else ""
    return bool(name) and not any(map(may_be_sensitive, {text, name}))


def safe_names(written: Iterable[str], stand_in: str = "column") -> list[str]:
    """A distinct name for each. A repeated one is numbered as DuckDB does it: `id`, `id_1`."""
    proposed = [
        tidy(text) if may_be_a_name(text) else f"{stand_in}{position}"
        for position, text in enumerate(written, 1)
    ]
    taken = set(proposed)
    repeats: dict[str, int] = {}
    names = []
    for first in proposed:
        name = first
        while first in repeats and name in taken:
            repeats[first] += 1
            name = f"{first}_{repeats[first]}"
        repeats.setdefault(first, 0)
        taken.add(name)
        names.append(name)
    return names
