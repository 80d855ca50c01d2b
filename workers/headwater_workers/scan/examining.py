"""The scan's side of examining files: the detector, and what earlier scans found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from headwater_analysis.detection import Detector
from headwater_connectors.kit.base import Examining
from headwater_connectors.kit.formats.settings import FileLimits
from headwater_graph.common.credentials import Keyring
from headwater_graph.model.records import AssetRecord, GraphRecord, ProfileRecord, ScriptRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Examination
from headwater_graph.store.facts import units
from headwater_graph.store.facts.staging import unit_id
from headwater_workers.job_run import JobRun
from headwater_workers.resolve import record_codec
from headwater_workers.scan.named_values import NamedValues, name_profile
from headwater_workers.scan.spool import Spool

T = TypeVar("T")


class FileStamps:
    """Digests a file's version together with all else that decides what is found in it."""

    def __init__(self, keyring: Keyring, rules: list[str]) -> None:
        self._keyring = keyring
        self._rules = f"{rules} {FileLimits().model_dump_json()}"

    def of(self, file: AssetRecord, version: str) -> str:
        text = f"{self._rules} {file.urn} {file.parent} {version}"
        return self._keyring.digest(text.encode(errors="replace"))[:24]


class ScanExamining(Examining):
    def __init__(
        self,
        run: JobRun,
        keyring: Keyring,
        detector: Detector,
        rules: list[str],
        spool: Spool,
        named: NamedValues,
        variables: list[str],
    ) -> None:
        super().__init__(detector)
        self._run = run
        self._stamps = FileStamps(keyring, rules)
        self._spool = spool
        self._named = named
        self._keyring = keyring
        self._variables = variables
        self._unchanged: set[Urn] = set()
        self._not_whole = 0
        #: By a stamp of scripts, the stored digests of those that have it, by their keys.
        self._scripts: dict[str, dict[str, str]] = {}

    def stamp(self, file: AssetRecord, version: str) -> str:
        return self._stamps.of(file, version)

    def keep_unchanged(self, file: AssetRecord, stamp: str) -> bool:
        records = [record_codec.decode(text) for text in self._stamped.pop(stamp, ())]
        # A scan can hold back some of a file's records, and those have another stamp.
        if f"{stamp} {len(records)}" not in (getattr(each, "stamp", None) for each in records):
            return False
        stored_urn = self._spool.pseudonyms.urn(file.urn)
        self._named.add(file)
        inside = [r for r in records if isinstance(r, AssetRecord) and r.urn != stored_urn]
        for record in (*records, *self._labels_of_names(inside)):
            self._spool.add_stored(record)
            self.note(record)
        self._unchanged.add(file.urn)
        self._run.advance()
        return True

    def script_stamp(self, settings: str) -> str:
        text = ascii((self._spool.version, self._variables, settings))
        return self._keyring.digest(text.encode())[:24]

    def is_script_unchanged(self, file: Urn, stamp: str) -> bool:
        return file in self._unchanged and self._script_key(file) in self._scripts_with(stamp)

    def keep_script(self, file: Urn, stamp: str) -> None:
        key = self._script_key(file)
        self._spool.keep(key, self._scripts_with(stamp)[key])
        self._run.advance()

    def watched(self, items: Iterable[T]) -> Iterator[T]:
        return self._run.watched(items)

    def note(self, record: GraphRecord) -> None:
        if isinstance(record, ProfileRecord) and record.extent:
            self._not_whole += record.extent.examination is not Examination.WHOLE

    def finish(self) -> None:
        if self._unchanged:
            self._run.counts["unchanged"] = len(self._unchanged)
        if self._not_whole:
            self._run.warn(
                [
                    f"Files and other places that were not examined whole: {self._not_whole:,}."
                    " `headwater coverage` lists each, with the reason."
                ]
            )

    def _script_key(self, file: Urn) -> str:
        return record_codec.key(ScriptRecord(self._spool.pseudonyms.urn(file), "", "", file))

    def _scripts_with(self, stamp: str) -> dict[str, str]:
        if stamp not in self._scripts:
            source_id = self._run.job.source_id or ""
            self._scripts[stamp] = units.digests_holding(self._run.database, source_id, stamp)
        return self._scripts[stamp]

    def _labels_of_names(self, assets: Iterable[AssetRecord]) -> list[GraphRecord]:
        """A stored name no longer shows whether it matched by chance, so its verdict stands."""
        keys = [record_codec.key(name_profile(a.urn)) for a in assets if self._named.labels_of(a)]
        ids = [unit_id(self._run.job.source_id or "", key) for key in keys]
        stored = units.records(self._run.database, ids) if ids else ()
        return [record_codec.decode(each.record) for each in stored]

    @cached_property
    def _stamped(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for text in units.records_holding(
            self._run.database, self._run.job.source_id or "", '"stamp"'
        ):
            if stamp := record_codec.stamp_of(text):
                found[stamp.partition(" ")[0]].append(text)
        return found
