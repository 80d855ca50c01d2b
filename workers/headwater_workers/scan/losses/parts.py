"""Which of the objects that a scan lacks look lost, and not deleted.

An object is a table, a file, a workbook, an issue or the like, with all that lies under it. A part
holds objects: the whole source, a folder, a database, a schema, a project.
"""

from collections import Counter
from collections.abc import Collection, Iterator

from headwater_connectors.kit.formats.file_names import format_of
from headwater_graph.model.records import AssetRecord, GraphRecord, RelationshipRecord, ScriptRecord
from headwater_graph.model.urn import Urn
from headwater_graph.model.vocabulary import CONTAINER_KINDS, AssetKind, ClaimStrength
from headwater_graph.store.sources.sources import LossKind
from headwater_workers.scan.losses.difference import (
    Difference,
    LostPart,
    file_of,
    folded,
    is_asset,
    upwards,
)
from headwater_workers.scan.spool import is_incidental

#: A part has lost most of its objects if under half are left, and at least so many are gone.
_MANY = 5


class Objects:
    """The source's objects before the scan and after it, and the parts that hold them."""

    def __init__(self, difference: Difference) -> None:
        self._difference = difference
        subjects, stored, gone = difference.subjects, difference.stored, set(difference.gone)
        vanished = {
            u: r.strength for u, r in difference.gone_assets.items() if r.kind in CONTAINER_KINDS
        }
        self._containers = vanished | difference.spool.containers
        self._assets = {subject for key, subject in subjects.items() if is_asset(key)}
        files = (subject for subject in subjects.values() if subject.platform == "file")
        folders = {
            folder for parent in {f.parent for f in files} if parent for folder in upwards(parent)
        }
        self._spellings = {folded(folder): folder for folder in folders}
        objects = {subject: self._object_at(subject) for subject in set(subjects.values())}
        self._of_key = {key: found for key, at in subjects.items() if (found := objects[at])}
        self._before = {each for key, each in self._of_key.items() if key in stored}
        self._after = {each for key, each in self._of_key.items() if key not in gone}
        left = self._before - self._after
        self.gone = left - _moved(difference, left, self._after - self._before)

    def of_units(self, keys: Collection[str]) -> set[Urn]:
        return {self._of_key[key] for key in keys if key in self._of_key}

    def in_lost_parts(self) -> dict[Urn, tuple[Urn, LossKind]]:
        """Map each object that went with all or most of a part to the widest such part."""
        if not self.gone:
            return {}
        gone_assets = self._difference.gone_assets.items()
        incidental = {urn for urn, record in gone_assets if is_incidental(record)}
        incidental |= self._difference.spool.incidental
        # An export that is empty for now is still one.
        incidental = {u for u in incidental if not ((f := format_of(u.name)) and f.is_certain)}
        # A README or a .gitkeep that is left does not show that a folder is still whole.
        lost = self._lost_among(set()) | self._lost_among(incidental)
        has_more = bool(self._after - incidental or self._before - self._after - self.gone)
        for urn, record in self._difference.gone_assets.items():
            if record.kind is AssetKind.DATASET and urn.rules.holds_files and urn in self.gone:
                # It is one object, but also a folder, which a job empties before it writes.
                lost.setdefault(urn, (urn, LossKind.EMPTIED))
            # A dbt project's tables lie in its warehouse, perhaps among another project's.
            if record.kind is AssetKind.PROJECT and record.strength is ClaimStrength.DDL:
                elsewhere = (each for each in self.gone if not file_of(each) and has_more)
                lost |= dict.fromkeys(elsewhere, (urn, LossKind.EMPTIED))
        return lost

    def _lost_among(self, left_out: set[Urn]) -> dict[Urn, tuple[Urn, LossKind]]:
        whole = self._difference.root or min(self.gone, key=str).system
        counted = (self._before | self._after) - left_out
        parts = {each: [*self._parts_holding(each), None] for each in counted}
        moved = self._before - self._after - self.gone
        before, after, gone = (
            Counter(part for each in objects & counted for part in parts[each])
            for objects in (self._before, self._after | moved, self.gone)
        )
        lost: dict[Urn, tuple[Urn, LossKind]] = {}
        for each in self.gone & counted:
            for part in parts[each]:
                if not after[part]:
                    lost[each] = part or whole, LossKind.EMPTIED
                elif gone[part] >= _MANY and 2 * after[part] < before[part] and each not in lost:
                    lost[each] = part or whole, LossKind.SHRUNK
        return lost

    def hideable(self) -> set[Urn]:
        """Return the gone objects that a platform can hide one by one: all but messages."""
        assets = self._difference.gone_assets
        return {u for u in self.gone if u not in assets or assets[u].kind is not AssetKind.MESSAGE}

    def parts(self, lost: dict[Urn, tuple[Urn, LossKind]]) -> list[LostPart]:
        """Group these objects' units by part, with their containers and the edges to them."""
        by_place: dict[tuple[Urn, LossKind], LostPart] = {}
        part_at: dict[Urn, LostPart] = {}
        above: dict[Urn, LostPart] = {}
        for each in sorted(lost, key=str):
            part = part_at[each] = by_place.setdefault(lost[each], LostPart(*lost[each], set(), 0))
            part.objects += 1
            above |= dict.fromkeys((lost[each][0], *self._places_above(each)), part)
        others = []
        for key in self._difference.gone if lost else ():
            subject, holder = self._difference.subjects[key], self._of_key.get(key)
            if found := (part_at.get(holder) if holder else above.get(subject)):
                found.keys.add(key)
            elif not is_asset(key):
                others.append(key)
        named = part_at | {p.place: p for p in by_place.values() if p.kind is LossKind.EMPTIED}
        for key, record in self._difference.stored_records(others):
            places = (place for end in _ends(record) for place in upwards(end))
            if found := next((named[place] for place in places if place in named), None):
                found.keys.add(key)
        return list(by_place.values())

    def _object_at(self, subject: Urn) -> Urn | None:
        for place in reversed(list(upwards(subject))):
            if place in self._assets and place not in self._containers:
                return place
        return None if subject in self._containers else subject

    def _places_above(self, each: Urn) -> Iterator[Urn]:
        yield from list(upwards(each))[1:]
        if each.platform != "file" and (file := file_of(each)):
            yield from (self._spellings.get(up, up) for up in list(upwards(file))[1:])

    def _parts_holding(self, each: Urn) -> Iterator[Urn]:
        """From the narrowest. A mere prefix of a name, as in declarations, is no part."""
        root = self._difference.root
        for place in self._places_above(each):
            if place.platform == "file" and root:
                if folded(place).within(folded(root)):
                    yield place
            elif place in self._containers and (
                # What a script or a project only defines is not empty for lack of tests or views.
                self._containers[place] > ClaimStrength.DDL or place in self._difference.gone_assets
            ):
                yield place


def _moved(difference: Difference, left: set[Urn], arrived: set[Urn]) -> set[Urn]:
    """Those that turn up elsewhere with the same name and content, as when a folder is renamed.

    Daily folders hold files of one name, so each arrival accounts for one object at most.
    """
    if {each.name for each in left}.isdisjoint(each.name for each in arrived):
        return set()
    arrivals = Counter(_likeness(each, difference.new_assets.get(each)) for each in arrived)
    moved = set()
    for each in sorted(left, key=str):
        if arrivals[likeness := _likeness(each, difference.gone_assets.get(each))]:
            arrivals[likeness] -= 1
            moved.add(each)
    return moved


def _likeness(urn: Urn, asset: AssetRecord | None) -> tuple[str | None, ...]:
    if asset is None:
        return (urn.name,)
    return urn.name, asset.content_digest, *(column.name for column in asset.columns or ())


def _ends(record: GraphRecord) -> tuple[Urn, ...]:
    """What a record concerns, apart from where it lies."""
    if isinstance(record, RelationshipRecord):
        return record.from_urn, record.to_urn
    if isinstance(record, ScriptRecord) and not record.declares_tables:
        return (record.database.child(*record.search_path[:1]),)
    return ()
