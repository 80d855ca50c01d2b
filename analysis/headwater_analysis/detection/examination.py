"""Runs every finder over a column's values, a batch at a time.

A few values are judged in Python. Of many, kernels choose the rows that could matter, and count
those that are plainly like the ones already judged. Both ways give the same findings.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from headwater_analysis.detection.column import Column
from headwater_analysis.detection.cues import Cue, CueSet
from headwater_analysis.detection.finders.base import FOUND, Finder, OnlyOwn
from headwater_analysis.detection.finders.card_tally import OPENING, CardTally
from headwater_analysis.detection.finders.ip_addresses import VERSION_CUE
from headwater_analysis.detection.layouts import LETTER, LONGEST_WORD, may_be_text
from headwater_analysis.detection.names import Name, parse_name
from headwater_analysis.detection.patterns import CompiledPattern
from headwater_analysis.detection.re2_syntax import loosened
from headwater_analysis.detection.tally import MOST_PLACES, OWN, ROWS_TO_SETTLE, Tally
from headwater_analysis.detection.texts import ENCODED
from headwater_graph.model.profiles import ANY_LAYOUT, Finding

if TYPE_CHECKING:
    from headwater_analysis.detection.batches import Batch, Mask, Rows

#: Below this many values, judging them all costs less than starting the kernels.
FEWEST_FOR_KERNELS = 200
#: Fingerprints are made of so many of a column's first values. See the docs for why.
FIRST_VALUES = 5000
_FIRST_CHARACTERS = 2_000_000
#: A fingerprint takes in this much of each value.
_FINGERPRINTED_LENGTH = 10_000
_BETWEEN = "\0\uffff"
_JUDGED_AT_ONCE = 4096


class Rules:
    """The finders and users' patterns, with one automaton for all their cues."""

    def __init__(self, finders: Sequence[Finder], patterns: Sequence[CompiledPattern]) -> None:
        self.built_in = frozenset(finder.label for finder in finders)
        self.patterns = [pattern for pattern in patterns if pattern.reads_values]
        self.name_patterns = [pattern for pattern in patterns if not pattern.reads_values]
        own = dict.fromkeys(p.label for p in self.patterns if p.label not in self.built_in)
        self.finders = (*finders, *map(OnlyOwn, own))
        self.cues_for = lru_cache(maxsize=4096)(self._cues_for)

    @cached_property
    def cues(self) -> CueSet:
        anonymous = parse_name("")
        built_in = [part for cues in self.cues_for(anonymous) for cue in cues for part in cue]
        own = [pattern.expression for pattern in self.patterns if pattern.can_search_lines]
        return _cue_set((*built_in, *own, ENCODED, VERSION_CUE))

    def cued(self, column: Column) -> Iterator[Finder]:
        """Yield the finders that may see anything in a few values."""
        absent = self.cues.absent_from(_lines(column.text))
        for finder, cues in zip(self.finders, self.cues_for(column.name), strict=True):
            if any(map(absent.isdisjoint, cues)):
                yield finder

    def _cues_for(self, name: Name) -> list[Sequence[Cue]]:
        return [finder.cues(name) for finder in self.finders]


_cue_set = lru_cache(maxsize=4)(CueSet)


class Examination:
    def __init__(
        self, rules: Rules, name: Name, place: Callable[[int], str], keeps: int = FIRST_VALUES
    ) -> None:
        """`place` names a row by its number. It `keeps` so many of the first values."""
        self._keeps = keeps
        self.name = name
        self.filled = 0
        self._rules = rules
        self._place = place
        self._own = [pattern for pattern in rules.patterns if pattern.applies_to(name.written)]
        self._tallies: dict[Finder, Tally] = {}
        #: The finders for which no row has yet been text without a sighting.
        self._apart_from_text = set(rules.finders)
        self._first: list[str] = []
        self._first_values = self._first_characters = 0

    def add(self, values: Any, first_row: int, lines: bytes | None = None) -> None:
        """Examine some values. `lines` has them with line breaks between, if that is at hand."""
        if len(values) < FEWEST_FOR_KERNELS:
            self._add_few(values, first_row)
        else:
            self._add_many(values, first_row, lines)

    def first_texts(self) -> list[str]:
        """Return the column's first filled values."""
        return _BETWEEN.join(self._first).split(_BETWEEN) if self._first else []

    def tally(self, finder: Finder) -> Tally:
        if finder not in self._tallies:
            own = [pattern for pattern in self._own if pattern.label == finder.label]
            self._tallies[finder] = finder.tally(self.name, own)
        return self._tallies[finder]

    def findings(self) -> Iterator[tuple[Finder, Finding]]:
        for finder, tally in self._to_judge():
            if finding := tally.finding(beside_text=finder not in self._apart_from_text):
                yield finder, finding

    def doubts(self, found: Collection[str]) -> Iterator[Finding]:
        for finder, tally in self._to_judge():
            if finder.label not in found and (doubt := tally.doubt()):
                yield doubt

    def _to_judge(self) -> Iterator[tuple[Finder, Tally]]:
        for finder in self._rules.finders:
            if (tally := self._tallies.get(finder)) and tally.groups:
                if isinstance(tally, CardTally):
                    tally.filled, tally.first_text = self.filled, "\0".join(self._first)
                yield finder, tally

    def _cued(self, absent: frozenset[str], own_absent: frozenset[str]) -> Iterator[Finder]:
        own = {pattern.label for pattern in self._own if pattern.expression not in own_absent}
        for finder, cues in zip(self._rules.finders, self._rules.cues_for(self.name), strict=True):
            if finder.label in own or any(map(absent.isdisjoint, cues)):
                yield finder

    def _add_few(self, values: Any, first_row: int) -> None:
        if not isinstance(values, Sequence):
            from headwater_analysis.detection.batches import python_values

            values = python_values(values)
        column = Column(self.name, values, range(first_row, first_row + len(values)))
        self.filled += len(column.texts)
        self._keep_first(column.texts)
        if not column.texts:
            return
        absent = self._rules.cues.absent_from(_lines(column.text))
        own_absent = absent if column.is_as_written else frozenset()
        seen = {f: self.tally(f).add(column, self._place) for f in self._cued(absent, own_absent)}
        if self._apart_from_text:
            texts = {row for row, text in enumerate(column.texts) if may_be_text(text)}
            apart = self._apart_from_text
            self._apart_from_text = {each for each in apart if texts.issubset(seen.get(each, ()))}

    def _add_many(self, values: Any, first_row: int, lines: bytes | None) -> None:
        from headwater_analysis.detection.batches import Batch, is_time_or_flag

        is_named = any(() in cues for cues in self._rules.cues_for(self.name))
        if is_time_or_flag(values) and not is_named and not self._own:
            self.filled += len(values) - values.null_count
            return
        batch = Batch(values, self._rules.cues, lines)
        self.filled += len(batch.filled)
        if wanted := self._first_wanted():
            self._keep_first(batch.written.take(batch.filled[:wanted]).to_pylist())
        if not len(batch.filled):
            return
        own_absent = batch.written.absent if self._own else frozenset()
        finders = self._cued(batch.read.absent, own_absent)
        seen = {finder: self._search(self.tally(finder), batch, first_row) for finder in finders}
        if self._apart_from_text:
            self._look_for_text(batch, seen)

    def _search(self, tally: Tally, batch: "Batch", first_row: int) -> "Mask":
        """Tally a batch for one label, and tell in which rows anything was seen."""
        seen = batch.lengths < 0
        rows = batch.filled
        while len(rows):
            learnt, step = _learnt(tally), ROWS_TO_SETTLE
            rows = self._left_by_kernels(tally, batch, rows, seen)
            # Once the first rows are judged, kernels may be able to count the others.
            while len(rows) and (_learnt(tally) == learnt or len(rows) < ROWS_TO_SETTLE // 4):
                some, rows = rows[:step], rows[step:]
                column = Column(self.name, batch.given(some), (some + first_row).tolist())
                sighted = tally.add(column, self._place)
                seen[[column.numbers[row] - first_row for row in sighted]] = True
                step = min(2 * step, _JUDGED_AT_ONCE)
        return seen

    def _left_by_kernels(self, tally: Tally, batch: "Batch", rows: "Rows", seen: "Mask") -> "Rows":
        """Count what kernels can, mark it as `seen`, and return the rows that must be judged."""
        own = rows < 0
        for pattern in tally.own:
            own |= batch.written.matching(pattern.expression, rows)
        if isinstance(tally, CardTally):
            from headwater_analysis.detection.finders.card_kernels import rows_to_judge

            unsure = own | batch.may_differ(rows)
            left, counted = rows_to_judge(tally, batch.read, rows[~unsure])
            seen[counted] = True
            return batch.merged(left, rows[unsure])
        if tally.finder.character:
            is_possible = own | batch.read.holding(tally.finder.character)[rows]
            rows, own = rows[is_possible], own[is_possible]
        if tally.is_settled and not _needs_paths(tally):
            whole = all(group.layouts is not None for group in tally.counting())
            plain = tally.finder.plainly_found(self.name, batch.read, rows, whole=whole)
            if whole and batch.read is not batch.written:
                plain &= ~batch.may_differ(rows)
            if whole and not any(group.layouts == (ANY_LAYOUT,) for group in tally.counting()):
                plain[plain] = ~batch.first_of_each_layout(rows[plain])
            plain &= ~own
            _count(tally, FOUND, rows[plain], seen)
            rows, own = rows[~plain], own[~plain]
        if own.any() and _has_placed(tally):
            is_alike = own.copy()
            if (group := tally.groups[frozenset({OWN})]).layouts is not None:
                wholes = "|".join(f"^(?:{pattern.expression})$" for pattern in tally.own)
                is_alike[own] = batch.written.matching(wholes, rows[own])
                if group.layouts != (ANY_LAYOUT,):
                    is_alike[is_alike] = ~batch.first_of_each_layout(rows[is_alike])
            _count(tally, OWN, rows[is_alike], seen)
            rows, own = rows[~is_alike], own[~is_alike]
        return rows[own | batch.read.with_cues(tally.finder.cues(self.name), rows)]

    def _look_for_text(self, batch: "Batch", seen: dict[Finder, "Mask"]) -> None:
        written = batch.written
        if batch.lengths.max() <= LONGEST_WORD and b" " not in written.lines:
            return
        if not written.has_letters():
            return
        cue = f"(?s)^.{{{LONGEST_WORD + 1}}}| "
        answers: dict[int, bool] = {}
        for finder in list(self._apart_from_text):
            key = id(seen.get(finder))
            if key not in answers:
                rows = batch.filled[~seen[finder][batch.filled]] if finder in seen else batch.filled
                rows = rows[written.with_all((loosened(LETTER), cue), (), rows)]
                texts = (written.array[row].as_py() for row in rows)
                answers[key] = any(map(may_be_text, texts))
            if answers[key]:
                self._apart_from_text.discard(finder)

    def _first_wanted(self) -> int:
        is_full = self._first_characters >= _FIRST_CHARACTERS
        return 0 if is_full else self._keeps - self._first_values

    def _keep_first(self, texts: list[str]) -> None:
        kept = texts[: self._first_wanted()]
        if kept and max(map(len, kept)) > _FINGERPRINTED_LENGTH:
            kept = [text[:_FINGERPRINTED_LENGTH] for text in kept]
        before = list(accumulate(map(len, kept), initial=self._first_characters))
        kept = kept[: bisect_left(before, _FIRST_CHARACTERS)]
        self._first_characters = before[len(kept)]
        if kept:
            self._first_values += len(kept)
            # One string takes far less memory than many.
            self._first.append(_BETWEEN.join(kept))


def _learnt(tally: Tally) -> tuple[object, ...]:
    """All that decides what kernels may count."""
    if isinstance(tally, CardTally):
        return (sum(count >= OPENING for count in tally.opened.values()),)
    return tally.is_settled, _has_placed(tally), tally.is_settled and _needs_paths(tally)


def _has_placed(tally: Tally) -> bool:
    """Whether the rows that a user's pattern finds need only be counted from now on."""
    group = tally.groups.get(frozenset({OWN}))
    return group is not None and group.rows >= MOST_PLACES and group.paths is None


def _needs_paths(tally: Tally) -> bool:
    return all(group.paths is not None for group in tally.counting())


def _count(tally: Tally, mark: str, rows: "Rows", seen: "Mask") -> None:
    if len(rows):
        tally.count(frozenset({mark}), len(rows))
        seen[rows] = True


def _lines(text: str) -> bytes:
    return text.encode(errors="replace").replace(b"\0", b"\n")
