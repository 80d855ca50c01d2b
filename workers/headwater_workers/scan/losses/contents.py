"""Files and tables that are still there, but without the content that was known of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from headwater_connectors.kit.addresses import unresolved_urn
from headwater_graph.model.records import AssetRecord, GraphRecord, ProfileRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength
from headwater_graph.store.sources.sources import LossKind
from headwater_workers.resolve import record_codec
from headwater_workers.scan.losses.difference import (
    Difference,
    LostPart,
    file_of,
    folded,
    is_asset,
    upwards,
)

#: Such a file can describe things that lie elsewhere, as a dbt model does its table.
_DESCRIBING = (".sql", ".yml", ".yaml", ".json", ".py")


def cut_off(difference: Difference, files: Collection[Path]) -> Iterator[LostPart]:
    """Yield, for each of these cut-off files, the units that the scan would change."""
    if not files:
        return
    differing = {*difference.gone, *difference.changed}
    stored = difference.spool.pseudonyms.urn
    in_file: dict[Urn | None, set[str]] = defaultdict(set)
    for key, subject in difference.subjects.items():
        file = file_of(subject)
        for place in upwards(folded(file)) if file else [None]:
            in_file[place].add(key)
    for path in sorted(files):
        urn = stored(Urn.of_file(path))
        # A .sql file that is a link lies under its own name, and a data file under its target's.
        own = in_file[folded(urn)] or in_file[folded(stored(unresolved_urn(path)))]
        if urn == difference.root:
            own = differing
        elif path.suffix.lower() in _DESCRIBING and _were_only_examined(difference, own):
            beside = in_file[folded(stored(Urn.of_file(path.parent)))]
            described = {key for key in beside if difference.subjects[key].platform != "file"}
            own = own | in_file[None] | described
        if any(key in difference.stored for key in own & differing):
            yield LostPart(urn, LossKind.CUT_OFF, own & differing)


def _were_only_examined(difference: Difference, keys: set[str]) -> bool:
    """Whether a file's own units hold no table and no script."""
    return all(
        isinstance(record, ProfileRecord)
        or (isinstance(record, AssetRecord) and not record.columns)
        for _, record in difference.stored_records(keys)
    )


def without_rows(difference: Difference) -> Iterator[LostPart]:
    """Yield the tables and files that have no rows now, and would lose a column or a label."""
    rewritten = {key for key in difference.changed if key in difference.stored}
    candidates = {key for key in rewritten if is_asset(key) or key.startswith("profile ")}
    now = {
        each.key: record
        for each in difference.spool.records(candidates)
        if _has_no_rows(record := record_codec.decode(each.record))
    }
    lost = [key for key, before in difference.stored_records(now) if _would_lose(before, now[key])]
    places = {key: difference.subjects[key] for key in lost}
    # A table keeps only its sample, so that it can still be altered. A file keeps all.
    files = {urn: set[str]() for urn in places.values() if urn.rules.holds_files}
    for key in (*difference.gone, *difference.changed) if files else ():
        files.get(difference.subjects[key], set()).add(key)
    yield from (LostPart(urn, LossKind.NO_ROWS, keys) for urn, keys in files.items())
    for key, urn in places.items():
        if urn not in files:
            yield LostPart(urn, LossKind.NO_ROWS, {key})


def _has_no_rows(record: GraphRecord) -> bool:
    if isinstance(record, AssetRecord):
        is_file = (
            record.kind in (AssetKind.FILE, AssetKind.DATASET) and record.urn.rules.holds_files
        )
        return is_file and record.strength is ClaimStrength.LIVE and not record.content_digest
    return isinstance(record, ProfileRecord) and {c.rows for c in record.columns} == {0}


def _would_lose(before: GraphRecord, now: GraphRecord) -> bool:
    if isinstance(before, AssetRecord) and isinstance(now, AssetRecord):
        names = {column.name for column in now.columns or ()}
        return any(column.name not in names for column in before.columns or ())
    if isinstance(before, ProfileRecord) and isinstance(now, ProfileRecord):
        # With other columns it is another table, and the old sample would not fit it.
        fits = {column.name for column in before.columns} <= {column.name for column in now.columns}
        return fits and any(each.matches for column in before.columns for each in column.findings)
    return False
