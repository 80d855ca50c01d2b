"""Pieces of the sentences that connectors show to users."""

import re
from collections.abc import Sequence

from headwater_graph.common.text import valid_text
from headwater_graph.model.urn import Urn

_MOST_NAMES = 50


def printable(text: object) -> str:
    """Make text safe to store and print. A file's name may hold bytes that are not text."""
    return valid_text(str(text))


def first_line(error: Exception) -> str:
    """Return a driver's message without the later lines, which quote SQL or data."""
    return str(error).strip().partition("\n")[0].rstrip(".! ") or type(error).__name__


def cause_of(error: OSError) -> str:
    return (error.strerror or type(error).__name__).lower()


def listed(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f", and {rest} more" if rest > 0 else "")


def shown(urn: Urn) -> str:
    """Write a file's URN as its path or address."""
    start = "" if urn.platform == "file" else f"{urn.platform}://{urn.authority}"
    return printable(without_values("/".join((start, *urn.segments))))


def without_values(text: str) -> str:
    """Replace the value of each partition folder in a path or a message with `*`."""
    return re.sub(r"(/[^/=]+=)[^/]*?(?=/|: [^/]*$)", r"\1*", text)
