"""Examining every row of a table."""

from collections import Counter
from collections.abc import Iterator, Mapping

from headwater_analysis.detection import Detector
from headwater_analysis.detection.examiners import ColumnExaminer, Values
from headwater_connectors.kit.base import PartlyRead, ScanError
from headwater_graph.model.records import AssetRecord
from headwater_workers.job_run import JobRun
from headwater_workers.scan.table_profiles import TableRead

_SHORT = "Its connector gave fewer values than the table has rows."


def examine_rows(
    run: JobRun, detector: Detector, table: AssetRecord, batches: Iterator[Mapping[str, Values]]
) -> TableRead:
    """Examine all of a table's batches. If they fail, what came before the failure still counts."""
    types = {column.name: column.data_type for column in table.columns or () if column.name}
    examiners: dict[str, ColumnExaminer] = {}
    rows = Counter[str]()
    done, failure = 0, None
    obscured: dict[str, str] = {}
    try:
        for batch in batches:
            for name in batch.keys() & types.keys():
                if name not in examiners:
                    examiners[name] = detector.column(name, table.urn.name)
                examiners[name].add(batch[name])
                rows[name] += len(batch[name])
            before, done = done, max(rows.values(), default=0)
            run.advance(done - before)
    except PartlyRead as partly:
        obscured = dict(partly.reasons)
    except ScanError as error:
        failure = f"Reading all of its rows failed. {error}"
    if not done and not failure:
        examiners = {name: detector.column(name, table.urn.name) for name in types}
    # A connector of one's own can give a column fewer rows than the others.
    short = {name: _SHORT for name in examiners if rows[name] < done and not failure}
    columns = {name: examiner.profile(types[name]) for name, examiner in examiners.items()}
    return TableRead(columns, done, None if failure else done, False, failure, short | obscured)
