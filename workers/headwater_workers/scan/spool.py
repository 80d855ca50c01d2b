"""A scan's records, kept on disk while the platform is read, so that memory stays flat."""

import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_connectors.kit.sql_scripts import is_sql_name
from headwater_graph.common.credentials import Keyring
from headwater_graph.model.records import AssetRecord, GraphRecord, SameAs, ScriptRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import CONTAINER_KINDS, AssetKind, ClaimStrength
from headwater_graph.store.facts.units import StoredRecord, UnitSummary
from headwater_workers.resolve import record_codec
from headwater_workers.resolve.blanking import with_blanked_names
from headwater_workers.resolve.resolver import RESOLVER_VERSION
from headwater_workers.scan.observed import Observations


def is_incidental(asset: AssetRecord) -> bool:
    """Whether it is a file of neither rows nor SQL, such as a README or a picture."""
    is_file = asset.kind is AssetKind.FILE and asset.urn.rules.holds_files
    return is_file and not (asset.columns or asset.content_digest or is_sql_name(asset.urn.name))


class Spool:
    def __init__(self, keyring: Keyring, names_tag: str = "") -> None:
        self.version = RESOLVER_VERSION + names_tag
        self._keyring = keyring
        # With no name, SQLite keeps a private file that vanishes even if we are killed.
        self._file = sqlite3.connect("")
        self._file.execute("CREATE TABLE records (key, subject, digest, record, script)")
        self.digests: dict[str, str] = {}
        self.containers: dict[Urn, ClaimStrength] = {}
        self.incidental: set[Urn] = set()
        self.pseudonyms = Pseudonyms.of(keyring)
        self.observed = Observations(self.pseudonyms)
        self.same_names: set[SameAs] = set()
        self.watermark: str | None = None

    def close(self) -> None:
        self._file.close()

    def add(self, record: GraphRecord) -> None:
        record = with_blanked_names(record, self.pseudonyms)
        if isinstance(record, AssetRecord) and record.content_digest:
            # A small file could be guessed from a plain hash.
            keyed = self._keyring.digest(record.content_digest.encode())
            record = replace(record, content_digest=keyed)
        self.add_stored(record)

    def add_stored(self, record: GraphRecord) -> None:
        """Add a record as an earlier scan stored it."""
        if isinstance(record, AssetRecord) and record.kind in CONTAINER_KINDS:
            self.containers[record.urn] = record.strength
        if isinstance(record, AssetRecord) and is_incidental(record):
            self.incidental.add(record.urn)
        text = record_codec.encode(record)
        digest = self._keyring.digest(f"{self.version} {text}".encode())
        key = base = record_codec.key(record)
        # Different records with one key are all kept; the same record twice is kept once.
        for number in count(2):
            if self.digests.get(key) == digest:
                return
            if key not in self.digests:
                break
            key = f"{base} {number}"
        self.digests[key] = digest
        subject = str(record_codec.subject(record))
        self._file.execute(
            "INSERT INTO records VALUES (?, ?, ?, ?, ?)",
            (key, subject, digest, text, isinstance(record, ScriptRecord)),
        )

    def keep(self, key: str, digest: str) -> None:
        """Report a unit again with its stored digest. Being unchanged, it needs no record."""
        self.digests[key] = digest

    def replaces(self, key: str) -> bool:
        """Whether it has a record with this key, whatever its number among those that share it."""
        base, _, number = key.rpartition(" ")
        return key in self.digests or (number.isdecimal() and base in self.digests)

    def changed_keys(self, stored: Mapping[str, UnitSummary]) -> set[str]:
        return {k for k, d in self.digests.items() if k not in stored or stored[k].digest != d}

    def records(self, keys: set[str]) -> Iterator[StoredRecord]:
        """Yield the records with these keys. Scripts come last, as they look up the others."""
        for script in (False, True) if keys else ():
            query = "SELECT key, subject, digest, record FROM records WHERE script = ?"
            for row in self._file.execute(query, (script,)):
                if row[0] in keys:
                    yield StoredRecord(*row)
