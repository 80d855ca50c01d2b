"""Taking credentials and personal values out of a record's text, before anything stores it."""

from dataclasses import replace
from functools import lru_cache

from graph_schema.records import (
    AssetRecord,
    ColumnPair,
    GraphRecord,
    RelationshipRecord,
    ScriptRecord,
)
from sql_lineage.text.redact import redact


def blanked(record: GraphRecord) -> GraphRecord:
    if isinstance(record, ScriptRecord):
        return replace(record, text=redact(record.text, record.dialect))
    if isinstance(record, AssetRecord):
        columns = record.columns and tuple(
            replace(c, description=_blanked_prose(c.description)) if c.description else c
            for c in record.columns
        )
        return replace(record, description=_blanked_prose(record.description), columns=columns)
    if not isinstance(record, RelationshipRecord):
        return record
    sql = record.sql and _blanked_sql(record.sql, record.dialect)
    pairs = tuple([_blanked_pair(p, record.dialect) if p.expression else p for p in record.columns])
    if sql == record.sql and pairs == record.columns:
        return record
    return replace(record, sql=sql, columns=pairs)


# A statement comes again with each table that it reads, and an expression with each column.
_blanked_sql = lru_cache(maxsize=256)(redact)


def _blanked_pair(pair: ColumnPair, dialect: str) -> ColumnPair:
    expression = _blanked_sql(pair.expression or "", dialect)
    return pair if expression == pair.expression else replace(pair, expression=expression)


def _blanked_prose(text: str | None) -> str | None:
    """Each line is blanked as a comment in SQL would be."""
    if not text:
        return text
    commented = "\n".join(f"-- {line}" for line in text.splitlines())
    return "\n".join(line.removeprefix("-- ") for line in redact(commented, "").split("\n"))
