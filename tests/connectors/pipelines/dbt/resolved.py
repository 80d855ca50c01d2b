"""A dbt scan taken through the resolve stage, with its claims in memory in place of Neo4j."""

from collections import defaultdict
from pathlib import Path
from textwrap import dedent

from headwater_analysis.detection.pseudonyms import Pseudonyms
from headwater_graph.model.aliases import AliasRules
from headwater_graph.model.assets import HeldClaim, merge_claims
from headwater_graph.model.facts import Claim, ColumnDetail, Edge, Unreadable
from headwater_graph.model.records import (
    AssetRecord,
    Estimate,
    GapRecord,
    RelationshipRecord,
    ScriptRecord,
)
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import Direction, Method, RelationshipClass
from headwater_workers.resolve.blanking import blanked_record
from headwater_workers.resolve.catalog import StoreCatalog
from headwater_workers.resolve.declared_facts import asset_facts, relationship_facts
from headwater_workers.resolve.names import Names
from headwater_workers.resolve.script_facts import ScriptResolver
from tests.connectors.scanned import Scanned, scan


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    return folder


def name(urn: Urn) -> str:
    return urn.table.name + (f".{urn.column}" if urn.column else "")


class _Catalog(StoreCatalog):
    def __init__(self):
        super().__init__(None)
        self._claims, self._routines = defaultdict(tuple), defaultdict(list)

    def prefetch(self, names):
        pass

    def _read(self, urn):
        pass

    def hold(self, unit, facts):
        for claim in (fact for fact in facts if isinstance(fact, Claim)):
            others = [held for held in self._claims[claim.urn] if held.unit_id != unit]
            self._claims[claim.urn] = (*others, HeldClaim(claim, "dbt", unit))

    def claim(self, urn):
        return merge_claims(held.claim for held in self._claims[urn])


def is_dbts(record) -> bool:
    """A folder's scan also reports each of its files, of which dbt reads only the seeds."""
    if isinstance(record, AssetRecord) and record.urn.platform == "file":
        return record.urn.name.endswith(".csv") and "target" not in record.urn.segments
    return not isinstance(record, Estimate)


class Resolved:
    def __init__(self, address, **target):
        self.scanned = Scanned(list(filter(is_dbts, scan(address, **target).records)))
        self.catalog, names, facts = _Catalog(), Names(AliasRules(), Pseudonyms(b"key")), {}
        for unit, record in enumerate(self.scanned.records):
            if isinstance(record, AssetRecord):
                facts[unit] = list(asset_facts(record, record.urn, Method.DECLARED, names))
                self.catalog.hold(unit, facts[unit])
            elif isinstance(record, RelationshipRecord):
                facts[unit] = list(relationship_facts(record, names))
            elif isinstance(record, GapRecord):
                facts[unit] = [Unreadable(record.urn, Direction.UPSTREAM, record.detail)]
        scripts = {
            str(s.location): blanked_record(s, Pseudonyms(b"key"))
            for s in self.scanned.of(ScriptRecord)
        }
        results = {}
        while stale := [unit for unit in scripts if self._is_stale(unit, results.get(unit))]:
            for unit in stale:
                results[unit] = ScriptResolver(scripts[unit], names, self.catalog, unit).resolve()
                facts[unit] = results[unit].facts
                self.catalog.hold(unit, facts[unit])
        self.facts = [fact for each in facts.values() for fact in each]
        self.warnings = [warning for result in results.values() for warning in result.warnings]

    def _is_stale(self, unit, result):
        return result is None or any(
            self.catalog.meaning(Urn.parse(urn), unit) != then
            for urn, then in result.lookups.items()
        )

    def edges(self, wanted=RelationshipClass.LINEAGE):
        return [f for f in self.facts if isinstance(f, Edge) and f.relationship_class is wanted]

    def pairs(self, wanted):
        return {(name(edge.from_urn), name(edge.to_urn)) for edge in self.edges(wanted)}

    @property
    def tables(self):
        return {(name(e.from_urn), name(e.to_urn)) for e in self.edges() if not e.from_urn.column}

    @property
    def columns(self):
        return {(name(e.from_urn), name(e.to_urn)) for e in self.edges() if e.to_urn.column}

    def into(self, table):
        return {pair for pair in self.columns if pair[1].partition(".")[0] == table}

    @property
    def assets(self):
        return {record.urn.name: record for record in self.scanned.of(AssetRecord)}

    def columns_of(self, table):
        return self.catalog.claim(self.assets[table].urn).columns

    @property
    def gaps(self):
        """Why a column trace shows a gap upstream of each table, placeholders apart."""
        gaps = defaultdict(list)
        covered = {
            (e.from_urn, e.to_urn) for e in self.edges() if e.detail is ColumnDetail.COMPLETE
        }
        for edge in self.edges():
            bare = (
                edge.detail is ColumnDetail.UNSTATED and (edge.from_urn, edge.to_urn) not in covered
            )
            if bare or edge.detail is ColumnDetail.INCOMPLETE:
                gaps[edge.to_urn.name].append(edge.doubt or f"No columns from {edge.from_urn.name}")
        for fact in self.facts:
            if isinstance(fact, Unreadable) and fact.side is Direction.UPSTREAM:
                gaps[fact.urn.name].append(fact.detail)
        return dict(gaps)
