"""Names that come from a file's content. Names are stored, so none may be a sensitive value."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from headwater_analysis.detection import holds_sensitive_value
from headwater_analysis.detection.catalogue import find_values
from headwater_analysis.detection.catalogue.numbers import has_card_layout
from headwater_connectors.kit.formats.pieces import Passage

_LONGEST_NAME = 300


def may_be_sensitive(text: str) -> bool:
    """Tell whether a cell may be sensitive. It errs towards yes, which costs only a name."""
    return has_card_layout(text) or bool(find_values(text)) or holds_sensitive_value(text)


def tidy(text: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


@lru_cache(maxsize=4096)
def _is_harmless(text: str) -> bool:
    name = tidy(text)
    return bool(name) and not any(map(may_be_sensitive, {text, name}))


def may_be_a_name(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and _is_harmless(text)


def safe_names(written: Iterable[str], stand_in: str = "column") -> list[str]:
    """Make each name distinct and safe to store. Repeats are numbered as in DuckDB: `id_1`."""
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


def unstored_names(written: Iterable[str]) -> Iterator[Passage]:
    """Yield the columns' names that `safe_names` replaces, so that they are still examined."""
    if names := [name for name in written if name and not may_be_a_name(name)]:
        yield Passage("\n".join(names), "the names of the columns")
