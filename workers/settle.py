"""Bringing sources up to date with each other's claims, and with the aliases.

Every writer first stores its lookups and then checks them, and first commits its claims and then
marks who looked them up. Of two that run at once, at least one therefore sees the other.
"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager

from graph_schema.store import aliases, units
from graph_schema.store.database import Database
from graph_schema.store.writer import SourceWriter
from graph_schema.vocabulary import Method
from workers.job_run import JobRun
from workers.resolve.resolver import Resolver

_WAIT_SECONDS = 0.1
#: Sources that define each other's tables in a circle might never agree.
_MOST_TURNS = 100


@contextmanager
def writing(run: JobRun, source_id: str, ceiling: Method | None = None) -> Iterator[SourceWriter]:
    """Wait to be the source's writer. What is not committed by the end is undone."""
    while not (writer := SourceWriter.acquire(run.database, source_id, run.attempt, ceiling)):
        run.advance(0)
        time.sleep(_WAIT_SECONDS)
    with closing(writer):
        yield writer


def unsettled(database: Database) -> set[str]:
    return units.unsettled_sources(database) | aliases.sources_behind(database)


def settle(run: JobRun, disturbed: set[str]) -> None:
    """Wait for the sources that this job disturbed, and take along any other that is free."""
    required, optional = set(disturbed), unsettled(run.database) - disturbed
    if required or optional:
        run.begin("Updating other sources")
    turns: Counter[str] = Counter()
    while required or optional:
        source_id = min(required or optional)
        turns[source_id] += 1
        if source_id in required and turns[source_id] > _MOST_TURNS:
            run.warn(["Some sources define each other's tables in a circle, and do not settle."])
            return
        if source_id in required:
            required.remove(source_id)
            with writing(run, source_id) as writer:
                _refresh(run, writer)
            required |= writer.disturbed
        elif free := SourceWriter.acquire(run.database, source_id, run.attempt):
            with closing(free):
                _refresh(run, free)
            required |= free.disturbed
        optional.discard(source_id)


def _refresh(run: JobRun, writer: SourceWriter) -> None:
    resolver = Resolver(writer, run.advance)
    followed = resolver.follow_aliases()
    resolver.converge()
    if followed or writer.has_staged:
        writer.commit()
    run.warn(resolver.warnings)
