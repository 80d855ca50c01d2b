"""A mutation's arguments, as the audit log may keep them."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import strawberry
from strawberry.utils.str_converters import to_camel_case

from headwater_analysis.detection.blanking import blanked, blanked_but_people
from headwater_analysis.detection.fields import EXPRESSIONS, PROSE
from headwater_analysis.detection.pseudonyms import spelled_out_in
from headwater_graph.common.credentials import split_credentials

#: An uploaded file, the values of a search, and a canvas's positions.
_NEVER_KEPT = frozenset({"content_base64", "look_for", "points"})
#: Any part of a channel's URL may be its secret.
_SECRET = frozenset({"password", "url"})
_NAMES = {"start": "from", "end": "to", "relationship_class": "class", "key": "source"}


def details_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    for name, value in arguments.items():
        if is_dataclass(value):
            details |= details_of(vars(value))
        elif name in _SECRET:
            details |= {name: "***"} if value else {}
        elif value is not strawberry.UNSET and name not in _NEVER_KEPT:
            key = _NAMES.get(name) or to_camel_case(name)
            details[key] = _safe(key, value)
    return details


def _safe(name: str, value: object) -> object:
    """`arguments.py` has blanked all but the few that must work as they were typed."""
    if isinstance(value, list):
        return [_safe(name, each) for each in value]
    if not isinstance(value, str) or name in PROSE:
        return value
    if name in EXPRESSIONS:
        return "***" if spelled_out_in(value) else value
    # A connection URL serves as a name too.
    text = split_credentials(value.strip())[0]
    return blanked(text) if name == "target" else blanked_but_people(text)
