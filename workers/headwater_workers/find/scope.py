"""Which of a source's tables and files a search must read, by what its last scan found."""

from collections.abc import Container, Iterable, Iterator

from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_graph.common.credentials import Keyring
from headwater_graph.model.records import AssetRecord, ProfileRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind, ClaimStrength, Examination
from headwater_graph.store.curation import labels
from headwater_graph.store.facts import units
from headwater_graph.store.facts.staging import unit_id
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_workers.resolve import record_codec
from headwater_workers.scan.examining import FileStamps
from headwater_workers.scan.losses.difference import upwards


class Scope:
    def __init__(
        self, snapshot: Snapshot, keyring: Keyring, source_id: str, in_reach: Container[Urn] | None
    ) -> None:
        """With None for `in_reach`, everything must be read."""
        database = snapshot.database
        self.stamps = FileStamps(keyring, labels.current_rules(database, sampling=True))
        self._names = Pseudonyms.of(keyring)
        self._is_narrowed = in_reach is not None
        keys = units.keys_starting(database, source_id, "asset ")
        keys |= units.keys_starting(database, source_id, "profile ") if self._is_narrowed else set()
        stored = units.records(database, [unit_id(source_id, key) for key in keys])
        records = [record_codec.decode(each.record) for each in stored]
        #: What the source reads directly, by its stored name.
        self.known = {
            each.urn: each
            for each in records
            if isinstance(each, AssetRecord) and each.strength is ClaimStrength.LIVE
        }
        self._profiles = {
            each.urn: each
            for each in records
            if isinstance(each, ProfileRecord) and not record_codec.is_of_name(each)
        }
        self._wanted = {
            holder
            for asset in self.holders()
            if in_reach is None
            or snapshot.aliases.canonical(asset.urn) in in_reach
            or self._is_unexamined(asset)
            for holder in upwards(asset.urn)
        }

    def holders(self) -> Iterator[AssetRecord]:
        """Yield the known assets that can hold values."""
        return (a for a in self.known.values() if a.columns or a.kind is AssetKind.FILE)

    @property
    def is_empty(self) -> bool:
        return self._is_narrowed and not self._wanted

    def missing_among(self, listed: Iterable[Urn]) -> list[AssetRecord]:
        """List the known assets that must be read, and that the source no longer shows."""
        present = set(map(self._names.urn, listed))
        return [a for a in self.holders() if a.urn in self._wanted and a.urn not in present]

    def why_left_out(self, asset: AssetRecord, stamp: str | None = None) -> str | None:
        """None if it must be read. So must what is new, and a file whose stamp has changed."""
        urn = self._names.urn(asset.urn)
        known = self.known.get(urn)
        if not self._is_narrowed or known is None or urn in self._wanted:
            return None
        if stamp and stamp != (known.stamp or "").partition(" ")[0]:
            return None
        if len(asset.columns or ()) > len(known.columns or ()):
            return None
        if known.kind is AssetKind.VIEW:
            return "No such label reaches this view by lineage."
        extent = self._profiles[urn].extent if urn in self._profiles else None
        if extent and extent.examination is Examination.WHOLE:
            return "The last scan examined all of it, and found no such label."
        return "Only a sample of it was examined, and had no such label."

    def _is_unexamined(self, asset: AssetRecord) -> bool:
        """A view's rows are those of its tables, so it goes by lineage alone."""
        profile = self._profiles.get(asset.urn)
        if asset.kind is AssetKind.VIEW:
            return False
        if profile is None or profile.not_sampled or any(c.not_sampled for c in profile.columns):
            return True
        if profile.extent and profile.extent.examination is Examination.WHOLE:
            return False
        sampled = {column.name for column in profile.columns if column.rows is not None}
        return asset.urn.rules.holds_files or any(
            c.name not in sampled for c in asset.columns or ()
        )
