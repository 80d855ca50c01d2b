"""The facts in records that need no SQL analysis: assets, profiles and relationships."""

from collections.abc import Iterator
from functools import lru_cache

from headwater_analysis.sql.text.keys import statement_key
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.facts import (
    Claim,
    ColumnDetail,
    Detected,
    Edge,
    Fact,
    Mention,
    Profile,
    Statement,
)
from headwater_graph.model.profiles import WHOLE_ASSET
from headwater_graph.model.records import AssetRecord, ProfileRecord, RelationshipRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, LineageKind, Method, RelationshipClass
from headwater_workers.resolve.names import Names
from headwater_workers.resolve.stated_masks import checked_mask


def asset_facts(record: AssetRecord, urn: Urn, method: Method, names: Names) -> Iterator[Fact]:
    """Yield an asset's claims under its canonical `urn`, and containment edges with `method`."""
    # SQL Server and SQLite allow a column with no name, which nothing can refer to.
    columns = [column for column in record.columns or () if column.name]
    yield Claim(
        urn,
        record.strength,
        record.kind,
        name=record.name if urn == record.urn else None,
        columns=tuple(column.name for column in columns),
        columns_complete=record.columns_complete and len(columns) == len(record.columns or [None]),
        description=record.description,
        owner=record.owner,
        native_type=record.native_type,
        content=record.content_digest,
    )
    for column in columns:
        column_urn = names.column(urn, column.name)
        yield Claim(
            column_urn,
            record.strength,
            AssetKind.COLUMN,
            name=column.name,
            description=column.description,
            native_type=column.data_type,
            nullable=column.nullable,
        )
        yield Edge(column_urn, urn, RelationshipClass.CONTAINMENT, method)
    for container, partition in ((record.parent, False), (record.partition_of, True)):
        if container is not None and (whole := names.canonical(container)) != urn:
            yield Edge(urn, whole, RelationshipClass.CONTAINMENT, method, partition=partition)


def profile_facts(record: ProfileRecord, urn: Urn, names: Names) -> Iterator[Fact]:
    whole = next((each for each in record.columns if each.name == WHOLE_ASSET), None)
    rows = whole.rows if whole else None
    if record.not_sampled or record.extent or rows is not None:
        yield Profile(urn, rows, record.not_sampled, extent=record.extent)
    for column in record.columns:
        column_urn = urn if column is whole else names.column(urn, column.name)
        if column is not whole and (column.rows is not None or column.not_sampled):
            yield Profile(column_urn, column.rows, column.not_sampled, column.fingerprint)
        for finding in column.findings:
            yield Detected(column_urn, finding, finding.among or column.filled)
        for doubt in column.doubts or ():
            yield Detected(column_urn, doubt, column.filled, doubtful=True)


def relationship_facts(record: RelationshipRecord, names: Names) -> Iterator[Fact]:
    lineage = record.relationship_class is RelationshipClass.LINEAGE
    if (lineage or record.columns) and (record.from_urn.column or record.to_urn.column):
        raise InvalidInput(
            f"The relationship from {record.from_urn} to {record.to_urn} must join two tables, "
            "and list their columns as pairs."
        )
    statement = _statement(record.sql, record.dialect) if record.sql else None
    ends = names.canonical(record.from_urn), names.canonical(record.to_urn)
    if not is_dependency(record):
        return edges_at_both_grains(record, *ends, statement, names)
    dependant, table = ends
    used = [names.column(table, pair.to_column) for pair in record.columns] or [table]
    return (Mention(urn, dependant, record.method, statement, record.kind) for urn in used)


@lru_cache(maxsize=64)
def _statement(sql: str, dialect: str) -> Statement:
    """It comes again with each table that it reads."""
    return Statement(statement_key(sql, dialect), sql, dialect)


def is_dependency(record: RelationshipRecord) -> bool:
    """Whether the engine says that one table needs another, or its columns. No data moves."""
    form = (record.relationship_class, record.method, record.kind is not None)
    return form == (RelationshipClass.REFERENCE, Method.SYSTEM_CATALOG, True)


def edges_at_both_grains(
    record: RelationshipRecord, start: Urn, end: Urn, statement: Statement | None, names: Names
) -> Iterator[Fact]:
    lineage = record.relationship_class is RelationshipClass.LINEAGE
    kind = (record.kind or LineageKind.DERIVED) if lineage else None
    common = (record.relationship_class, record.method, statement, kind)
    if start != end or not lineage:
        complete = record.columns_complete or (not lineage and bool(record.columns))
        detail = ColumnDetail.COMPLETE if complete else ColumnDetail.UNSTATED
        yield Edge(start, end, *common, detail=detail)
    else:
        yield from names.gap_if_joined(record.from_urn, record.to_urn, statement)
    for pair in record.columns:
        concealment, steps = checked_mask(pair, record.dialect)
        indirect = pair.derivation is not None and pair.derivation.indirect
        yield Edge(
            names.column(start, pair.from_column),
            end if indirect else names.column(end, pair.to_column),
            *common,
            derivation=pair.derivation,
            expression=pair.expression,
            concealment=concealment,
            steps=steps,
        )
