"""What has been seen of one label in one column, in memory that does not grow with the rows."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.layouts import layouts_of, may_be_text, merged_layouts
from headwater_analysis.detection.masking import mask
from headwater_analysis.detection.names import Name
from headwater_analysis.detection.paths import keys_at, path_of
from headwater_analysis.detection.patterns import CompiledPattern
from headwater_graph.model.profiles import ANY_LAYOUT, Finding
from headwater_graph.model.vocabulary import Evidence

if TYPE_CHECKING:
    from headwater_analysis.detection.finders.base import Finder

#: The kind of a sighting. Which kinds count is decided when the whole column has been seen.
Mark = Hashable
#: The mark of what a user's own pattern found, which always counts.
OWN = "own"

MOST_PLACES = 5
MOST_PATHS = 32
#: A verdict on this many rows stands, so later rows need only be counted.
ROWS_TO_SETTLE = 256
_MOST_DISTINCT = 1024
_MOST_GROUPS = 8192


@dataclass(slots=True)
class Group:
    """The rows that have the same marks."""

    rows: int = 0
    #: The first few, each with its number, its place and a masked example.
    first: list[tuple[int, str, str | None]] = field(default_factory=list)
    layouts: tuple[str, ...] | None = ()
    paths: set[str] | None = field(default_factory=set)
    has_text: bool = False


class Tally:
    def __init__(self, finder: "Finder", name: Name, own: Sequence[CompiledPattern]) -> None:
        self.finder = finder
        self.name = name
        self.own = own
        self.groups: dict[frozenset[Mark], Group] = {}
        self.is_settled = False
        self._distinct: dict[tuple[int, Mark], None] = {}
        self._rows = 0
        self._last: tuple[int, frozenset[Mark]] = (-1, frozenset())

    def add(self, column: Column, place: Callable[[int], str]) -> Collection[int]:
        """Judge these values in Python, and return the rows in which anything was seen."""
        by_row: dict[int, list[tuple[Hit, Mark]]] = {}
        for sighting in self._sightings(column):
            by_row.setdefault(sighting[0].row, []).append(sighting)
        for pattern in self.own:
            for hit in pattern.find(column):
                by_row.setdefault(hit.row, []).append((hit, OWN))
        for row in sorted(by_row):
            self._note(column, by_row[row], place)
        return by_row.keys()

    def count(self, marks: frozenset[Mark], rows: int) -> None:
        """Count rows that a kernel found to be like those that were judged."""
        self.groups.setdefault(marks, Group()).rows += rows

    def counting(self) -> list[Group]:
        """List the groups that count once the label is settled."""
        marks = {OWN, *self.finder.marks}
        return [group for held, group in self.groups.items() if not marks.isdisjoint(held)]

    def rows_with(self, *marks: Mark) -> int:
        wanted = set(marks)
        return sum(group.rows for held, group in self.groups.items() if not wanted.isdisjoint(held))

    def distinct(self) -> Counter[Mark]:
        """Count the distinct values with each mark, among the first."""
        return Counter(mark for _, mark in self._distinct)

    def finding(self, *, beside_text: bool) -> Finding | None:
        """Judge the column. `beside_text` says that some row without a sighting is text."""
        return self._finding({OWN, *self._accepted()}, beside_text)

    def doubt(self) -> Finding | None:
        """Return what the column may hold, although more speaks against it."""
        return None

    def _sightings(self, column: Column) -> Iterable[tuple[Hit, Mark]]:
        return self.finder.sightings(column)

    def _accepted(self) -> Collection[Mark]:
        return self.finder.marks if self.is_settled else self.finder.accepted(self)

    def _finding(self, accepted: set[Mark], beside_text: bool) -> Finding | None:
        groups = [group for marks, group in self.groups.items() if not accepted.isdisjoint(marks)]
        first = sorted((each for group in groups for each in group.first), key=lambda f: f[0])
        if not groups:
            return None
        others = (group for marks, group in self.groups.items() if accepted.isdisjoint(marks))
        is_mixed = beside_text or any(group.has_text for group in others)
        layouts = None if is_mixed else merged_layouts(group.layouts for group in groups)
        evidence = Evidence.VALUES if self.rows_with(OWN) else self.finder.evidence
        paths = merged_paths(group.paths for group in groups)
        if evidence is Evidence.NAME and all(group.layouts is not None for group in groups):
            layouts = (ANY_LAYOUT,)
        return Finding(
            self.finder.label,
            evidence,
            matches=sum(group.rows for group in groups),
            example=next((example for _, _, example in first if example), None),
            layouts=layouts,
            places=tuple(dict.fromkeys(at for _, at, _ in first if at))[:MOST_PLACES] or None,
            paths=paths,
        )

    def _note(
        self, column: Column, seen: list[tuple[Hit, Mark]], place: Callable[[int], str]
    ) -> None:
        hit, mark = seen[0]
        row, marks = hit.row, frozenset(mark for _, mark in seen)
        number, text = column.numbers[row], column.texts[row]
        group = self._group_of(number, marks)
        if len(group.first) < MOST_PLACES and all(at != place(number) for _, at, _ in group.first):
            example = mask(hit.text) if mark == OWN else self.finder.example(hit.text)
            group.first.append((number, place(number), example))
        if group.layouts is not None:
            if any(each.text != text for each, _ in seen):
                group.layouts = None
            elif group.layouts != (ANY_LAYOUT,):
                layouts = layouts_of(column.given[row])
                if layouts[0] not in group.layouts:
                    group.layouts = merged_layouts([group.layouts, layouts])
        if group.paths is not None:
            group.paths = self._with_paths(group.paths, column, [each for each, _ in seen])
        group.has_text = group.has_text or may_be_text(text)
        if not self.is_settled and self.finder.marks:
            self._weigh(seen)

    def _group_of(self, number: int, marks: frozenset[Mark]) -> Group:
        """Count a row. A very long line comes in pieces, and counts once."""
        if number == self._last[0]:
            earlier = self.groups[self._last[1]]
            earlier.rows -= 1
            marks |= self._last[1]
        if marks not in self.groups and len(self.groups) >= _MOST_GROUPS:
            # The row then counts by its rarest mark alone, which is the likeliest to be news.
            marks = frozenset({min(marks, key=self._rows_with_only)})
        self._last = number, marks
        self.count(marks, 1)
        return self.groups[marks]

    def _rows_with_only(self, mark: Mark) -> int:
        return self.groups.get(frozenset({mark}), Group()).rows

    def _weigh(self, seen: list[tuple[Hit, Mark]]) -> None:
        for hit, mark in seen:
            if len(self._distinct) < _MOST_DISTINCT:
                self._distinct[hash(hit.text), mark] = None
        self._rows += 1
        if self._rows % ROWS_TO_SETTLE == 0:
            self.is_settled = set(self.finder.accepted(self)).issuperset(self.finder.marks)

    def _with_paths(self, paths: set[str], column: Column, hits: list[Hit]) -> set[str] | None:
        whole = column.value_at(hits[0].row)
        keys = keys_at(whole.text, sorted(hit.start - whole.start for hit in hits))
        # A user's pattern searches the text before it is decoded, where positions differ.
        if keys is None or (self.own and whole.text != column.texts[whole.row]):
            return None
        paths.update(map(path_of, keys))
        return paths if len(paths) <= MOST_PATHS and "" not in paths else None


def merged_paths(parts: Iterable[Iterable[str] | None]) -> tuple[str, ...] | None:
    """Merge the paths of a column's parts. None if any are unknown, or they are too many."""
    paths: set[str] = set()
    for part in parts:
        if part is None:
            return None
        paths.update(part)
    return tuple(sorted(paths)) if 0 < len(paths) <= MOST_PATHS else None
