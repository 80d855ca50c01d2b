"""Taking credentials and personal values out of a record's text, before anything stores it."""

from dataclasses import replace

from graph_schema.records import AssetRecord, GraphRecord, RelationshipRecord, ScriptRecord
from sql_lineage.text.redact import redact


def blanked(record: GraphRecord) -> GraphRecord:
    if isinstance(record, ScriptRecord):
        return replace(record, text=redact(record.text, record.dialect))
    if isinstance(record, AssetRecord):
        columns = record.columns and tuple(
            replace(column, description=_blanked_prose(column.description))
            for column in record.columns
        )
        return replace(record, description=_blanked_prose(record.description), columns=columns)
    if not isinstance(record, RelationshipRecord):
        return record
    return replace(
        record,
        sql=record.sql and redact(record.sql, record.dialect),
        columns=tuple(
            replace(pair, expression=pair.expression and redact(pair.expression, record.dialect))
            for pair in record.columns
        ),
    )


def _blanked_prose(text: str | None) -> str | None:
    """Each line is blanked as a comment in SQL would be."""
    if not text:
        return text
    commented = "\n".join(f"-- {line}" for line in text.splitlines())
    return "\n".join(line.removeprefix("-- ") for line in redact(commented, "").split("\n"))
