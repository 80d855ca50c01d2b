"""What table names mean, by the claims of all sources."""

from collections import Counter
from collections.abc import Iterable

from graph_schema.assets import HeldClaim, merge_claims
from graph_schema.digests import digest
from graph_schema.errors import InvalidInput
from graph_schema.store import asset_reads
from graph_schema.store.snapshot import Snapshot
from graph_schema.urn import Urn
from sql_lineage import Relation, Shape
from workers.resolve.names import ScriptNames

#: After so many single reads in one schema, its other tables are read together.
_READS_BEFORE_SIBLINGS = 8
_SIBLINGS = 2000


class StoreCatalog:
    """The claims in one snapshot, each read once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._claims: dict[Urn, tuple[HeldClaim, ...]] = {}
        self._reads: Counter[Urn | None] = Counter()

    def prefetch(self, urns: Iterable[Urn]) -> None:
        assets = asset_reads.load(self._snapshot, {urn for urn in urns if urn not in self._claims})
        self._claims |= {urn: asset.claims for urn, asset in assets.items()}

    def shape(self, urn: Urn, asking_unit: str) -> Shape | None:
        """A script's own claims are left out, or it could prove its own guesses."""
        if urn not in self._claims:
            self._read(urn)
        claim = merge_claims(
            held.claim for held in self._claims[urn] if held.unit_id != asking_unit
        )
        if claim is None:
            return None
        return Shape(claim.columns if claim.columns_complete and claim.strength.scanned else None)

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
        #: The analysis turns any error into a statement's problem, but this one is the store's.
        self.failure: Exception | None = None

    def lookup(self, relation: Relation) -> Shape | None:
        try:
            urn = self._names.relation(relation)
        except InvalidInput:
            return None
        try:
            shape = self._catalog.shape(urn, self._unit_id)
        except Exception as error:
            self.failure = error
            raise
        self.lookups[str(urn)] = meaning(shape)
        return shape


def meaning(shape: Shape | None) -> str:
    return "" if shape is None else digest(shape.columns)
