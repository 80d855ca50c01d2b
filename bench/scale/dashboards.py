"""Fifty clients that each ask a question every second."""

import random
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException

from bench.scale.estate import SEED
from bench.scale.questions import Question
from bench.scale.site import Site

CLIENTS = 50
_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Latency:
    requests: int
    errors: int
    p50: float
    p99: float


def load(site: Site, questions: Sequence[Question]) -> Latency:
    """An answer's time counts from when it was due, so a slow server cannot slow the asking."""
    start = time.perf_counter() + 1

    def client(number: int) -> list[float | None]:
        chance = random.Random(SEED + number)
        first, times = start + chance.random(), list[float | None]()
        with site.connect() as connection:
            for due in (first + second for second in range(_SECONDS)):
                time.sleep(max(due - time.perf_counter(), 0))
                try:
                    connection.put(chance.choice(questions))
                    times.append(time.perf_counter() - due)
                except (RuntimeError, ValueError, OSError, HTTPException):
                    connection.close()
                    times.append(None)
        return times

    with ThreadPoolExecutor(CLIENTS) as pool:
        every = [each for own in pool.map(client, range(CLIENTS)) for each in own]
    answered = [each for each in every if each is not None]
    cuts = statistics.quantiles(answered, n=100)
    return Latency(len(every), len(every) - len(answered), cuts[49], cuts[98])
