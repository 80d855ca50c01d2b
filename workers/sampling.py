"""Looking at values. They go from the connector to detection, and no further."""

from collections.abc import Container, Iterator, Sequence
from typing import TypeVar

from connectors.base import Connector, NotSampled, Sample, ScanError
from detection import Detector
from graph_schema.credentials import Keyring
from graph_schema.errors import HeadwaterError
from graph_schema.profiles import ColumnProfile
from graph_schema.records import AssetRecord, ProfileRecord
from graph_schema.settings import load_settings
from graph_schema.store import asset_reads, labels, units
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn
from workers.job_run import JobRun
from workers.resolve import record_codec
from workers.settings import WorkerSettings
from workers.spool import Spool

T = TypeVar("T")

_PROGRESS_ROWS = 1000


def make_detector(run: JobRun, keyring: Keyring) -> Detector:
    return Detector(keyring.fingerprint_key, labels.patterns(run.database))


def profile_assets(
    run: JobRun,
    connector: Connector,
    detector: Detector,
    spool: Spool,
    tables: Sequence[AssetRecord],
    sample: bool,
    stored: Container[str],
) -> set[str]:
    """Adds a profile of each table to the spool, or returns the key of the earlier one to keep.

    `stored` has the keys of the source's units. What a sample once found is not forgotten only
    because this scan takes none.
    """
    if not tables:
        return set()
    assets = {table.urn: table for table in tables}
    run.begin("Sampling" if sample else "Labelling", len(assets))
    kept = set()
    for answer in _answers(connector, list(assets.values()), sample):
        asset = assets[answer.urn]
        earlier = record_codec.key(ProfileRecord(asset.urn, ()))
        if isinstance(answer, NotSampled) and answer.failed:
            run.warn([f"{asset.urn.qualified_name} was not sampled. {answer.reason}"])
        if isinstance(answer, NotSampled) and (answer.failed or not sample) and earlier in stored:
            kept.add(earlier)
        else:
            spool.add(_profile(detector, asset, answer))
        run.advance()
    return kept


def profiles(
    connector: Connector, detector: Detector, tables: Sequence[AssetRecord]
) -> Iterator[ProfileRecord]:
    assets = {table.urn: table for table in tables}
    for answer in _answers(connector, tables, sample=True):
        yield _profile(detector, assets[answer.urn], answer)


def count_matches(run: JobRun, connector: Connector, detector: Detector, source_id: str) -> None:
    """Examine every row of one column."""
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
    rows = matches = 0
    for table, name in places:
        for value in _without_values_in_errors(connector.column_values(table, name)):
            rows += 1
            matches += detector.matches(label, value, name)
            if rows % _PROGRESS_ROWS == 0:
                run.advance(_PROGRESS_ROWS)
    run.advance(rows % _PROGRESS_ROWS)
    labels.store_count(run.database, urn, label, rows, matches)
    run.counts |= {"rows": rows, "matches": matches}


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


def _without_values_in_errors(items: Iterator[T]) -> Iterator[T]:
    try:
        yield from items
    except HeadwaterError:
        raise
    except Exception as error:
        # A driver's own message can quote the value that it failed on.
        raise ScanError(f"Reading values failed ({type(error).__name__}).") from None


def _profile(detector: Detector, asset: AssetRecord, answer: Sample | NotSampled) -> ProfileRecord:
    sample = answer if isinstance(answer, Sample) else Sample(asset.urn, (), ())
    positions = {name: position for position, name in enumerate(sample.columns)}
    columns: list[ColumnProfile] = []
    for column in asset.columns or ():
        at = positions.get(column.name)
        values = None if at is None else [row[at] for row in sample.rows]
        profile = detector.profile(
            column.name, values, table_name=asset.urn.name, data_type=column.data_type
        )
        if column.name and (profile.rows is not None or profile.findings):
            columns.append(profile)
    reason = answer.reason if isinstance(answer, NotSampled) else None
    return ProfileRecord(asset.urn, tuple(columns), reason)
