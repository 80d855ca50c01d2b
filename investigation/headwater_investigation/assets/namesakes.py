"""Which of several assets a short name means, where some only share it with a table."""

from collections.abc import Collection

from headwater_graph.model.assets import Asset
from headwater_graph.model.platforms import UNPLACED_SQL
from headwater_graph.model.records import DUMPED_TABLE
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind
from headwater_graph.store.facts import units
from headwater_graph.store.reads import asset_reads
from headwater_graph.store.reads.snapshot import Snapshot

_TABLES = (AssetKind.TABLE, AssetKind.VIEW, AssetKind.DATASET)


def without_namesakes(snapshot: Snapshot, matches: list[Urn]) -> list[Urn]:
    """Leave out what gives way to a table: its copies in files, folders, and mere texts."""
    if len(matches) < 2 or not any(map(_may_give_way, matches)):
        return matches
    assets = asset_reads.load(snapshot, {urn.table for urn in matches})
    meant = [each for each in assets.values() if not _is_dumped(each)]
    if any(each.kind in _TABLES and not each.urn.rules.holds_files for each in meant):
        # A database file in a scanned folder has its tables a second time.
        meant = [each for each in meant if not _is_in_database_file(each)]
    if any(each.kind in _TABLES for each in meant):
        meant = [each for each in meant if not _is_folder_or_text(each)]
    if any(each.live_sources and not each.urn.rules.holds_files for each in meant):
        declared = _declared_by_dumps(snapshot, [each for each in meant if not each.live_sources])
        meant = [each for each in meant if each.urn not in declared]
    tables = {each.urn for each in meant}
    return [urn for urn in matches if urn.table in tables] or matches


def _may_give_way(urn: Urn) -> bool:
    return urn.rules.holds_files or urn.rules is UNPLACED_SQL


def _is_dumped(asset: Asset) -> bool:
    return asset.shown is not None and asset.shown.native_type == DUMPED_TABLE


def _is_in_database_file(asset: Asset) -> bool:
    return asset.urn.rules.holds_files and bool(asset.shown and asset.shown.native_type == "table")


def _is_folder_or_text(asset: Asset) -> bool:
    if asset.kind is AssetKind.FILE:
        return bool(asset.live_sources and asset.shown and not asset.shown.columns)
    return asset.kind is AssetKind.FOLDER and asset.urn.rules.holds_files


def _declared_by_dumps(snapshot: Snapshot, tables: Collection[Asset]) -> set[Urn]:
    """Find the tables that are known only from files which also hold their rows."""
    unit_ids = [held.unit_id for table in tables for held in table.claims]
    scripts = units.summaries_by_id(snapshot.database, unit_ids)
    rows_of = {
        table.urn: [
            Urn.parse(scripts[c.unit_id].subject).child(table.urn.name) for c in table.claims
        ]
        for table in tables
        if table.claims and all(_is_file(scripts.get(c.unit_id)) for c in table.claims)
    }
    rows = asset_reads.load(snapshot, {urn for each in rows_of.values() for urn in each})
    return {
        table
        for table, places in rows_of.items()
        if all(urn in rows and _is_dumped(rows[urn]) for urn in places)
    }


def _is_file(unit: units.UnitSummary | None) -> bool:
    return unit is not None and Urn.parse(unit.subject).rules.holds_files
