"""Examines a column or a text of any size, a batch at a time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from headwater_analysis.detection.blanking import blanked
from headwater_analysis.detection.examination import FEWEST_FOR_KERNELS, Examination, Rules
from headwater_analysis.detection.fingerprints import sketch
from headwater_analysis.detection.names import Name, parse_name, words_of
from headwater_analysis.detection.paths import path_of
from headwater_analysis.detection.tally import MOST_PLACES, merged_paths
from headwater_analysis.detection.verdicts import findings_of, suggests_anything
from headwater_graph.model.paths import ANY_KEY
from headwater_graph.model.profiles import WHOLE_ASSET, ColumnProfile, Finding
from headwater_graph.model.vocabulary import Evidence

if TYPE_CHECKING:
    import pyarrow

Values: TypeAlias = "Sequence[object] | pyarrow.Array | pyarrow.ChunkedArray"

_SHORT_TEXT = 2**18
_BATCH_ROWS = 131_072
#: A line that is longer is examined in pieces, which overlap by more than any value's context.
_LONGEST_LINE, _OVERLAP = 2**20, 1024
_BETWEEN_VALUES = re.compile(rb"[,;<>\"|\t]|(?<![0-9]) |\Z")
#: A private key's first line is joined to its heading, which alone proves nothing.
_KEY_HEADING = re.compile(rb"(PRIVATE KEY(?: BLOCK)?-----)\r?(\n(?:\r?\n)?)([^\n]*)")
#: A document's paths that are examined apart. Any more are examined by their last key alone.
_MOST_FIELDS = 512
#: Keys that say nothing without the key above them, as in `card.number`.
_VAGUE_KEY = re.compile(r"(number|num|no|nr|value|text|code|first|last|full|line|date|)")


class ColumnExaminer:
    def __init__(self, rules: Rules, key: bytes, name: Name) -> None:
        self._rules = rules
        self._key = key
        self._examination = Examination(rules, name, lambda row: f"row {row + 1}")
        self._rows = self._next_row = 0

    def add(self, values: Values, first_row: int | None = None) -> None:
        """Examine the next values. `first_row` counts from 0, and by default they follow on."""
        first_row = self._next_row if first_row is None else first_row
        _add_in_batches(self._examination, values, first_row)
        self._rows += len(values)
        self._next_row = first_row + len(values)

    def profile(self, data_type: str | None = None) -> ColumnProfile:
        """Judge all the values together."""
        seen = self._examination
        findings = findings_of(seen, self._rules, data_type)
        sensitive = any(
            finding.evidence is Evidence.VALUES and finding.matches > seen.filled / 2
            for finding in findings
            if finding.label in self._rules.built_in
        )
        fingerprint, distinct = sketch(
            seen.name, seen.first_texts(), self._key, sensitive=sensitive
        )
        return ColumnProfile(
            name=seen.name.written,
            rows=self._rows,
            filled=seen.filled,
            findings=findings,
            fingerprint=fingerprint,
            distinct=distinct,
            doubts=tuple(seen.doubts({finding.label for finding in findings})) or None,
        )


class TextExaminer:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._lines = Examination(rules, parse_name(WHOLE_ASSET), self._place_of, keeps=1000)
        self._place = ""
        self._line = 0
        #: The last line so far, which the next passage may go on with.
        self._unfinished = b""
        self._fields: dict[tuple[str | None, Name], Examination] = {}
        self._leaves = 0

    def add(self, text: str | bytes, place: str = "") -> None:
        """Examine the next passage. Findings name its `place`, or else their line.

        A passage goes on where the last one stopped, if it has the same place.
        """
        if place != self._place:
            self._finish_line()
            self._place = place
        data = self._unfinished + (text.encode(errors="replace") if isinstance(text, str) else text)
        if b"\n" not in data:
            data = data[:-1].replace(b"\r", b"\n") + data[-1:]
        lines, ending, self._unfinished = data.rpartition(b"\n")
        if ending and _KEY_HEADING.search(lines[-_OVERLAP:].rpartition(b"\n")[2] + ending):
            lines, ending, heading = lines.rpartition(b"\n")
            self._unfinished = heading + b"\n" + self._unfinished
        if ending:
            self._add_lines(lines)
        if len(self._unfinished) > _LONGEST_LINE:
            end = _boundary(self._unfinished, len(self._unfinished) - _OVERLAP)
            self._lines.add([self._unfinished[:end].decode(errors="replace")], self._line)
            self._unfinished = self._unfinished[_boundary(self._unfinished, end - _OVERLAP) :]

    def add_fields(self, fields: Mapping[tuple[str, ...], Values]) -> None:
        """Examine the next values of a JSON or XML document, by the keys that lead to them."""
        for keys, values in fields.items():
            _add_in_batches(self._field(path_of(keys), _name_of(keys)), values, self._leaves)
            self._leaves += len(values)
        # Keys can be data too, as in a map from addresses to accounts.
        held = {key for keys in fields for key in keys if path_of([key]) == ANY_KEY}
        if held:
            self._field(None, parse_name("")).add(sorted(held), self._leaves)
            self._leaves += len(held)

    def profile(self) -> ColumnProfile:
        """Judge the whole text. Its rows are its lines, and the values of its fields."""
        self._finish_line()
        parts = [((None, self._lines.name), self._lines), *self._fields.items()]
        found: dict[str, list[Finding]] = {}
        doubted: dict[str, list[Finding]] = {}
        for (path, _), seen in parts:
            findings = [each for each in findings_of(seen, self._rules, None) if each.matches]
            doubts = seen.doubts({finding.label for finding in findings})
            for gathered, some in ((found, findings), (doubted, doubts)):
                for finding in some:
                    placed = replace(finding, paths=(path,) if path else None)
                    gathered.setdefault(finding.label, []).append(placed)
        rows = self._line + self._leaves
        return ColumnProfile(
            WHOLE_ASSET,
            rows=rows,
            filled=min(rows, sum(seen.filled for _, seen in parts)),
            findings=tuple(map(_merged, found.values())),
            doubts=tuple(_merged(v) for k, v in doubted.items() if k not in found) or None,
        )

    def _add_lines(self, data: bytes) -> None:
        data = data if data.isascii() else data.decode(errors="replace").encode()
        if b"PRIVATE KEY" in data:
            data = _KEY_HEADING.sub(rb"\1\3\2", data)
        lines: Values
        if len(data) < _SHORT_TEXT and data.count(b"\n") < FEWEST_FOR_KERNELS:
            lines = data.decode().split("\n")
        else:
            from headwater_analysis.detection.batches import split

            lines = split(data, b"\n")
        self._lines.add(lines, self._line, data)
        self._line += len(lines)

    def _finish_line(self) -> None:
        if self._unfinished:
            self._add_lines(self._unfinished)
            self._unfinished = b""

    def _place_of(self, line: int) -> str:
        return blanked(self._place) or f"line {line + 1}"

    def _field(self, path: str | None, name: Name) -> Examination:
        if (path, name) not in self._fields and len(self._fields) >= _MOST_FIELDS:
            has_room = (None, name) in self._fields or len(self._fields) < 2 * _MOST_FIELDS
            is_telling = has_room and (suggests_anything(name.written) or name.is_identifier)
            path, name = None, name if is_telling else parse_name("")
        if (path, name) not in self._fields:
            self._fields[path, name] = Examination(self._rules, name, lambda _: "", keeps=100)
        return self._fields[path, name]


def _add_in_batches(examination: Examination, values: Values, first_row: int) -> None:
    for start in range(0, len(values), _BATCH_ROWS):
        examination.add(values[start : start + _BATCH_ROWS], first_row + start)


def _boundary(data: bytes, position: int) -> int:
    """The next place that is not inside a value, if there is one nearby."""
    found = _BETWEEN_VALUES.search(data, position, position + _OVERLAP // 2)
    assert found, "it also matches the end"
    return found.start()


def _name_of(keys: tuple[str, ...]) -> Name:
    """Name a field as a column would be. The key above it stands for the table."""
    named = [key for key in keys if path_of([key]) != ANY_KEY or suggests_anything(key[:100])]
    parent, key = ["", "", *(each[:100] for each in named)][-2:]
    is_vague = _VAGUE_KEY.fullmatch(words_of(key))
    return parse_name(f"{parent} {key}" if is_vague else key, parent)


def _merged(findings: list[Finding]) -> Finding:
    first = min(findings, key=lambda finding: finding.evidence is not Evidence.VALUES)
    places = [place for finding in findings for place in finding.places or ()]
    return replace(
        first,
        matches=sum(finding.matches for finding in findings),
        layouts=None,
        places=tuple(places[:MOST_PLACES]) or None,
        paths=merged_paths(finding.paths for finding in findings),
    )
