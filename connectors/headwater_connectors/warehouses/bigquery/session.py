"""Reads the catalog, the jobs and the rows of one project.

A query is billed for whole columns, whatever its LIMIT, so rows come from the free table API.
"""

import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from headwater_analysis.detection import MAX_TEXT_LENGTH
from headwater_connectors.kit.base import Sample, ScanError, Target
from headwater_connectors.kit.batching import by_column, take
from headwater_connectors.kit.hosted.client import ServiceError
from headwater_connectors.kit.relational.dbapi import DbApiSession
from headwater_connectors.kit.relational.failures import DENIED, GONE, RowsUnreadable, timed_out
from headwater_connectors.kit.relational.positions import newest_share, sample_positions
from headwater_connectors.kit.relational.samples import CountedSample
from headwater_connectors.kit.relational.sampling import Batch, Rows
from headwater_connectors.kit.settings import ConnectorSettings
from headwater_connectors.kit.warehouse.connector import refuse_to_read
from headwater_connectors.kit.warehouse.rest import (
    QueryTimedOut,
    RestConnection,
    expecting_replies_of,
    pages,
)
from headwater_connectors.warehouses.bigquery.catalog import ProjectCatalog
from headwater_connectors.warehouses.bigquery.jobs import read_jobs
from headwater_connectors.warehouses.bigquery.project import (
    EXACT_TIMES,
    Item,
    Project,
    path_of,
    quoted,
    rows_in,
)
from headwater_graph.model.records import AssetRecord, ColumnRecord, Record

_RUNS = 10
_REASONS = {403: DENIED, 404: GONE, 400: "BigQuery could not read it."}


@contextmanager
def open_session(target: Target, settings: ConnectorSettings) -> Iterator["BigQuerySession"]:
    project = Project(target)
    with project.client, expecting_replies_of("BigQuery"):
        yield BigQuerySession(project, settings)


class BigQuerySession(DbApiSession):
    errors = (ServiceError,)
    quote = staticmethod(quoted)

    def __init__(self, project: Project, settings: ConnectorSettings) -> None:
        super().__init__(RestConnection(project.run), settings)
        self._project = project
        self._catalog = ProjectCatalog(self, project)

    def catalog(self) -> Iterator[Record]:
        return self._catalog.records()

    def history(self, watermark: str | None) -> Iterator[Record]:
        return read_jobs(self._project, watermark)

    def value(self, column: ColumnRecord) -> str:
        return quoted(column.name)

    def explain(self, error: Exception) -> ScanError:
        if isinstance(error, QueryTimedOut):
            return timed_out(self.settings)
        status = getattr(error, "status", None) or 0
        if status not in _REASONS:
            return ScanError(f"BigQuery did not answer{f' (status {status})' if status else ''}.")
        # A policy tag protects one column.
        return RowsUnreadable(_REASONS[status], maybe_one_column=status == 403)

    def some_rows(self, table: AssetRecord, columns: Sequence[str], rows: int) -> Sample:
        with self._explaining():
            path, fields, total = self._described(table, columns)
            found: Rows = []
            for start, length in _runs(total, rows):
                # A reply is cut at 10 MB.
                while length and (run := self._run(path, fields, start, length)):
                    found += run
                    start, length = start + len(run), length - len(run)
        names = tuple(field["name"] for field in fields)
        if total <= rows and len(found) < rows:
            return CountedSample(table.urn, names, found, total=len(found))
        # The table's own count leaves out rows that were streamed in lately.
        return CountedSample(table.urn, names, found, total=total, total_is_estimate=True)

    def every_row(self, table: AssetRecord, columns: Sequence[str]) -> Generator[Batch, None, None]:
        with self._explaining():
            path, fields, _ = self._described(table, columns)
            names = [field["name"].lower() for field in fields]
            if len(names) < len(columns):
                raise RowsUnreadable(GONE, maybe_one_column=True)
            order = [names.index(column.lower()) for column in columns]
            asked = {"selectedFields": ",".join(field["name"] for field in fields), **EXACT_TIMES}
            rows = (
                [_flat(row[at]) for at in order]
                for page in pages(self._project.client, path, ("pageToken", "pageToken"), asked)
                for row in rows_in(page, fields)
            )
            yield from by_column(partial(take, rows))

    def _described(self, table: AssetRecord, columns: Sequence[str]) -> tuple[str, list[Item], int]:
        """The path of its rows, these columns in the table's order, and how many rows it has."""
        refuse_to_read(table)
        if table.native_type == "materialized view":
            raise RowsUnreadable("BigQuery gives its rows only to a billed query.", failed=False)
        project, dataset, name = table.urn.segments
        path = path_of(project, "datasets", dataset, "tables", name)
        described, wanted = self._project.client.get(path), set(map(str.lower, columns))
        fields = [each for each in described["schema"]["fields"] if each["name"].lower() in wanted]
        if not fields:
            raise RowsUnreadable(GONE)
        return f"{path}/data", fields, int(described.get("numRows", 0))

    def _run(self, path: str, fields: Sequence[Item], start: int, length: int) -> Rows:
        names = ",".join(field["name"] for field in fields)
        page = self._project.client.get(
            path, selectedFields=names, startIndex=start, maxResults=length, **EXACT_TIMES
        )
        return [tuple(map(_cut, row)) for row in rows_in(page, fields)[:length]]


def _runs(total: int, rows: int) -> list[tuple[int, int]]:
    """Where each starts, and its length."""
    if total <= rows:
        return [(0, rows)]
    newest, length = newest_share(rows), max(rows // _RUNS, 1)
    blocks = sample_positions((total - newest) // length, (rows - newest) // length, 0)
    return [*((block * length, length) for block in blocks), (total - newest, newest)]


def _flat(value: object) -> object:
    is_nested = isinstance(value, list | dict)
    return json.dumps(value, default=str, ensure_ascii=False) if is_nested else value


def _cut(value: object) -> object:
    value = _flat(value)
    return value[:MAX_TEXT_LENGTH] if isinstance(value, str) else value
