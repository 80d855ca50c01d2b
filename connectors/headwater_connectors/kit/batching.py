"""Gathers a stream of rows into batches of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from operator import length_hint

Row = Sequence[object]

#: A batch ends once it has so many values, or its texts hold so many characters.
BATCH_VALUES = 200_000
BATCH_CHARACTERS = 4_000_000
_MOST_ROWS_FETCHED = 2000


def in_batches(fetch: Callable[[int], Sequence[Row]]) -> Iterator[list[Row]]:
    """Call `fetch` for up to so many rows until it gives none, and yield the rows in batches.

    It is asked for few rows at first, and for few again where they prove long.
    """
    batch: list[Row] = []
    wanted, characters = 8, 0
    while rows := fetch(wanted):
        fetched = sum(map(length_hint, chain.from_iterable(rows)))
        fitting = len(rows) * BATCH_CHARACTERS // max(fetched, 1)
        wanted = max(1, min(4 * wanted, fitting, _MOST_ROWS_FETCHED))
        batch += rows
        characters += fetched
        if characters >= BATCH_CHARACTERS or len(batch) * len(rows[0]) >= BATCH_VALUES:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def take(rows: Iterator[Row], count: int) -> list[Row]:
    """Fetch the next rows from an iterator."""
    return list(islice(rows, count))


def by_column(fetch: Callable[[int], Sequence[Row]]) -> Iterator[Sequence[Sequence[object]]]:
    """Like `in_batches`, with each batch as one sequence of values for each column."""
    return (list(zip(*batch, strict=True)) for batch in in_batches(fetch))
