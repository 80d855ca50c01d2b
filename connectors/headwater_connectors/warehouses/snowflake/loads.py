"""Which files were loaded into which tables, by COPY or by a pipe."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from headwater_connectors.kit.formats.file_names import PART_NAME
from headwater_connectors.kit.warehouse.edges import observed_lineage, storage_urn
from headwater_connectors.kit.warehouse.window import HistoryProgress
from headwater_connectors.warehouses.snowflake.account import Account
from headwater_connectors.warehouses.snowflake.failures import DriverError, message_of
from headwater_connectors.warehouses.snowflake.stages import storage_url
from headwater_graph.common.times import to_milliseconds, to_time
from headwater_graph.model.records import Notice, Record
from headwater_graph.model.urn import Urn

#: The loads into a table that seldom changes are up to two days late.
_LATENESS = timedelta(days=2, hours=1)
#: Of one table in one scan. More than these are shown as their stage's folder.
_MOST_FILES = 50

_LOADS = """
    SELECT table_catalog_name, table_schema_name, table_name, stage_location, file_name,
        DATE_PART(epoch_millisecond, last_load_time) AS loaded
    FROM snowflake.account_usage.copy_history
    WHERE last_load_time >= TO_TIMESTAMP_LTZ({since}, 3) AND stage_location LIKE '%://%'
        AND UPPER(status) IN ('LOADED', 'PARTIALLY LOADED')
    ORDER BY last_load_time LIMIT {most}
"""


def read_loads(account: Account, progress: HistoryProgress) -> Iterator[Record]:
    window = progress.window("loads", _LATENESS)
    query = _LOADS.format(since=to_milliseconds(window.since), most=window.most_rows)
    try:
        rows = account.session.rows(query)
    except DriverError as error:
        yield Notice(f"The history of loads was not read: {message_of(error)}.")
        return
    loads: dict[tuple[Urn, Urn], list[tuple[Urn, datetime]]] = defaultdict(list)
    for row in rows:
        name = (row["table_catalog_name"], row["table_schema_name"], row["table_name"])
        folder = storage_urn(storage_url(row["stage_location"]))
        at = to_time(int(row["loaded"]))
        # A table that the catalog lacks was temporary, or is not this source's.
        if folder and name in account.columns and not window.is_old(tuple(row.values()), at):
            file = _file_or_dataset(folder, row["file_name"])
            loads[folder, account.system.child(*name)].append((file, at))
    for (folder, table), files in loads.items():
        are_many = len({file for file, _ in files}) > _MOST_FILES
        yield from (observed_lineage(folder if are_many else file, table, at) for file, at in files)
    if len(rows) >= window.most_rows:
        yield window.stop_at(to_time(int(rows[-1]["loaded"])))
    progress.finish("loads", window)


def _file_or_dataset(folder: Urn, path: str) -> Urn:
    """A file scan takes a folder of partitions, or of parts, for one dataset."""
    *folders, name = (*folder.segments, *filter(None, path.split("/")))
    above = list(takewhile(lambda each: "=" not in each, folders))
    is_part = above != folders or PART_NAME.match(name)
    return folder.system.child(*above, *(() if is_part else (name,)))
