"""Measures a file, a dataset or a folder as it is now."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from headwater_connectors.kit.base import ScanError
from headwater_connectors.kit.formats.pieces import values_in
from headwater_connectors.kit.formats.table import Table
from headwater_connectors.kit.wording import shown
from headwater_connectors.storage.files.inventory import table_at
from headwater_connectors.storage.files.stores import Listing
from headwater_connectors.storage.files.tallies import tally_for
from headwater_graph.model.health import Metric, Observation, Probe, SeriesKey, Value
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind


def is_gone(path: Path) -> bool:
    """Tell whether a path is certainly missing, and not merely unreadable."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def observe(
    listing: Listing, urn: Urn, kind: AssetKind, probes: Sequence[Probe], zone: tzinfo
) -> Observation:
    for skipped in listing.skipped:
        if skipped.warning and _overlap(skipped.urn, urn):
            return Observation(failure=f"{shown(skipped.urn)} cannot be listed.")
    files = [file for file in listing.files if _overlap(file.urn, urn)]
    if kind in (AssetKind.FOLDER, AssetKind.DATASET):
        # A marker or a log that is written beside them is no new data.
        files = [f for f in files if f.format and not any(n.startswith(".") for n in f.path)]
    modified = max((file.modified for file in files if file.modified), default=None)
    written: dict[SeriesKey, Value] = {(Metric.AGE, ()): modified}
    if kind is AssetKind.FOLDER:
        if urn.platform == "file" and is_gone(Path("/", *urn.segments)):
            return Observation(present=False)
        return Observation(True, {}, written | {(Metric.FILES, ()): len(files)}, modified)
    if not files or not probes:
        return Observation(bool(files), modified=modified)
    seen = Observation(values=written, modified=modified)
    try:
        table = table_at(listing, urn)
        if table is None:
            failure = f"{shown(urn)} is not one table: monitor a sheet of it."
            is_file = kind is AssetKind.FILE and any(file.urn == urn for file in files)
            return replace(seen, failure=failure) if is_file else Observation(present=False)
        seen = replace(seen, columns=table.types)
        return replace(seen, values=written | _values(table, probes, zone))
    except ScanError as error:
        return replace(seen, failure=str(error))


def _overlap(one: Urn, other: Urn) -> bool:
    return one.within(other) or other.within(one)


def _values(table: Table, probes: Sequence[Probe], zone: tzinfo) -> dict[SeriesKey, Value]:
    tallies = {
        probe.key: (tally_for(probe, zone), probe.columns)
        for probe in probes
        if probe.columns and table.types.keys() >= set(probe.columns)
    }
    for batch in table.batches() if tallies else ():
        for tally, names in tallies.values():
            for row in zip(*(values_in(batch[name]) for name in names), strict=True):
                tally.add(row)
    results = {key: tally.result() for key, (tally, _) in tallies.items()}
    return results | {(Metric.ROWS, ()): table.row_count}
