"""From a column's name and sampled values to its profile."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b

from detection.by_name import NAME_RULES
from detection.column import Column, Hit
from detection.finders.cards import Cards
from detection.finders.emails import Emails
from detection.finders.ibans import Ibans
from detection.finders.ip_addresses import IpAddresses
from detection.finders.phones import Phones
from detection.finders.secrets import Secrets
from detection.finders.ssns import Ssns
from detection.fingerprints import sketch
from detection.masking import mask
from detection.names import parse_name
from detection.patterns import CompiledPattern
from graph_schema.profiles import ColumnProfile, Finding, LabelPattern
from graph_schema.vocabulary import Evidence

_FINDERS = (Cards(), Ibans(), Ssns(), Emails(), Phones(), IpAddresses(), Secrets())
_HOLDS_NO_VALUE = re.compile(r"(?i)bool|bit\b|date|time|interval|tinyint|smallint")
_BLANKS = frozenset({"n/a", "na", "null", "none", "unknown", "-", "\\n"})

BUILT_IN_LABELS: tuple[str, ...] = tuple(
    dict.fromkeys([finder.label for finder in _FINDERS] + [rule.label for rule in NAME_RULES])
)


@lru_cache(maxsize=10_000)
def _suggests_anything(words: str) -> bool:
    """Few names do, and a large catalog has the same ones over and over."""
    names = (*(f.unmistakable_name for f in _FINDERS), *(rule.name for rule in NAME_RULES))
    return any(name.search(words) for name in names)


class Detector:
    def __init__(self, key: bytes, patterns: Sequence[LabelPattern] = ()) -> None:
        """`key` keeps fingerprints from being tested against guessed values."""
        self._key = key if len(key) <= blake2b.MAX_KEY_SIZE else blake2b(key).digest()
        self._patterns = [CompiledPattern(pattern) for pattern in patterns]

    def profile(
        self,
        column_name: str,
        values: Sequence[object] | None,
        *,
        table_name: str = "",
        data_type: str | None = None,
    ) -> ColumnProfile:
        """`values` is None for a column that was not sampled."""
        name = parse_name(column_name, table_name)
        if values is None and not self._patterns and not _suggests_anything(name.words):
            return ColumnProfile(column_name, None, 0, (), (), 0)
        column = Column(name, () if values is None else values)
        findings: dict[str, Finding] = {}
        for finding in (*self._by_values(column), *self._by_name(column, data_type)):
            findings.setdefault(finding.label, finding)
        sensitive = any(
            finding.evidence is Evidence.VALUES and finding.matches > len(column.texts) / 2
            for finding in findings.values()
            if finding.label in BUILT_IN_LABELS
        )
        fingerprint, distinct = sketch(column, self._key, sensitive=sensitive)
        return ColumnProfile(
            name=column_name,
            rows=None if values is None else len(values),
            filled=len(column.texts),
            findings=tuple(findings.values()),
            fingerprint=fingerprint,
            distinct=distinct,
        )

    def matches(self, label: str, value: object, column_name: str = "") -> bool:
        """Whether one value holds the label. With no others to compare, chance is not ruled out."""
        column = Column(parse_name(column_name), (value,))
        if not column.texts:
            return False
        return (
            any(finder.find(column) for finder in _FINDERS if finder.label == label)
            or any(r.value.fullmatch(column.texts[0]) for r in NAME_RULES if r.label == label)
            or any(
                not pattern.reads_values or pattern.find(column)
                for pattern in self._patterns
                if pattern.label == label and pattern.applies_to(column_name)
            )
        )

    def _by_values(self, column: Column) -> Iterator[Finding]:
        if not column.texts:
            return
        found: dict[str, list[Hit]] = {finder.label: finder.judge(column) for finder in _FINDERS}
        examples: dict[str, Callable[[str], str]] = {f.label: f.example for f in _FINDERS}
        for pattern in self._patterns:
            if pattern.reads_values and pattern.applies_to(column.name.written):
                if not found.get(pattern.label):
                    examples[pattern.label] = mask
                found[pattern.label] = found.get(pattern.label, []) + pattern.find(column)
        for label, hits in found.items():
            if hits:
                rows = len({hit.row for hit in hits})
                yield Finding(label, Evidence.VALUES, rows, examples[label](hits[0].text))

    def _by_name(self, column: Column, data_type: str | None) -> Iterator[Finding]:
        if not column.texts and not _HOLDS_NO_VALUE.match(data_type or ""):
            for finder in _FINDERS:
                if column.name.promises(finder.unmistakable_name):
                    yield Finding(finder.label, Evidence.NAME)
        for rule in NAME_RULES:
            if rule.suggested_by(column.name, data_type):
                texts = [text for text in column.texts if text.lower() not in _BLANKS]
                fitting = sum(1 for text in texts if rule.value.fullmatch(text))
                if fitting >= 0.6 * len(texts):
                    yield Finding(rule.label, Evidence.NAME, fitting)
        for pattern in self._patterns:
            if not pattern.reads_values and pattern.applies_to(column.name.written):
                yield Finding(pattern.label, Evidence.NAME, len(column.texts))


def holds_sensitive_value(text: str) -> bool:
    """Whether one text, such as a header cell, holds something that values alone can prove."""
    column = Column(parse_name(""), (text,))
    return bool(column.texts) and any(finder.find(column) for finder in _FINDERS)
