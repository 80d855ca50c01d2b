"""One compiled search for many values, and examiners that count where it finds them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import re2

from headwater_analysis.detection.batches import as_text
from headwater_analysis.detection.examiners import Values
from headwater_analysis.detection.search.spellings import CONTEXT, Spelling, Verdict
from headwater_analysis.detection.search.values import Form, Sought
from headwater_graph.model.profiles import WHOLE_ASSET, ColumnProfile, Finding
from headwater_graph.model.vocabulary import Evidence

MOST_PLACES = 5
_AUTOMATON_BYTES = 256 << 20
#: The most that one character of a value takes, with its escapes and a separator.
_BYTES_PER_CHARACTER = 20

#: By a value's position, how surely it stands somewhere.
Verdicts = dict[int, Verdict]


@dataclass(frozen=True, slots=True)
class Match(Finding):
    """A finding of given values."""

    positions: tuple[int, ...] = ()


class Searcher:
    """Stands in for the detector, and looks for the given values only."""

    def __init__(self, sought: Mapping[int, Sought]) -> None:
        positions: dict[Form, list[int]] = defaultdict(list)
        for position, value in sought.items():
            for form in value.forms:
                positions[form].append(position)
        self._forms = [(Spelling(form), own) for form, own in positions.items()]
        self._reach = max(len(form.text) for form in positions) * _BYTES_PER_CHARACTER + CONTEXT
        tokens = [spelling.tokens() for spelling, _ in self._forms]
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.max_mem = _AUTOMATON_BYTES
        options.case_sensitive = options.log_errors = False
        self._any = re2.compile(_any_of(tokens).encode(), options)
        self._which = re2.Set.MatchSet(options)
        for each in tokens:
            self._which.Add("".join(each).encode())
        self._which.Compile()

    def column(self, name: str, table_name: str = "") -> "ColumnSearch":
        return ColumnSearch(self, name)

    def text(self) -> "TextSearch":
        return TextSearch(self)

    def in_name(self, name: str) -> Verdicts:
        found: Verdicts = {}
        for _, verdicts in self.in_bytes(name.encode(errors="replace")):
            found |= {each: max(new, found.get(each, new)) for each, new in verdicts.items()}
        return found

    def in_values(self, values: Values) -> Iterator[tuple[int, Verdicts]]:
        """Yield the row of each match, from 0. All rows are searched as the one buffer they are."""
        array = as_text(values)
        if not len(array) or not array.buffers()[2]:
            return
        _, offsets, data = array.buffers()
        starts = memoryview(offsets).cast("B")[: 8 * (array.offset + len(array) + 1)].cast("q")
        starts = starts[array.offset :]
        first, buffer = starts[0], data[starts[0] : starts[-1]].to_pybytes()
        for at in self._candidates(buffer):
            row = bisect_right(starts, at + first) - 1
            if verdicts := self._judge(buffer, at, starts[row] - first, starts[row + 1] - first):
                yield row, verdicts

    def in_bytes(self, text: bytes) -> Iterator[tuple[int, Verdicts]]:
        """Yield the offset of each match."""
        for at in self._candidates(text):
            if verdicts := self._judge(text, at, 0, len(text)):
                yield at, verdicts

    def _candidates(self, buffer: bytes) -> Iterator[int]:
        # A true match can overlap a false one, so the search goes on right after each start.
        at = 0
        while match := self._any.search(buffer, at):
            yield match.start()
            at = match.start() + 1

    def _judge(self, buffer: bytes, at: int, start: int, end: int) -> Verdicts:
        ahead = buffer[at : at + self._reach]
        before = buffer[max(start, at - CONTEXT) : at].decode(errors="replace")
        rest = ahead[: end - at].decode(errors="replace")
        verdicts: Verdicts = {}
        # RE2's sets also find nothing when they run out of memory.
        for index in self._which.Match(ahead) or range(len(self._forms)):
            spelling, positions = self._forms[index]
            if verdict := spelling.judge(before, rest):
                verdicts |= {each: max(verdict, verdicts.get(each, verdict)) for each in positions}
        return verdicts


class Tally:
    """Counts the rows that hold a value, and apart from them those that may."""

    def __init__(self) -> None:
        self._rows = dict.fromkeys((Verdict.FOUND, Verdict.POSSIBLE), 0)
        self._last: dict[Verdict, object] = {}
        self._places: dict[Verdict, dict[str, None]] = defaultdict(dict)
        self._positions: dict[Verdict, set[int]] = defaultdict(set)

    def add(self, verdicts: Verdicts, place: str, row: object = None) -> None:
        """Count a match. Those of one `row`, or else of one place, must follow each other."""
        for position, verdict in verdicts.items():
            self._positions[verdict].add(position)
            if self._last.get(verdict) != (place, row):
                self._last[verdict] = (place, row)
                self._rows[verdict] += 1
                if len(self._places[verdict]) < MOST_PLACES:
                    self._places[verdict][place] = None

    def profile(self, name: str, rows: int | None = None) -> ColumnProfile:
        found, possible = self._matches(Verdict.FOUND), self._matches(Verdict.POSSIBLE)
        return ColumnProfile(name, rows, findings=found, doubts=possible or None)

    def _matches(self, verdict: Verdict) -> tuple[Match, ...]:
        if not (rows := self._rows[verdict]):
            return ()
        places, positions = tuple(self._places[verdict]), tuple(sorted(self._positions[verdict]))
        return (Match("", Evidence.VALUES, rows, places=places, positions=positions),)


class ColumnSearch:
    def __init__(self, searcher: Searcher, name: str) -> None:
        self._searcher = searcher
        self._name = name
        self._tally = Tally()
        self._rows = 0
        # A file with no header has its first row taken for names.
        self._tally.add(searcher.in_name(name), "the column's name")

    def add(self, values: Values, first_row: int | None = None) -> None:
        first = self._rows if first_row is None else first_row
        for row, verdicts in self._searcher.in_values(values):
            self._tally.add(verdicts, f"row {first + row + 1}")
        self._rows = first + len(values)

    def profile(self, data_type: str | None = None) -> ColumnProfile:
        return self._tally.profile(self._name, self._rows)


class TextSearch:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._tally = Tally()
        self._lines = self._fields = 0

    def add(self, text: str | bytes, place: str = "") -> None:
        data = text.encode(errors="replace") if isinstance(text, str) else text
        counted = 0
        for at, verdicts in self._searcher.in_bytes(data):
            self._lines += data.count(b"\n", counted, at)
            counted = at
            self._tally.add(verdicts, place or f"line {self._lines + 1}", self._lines)
        self._lines += data.count(b"\n", counted) + (data[-1:] not in b"\n")

    def add_fields(self, fields: Mapping[tuple[str, ...], Values]) -> None:
        paths = [".".join(keys) for keys in fields]
        for at, verdicts in self._searcher.in_values(["\n".join(keys) for keys in fields]):
            self._tally.add(verdicts, "a key", (self._fields, at))
        for path, values in zip(paths, fields.values(), strict=True):
            for row, verdicts in self._searcher.in_values(values):
                self._tally.add(verdicts, path or "a value", (self._fields, row))
        self._fields += 1

    def profile(self) -> ColumnProfile:
        return self._tally.profile(WHOLE_ASSET, self._lines or None)


def _any_of(spellings: Iterable[Sequence[str]], depth: int = 0) -> str:
    """Join expressions so that they share their starts, which keeps RE2's automaton small."""
    shared = ""
    while True:
        branches: dict[str, list[Sequence[str]]] = defaultdict(list)
        for tokens in spellings:
            if len(tokens) == depth:
                # Only where a match starts is of interest.
                return shared
            branches[tokens[depth]].append(tokens)
        depth += 1
        if len(branches) > 1:
            either = "|".join(token + _any_of(rest, depth) for token, rest in branches.items())
            return f"{shared}(?:{either})"
        shared += next(iter(branches))
