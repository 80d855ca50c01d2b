"""Reading nodes that others write now and then, at the price of one query.

A read takes no lock, and in the middle of a commit finds a node with properties missing. So a
query returns the properties as one map, any condition is judged on that map, and it is read again
only if something is missing that every such node has.
"""

import time
from collections.abc import Callable, Collection
from typing import Any

from graph_schema.errors import Unavailable
from graph_schema.store.database import Row, Runner

_PAUSES = (0, 0.001, 0.01, 0.05, 0.2, 0.5)


def read_whole(
    runner: Runner, is_whole: Callable[[Row], bool], query: str, /, **parameters: Any
) -> list[Row]:
    for pause in _PAUSES:
        if pause:
            time.sleep(pause)
        if all(map(is_whole, rows := runner.read(query, **parameters))):
            return rows
    raise Unavailable("What you asked for is being changed right now. Try again.")


def having(column: str, keys: Collection[str]) -> Callable[[Row], bool]:
    return lambda row: all(key in row[column] for key in keys)


def has_no_null(row: Row) -> bool:
    return None not in row.values()
