"""Timing several things in turn, so that a drift in the machine's speed bears on all alike."""

import statistics
import time
from collections.abc import Callable

#: Long enough for Java to compile what a query runs through.
_WARM_SECONDS = 3
_TIMED_SECONDS = 3
_FEWEST_TURNS = 3


def medians(*works: Callable[[], object]) -> list[float]:
    _in_turn(works, _WARM_SECONDS, 1)
    return [statistics.median(own) for own in _in_turn(works, _TIMED_SECONDS, _FEWEST_TURNS)]


def _in_turn(
    works: tuple[Callable[[], object], ...], seconds: float, fewest: int
) -> list[list[float]]:
    times: list[list[float]] = [[] for _ in works]
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times[0]) < fewest:
        for work, own in zip(works, times, strict=True):
            began = time.perf_counter()
            work()
            own.append(time.perf_counter() - began)
    return times
