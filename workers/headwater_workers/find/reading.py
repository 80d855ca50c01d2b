"""Reads every row of a source's places in scope. No value is ever sent to the source."""

import logging
import traceback
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TypeVar

from headwater_analysis.detection.search.searcher import ColumnSearch, Searcher
from headwater_connectors.kit.addresses import local_path
from headwater_connectors.kit.base import Connector, Examining, PartlyRead
from headwater_connectors.kit.collaboration.connector import CollaborationConnector
from headwater_connectors.storage.files import FilesConnector
from headwater_graph.common.errors import HeadwaterError
from headwater_graph.model.records import (
    AssetRecord,
    Estimate,
    Notice,
    ProfileRecord,
    Record,
    Unread,
)
from headwater_graph.model.urn import Urn
from headwater_graph.model.value_searches import Outcome
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength, Examination
from headwater_graph.store.jobs import Cancelled, Superseded
from headwater_workers.find.recording import Recorder
from headwater_workers.find.scope import Scope
from headwater_workers.job_run import JobRun
from headwater_workers.scan.real_names import catalog_records

T = TypeVar("T")

log = logging.getLogger(__name__)

_STORED = (AssetKind.FILE, AssetKind.DATASET)


def search_source(
    run: JobRun, connector: Connector, searcher: Searcher, scope: Scope, recorder: Recorder
) -> None:
    """Search a source in the way that its connector allows."""
    reads_rows = type(connector).column_values is not Connector.column_values
    examining = _Searching(run, searcher, scope, recorder)
    if isinstance(connector, FilesConnector) or (
        local_path(connector.target.address) and not reads_rows
    ):
        # A dbt project or a query log is searched as the files that it is, and is not parsed.
        files = FilesConnector(replace(connector.target, left_out=frozenset()))
        files.examining = examining
        listed = _note_examined(run, files.scan_files(), recorder)
        # The source's other connectors describe things that are no files.
        missing = scope.missing_among(listed)
        _note_missing((each for each in missing if each.kind in _STORED), recorder)
    elif not reads_rows:
        if any(scope.holders()):
            recorder.place(None, Outcome.NOT_SEARCHED, "Its connector cannot read rows.")
    elif scope.is_empty:
        for asset in scope.holders():
            recorder.place(asset.urn, Outcome.LEFT_OUT, scope.why_left_out(asset))
    elif isinstance(connector, CollaborationConnector):
        connector.examining = examining
        listed = _note_examined(run, _with_notices_as_gaps(connector.scan(), recorder), recorder)
        _note_missing(scope.missing_among(listed), recorder)
    else:
        _search_tables(run, connector, searcher, scope, recorder)


@contextmanager
def noting_failure(run: JobRun, recorder: Recorder, urn: Urn | None) -> Iterator[None]:
    """Turn a failure into a place that was not searched, so that the search goes on."""
    try:
        yield
    except (Cancelled, Superseded):
        raise
    except PartlyRead as partly:
        assert urn, "only a table is partly read"
        for column, reason in partly.reasons.items():
            recorder.place(urn.with_column(column), Outcome.NOT_SEARCHED, reason)
    except HeadwaterError as error:
        recorder.place(urn, Outcome.NOT_SEARCHED, str(error))
    except Exception as error:
        # The error's own message can quote the row that it failed on.
        kind, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        log.error("Reading failed with %s:\n%s", kind, run.printable(frames))
        recorder.place(urn, Outcome.NOT_SEARCHED, f"Reading it failed ({kind}).")


class _Searching(Examining):
    def __init__(self, run: JobRun, searcher: Searcher, scope: Scope, recorder: Recorder) -> None:
        super().__init__(searcher)
        self._run = run
        self._scope = scope
        self._recorder = recorder

    def stamp(self, file: AssetRecord, version: str) -> str:
        return self._scope.stamps.of(file, version)

    def keep_unchanged(self, file: AssetRecord, stamp: str) -> bool:
        self._run.advance()
        if reason := self._scope.why_left_out(file, stamp):
            self._recorder.place(file.urn, Outcome.LEFT_OUT, reason)
        return reason is not None

    def watched(self, items: Iterable[T]) -> Iterator[T]:
        return self._run.watched(items)


def _note_examined(run: JobRun, records: Iterable[Record], recorder: Recorder) -> list[Urn]:
    """Returns the assets that were met."""
    listed = []
    unread: dict[Urn, str] = {}
    for record in records:
        if isinstance(record, Estimate):
            run.expect(record.records)
        elif isinstance(record, Unread):
            unread[record.urn] = record.message
        elif isinstance(record, AssetRecord):
            listed.append(record.urn)
            recorder.name(record)
        elif isinstance(record, ProfileRecord) and (extent := record.extent):
            for column in record.columns:
                recorder.hits(record.urn, column)
            fault = unread.pop(record.urn, None)
            if extent.examination is Examination.WHOLE:
                recorder.place(record.urn, Outcome.SEARCHED, rows=extent.rows_examined)
            else:
                reason = extent.reason or fault
                recorder.place(record.urn, Outcome.NOT_SEARCHED, reason, extent.rows_examined)
    for urn, message in unread.items():
        recorder.place(urn, Outcome.NOT_SEARCHED, message)
    return listed


def _note_missing(assets: Iterable[AssetRecord], recorder: Recorder) -> None:
    """A source that looks empty has more often lost a mount or a grant than its data."""
    reason = "The last scan found it, and now it is gone or hidden from the account."
    for asset in assets:
        recorder.place(asset.urn, Outcome.NOT_SEARCHED, reason)


def _with_notices_as_gaps(records: Iterable[Record], recorder: Recorder) -> Iterator[Record]:
    """A collaboration tool tells in notices of the channels and spaces that it hides."""
    system = None
    for record in records:
        if isinstance(record, AssetRecord) and record.kind is AssetKind.SYSTEM:
            system = record.urn
        elif isinstance(record, Notice) and not record.message.startswith("In "):
            recorder.place(system, Outcome.NOT_SEARCHED, record.message)
        yield record


def _search_tables(
    run: JobRun, connector: Connector, searcher: Searcher, scope: Scope, recorder: Recorder
) -> None:
    tables = []
    with closing(catalog_records(connector)) as records:
        for record in run.watched(records):
            if isinstance(record, Unread):
                recorder.place(record.urn, Outcome.NOT_SEARCHED, record.message)
            elif isinstance(record, AssetRecord) and _has_rows(record):
                tables.append(record)
    _note_missing(scope.missing_among(table.urn for table in tables), recorder)
    run.expect(len(tables))
    for table in tables:
        if reason := scope.why_left_out(table):
            recorder.place(table.urn, Outcome.LEFT_OUT, reason)
        else:
            recorder.name(table)
            with noting_failure(run, recorder, table.urn):
                _search_table(run, connector, table, searcher, recorder)
        run.advance()


def _has_rows(asset: AssetRecord) -> bool:
    is_table = asset.columns or asset.kind in (AssetKind.TABLE, AssetKind.VIEW)
    return bool(is_table) and asset.strength is ClaimStrength.LIVE


def _search_table(
    run: JobRun, connector: Connector, table: AssetRecord, searcher: Searcher, recorder: Recorder
) -> None:
    columns: dict[str, ColumnSearch] = {
        c.name: searcher.column(c.name) for c in table.columns or ()
    }
    batches, is_read = connector.batches(table), False
    try:
        for batch in run.watched(batches):
            for name, values in batch.items():
                columns[name].add(values)
        is_read = True
    except PartlyRead as partly:
        is_read = len(partly.reasons) < len(columns)
        raise
    finally:
        getattr(batches, "close", lambda: None)()
        # What was found before a failure is found all the same.
        profiles = [column.profile() for column in columns.values()]
        for profile in profiles:
            recorder.hits(table.urn, profile)
        if is_read:
            rows = max((profile.rows or 0 for profile in profiles), default=0)
            recorder.place(table.urn, Outcome.SEARCHED, rows=rows)
