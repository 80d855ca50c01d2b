"""Records as JSON, and what identifies each within its source. Both are stored."""

import json
import re
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from headwater_graph.common.digests import digest
from headwater_graph.common.text import valid_text
from headwater_graph.model.profiles import WHOLE_ASSET, ColumnProfile, Extent, Finding
from headwater_graph.model.records import (
    AssetRecord,
    ColumnPair,
    ColumnRecord,
    GapRecord,
    GraphRecord,
    ProfileRecord,
    RelationshipRecord,
    ScriptRecord,
)
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    AssetKind,
    ClaimStrength,
    Concealment,
    Derivation,
    Evidence,
    Examination,
    LineageKind,
    Method,
    RelationshipClass,
)
from headwater_workers.resolve.declared_facts import is_dependency

_TYPES: dict[str, type[GraphRecord]] = {
    "asset": AssetRecord,
    "relationship": RelationshipRecord,
    "script": ScriptRecord,
    "gap": GapRecord,
    "profile": ProfileRecord,
}
_STAMP = re.compile(r'"stamp": "([^"]+)"')
_NAMES = {record_type: name for name, record_type in _TYPES.items()}


#: The bulk of all records, so they are stored as lists of their fields, in this order.
_LISTED = {
    ColumnRecord: ("name", "data_type", "description", "nullable"),
    ColumnPair: ("from_column", "to_column", "derivation", "expression", "concealment"),
}
_AS_LIST = {kind: attrgetter(*names) for kind, names in _LISTED.items()}


def _column(stored: list[Any]) -> ColumnRecord:
    return ColumnRecord(*stored)


def _column_pair(stored: list[Any]) -> ColumnPair:
    return _shared_pair(*stored)


@lru_cache(maxsize=10_000)
def _shared_pair(start: str, end: str, how: Any, expression: str | None, hides: Any) -> ColumnPair:
    return ColumnPair(start, end, how and Derivation(how), expression, hides and Concealment(hides))


def _column_profile(stored: dict[str, Any]) -> ColumnProfile:
    lists: dict[str, Any] = {
        "findings": tuple(map(_finding, stored["findings"])),
        "doubts": tuple(map(_finding, stored.get("doubts", ()))) or None,
        "fingerprint": tuple(stored["fingerprint"]),
    }
    return ColumnProfile(**stored | lists)


def _finding(stored: dict[str, Any]) -> Finding:
    read: dict[str, Any] = {
        name: tuple(stored.get(name, ())) or None for name in ("layouts", "places", "paths")
    }
    read["evidence"] = Evidence(stored["evidence"])
    return Finding(**stored | read)


def _extent(stored: dict[str, Any]) -> Extent:
    read: dict[str, Any] = {"examination": Examination(stored["examination"])}
    return Extent(**stored | read)


_URN_FIELDS = (
    "urn",
    "parent",
    "partition_of",
    "from_urn",
    "to_urn",
    "location",
    "database",
    "defines",
    "fills",
    "reader",
)
_READERS: dict[str, Any] = dict.fromkeys(_URN_FIELDS, Urn.parse) | {
    "strength": ClaimStrength,
    "relationship_class": RelationshipClass,
    "method": Method,
    "search_path": tuple,
    "variables": tuple,
    "fills_as": LineageKind,
}
_OWN_READERS: dict[str, dict[str, Any]] = {
    "asset": {"kind": AssetKind, "columns": lambda all_: tuple(map(_column, all_))},
    "profile": {"columns": lambda all_: tuple(map(_column_profile, all_)), "extent": _extent},
    "relationship": {"kind": LineageKind, "columns": lambda all_: tuple(map(_column_pair, all_))},
}


def encode(record: GraphRecord) -> str:
    stored = _fields_of(record)
    if isinstance(record, AssetRecord | RelationshipRecord) and record.columns:
        as_list = _AS_LIST[ColumnRecord if isinstance(record, AssetRecord) else ColumnPair]
        stored["columns"] = list(map(as_list, record.columns))
    return valid_text(_ENCODER.encode([_NAMES[type(record)], stored]))


def decode(text: str) -> GraphRecord:
    name, stored = json.loads(text)
    readers = _READERS | _OWN_READERS.get(name, {})
    values = {
        key: readers[key](value) if key in readers else value for key, value in stored.items()
    }
    return _TYPES[name](**values)


def stamp_of(text: str) -> str | None:
    """Return an encoded record's stamp, without decoding the rest."""
    found = _STAMP.search(text[-100:])
    return found[1] if found else None


def subject(record: GraphRecord) -> Urn:
    """Return the URN at which a record lies, for `Unread`."""
    if isinstance(record, ScriptRecord):
        return record.location
    if isinstance(record, RelationshipRecord):
        lineage = record.relationship_class is RelationshipClass.LINEAGE
        return record.to_urn if lineage else record.from_urn
    return record.urn


def key(record: GraphRecord) -> str:
    base = f"{_NAMES[type(record)]} {subject(record)}"
    if isinstance(record, RelationshipRecord):
        ends = (record.from_urn, record.to_urn, record.relationship_class, record.method)
        # Several keys can join two tables, and only their columns tell them apart.
        keyed = record.relationship_class is RelationshipClass.FOREIGN_KEY
        columns = [(pair.from_column, pair.to_column) for pair in record.columns] if keyed else []
        if is_dependency(record):
            return f"{base} {digest(*ends, record.sql, record.columns)}"
        return f"{base} {digest(*ends, columns)}"
    if isinstance(record, ProfileRecord) and is_of_name(record):
        return f"{base} whole"
    if isinstance(record, ProfileRecord) and record.not_sampled:
        return f"{base} by name"
    return f"{base} {digest(record.detail)}" if isinstance(record, GapRecord) else base


def is_of_name(record: ProfileRecord) -> bool:
    """Whether it only says that the asset's own name holds a sensitive value."""
    return not record.extent and [c.name for c in record.columns] == [WHOLE_ASSET]


def _plain(value: object) -> object:
    if isinstance(value, Urn):
        return str(value)
    if not is_dataclass(value):
        raise TypeError(f"A record cannot hold a {type(value).__name__}.")
    return _fields_of(value)


def _fields_of(value: object) -> dict[str, object]:
    names = field_names(type(value))  # type: ignore[arg-type]
    return {name: held for name in names if (held := getattr(value, name)) is not None}


@cache
def field_names(kind: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind))


_ENCODER = json.JSONEncoder(default=_plain, ensure_ascii=False, check_circular=False)
