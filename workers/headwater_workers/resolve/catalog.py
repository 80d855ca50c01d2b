"""What table names mean, by the claims of all sources."""

from collections import Counter
from collections.abc import Iterable

from headwater_analysis.sql import Relation, Shape, TableName
from headwater_analysis.sql.patterns import NamePattern
from headwater_graph.common.digests import digest
from headwater_graph.common.errors import InvalidInput
from headwater_graph.model.assets import HeldClaim, merge_claims
from headwater_graph.model.facts import CONTENT, ROUTINE, content_name
from headwater_graph.model.platforms import CASELESS_SERVER
from headwater_graph.model.records import ScriptRecord
from headwater_graph.model.table_patterns import PATTERN, any_table_name, pattern_name
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import AssetKind
from headwater_graph.store.facts import observations, units
from headwater_graph.store.reads import asset_reads
from headwater_graph.store.reads.snapshot import Snapshot
from headwater_workers.resolve import record_codec
from headwater_workers.resolve.names import ScriptNames

#: After so many single reads in one schema, its other tables are read together.
_READS_BEFORE_SIBLINGS = 8
_SIBLINGS = 2000
_MOST_SPELLINGS = 100_000
#: Identical files are each joined to so many of the others, so that their edges grow linearly.
_TWINS = 10
#: Of the tables that fit a name with unknown parts, so many are listed.
MOST_FITS = 50
#: Of the scripts that define routines of one name, so many are read.
_MOST_DEFINERS = 20


class StoreCatalog:
    """The claims in one snapshot, each read once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._claims: dict[Urn, tuple[HeldClaim, ...]] = {}
        self._twins: dict[str, list[Urn]] = {}
        self._routines: dict[Urn, list[tuple[Urn, str]]] = {}
        self._scripts: dict[str, list[ScriptRecord]] = {}
        self._known_since: dict[Urn, int | None] = {}
        self._spellings: dict[Urn, dict[str, Urn]] = {}
        self._tables: dict[str, list[Urn]] = {}
        self._reads: Counter[Urn | None] = Counter()

    def prefetch(self, names: Iterable[Urn]) -> None:
        wanted = {name for name in names if name.platform != PATTERN}
        contents = {name for name in wanted if name.platform == CONTENT}
        routines = {name for name in wanted if name.platform == ROUTINE}
        if unasked := routines - self._routines.keys():
            self._routines |= asset_reads.read_by_routines(self._snapshot, unasked)
        assets = asset_reads.load(
            self._snapshot, wanted - contents - routines - self._claims.keys()
        )
        self._claims |= {urn: asset.claims for urn, asset in assets.items()}
        if unread := {name.name for name in contents} - self._twins.keys():
            self._twins |= asset_reads.with_content(self._snapshot, unread, _TWINS)

    def twins(self, content: str) -> list[Urn]:
        """Return the first few files that hold this content."""
        self.prefetch([content_name(content)])
        return self._twins[content]

    def read_by(self, routine: Urn, asking_unit: str) -> list[Urn]:
        """List what a routine reads, except by the asking script, whose analysis covers that."""
        self.prefetch([routine])
        return sorted(
            {urn for urn, unit in self._routines[routine] if unit != asking_unit}, key=str
        )

    def scripts_behind(self, routine: Urn, asking_unit: str) -> list[ScriptRecord]:
        """Load the other scripts that say something under a routine's pseudo-URN."""
        self.prefetch([routine])
        wanted = sorted({unit for _, unit in self._routines[routine]} - {asking_unit})
        wanted = wanted[:_MOST_DEFINERS]
        for unit in set(wanted) - self._scripts.keys():
            stored = units.records(self._snapshot, [unit])
            records = (record_codec.decode(each.record) for each in stored)
            self._scripts[unit] = [each for each in records if isinstance(each, ScriptRecord)]
        return [script for unit in wanted for script in self._scripts[unit]]

    def meaning(self, name: Urn, asking_unit: str) -> str:
        """Digest what is known of a name, so that a script can tell when that has changed."""
        if name.platform == ROUTINE:
            return digest(*self.read_by(name, asking_unit))
        if name.platform == PATTERN:
            table = Urn.parse(name.name)
            return digest(*self.fitting(table, asking_unit)) if table.segments else ""
        if name.platform == CONTENT:
            # A file that is alone means the same before its own claim is stored, and after.
            twins = self.twins(name.name)
            return digest(*twins) if len(twins) > 1 else ""
        if not name.segments and name.platform == "mysql":
            return "caseless" if self._ignores_case(name) else ""
        shape = self.shape(name, asking_unit)
        return "" if shape is None else digest(shape.columns, self.dataset_type(name))

    def fitting(self, table: Urn, asking_unit: str) -> list[Urn]:
        """List the scanned tables of its system that fit a name whose parts hold markers."""
        pattern, system = NamePattern(table.segments), table.system
        key = pattern.table or f"{system}/"
        if key not in self._tables:
            find = asset_reads.with_suffix if pattern.table else asset_reads.starting_with
            self._tables[key] = [urn for urn in find(self._snapshot, key) if urn.column is None]
        alike = (u for u in self._tables[key] if u.system == system and u.segments)
        fits = [urn for urn in alike if pattern.fits(urn.segments)]
        self.prefetch(fits)
        return [urn for urn in fits if self._is_scanned_table(urn, asking_unit)][:MOST_FITS]

    def _is_scanned_table(self, urn: Urn, asking_unit: str) -> bool:
        claim = merge_claims(h.claim for h in self._claims[urn] if h.unit_id != asking_unit)
        is_table = claim is not None and claim.kind in (AssetKind.TABLE, AssetKind.VIEW)
        return is_table and claim is not None and claim.strength.scanned

    def _ignores_case(self, server: Urn) -> bool:
        self.prefetch([server])
        return any(held.claim.native_type == CASELESS_SERVER for held in self._claims[server])

    def spelled(self, urn: Urn) -> Urn:
        """Spell a name as a server that ignores case lists it, or else in lower case."""
        if urn.parent is None:
            return urn
        parent = self.spelled(urn.parent)
        if parent not in self._spellings:
            listed = asset_reads.children(self._snapshot, parent, _MOST_SPELLINGS)
            self._spellings[parent] = {each.name.lower(): each for each in sorted(listed, key=str)}
        return self._spellings[parent].get(urn.name.lower()) or parent.child(urn.name.lower())

    def dataset_type(self, urn: Urn) -> str | None:
        """Return the type of the folder that was scanned as a dataset of this name, or None."""
        self.prefetch([urn])
        claim = merge_claims(held.claim for held in self._claims[urn])
        return claim.native_type if claim and claim.kind is AssetKind.DATASET else None

    def shape(self, urn: Urn, asking_unit: str) -> Shape | None:
        """Look up a table's columns, without the script's own claims, which prove nothing."""
        if urn not in self._claims:
            self._read(urn)
        claim = merge_claims(
            held.claim for held in self._claims[urn] if held.unit_id != asking_unit
        )
        if claim is None:
            return None
        return Shape(claim.columns if claim.columns_complete and claim.strength.scanned else None)

    def knew_columns(self, table: Urn, moment: int) -> bool:
        if table not in self._known_since:
            self._known_since[table] = observations.columns_known_since(self._snapshot, table)
        since = self._known_since[table]
        return since is not None and since <= moment

    def _read(self, urn: Urn) -> None:
        parent = urn.parent
        self._reads[parent] += 1
        if parent and self._reads[parent] == _READS_BEFORE_SIBLINGS:
            self.prefetch([urn, *asset_reads.children(self._snapshot, parent, _SIBLINGS)])
        self.prefetch([urn])


class RecordingCatalog:
    """The catalog as one script sees it. It notes each name that is looked up, misses too."""

    def __init__(self, catalog: StoreCatalog, names: ScriptNames, unit_id: str) -> None:
        self._catalog = catalog
        self._names = names
        self._unit_id = unit_id
        self.lookups: dict[str, str] = {}
        self.found: set[Urn] = set()
        #: Tables whose columns are withheld, since they may have been others when the script ran.
        self.withheld: set[Urn] = set()
        #: The analysis turns any error into a statement's problem, but this one is the store's.
        self.failure: Exception | None = None

    def lookup(self, relation: Relation) -> Shape | None:
        try:
            urn = self._names.relation(relation)
        except InvalidInput:
            return None
        shape = self._shape(urn)
        return Shape(None) if urn in self.withheld else shape

    def fitting(self, pattern: NamePattern) -> list[tuple[str, ...]]:
        try:
            table = self._names.relation(TableName(pattern.parts))
        except InvalidInput:
            return []
        name = pattern_name(table)
        self.lookups[any_table_name(str(table))] = ""
        self.lookups[str(name)] = self._catalog.meaning(name, self._unit_id)
        found = self._catalog.fitting(table, self._unit_id)
        # Through an alias, a table's own parts may mean another table to this script.
        return [u.segments for u in found if self._names.relation(TableName(u.segments)) == u]

    def knew_columns(self, relation: Relation, moment: int) -> bool:
        """Whether the table's columns were known then. True too if they are unknown now."""
        shape = self.lookup(relation)
        if shape is None or shape.columns is None:
            return True
        return self._catalog.knew_columns(self._names.relation(relation), moment)

    def dataset_type(self, urn: Urn) -> str | None:
        return self._catalog.dataset_type(urn) if self._shape(urn) else None

    def spelled(self, table: Urn) -> Urn:
        """Spell a table's name as its server does, if that is a MySQL that ignores case."""
        if table.platform != "mysql":
            return table
        try:
            caseless = self._catalog.meaning(table.system, self._unit_id)
            self.lookups[str(table.system)] = caseless
            return self._catalog.spelled(table) if caseless else table
        except Exception as error:
            self.failure = error
            raise

    def read_by(self, routine: Urn) -> list[Urn]:
        self.lookups[str(routine)] = self._catalog.meaning(routine, self._unit_id)
        return self._catalog.read_by(routine, self._unit_id)

    def scripts_behind(self, routine: Urn) -> list[ScriptRecord]:
        self.lookups[str(routine)] = self._catalog.meaning(routine, self._unit_id)
        return self._catalog.scripts_behind(routine, self._unit_id)

    def _shape(self, urn: Urn) -> Shape | None:
        try:
            shape = self._catalog.shape(urn, self._unit_id)
        except Exception as error:
            self.failure = error
            raise
        self.lookups[str(urn)] = self._catalog.meaning(urn, self._unit_id)
        if shape:
            self.found.add(urn)
        return shape
