"""Takes a search from source to source, and from queue to queue."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property

from headwater_analysis.detection.search.searcher import Searcher
from headwater_analysis.detection.search.values import recognise
from headwater_connectors.kit.base import ScanError
from headwater_graph.common.credentials import Keyring, open_once
from headwater_graph.model.queues import no_worker_message
from headwater_graph.model.value_searches import NO_SOURCE, Outcome, ValueSearch
from headwater_graph.store.cases import upload_bodies
from headwater_graph.store.jobs import Cancelled, value_searches, worker_presence
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_graph.store.sources import sources
from headwater_graph.store.sources.sources import Source, SourceState
from headwater_investigation.sensitive.value_search import Reach, reach_of
from headwater_jobs.addresses import connection_of
from headwater_workers.find.reading import noting_failure, search_source
from headwater_workers.find.recording import Recorder
from headwater_workers.find.scope import Scope
from headwater_workers.job_run import HandOver, JobRun
from headwater_workers.scan.connecting import open_connector
from headwater_workers.scan.inbox import inbox_for

_BILLED = "Each query of it costs money, so it is searched only when that is asked for."


def run_search(run: JobRun, keyring: Keyring, key: str | None, queues: Sequence[str]) -> None:
    """Search the sources that these queues reach, and hand the job on if others remain."""
    search = value_searches.get(run.database, run.job.id)
    sealed = upload_bodies.get(run.database, run.job.id)
    if search is None or sealed is None or key is None:
        raise ScanError("The values were lost on their way to a worker: search again.")
    _Search(run, keyring, search, dict(json.loads(open_once(sealed, key)))).go_on(queues)
    upload_bodies.discard(run.database, run.job.id)


class _Search:
    def __init__(
        self, run: JobRun, keyring: Keyring, search: ValueSearch, values: Mapping[int, str]
    ) -> None:
        for value in values.values():
            run.hide(value)
        self._run = run
        self._keyring = keyring
        self._search = search
        self._searcher = Searcher({at: recognise(text) for at, text in values.items()})
        self._snapshot = Snapshot.now(run.database)

    def go_on(self, queues: Sequence[str]) -> None:
        database, onward = self._run.database, set()
        if not self._search.results:
            self._note_unreadable()
        for source in sources.by_id(database, self._search.unfinished).values():
            recorder = self._recorder(source.id)
            if skipped := self._why_skipped(source):
                recorder.place(None, *skipped)
            elif source.queue in queues:
                self._read(source, recorder)
            elif source.queue in worker_presence.served_queues(database):
                onward.add(source.queue)
                continue
            else:
                recorder.place(None, Outcome.NOT_SEARCHED, no_worker_message(source.queue))
            recorder.store(finished=True)
        if onward:
            raise HandOver(min(onward), "")

    @cached_property
    def _reach(self) -> Reach:
        self._run.begin("Following labels and lineage")
        labels = {value.label for value in self._search.values if value.label}
        return reach_of(self._snapshot, labels)

    def _recorder(self, source_id: str) -> Recorder:
        return Recorder(self._run, self._keyring, self._searcher, self._search, source_id)

    def _note_unreadable(self) -> None:
        recorder = self._recorder(NO_SOURCE)
        for urn in self._reach.unreadable:
            reason = "Lineage says that it may hold such values, and no source reads its rows."
            recorder.place(urn, Outcome.NOT_SEARCHED, reason)
        recorder.store(finished=True)

    def _why_skipped(self, source: Source) -> tuple[Outcome, str] | None:
        if self._search.named and source.id not in self._search.named:
            return Outcome.LEFT_OUT, "Other sources were named."
        if source.state is SourceState.REMOVED or connection_of(source) is None:
            return Outcome.NOT_SEARCHED, "No scan of it has succeeded, or it was removed."
        return (Outcome.NOT_SEARCHED, _BILLED) if source.billed and not self._may_bill else None

    @property
    def _may_bill(self) -> bool:
        return self._search.billed or bool(self._search.named)

    def _read(self, source: Source, recorder: Recorder) -> None:
        config = connection_of(source)
        if config is None or inbox_for(config.address):
            return
        in_reach = self._reach.tables if self._search.labels else None
        self._run.begin(f"Searching {source.name}")
        scope = Scope(self._snapshot, self._keyring, source.id, in_reach)
        recorder.known = scope.known
        try:
            with noting_failure(self._run, recorder, None):
                connector = open_connector(self._run, self._keyring, config, source)
                if connector.billed and source.refresh.billed is None and not self._may_bill:
                    raise ScanError(_BILLED)
                search_source(self._run, connector, self._searcher, scope, recorder)
        except Cancelled:
            recorder.store(finished=False)
            raise
