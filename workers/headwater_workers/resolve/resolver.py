"""Staging records under a source's open revision, until every script agrees with the catalog."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from headwater_analysis.detection import Detector
from headwater_analysis.detection.blanking import blanked
from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_analysis.sql import PARSER_VERSION
from headwater_graph.common.digests import digest
from headwater_graph.common.errors import InvalidInput
from headwater_graph.common.text import valid_text
from headwater_graph.model.facts import OBSERVED, Edge, Unit, Unreadable, content_name
from headwater_graph.model.profiles import LabelPattern
from headwater_graph.model.records import (
    AssetRecord,
    GapRecord,
    GraphRecord,
    ProfileRecord,
    RelationshipRecord,
    ScriptRecord,
)
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import (
    AssetKind,
    ClaimStrength,
    Direction,
    Method,
    RelationshipClass,
)
from headwater_graph.store.curation import aliases, labels
from headwater_graph.store.facts import units
from headwater_graph.store.facts.staging import unit_id
from headwater_graph.store.facts.units import StaleUnit, StoredRecord
from headwater_graph.store.facts.writer import SourceWriter
from headwater_workers.resolve import record_codec
from headwater_workers.resolve.blanking import blanked_record
from headwater_workers.resolve.catalog import StoreCatalog
from headwater_workers.resolve.column_names import labels_by_name
from headwater_workers.resolve.declared_facts import asset_facts, profile_facts, relationship_facts
from headwater_workers.resolve.names import Names
from headwater_workers.resolve.script_facts import ResolvedRecord, ScriptResolver

#: Part of each record's digest. Raise the number when the same record would give other facts.
RESOLVER_VERSION = f"3/{PARSER_VERSION}"

_BATCH_UNITS = 500
_BATCH_FACTS = 10_000
#: Scripts that define each other's tables in a circle might never agree.
_MOST_TURNS = 100


def observed_digest(text: str) -> str:
    """Digest an observed record so that, of two from one moment, the longer one sorts last."""
    return f"{len(text):010d}{digest(text)} {RESOLVER_VERSION}"


def names_tag(patterns: Iterable[LabelPattern]) -> str:
    """Digest the users' patterns for column names, so that changing one resolves all again."""
    by_name = [(each.label, each.column_name) for each in patterns if not each.values]
    return f" {digest(*by_name)}" if by_name else ""


class Resolver:
    def __init__(self, writer: SourceWriter, advance: Callable[[int], None]) -> None:
        """`advance` is told of each record that is done, and may raise to stop the work."""
        self._writer = writer
        self._advance = advance
        self._pseudonyms = Pseudonyms.of(writer.database.keyring)
        self.warnings: list[str] = []
        self._readers: set[Urn] = set()
        self._unforced = aliases.unforced_rules(writer.database)
        patterns = labels.patterns(writer.database)
        # It judges only names, so it needs no key for fingerprints.
        self._detector = Detector(b"", patterns)
        self._names_tag = names_tag(patterns)

    def stage_new(self, fresh: Iterable[StoredRecord]) -> None:
        """Blank and stage the records that a connector yielded."""
        self._stage(
            (each, blanked_record(record_codec.decode(each.record), self._pseudonyms))
            for each in fresh
        )

    def stage_observed(self, blanked_records: Iterable[StoredRecord]) -> None:
        self._stage((each, record_codec.decode(each.record)) for each in blanked_records)

    def renew(self, observed: Iterable[units.UnitSummary]) -> None:
        """Resolve observed records again after an upgrade, since no scan reports them twice."""
        version = f" {RESOLVER_VERSION}{self._names_tag}"
        old = (unit.key for unit in observed if not unit.digest.endswith(version))
        self._stage_again([unit_id(self._writer.source_id, key) for key in old])

    def retire(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _BATCH_UNITS):
            batch = keys[start : start + _BATCH_UNITS]
            self._writer.stage(retired=batch)
            self._advance(len(batch))

    def follow_aliases(self) -> bool:
        """Resolve again what an alias may have renamed. False where no alias has changed."""
        writer = self._writer
        systems = writer.rules.systems_that_differ(writer.earlier_rules)
        if systems:
            self._stage_again(units.touching(writer.database, writer.source_id, systems))
        return bool(systems)

    def converge(self) -> None:
        """Resolve again each script that looked up a name whose meaning has since changed."""
        writer = self._writer
        turns: Counter[str] = Counter()
        while suspects := units.stale(writer.database, writer.source_id, _BATCH_UNITS):
            # Read after the marks, so that no change that was marked is missed.
            catalog = StoreCatalog(writer.snapshot())
            catalog.prefetch(Urn.parse(name) for unit in suspects for name in unit.lookups)
            outdated = {unit.id for unit in suspects if _outdated(unit, catalog)}
            turns.update(outdated)
            for unit in suspects:
                if unit.id in outdated and turns[unit.id] > _MOST_TURNS:
                    outdated.remove(unit.id)
                    self.warnings.append(f"The {unit.key} depends on itself through other scripts.")
            units.clear_stale(writer.database, [u for u in suspects if u.id not in outdated])
            self._stage_again(sorted(outdated))
            self._advance(0)
        self._claim_readers()

    def _claim_readers(self) -> None:
        """One claim for each account, however many statements it ran."""
        records = []
        for urn in sorted(self._readers, key=str):
            text = record_codec.encode(AssetRecord(urn, AssetKind.USER, ClaimStrength.TOOL_CATALOG))
            key = f"{OBSERVED}reader {urn}"
            records.append(StoredRecord(key, str(urn), observed_digest(text), text))
        self._readers.clear()
        self.stage_observed(records)

    def _stage_again(self, unit_ids: Sequence[str]) -> None:
        database = self._writer.database
        stored = (
            replace(each, digest=observed_digest(each.record))
            if each.key.startswith(OBSERVED)
            else each
            for start in range(0, len(unit_ids), _BATCH_UNITS)
            for each in units.records(database, unit_ids[start : start + _BATCH_UNITS])
        )
        self._stage(((each, record_codec.decode(each.record)) for each in stored), again=True)

    def _stage(
        self, records: Iterable[tuple[StoredRecord, GraphRecord]], *, again: bool = False
    ) -> None:
        # Scripts start a batch of their own, so that they see the tables that came before them.
        for scripts, group in groupby(records, key=lambda pair: isinstance(pair[1], ScriptRecord)):
            batches = iter(partial(self._next_batch, group), [])
            if scripts:
                for batch in batches:
                    self._writer.stage(batch, again=again)
            else:
                self._writer.stage_each(batches, again=again)

    def _next_batch(self, records: Iterator[tuple[StoredRecord, GraphRecord]]) -> list[Unit]:
        catalog = StoreCatalog(self._writer.snapshot())
        batch: list[Unit] = []
        facts = 0
        for stored, record in records:
            batch.append(self._unit(stored, record, catalog))
            facts += len(batch[-1].facts)
            self._advance(1)
            if len(batch) >= _BATCH_UNITS or facts >= _BATCH_FACTS:
                break
        return batch

    def _unit(self, stored: StoredRecord, record: GraphRecord, catalog: StoreCatalog) -> Unit:
        names = Names(self._writer.rules, self._pseudonyms, self._unforced)
        try:
            result = self._resolve(stored, record, names, catalog)
        except InvalidInput as error:
            result = ResolvedRecord(warnings=[str(error)], unplaced_gaps=1)
        if isinstance(record, ScriptRecord) and record.reader and any(map(_is_usage, result.facts)):
            self._readers.add(record.reader)
        return Unit(
            stored.key,
            stored.subject,
            stored.digest + (self._names_tag if stored.key.startswith(OBSERVED) else ""),
            record_codec.encode(record),
            (*result.facts, *labels_by_name(result.facts, self._detector)),
            frozenset(names.systems),
            result.lookups,
            tuple(valid_text(blanked(warning)) for warning in result.warnings),
            result.unplaced_gaps,
            stored.seen_at,
            result.predates_columns,
            unset=tuple(result.unset),
            gap_places={key: valid_text(place) for key, place in result.gap_places.items()},
        )

    def _resolve(
        self, stored: StoredRecord, record: GraphRecord, names: Names, catalog: StoreCatalog
    ) -> ResolvedRecord:
        identity = unit_id(self._writer.source_id, stored.key)
        if isinstance(record, ScriptRecord):
            return ScriptResolver(record, names, catalog, identity).resolve(stored.seen_at)
        if isinstance(record, RelationshipRecord):
            return _relationship(record, names, catalog, identity)
        urn = names.canonical(record.urn)
        if isinstance(record, ProfileRecord):
            return ResolvedRecord(list(profile_facts(record, urn, names)))
        if isinstance(record, GapRecord):
            return ResolvedRecord([Unreadable(urn, Direction.UPSTREAM, record.detail)])
        live = record.strength is ClaimStrength.LIVE
        method = Method.SYSTEM_CATALOG if live else Method.DECLARED
        method = method if method.within(self._writer.ceiling) else self._writer.ceiling
        result = ResolvedRecord(list(asset_facts(record, urn, method, names)))
        if record.content_digest:
            name = content_name(record.content_digest)
            result.lookups[str(name)] = catalog.meaning(name, identity)
            result.facts += [
                Edge(urn, twin, RelationshipClass.DUPLICATE, method)
                for twin in catalog.twins(record.content_digest)
                if str(twin) < str(urn)
            ]
        return result


def _relationship(
    record: RelationshipRecord, names: Names, catalog: StoreCatalog, identity: str
) -> ResolvedRecord:
    result = ResolvedRecord()
    if record.columns_complete and record.columns_covered is not None:
        target = names.canonical(record.to_urn)
        result.lookups[str(target)] = catalog.meaning(target, identity)
        shape = catalog.shape(target, identity)
        if shape and len(shape.columns or ()) > record.columns_covered:
            record = replace(record, columns_complete=False)
    result.facts += relationship_facts(record, names)
    return result


def _is_usage(fact: object) -> bool:
    return isinstance(fact, Edge) and fact.relationship_class is RelationshipClass.USAGE


def _outdated(unit: StaleUnit, catalog: StoreCatalog) -> bool:
    return any(
        catalog.meaning(Urn.parse(name), unit.id) != then for name, then in unit.lookups.items()
    )
