"""Profiles a column from its name and its sampled values."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b

from headwater_analysis.detection.by_name import NAME_RULES
from headwater_analysis.detection.column import Column, Hit
from headwater_analysis.detection.examiners import ColumnExaminer, TextExaminer
from headwater_analysis.detection.finders.cards import Cards
from headwater_analysis.detection.finders.emails import Emails
from headwater_analysis.detection.finders.ibans import Ibans
from headwater_analysis.detection.finders.ip_addresses import IpAddresses
from headwater_analysis.detection.finders.phones import Phones
from headwater_analysis.detection.finders.secrets import Secrets
from headwater_analysis.detection.finders.ssns import Ssns
from headwater_analysis.detection.fingerprints import sketch
from headwater_analysis.detection.layouts import BLANKS, layouts_of
from headwater_analysis.detection.masking import mask
from headwater_analysis.detection.names import parse_name, words_of
from headwater_analysis.detection.patterns import CompiledPattern
from headwater_graph.model.profiles import (
    ANY_LAYOUT,
    WHOLE_ASSET,
    ColumnProfile,
    Finding,
    LabelPattern,
)
from headwater_graph.model.vocabulary import Evidence

_FINDERS = (Cards(), Ibans(), Ssns(), Emails(), Phones(), IpAddresses(), Secrets())
_HOLDS_NO_VALUE = re.compile(r"(?i)bool|bit\b|date|time|interval|tinyint|smallint")

BUILT_IN_LABELS: tuple[str, ...] = tuple(
    dict.fromkeys([finder.label for finder in _FINDERS] + [rule.label for rule in NAME_RULES])
)


@lru_cache(maxsize=10_000)
def _suggests_anything(column_name: str) -> bool:
    """Few names do, and a large catalog has the same ones over and over."""
    names = (*(f.unmistakable_name for f in _FINDERS), *(rule.name for rule in NAME_RULES))
    words = words_of(column_name)
    return any(name.search(words) for name in names)


class Detector:
    def __init__(self, key: bytes, patterns: Sequence[LabelPattern] = ()) -> None:
        """`key` keeps fingerprints from being tested against guessed values."""
        self._key = key if len(key) <= blake2b.MAX_KEY_SIZE else blake2b(key).digest()
        self._patterns = [CompiledPattern(pattern) for pattern in patterns]

    def column(self, column_name: str, table_name: str = "") -> ColumnExaminer:
        """Begin to examine a column whose values come in batches."""
        return ColumnExaminer(
            lambda values, data_type: self.profile(
                column_name, values, table_name=table_name, data_type=data_type
            )
        )

    def text(self) -> TextExaminer:
        """Begin to examine a text that has no columns."""
        return TextExaminer(self.column(WHOLE_ASSET))

    def profile(
        self,
        column_name: str,
        values: Sequence[object] | None,
        *,
        table_name: str = "",
        data_type: str | None = None,
    ) -> ColumnProfile:
        """Label and fingerprint a column. `values` is None if it was not sampled."""
        if values is None:
            return ColumnProfile(
                column_name, findings=self.by_name(column_name, table_name, data_type)
            )
        column = Column(parse_name(column_name, table_name), values)
        findings: dict[str, Finding] = {}
        for finding in (*self._by_values(column, values), *self._by_name(column, data_type)):
            findings.setdefault(finding.label, finding)
        sensitive = any(
            finding.evidence is Evidence.VALUES and finding.matches > len(column.texts) / 2
            for finding in findings.values()
            if finding.label in BUILT_IN_LABELS
        )
        fingerprint, distinct = sketch(column, self._key, sensitive=sensitive)
        return ColumnProfile(
            name=column_name,
            rows=len(values),
            filled=len(column.texts),
            findings=tuple(findings.values()),
            fingerprint=fingerprint,
            distinct=distinct,
            doubts=tuple(self._doubts(column, findings.keys())) or None,
        )

    def by_name(
        self, column_name: str, table_name: str, data_type: str | None
    ) -> tuple[Finding, ...]:
        """Label a column by its name alone, for when its values cannot be read."""
        own = (p for p in self._patterns if not p.reads_values)
        if not _suggests_anything(column_name) and not any(p.applies_to(column_name) for p in own):
            return ()
        column = Column(parse_name(column_name, table_name), ())
        return tuple({each.label: each for each in self._by_name(column, data_type)}.values())

    def count(self, label: str, column_name: str, values: Sequence[object]) -> Finding:
        """Count one label in these values, which are judged together as a sample's are."""
        column = Column(parse_name(column_name), values)
        if found := next(self._by_values(column, values, label), None):
            return found
        rules = [rule.value for rule in NAME_RULES if rule.label == label]
        fitting = sum(any(rule.fullmatch(text) for rule in rules) for text in column.texts)
        by_name = (p for p in self._patterns if p.label == label and not p.reads_values)
        is_named = any(pattern.applies_to(column_name) for pattern in by_name)
        return Finding(label, Evidence.NAME, len(column.texts) if is_named else fitting)

    def _doubts(self, column: Column, found: Container[str]) -> Iterator[Finding]:
        for finder in _FINDERS:
            if column.texts and finder.label not in found and (hits := finder.suspect(column)):
                rows = len({hit.row for hit in hits})
                yield Finding(finder.label, Evidence.VALUES, rows, finder.example(hits[0].text))

    def _by_values(
        self, column: Column, values: Sequence[object], only: str | None = None
    ) -> Iterator[Finding]:
        if not column.texts:
            return
        found: dict[str, list[Hit]] = {
            f.label: f.confirm(column) for f in _FINDERS if only in (None, f.label)
        }
        examples: dict[str, Callable[[str], str]] = {f.label: f.example for f in _FINDERS}
        for pattern in self._patterns:
            wanted = only in (None, pattern.label)
            if wanted and pattern.reads_values and pattern.applies_to(column.name.written):
                if not found.get(pattern.label):
                    examples[pattern.label] = mask
                found[pattern.label] = found.get(pattern.label, []) + pattern.find(column)
        for label, hits in found.items():
            if hits:
                rows = len({hit.row for hit in hits})
                example, layouts = examples[label](hits[0].text), layouts_of(column, hits, values)
                yield Finding(label, Evidence.VALUES, rows, example, layouts)

    def _by_name(self, column: Column, data_type: str | None) -> Iterator[Finding]:
        if not column.texts and not _HOLDS_NO_VALUE.match(data_type or ""):
            for finder in _FINDERS:
                if column.name.suggests(finder.unmistakable_name):
                    yield Finding(finder.label, Evidence.NAME)
        for rule in NAME_RULES:
            if rule.suggested_by(column.name, data_type):
                texts = [text for text in column.texts if text.lower() not in BLANKS]
                fitting = sum(1 for text in texts if rule.value.fullmatch(text))
                if fitting >= 0.6 * len(texts):
                    layouts = (ANY_LAYOUT,) if fitting else None
                    yield Finding(rule.label, Evidence.NAME, fitting, None, layouts)
        for pattern in self._patterns:
            if not pattern.reads_values and pattern.applies_to(column.name.written):
                yield Finding(pattern.label, Evidence.NAME, len(column.texts))


def holds_sensitive_value(text: str) -> bool:
    """Whether one text, such as a header cell, holds something that values alone can prove."""
    column = Column(parse_name(""), (text,))
    return bool(column.texts) and any(finder.find(column) for finder in _FINDERS)
