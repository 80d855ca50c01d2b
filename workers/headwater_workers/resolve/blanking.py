"""Taking sensitive values out of a record, before anything stores it.

Its names are blanked as it arrives, since its key follows from them. Its SQL and its prose cost
more, so they are blanked only once the record is known to have changed.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from headwater_analysis.detection.blanking import blanked, blanked_code
from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_analysis.sql.text.redact import redact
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
from headwater_graph.model.vocabulary import Method
from headwater_workers.resolve.declared_facts import is_dependency
from headwater_workers.resolve.record_codec import field_names

R = TypeVar("R")

_PART_OF_TYPE = re.compile(r"[^<>(),:]+")


def blanked_record(record: GraphRecord, pseudonyms: Pseudonyms) -> GraphRecord:
    """Blank every sensitive value in a record. Doing it again changes nothing."""
    return _with_blanked_texts(with_blanked_names(record, pseudonyms), pseudonyms)


def with_blanked_names(record: GraphRecord, pseudonyms: Pseudonyms) -> GraphRecord:
    """Blank the parts of a record that its key follows from."""
    reported, record = record, with_blanked_urns(record, pseudonyms)
    name = pseudonyms.name
    if isinstance(record, AssetRecord) and isinstance(reported, AssetRecord):
        # Its URN has the last word on whether its name may be an account's.
        is_own = (
            record.urn == reported.urn and (record.name or "").lower() == record.urn.name.lower()
        )
        return _changed(
            record,
            name=record.name if is_own else record.name and name(record.name),
            owner=record.owner and pseudonyms.account(record.owner),
            native_type=record.native_type and name(record.native_type),
            columns=record.columns and _renamed(record.columns, name, "name"),
        )
    if isinstance(record, ScriptRecord):
        folder = record.working_directory
        return _changed(
            record,
            search_path=tuple(map(name, record.search_path)),
            working_directory=folder and pseudonyms.path(folder),
        )
    if isinstance(record, GapRecord):
        return _changed(record, detail=blanked(record.detail))
    if isinstance(record, ProfileRecord):
        reason = record.not_sampled and blanked(record.not_sampled)
        extent, columns = record.extent, _renamed(record.columns, name, "name")
        if extent and extent.reason:
            extent = _changed(extent, reason=blanked(extent.reason))
        return _changed(record, columns=columns, not_sampled=reason, extent=extent)
    assert isinstance(record, RelationshipRecord)
    record = _changed(record, columns=_renamed(record.columns, name, "from_column", "to_column"))
    return _with_blanked_texts(record, pseudonyms) if is_dependency(record) else record


def with_blanked_urns(record: R, pseudonyms: Pseudonyms) -> R:
    """Blank each URN in a record of any kind."""
    values = ((field, getattr(record, field)) for field in field_names(type(record)))  # type: ignore[arg-type]
    urns = {field: pseudonyms.urn(value) for field, value in values if isinstance(value, Urn)}
    return _changed(record, **urns)


def blanked_description(text: str | None) -> str | None:
    """Blank a description, line by line, as a comment in SQL would be."""
    if not text:
        return text
    commented = "\n".join(f"-- {line}" for line in text.splitlines())
    return "\n".join(line.removeprefix("-- ") for line in redact(commented, "").split("\n"))


@lru_cache(maxsize=1024)
def blanked_type(data_type: str | None) -> str | None:
    """Blank the values that an ENUM lists, and those among the field names of a STRUCT."""
    if not data_type:
        return data_type
    data_type = redact(data_type, "mysql") if "'" in data_type else data_type
    # Part by part, or `password:string` would pass for a setting.
    return _PART_OF_TYPE.sub(lambda part: blanked_code(part[0]), data_type)


# A statement comes again with each table that it reads, and an expression with each column.
blanked_sql = lru_cache(maxsize=256)(redact)


def _with_blanked_texts(record: GraphRecord, pseudonyms: Pseudonyms) -> GraphRecord:
    if isinstance(record, AssetRecord):
        columns = record.columns and tuple(map(_blanked_column, record.columns))
        return _changed(
            record, description=blanked_description(record.description), columns=columns
        )
    if not isinstance(record, ScriptRecord | RelationshipRecord):
        return record
    dialect, logged = record.dialect, record.method is Method.LOG_OBSERVED
    if isinstance(record, ScriptRecord):
        return _changed(record, text=redact(record.text, dialect, pseudonyms, logged=logged))

    def blank(sql: str | None) -> str | None:
        return sql and blanked_sql(sql, dialect, pseudonyms, logged=logged)

    def blank_pair(pair: ColumnPair) -> ColumnPair:
        return _changed(pair, expression=blank(pair.expression)) if pair.expression else pair

    return _changed(record, sql=blank(record.sql), columns=tuple(map(blank_pair, record.columns)))


def _blanked_column(column: ColumnRecord) -> ColumnRecord:
    description, data_type = blanked_description(column.description), blanked_type(column.data_type)
    is_same = description == column.description and data_type == column.data_type
    return column if is_same else replace(column, description=description, data_type=data_type)


def _renamed(columns: tuple[R, ...], rename: Callable[[str], str], *names: str) -> tuple[R, ...]:
    if all(rename(name := getattr(each, field)) == name for field in names for each in columns):
        return columns
    return tuple(
        _changed(each, **{field: rename(getattr(each, field)) for field in names})
        for each in columns
    )


def _changed(record: R, **values: Any) -> R:
    """Nearly every record stays as it is, and copying it would cost more than all the rest."""
    for field, value in values.items():
        if getattr(record, field) != value:
            return replace(record, **values)  # type: ignore[type-var]
    return record
