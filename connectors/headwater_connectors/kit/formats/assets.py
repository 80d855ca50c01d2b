"""The assets and the profiles that an examined file gives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from headwater_connectors.kit.base import Examining
from headwater_connectors.kit.formats.examining import Examined, ExaminedTable, examine, sentence
from headwater_connectors.kit.formats.file_names import format_of
from headwater_connectors.kit.formats.readers import Event, Inside
from headwater_connectors.kit.wording import shown
from headwater_graph.model.profiles import Extent
from headwater_graph.model.records import AssetRecord, Notice, ProfileRecord, Record, Unread
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, Examination


def examined_records(
    file: AssetRecord, events: Iterable[Event], examining: Examining | None
) -> Iterator[Record]:
    """Yield the records of a file and of all inside it. The file's own asset comes last."""
    watched = examining.watched(events) if examining else events
    for each in examine(watched, file.urn.name, examining.detector if examining else None):
        asset = file
        if each.inside:
            urn, parent = urn_of(file.urn, each.inside), urn_of(file.urn, each.inside[:-1])
            asset = AssetRecord(urn, AssetKind.FILE, parent=parent)
        records = _records(asset, each)
        yield from (r for r in records if examining or not isinstance(r, ProfileRecord))


def not_read(asset: AssetRecord, reason: str) -> Iterator[Record]:
    """Yield an asset that nothing was read of, with the reason for the coverage ledger."""
    yield ProfileRecord(asset.urn, (), reason, Extent(Examination.NOT_READ, reason=reason))
    yield asset


def urn_of(file: Urn, inside: Inside) -> Urn:
    return file.child(*(name for path in inside for name in path)) if inside else file


def table_urn(file: Urn, examined: Examined, table: ExaminedTable) -> Urn:
    """`file` is the URN of the examined file itself."""
    return file if table is examined.own_table else file.child(table.layout.table)


def _records(file: AssetRecord, examined: Examined) -> Iterator[Record]:
    urn, failure, own = file.urn, examined.failure, examined.own_table
    unread = None
    if failure and not failure.is_opaque:
        unread = sentence(failure.cause)
        yield Unread(urn, f"Cannot read {shown(urn)}: {failure.cause}.")
    for table in examined.tables:
        place = table_urn(urn, examined, table)
        yield from (Notice(f"In {shown(place)}, {remark}.") for remark in table.layout.remarks)
        if table is not own:
            yield from _table_records(place, urn, examined, table, unread)
    is_empty = not (failure or examined.extent.rows or (own and own.layout.columns))
    if is_empty and own and format_of(urn.name):
        yield Notice(f"{shown(urn)} is empty.")
    columns = (*(own.profiles if own else ()), *filter(None, [examined.text]))
    is_not_read = examined.extent.examination is Examination.NOT_READ
    reason = examined.extent.reason if is_not_read else unread
    yield ProfileRecord(urn, columns, reason, examined.extent)
    # Files with nothing of note in them, such as licences, are no copies worth an edge.
    digest = examined.digest if examined.is_notable else None
    file_type = examined.file_type.name if examined.file_type else file.native_type
    yield _with_columns(replace(file, native_type=file_type, content_digest=digest), own)


def _table_records(
    urn: Urn, file: Urn, examined: Examined, table: ExaminedTable, unread: str | None
) -> Iterator[Record]:
    if table.is_whole:
        extent, unread = Extent(Examination.WHOLE, table.rows, table.rows), None
    else:
        extent = Extent(Examination.SAMPLED, table.rows, reason=examined.extent.reason or unread)
    yield ProfileRecord(urn, table.profiles, unread, extent)
    word = examined.file_type.tables_are if examined.file_type else None
    yield _with_columns(AssetRecord(urn, AssetKind.TABLE, native_type=word, parent=file), table)


def _with_columns(asset: AssetRecord, table: ExaminedTable | None) -> AssetRecord:
    if table is None:
        return asset
    columns = tuple(table.layout.columns.values())
    return replace(asset, columns=columns or None, columns_complete=table.layout.columns_complete)
