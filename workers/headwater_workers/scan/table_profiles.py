"""A table's profile: what was found in each column, and how much of the table that rests on."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from headwater_analysis.detection import Detector, merged_layouts
from headwater_analysis.detection.tally import merged_paths
from headwater_connectors.kit.base import NotSampled, Sample
from headwater_connectors.kit.relational.policies import ObscuredSample
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_graph.model.profiles import ColumnProfile, Extent, Finding
from headwater_graph.model.records import AssetRecord, ColumnRecord, ProfileRecord
from headwater_graph.model.vocabulary import Evidence, Examination

_SAMPLE = "Only a sample of its rows was read: `headwater scan --full` reads them all."
_CUT = "The sample cut its long values: `headwater scan --full` reads them whole."
_COLUMNS = "Some of its columns could not be read."
_KEPT = "It keeps the labels that were found when all of its rows were last read."

#: By the real name of each column, what the source's last scan found in it.
Earlier = Mapping[str, tuple[Finding, ...]]


@dataclass(frozen=True, slots=True)
class TableRead:
    """What a sample or a full scan made of a table's values."""

    #: By name, the columns that were read.
    columns: Mapping[str, ColumnProfile]
    rows_examined: int
    rows: int | None
    rows_estimated: bool = False
    #: Why rows, or parts of values, were left out. None if none were.
    shortfall: str | None = None
    #: By column, why finding nothing in it proves nothing.
    obscured: Mapping[str, str] = field(default_factory=dict)

    def is_whole(self, column: str) -> bool:
        return not self.shortfall and column in self.columns and column not in self.obscured


def examine_sample(detector: Detector, asset: AssetRecord, sample: Sample) -> TableRead:
    positions = {name: position for position, name in enumerate(sample.columns)}
    columns = {
        column.name: detector.profile(
            column.name,
            [row[positions[column.name]] for row in sample.rows],
            table_name=asset.urn.name,
            data_type=column.data_type,
        )
        for column in asset.columns or ()
        if column.name and column.name in positions
    }
    columns = {name: _without_places(profile) for name, profile in columns.items()}
    counted = sample if isinstance(sample, CountedSample) else CountedSample.of(sample)
    rows, total, estimated = len(sample.rows), counted.total, counted.total_is_estimate
    obscured = sample.reasons if isinstance(sample, ObscuredSample) else {}
    if total == rows and not estimated:
        return TableRead(columns, rows, total, False, _CUT if counted.cut else None, obscured)
    # An estimate can be older than most of the rows.
    known = total if total and total > rows else None
    return TableRead(columns, rows, known, estimated and bool(known), _SAMPLE, obscured)


def with_sample(failed: TableRead, sample: TableRead) -> TableRead:
    """Join a table's sample and the rows that a full scan read before it failed."""
    larger, other = (
        (failed, sample) if failed.rows_examined > sample.rows_examined else (sample, failed)
    )
    columns = {**other.columns, **larger.columns}
    for name, profile in other.columns.items():
        found = [replace(each, among=profile.filled) for each in profile.findings if each.matches]
        columns[name] = _with_earlier(columns[name], found)
    rows = sample.rows if (sample.rows or 0) >= larger.rows_examined else None
    return replace(
        sample,
        columns=columns,
        rows_examined=larger.rows_examined,
        rows=rows,
        shortfall=failed.shortfall,
    )


def is_whole(asset: AssetRecord, read: TableRead) -> bool:
    """Whether every row of every column was examined."""
    return asset.columns_complete and all(read.is_whole(c.name) for c in asset.columns or ())


def unread_profile(detector: Detector, asset: AssetRecord, why: NotSampled) -> ProfileRecord:
    """Profile a table by its columns' names alone."""
    named = (_by_name(detector, asset, column) for column in asset.columns or () if column.name)
    by_names = asset.columns and not why.failed
    extent = Extent(Examination.NAMES_ONLY if by_names else Examination.NOT_READ, reason=why.reason)
    return ProfileRecord(asset.urn, tuple(c for c in named if c.findings), why.reason, extent)


def read_profile(
    detector: Detector,
    asset: AssetRecord,
    read: TableRead,
    earlier: Earlier,
    labels: Container[str],
) -> ProfileRecord:
    """Profile a table that was read.

    A label that was found by reading every row is kept until every row is read again, if it is
    still among `labels`. Under a policy, so is any label of a column that now looks clean.
    """
    columns, keeps = [], False
    for column in asset.columns or ():
        profile = read.columns.get(column.name) or _by_name(detector, asset, column)
        before = earlier.get(column.name, ())
        if (why := read.obscured.get(column.name)) and not profile.findings:
            by_name = _by_name(detector, asset, column)
            findings = before or by_name.findings
            filled = max((finding.matches for finding in findings), default=0)
            profile = replace(by_name, filled=filled, findings=findings, not_sampled=why)
        else:
            profile = profile if read.shortfall else _proven(profile)
            proven = [each for each in before if each.among and each.label in labels]
            if proven and not read.is_whole(column.name):
                profile, keeps = _with_earlier(profile, proven), True
        if column.name and (profile.rows is not None or profile.findings or profile.not_sampled):
            columns.append(profile)
    return ProfileRecord(asset.urn, tuple(columns), extent=_extent(asset, read, keeps))


def _extent(asset: AssetRecord, read: TableRead, keeps: bool) -> Extent:
    if is_whole(asset, read):
        return Extent(Examination.WHOLE, read.rows_examined, read.rows_examined)
    names = [column.name for column in asset.columns or ()]
    lacks_columns = not asset.columns_complete or any(name not in read.columns for name in names)
    policies = sorted({why for name, why in read.obscured.items() if name in read.columns})
    reasons = [read.shortfall, _COLUMNS if lacks_columns else None, *policies]
    reason = " ".join(filter(None, (*reasons, _KEPT if keeps else None)))
    # A row policy hides rows from a count too.
    rows = None if read.obscured.keys() >= set(names) else read.rows
    estimated = (rows is not None and read.rows_estimated) or None
    return Extent(Examination.SAMPLED, read.rows_examined, rows, reason, estimated)


def _by_name(detector: Detector, asset: AssetRecord, column: ColumnRecord) -> ColumnProfile:
    return detector.profile(
        column.name, None, table_name=asset.urn.name, data_type=column.data_type
    )


def _without_places(profile: ColumnProfile) -> ColumnProfile:
    """A row's number in a sample says nothing of where it lies in the table."""
    if not profile.findings and not profile.doubts:
        return profile
    findings, doubts = (
        tuple(replace(each, places=None) for each in some or ())
        for some in (profile.findings, profile.doubts)
    )
    return replace(profile, findings=findings, doubts=doubts or None)


def _proven(profile: ColumnProfile) -> ColumnProfile:
    findings = (
        replace(each, among=profile.filled) if each.evidence is Evidence.VALUES else each
        for each in profile.findings
    )
    return replace(profile, findings=tuple(findings)) if profile.findings else profile


def _with_earlier(profile: ColumnProfile, proven: list[Finding]) -> ColumnProfile:
    findings = {each.label: each for each in profile.findings}
    for old in proven:
        new = findings.get(old.label)
        findings[old.label] = old
        if new and new.evidence is Evidence.VALUES:
            # The higher rate is shown, so that a few old matches do not hide a flood of new ones.
            is_higher = new.matches * (old.among or 0) > old.matches * profile.filled
            shown = replace(new, among=profile.filled) if is_higher else old
            findings[old.label] = replace(
                shown,
                layouts=merged_layouts([old.layouts, new.layouts]),
                paths=merged_paths([old.paths, new.paths]),
            )
    doubts = tuple(each for each in profile.doubts or () if each.label not in findings)
    return replace(profile, findings=tuple(findings.values()), doubts=doubts or None)
