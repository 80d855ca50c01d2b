"""Looking at values. They go from the connector to detection, and no further."""

from collections.abc import Container, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from headwater_analysis.detection import BUILT_IN_LABELS, Detector, merged_layouts, merged_paths
from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_connectors.kit.base import Connector, NotSampled, PartlyRead, Sample, ScanError
from headwater_graph.common.credentials import Keyring
from headwater_graph.common.errors import HeadwaterError
from headwater_graph.common.settings import load_settings
from headwater_graph.model.profiles import Finding
from headwater_graph.model.records import AssetRecord, ProfileRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Evidence
from headwater_graph.store.curation import labels
from headwater_graph.store.facts import units
from headwater_graph.store.facts.staging import unit_id
from headwater_graph.store.reads import asset_reads
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_workers.job_run import JobRun
from headwater_workers.resolve import record_codec
from headwater_workers.scan.full_scan import examine_rows
from headwater_workers.scan.real_names import real_column, real_column_names, real_patterns
from headwater_workers.scan.spool import Spool
from headwater_workers.scan.table_profiles import (
    Earlier,
    TableRead,
    examine_sample,
    is_whole,
    read_profile,
    unread_profile,
    with_sample,
)
from headwater_workers.settings import WorkerSettings

T = TypeVar("T")

_PROGRESS_ROWS = 1000
#: A full count judges so many rows together, or fewer that hold so many characters.
_BATCH_ROWS = 50_000
_BATCH_CHARACTERS = 8_000_000


def make_detector(run: JobRun, keyring: Keyring) -> Detector:
    return Detector(keyring.fingerprint_key, real_patterns(run.database, run.warn))


def profile_assets(
    run: JobRun,
    connector: Connector,
    detector: Detector,
    spool: Spool,
    tables: Sequence[AssetRecord],
    sample: bool,
    stored: Container[str],
    full: bool = False,
) -> set[str]:
    """Add each table's profile to the spool. Returns the keys of earlier profiles to keep.

    `stored` has the keys of the source's units. What a sample once found is not forgotten only
    because this scan takes none. With `full`, each table that its sample does not hold whole is
    then read to its end.
    """
    if not tables:
        return set()
    assets = {table.urn: table for table in tables}
    known_labels = {*BUILT_IN_LABELS, *(each.label for each in labels.patterns(run.database))}
    kept = set()

    def add(asset: AssetRecord, read: TableRead | NotSampled) -> None:
        key = record_codec.key(ProfileRecord(spool.pseudonyms.urn(asset.urn), ()))
        if isinstance(read, TableRead):
            needs_earlier = key in stored and not is_whole(asset, read)
            earlier = _stored_findings(run, key, asset, spool.pseudonyms) if needs_earlier else {}
            spool.add(read_profile(detector, asset, read, earlier, known_labels))
            return
        if read.failed:
            run.warn([f"{asset.urn.qualified_name} was not sampled. {read.reason}"])
        profile = unread_profile(detector, asset, read)
        if (read.failed or not sample) and key in stored:
            kept.add(key)
            # The ledger still has to say that today's rows were not read.
            profile = replace(profile, columns=())
        spool.add(profile)

    run.begin("Sampling" if sample else "Labelling", len(assets))
    unfinished: list[tuple[AssetRecord, TableRead | NotSampled]] = []
    for answer in _answers(connector, list(assets.values()), sample):
        asset = assets[answer.urn]
        read = examine_sample(detector, asset, answer) if isinstance(answer, Sample) else answer
        if full and (read.shortfall if isinstance(read, TableRead) else read.failed):
            unfinished.append((asset, read))
        else:
            add(asset, read)
        run.advance()
    if unfinished:
        known = (read.rows or 0 for _, read in unfinished if isinstance(read, TableRead))
        run.begin("Reading every row", sum(known) or None)
    for asset, read in unfinished:
        add(asset, _read_to_end(run, connector, detector, asset, read))
    return kept


def _read_to_end(
    run: JobRun,
    connector: Connector,
    detector: Detector,
    table: AssetRecord,
    sampled: TableRead | NotSampled,
) -> TableRead | NotSampled:
    """Where it fails, what its sample found still counts."""
    with closing(_without_values_in_errors(connector.batches(table))) as batches:
        read = examine_rows(run, detector, table, batches)
    if not read.shortfall:
        return read
    if isinstance(sampled, NotSampled):
        return read if read.rows_examined else sampled
    run.warn([f"{table.urn.qualified_name} was not examined whole. {read.shortfall}"])
    return with_sample(read, sampled)


def count_matches(run: JobRun, connector: Connector, detector: Detector, source_id: str) -> None:
    """Count the rows of one column that hold a label, by reading all of them."""
    urn, label = Urn.parse(run.job.arguments["column"]), run.job.arguments["label"]
    column = asset_reads.load(Snapshot.now(run.database), [urn])[urn]
    # An alias can make one column of several files' columns.
    places = [
        (table, held.claim.name)
        for held in column.claims
        if held.source_id == source_id and held.claim.name
        for stored in units.records(run.database, [held.unit_id])
        if isinstance(table := record_codec.decode(stored.record), AssetRecord)
    ]
    if not places:
        raise ScanError(f"The source no longer has the column {urn}.")
    run.begin("Counting")
    rows = filled = 0
    found: list[Finding] = []
    obscured: list[PartlyRead] = []
    for place in places:
        table, name = real_column(connector, *place, Pseudonyms.of(run.database.keyring))
        values = _until_obscured(connector.column_values(table, name), obscured)
        for batch in _batches(run, _without_values_in_errors(values)):
            rows += len(batch)
            filled += sum(value is not None and value != "" for value in batch)
            found.append(detector.count(label, name, batch))
    total = _summed(label, found)
    if obscured and not total.matches:
        raise obscured[0]
    labels.store_count(run.database, urn, total, rows, filled)
    run.counts |= {"rows": rows, "matches": total.matches}


def _until_obscured(values: Iterator[T], noted: list[PartlyRead]) -> Iterator[T]:
    try:
        yield from values
    except PartlyRead as obscured:
        noted.append(obscured)


def _batches(run: JobRun, values: Iterable[object]) -> Iterator[list[object]]:
    """Chance shows only among many, so the last rows join the batch before them."""
    full: list[object] = []
    batch: list[object] = []
    characters = rows = 0
    for rows, value in enumerate(values, 1):
        batch.append(value)
        characters += len(value) if isinstance(value, str | bytes) else 0
        if len(batch) >= _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            if full:
                yield full
            full, batch, characters = batch, [], 0
        if rows % _PROGRESS_ROWS == 0:
            run.advance(_PROGRESS_ROWS)
    run.advance(rows % _PROGRESS_ROWS)
    yield full + batch


def _summed(label: str, parts: Sequence[Finding]) -> Finding:
    found = [part for part in parts if part.matches]
    if not found:
        return Finding(label, Evidence.VALUES)
    layouts = merged_layouts(part.layouts for part in found)
    matches, paths = sum(part.matches for part in found), merged_paths(part.paths for part in found)
    return replace(found[0], matches=matches, layouts=layouts, places=None, paths=paths)


def _stored_findings(run: JobRun, key: str, table: AssetRecord, names: Pseudonyms) -> Earlier:
    real = real_column_names(table, names)
    return {
        real.get(column.name, column.name): column.findings
        for stored in units.records(run.database, [unit_id(run.job.source_id or "", key)])
        if isinstance(record := record_codec.decode(stored.record), ProfileRecord)
        for column in record.columns
    }


def _answers(
    connector: Connector, assets: Sequence[AssetRecord], sample: bool
) -> Iterator[Sample | NotSampled]:
    """One for each asset, whatever becomes of the connector."""
    waiting = dict.fromkeys(asset.urn for asset in assets)
    reason = "Its connector gave no sample." if sample else "Sampling is off for its source."
    if sample and assets:
        answers = connector.sample(assets, load_settings(WorkerSettings).sample_rows)
        try:
            for answer in _without_values_in_errors(answers):
                if answer.urn in waiting:
                    del waiting[answer.urn]
                    yield answer
        except HeadwaterError as error:
            reason = str(error)
    for urn in waiting:
        yield NotSampled(urn, reason, failed=sample)


def _without_values_in_errors(items: Iterator[T]) -> Generator[T, None, None]:
    try:
        yield from items
    except HeadwaterError:
        raise
    except Exception as error:
        # A driver's own message can quote the value that it failed on.
        raise ScanError(f"Reading values failed ({type(error).__name__}).") from None
